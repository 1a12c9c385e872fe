//! Where records are translated among a command buffer's own calls, which must not notice.

use super::{breaks::Carried, emit::Emitter};
use crate::{
    adapt::Relocation,
    error::Result,
    measure::Position,
    translate::{Compute, Point},
};
use ash::vk;
use std::ops::Range;
use vklap_format::{
    codec::Arena,
    schema::{
        args,
        role::{Cmd, Setting},
    },
};

pub struct Interruptions<'a> {
    /// Those that are left.
    points: &'a [Point<'a>],
    /// The constants that these of the plan's pushes have left.
    constants: (Range<usize>, Carried<'a>),
}

impl<'a> Interruptions<'a> {
    pub fn new(points: &'a [Point<'a>]) -> Self {
        Self { points, constants: Default::default() }
    }

    /// Runs the jobs at this place, if it has any.
    #[inline]
    pub fn run(&mut self, out: &mut Emitter<'a>, at: Position) -> Result {
        match self.points {
            [point, rest @ ..] if point.at == at => {
                self.points = rest;
                self.run_point(out, point)
            }
            _ => Ok(()),
        }
    }

    fn run_point(&mut self, out: &mut Emitter<'a>, point: &Point<'a>) -> Result {
        let (device, command_buffer, arena) = (out.translator.device, out.buffer, Arena::new());
        // SAFETY: the buffer is recording outside a render pass, and gets back only what it had.
        unsafe {
            point
                .conditional
                .map_or(Ok(()), |_| device.call(args::CmdEndConditionalRenderingEXT { command_buffer }))?;
            out.translated.run(device, command_buffer, point);
            match point.compute {
                Compute::Nothing => {}
                Compute::Pipeline(own) => {
                    device.raw.cmd_bind_pipeline(command_buffer, vk::PipelineBindPoint::COMPUTE, own)
                }
                Compute::Object(mut own) => {
                    let mut stage = vk::ShaderStageFlags::COMPUTE;
                    device.call(args::CmdBindShadersEXT {
                        command_buffer,
                        stage_count: 1,
                        p_stages: &mut stage,
                        p_shaders: &mut own,
                    })?
                }
            }
        }
        if let Some(begin) = point.conditional {
            let mut begin = out.decode(begin, &arena)?;
            out.emit(&mut begin)?;
        }
        let (seen, constants) = &mut self.constants;
        if seen.start != point.pushes.start {
            (*seen, *constants) = (point.pushes.start..point.pushes.start, Carried::default());
        }
        for &(step, call, number, buffer) in
            &out.translated.pushes[std::mem::replace(&mut seen.end, point.pushes.end)..seen.end]
        {
            let addressed =
                Relocation::may_mend(&out.translator.relocation.mends, call.spelling.command()).then_some(number);
            constants.see(
                step,
                Cmd::SetState(Setting::Inputs),
                (call, out.translator.handles.layouts_at_end(buffer), addressed),
                &arena,
            )?;
        }
        constants.restore(out)
    }
}
