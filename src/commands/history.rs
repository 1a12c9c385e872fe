//! `vklap history`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};
use vklap_analyzer::{
    Compact,
    compare::DEFAULT_THRESHOLD,
    history::{History, Nights},
    summary::{DEFAULT_WINDOW, Summary},
};
use vklap_format::results::Run;

#[derive(clap::Args)]
pub struct Args {
    /// Results files, or folders to search for them
    #[arg(required = true, value_name = "FILE.laps|DIR")]
    results: Vec<PathBuf>,
    /// The folder to write the trends into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The smallest change to mark
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_THRESHOLD, value_parser = super::compare::percentage)]
    threshold: f64,
}

pub fn run(args: Args) -> Outcome {
    let mut files = Vec::new();
    for entry in args.results.iter().flat_map(|root| walkdir::WalkDir::new(root).sort_by_file_name()) {
        let entry = entry.map_err(|cause| Failure::new(Exit::Input, cause))?;
        if !entry.path().is_dir() && (entry.depth() == 0 || entry.path().extension().is_some_and(|end| end == "laps")) {
            files.push(entry.into_path());
        }
    }
    let (mut nights, mut seen, mut exit) = (Nights::default(), HashSet::new(), Exit::Done);
    let progress = console::progress("reading results", files.len() as u64);
    for file in &files {
        match Compact::read(file) {
            Ok(whole) => {
                let run = &whole.without_samples().run;
                // A merged folder holds copies of its shards' files.
                if seen.insert((run.alternation, run.started_unix, run.trace.id, run.device.name.clone())) {
                    nights.add(
                        &trend_name(file, run),
                        &file.to_string_lossy(),
                        &Summary::compact(&whole, DEFAULT_WINDOW),
                    );
                }
            }
            Err(error) => {
                progress.suspend(|| console::warn(format_args!("{error}; it is left out")));
                exit = Exit::Input;
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    if seen.is_empty() {
        return Err(Failure::new(Exit::Input, "no results were found. Name .laps files, or folders that hold them."));
    }
    let history = History::new(nights, args.threshold);
    history.write(&args.output)?;
    console::print(format_args!("{}\n\nCharts: {}", history.terminal(), args.output.join("history.html").display()))?;
    Ok(exit)
}

/// A suite names its results alike each night. Elsewhere the file may be named by its date, so the trace's name counts.
fn trend_name(file: &Path, run: &Run) -> String {
    let named = if file.with_file_name("suite.json").exists() { file } else { Path::new(&run.trace.file) };
    named.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
