//! What filling needs to know about immutable objects, by live handle.

use super::{
    groups::Groups,
    render_pass::Passes,
    set_shapes::{self, SetShape},
};
use crate::{device::Device, error::Result};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

#[derive(Default)]
pub struct Descriptions {
    pub set_layouts: FxHashMap<vk::PipelineLayout, Vec<vk::DescriptorSetLayout>>,
    pub passes: Passes,
    pub groups: Groups,
    /// Of the layouts for descriptor buffers.
    pub set_shapes: FxHashMap<vk::DescriptorSetLayout, SetShape>,
}

impl Descriptions {
    /// Describes the object that `call` has just made.
    pub fn add(&mut self, device: &Device, call: &Decoded) -> Result {
        let made = call.outputs().and_then(|(_, made)| made.first().copied()).unwrap_or(0);
        match call.command() {
            Command::CreatePipelineLayout => {
                let sets = call.view::<args::CreatePipelineLayout>().create_info().map(|info| info.set_layouts());
                self.set_layouts.insert(Handle::from_raw(made), sets.unwrap_or_default().into());
                Ok(())
            }
            Command::CreateRenderPass | Command::CreateRenderPass2 => {
                self.passes.add(Handle::from_raw(made), call.command(), call.encode_inputs()?)
            }
            Command::CreateRayTracingPipelinesKHR => {
                self.groups.add(call);
                Ok(())
            }
            Command::CreateDescriptorSetLayout => {
                let (layout, info) =
                    (Handle::from_raw(made), call.view::<args::CreateDescriptorSetLayout>().create_info());
                self.set_shapes.remove(&layout);
                if let Some(declared) = info.and_then(set_shapes::declared) {
                    self.set_shapes.insert(layout, SetShape::new(device, layout, declared)?);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
