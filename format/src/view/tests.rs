//! Calls are built with ash, encoded and decoded, and read back through views.

use super::{AnyView, Observer};
use crate::{
    codec::{self, Arena, Decoded, HostData, Outputs, TemplateData, Verbatim},
    schema::{Args, EnumId, Field, HandleKind, Shape, StructId, Ty, args},
};
use ash::vk::{self, Handle};
use std::{marker::PhantomData, ptr};

fn encoded<A: Args>(args: &A, outputs: Outputs) -> Vec<u8> {
    let mut bytes = Vec::new();
    // SAFETY: the tests pass valid arguments.
    unsafe { codec::encode(args, outputs, &mut bytes, &mut Verbatim) }.unwrap();
    bytes
}

fn decoded<'a, A: Args>(args: &A, arena: &'a Arena) -> Decoded<'a> {
    codec::decode(A::COMMAND, &encoded(args, Outputs::Written), arena, &mut Verbatim).unwrap()
}

/// Two pipelines. The first has a specialized stage with a chain of two.
fn pipelines(outputs: Outputs) -> Vec<u8> {
    let entries = [vk::SpecializationMapEntry { constant_id: 7, offset: 1, size: 2 }];
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&[1, 2, 3]);
    let mut code = vk::ShaderModuleCreateInfo::default().code(&[10, 20]);
    let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(16);
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
    let stage = stage.specialization_info(&constants).push_next(&mut code).push_next(&mut size);
    let first = vk::ComputePipelineCreateInfo::default().stage(stage).layout(Handle::from_raw(5));
    let (mut infos, mut made) = ([first, Default::default()], [8, 9].map(vk::Pipeline::from_raw));
    let call = args::CreateComputePipelines {
        device: Handle::from_raw(1),
        pipeline_cache: Handle::from_raw(0),
        create_info_count: 2,
        p_create_infos: infos.as_mut_ptr().cast(),
        p_allocator: ptr::null_mut(),
        p_pipelines: made.as_mut_ptr(),
    };
    encoded(&call, outputs)
}

fn decoded_pipelines(outputs: Outputs, arena: &Arena) -> Decoded<'_> {
    codec::decode(args::CreateComputePipelines::COMMAND, &pipelines(outputs), arena, &mut Verbatim).unwrap()
}

#[test]
fn pointers_chains_and_text_read_as_they_were_passed() {
    let arena = Arena::new();
    let call = decoded_pipelines(Outputs::Written, &arena);
    let infos = call.view::<args::CreateComputePipelines>().create_infos();
    assert_eq!(infos.len(), 2);
    let [full, empty] = [0, 1].map(|index| infos.clone().nth(index).unwrap().stage());
    assert_eq!((&*full.name(), full.stage), ("main", vk::ShaderStageFlags::COMPUTE));
    let constants = full.specialization_info().unwrap();
    assert_eq!((constants.data(), constants.map_entries()[0].constant_id), (&[1, 2, 3][..], 7));
    assert_eq!(full.next::<vk::ShaderModuleCreateInfo>().unwrap().code(), [10, 20]);
    assert!(full.next::<vk::PipelineRobustnessCreateInfoEXT>().is_none());
    assert!(constants.next::<vk::ShaderModuleCreateInfo>().is_none());
    assert!(empty.name().is_empty() && empty.specialization_info().is_none());
    assert_eq!(empty.erase().chain().count(), 0);
}

#[test]
fn outputs_are_the_handles_handed_back_and_none_after_a_failure() {
    let arena = Arena::new();
    assert_eq!(decoded_pipelines(Outputs::Written, &arena).outputs(), Some((HandleKind::Pipeline, &[8, 9][..])));
    let failed = decoded_pipelines(Outputs::Absent, &arena);
    assert_eq!(failed.outputs(), Some((HandleKind::Pipeline, &[][..])));
    assert!(failed.view::<args::CreateComputePipelines>().pipelines().is_empty());
    let mut fences = [vk::Fence::from_raw(3)];
    let reset = args::ResetFences { device: vk::Device::null(), fence_count: 1, p_fences: fences.as_mut_ptr() };
    assert_eq!(decoded(&reset, &arena).outputs(), None);
}

#[test]
#[should_panic(expected = "CmdDraw")]
fn a_call_cannot_be_viewed_as_another_command() {
    let arena = Arena::new();
    let call = decoded_pipelines(Outputs::Written, &arena);
    assert!(call.try_view::<args::CmdDraw>().is_none() && call.try_view::<args::CreateComputePipelines>().is_some());
    call.view::<args::CmdDraw>();
}

