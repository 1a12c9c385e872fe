//! The passes and calls of a frame.

use super::{
    attachments::{self, Attachment},
    inspector::Inspector,
    reader::{Running, Scene},
};
use crate::{
    error::{Error, ErrorKind, Result},
    measure::Probe,
    roster::Listing,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use vklap_format::schema::role::Work;
use vklap_format::{
    CallNumber, FrameNumber, FrameRange,
    codec::{self, Arena, Verbatim},
    schema::{
        Command,
        role::{Cmd, Edge, Role},
    },
};

/// A draw, dispatch, copy or clear, or the call that begins a pass.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    pub frame: FrameNumber,
    /// As in `summary.json`.
    pub id: String,
    /// Its number in `dump`.
    pub call: CallNumber,
    pub command: &'static str,
    pub path: String,
    pub size: String,
    pub pipeline: Option<String>,
    /// The program's name for what a copy writes, or for a pass.
    pub object: Option<String>,
    /// The id of the pass that it is in.
    pub pass: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pass {
    #[serde(flatten)]
    pub begin: Listed,
    /// Like `1920x1080, 2 colour + depth`.
    pub name: String,
    /// How many of the frame's calls come before it.
    pub calls_before: usize,
    /// Of its last subpass.
    pub attachments: Vec<Attachment>,
    /// At its end.
    #[serde(skip)]
    pub(crate) probe: Probe,
}

/// Each list is in the order that it runs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Frame {
    pub passes: Vec<Pass>,
    pub calls: Vec<Listed>,
}

/// The pass that a reading is in.
pub struct OpenPass {
    pub begin: Listed,
    payload: Vec<u8>,
    command: Command,
    subpass: usize,
}

impl Listed {
    pub(super) fn new(scene: &Scene, running: &Running, listing: Listing, pass: Option<&OpenPass>) -> Self {
        let ((path, id), row) = (scene.path_and_id(running, listing), &scene.roster.rows[listing.row as usize]);
        Self {
            frame: scene.frame,
            id,
            call: running.number,
            command: running.call.spelling.name(),
            path,
            size: scene.roster.sizes[listing.size as usize].text.clone(),
            pipeline: row.key.pipeline.map(|id| scene.sites.pipeline_of(id).title()),
            object: row.targets.text(),
            pass: pass.map(|pass| pass.begin.id.clone()),
        }
    }
}

impl OpenPass {
    /// Follows a call. Returns the pass that it ends.
    pub fn follow(open: &mut Option<Self>, scene: &Scene, running: &Running) -> Result<Option<Pass>> {
        let command = running.call.spelling.command();
        match (command.role(), running.listing) {
            (Role::Cmd(Cmd::Pass(Edge::Begin)), Some(listing)) => {
                let (begin, payload) = (Listed::new(scene, running, listing, None), running.call.payload.into());
                *open = Some(Self { begin, payload, command, subpass: 0 });
            }
            (Role::Cmd(Cmd::NextSubpass), _) => open.iter_mut().for_each(|pass| pass.subpass += 1),
            (Role::Cmd(Cmd::Pass(Edge::End)), _) if let Some(pass) = open.take() => {
                let attachments = pass.attachments(scene, running)?;
                let targets = attachments.iter().map(|one| one.target.clone()).collect();
                let probe = Probe { batch: scene.batch, step: running.step, last_step: None, targets };
                let name = attachments::title(&pass.begin.size, &attachments);
                return Ok(Some(Pass { begin: pass.begin, name, calls_before: 0, attachments, probe }));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Of the subpass that `running` is in.
    pub fn attachments(&self, scene: &Scene, running: &Running) -> Result<Vec<Attachment>> {
        let arena = Arena::new();
        let begin = codec::decode(self.command, &self.payload, &arena, &mut Verbatim)?;
        Ok(attachments::of(scene, running.device, &begin, self.subpass))
    }
}

fn action(running: &Running) -> Option<Listing> {
    running.listing.filter(|_| running.call.spelling.command().role().work().is_some())
}

impl Frame {
    pub fn of(inspector: &Inspector, frame: FrameNumber) -> Result<Self, Error> {
        let (mut all, mut open, mut calls_before) = (Self::default(), None, 0);
        inspector.read(FrameRange { first: frame, last: frame }, &[], |scene, running| {
            all.calls.extend(action(&running).map(|listing| Listed::new(scene, &running, listing, open.as_ref())));
            if open.is_none() {
                calls_before = all.calls.len();
            }
            all.passes.extend(OpenPass::follow(&mut open, scene, &running)?.map(|pass| Pass { calls_before, ..pass }));
            Ok(())
        })?;
        Ok(all)
    }
}

impl Pass {
    /// The last in these frames that has an attachment.
    pub(crate) fn last(inspector: &Inspector, frames: FrameRange) -> Result<Option<Self>, Error> {
        let (mut last, mut open) = (None, None);
        inspector.read(frames, &[], |scene, running| {
            let ended = OpenPass::follow(&mut open, scene, &running)?;
            last = ended.filter(|pass| !pass.attachments.is_empty()).or(last.take());
            Ok(())
        })?;
        Ok(last)
    }
}

/// The recorded calls that match any of `patterns` in `frames`, and how often they run there. Each pattern must match, and no
/// call that makes an acceleration structure.
pub fn selected_calls(
    inspector: &Inspector,
    frames: FrameRange,
    patterns: &[String],
) -> Result<(FxHashSet<CallNumber>, usize), Error> {
    let (shown, usage) = (inspector.trace.file().path().display(), |text| Error::new(ErrorKind::Usage, text));
    // By execution: its call, and whether it is selected.
    let mut runs = Vec::<(CallNumber, bool)>::new();
    for pattern in patterns {
        let (mut index, mut has_match, mut build) = (0, false, None);
        inspector.read(frames, std::slice::from_ref(pattern), |_, running| {
            if let Some(listing) = action(&running) {
                runs.extend((index == runs.len()).then_some((running.number, false)));
                runs[index].1 |= listing.is_selected;
                let is_build = running.call.spelling.command().role().work() == Some(Work::Build);
                build = build.or((is_build && listing.is_selected).then_some(running.number));
                (index, has_match) = (index + 1, has_match | listing.is_selected);
            }
            Ok(())
        })?;
        if let Some(call) = build {
            return Err(usage(format!(
                "\"{pattern}\" matches call {call} of {shown}, which makes an acceleration structure. It cannot be left out, since rays through a structure that was never made can fault the device"
            )));
        }
        if !has_match {
            return Err(usage(format!(
                "\"{pattern}\" matches no command, label, pipeline, shader or id in frames {frames} of {shown}; see \"vklap show\""
            )));
        }
    }
    let mut verdicts = FxHashMap::default();
    if let Some((call, _)) =
        runs.iter().find(|&&(call, is_selected)| *verdicts.entry(call).or_insert(is_selected) != is_selected)
    {
        return Err(usage(format!(
            "call {call} of {shown} is recorded once and runs several times in these frames, and only some of those runs match. Match all of them, or none"
        )));
    }
    runs.retain(|&(_, is_selected)| is_selected);
    Ok((runs.iter().map(|&(call, _)| call).collect(), runs.len()))
}
