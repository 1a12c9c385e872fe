//! `vklap report`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::path::{Path, PathBuf};
use vklap_analyzer::{output::WriteError, report::Report, summary::DEFAULT_WINDOW};
use vklap_format::results::Detailed;

#[derive(clap::Args)]
pub struct Args {
    /// Results of `vklap replay`; several are set side by side
    #[arg(required = true, value_name = "FILE.laps")]
    results: Vec<PathBuf>,
    /// The folder to write the report into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The frames in the moving average
    #[arg(long, value_name = "FRAMES", default_value_t = DEFAULT_WINDOW as u32, value_parser = clap::value_parser!(u32).range(1..))]
    window: u32,
}

pub fn run(args: Args) -> Outcome {
    write_with(&args.results, &args.output, args.window as usize)
}

/// Writes the report's files into `folder`, and prints its table and where it is.
pub fn write(results: &[PathBuf], folder: &Path) -> Outcome {
    write_with(results, folder, DEFAULT_WINDOW)
}

fn write_with(paths: &[PathBuf], folder: &Path, window: usize) -> Outcome {
    let progress = console::progress("reporting", paths.len() as u64 * 3);
    let mut files = Vec::new();
    for path in paths {
        files.push((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Detailed::read(path)?));
        progress.inc(1);
    }
    let report = Report::detailed(&files, window);
    progress.inc(paths.len() as u64);
    report.write(folder)?;
    progress.finish_and_clear();
    for (path, run) in paths.iter().zip(report.runs()) {
        run.summary.warnings.iter().for_each(|warning| console::warn(format_args!("{}: {warning}", path.display())));
    }
    console::print(format_args!("{}\n\nReport: {}", report.terminal(), folder.join("index.html").display()))?;
    Ok(Exit::Done)
}

impl From<WriteError> for Failure {
    fn from(error: WriteError) -> Self {
        Self::unwritable(&error.path, error.cause)
    }
}
