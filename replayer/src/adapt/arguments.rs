//! Changing a decoded call.

use crate::error::{Result, unknown};
use ash::vk;
use vklap_format::{
    codec::{Decoded, pointers::slice_mut},
    schema::args,
};

/// The description that a call which creates one object takes after its device.
///
/// # Safety
/// `T` is that description's type, and it is left whole.
pub unsafe fn create_info<'a, T>(call: &'a mut Decoded) -> Result<&'a mut T> {
    // SAFETY: the pointer is the second argument, and is decoded.
    unsafe { (*call.as_ptr().cast::<*mut T>().add(1)).as_mut() }.ok_or_else(|| unknown("a description"))
}

/// Those of a call that makes pipelines, in order.
pub fn stages<'a>(call: &'a mut Decoded) -> Vec<&'a mut vk::PipelineShaderStageCreateInfo<'static>> {
    macro_rules! infos {
        ($ty:ident) => {
            call.try_view::<args::$ty>()
                .into_iter()
                .flat_map(|args| slice_mut(args.p_create_infos, args.create_info_count))
        };
    }
    // SAFETY: the arrays are decoded, and so writable and apart, and the call is borrowed for as long as they are.
    unsafe {
        (infos!(CreateComputePipelines).map(|info| &mut info.stage))
            .chain(infos!(CreateGraphicsPipelines).flat_map(|info| slice_mut(info.p_stages, info.stage_count)))
            .chain(infos!(CreateRayTracingPipelinesKHR).flat_map(|info| slice_mut(info.p_stages, info.stage_count)))
            .collect()
    }
}
