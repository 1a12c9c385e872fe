//! Descriptor pools that run out on this device though they did not on the recording one.

use crate::{
    device::Device,
    error::{Fault, Result, unknown},
};
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::view::View;

/// An overflow pool has room for this many sets like the one that did not fit, unless they are large.
const OVERFLOW_SETS: u32 = 64;
const OVERFLOW_DESCRIPTORS: u32 = 1 << 16;

/// What a set is allocated from.
#[derive(Clone, Copy)]
struct Request {
    recorded: u64,
    layout: vk::DescriptorSetLayout,
    variable_count: Option<u32>,
}

#[derive(Clone)]
pub struct Pool {
    flags: vk::DescriptorPoolCreateFlags,
    overflow: Vec<vk::DescriptorPool>,
    /// Each with the pool that really holds it.
    sets: FxHashMap<vk::DescriptorSet, (Request, vk::DescriptorPool)>,
    /// Sets have come or gone since it was pinned.
    is_changed: bool,
}

pub type Pools = FxHashMap<vk::DescriptorPool, Pool>;

#[derive(Default)]
pub struct Descriptors {
    pools: Pools,
    /// What one set of each layout takes from a pool.
    needs: FxHashMap<vk::DescriptorSetLayout, Vec<vk::DescriptorPoolSize>>,
    pub overflowed: bool,
}

impl Descriptors {
    pub fn add_layout(&mut self, layout: vk::DescriptorSetLayout, info: View<vk::DescriptorSetLayoutCreateInfo>) {
        let bindings = info.bindings().filter(|binding| binding.descriptor_count > 0);
        let needs =
            bindings.map(|b| vk::DescriptorPoolSize { ty: b.descriptor_type, descriptor_count: b.descriptor_count });
        self.needs.insert(layout, needs.collect());
    }

    pub fn add_pool(&mut self, pool: vk::DescriptorPool, flags: vk::DescriptorPoolCreateFlags) {
        self.pools.insert(pool, Pool { flags, overflow: Vec::new(), sets: FxHashMap::default(), is_changed: false });
    }

    /// Allocates set number `index` of those that `info` asks for.
    pub fn allocate(
        &mut self,
        device: &Device,
        info: View<vk::DescriptorSetAllocateInfo>,
        index: usize,
        recorded: u64,
    ) -> Result<vk::DescriptorSet> {
        let variable = info.next::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>();
        let variable_count = variable.and_then(|variable| variable.descriptor_counts().get(index).copied());
        let layout = *info.set_layouts().get(index).ok_or_else(|| unknown("a descriptor set layout"))?;
        self.take(device, info.descriptor_pool, Request { recorded, layout, variable_count })
    }

    fn take(&mut self, device: &Device, handle: vk::DescriptorPool, request: Request) -> Result<vk::DescriptorSet> {
        let pool = self.pools.get_mut(&handle).ok_or_else(|| unknown("a descriptor pool"))?;
        let layout = &[request.layout];
        let try_in = |source: vk::DescriptorPool| {
            let mut one = vk::DescriptorSetAllocateInfo::default().descriptor_pool(source).set_layouts(layout);
            let mut variable = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
                .descriptor_counts(request.variable_count.as_slice());
            if request.variable_count.is_some() {
                one = one.push_next(&mut variable);
            }
            // SAFETY: the pool and the layout are alive.
            unsafe { device.raw.allocate_descriptor_sets(&one) }.map(|sets| (sets[0], source))
        };
        let mut sources = [handle].into_iter().chain(pool.overflow.iter().rev().copied());
        let (set, source) = match sources.find_map(|source| try_in(source).ok()) {
            Some(found) => found,
            None => {
                let needs = self.needs.get(&layout[0]).ok_or_else(|| unknown("a descriptor set layout"))?;
                let source = overflow_pool(device, pool.flags, needs)?;
                pool.overflow.push(source);
                self.overflowed = true;
                try_in(source)?
            }
        };
        pool.sets.insert(set, (request, source));
        pool.is_changed = true;
        Ok(set)
    }

    /// Frees a set, and returns its recorded handle.
    pub fn free(&mut self, device: &Device, pool: vk::DescriptorPool, set: vk::DescriptorSet) -> Result<Option<u64>> {
        let Some(pool) = self.pools.get_mut(&pool) else { return Ok(None) };
        let Some((request, source)) = pool.sets.remove(&set) else { return Ok(None) };
        pool.is_changed = true;
        // SAFETY: the set came from `source`, and the program has waited for its last use.
        unsafe { device.raw.free_descriptor_sets(source, &[set]) }?;
        Ok(Some(request.recorded))
    }

    /// Frees all of a pool's sets, and returns their recorded handles.
    pub fn reset(&mut self, device: &Device, handle: vk::DescriptorPool) -> Result<Vec<u64>> {
        let pool = self.pools.get_mut(&handle).ok_or_else(|| unknown("a descriptor pool"))?;
        for &source in pool.overflow.iter().chain([&handle]) {
            // SAFETY: the program has waited for the last use of these sets.
            unsafe { device.raw.reset_descriptor_pool(source, vk::DescriptorPoolResetFlags::empty()) }?;
        }
        pool.is_changed = true;
        Ok(pool.sets.drain().map(|(_, (request, _))| request.recorded).collect())
    }

    /// The recorded handles of a pool's sets.
    pub fn sets(&self, pool: vk::DescriptorPool) -> impl Iterator<Item = u64> {
        self.pools.get(&pool).into_iter().flat_map(|pool| pool.sets.values().map(|(request, _)| request.recorded))
    }

    /// Forgets a pool, and returns its overflow pools.
    pub fn remove_pool(&mut self, pool: vk::DescriptorPool) -> Vec<vk::DescriptorPool> {
        self.pools.remove(&pool).map(|pool| pool.overflow).unwrap_or_default()
    }

    /// The pools as they are now, for [`refill`](Self::refill).
    pub fn pin(&mut self) -> Pools {
        self.pools.values_mut().for_each(|pool| pool.is_changed = false);
        self.pools.clone()
    }

    /// If the pool has changed, gives it sets like those that it had. Returns them by their recorded handles.
    pub fn refill(
        &mut self,
        device: &Device,
        handle: vk::DescriptorPool,
        pinned: &Pools,
    ) -> Result<Vec<(u64, vk::DescriptorSet)>> {
        let is_changed = self.pools.get(&handle).is_some_and(|pool| pool.is_changed);
        let Some(earlier) = pinned.get(&handle).filter(|_| is_changed) else { return Ok(Vec::new()) };
        self.reset(device, handle)?;
        earlier.sets.values().map(|&(request, _)| Ok((request.recorded, self.take(device, handle, request)?))).collect()
    }
}

fn overflow_pool(
    device: &Device,
    flags: vk::DescriptorPoolCreateFlags,
    needs: &[vk::DescriptorPoolSize],
) -> Result<vk::DescriptorPool> {
    let largest = needs.iter().map(|need| need.descriptor_count).max().unwrap_or(1);
    let sets = (OVERFLOW_DESCRIPTORS / largest).clamp(1, OVERFLOW_SETS);
    let sizes: Vec<_> = needs.iter().map(|need| need.descriptor_count(need.descriptor_count * sets)).collect();
    let blocks = needs.iter().filter(|need| need.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK).count() as u32;
    let mut inline =
        vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(blocks * sets);
    let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets).pool_sizes(&sizes);
    // SAFETY: the description is whole.
    unsafe { device.raw.create_descriptor_pool(&if blocks > 0 { info.push_next(&mut inline) } else { info }, None) }
        .map_err(Fault::from)
}
