//! Immutable objects: samplers, layouts, render passes, shaders and pipelines.
//!
//! Each is made once for all laps and found again by a hash of its description, so that no later lap compiles
//! anything, and a command buffer can still be recorded after the program has destroyed its layouts.

use super::{
    Call, Engine,
    objects::{create_info, destroy, outputs},
};
use crate::{adapt::rewrite, device::Device, error::Result};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::time::Instant;
use vklap_format::{
    codec::{Decoded, pointers},
    results::{Activity, Shader},
    schema::{Command, HandleKind, args},
};
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128};

/// What timing needs to know of durable objects, by live handle.
#[derive(Default)]
pub struct Kept {
    /// Of pipelines and shader objects.
    pub shaders: FxHashMap<u64, Vec<Shader>>,
    /// The call that made each render pass, translated.
    pub passes: FxHashMap<vk::RenderPass, (Command, Vec<u8>)>,
    pub set_layouts: FxHashMap<vk::PipelineLayout, Vec<vk::DescriptorSetLayout>>,
}

#[derive(Default)]
pub struct Durable {
    by_description: FxHashMap<u128, Vec<u64>>,
    /// In the order they were made.
    all: Vec<(HandleKind, u64)>,
    /// Each module's hash and name.
    modules: FxHashMap<u64, (u64, Option<String>)>,
    pub kept: Kept,
}

fn stage_name(stage: vk::ShaderStageFlags) -> &'static str {
    const NAMES: [&str; 8] = [
        "vertex",
        "tessellation control",
        "tessellation evaluation",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
    ];
    NAMES.get(stage.as_raw().trailing_zeros() as usize).unwrap_or(&"other")
}

/// All pointers here are decoded.
unsafe fn bytes<'a, T>(first: *const T, size: usize) -> &'a [u8] {
    // SAFETY: decoded data is as long as its size says, which is under 1 GiB.
    unsafe { pointers::slice(first.cast(), size as u32) }
}

unsafe fn shader(
    stage: vk::ShaderStageFlags,
    entry: *const std::ffi::c_char,
    code_hash: u64,
    constants: *const vk::SpecializationInfo,
    name: Option<String>,
) -> Shader {
    let mut hash = Xxh3::with_seed(code_hash);
    // SAFETY: the pointers are decoded.
    unsafe {
        constants.as_ref().into_iter().for_each(|constants| hash.update(bytes(constants.p_data, constants.data_size)));
        Shader { stage: stage_name(stage).into(), entry_point: pointers::text(entry).into(), hash: hash.digest(), name }
    }
}

impl Durable {
    pub fn name_module(&mut self, module: u64, name: &str) {
        self.modules.entry(module).and_modify(|known| known.1 = Some(name.into()));
    }

    unsafe fn stage(&self, stage: &vk::PipelineShaderStageCreateInfo) -> Shader {
        // SAFETY: the stage is decoded.
        unsafe {
            let inline = pointers::find::<vk::ShaderModuleCreateInfo>(stage.p_next)
                .map(|code| (xxh3_64(bytes(code.p_code, code.code_size)), None));
            let (hash, name) = self.modules.get(&stage.module.as_raw()).cloned().or(inline).unwrap_or_default();
            shader(stage.stage, stage.p_name, hash, stage.p_specialization_info, name)
        }
    }

    /// Notes what timing will ask about the objects that `call` has just made.
    fn describe(&mut self, call: &mut Decoded, made: &[u64], inputs: Vec<u8>) -> Result {
        // SAFETY: the arguments are decoded, and each description has its command's type.
        let shaders: Vec<Vec<Shader>> = unsafe {
            match call.command() {
                Command::CreateShaderModule => {
                    let info = create_info::<vk::ShaderModuleCreateInfo>(call)?;
                    self.modules.insert(made[0], (xxh3_64(bytes(info.p_code, info.code_size)), None));
                    return Ok(());
                }
                Command::CreatePipelineLayout => {
                    let info = create_info::<vk::PipelineLayoutCreateInfo>(call)?;
                    let sets = pointers::slice(info.p_set_layouts, info.set_layout_count);
                    self.kept.set_layouts.insert(Handle::from_raw(made[0]), sets.to_vec());
                    return Ok(());
                }
                command @ (Command::CreateRenderPass | Command::CreateRenderPass2) => {
                    self.kept.passes.insert(Handle::from_raw(made[0]), (command, inputs));
                    return Ok(());
                }
                Command::CreateComputePipelines => {
                    let args = call.args::<args::CreateComputePipelines>();
                    pointers::slice(args.p_create_infos, args.create_info_count)
                        .iter()
                        .map(|info| vec![self.stage(&info.stage)])
                        .collect()
                }
                Command::CreateGraphicsPipelines => {
                    let args = call.args::<args::CreateGraphicsPipelines>();
                    let shaders = |info: &vk::GraphicsPipelineCreateInfo| {
                        let linked = pointers::find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
                        let libraries = linked
                            .map(|linked| pointers::slice(linked.p_libraries, linked.library_count))
                            .unwrap_or_default();
                        let inherited =
                            libraries.iter().filter_map(|library| self.kept.shaders.get(&library.as_raw())).flatten();
                        inherited
                            .cloned()
                            .chain(
                                pointers::slice(info.p_stages, info.stage_count).iter().map(|stage| self.stage(stage)),
                            )
                            .collect()
                    };
                    pointers::slice(args.p_create_infos, args.create_info_count).iter().map(shaders).collect()
                }
                Command::CreateShadersEXT => {
                    let args = call.args::<args::CreateShadersEXT>();
                    let one = |info: &vk::ShaderCreateInfoEXT| {
                        vec![shader(
                            info.stage,
                            info.p_name,
                            xxh3_64(bytes(info.p_code, info.code_size)),
                            info.p_specialization_info,
                            None,
                        )]
                    };
                    pointers::slice(args.p_create_infos, args.create_info_count).iter().map(one).collect()
                }
                _ => return Ok(()),
            }
        };
        self.kept.shaders.extend(made.iter().copied().zip(shaders));
        Ok(())
    }

