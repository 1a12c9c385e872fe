//! Memory of special kinds.

use super::STRICT;
use crate::harness::Lab;

#[test]
fn protected_resources_are_ordinary_ones_on_every_device() {
    let lab = Lab::new();
    lab.recording("--digests -o t.vklap", "protected").disguised("special-memory").succeeds().report();
    lab.vklap("check t.vklap").disguised("special-memory").succeeds().says("no replay protects");
    lab.vklap(&format!("replay t.vklap {STRICT}")).disguised("special-memory").succeeds();
    lab.vklap(&format!("replay t.vklap {STRICT}")).succeeds();
}
