//! The plan's changes that concern one struct at a time. The device that recorded the trace needs few.

use super::{arguments, memory::Memory};
use crate::{device::Device, error::Result, plan::Plan, spirv, survey::ImageKind};
use ash::vk;
use rustc_hash::FxHashSet;
use vklap_format::{
    codec::{
        Decoded,
        pointers::{self, find, slice_mut},
    },
    schema::{StructId, args},
};

const ABOUT_STRUCTURES: [vk::QueryType; 4] = [
    vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR,
    vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR,
    vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR,
    vk::QueryType::ACCELERATION_STRUCTURE_SIZE_KHR,
];

/// # Safety
/// `code` is decoded and `size` is its size in bytes.
unsafe fn trim_shader(plan: &Plan, code: *const u32, size: &mut usize) {
    let changes = &plan.changes;
    if changes.capabilities.is_empty() && changes.spirv_extensions.is_empty() {
        return;
    }
    // SAFETY: decoded data is writable, and aligned for any word.
    let words = unsafe { slice_mut(code, (*size / 4) as u32) };
    if let Some(trimmed) = spirv::trim(words, &changes.capabilities, &changes.spirv_extensions) {
        words[..trimmed.len()].copy_from_slice(&trimmed);
        *size = size_of_val(&*trimmed);
    }
}

/// Comes before the chain is stripped, since it may take over what a struct there says.
///
/// # Safety
/// `at` is a decoded `id`.
pub unsafe fn structure(plan: &Plan, id: StructId, at: *mut u8) {
    // SAFETY: `at` is a writable `id`, and its pointers are decoded.
    unsafe {
        let narrow_pipeline_flags = |flags: &mut vk::PipelineCreateFlags, next| {
            let wide = find::<vk::PipelineCreateFlags2CreateInfoKHR>(next);
            if let Some(wide) = wide.filter(|_| !plan.takes(StructId::PipelineCreateFlags2CreateInfo)) {
                *flags = vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32);
            }
        };
        match id {
            StructId::GraphicsPipelineCreateInfo => {
                let info = &mut *at.cast::<vk::GraphicsPipelineCreateInfo>();
                narrow_pipeline_flags(&mut info.flags, info.p_next);
            }
            StructId::ComputePipelineCreateInfo => {
                let info = &mut *at.cast::<vk::ComputePipelineCreateInfo>();
                narrow_pipeline_flags(&mut info.flags, info.p_next);
            }
            StructId::RayTracingPipelineCreateInfoKHR => {
                let info = &mut *at.cast::<vk::RayTracingPipelineCreateInfoKHR>();
                narrow_pipeline_flags(&mut info.flags, info.p_next);
                // It is the only dynamic state that such a pipeline has.
                if plan.changes.drops_stack_sizes {
                    info.p_dynamic_state = std::ptr::null();
                }
            }
            // No replay reads what is asked about a structure. Timestamps stand in, since those can be made available at will.
            StructId::QueryPoolCreateInfo => {
                let info = &mut *at.cast::<vk::QueryPoolCreateInfo>();
                if ABOUT_STRUCTURES.contains(&info.query_type) {
                    info.query_type = vk::QueryType::TIMESTAMP;
                }
            }
            // The replayer reads the narrow flags too, so they are set even where the wide ones stay.
            StructId::BufferCreateInfo => {
                let info = &mut *at.cast::<vk::BufferCreateInfo>();
                if let Some(wide) = find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) {
                    info.usage = vk::BufferUsageFlags::from_raw(wide.usage.as_raw() as u32);
                }
            }
            StructId::ImageCreateInfo => {
                let info = &mut *at.cast::<vk::ImageCreateInfo>();
                info.samples = plan.changes.image_samples.get(&ImageKind::of(info)).copied().unwrap_or(info.samples);
                info.usage = image_usage(plan, info);
            }
            StructId::EventCreateInfo if plan.changes.allows_snapshots => {
                (*at.cast::<vk::EventCreateInfo>()).flags &= !vk::EventCreateFlags::DEVICE_ONLY
            }
            StructId::ShaderModuleCreateInfo => {
                let info = &mut *at.cast::<vk::ShaderModuleCreateInfo>();
                trim_shader(plan, info.p_code, &mut info.code_size);
            }
            StructId::ShaderCreateInfoEXT => {
                let info = &mut *at.cast::<vk::ShaderCreateInfoEXT>();
                trim_shader(plan, info.p_code.cast(), &mut info.code_size);
            }
            StructId::DescriptorSetLayoutCreateInfo if plan.changes.emulates_push_descriptors => {
                let info = &mut *at.cast::<vk::DescriptorSetLayoutCreateInfo>();
                info.flags &= !vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
            }
            StructId::CmdBindDescriptorSetsArgs => {
                let bind = &*at.cast::<args::CmdBindDescriptorSets>();
                plan.changes.aligned_copies.move_dynamic(slice_mut(bind.p_dynamic_offsets, bind.dynamic_offset_count));
            }
            StructId::BindDescriptorSetsInfo => {
                let bind = &*at.cast::<vk::BindDescriptorSetsInfoKHR>();
                plan.changes.aligned_copies.move_dynamic(slice_mut(bind.p_dynamic_offsets, bind.dynamic_offset_count));
            }
            _ if plan.changes.copies_images() => dependent_usage(id, at).into_iter().for_each(allow_copies),
            _ => {}
        }
    }
}

