//! Where a batch that timing has made long goes on in another submission, so that no watchdog ends it. The next command
//! buffer starts with no state, so the calls that made the state are repeated there.

use super::emit::{Emitter, StateCall};
use crate::error::Result;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use vklap_format::{
    codec::{self, Arena},
    schema::{
        Command, EnumId, StructId, args,
        role::{Cmd, Edge},
    },
    view::{AnyView, Observer},
};

/// A submission has about this many of a script's places for a break. At a millisecond each, that is half of what the
/// strictest watchdog allows.
pub const PLACES_IN_A_SUBMISSION: usize = 1024;

/// Which part of the state a call sets, whatever it sets that to. A later call with the same one leaves nothing of it.
#[derive(Default)]
struct Target(FxHasher);

impl Observer for Target {
    fn enumerant(&mut self, id: EnumId, value: i64) {
        if matches!(id, EnumId::PipelineBindPoint | EnumId::ShaderStageFlagBits | EnumId::StencilFaceFlagBits) {
            value.hash(&mut self.0);
        }
    }

    fn structure(&mut self, any: AnyView<'_>) {
        let has_range = matches!(any.id(), StructId::CmdPushConstantsArgs | StructId::PushConstantsInfo);
        let says_where = |name: &str| match name {
            "layout" | "set" | "dstBinding" | "dstArrayElement" => true,
            "offset" | "size" => has_range,
            _ => name.starts_with("first") || name.ends_with("Count"),
        };
        for field in any.id().info().fields.iter().filter(|field| says_where(field.name)) {
            any.bits(field, 0).hash(&mut self.0);
        }
        any.try_view::<args::CmdBindVertexBuffers2>().map(|bind| bind.p_strides.is_null()).hash(&mut self.0);
    }
}

/// What one command buffer has done that the next must know.
#[derive(Default)]
pub struct Carried<'a> {
    /// The last call for each [`Target`], after its step.
    state: FxHashMap<(Command, u64), (u64, StateCall<'a>)>,
    /// Queries and conditional rendering, which must end in the command buffer that they began in.
    open_scopes: u32,
}

impl<'a> Carried<'a> {
    pub fn see(&mut self, step: u64, role: Cmd, kept: StateCall<'a>, arena: &Arena) -> Result {
        let (command, payload) = (kept.0.spelling.command(), kept.0.payload);
        match (role, command) {
            (Cmd::SetState(_), _) => {
                let mut target = Target::default();
                codec::decode_observed(command, payload, arena, &mut target)?;
                self.state.insert((command, target.0.finish()), (step, kept));
            }
            (Cmd::Query(Edge::Begin), _) | (_, Command::CmdBeginConditionalRenderingEXT) => self.open_scopes += 1,
            (Cmd::Query(Edge::End), _) | (_, Command::CmdEndConditionalRenderingEXT) => {
                self.open_scopes = self.open_scopes.saturating_sub(1)
            }
            _ => {}
        }
        Ok(())
    }

    pub fn allows_break(&self) -> bool {
        self.open_scopes == 0
    }

    /// Gives the state to the command buffer that has just been begun.
    pub fn restore(&self, out: &mut Emitter<'a>) -> Result {
        let (mut calls, arena) = (Vec::from_iter(self.state.values().copied()), Arena::new());
        calls.sort_unstable_by_key(|&(step, _)| step);
        out.repeat(calls.into_iter().map(|(_, call)| call), &arena)
    }
}
