//! Queue family indices in arguments: sharing modes and ownership transfers.

use crate::plan::{Plan, Sharing};
use ash::vk;
use vklap_format::{codec::pointers, schema::StructId};

pub struct FamilyMap<'a> {
    pub plan: &'a Plan,
    pub device: vk::Device,
}

/// What is left of a barrier's ownership transfer.
#[derive(PartialEq)]
enum Transfer {
    AsRecorded,
    /// The two families became one, or share all. The release keeps the layout transition, and the acquire must not repeat it.
    MergedRelease,
    MergedAcquire,
}

impl FamilyMap<'_> {
    fn transfer(&self, from: &mut u32, to: &mut u32, running: u32) -> Transfer {
        let recorded = [*from, *to];
        [*from, *to] = [vk::QUEUE_FAMILY_IGNORED; 2];
        // Nothing is shared with the outside in a replay, so a transfer to or from there is a plain barrier.
        if recorded[0] == recorded[1] || recorded.iter().any(|&family| family >= vk::QUEUE_FAMILY_FOREIGN_EXT) {
            return Transfer::AsRecorded;
        }
        let is_shared = self.plan.changes.sharing.is_some();
        match recorded.map(|family| self.plan.queues.family(self.device, family)) {
            [a, b] if (a == b || is_shared) && running == recorded[0] => Transfer::MergedRelease,
            [a, b] if a == b || is_shared => Transfer::MergedAcquire,
            mapped => {
                [*from, *to] = mapped;
                Transfer::AsRecorded
            }
        }
    }

    fn share(&self, mode: &mut vk::SharingMode, count: &mut u32, families: &mut [u32]) {
        let mut mapped: Vec<_> = families.iter().map(|&family| self.plan.queues.family(self.device, family)).collect();
        mapped.sort_unstable();
        mapped.dedup();
        families[..mapped.len()].copy_from_slice(&mapped);
        *count = mapped.len() as u32;
        // VUID-VkBufferCreateInfo-sharingMode-00914: concurrent sharing needs two families.
        if mapped.len() < 2 {
            *mode = vk::SharingMode::EXCLUSIVE;
        }
    }

    /// # Safety
    /// `at` is a decoded `id`.
    pub unsafe fn translate(&self, id: StructId, at: *mut u8, running: u32) {
        macro_rules! barrier {
            ($ty:ty $(, $old:ident = $new:ident)?) => {{
                // SAFETY: `at` is of this type.
                let barrier = unsafe { &mut *at.cast::<$ty>() };
                // A transfer ignores the access mask of its other side, which may not suit this side's stages.
                match self.transfer(&mut barrier.src_queue_family_index, &mut barrier.dst_queue_family_index, running) {
                    Transfer::AsRecorded => {}
                    Transfer::MergedRelease => barrier.dst_access_mask = Default::default(),
                    Transfer::MergedAcquire => {
                        barrier.src_access_mask = Default::default();
                        $(barrier.$old = barrier.$new;)?
                    }
                }
            }};
        }
        macro_rules! shared {
            ($ty:ty, $mode:ident, |$info:ident| $usage:expr) => {{
                // SAFETY: `at` is of this type, and its array is decoded.
                let (info, families) = unsafe {
                    let info = &mut *at.cast::<$ty>();
                    let families = pointers::slice_mut(info.p_queue_family_indices, info.queue_family_index_count);
                    (info, families)
                };
                if info.$mode == vk::SharingMode::CONCURRENT {
                    self.share(&mut info.$mode, &mut info.queue_family_index_count, families);
                }
                let ($info, is_concurrent) = (&*info, info.$mode == vk::SharingMode::CONCURRENT);
                let sharing = self.plan.changes.sharing.as_ref().filter(|all| is_concurrent || all.takes($usage));
                if let Some(Sharing { families, .. }) = sharing {
                    (info.$mode, info.queue_family_index_count) = (vk::SharingMode::CONCURRENT, families.len() as u32);
                    info.p_queue_family_indices = families.as_ptr();
                }
            }};
        }
        match id {
            StructId::BufferMemoryBarrier => barrier!(vk::BufferMemoryBarrier),
            StructId::BufferMemoryBarrier2 => barrier!(vk::BufferMemoryBarrier2),
            StructId::ImageMemoryBarrier => barrier!(vk::ImageMemoryBarrier, old_layout = new_layout),
            StructId::ImageMemoryBarrier2 => barrier!(vk::ImageMemoryBarrier2, old_layout = new_layout),
            StructId::BufferCreateInfo => shared!(vk::BufferCreateInfo, sharing_mode, |_buffer| Default::default()),
            StructId::ImageCreateInfo => shared!(vk::ImageCreateInfo, sharing_mode, |image| image.usage),
            StructId::SwapchainCreateInfoKHR => {
                shared!(vk::SwapchainCreateInfoKHR, image_sharing_mode, |swapchain| swapchain.image_usage)
            }
            _ => {}
        }
    }
}
