use super::*;
use crate::{
    gpu::Instance,
    survey::{CallPlace, ImageKind, ImageUse},
};
use ash::vk;

const TEXTURE: ImageKind = ImageKind {
    format: vk::Format::R8G8B8A8_UNORM,
    ty: vk::ImageType::TYPE_2D,
    tiling: vk::ImageTiling::OPTIMAL,
    flags: vk::ImageCreateFlags::empty(),
    usage: vk::ImageUsageFlags::SAMPLED,
    samples: vk::SampleCountFlags::TYPE_1,
};

/// What the default device lacks for a trace that makes one image. The validation layer sees every question.
fn lacks_for(kind: ImageKind) -> Vec<String> {
    let mut survey = Survey::default();
    let site = CallPlace { call: 7, element: 0, command: Command::CreateImage };
    survey.images.insert(kind, ImageUse { site, largest: [1; 5], exercised: kind.usage, views: Vec::new() });
    let instance = Instance::new(true).unwrap();
    let plan = Plan::for_device(&survey, &PhysicalDevice::choose(&instance, None).unwrap());
    assert_eq!(instance.validation_errors(), 0);
    plan.err().into_iter().flat_map(|refusal| refusal.lacks).map(|lack| lack.name + &lack.detail).collect()
}

#[test]
fn an_image_of_a_type_that_vulkan_lacks_is_refused_without_asking_the_driver() {
    let lacks = lacks_for(ImageKind { ty: vk::ImageType::from_raw(8), ..TEXTURE });
    assert_eq!(lacks, ["VK_FORMAT_R8G8B8A8_UNORM in a 9D image for SAMPLED"]);
}

#[test]
fn only_a_placeholder_gets_by_with_a_sample_count_that_the_device_lacks() {
    let placeholder = ImageKind { samples: vk::SampleCountFlags::TYPE_64, ..TEXTURE };
    assert_eq!(lacks_for(placeholder), [""; 0]);
    let target = ImageKind { usage: TEXTURE.usage | vk::ImageUsageFlags::COLOR_ATTACHMENT, ..placeholder };
    assert_eq!(lacks_for(target), ["VK_FORMAT_R8G8B8A8_UNORM with 64 samples"]);
}

#[test]
fn the_driver_is_not_asked_about_image_flags_that_it_does_not_know() {
    let usage = TEXTURE.usage | vk::ImageUsageFlags::from_raw(1 << 30);
    assert_eq!(lacks_for(ImageKind { usage, flags: vk::ImageCreateFlags::from_raw(1 << 30), ..TEXTURE }), [""; 0]);
}

#[test]
fn a_struct_is_replayed_only_if_the_device_takes_it_and_it_has_a_place_in_a_replay() {
    let instance = Instance::new(false).unwrap();
    let plan = Plan::for_device(&Survey::default(), &PhysicalDevice::choose(&instance, None).unwrap()).unwrap();
    let answers = |id| (plan.takes(id), plan.replays(id));
    // The first two come with Vulkan 1.1, and the last with an extension that nothing enabled.
    assert_eq!(answers(StructId::ImageViewUsageCreateInfo), (true, true));
    assert_eq!(answers(StructId::ExternalMemoryImageCreateInfo), (true, false));
    assert_eq!(answers(StructId::SamplerCustomBorderColorCreateInfoEXT), (false, false));
}