/// The usage in a struct that must agree with an image's own, as that of a framebuffer without images must
/// (VUID-VkRenderPassBeginInfo-framebuffer-04627).
///
/// # Safety
/// `at` is a decoded `id`.
pub unsafe fn dependent_usage<'a>(id: StructId, at: *mut u8) -> Option<&'a mut vk::ImageUsageFlags> {
    // SAFETY: `at` is a writable `id`.
    unsafe {
        Some(match id {
            StructId::ImageViewUsageCreateInfo => &mut (*at.cast::<vk::ImageViewUsageCreateInfo>()).usage,
            StructId::ImageStencilUsageCreateInfo => &mut (*at.cast::<vk::ImageStencilUsageCreateInfo>()).stencil_usage,
            StructId::FramebufferAttachmentImageInfo => &mut (*at.cast::<vk::FramebufferAttachmentImageInfo>()).usage,
            _ => return None,
        })
    }
}

/// No image can go back to being preinitialized, so those that a lap has kept are in the general layout instead.
///
/// # Safety
/// `at` is a decoded `id`, whose handles are translated.
pub unsafe fn first_layout(generalised: &FxHashSet<vk::Image>, id: StructId, at: *mut u8) {
    macro_rules! change {
        ($ty:ty) => {{
            // SAFETY: `at` is of this type.
            let change = unsafe { &mut *at.cast::<$ty>() };
            if change.old_layout == vk::ImageLayout::PREINITIALIZED && generalised.contains(&change.image) {
                change.old_layout = vk::ImageLayout::GENERAL;
            }
        }};
    }
    match id {
        StructId::ImageMemoryBarrier => change!(vk::ImageMemoryBarrier),
        StructId::ImageMemoryBarrier2 => change!(vk::ImageMemoryBarrier2),
        StructId::HostImageLayoutTransitionInfo => change!(vk::HostImageLayoutTransitionInfoEXT),
        _ => {}
    }
}

/// A snapshot copies every image, which rules out transient ones (VUID-VkImageCreateInfo-usage-00963).
pub fn allow_copies(usage: &mut vk::ImageUsageFlags) {
    use vk::ImageUsageFlags as Usage;
    *usage = *usage & !Usage::TRANSIENT_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
}

/// The image's usage, less what the device lacks for its format and the trace never relies on.
pub fn image_usage(plan: &Plan, info: &vk::ImageCreateInfo) -> vk::ImageUsageFlags {
    let mut usage = plan.changes.image_usages.get(&ImageKind::of(info)).copied().unwrap_or(info.usage);
    if plan.changes.copies_images() {
        allow_copies(&mut usage);
    }
    usage
}

/// A view may not ask for what its image has lost.
pub fn view_usage(plan: &Plan, memory: &Memory, info: &vk::ImageViewCreateInfo) {
    // SAFETY: the chain is decoded.
    let own = unsafe { pointers::find_mut::<vk::ImageViewUsageCreateInfo>(info.p_next) };
    if let (Some(own), Some(image), false) = (own, memory.images.get(&info.image), plan.changes.image_usages.is_empty())
    {
        own.usage = if own.usage.intersects(image.usage) { own.usage & image.usage } else { image.usage };
    }
}

/// Gives each stage that holds its own code a module instead. Returns the modules.
///
/// # Safety
/// `call` has been translated.
pub unsafe fn make_modules(device: &Device, call: &mut Decoded) -> Result<Vec<vk::ShaderModule>> {
    let mut made = Vec::new();
    // SAFETY: all pointers are decoded, and the code is as valid as it was in the stage.
    unsafe {
        for stage in arguments::stages(call) {
            let Some(inline) = find::<vk::ShaderModuleCreateInfo>(stage.p_next) else { continue };
            let code = pointers::slice(inline.p_code, (inline.code_size / 4) as u32);
            stage.module = device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            pointers::retain(&mut stage.p_next, |stype| stype != vk::StructureType::SHADER_MODULE_CREATE_INFO);
            made.push(stage.module);
        }
    }
    Ok(made)
}
