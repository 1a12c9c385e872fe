//! Finds some draws in a batch, and what is bound for each.

use crate::{
    adapt::{DeviceIndex, Live, Translator},
    error::Result,
    fill::feedback,
    roster::sizes,
    state::{Bound, Step, Walk, bound},
};
use ash::vk::{self, ShaderStageFlags as Stages};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Decoded},
    schema::{
        Command, args,
        role::{Cmd, Edge, Role},
    },
};

/// By live handles.
#[derive(Clone, Default)]
pub struct Binding {
    /// Null where shader objects are bound instead.
    pub pipeline: vk::Pipeline,
    pub objects: BTreeMap<Stages, vk::ShaderEXT>,
    /// The dynamic ones, and whether they were set with their count.
    pub scissors: (Vec<vk::Rect2D>, bool),
}

pub struct Draw {
    pub step: u64,
    pub command: Command,
    /// As far as its arguments tell.
    pub draws: u64,
    /// None if nothing can have changed that since the run's last draw.
    pub binding: Option<Binding>,
}

/// Draws in one subpass with no barrier among them. None can rely on what another, or any call between them, writes
/// to a buffer or a texture.
#[derive(Default)]
pub struct Run {
    pub draws: Vec<Draw>,
    /// The steps after its first draw that bind shaders for drawing.
    pub binds: Vec<u64>,
    /// No pipeline may be bound while that is active (VUID-vkCmdBindPipeline-None-02323).
    pub has_feedback: bool,
}

impl Binding {
    /// Returns whether the call binds shaders for drawing, or None if it changes nothing here.
    fn follow(&mut self, call: &Decoded) -> Option<bool> {
        let (scissors, has_count) = &mut self.scissors;
        if let Some(set) = call.try_view::<args::CmdSetScissorWithCount>() {
            (*scissors, *has_count) = (set.scissors().into(), true);
            return Some(false);
        } else if let Some(set) = call.try_view::<args::CmdSetScissor>() {
            let (first, given) = (set.first_scissor.min(u8::MAX.into()) as usize, set.scissors());
            scissors.resize(scissors.len().max(first + given.len()), vk::Rect2D::default());
            scissors[first..][..given.len()].copy_from_slice(given);
            *has_count = false;
            return Some(false);
        }
        match bound(call).filter(|(stages, _)| *stages != Stages::COMPUTE)?.1 {
            Bound::Pipeline(pipeline) => (self.pipeline, self.objects) = (pipeline, BTreeMap::new()),
            Bound::Objects(stages, objects) => {
                let objects = objects.iter().copied().chain(std::iter::repeat(vk::ShaderEXT::null()));
                self.objects.extend(stages.iter().copied().zip(objects).filter(|it| it.0 != Stages::COMPUTE));
                self.pipeline = vk::Pipeline::null();
            }
            _ => return None,
        }
        Some(true)
    }
}

/// Of the draws among `calls`, and of those in the passes that `calls` begin.
pub fn find(mut walk: Walk, live: &Live, owner: DeviceIndex, calls: &FxHashSet<CallNumber>) -> Result<Vec<Run>> {
    use Command::{CmdBindPipeline, CmdBindShadersEXT, CmdSetScissor, CmdSetScissorWithCount};
    let (mut runs, mut run, mut binding, mut arena) = (Vec::new(), Run::default(), Binding::default(), Arena::new());
    let (mut takes_pass, mut has_feedback, mut is_stale) = (false, false, true);
    while let Some((step, what)) = walk.step()? {
        let Step::Call(call) = what else { continue };
        let (command, is_wanted) = (call.spelling.command(), calls.contains(&walk.call_number()));
        let decode = || codec::decode(command, call.payload, &arena, &mut Translator::new(live, owner));
        let Role::Cmd(role) = command.role() else { continue };
        has_feedback |= feedback::follows(command) && command != Command::CmdBindTransformFeedbackBuffersEXT;
        match role {
            Cmd::Action(work) if work.is_draw() && (is_wanted || takes_pass) => {
                let binding = std::mem::take(&mut is_stale).then(|| binding.clone());
                run.draws.push(Draw { step, command, draws: sizes::of_action(&decode()?).draws.max(1), binding });
            }
            _ if matches!(command, CmdBindPipeline | CmdBindShadersEXT | CmdSetScissor | CmdSetScissorWithCount) => {
                let binds = binding.follow(&decode()?);
                run.binds.extend((binds == Some(true) && !run.draws.is_empty()).then_some(step));
                is_stale |= binds.is_some();
            }
            Cmd::Pass(_) | Cmd::NextSubpass | Cmd::Barrier | Cmd::WaitEvents => {
                let ended = Run { has_feedback, ..std::mem::take(&mut run) };
                runs.extend((!ended.draws.is_empty()).then_some(ended));
                is_stale = true;
                if let Cmd::Pass(edge) = role {
                    (takes_pass, has_feedback) = (edge == Edge::Begin && is_wanted, false);
                }
            }
            // A new piece begins after it, in which multiview has the program's state set again.
            Cmd::Query(_) | Cmd::Scoped | Cmd::Ordered => is_stale = true,
            _ => {}
        }
        arena.reset();
    }
    Ok(runs)
}
