//! The calls that allocate, fill and free descriptor sets.

use super::call::{Call, required};
use crate::{
    adapt::{Handles, Live},
    error::{Result, unknown},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::pointers,
    schema::{HandleKind, args},
};

pub fn allocate(live: &mut Live, call: &Call) -> Result {
    let info = required(call.decoded.view::<args::AllocateDescriptorSets>().allocate_info())?;
    for (index, &recorded) in call.outputs().iter().enumerate() {
        let set = live.descriptors.allocate(&live.device, info, index, recorded)?;
        live.devices[call.owner].insert(HandleKind::DescriptorSet, recorded, set.as_raw());
    }
    Ok(())
}

pub fn free(live: &mut Live, call: &Call) -> Result {
    let args = call.decoded.view::<args::FreeDescriptorSets>();
    for &set in args.descriptor_sets() {
        let recorded = live.descriptors.free(&live.device, args.descriptor_pool, set)?;
        forget(&mut live.devices[call.owner], recorded);
    }
    Ok(())
}

pub fn reset_pool(live: &mut Live, call: &Call) -> Result {
    let pool = call.decoded.view::<args::ResetDescriptorPool>().descriptor_pool;
    forget(&mut live.devices[call.owner], live.descriptors.reset(&live.device, pool)?);
    Ok(())
}

pub fn forget(handles: &mut Handles, recorded_sets: impl IntoIterator<Item = u64>) {
    recorded_sets.into_iter().for_each(|set| _ = handles.remove(HandleKind::DescriptorSet, set));
}

/// All that an update does, unless it also copies. The recorder has turned a template's data into writes.
pub fn writes_of<'a>(call: &'a mut Call) -> Option<&'a [vk::WriteDescriptorSet<'static>]> {
    // SAFETY: the pointers are decoded.
    unsafe {
        if let Some(args) = call.decoded.try_view::<args::UpdateDescriptorSets>() {
            return (args.descriptor_copy_count == 0)
                .then(|| pointers::slice(args.p_descriptor_writes, args.descriptor_write_count));
        }
        let args = call.decoded.args_mut::<args::UpdateDescriptorSetWithTemplate>();
        let data = args.p_data.as_ref()?;
        let writes = pointers::slice_mut(data.p_descriptor_writes, data.descriptor_write_count);
        writes.iter_mut().for_each(|write| write.dst_set = args.descriptor_set);
        Some(writes)
    }
}

pub fn update_with_template(live: &Live, call: &mut Call) -> Result {
    let writes = writes_of(call).ok_or_else(|| unknown("an update template"))?;
    // SAFETY: the writes are as valid as the recorded update was.
    unsafe { live.device.raw.update_descriptor_sets(writes, &[]) };
    Ok(())
}
