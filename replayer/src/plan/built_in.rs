//! What every replay does without the driver's help, and so never asks of a device.

use crate::{
    gpu::{ApiVersion, Feature, Gpu},
    survey::{Need, Survey},
};
use vklap_format::{
    results::Adjustment,
    schema::{Command, Extension, StructId, rules},
};

pub(super) fn replaces(extension: &str) -> bool {
    rules::is_built_in(extension) || Extension::named(extension).is_some_and(|extension| extension.is_instance)
}

/// False for a feature that no replay enables, on any device.
pub(super) fn passes_on(feature: Feature) -> bool {
    let holds = |id: &&StructId| Feature::are_in(**id) && Feature::fields(**id).any(|member| member.0 == feature);
    let mut providers = StructId::ALL.iter().filter(holds).flat_map(|id| id.info().providers);
    !rules::is_never_enabled(feature.0) && providers.any(|name| !replaces(name))
}

/// Those of the replayer's own ways that this trace meets.
pub(super) fn adjustments(survey: &Survey, gpu: &Gpu) -> Vec<Adjustment> {
    let (mut all, recorded) = (Vec::new(), &survey.contents.devices);
    let mut add = |applies: bool, topic: &str, text: &str| {
        all.extend(applies.then(|| Adjustment { topic: topic.into(), text: text.into() }))
    };
    let newest = recorded.iter().map(|device| ApiVersion::of(device.api_version)).max().unwrap_or_default();
    add(newest > gpu.version, "version", &format!("Recorded on Vulkan {newest}, and replayed on {}.", gpu.version));
    add(
        survey.calls(Command::CreateSwapchainKHR),
        "swapchain",
        "Swapchain images are ordinary images, and nothing is shown.",
    );
    let own_types = || gpu.memory.memory_types_as_slice().iter().map(|ty| ty.property_flags.as_raw());
    let same_types = recorded.iter().all(|device| device.memory_types.iter().copied().eq(own_types()));
    add(!same_types, "memory", "The device has other memory types; each allocation gets the nearest to its own.");
    let is_external = |need: &Need| matches!(*need, Need::Struct(id) if rules::shares_memory(id));
    add(survey.uses.needs.keys().any(is_external), "memory", "Imported and exported memory is ordinary memory.");
    add(
        survey.calls(Command::CmdExecuteCommands),
        "commands",
        "Secondary command buffers are recorded into their primaries.",
    );
    let structures = "Acceleration structures and scratch space are sized for this device, and instances and binding tables \
        are translated for it.";
    add(survey.has_rays(), "rays", structures);
    add(survey.has_descriptor_buffers(), "descriptors", "Descriptor buffers are translated for this device.");
    add(survey.group_size > 1, "devices", "A device group is one GPU, which does once what each of them did.");
    all
}

pub(super) fn of_addresses(survey: &Survey, keeps_addresses: bool) -> impl Iterator<Item = Adjustment> {
    let how = match &survey.mends.by_value {
        _ if keeps_addresses => "The driver is asked for the recorded device addresses.".into(),
        None => "The device addresses that shaders follow are relocated.".into(),
        Some(reason) => format!("All that lies among a buffer's device addresses is relocated, since {reason}."),
    };
    let how = survey.follows_addresses.then(|| Adjustment { topic: "addresses".into(), text: how });
    how.into_iter().chain(survey.mends.warnings().filter(move |_| !keeps_addresses))
}