#[test]
fn lists_of_names_and_counts_behind_pointers_are_followed() {
    let (arena, names) = (Arena::new(), [c"one".as_ptr(), c"two".as_ptr()]);
    let mut info = vk::InstanceCreateInfo::default().enabled_extension_names(&names);
    let (p_create_info, p_allocator, p_instance) = ((&raw mut info).cast(), ptr::null_mut(), ptr::null_mut());
    let call = decoded(&args::CreateInstance { p_create_info, p_allocator, p_instance }, &arena);
    let info = call.view::<args::CreateInstance>().create_info().unwrap();
    assert_eq!(info.enabled_extension_names().collect::<Vec<_>>(), ["one", "two"]);

    let (mut count, mut found) = (1, [vk::ExtensionProperties::default().extension_name(c"three").unwrap(); 2]);
    let (p_layer_name, p_property_count, p_properties) = (ptr::null(), &raw mut count, found.as_mut_ptr());
    let call = args::EnumerateInstanceExtensionProperties { p_layer_name, p_property_count, p_properties };
    let call = decoded(&call, &arena);
    let found = call.view::<args::EnumerateInstanceExtensionProperties>().properties();
    assert_eq!(found.map(|extension| extension.extension_name()).collect::<Vec<_>>(), ["three"]);
}

#[test]
fn template_and_host_data_have_views() {
    let (arena, device, buffers) = (Arena::new(), vk::Device::null(), [vk::DescriptorBufferInfo::default().range(48)]);
    let write = vk::WriteDescriptorSet::default().buffer_info(&buffers);
    let pipeline_bind_point = vk::PipelineBindPoint::COMPUTE;
    let mut data = TemplateData { pipeline_bind_point, descriptor_write_count: 1, p_descriptor_writes: &write };
    let (descriptor_set, descriptor_update_template) = Default::default();
    let p_data = (&raw mut data).cast();
    let call = args::UpdateDescriptorSetWithTemplate { device, descriptor_set, descriptor_update_template, p_data };
    let call = decoded(&call, &arena);
    let write =
        call.view::<args::UpdateDescriptorSetWithTemplate>().data().unwrap().descriptor_writes().next().unwrap();
    assert_eq!((write.buffer_info()[0].range, write.image_info().len()), (48, 0));

    let data = HostData { size: 3, p_data: b"abc".as_ptr(), _marker: PhantomData };
    let regions = [vk::MemoryToImageCopyEXT::default().host_pointer((&raw const data).cast())];
    let mut info = vk::CopyMemoryToImageInfoEXT::default().regions(&regions);
    let call = args::CopyMemoryToImage { device, p_copy_memory_to_image_info: (&raw mut info).cast() };
    let call = decoded(&call, &arena);
    let mut regions = call.view::<args::CopyMemoryToImage>().copy_memory_to_image_info().unwrap().regions();
    assert_eq!(regions.next().unwrap().host_pointer().unwrap().data(), b"abc");
}

#[test]
fn fields_are_read_only_if_they_are_the_structs_own() {
    let (arena, mut properties) = (Arena::new(), vk::PhysicalDeviceProperties::default());
    (properties.limits.min_texel_offset, properties.limits.line_width_range) = (-8, [0.5, 4.0]);
    let call =
        args::GetPhysicalDeviceProperties { physical_device: Handle::from_raw(6), p_properties: &mut properties };
    let call = decoded(&call, &arena);
    let field = |view: AnyView, name| view.id().info().field(name).unwrap();
    let all = call.view::<args::GetPhysicalDeviceProperties>().properties().unwrap().erase();
    let limits = all.nested(field(all, "limits"), 0).unwrap();
    assert_eq!(limits.number(field(limits, "minTexelOffset"), 0), Some(-8.0));
    assert_eq!([0, 1, 2].map(|i| limits.number(field(limits, "lineWidthRange"), i)), [Some(0.5), Some(4.0), None]);

    let args = call.any_view();
    assert_eq!(args.bits(field(args, "physicalDevice"), 0), Some(6));
    assert_eq!(args.bits(field(args, "pProperties"), 0), None);
    assert_eq!(args.bits(field(limits, "minTexelOffset"), 0), None);
    assert_eq!(args.bits(&Field { name: "forged", offset: 60000, ty: Ty::U64, shape: Shape::Value }, 0), None);
}

#[derive(Default)]
struct Seen {
    handles: Vec<(HandleKind, u64)>,
    stages: Vec<i64>,
    structs: Vec<StructId>,
}

impl Observer for Seen {
    fn handle(&mut self, kind: HandleKind, handle: u64) {
        self.handles.push((kind, handle));
    }

    fn enumerant(&mut self, id: EnumId, value: i64) {
        self.stages.extend((id == EnumId::ShaderStageFlagBits).then_some(value));
    }

    fn structure(&mut self, view: AnyView<'_>) {
        self.structs.push(view.id());
    }
}

#[test]
fn an_observer_sees_the_inputs_from_the_inside_out() {
    use StructId::*;
    let (arena, mut seen) = (Arena::new(), Seen::default());
    codec::decode_observed(args::CreateComputePipelines::COMMAND, &pipelines(Outputs::Written), &arena, &mut seen)
        .unwrap();
    assert_eq!(seen.handles, [(HandleKind::PipelineLayout, 5), (HandleKind::Device, 1)]);
    assert_eq!(seen.stages, [0x20, 0]);
    let chain = [PipelineShaderStageRequiredSubgroupSizeCreateInfo, ShaderModuleCreateInfo];
    let pipeline = [PipelineShaderStageCreateInfo, ComputePipelineCreateInfo];
    let constants = [SpecializationMapEntry, SpecializationInfo];
    assert_eq!(seen.structs, [&chain[..], &constants, &pipeline, &pipeline, &[CreateComputePipelinesArgs]].concat());
}
