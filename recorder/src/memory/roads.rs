//! The ways in which work writes memory without naming the bytes, and which of them each pipeline's shaders take.

use crate::driver::Call;
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};
use vklap_format::{
    codec::pointers::{find, slice},
    schema::args::*,
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Roads: u8 {
        /// Passes, layout transitions, and copies and stores to images.
        const IMAGES = 1;
        /// Stores through descriptors, and transform feedback.
        const BINDINGS = 2;
        /// Stores through device addresses.
        const ADDRESSES = 4;
    }
}

/// What holds shaders.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Code {
    Module(vk::ShaderModule),
    Pipeline(vk::Pipeline),
    Object(vk::ShaderEXT),
}

const HEADER_WORDS: usize = 5;

/// Errs towards more: any instruction that names a pointer, and is not known to leave its target alone, is a store.
fn stores_in(module: &[u32]) -> Roads {
    let Some(mut rest) = module.get(HEADER_WORDS..).filter(|_| module[0] == spirv::MAGIC_NUMBER) else {
        return Roads::all();
    };
    let (mut types, mut pointers) = (FxHashMap::<u32, Roads>::default(), FxHashMap::<u32, Roads>::default());
    let (mut roads, mut is_in_functions) = (Roads::empty(), false);
    while let Some(&first) = rest.first() {
        let Some([_, operands @ ..]) = rest.split_off(..(first >> 16) as usize) else { return Roads::all() };
        let op = Op::from_u32(first & 0xffff);
        is_in_functions |= op == Some(Op::Function);
        let written = match (op, operands) {
            (Some(Op::TypePointer | Op::TypeUntypedPointerKHR), &[id, class, ..]) => {
                let road = match StorageClass::from_u32(class) {
                    Some(StorageClass::PhysicalStorageBuffer) => Roads::ADDRESSES,
                    Some(StorageClass::StorageBuffer | StorageClass::Uniform) => Roads::BINDINGS,
                    Some(StorageClass::Image) => Roads::BINDINGS | Roads::IMAGES,
                    _ => continue,
                };
                types.insert(id, road);
                continue;
            }
            _ if !is_in_functions => &[],
            (Some(Op::ImageWrite), _) => {
                roads |= Roads::BINDINGS | Roads::IMAGES;
                continue;
            }
            (Some(Op::Store | Op::CopyMemory), [target, ..]) => std::slice::from_ref(target),
            (Some(op), _) if only_reads(op) => &[],
            // Past the numbers of the instruction set and the instruction.
            (Some(Op::ExtInst), [_, _, _, _, arguments @ ..]) => arguments,
            _ => operands,
        };
        roads.extend(written.iter().filter_map(|id| pointers.get(id).copied()));
        if let [result_type, id, ..] = operands
            && let Some(&road) = types.get(result_type)
            && (is_in_functions || matches!(op, Some(Op::Variable | Op::UntypedVariableKHR | Op::SpecConstantOp)))
        {
            pointers.insert(*id, road);
        }
    }
    roads
}

/// Those that take a pointer and do not write through it, and those whose literals could be mistaken for one.
fn only_reads(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Load | AtomicLoad
            | ArrayLength
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | UntypedAccessChainKHR
            | CopyObject
            | Phi
            | Select
            | Bitcast
            | ConvertPtrToU
            | FunctionCall
            | ReturnValue
            | CompositeConstruct
            | CompositeInsert
            | CompositeExtract
            | VectorShuffle
            | Switch
            | Line
    )
}

/// An object that is not known may take any road.
#[derive(Default)]
pub struct Shaders(FxHashMap<Code, Roads>);

impl Shaders {
    pub fn roads(&self, code: Code) -> Roads {
        self.0.get(&code).copied().unwrap_or(Roads::all())
    }

    pub fn before(&mut self, call: &Call) {
        let module = call.get::<DestroyShaderModule>().map(|call| Code::Module(call.shader_module));
        let pipeline = call.get::<DestroyPipeline>().map(|call| Code::Pipeline(call.pipeline));
        let object = call.get::<DestroyShaderEXT>().map(|call| Code::Object(call.shader));
        module.or(pipeline).or(object).and_then(|code| self.0.remove(&code));
    }

    pub fn add(&mut self, made: Vec<Made>) {
        for Made { code, own, parts } in made {
            self.0.insert(code, parts.into_iter().fold(own, |roads, part| roads | self.roads(part)));
        }
    }
}

/// A new object: the roads of the SPIR-V that came with it, and the earlier objects that it is made of.
pub struct Made {
    code: Code,
    own: Roads,
    parts: Vec<Code>,
}

unsafe fn stores_of(info: &vk::ShaderModuleCreateInfo) -> Roads {
    // SAFETY: the caller vouches for `info`.
    stores_in(unsafe { slice(info.p_code, (info.code_size / 4) as u32) })
}

impl Made {
    unsafe fn pipeline(handle: vk::Pipeline, stages: &[vk::PipelineShaderStageCreateInfo]) -> Self {
        let mut made = Self { code: Code::Pipeline(handle), own: Roads::empty(), parts: Vec::new() };
        for stage in stages {
            // SAFETY: the caller vouches for the stages.
            match unsafe { find(stage.p_next) }.filter(|_| stage.module.is_null()) {
                // SAFETY: as above.
                Some(inline) => made.own |= unsafe { stores_of(inline) },
                None => made.parts.push(Code::Module(stage.module)),
            }
        }
        made
    }

