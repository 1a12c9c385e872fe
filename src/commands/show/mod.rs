//! `vklap show`.

mod text;

pub use text::difference;

use super::{frames, info, replay};
use crate::{
    console,
    exit::{Exit, Outcome},
};
use serde::Serialize;
use std::path::PathBuf;
use vklap_analyzer::output::{Folder, SCHEMA};
use vklap_format::{FrameChoice, FrameNumber};
use vklap_replayer::{
    Camera, Seen,
    inspect::{Call, Frame, Inspector},
};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// The frame: a number from 1, or anything that "replay --frames" takes, of which it is the first
    #[arg(long, value_name = "N")]
    frame: FrameChoice,
    /// One call or pass, by its id in a report or its number in "vklap dump"
    #[arg(long, value_name = "ID")]
    call: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also replay, and write pictures of the call's targets, or of each pass, into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choosing: replay::Choosing,
    #[command(flatten)]
    watching: replay::Watching,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Subject {
    Frame {
        frame: FrameNumber,
        #[serde(flatten)]
        all: Frame,
    },
    Call(Box<Call>),
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pictures: Option<Seen>,
}

pub fn run(Args { trace, frame, call, json, output, choosing, watching }: Args) -> Outcome {
    let inspector = Inspector::open(&trace)?;
    info::warn_if_incomplete(inspector.trace());
    let (job, settings) = (choosing.job(trace, output.clone().unwrap_or_else(|| "show".into()))?, watching.one_lap());
    let frame = frames::find(frame, &job, &settings)?.first;
    let subject = match call {
        Some(id) => Subject::Call(Call::find(&inspector, frame, &id)?.into()),
        None => Subject::Frame { frame, all: Frame::of(&inspector, frame)? },
    };
    let take_pictures = |_| {
        replay::supervised("replaying", |worker, report| {
            let mut camera = Camera::new(&job, &settings, worker, report);
            match &subject {
                Subject::Frame { all, .. } => camera.passes(all),
                Subject::Call(call) => camera.call(call),
            }
        })
    };
    let shown = Shown { pictures: output.as_ref().map(take_pictures).transpose()?, subject };
    output.as_deref().map_or(Ok(()), |path| Folder::create(path)?.json("show.json", &shown))?;
    if json {
        let mut object = serde_json::to_value(&shown).expect("text and numbers serialise");
        object["schema"] = SCHEMA.into();
        return console::print_json(&object).map(|()| Exit::Done);
    }
    let mut lines = match &shown.subject {
        Subject::Frame { frame, all } => text::frame(*frame, all),
        Subject::Call(call) => text::call(call),
    };
    lines.extend(shown.pictures.iter().flat_map(|seen| text::pictures(seen, &job.output)));
    console::print(lines.join("\n")).map(|()| Exit::Done)
}
