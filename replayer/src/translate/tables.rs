//! Shader binding tables, with this device's group handles, strides and alignment.

use super::{
    jobs::{self, Job},
    plan::{Arguments, Draft},
    workspace::Area,
};
use crate::{
    adapt::groups::{Handles, handle_kind},
    error::{Fault, Result},
    state::binding_tables,
};
use ash::vk::{self, BufferUsageFlags as Usage, DeviceAddress, StridedDeviceAddressRegionKHR as Table};
use vklap_format::{codec::Decoded, schema::args};

const WORK: Area =
    Area::Work(Usage::from_raw(Usage::SHADER_BINDING_TABLE_KHR.as_raw() | Usage::INDIRECT_BUFFER.as_raw()));
const COMMAND: u64 = size_of::<vk::TraceRaysIndirectCommand2KHR>() as u64;
/// For the tables of a trace that only the device knows the size of.
const MOST_INDIRECT_BYTES: u64 = 64 << 20;
/// Some programs give a stride and a size that leave out the last record's data, which drivers read all the same.
const MOST_BEYOND: u64 = 256;

fn handle_job(draft: &mut Draft, handles: &Handles) -> Result<Job> {
    let (device, generator) = (&*draft.live.device, &handles.any_generator);
    let value = generator.len() as u32 / 4;
    let fallback = draft.give(&[&value.to_le_bytes()[..], generator].concat())?.address;
    let mut job = Job { value, fallback, ..draft.with_dictionary(&handles.dictionary)? };
    job.keys[0] = handle_kind(device);
    Ok(job)
}

/// Only the record that generates rays `is_required` to have a handle.
fn table(draft: &mut Draft, handles: &Handles, recorded: Table, is_required: bool) -> Result<Table> {
    if !is_required && (recorded.device_address == 0 || recorded.size == 0) {
        return Ok(Table::default());
    }
    let records = &draft.live.device.plan.changes.records;
    let source = draft.source("a binding table's records", recorded.device_address, 1)?;
    let size = recorded.size.clamp(1, source.left).min(u32::MAX.into()).next_multiple_of(4);
    // With no stride one record serves for all, and no shader reads more of it than a stride could hold.
    let most_record = records.most_stride.saturating_sub(records.live.handle) + records.recorded.handle;
    let record =
        if recorded.stride == 0 || is_required { size.min(most_record) } else { recorded.stride.min(u32::MAX.into()) };
    let with_handles = size.saturating_sub(records.recorded.handle) / record + 1;
    let (count, stride) = (if recorded.stride == 0 || is_required { 1 } else { with_handles }, records.stride(record));
    let beyond = source.left.saturating_sub(count * record).min(MOST_BEYOND) / 4 * 4;
    if stride > records.most_stride {
        let most = records.most_stride;
        return Err(Fault::Unsupported(format!(
            "its maxShaderGroupStride is {most}, and a binding table needs {stride}"
        )));
    }
    let key = [source.live, size, record << 1 | u64::from(is_required), std::ptr::from_ref(handles).addr() as u64];
    let fill = |draft: &mut Draft, target| {
        let tail = record.saturating_sub(records.recorded.handle);
        let rest =
            Job::copy(source.live + count * record, target + (count - 1) * stride + records.live.handle + tail, beyond);
        Ok(vec![
            rest,
            Job {
                source: source.live,
                target,
                source_stride: record as u32,
                target_stride: stride as u32,
                count: count as u32,
                last_bytes: (source.left - (count - 1) * record).min(record) as u32,
                tail: (tail / 4) as u32,
                flags: if is_required { jobs::REQUIRED } else { 0 },
                ..handle_job(draft, handles)?
            },
        ])
    };
    let place = |draft: &mut Draft| Ok(draft.room(WORK, count * stride + beyond, records.table_alignment)?.address);
    let device_address = draft.translate((key, draft.since(source, count * record + beyond)), place, fill)?;
    Ok(Table {
        device_address,
        size: count * stride,
        stride: if recorded.stride == 0 && !is_required { 0 } else { stride },
    })
}

/// The command, and the tables that it names, are all found on the device.
fn command(draft: &mut Draft, handles: &Handles, recorded: DeviceAddress) -> Result<DeviceAddress> {
    let (live, source) = (draft.live, draft.source("an indirect trace's arguments", recorded, COMMAND)?);
    let records = &live.device.plan.changes.records;
    let tables = live.memory.buffers.values().filter(|buffer| buffer.usage.contains(Usage::SHADER_BINDING_TABLE_KHR));
    let growth = records.stride(records.recorded.handle).div_ceil(records.recorded.handle) + 1;
    let largest = tables.map(|buffer| buffer.size).max().unwrap_or(0).min(MOST_INDIRECT_BYTES);
    let room =
        (4 * (largest * growth + records.table_alignment) + COMMAND + records.table_alignment).min(MOST_INDIRECT_BYTES);
    let key = [source.live, 0, jobs::COMMAND.into(), std::ptr::from_ref(handles).addr() as u64];
    let fill = |draft: &mut Draft, target| {
        let (record_alignment, table_alignment) = (records.handle_alignment as u32, records.table_alignment as u32);
        let job = Job {
            source: source.live,
            target,
            count: room as u32,
            flags: jobs::COMMAND,
            ..handle_job(draft, handles)?
        };
        Ok(vec![draft.with_buffers(Job { record_alignment, table_alignment, ..job })?])
    };
    let place = |draft: &mut Draft| Ok(draft.room(WORK, room, records.table_alignment)?.address);
    draft.translate((key, draft.writes.latest), place, fill)
}

/// `pipeline` is the live one that is bound.
pub fn trace(draft: &mut Draft, pipeline: vk::Pipeline, call: &Decoded) -> Result<Arguments> {
    let handles = draft.live.cache.descriptions.groups.handles(&draft.live.device, pipeline)?;
    let Some(mut tables) = binding_tables(call) else {
        let recorded = call.view::<args::CmdTraceRaysIndirect2KHR>().indirect_device_address;
        return command(draft, &handles, recorded).map(Arguments::Address);
    };
    for (index, one) in tables.iter_mut().enumerate() {
        *one = table(draft, &handles, *one, index == 0)?;
    }
    let size = match call.try_view::<args::CmdTraceRaysIndirectKHR>() {
        Some(trace) => draft.source("an indirect trace's arguments", trace.indirect_device_address, 12)?.live,
        None => 0,
    };
    Ok(Arguments::Tables(tables, size))
}