    unsafe fn graphics(handle: vk::Pipeline, info: &vk::GraphicsPipelineCreateInfo) -> Self {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        // SAFETY: the caller vouches for `info`, whose stages are read only where Vulkan reads them.
        unsafe {
            let libraries = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
            let libraries = libraries.map_or(&[][..], |it| slice(it.p_libraries, it.library_count));
            let wide = find::<vk::PipelineCreateFlags2CreateInfoKHR>(info.p_next);
            let flags = wide.map_or(info.flags, |wide| vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32));
            let has_stages = find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next)
                .map_or(libraries.is_empty() && !flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR), |part| {
                    part.flags.intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER)
                });
            let mut made =
                Self::pipeline(handle, if has_stages { slice(info.p_stages, info.stage_count) } else { &[] });
            made.parts.extend(libraries.iter().copied().map(Code::Pipeline));
            made
        }
    }

    unsafe fn rays(handle: vk::Pipeline, info: &vk::RayTracingPipelineCreateInfoKHR) -> Self {
        // SAFETY: the caller vouches for `info`.
        unsafe {
            let mut made = Self::pipeline(handle, slice(info.p_stages, info.stage_count));
            let libraries = info.p_library_info.as_ref().map_or(&[][..], |it| slice(it.p_libraries, it.library_count));
            made.parts.extend(libraries.iter().copied().map(Code::Pipeline));
            made
        }
    }

    unsafe fn object(handle: vk::ShaderEXT, info: &vk::ShaderCreateInfoEXT) -> Self {
        let own = match info.code_type {
            vk::ShaderCodeTypeEXT::SPIRV => {
                // SAFETY: the caller vouches for `info`, and SPIR-V is aligned to its words.
                stores_in(unsafe { slice(info.p_code.cast(), (info.code_size / 4) as u32) })
            }
            _ => Roads::all(),
        };
        Self { code: Code::Object(handle), own, parts: Vec::new() }
    }

    /// What a call that has not failed made.
    pub fn by(call: &Call) -> Vec<Self> {
        // SAFETY: the call is valid, and has written its handles.
        unsafe {
            if let Some(call) = call.get::<CreateShaderModule>() {
                let (code, own) = (Code::Module(*call.p_shader_module), stores_of(&*call.p_create_info));
                vec![Self { code, own, parts: Vec::new() }]
            } else if let Some(call) = call.get::<CreateComputePipelines>() {
                let made = made(call.p_pipelines, call.p_create_infos, call.create_info_count);
                made.map(|(handle, info)| Self::pipeline(handle, std::slice::from_ref(&info.stage))).collect()
            } else if let Some(call) = call.get::<CreateGraphicsPipelines>() {
                let made = made(call.p_pipelines, call.p_create_infos, call.create_info_count);
                made.map(|(handle, info)| Self::graphics(handle, info)).collect()
            } else if let Some(call) = call.get::<CreateRayTracingPipelinesKHR>() {
                let made = made(call.p_pipelines, call.p_create_infos, call.create_info_count);
                made.map(|(handle, info)| Self::rays(handle, info)).collect()
            } else if let Some(call) = call.get::<CreateShadersEXT>() {
                let made = made(call.p_shaders, call.p_create_infos, call.create_info_count);
                made.map(|(handle, info)| Self::object(handle, info)).collect()
            } else {
                Vec::new()
            }
        }
    }
}

/// Each handle that is not null, with its create info.
unsafe fn made<'a, H: Handle + Copy + 'a, I: 'a>(
    handles: *const H,
    infos: *const I,
    count: u32,
) -> impl Iterator<Item = (H, &'a I)> {
    // SAFETY: the caller vouches for both arrays.
    unsafe { slice(handles, count).iter().copied().zip(slice(infos, count)) }.filter(|(handle, _)| !handle.is_null())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_through_a_pointer_opens_its_road() {
        let [address_type, buffer_type, address, buffer, local, value] = [20, 21, 22, 23, 24, 25];
        let with = |last: (Op, &[u32])| {
            let instructions: [(Op, &[u32]); 6] = [
                (Op::TypePointer, &[address_type, StorageClass::PhysicalStorageBuffer as u32, 1]),
                (Op::TypePointer, &[buffer_type, StorageClass::StorageBuffer as u32, 1]),
                (Op::Variable, &[buffer_type, buffer, StorageClass::StorageBuffer as u32]),
                (Op::Function, &[2, 3, 0, 4]),
                (Op::ConvertUToPtr, &[address_type, address, value]),
                last,
            ];
            let mut words = vec![spirv::MAGIC_NUMBER, 0, 0, 0, 0];
            for (op, operands) in instructions {
                words.push((operands.len() as u32 + 1) << 16 | op as u32);
                words.extend(operands);
            }
            stores_in(&words)
        };
        assert_eq!(with((Op::Load, &[1, 30, address])), Roads::empty());
        assert_eq!(with((Op::Store, &[local, address])), Roads::empty());
        assert_eq!(with((Op::Store, &[address, value])), Roads::ADDRESSES);
        assert_eq!(with((Op::CopyMemory, &[buffer, address])), Roads::BINDINGS);
        assert_eq!(with((Op::AtomicIAdd, &[1, 30, address, 5, 6, value])), Roads::ADDRESSES);
        assert_eq!(with((Op::CooperativeMatrixStoreKHR, &[buffer, value, 5])), Roads::BINDINGS);
        assert_eq!(with((Op::ImageWrite, &[30, 31, value])), Roads::BINDINGS | Roads::IMAGES);
        assert_eq!(stores_in(&[spirv::MAGIC_NUMBER, 0, 0, 0, 0, 0]), Roads::all());
    }
}
