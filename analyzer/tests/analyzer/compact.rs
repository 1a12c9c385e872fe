//! Results that are read into little memory give just what whole ones give.

use std::{fs, path::Path};
use tempfile::TempDir;
use vklap_analyzer::{
    Compact,
    compare::{self, Assessment},
    output::WriteError,
    report::{Options, Report},
    summary::{DEFAULT_WINDOW, Summary},
};
use vklap_format::{FrameRange, results::Detailed};

fn written(write: impl FnOnce(&Path) -> Result<(), WriteError>) -> Vec<Vec<u8>> {
    let folder = TempDir::new().unwrap();
    write(folder.path()).unwrap();
    let mut files = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files.into_iter().map(|file| fs::read(file).unwrap()).collect()
}

#[test]
fn summaries_reports_and_comparisons_are_the_same_byte_for_byte() {
    for name in ["v1/queues.laps", "v2/depth.laps", "v2/indirect.laps"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/frozen").join(name);
        let whole = [(name.to_owned(), Detailed::read(&path).unwrap())];
        let compact = [(name.to_owned(), Compact::read(&path).unwrap())];
        assert_eq!(compact[0].1.nothing_measured(), None);
        let summaries = [
            Summary::detailed(&whole[0].1, DEFAULT_WINDOW),
            Summary::compact(&compact[0].1, DEFAULT_WINDOW),
            Summary::compact(&Detailed::read(&path).unwrap().into(), DEFAULT_WINDOW),
        ];
        let [expected, read, converted] = summaries.map(|summary| serde_json::to_string(&summary).unwrap());
        assert!(read == expected && converted == expected, "{name}");
        let last = whole[0].1.results.run.frames.last;
        for frames in [None, Some(FrameRange { first: last, last })] {
            let (mut options, mut choices) = (Options::default(), compare::Options::new(5.0));
            (options.frames, choices.frames) = (frames, frames);
            let reports = [Report::with(&whole, &options), Report::compact(&compact, &options)];
            let [expected, found] = reports.map(|report| written(|folder| report.unwrap().write(folder)));
            assert!(found == expected && found.len() == 7, "{name}");

            let ([(_, whole)], [(_, compact)]) = (&whole, &compact);
            let both = [Assessment::new(whole, whole, &choices), Assessment::compact(compact, compact, &choices)];
            let [expected, found] = both.map(|assessment| written(|folder| assessment.unwrap().write(folder)));
            assert!(found == expected && found.len() == 3, "{name}");
        }
    }
}
