//! `vklap compare`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::allocator,
};
use std::path::PathBuf;
use vklap_analyzer::{
    Compact,
    compare::{Assessment, DEFAULT_THRESHOLD, Options, Verdict},
};
use vklap_format::FrameRange;

#[derive(clap::Args)]
pub struct Args {
    /// The results to compare against
    #[arg(value_name = "BASE.laps")]
    base: PathBuf,
    /// The results to judge
    #[arg(value_name = "NEW.laps")]
    new: PathBuf,
    /// The folder to write the comparison into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The smallest slowdown that counts as a regression
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_THRESHOLD, value_parser = percentage)]
    threshold: f64,
    /// Only these of the measured frames, instead of the phase that matters in each run
    #[arg(long, value_name = "A-B")]
    frames: Option<FrameRange>,
    /// Exit 1 also when the verdict is inconclusive
    #[arg(long)]
    fail_inconclusive: bool,
}

pub fn percentage(text: &str) -> Result<f64, String> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.ok_or_else(|| "a threshold is a percentage that is not negative, like 5 or 0.5".into())
}

/// Measuring nothing must not pass for finding no regression.
pub fn check_measured(runs: &[Compact; 2]) -> Outcome<()> {
    let lack = runs.iter().find_map(Compact::nothing_measured);
    lack.map_or(Ok(()), |lack| Err(Failure::new(Exit::Input, format!("there is nothing to compare: {lack}"))))
}

pub fn run(args: Args) -> Outcome {
    allocator::share_freed_pages();
    let progress = console::progress("comparing", 3);
    let read = |path: &PathBuf| Compact::read(path).inspect(|_| progress.inc(1));
    let mut options = Options::new(args.threshold);
    options.frames = args.frames;
    let runs = [read(&args.base)?, read(&args.new)?];
    let assessment = Assessment::compact(&runs[0], &runs[1], &options).map_err(|error| match args.frames {
        Some(_) => Failure::new(Exit::Usage, format!("{error}. Change --frames.")),
        None => Failure::new(Exit::Input, error),
    })?;
    assessment.write(&args.output)?;
    progress.finish_and_clear();
    assessment.comparison.warnings.iter().for_each(console::warn);
    console::print(assessment.terminal())?;
    check_measured(&runs)?;
    Ok(match assessment.comparison.verdict {
        Verdict::Regressed => Exit::Regression,
        Verdict::Inconclusive if args.fail_inconclusive => Exit::Regression,
        _ => Exit::Done,
    })
}
