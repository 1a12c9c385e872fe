//! `vklap why`.

use super::replay;
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::{path::PathBuf, slice};
use vklap_analyzer::{Compact, output::Folder, why::Questions};
use vklap_replayer::inspect::Inspector;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// The folder for why.svg, why.md, why.json and the results that chose the rows
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    choosing: replay::Choosing,
    #[command(flatten)]
    options: replay::Options,
}

pub fn run(Args { trace, output, choosing, options }: Args) -> Outcome {
    let (inspector, job) = (Inspector::open(&trace)?, choosing.job(trace, output.join("why.laps"))?);
    let settings = options.settings(&job, false)?;
    if settings.level.is_some() {
        return Err(Failure::new(Exit::Usage, "why needs each call's cost in the frame; leave --timing out"));
    }
    Folder::create(&output)?;
    replay::replay(slice::from_ref(&job), &settings, replay::Sharing::NOTHING, |_| Ok(()))?;
    let whole = Compact::read(&job.output)?;
    if let Some(lack) = whole.nothing_measured() {
        return Err(Failure::new(Exit::Input, format!("there is nothing to examine: {lack}")));
    }
    let questions = Questions::compact(&whole);
    if questions.is_empty() {
        let reason = if settings.only.is_empty() { "no call was timed" } else { "--only matches no timed call" };
        return Err(Failure::new(Exit::Usage, format!("there is nothing to examine: {reason}")));
    }
    let (examined, limits) = replay::supervised("experimenting", |worker, report| {
        vklap_replayer::examine((&job, &inspector), &settings, &questions.subjects(), worker, report)
    })?;
    let why = questions.answer(&examined, &limits);
    why.write(&output)?;
    console::print(why.terminal()).map(|()| Exit::Done)
}
