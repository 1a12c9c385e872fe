//! What the rules need to know of objects that were created earlier.

use super::{Rules, descriptors::Template, pipeline::Subpass};
use crate::{call::Call, device::Device, lock};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU64, Ordering::*},
};
use vklap_format::{codec::pointers::slice, schema::args::*};

#[derive(Default)]
pub struct Facts {
    subpasses: Mutex<FxHashMap<vk::RenderPass, Vec<Subpass>>>,
    templates: Mutex<FxHashMap<vk::DescriptorUpdateTemplate, Arc<Template>>>,
    samplers: Mutex<FxHashSet<vk::Sampler>>,
    /// Without any, every sampler that a descriptor write names is a real one.
    pub has_immutable_samplers: AtomicBool,
    /// Rises when a template or sampler is created or destroyed.
    generation: AtomicU64,
}

/// A command buffer's copy of the facts that it has used, so that pushing descriptors takes no lock.
#[derive(Default)]
pub struct Remembered {
    generation: u64,
    templates: FxHashMap<vk::DescriptorUpdateTemplate, Arc<Template>>,
    samplers: FxHashMap<vk::Sampler, bool>,
}

impl Facts {
    pub fn subpass(&self, render_pass: vk::RenderPass, index: u32) -> Option<Subpass> {
        lock(&self.subpasses).get(&render_pass)?.get(index as usize).copied()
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

    pub fn after(&self, device: &Device, call: &Call) {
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
                device
                    .session
                    .warn("the program creates shaders from driver binaries, which only this driver can replay");
            }
        }
    }
}

impl<'a> Rules<'a> {
    fn facts(&mut self) -> Option<&'a Facts> {
        let facts = &self.device?.facts;
        let generation = facts.generation.load(Acquire);
        if std::mem::replace(&mut self.remembered.generation, generation) != generation {
            self.remembered.templates.clear();
            self.remembered.samplers.clear();
        }
        Some(facts)
    }

    /// Valid while the template is, which the program sees to for the length of its call.
    pub(super) fn template(&mut self, handle: vk::DescriptorUpdateTemplate) -> Option<*const Template> {
        let facts = self.facts()?;
        if let Some(template) = self.remembered.templates.get(&handle) {
            return Some(Arc::as_ptr(template));
        }
        let template = lock(&facts.templates).get(&handle)?.clone();
        Some(Arc::as_ptr(self.remembered.templates.entry(handle).or_insert(template)))
    }

    /// False for the junk that may stand where a binding has an immutable sampler.
    pub(super) fn is_sampler(&mut self, handle: vk::Sampler) -> bool {
        let Some(facts) = self.facts().filter(|facts| facts.has_immutable_samplers.load(Relaxed)) else { return true };
        *self.remembered.samplers.entry(handle).or_insert_with(|| lock(&facts.samplers).contains(&handle))
    }
}
