//! What cannot be recorded faithfully is not offered to the program, which then takes the path that it would take
//! on a driver without it.

use crate::{
    boundaries,
    driver::{Call, InstanceDriver},
    output::Session,
};
use ash::{prelude::VkResult, vk};
use std::{ffi::c_void, slice};
use vklap_format::{
    codec::pointers::{self, find},
    schema::{Command, Extension, HIDDEN_FEATURES, Output, Returned, args::*},
};

fn is_hidden(extension: &str) -> bool {
    Extension::named(extension).is_none_or(|known| known.hidden.is_some())
}

fn name(extension: &vk::ExtensionProperties) -> String {
    extension.extension_name_as_c_str().unwrap_or_default().to_string_lossy().into()
}

pub fn is_feature_struct(stype: vk::StructureType) -> bool {
    HIDDEN_FEATURES.iter().any(|features| features.stype == stype)
}

fn sparse(features: &mut vk::PhysicalDeviceFeatures) -> [&mut vk::Bool32; 9] {
    [
        &mut features.sparse_binding,
        &mut features.sparse_residency_buffer,
        &mut features.sparse_residency_image2_d,
        &mut features.sparse_residency_image3_d,
        &mut features.sparse_residency2_samples,
        &mut features.sparse_residency4_samples,
        &mut features.sparse_residency8_samples,
        &mut features.sparse_residency16_samples,
        &mut features.sparse_residency_aliased,
    ]
}

fn clear_sparse(features: &mut vk::PhysicalDeviceFeatures) {
    sparse(features).into_iter().for_each(|feature| *feature = vk::FALSE);
}

fn clear_queue_flags(family: &mut vk::QueueFamilyProperties) {
    family.queue_flags &= !vk::QueueFlags::SPARSE_BINDING;
}

unsafe fn clear_chained(next: *const c_void) {
    // SAFETY: the caller vouches for a writable chain, and a feature struct is booleans after its head.
    unsafe {
        for node in pointers::chain(next) {
            if let Some(features) = HIDDEN_FEATURES.iter().find(|features| features.stype == (*node).s_type) {
                slice::from_raw_parts_mut(node.add(1).cast::<vk::Bool32>(), features.count).fill(vk::FALSE);
            }
        }
    }
}

/// All that this physical device has and the program is not shown.
pub fn names(
    instance: &InstanceDriver,
    physical: vk::PhysicalDevice,
    available: &[vk::ExtensionProperties],
) -> Vec<String> {
    // SAFETY: the physical device is the instance's.
    let has_sparse = unsafe { instance.calls.get_physical_device_features(physical) }.sparse_binding != vk::FALSE;
    available
        .iter()
        .map(name)
        .filter(|name| is_hidden(name))
        .chain(has_sparse.then(|| "sparseBinding".into()))
        .collect()
}

/// Refuses a device with what was hidden, as a driver without it would.
///
/// # Safety
/// `info` is valid.
pub unsafe fn check_request(session: &Session, info: &vk::DeviceCreateInfo) -> VkResult<()> {
    let refuse = |name: &str, result| {
        session.warn(&format!("the program was refused a device with {name}, which cannot be recorded"));
        Err(result)
    };
    // SAFETY: as for this function.
    unsafe {
        let extensions = pointers::slice(info.pp_enabled_extension_names, info.enabled_extension_count).iter();
        if let Some(name) = extensions.map(|&name| pointers::text(name)).find(|name| is_hidden(name)) {
            return refuse(&name, vk::Result::ERROR_EXTENSION_NOT_PRESENT);
        }
        let chained = find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
        let mut features = chained.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default();
        if sparse(&mut features).into_iter().any(|feature| *feature != vk::FALSE) {
            return refuse("sparseBinding", vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
    }
    Ok(())
}

unsafe fn enumerate(instance: &InstanceDriver, call: &EnumerateDeviceExtensionProperties) -> VkResult<()> {
    let mut shown = instance.extensions(call.physical_device)?;
    shown.retain(|extension| !is_hidden(&name(extension)));
    boundaries::offer(&mut shown);
    // SAFETY: the caller vouches for the count, and for that much room.
    unsafe {
        let room =
            if call.p_properties.is_null() { shown.len() } else { shown.len().min(*call.p_property_count as usize) };
        *call.p_property_count = room as u32;
        if !call.p_properties.is_null() {
            call.p_properties.copy_from_nonoverlapping(shown.as_ptr(), room);
        }
        if room < shown.len() { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
    }
}

/// Runs the call, if it could show something hidden.
pub fn substitute(instance: &InstanceDriver, call: &Call) -> Option<Returned> {
    // SAFETY: the call is valid, and has written its outputs once it has gone down.
    unsafe {
        match call.command() {
            Command::EnumerateDeviceExtensionProperties => {
                let args =
                    call.get::<EnumerateDeviceExtensionProperties>().filter(|args| args.p_layer_name.is_null())?;
                return Some(enumerate(instance, args).err().unwrap_or(vk::Result::SUCCESS).erase());
            }
            Command::GetPhysicalDeviceFeatures => {
                call.go_down();
                clear_sparse(&mut *call.args::<GetPhysicalDeviceFeatures>().p_features);
            }
            Command::GetPhysicalDeviceFeatures2 => {
                let args = call.args::<GetPhysicalDeviceFeatures2>();
                boundaries::ask_features(instance, args, || _ = call.go_down());
                let all = &mut *args.p_features;
                clear_sparse(&mut all.features);
                clear_chained(all.p_next);
            }
            Command::GetPhysicalDeviceQueueFamilyProperties => {
                call.go_down();
                let args = call.args::<GetPhysicalDeviceQueueFamilyProperties>();
                let families = pointers::slice_mut(args.p_queue_family_properties, *args.p_queue_family_property_count);
                families.iter_mut().for_each(clear_queue_flags);
            }
            Command::GetPhysicalDeviceQueueFamilyProperties2 => {
                call.go_down();
                let args = call.args::<GetPhysicalDeviceQueueFamilyProperties2>();
                let families = pointers::slice_mut(args.p_queue_family_properties, *args.p_queue_family_property_count);
                families.iter_mut().for_each(|family| clear_queue_flags(&mut family.queue_family_properties));
            }
            _ => return None,
        }
    }
    Some(call.go_down())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ray_tracing_is_hidden_with_its_features_and_so_is_an_unknown_extension() {
        assert_eq!(
            ["VK_KHR_ray_query", "VK_EXT_yet_to_come", "VK_EXT_mesh_shader"].map(is_hidden),
            [true, true, false]
        );
        let mut rays = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
        let all = vk::PhysicalDeviceFeatures2::default().push_next(&mut rays).push_next(&mut meshes);
        // SAFETY: the chain is writable.
        unsafe { clear_chained(all.p_next) };
        assert_eq!((rays.ray_query, meshes.mesh_shader), (vk::FALSE, vk::TRUE));
    }
}
