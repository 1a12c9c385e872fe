//! A damaged trace is refused with its place, and one that is cut short is reported as incomplete.

use crate::harness::Lab;
use std::fs;
use vklap_format::trace::{Census, Trace};

/// `whole` with one byte changed, or in every other round cut short.
fn spoil(whole: &[u8], round: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    // Headers are a small part of a file, so they get half the rounds.
    let marks: Vec<_> = (0..whole.len()).filter(|&at| at == 0 || whole[at..].starts_with(b"\xC7nk")).collect();
    let at = if round % 4 < 2 {
        random.usize(..whole.len())
    } else {
        marks[random.usize(..marks.len())] + random.usize(..32)
    };
    let mut bytes = whole.to_vec();
    if round.is_multiple_of(2) {
        bytes[at] ^= random.u8(1..);
    } else {
        bytes.truncate(at);
    }
    bytes
}

#[test]
fn no_flip_or_cut_passes_unnoticed() {
    let lab = Lab::new();
    // The trace of a crash has many chunks; the end mark makes it whole.
    lab.recording("--digests -o whole.vklap", "crash --by exit").succeeds();
    let (whole, path) = (fs::read(lab.path("whole.vklap")).unwrap(), lab.path("spoiled.vklap"));
    assert!(Trace::open(&lab.path("whole.vklap")).unwrap().file().chunks().len() > 3);
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..1000 {
        let bytes = spoil(&whole, round, &mut random);
        fs::write(&path, &bytes).unwrap();
        let read = Trace::open(&path).and_then(|trace| Census::take(&trace).map(|_| trace.is_complete()));
        match &read {
            Ok(is_complete) => assert!(!is_complete && bytes.len() < whole.len(), "round {round} was not noticed"),
            Err(error) => assert!(bytes.is_empty() || error.to_string().contains("at byte "), "round {round}: {error}"),
        }
        if round % 25 == 0 {
            let (status, message) =
                read.map_or_else(|error| (3, error.fault.to_string()), |_| (0, "incomplete".into()));
            for command in ["info", "dump"] {
                lab.vklap(&format!("{command} spoiled.vklap")).exits(status).says(&message);
            }
        }
    }
}
