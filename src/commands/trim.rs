//! `vklap trim`.

use super::{frames, replay};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use indicatif::HumanBytes;
use std::path::PathBuf;
use vklap_format::{FrameChoice, os::files};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    #[arg(long, value_name = "A-B", help = format!("The frames to keep: {}", frames::FORMS))]
    frames: FrameChoice,
    /// The trace to write
    #[arg(short, long, value_name = "OUT.vklap")]
    output: PathBuf,
    #[command(flatten)]
    choosing: replay::Choosing,
    #[command(flatten)]
    watching: replay::Watching,
}

pub fn run(Args { trace, frames: choice, output, choosing, watching }: Args) -> Outcome {
    if files::is_same(&trace, &output) {
        let message = format!("{} is the trace to trim; give the trimmed one another name", output.display());
        return Err(Failure::new(Exit::Usage, message));
    }
    let (job, mut settings) = (choosing.job(trace, output)?, watching.one_lap());
    settings.frames = Some(frames::find(choice, &job, &settings)?);
    let trimmed =
        replay::supervised("trimming", |worker, report| vklap_replayer::trim(&job, &settings, worker(), report))?;
    let (size, kept) = (HumanBytes(job.output.metadata().map_or(0, |file| file.len())), frames::title(trimmed.frames));
    let (output, trace) = (job.output.display(), job.trace.display());
    console::print(format_args!("{output}: {kept} of {trace}, {size}, trimmed on {}", trimmed.device))?;
    Ok(Exit::Done)
}
