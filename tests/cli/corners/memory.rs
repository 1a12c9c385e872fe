//! Memory of special kinds.

use super::{STRICT, recorded, replays_in_every_way};
use crate::harness::{Driver, Lab};
use vklap_format::results::Results;

#[test]
fn protected_resources_are_ordinary_ones_on_every_device() {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", "protected").disguised("special-memory").succeeds().report();
    lab.vklap("check t.vklap").disguised("special-memory").succeeds().says("no replay protects");
    lab.vklap(&format!("replay t.vklap {STRICT}")).disguised("special-memory").succeeds();
    lab.vklap(&format!("replay t.vklap {STRICT}")).succeeds();
}

#[test]
fn lazily_allocated_memory_takes_no_room_unless_frames_are_saved() {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", "lazy").disguised("special-memory").succeeds().report();
    lab.vklap(&format!("replay t.vklap {STRICT}")).disguised("special-memory room=60").succeeds();
    lab.vklap(&format!("replay t.vklap {STRICT} --frames 2")).disguised("special-memory").succeeds();
    let adjustments = Results::read(&lab.path("t.laps")).unwrap().adjustments;
    assert!(adjustments.iter().any(|one| one.text.starts_with("Lazily allocated")), "{adjustments:?}");
}

#[test]
fn zero_initialised_buffers_are_zero_in_every_lap_where_the_host_cannot_reach() {
    replays_in_every_way(&recorded("zeroed-buffers", Driver::Mesa26), "2-3", |run| run.disguised("memory"));
}

#[test]
fn zero_initialised_images_are_zero_in_every_lap_with_or_without_the_extension() {
    let lab = recorded("zeroed-images", Driver::Mesa26);
    replays_in_every_way(&lab, "2-3", |run| run.disguised("memory"));
    replays_in_every_way(&lab, "2-3", |run| run.on(Driver::Mesa26));
}
