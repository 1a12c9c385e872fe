//! `vklap report`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::allocator,
};
use std::path::{Path, PathBuf};
use vklap_analyzer::{
    Compact,
    output::WriteError,
    report::{Options, Report},
    summary::{DEFAULT_WINDOW, Unit},
};
use vklap_format::FrameRange;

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
    /// Report only these of the measured frames
    #[arg(long, value_name = "A-B")]
    frames: Option<FrameRange>,
    /// Leave the thumbnails of the program's passes and draws out of the report
    #[arg(long)]
    no_pictures: bool,
    #[command(flatten)]
    counting: Counting,
}

#[derive(clap::Args)]
pub struct Counting {
    /// Count the run in these, and look for hitches among them
    #[arg(long, value_name = "submission|wait|label:GLOB")]
    unit: Option<Unit>,
}

impl Counting {
    pub fn options(self) -> Options {
        let mut options = Options::default();
        options.unit = self.unit;
        options
    }
}

pub fn run(args: Args) -> Outcome {
    let mut options = args.counting.options();
    (options.window, options.frames, options.pictures) = (args.window as usize, args.frames, !args.no_pictures);
    write(&args.results, &args.output, &options)
}

/// Writes the report's files into `folder`, and prints its table and where it is.
pub fn write(paths: &[PathBuf], folder: &Path, options: &Options) -> Outcome {
    allocator::share_freed_pages();
    let progress = console::progress("reporting", paths.len() as u64 * 3);
    let mut files = Vec::new();
    for path in paths {
        files.push((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Compact::read(path)?));
        progress.inc(1);
    }
    let report = Report::compact(&files, options).map_err(|error| Failure::new(Exit::Usage, error))?;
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
