//! Descriptor sets that stand in for pushed descriptors, on a device without them: a fresh set for each push.

use super::open::Device;
use crate::error::{Result, unknown};
use ash::vk::{self, DescriptorType as Type};
use rustc_hash::FxHashMap;
use vklap_format::{codec::pointers, schema::args};

/// All that a layout for pushing may hold.
const TYPES: [Type; 9] = [
    Type::SAMPLER,
    Type::COMBINED_IMAGE_SAMPLER,
    Type::SAMPLED_IMAGE,
    Type::STORAGE_IMAGE,
    Type::UNIFORM_TEXEL_BUFFER,
    Type::STORAGE_TEXEL_BUFFER,
    Type::UNIFORM_BUFFER,
    Type::STORAGE_BUFFER,
    Type::INPUT_ATTACHMENT,
];
const POOL_SETS: u32 = 128;
const POOL_DESCRIPTORS: u32 = 1024;

/// The first binding, the first element and the count of a write.
type Span = (u32, u32, u32);

struct Pushed {
    layout: vk::DescriptorSetLayout,
    set: vk::DescriptorSet,
    /// What it holds. A later push that leaves some of it out still has it.
    spans: Vec<Span>,
}

/// The sets of one batch's pushes.
#[derive(Default)]
pub struct PushedSets {
    pools: Vec<vk::DescriptorPool>,
    /// The first pool that may have room.
    filling: usize,
    /// By bind point and set number.
    latest: FxHashMap<(vk::PipelineBindPoint, u32), Pushed>,
}

impl PushedSets {
    fn allocate(&mut self, device: &Device, layout: vk::DescriptorSetLayout) -> Result<vk::DescriptorSet> {
        loop {
            let is_new = self.filling == self.pools.len();
            // SAFETY: the descriptions are whole, and the layout is alive.
            unsafe {
                if is_new {
                    let sizes = TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: POOL_DESCRIPTORS });
                    let info = vk::DescriptorPoolCreateInfo::default().max_sets(POOL_SETS).pool_sizes(&sizes);
                    self.pools.push(device.raw.create_descriptor_pool(&info, None)?);
                }
                let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.pools[self.filling]);
                match device.raw.allocate_descriptor_sets(&info.set_layouts(&[layout])) {
                    Ok(sets) => return Ok(sets[0]),
                    Err(error) if is_new => return Err(error.into()),
                    Err(_) => self.filling += 1,
                }
            }
        }
    }

    /// `layouts` are those of the push's pipeline layout.
    pub fn push(
        &mut self,
        device: &Device,
        push: args::CmdPushDescriptorSet,
        layouts: &[vk::DescriptorSetLayout],
    ) -> Result {
        let layout = *layouts.get(push.set as usize).ok_or_else(|| unknown("a descriptor set layout"))?;
        let (slot, set) = ((push.pipeline_bind_point, push.set), self.allocate(device, layout)?);
        // SAFETY: the array is decoded.
        let writes = unsafe { pointers::slice_mut(push.p_descriptor_writes, push.descriptor_write_count) };
        writes.iter_mut().for_each(|write| write.dst_set = set);
        let mut spans: Vec<Span> =
            writes.iter().map(|w| (w.dst_binding, w.dst_array_element, w.descriptor_count)).collect();
        let mut copies = Vec::new();
        if let Some(earlier) = self.latest.remove(&slot).filter(|earlier| earlier.layout == layout) {
            for span @ (binding, element, count) in earlier.spans {
                if !spans.contains(&span) {
                    spans.push(span);
                    let from = vk::CopyDescriptorSet::default()
                        .src_set(earlier.set)
                        .src_binding(binding)
                        .src_array_element(element);
                    copies.push(
                        from.dst_set(set).dst_binding(binding).dst_array_element(element).descriptor_count(count),
                    );
                }
            }
        }
        // SAFETY: the set is new and of that layout, and the writes are as valid as the push was.
        unsafe {
            // One call would copy after it writes.
            if !copies.is_empty() {
                device.raw.update_descriptor_sets(&[], &copies);
            }
            device.raw.update_descriptor_sets(writes, &[]);
            device.raw.cmd_bind_descriptor_sets(push.command_buffer, slot.0, push.layout, push.set, &[set], &[]);
        }
        self.latest.insert(slot, Pushed { layout, set, spans });
        Ok(())
    }

    /// Once the batch has finished.
    pub fn reset(&mut self, device: &Device) -> Result {
        self.latest.clear();
        for &pool in self.pools.iter().take(std::mem::take(&mut self.filling) + 1) {
            // SAFETY: no set of it is in use.
            unsafe { device.raw.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty()) }?;
        }
        Ok(())
    }

    pub fn destroy(self, device: &Device) {
        // SAFETY: no set of them is in use.
        self.pools.into_iter().for_each(|pool| unsafe { device.raw.destroy_descriptor_pool(pool, None) });
    }
}
