//! What the rules need to know of objects that were created earlier.

use crate::{driver::Call, output::Session, panics::lock};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    collections::hash_map::Entry,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::*},
    },
};
use vklap_format::{codec::pointers::slice, schema::args::*};

/// The kinds of attachment that are drawn to.
#[derive(Clone, Copy, Default)]
pub struct Subpass {
    pub has_color: bool,
    pub has_depth: bool,
}

impl Subpass {
    fn new(mut colors: impl Iterator<Item = u32>, depth: Option<u32>) -> Self {
        let is_used = |attachment| attachment != vk::ATTACHMENT_UNUSED;
        Self { has_color: colors.any(is_used), has_depth: depth.is_some_and(is_used) }
    }
}

pub struct Template {
    pub bind_point: vk::PipelineBindPoint,
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
}

impl Template {
    /// # Safety
    /// `info` is valid.
    unsafe fn new(info: &vk::DescriptorUpdateTemplateCreateInfo) -> Self {
        let is_pushed = info.template_type == vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR;
        // SAFETY: as for this function.
        let entries = unsafe { slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count) };
        Self {
            bind_point: if is_pushed { info.pipeline_bind_point } else { Default::default() },
            entries: entries.iter().copied().filter(|entry| entry.descriptor_count > 0).collect(),
        }
    }
}

#[derive(Default)]
pub struct Facts {
    subpasses: Mutex<FxHashMap<vk::RenderPass, Vec<Subpass>>>,
    templates: Mutex<FxHashMap<vk::DescriptorUpdateTemplate, Arc<Template>>>,
    samplers: Mutex<FxHashSet<vk::Sampler>>,
    /// Without any, every sampler that a descriptor write names is a real one.
    has_immutable_samplers: AtomicBool,
    /// Rises when a template or sampler is created or destroyed.
    generation: AtomicU64,
}

impl Facts {
    pub fn subpass(&self, render_pass: vk::RenderPass, index: u32) -> Option<Subpass> {
        lock(&self.subpasses).get(&render_pass)?.get(index as usize).copied()
    }

    pub fn note_immutable_samplers(&self) {
        self.has_immutable_samplers.store(true, Relaxed);
    }

    fn changed<T>(&self, _done: T) {
        self.generation.fetch_add(1, Release);
    }

    pub fn before(&self, call: &Call) {
        if let Some(call) = call.get::<DestroyRenderPass>() {
            lock(&self.subpasses).remove(&call.render_pass);
        } else if let Some(call) = call.get::<DestroyDescriptorUpdateTemplate>() {
            self.changed(lock(&self.templates).remove(&call.descriptor_update_template));
        } else if let Some(call) = call.get::<DestroySampler>() {
            self.changed(lock(&self.samplers).remove(&call.sampler));
        }
    }

    pub fn after(&self, session: &Session, call: &Call) {
        // SAFETY: the call is valid, and has succeeded.
        unsafe {
            // The two versions have different structs with the same field names.
            macro_rules! add_render_pass {
                ($call:ident) => {{
                    let info = &*$call.p_create_info;
                    let subpasses = slice(info.p_subpasses, info.subpass_count).iter().map(|it| {
                        let colors = slice(it.p_color_attachments, it.color_attachment_count);
                        let depth = it.p_depth_stencil_attachment.as_ref();
                        Subpass::new(colors.iter().map(|it| it.attachment), depth.map(|it| it.attachment))
                    });
                    lock(&self.subpasses).insert(*$call.p_render_pass, subpasses.collect());
                }};
            }
            if let Some(call) = call.get::<CreateRenderPass>() {
                add_render_pass!(call)
            } else if let Some(call) = call.get::<CreateRenderPass2>() {
                add_render_pass!(call)
            } else if let Some(call) = call.get::<CreateDescriptorUpdateTemplate>() {
                let template = Arc::new(Template::new(&*call.p_create_info));
                self.changed(lock(&self.templates).insert(*call.p_descriptor_update_template, template));
            } else if let Some(call) = call.get::<CreateSampler>() {
                self.changed(lock(&self.samplers).insert(*call.p_sampler));
            } else if let Some(call) = call.get::<CreateShadersEXT>()
                && slice(call.p_create_infos, call.create_info_count)
                    .iter()
                    .any(|it| it.code_type == vk::ShaderCodeTypeEXT::BINARY)
            {
                session.warn("the program creates shaders from driver binaries, which only this driver can replay");
            }
        }
    }
}

/// Keeps a copy of the facts that it has looked up, so that pushing descriptors takes no lock.
pub struct CachedFacts<'a> {
    pub facts: &'a Facts,
    generation: u64,
    templates: FxHashMap<vk::DescriptorUpdateTemplate, Arc<Template>>,
    samplers: FxHashMap<vk::Sampler, bool>,
}

impl<'a> CachedFacts<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        Self { facts, generation: 0, templates: FxHashMap::default(), samplers: FxHashMap::default() }
    }

    fn drop_stale(&mut self) {
        let generation = self.facts.generation.load(Acquire);
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.templates.clear();
            self.samplers.clear();
        }
    }

    pub fn template(&mut self, handle: vk::DescriptorUpdateTemplate) -> Option<&Template> {
        self.drop_stale();
        Some(match self.templates.entry(handle) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(lock(&self.facts.templates).get(&handle)?.clone()),
        })
    }

    /// False for the junk that may stand where a binding has an immutable sampler.
    pub fn is_sampler(&mut self, handle: vk::Sampler) -> bool {
        self.drop_stale();
        !self.facts.has_immutable_samplers.load(Relaxed)
            || *self.samplers.entry(handle).or_insert_with(|| lock(&self.facts.samplers).contains(&handle))
    }
}
