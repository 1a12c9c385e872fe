//! Which storage descriptors a shader may write through. That is known only at the end of a trace, since a set can be
//! written before the pipelines that use it are made.

use super::context::{Context, Key};
use crate::spirv::Binding;
use ash::vk;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::{collections::BTreeSet, hash::BuildHasher};
use vklap_format::{
    schema::{StructId, args},
    view::{AnyView, View},
};

/// Equal for set layouts that are defined alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayoutPrint(u64);

/// Where a descriptor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// None where the call does not say.
    layout: Option<LayoutPrint>,
    /// The first binding that it may be in, and the last. An update runs on past the end of a binding.
    bindings: (u32, u32),
}

#[derive(Default)]
pub struct Writers {
    /// Set layouts and sets, whose handles may be the same numbers.
    layouts: FxHashMap<Key, LayoutPrint>,
    sets: FxHashMap<Key, LayoutPrint>,
    /// How many sets have another layout than their handle had before.
    pub relaid_sets: u64,
    pipeline_layouts: FxHashMap<Key, Vec<Option<LayoutPrint>>>,
    /// Of the stages that have been seen since the last pipeline.
    pub stages: Vec<Binding>,
    written: BTreeSet<(u32, Option<LayoutPrint>)>,
    /// From where to where descriptors are copied.
    copies: FxHashSet<(Slot, Slot)>,
}

impl Slot {
    fn meets(self, other: Self) -> bool {
        self.layout.zip(other.layout).is_none_or(|(own, theirs)| own == theirs)
            && self.bindings.0 <= other.bindings.1
            && other.bindings.0 <= self.bindings.1
    }
}

impl Writers {
    /// Of the descriptor that has `index` others of its update before it.
    pub fn slot(&self, set: Key, binding: u32, index: u32) -> Slot {
        Slot { layout: self.sets.get(&set).copied(), bindings: (binding, binding.saturating_add(index)) }
    }

    fn is_declared(&self, slot: Slot) -> bool {
        let near = self.written.range((slot.bindings.0, None)..).take_while(|written| written.0 <= slot.bindings.1);
        near.into_iter().any(|&(binding, layout)| slot.meets(Slot { layout, bindings: (binding, binding) }))
    }

    /// Says of a slot whether a shader may write through it. One that is copied from counts if any copy's target does.
    pub fn judge(&self) -> impl Fn(Slot) -> bool {
        let has_written_copy = self.copies.iter().any(|&(_, to)| self.is_declared(to));
        move |slot| {
            self.is_declared(slot) || (has_written_copy && self.copies.iter().any(|&(from, _)| from.meets(slot)))
        }
    }

    fn prints(&self, context: &Context, layouts: &[vk::DescriptorSetLayout]) -> Vec<Option<LayoutPrint>> {
        layouts.iter().map(|&layout| self.layouts.get(&context.key(layout)).copied()).collect()
    }

    fn end_stages(&mut self, sets: &[Option<LayoutPrint>]) {
        let placed =
            self.stages.drain(..).map(|Binding { set, number }| (number, sets.get(set as usize).copied().flatten()));
        self.written.extend(placed);
    }

    fn end_pipeline(&mut self, layout: Key) {
        self.end_stages(&self.pipeline_layouts.get(&layout).cloned().unwrap_or_default());
    }

    /// It must see a pipeline after [`stages`](Self::stages) has those of that pipeline.
    #[inline]
    pub fn see(&mut self, context: &Context, any: AnyView) -> Option<()> {
        match any.id() {
            StructId::CreateDescriptorSetLayoutArgs => {
                let args = any.view::<args::CreateDescriptorSetLayout>();
                let print = |it: View<vk::DescriptorSetLayoutBinding>| (it.binding, it.descriptor_type, it.stage_flags);
                let bindings = BTreeSet::from_iter(args.create_info()?.bindings().map(print));
                self.layouts.insert(context.key(*args.set_layout()?), LayoutPrint(FxBuildHasher.hash_one(bindings)));
            }
            StructId::AllocateDescriptorSetsArgs => {
                let args = any.view::<args::AllocateDescriptorSets>();
                for (&set, layout) in args.descriptor_sets().iter().zip(args.allocate_info()?.set_layouts()) {
                    let layout = *self.layouts.get(&context.key(*layout))?;
                    self.relaid_sets +=
                        u64::from(self.sets.insert(context.key(set), layout).is_some_and(|it| it != layout));
                }
            }
            StructId::CreatePipelineLayoutArgs => {
                let args = any.view::<args::CreatePipelineLayout>();
                let sets = self.prints(context, args.create_info()?.set_layouts());
                self.pipeline_layouts.insert(context.key(*args.pipeline_layout()?), sets);
            }
            StructId::CopyDescriptorSet => {
                let copy = any.view::<vk::CopyDescriptorSet>();
                let slot = |set, binding| self.slot(context.key(set), binding, copy.descriptor_count.saturating_sub(1));
                self.copies.insert((slot(copy.src_set, copy.src_binding), slot(copy.dst_set, copy.dst_binding)));
            }
            StructId::GraphicsPipelineCreateInfo => {
                self.end_pipeline(context.key(any.view::<vk::GraphicsPipelineCreateInfo>().layout))
            }
            StructId::ComputePipelineCreateInfo => {
                self.end_pipeline(context.key(any.view::<vk::ComputePipelineCreateInfo>().layout))
            }
            StructId::RayTracingPipelineCreateInfoKHR => {
                self.end_pipeline(context.key(any.view::<vk::RayTracingPipelineCreateInfoKHR>().layout))
            }
            StructId::ShaderCreateInfoEXT => {
                self.end_stages(&self.prints(context, any.view::<vk::ShaderCreateInfoEXT>().set_layouts()))
            }
            _ => {}
        }
        Some(())
    }
}
