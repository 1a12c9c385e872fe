//! From the frames that a user names to their numbers.

use super::replay;
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use vklap_format::{
    FrameChoice, FrameRange, Pick,
    os::Staged,
    results::{Level, Results},
    trace::{Timeline, Trace},
};
use vklap_replayer::{Job, Settings};

/// For the help of each `--frames` that takes a [`FrameChoice`].
pub const FORMS: &str = "A-B, A- or A, counted from 1; 90s-92s of the recording; last, last:10 or last:2s; mark or mark:2; \
                         or, from one quick lap, worst, typical or steady";

/// `frame 7`, `frames 7-9`.
pub fn title(range: FrameRange) -> String {
    if range.count() == 1 { format!("frame {}", range.first) } else { format!("frames {range}") }
}

fn measure(job: &Job, settings: &Settings, pick: Pick) -> Outcome<Option<FrameRange>> {
    // Beside the output, which has to be writable anyway. It is never published.
    let draft = Staged::new(&job.output).map_err(|error| Failure::unwritable(&job.output, error))?;
    let job = Job { output: draft.path().into(), screenshots: None, ..job.clone() };
    let (laps, warmup, level, frames, only, verify) = (1, 0, Some(Level::Frame), None, Vec::new(), false);
    let quick = Settings { laps, warmup, level, frames, only, verify, ..*settings };
    replay::replay(std::slice::from_ref(&job), &quick, replay::Sharing::NOTHING, |_| Ok(()))
        .map_err(|failure| Failure::new(failure.exit, draft.unmask(&failure.message)))?;
    Ok(vklap_analyzer::pick::frames(&Results::read(&job.output)?, pick))
}

/// Says on standard error what any choice but numbers comes to.
pub fn find(choice: FrameChoice, job: &Job, settings: &Settings) -> Outcome<FrameRange> {
    let found = match choice {
        FrameChoice::Numbers(range) => return Ok(range),
        FrameChoice::Measured(pick) => measure(job, settings, pick)?.map(Ok),
        _ => Timeline::take(&Trace::open(&job.trace)?)?.0.find(choice),
    };
    let trace = job.trace.display();
    let found = found.unwrap_or_else(|| Err("has no frame with timed work".into()));
    let range =
        found.map_err(|lack| Failure::new(Exit::Usage, format!("--frames {choice} names no frame: {trace} {lack}")))?;
    console::note(format_args!("--frames {choice} is {} of {trace}", title(range)));
    Ok(range)
}
