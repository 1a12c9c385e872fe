//! What cannot be recorded faithfully, or the user has hidden, is not offered to the program, which then takes the path
//! that it would take on a driver without it.

use crate::{
    boundaries,
    driver::{Call, InstanceDriver},
    output::{Session, protocol::SPARSE},
};
use ash::{prelude::VkResult, vk};
use std::{ffi::c_void, slice};
use vklap_format::{
    codec::pointers::{self, find},
    schema::{Command, Extension, HIDDEN_FEATURES, Output, Returned, StructId, Ty, args::*, depends},
};

/// `chosen` are those that the user has hidden. What depends on them goes too.
fn is_hidden(chosen: &[&str], extension: &str) -> bool {
    let is_shown = |name: &str| name.starts_with("VK_VERSION_") || !is_hidden(chosen, name);
    let is_orphan = |needs| !chosen.is_empty() && !depends::holds(needs, &is_shown);
    chosen.contains(&extension)
        || Extension::named(extension)
            .is_none_or(|known| known.hidden.is_some() || known.depends.is_some_and(is_orphan))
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

/// How many booleans follow the head of a struct, if it has the features of a hidden extension.
fn hidden_features(chosen: &[&str], stype: vk::StructureType) -> Option<usize> {
    let Some(known) = StructId::of(stype).map(StructId::info) else {
        return HIDDEN_FEATURES.iter().find(|features| features.stype == stype).map(|features| features.count);
    };
    let is_gone = |name: &&str| !name.starts_with("VK_VERSION_") && is_hidden(chosen, name);
    let count = known.fields.iter().filter(|field| field.ty == Ty::Bool32).count();
    (!chosen.is_empty() && known.providers.iter().all(is_gone)).then_some(count)
}

unsafe fn clear_chained(chosen: &[&str], next: *const c_void) {
    // SAFETY: the caller vouches for a writable chain, and a feature struct is booleans after its head.
    unsafe {
        for node in pointers::chain(next) {
            if let Some(count) = hidden_features(chosen, (*node).s_type) {
                slice::from_raw_parts_mut(node.add(1).cast::<vk::Bool32>(), count).fill(vk::FALSE);
            }
        }
        if let Some(structures) = pointers::find_mut::<vk::PhysicalDeviceAccelerationStructureFeaturesKHR>(next) {
            structures.acceleration_structure_host_commands = vk::FALSE;
            structures.acceleration_structure_indirect_build = vk::FALSE;
        }
    }
}

/// All that a physical device has and the program is not shown.
pub fn names(chosen: &[&str], available: &[vk::ExtensionProperties]) -> Vec<String> {
    let extensions = available.iter().map(name).filter(|name| is_hidden(chosen, name));
    extensions.chain(chosen.contains(&SPARSE).then(|| SPARSE.into())).collect()
}

/// Refuses a device with what was hidden, as a driver without it would.
///
/// # Safety
/// `info` is valid.
pub unsafe fn check_request(session: &Session, info: &vk::DeviceCreateInfo) -> VkResult<()> {
    let chosen = &session.settings.hidden;
    let refuse = |name: &str, result| {
        let reason = if name != SPARSE && is_hidden(&[], name) { "cannot be recorded" } else { "--hide has hidden" };
        session.warn(&format!("the program was refused a device with {name}, which {reason}"));
        Err(result)
    };
    // SAFETY: as for this function.
    unsafe {
        let extensions = pointers::slice(info.pp_enabled_extension_names, info.enabled_extension_count).iter();
        if let Some(name) = extensions.map(|&name| pointers::text(name)).find(|name| is_hidden(chosen, name)) {
            return refuse(&name, vk::Result::ERROR_EXTENSION_NOT_PRESENT);
        }
        let chained = find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
        let mut features = chained.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default();
        if chosen.contains(&SPARSE) && sparse(&mut features).into_iter().any(|feature| *feature != vk::FALSE) {
            return refuse(SPARSE, vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
    }
    Ok(())
}

unsafe fn enumerate(
    chosen: &[&str],
    instance: &InstanceDriver,
    call: &EnumerateDeviceExtensionProperties,
) -> VkResult<()> {
    let mut shown = instance.extensions(call.physical_device)?;
    shown.retain(|extension| !is_hidden(chosen, &name(extension)));
    if !is_hidden(chosen, "VK_EXT_frame_boundary") {
        boundaries::offer(&mut shown);
    }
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
pub fn substitute(chosen: &[&str], instance: &InstanceDriver, call: &Call) -> Option<Returned> {
    let hides_sparse = chosen.contains(&SPARSE);
    // SAFETY: the call is valid, and has written its outputs once it has gone down.
    unsafe {
        match call.command() {
            Command::EnumerateDeviceExtensionProperties => {
                let args =
                    call.get::<EnumerateDeviceExtensionProperties>().filter(|args| args.p_layer_name.is_null())?;
                return Some(enumerate(chosen, instance, args).err().unwrap_or(vk::Result::SUCCESS).erase());
            }
            Command::GetPhysicalDeviceFeatures if hides_sparse => {
                call.go_down();
                clear_sparse(&mut *call.args::<GetPhysicalDeviceFeatures>().p_features);
            }
            Command::GetPhysicalDeviceFeatures2 => {
                let args = call.args::<GetPhysicalDeviceFeatures2>();
                boundaries::ask_features(instance, args, || _ = call.go_down());
                let all = &mut *args.p_features;
                if hides_sparse {
                    clear_sparse(&mut all.features);
                }
                clear_chained(chosen, all.p_next);
            }
            Command::GetPhysicalDeviceQueueFamilyProperties if hides_sparse => {
                call.go_down();
                let args = call.args::<GetPhysicalDeviceQueueFamilyProperties>();
                let families = pointers::slice_mut(args.p_queue_family_properties, *args.p_queue_family_property_count);
                families.iter_mut().for_each(clear_queue_flags);
            }
            Command::GetPhysicalDeviceQueueFamilyProperties2 if hides_sparse => {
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
    fn what_depends_on_a_chosen_extension_is_hidden_with_its_features_and_so_is_an_unknown_extension() {
        let (chosen, names) =
            (["VK_KHR_acceleration_structure"], ["VK_KHR_ray_query", "VK_EXT_to_come", "VK_EXT_mesh_shader"]);
        assert_eq!(names.map(|name| is_hidden(&[], name)), [false, true, false]);
        assert_eq!(names.map(|name| is_hidden(&chosen, name)), [true, true, false]);
        let mut rays = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true);
        let all = vk::PhysicalDeviceFeatures2::default().push_next(&mut rays).push_next(&mut meshes);
        // SAFETY: the chain is writable.
        unsafe { clear_chained(&chosen, all.p_next) };
        assert_eq!((rays.ray_query, meshes.mesh_shader), (vk::FALSE, vk::TRUE));
    }
}