    pub fn destroy(&mut self, device: &Device) -> Result {
        self.all.drain(..).rev().try_for_each(|(kind, live)| destroy(device, kind, live))
    }
}

/// The program may have been told to compile later, or found the pipeline in its cache. The replay compiles now.
fn insist_on_compiling(call: &mut Decoded) {
    let optional =
        vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE;
    let insist = |flags: &mut vk::PipelineCreateFlags, chain| {
        *flags &= !optional;
        // SAFETY: the chain is decoded.
        if let Some(wide) = unsafe { pointers::find_mut::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) } {
            wide.flags &= !vk::PipelineCreateFlags2KHR::from_raw(optional.as_raw().into());
        }
    };
    macro_rules! each {
        ($args:ty) => {{
            let args = call.args::<$args>();
            // SAFETY: the array is decoded.
            unsafe { pointers::slice_mut(args.p_create_infos, args.create_info_count) }
                .iter_mut()
                .for_each(|info| insist(&mut info.flags, info.p_next))
        }};
    }
    match call.command() {
        Command::CreateGraphicsPipelines => each!(args::CreateGraphicsPipelines),
        Command::CreateComputePipelines => each!(args::CreateComputePipelines),
        _ => {}
    }
}

impl Engine {
    /// False if the call is none of this module's.
    pub(super) fn durable_call(&mut self, call: &mut Call) -> Result<bool> {
        use HandleKind::*;
        let Some((
            kind @ (Sampler
            | SamplerYcbcrConversion
            | DescriptorSetLayout
            | PipelineLayout
            | RenderPass
            | ShaderModule
            | Pipeline
            | ShaderEXT),
            handles,
        )) = outputs(&call.decoded)
        else {
            return Ok(false);
        };
        let recorded = handles.to_vec();
        if recorded.iter().all(|&handle| handle == 0) {
            return Ok(true);
        }
        insist_on_compiling(&mut call.decoded);
        let inputs = call.decoded.encode_inputs()?;
        let key = xxh3_128(&inputs) ^ call.decoded.command() as u128;
        if !self.durable.by_description.contains_key(&key) {
            let began = Instant::now();
            if self.device.plan.changes.makes_modules {
                // SAFETY: the call is translated.
                for (module, code) in unsafe { rewrite::make_modules(&self.device, &mut call.decoded) }? {
                    self.durable.all.push((ShaderModule, module.as_raw()));
                    self.durable.modules.insert(module.as_raw(), (xxh3_64(code), None));
                }
            }
            self.device.forward(self.device.handle(), &mut call.decoded)?;
            if matches!(kind, Pipeline | ShaderEXT) {
                self.timing.host_span(Activity::Compile, self.frame(), began);
            }
            let made = outputs(&call.decoded).map(|(_, handles)| handles.to_vec()).unwrap_or_default();
            self.durable.all.extend(made.iter().map(|&live| (kind, live)));
            self.durable.describe(&mut call.decoded, &made, inputs)?;
            if kind == DescriptorSetLayout {
                // SAFETY: that is what a layout is made from.
                self.descriptors.add_layout(Handle::from_raw(made[0]), unsafe { create_info(&call.decoded)? });
            }
            self.durable.by_description.insert(key, made);
        }
        for (&recorded, &live) in recorded.iter().zip(&self.durable.by_description[&key]) {
            self.lap.devices[call.owner].insert(kind, recorded, live);
        }
        Ok(true)
    }
}
