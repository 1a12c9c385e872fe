//! The pointers and handles that the specification says to ignore, and which may therefore hold junk. The encoder
//! hands over a copy of each struct that has such fields, and they are cleared there before it follows any.
//!
//! - `descriptors`: writes, and the templates that are turned into writes.
//! - `pipeline`: state that is dynamic, discarded or outside a library's part.
//! - `host_copy`: the bytes that a host copy to an image reads.
//! - `facts`: what these rules need to know of earlier objects.

mod descriptors;
mod facts;
mod host_copy;
mod pipeline;

pub use facts::Facts;

use crate::{call::Call, command_buffer, device::Device, hidden, memory::effects::Effect, session::Session};
use ash::vk;
use std::{ops::Range, ptr};
use vklap_format::{
    codec::{Arena, EncodeHooks, Keep},
    schema::{Command, StructId, args::*},
};

pub struct Rules<'a> {
    device: Option<&'a Device>,
    /// What the descriptors and commands that were encoded let the device write.
    pub effects: Vec<Effect>,
    pub bulk: Vec<Range<usize>>,
    unknown: Vec<vk::StructureType>,
    /// Holds cleaned arrays while they are encoded.
    arena: Arena,
    remembered: facts::Remembered,
    pipeline: pipeline::Context,
    host_copy: host_copy::Context,
    /// Whether descriptor writes are pushed, and so have no set.
    is_pushing: bool,
    is_secondary: bool,
    continues_render_pass: bool,
}

/// The rules, knowing what they need of the call around the structs.
pub fn rules_for<'a>(device: Option<&'a Device>, call: &Call) -> Rules<'a> {
    let mut rules = Rules::new(device);
    rules.is_secondary = call.get().is_some_and(command_buffer::is_secondary);
    if let Some(call) = call.get::<CopyMemoryToImage>() {
        // SAFETY: the call is valid.
        rules.host_copy = host_copy::Context::of(unsafe { &*call.p_copy_memory_to_image_info });
    }
    rules
}

/// Clears an array that is ignored along with its count.
fn clear<T>(count: &mut u32, first: &mut *const T) {
    (*count, *first) = (0, ptr::null());
}

fn clear_families(sharing: vk::SharingMode, count: &mut u32, first: &mut *const u32) {
    if sharing != vk::SharingMode::CONCURRENT {
        clear(count, first);
    }
}

/// # Safety
/// `copy` is a writable `T`.
unsafe fn typed<'a, T>(copy: *mut u8) -> &'a mut T {
    // SAFETY: as for this function.
    unsafe { &mut *copy.cast() }
}

impl<'a> Rules<'a> {
    pub fn new(device: Option<&'a Device>) -> Self {
        Self {
            device,
            effects: Vec::new(),
            bulk: Vec::new(),
            unknown: Vec::new(),
            arena: Arena::new(),
            remembered: Default::default(),
            pipeline: Default::default(),
            host_copy: Default::default(),
            is_pushing: false,
            is_secondary: false,
            continues_render_pass: false,
        }
    }

    /// For the `vkCmd*` calls of one command buffer.
    pub fn for_commands(device: &'a Device) -> Self {
        Self { is_pushing: true, ..Self::new(Some(device)) }
    }

    /// Between calls, lets a command buffer's scratch space be used again.
    pub fn reset_scratch(&mut self) {
        self.arena.reset();
        self.bulk.clear();
    }

    /// Warns of the structs that were left out, where that can matter to a replay.
    pub fn report(&mut self, session: &Session, command: Command) {
        for stype in self.unknown.drain(..).filter(|&stype| !hidden::is_feature_struct(stype)) {
            let (name, number) = (command.info().name, stype.as_raw());
            let name = if command == Command::EndCommandBuffer { "a vkCmd call" } else { name };
            if !name.starts_with("vkGet") {
                session.warn(&format!(
                    "an unknown struct (sType {number}) in {name} went to the driver but is not in the trace"
                ));
            }
        }
    }

