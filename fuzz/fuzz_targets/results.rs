//! Reads a results file, and then reports and compares it.
#![no_main]

use std::hint::black_box;
use vklap_analyzer::{
    compare::{Assessment, Options},
    report::Report,
    summary::DEFAULT_WINDOW,
};
use vklap_format::{container::FileKind, results::Detailed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = vklap_fuzz::file_of(FileKind::Results, &[], input);
    let Ok(whole) = Detailed::read(file.path()) else { return };
    let mut other = whole.clone();
    other.results.run.alternation ^= input.len() as u64 & 1;
    let samples = other.results.laps.iter_mut().flat_map(|lap| &mut lap.samples);
    samples.for_each(|sample| sample.duration.0 = sample.duration.0.saturating_mul(2));
    let files = [(String::new(), whole)];
    let report = Report::detailed(&files, DEFAULT_WINDOW);
    let assessment = Assessment::new(&files[0].1, &other, &Options::default()).unwrap();
    black_box((report.terminal(), assessment.terminal()));
    // Pictures and exports take most of the time.
    if input.len().is_multiple_of(4) {
        let folder = tempfile::tempdir().unwrap();
        report.write(folder.path()).and_then(|()| assessment.write(folder.path())).unwrap();
    }
});
