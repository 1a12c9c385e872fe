//! What filling needs to know about immutable objects, by live handle.

use super::render_pass::Passes;
use crate::error::Result;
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
}

impl Descriptions {
    /// Describes the object that `call` has just made.
    pub fn add(&mut self, call: &Decoded) -> Result {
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
            _ => Ok(()),
        }
    }
}