    /// None for a struct that has no rule.
    unsafe fn apply(&mut self, id: StructId, copy: *mut u8) -> Option<Keep> {
        // SAFETY: each arm takes `copy` as the type that `id` names.
        unsafe {
            match id {
                StructId::BufferCreateInfo => {
                    let info = typed::<vk::BufferCreateInfo>(copy);
                    clear_families(
                        info.sharing_mode,
                        &mut info.queue_family_index_count,
                        &mut info.p_queue_family_indices,
                    );
                }
                StructId::ImageCreateInfo => {
                    let info = typed::<vk::ImageCreateInfo>(copy);
                    clear_families(
                        info.sharing_mode,
                        &mut info.queue_family_index_count,
                        &mut info.p_queue_family_indices,
                    );
                }
                StructId::PhysicalDeviceImageDrmFormatModifierInfoEXT => {
                    let info = typed::<vk::PhysicalDeviceImageDrmFormatModifierInfoEXT>(copy);
                    clear_families(
                        info.sharing_mode,
                        &mut info.queue_family_index_count,
                        &mut info.p_queue_family_indices,
                    );
                }
                StructId::SwapchainCreateInfoKHR => {
                    let info = typed::<vk::SwapchainCreateInfoKHR>(copy);
                    clear_families(
                        info.image_sharing_mode,
                        &mut info.queue_family_index_count,
                        &mut info.p_queue_family_indices,
                    );
                }
                StructId::ImageCompressionControlEXT => {
                    let info = typed::<vk::ImageCompressionControlEXT>(copy);
                    if !info.flags.contains(vk::ImageCompressionFlagsEXT::FIXED_RATE_EXPLICIT) {
                        info.p_fixed_rate_flags = ptr::null_mut();
                    }
                }
                StructId::FramebufferCreateInfo => {
                    let info = typed::<vk::FramebufferCreateInfo>(copy);
                    if info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) {
                        info.p_attachments = ptr::null();
                    }
                }
                StructId::RenderPassBeginInfo => {
                    // With any count it must be valid (VUID-VkRenderPassBeginInfo-clearValueCount-04962).
                    let info = typed::<vk::RenderPassBeginInfo>(copy);
                    if info.clear_value_count == 0 {
                        info.p_clear_values = ptr::null();
                    }
                }
                StructId::RenderingAttachmentInfo => {
                    let info = typed::<vk::RenderingAttachmentInfo>(copy);
                    if info.image_view == vk::ImageView::null() {
                        *info = vk::RenderingAttachmentInfo::default();
                    } else if info.resolve_mode == vk::ResolveModeFlags::NONE {
                        (info.resolve_image_view, info.resolve_image_layout) = Default::default();
                    }
                }
                StructId::CommandBufferBeginInfo => {
                    let info = typed::<vk::CommandBufferBeginInfo>(copy);
                    self.continues_render_pass = info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
                    if !self.is_secondary {
                        info.p_inheritance_info = ptr::null();
                    }
                }
                StructId::CommandBufferInheritanceInfo => {
                    let info = typed::<vk::CommandBufferInheritanceInfo>(copy);
                    if !self.continues_render_pass {
                        (info.render_pass, info.subpass, info.framebuffer) = Default::default();
                    }
                    self.pipeline = pipeline::Context::of_inheritance(info, self.continues_render_pass);
                }
                StructId::CommandBufferInheritanceViewportScissorInfoNV => {
                    let info = typed::<vk::CommandBufferInheritanceViewportScissorInfoNV>(copy);
                    if info.viewport_scissor2_d == vk::FALSE {
                        clear(&mut info.viewport_depth_count, &mut info.p_viewport_depths);
                    }
                }
                StructId::MemoryToImageCopy => self.attach_host_data(typed(copy)),
                _ => return self.apply_to_descriptors(id, copy).or_else(|| self.apply_to_pipeline(id, copy)),
            }
        }
        Some(Keep::Yes)
    }
}

impl EncodeHooks for Rules<'_> {
    unsafe fn prepare(&mut self, id: StructId, copy: *mut u8) -> Keep {
        // SAFETY: the encoder passes a writable `id`.
        unsafe { self.apply(id, copy) }.unwrap_or(Keep::Yes)
    }

    #[cold]
    fn unknown_struct(&mut self, stype: vk::StructureType) {
        if !self.unknown.contains(&stype) {
            self.unknown.push(stype);
        }
    }

    fn bulk(&mut self, range: Range<usize>) {
        self.bulk.push(range);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_struct_that_may_hold_junk_has_a_rule() {
        let conditional: Vec<_> = StructId::ALL.iter().filter(|id| id.info().conditional).collect();
        assert!(conditional.len() > 25);
        for &id in conditional {
            let mut zeros = [0u64; 32];
            // SAFETY: zeros are a valid value of every Vulkan struct, and none of these is larger.
            assert!(unsafe { Rules::new(None).apply(id, zeros.as_mut_ptr().cast()) }.is_some(), "{id:?} has no rule");
        }
    }

    #[test]
    fn a_pipeline_library_is_read_only_in_its_own_part_and_an_unknown_struct_is_noted() {
        use vklap_format::codec::{self, Outputs, Verbatim};
        fn junk<T>() -> *const T {
            ptr::without_provenance(0xdead_0000)
        }
        let unknown = vk::BaseInStructure { s_type: vk::StructureType::from_raw(1_000_999_000), ..Default::default() };
        let mut rendering = vk::PipelineRenderingCreateInfo::default();
        (rendering.color_attachment_count, rendering.p_color_attachment_formats) = (2, junk());
        rendering.p_next = (&raw const unknown).cast();
        let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default();
        (part.flags, part.p_next) =
            (vk::GraphicsPipelineLibraryFlagsEXT::VERTEX_INPUT_INTERFACE, (&raw const rendering).cast());
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::LINE_STRIP);
        let mut info = vk::GraphicsPipelineCreateInfo {
            p_next: (&raw const part).cast(),
            stage_count: 2,
            p_stages: junk(),
            p_input_assembly_state: &assembly,
            p_tessellation_state: junk(),
            p_viewport_state: junk(),
            p_rasterization_state: junk(),
            p_multisample_state: junk(),
            p_depth_stencil_state: junk(),
            p_color_blend_state: junk(),
            ..Default::default()
        };
        // SAFETY: zeros are valid for every argument.
        let call = CreateGraphicsPipelines {
            create_info_count: 1,
            p_create_infos: &mut info,
            ..unsafe { std::mem::zeroed() }
        };
        let (mut rules, mut bytes, mut text, arena) = (Rules::new(None), Vec::new(), Vec::new(), Arena::new());
        // SAFETY: the junk is all in places that Vulkan ignores.
        unsafe { codec::encode(&call, Outputs::Absent, &mut bytes, &mut rules) }.unwrap();
        let decoded = codec::decode(Command::CreateGraphicsPipelines, &bytes, &arena, &mut Verbatim).unwrap();
        codec::print_args(&decoded, 0, &mut text);
        assert!(String::from_utf8(text).unwrap().contains("VK_PRIMITIVE_TOPOLOGY_LINE_STRIP"));
        assert_eq!(rules.unknown, [unknown.s_type]);
    }
}
