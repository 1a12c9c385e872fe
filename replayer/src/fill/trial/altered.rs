//! One draw, as an experiment records it.

use super::runs::Binding;
use crate::{error::Result, fill::emit::Emitter};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{Arena, Decoded, pointers},
    schema::{Command, args},
    trace::BlockCall,
};

/// Of a triangle. That is three points, and no patch of more corners.
pub const VERTICES: u32 = 3;

#[derive(Clone, Copy)]
pub enum Amount {
    Whole,
    /// With the arguments for that, if it is indirect.
    OnePrimitive(vk::Buffer),
    FirstParts(u32),
}

pub struct Altered {
    /// What to bind first. It has scissors only if they are to be set.
    pub binding: Option<Binding>,
    pub amount: Amount,
}

/// Lowers each field to its limit, in whichever of these commands `call` is.
macro_rules! limit {
    ($call:expr; $($($ty:ident)|+ => $fields:tt),* $(,)?) => {
        match $call.command() {
            $($(Command::$ty => limit!(@ $call.args_mut::<args::$ty>(), $fields),)+)*
            _ => {}
        }
    };
    (@ $args:expr, { $($field:ident: $most:expr),* }) => {{
        let args = $args;
        $(args.$field = args.$field.min($most);)*
    }};
}

fn keep_first_parts(call: &mut Decoded, parts: u32) {
    // SAFETY: a count is only lowered.
    unsafe {
        limit!(call;
            CmdDrawMultiEXT | CmdDrawMultiIndexedEXT | CmdDrawIndirect | CmdDrawIndexedIndirect
                | CmdDrawMeshTasksIndirectEXT => { draw_count: parts },
            CmdDrawIndirectCount | CmdDrawIndexedIndirectCount | CmdDrawMeshTasksIndirectCountEXT
                => { max_draw_count: parts },
        )
    }
}

fn keep_one_primitive(call: &mut Decoded, arguments: vk::Buffer) {
    macro_rules! redirect {
        ($($ty:ident),*) => {$(
            if call.command() == Command::$ty {
                let args = call.args_mut::<args::$ty>();
                (args.buffer, args.offset) = (arguments, 0);
            }
        )*};
    }
    // SAFETY: the arrays are decoded, and no count of elements changes.
    unsafe {
        limit!(call;
            CmdDraw => { vertex_count: VERTICES, instance_count: 1 },
            CmdDrawIndexed => { index_count: VERTICES, instance_count: 1 },
            CmdDrawMultiEXT | CmdDrawMultiIndexedEXT => { instance_count: 1 },
            CmdDrawMeshTasksEXT => { group_count_x: 1, group_count_y: 1, group_count_z: 1 },
        );
        if let Some(args) = call.try_view::<args::CmdDrawMultiEXT>() {
            let draws = pointers::slice_mut(args.p_vertex_info, args.draw_count);
            draws.iter_mut().for_each(|draw| limit!(@ draw, { vertex_count: VERTICES }));
        } else if let Some(args) = call.try_view::<args::CmdDrawMultiIndexedEXT>() {
            let draws = pointers::slice_mut(args.p_index_info, args.draw_count);
            draws.iter_mut().for_each(|draw| limit!(@ draw, { index_count: VERTICES }));
        } else if !arguments.is_null() {
            redirect!(CmdDrawIndirect, CmdDrawIndexedIndirect, CmdDrawMeshTasksIndirectEXT);
            redirect!(CmdDrawIndirectCount, CmdDrawIndexedIndirectCount, CmdDrawMeshTasksIndirectCountEXT);
        }
    }
}

fn bind(out: &Emitter, Binding { pipeline, objects, scissors: (scissors, has_count) }: &Binding) -> Result {
    let (device, command_buffer) = (out.translator.device, out.buffer);
    let (mut stages, mut shaders): (Vec<_>, Vec<_>) = objects.iter().map(|(&stage, &shader)| (stage, shader)).unzip();
    // SAFETY: the buffer is recording, and these take the place of what the program bound and set in the same way.
    unsafe {
        if pipeline.is_null() {
            let (stage_count, p_stages, p_shaders) = (stages.len() as u32, stages.as_mut_ptr(), shaders.as_mut_ptr());
            device.call(args::CmdBindShadersEXT { command_buffer, stage_count, p_stages, p_shaders })?;
        } else {
            device.raw.cmd_bind_pipeline(command_buffer, vk::PipelineBindPoint::GRAPHICS, *pipeline);
        }
        let (scissor_count, p_scissors) = (scissors.len() as u32, scissors.as_ptr().cast_mut());
        match (scissor_count, has_count) {
            (0, _) => {}
            (_, true) => device.call(args::CmdSetScissorWithCount { command_buffer, scissor_count, p_scissors })?,
            (_, false) => device.raw.cmd_set_scissor(command_buffer, 0, scissors),
        }
    }
    Ok(())
}

impl Altered {
    /// The pass of `call` is open.
    pub(in crate::fill) fn record(&self, out: &mut Emitter, call: BlockCall, arena: &Arena) -> Result {
        self.binding.iter().try_for_each(|binding| bind(out, binding))?;
        let mut decoded = out.decode(call, arena)?;
        match self.amount {
            Amount::Whole => {}
            Amount::OnePrimitive(arguments) => keep_one_primitive(&mut decoded, arguments),
            Amount::FirstParts(parts) => keep_first_parts(&mut decoded, parts),
        }
        out.emit(&mut decoded)
    }
}
