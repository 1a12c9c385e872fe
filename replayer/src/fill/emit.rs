//! Single calls into a real command buffer.

use crate::{
    adapt::{CarriedCounts, Descriptions, HandleMap, Pushed, Translator, fallback_commands, push},
    device::{self, CommandPool},
    error::{Result, unknown},
    translate::{self, Plan},
};
use ash::vk;
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Decoded},
    schema::{
        args,
        role::{Cmd, Role, Setting},
    },
    trace::BlockCall,
};

/// What the program has done about transform feedback in this command buffer.
#[derive(Default)]
pub struct Feedback {
    /// A bit for each binding that has a buffer. Lavapipe crashes on a counter for any other.
    pub bound: u32,
    pub is_active: bool,
}

/// With the pipeline layouts of its command buffer, and its [`Emitter::addressed`].
pub type StateCall<'a> = (BlockCall<'a>, Option<&'a HandleMap>, Option<CallNumber>);

pub struct Emitter<'a> {
    pub translator: Translator<'a>,
    pub descriptions: &'a Descriptions,
    pub carried_counts: &'a CarriedCounts,
    pub translated: &'a Plan<'a>,
    pub pool: &'a mut CommandPool,
    /// It is recording.
    pub buffer: vk::CommandBuffer,
    /// Nothing but state has been recorded since the last full barrier.
    pub is_fenced: bool,
    pub feedback: Feedback,
    /// Of the call in hand, if its data may hold a device address.
    pub addressed: Option<CallNumber>,
}

impl<'a> Emitter<'a> {
    #[inline(always)]
    pub fn decode<'d>(&mut self, call: BlockCall, arena: &'d Arena) -> Result<Decoded<'d>> {
        Ok(codec::decode(call.spelling.command(), call.payload, arena, &mut self.translator)?)
    }

    /// Decodes and records a call.
    #[inline(always)]
    pub fn replay(&mut self, call: BlockCall, arena: &Arena) -> Result {
        let mut decoded = self.decode(call, arena)?;
        let Some(number) = self.addressed else { return self.emit(&mut decoded) };
        if translate::rewrites(decoded.command()) {
            return self.translated.record(self.translator.device, self.buffer, number, &mut decoded);
        }
        let halves = self.translator.relocation.command(number, &mut decoded);
        self.emit(&mut decoded)?;
        halves.into_iter().try_for_each(|half| self.push_again(&decoded, half))
    }

    /// The call in hand, with what it takes to [`repeat`](Self::repeat) it.
    pub fn keep(&self, call: BlockCall<'a>) -> StateCall<'a> {
        (call, self.translator.layouts, self.addressed)
    }

    pub fn repeat(&mut self, calls: impl Iterator<Item = StateCall<'a>>, arena: &Arena) -> Result {
        let own = (self.translator.layouts, self.addressed);
        for (call, layouts, addressed) in calls {
            (self.translator.layouts, self.addressed) = (layouts, addressed);
            self.replay(call, arena)?;
        }
        (self.translator.layouts, self.addressed) = own;
        Ok(())
    }

    /// Pushes half of an address for the stages that `push` has pushed the other half for.
    fn push_again(&mut self, push: &Decoded, (offset, bytes): Pushed) -> Result {
        let newer =
            || push.try_view::<args::CmdPushConstants2>()?.push_constants_info().map(|it| (it.layout, it.stage_flags));
        let older = push.try_view::<args::CmdPushConstants>().map(|it| (it.layout, it.stage_flags));
        let (layout, stages) = older.or_else(newer).ok_or_else(|| unknown("push constants"))?;
        // SAFETY: the buffer is recording, and a shader of those stages reads these constants.
        unsafe { self.translator.device.raw.cmd_push_constants(self.buffer, layout, stages, offset, &bytes) };
        Ok(())
    }

    pub fn emit(&mut self, call: &mut Decoded) -> Result {
        let (device, command) = (self.translator.device, call.command());
        if command.role() == Role::Cmd(Cmd::SetState(Setting::PushDescriptors)) {
            self.push_descriptors(call)
        } else if let Some(asked) = call.try_view::<args::CmdWriteAccelerationStructuresPropertiesKHR>() {
            // Its pool is one of timestamps.
            for query in (asked.first_query..u32::MAX).take(asked.acceleration_structures().len()) {
                // SAFETY: the buffer is recording, and the program has reset these queries.
                unsafe {
                    device.raw.cmd_write_timestamp(
                        self.buffer,
                        vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                        asked.query_pool,
                        query,
                    )
                }
            }
            Ok(())
        } else if fallback_commands::sets_nothing(call) {
            Ok(())
        } else if device.plan.changes.emulated.contains(&command) {
            fallback_commands::record(device, self.buffer, call)
        } else if CarriedCounts::follows(command) {
            device.forward(self.buffer, call).map(|()| self.carried_counts.follow(device, self.buffer, call))
        } else {
            device.forward(self.buffer, call)
        }
    }

    fn push_descriptors(&mut self, call: &mut Decoded) -> Result {
        let device = self.translator.device;
        for push in push::as_plain(self.buffer, call)? {
            if device.plan.changes.emulates_push_descriptors {
                let layouts =
                    self.descriptions.set_layouts.get(&push.layout).ok_or_else(|| unknown("a pipeline layout"))?;
                self.pool.pushed.push(device, push, layouts)?;
            } else {
                // SAFETY: the writes are as valid as they were in the recorded call.
                unsafe { device.call(push) }?;
            }
        }
        Ok(())
    }

    /// A full barrier, unless it would order nothing new. No pass may be open.
    pub fn fence(&mut self) {
        if !std::mem::replace(&mut self.is_fenced, true) {
            device::full_barrier(self.translator.device, self.buffer);
        }
    }
}
