//! Structs whose own fields say which others are ignored, and the means of clearing those.

use ash::vk;
use std::ptr;
use vklap_format::{codec::Keep, schema::StructId};

/// Clears an array that is ignored along with its count.
pub fn clear<T>(count: &mut u32, first: &mut *const T) {
    (*count, *first) = (0, ptr::null());
}

fn clear_families(sharing: vk::SharingMode, count: &mut u32, first: &mut *const u32) {
    if sharing != vk::SharingMode::CONCURRENT {
        clear(count, first);
    }
}

/// # Safety
/// `copy` is a writable `T`.
pub unsafe fn typed<'a, T>(copy: *mut u8) -> &'a mut T {
    // SAFETY: as for this function.
    unsafe { &mut *copy.cast() }
}

/// None for a struct that has no rule here.
///
/// # Safety
/// `copy` is a writable `id`.
pub unsafe fn clean(id: StructId, copy: *mut u8) -> Option<Keep> {
    // SAFETY: each arm takes `copy` as the type that `id` names.
    unsafe {
        match id {
            StructId::BufferCreateInfo => {
                let info = typed::<vk::BufferCreateInfo>(copy);
                clear_families(info.sharing_mode, &mut info.queue_family_index_count, &mut info.p_queue_family_indices);
            }
            StructId::ImageCreateInfo => {
                let info = typed::<vk::ImageCreateInfo>(copy);
                clear_families(info.sharing_mode, &mut info.queue_family_index_count, &mut info.p_queue_family_indices);
            }
            StructId::PhysicalDeviceImageDrmFormatModifierInfoEXT => {
                let info = typed::<vk::PhysicalDeviceImageDrmFormatModifierInfoEXT>(copy);
                clear_families(info.sharing_mode, &mut info.queue_family_index_count, &mut info.p_queue_family_indices);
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
            StructId::CommandBufferInheritanceViewportScissorInfoNV => {
                let info = typed::<vk::CommandBufferInheritanceViewportScissorInfoNV>(copy);
                if info.viewport_scissor2_d == vk::FALSE {
                    clear(&mut info.viewport_depth_count, &mut info.p_viewport_depths);
                }
            }
            _ => return None,
        }
    }
    Some(Keep::Yes)
}
