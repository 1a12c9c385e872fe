//! `vklap compare`.

use crate::{
    console,
    exit::{Exit, Outcome},
};
use std::path::PathBuf;
use vklap_analyzer::compare::{Comparison, DEFAULT_THRESHOLD, Verdict};
use vklap_format::results::Results;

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
}

pub fn percentage(text: &str) -> Result<f64, String> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.ok_or_else(|| "a threshold is a percentage that is not negative, like 5 or 0.5".into())
}

pub fn run(args: Args) -> Outcome {
    let progress = console::progress("comparing", 3);
    let read = |path: &PathBuf| Results::read(path).inspect(|_| progress.inc(1));
    let comparison = Comparison::new(&read(&args.base)?, &read(&args.new)?, args.threshold);
    comparison.write(&args.output)?;
    progress.finish_and_clear();
    comparison.warnings.iter().for_each(console::warn);
    console::print(comparison.terminal())?;
    Ok(if comparison.verdict == Verdict::Regressed { Exit::Regression } else { Exit::Done })
}
