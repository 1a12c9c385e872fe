//! The calls by which a program got bytes of the driver's, to put in memory. The replay learns what each means here.

use super::call::{Call, required};
use crate::{
    adapt::{Live, Relocation, dictionary::Owner, set_shapes::descriptor_kind},
    device::Device,
    error::{Fault, Result, unknown},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::DescriptorInfo,
    schema::{HandleKind, args},
};

/// Of the buffers that one descriptor is learnt for.
const MOST_ALIASES: usize = 8;

pub fn structure_address(live: &mut Live, call: &Call) -> Result {
    let structure =
        required(call.decoded.view::<args::GetAccelerationStructureDeviceAddressKHR>().info())?.acceleration_structure;
    let address = live.structures.all.get(&structure).ok_or_else(|| unknown("an acceleration structure"))?.address;
    live.relocation.add_structure((HandleKind::AccelerationStructureKHR, structure.as_raw()), call.returned.0, address);
    let patches = live.relocation.after_question(call.id(0).call);
    live.patch(patches)
}

pub fn group_handles(live: &mut Live, call: &Call) {
    let (args, size) = (
        call.decoded.view::<args::GetRayTracingShaderGroupHandlesKHR>(),
        live.device.plan.changes.records.recorded.handle as usize,
    );
    let handles = &args.data()[..args.data().len().min(args.group_count as usize * size)];
    live.cache.descriptions.groups.note(args.pipeline, args.first_group as usize, (handles, size));
}

pub fn binding_offset(live: &mut Live, call: &Call) {
    let args = call.decoded.view::<args::GetDescriptorSetLayoutBindingOffsetEXT>();
    let shape = live.cache.descriptions.set_shapes.get_mut(&args.layout);
    if let Some(binding) = shape.and_then(|shape| shape.bindings.get_mut(&args.binding)) {
        binding.recorded_offset = args.offset().copied();
    }
}

pub fn descriptor(live: &mut Live, call: &Call) -> Result {
    let (args, Live { device, relocation, .. }) = (call.decoded.view::<args::GetDescriptorEXT>(), live);
    let mut info = *required(args.descriptor_info())?;
    let lost = |address| {
        Fault::Unsupported(format!("a descriptor's recorded address {address:#x} is of nothing that the program made"))
    };
    // Each with this device's address. The program may have meant any buffer that holds the range.
    let owners = match info.address {
        0 if info.image_view.is_null() => vec![((HandleKind::Sampler, info.sampler.as_raw()), 0)],
        0 => vec![((HandleKind::ImageView, info.image_view.as_raw()), 0)],
        recorded if info.ty == vk::DescriptorType::ACCELERATION_STRUCTURE_KHR => {
            vec![relocation.structure(recorded).ok_or_else(|| lost(recorded))?]
        }
        recorded => {
            let furthest = relocation.to_live.reached(recorded).ok_or_else(|| lost(recorded))?.end;
            let holders = relocation
                .to_live
                .all_at(recorded)
                .filter(|it| it.end >= furthest.min(recorded.saturating_add(info.range)));
            holders
                .take(MOST_ALIASES)
                .map(|it| ((HandleKind::Buffer, it.buffer.as_raw()), recorded.wrapping_add(it.shift)))
                .collect()
        }
    };
    owners.into_iter().try_for_each(|(owner, address)| {
        info.address = address;
        learn(device, relocation, (owner, &info), args.descriptor())
    })
}

/// `info` has this device's handles and address.
fn learn(
    device: &Device,
    relocation: &mut Relocation,
    (owner, info): (Owner, &DescriptorInfo),
    recorded: &[u8],
) -> Result {
    let mut own = vec![0; device.plan.changes.records.live.descriptor(info.ty) as usize];
    let (data_size, p_descriptor) = (own.len(), own.as_mut_ptr().cast());
    // SAFETY: the description is as valid as the recorded one, and there is room for its type.
    info.with_vulkan(|info| unsafe {
        let p_descriptor_info = std::ptr::from_ref(info).cast_mut().cast();
        device.call(args::GetDescriptorEXT { device: device.handle(), p_descriptor_info, data_size, p_descriptor })
    })?;
    let kind = descriptor_kind(device, info.ty);
    relocation.descriptors.insert(owner, (kind, recorded), &own);
    // An address within the descriptor may have been taken for one that shaders follow.
    if relocation.mends.by_value.is_some() {
        let mut mended = recorded.to_vec();
        relocation.to_live.move_all(&mut mended, |_, address| Some(address));
        relocation.descriptors.insert(owner, (kind, &mended), &own);
    }
    Ok(())
}
