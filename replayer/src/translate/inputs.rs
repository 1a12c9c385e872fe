//! What a build reads, copied to the host as it runs. A trim needs that long after the program has overwritten it.

use super::{
    builds::{INSTANCE, read_instances},
    jobs::Job,
    plan::Draft,
    workspace::{Area, Room},
};
use crate::{error::Result, survey::Build};
use ash::vk::{self, DeviceAddress, GeometryTypeKHR as Type};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, ops::Range, sync::Arc};
use vklap_format::{codec::Geometry, schema::FormatInfo};

/// Of one geometry's vertices.
const MOST_BYTES: u64 = 4 << 30;

/// Some room, and the part of it that was wanted.
type Taken = Option<(Room, Range<usize>)>;

/// A build whose geometries begin at no offset, with the bytes that each has at its three addresses: its vertices, boxes or
/// instances, its indices, and its transform.
#[derive(Clone)]
pub struct Inputs<Bytes = Arc<[u8]>> {
    pub build: Build,
    pub bytes: Vec<[Bytes; 3]>,
}

pub type Pending = Inputs<Taken>;

/// What a batch has copied so far, by the address of its first word, its size and the moment.
#[derive(Default)]
pub struct Copies(FxHashMap<(DeviceAddress, u64, usize), Room>);

fn index_bytes(ty: vk::IndexType) -> usize {
    match ty {
        vk::IndexType::UINT8_KHR => 1,
        vk::IndexType::UINT16 => 2,
        vk::IndexType::UINT32 => 4,
        _ => 0,
    }
}

fn vertex_bytes(geometry: &Geometry, vertices: u64) -> u64 {
    let last = FormatInfo::of(geometry.vertex_format).map_or(geometry.stride, |format| format.block_bytes.into());
    vertices.checked_sub(1).map_or(0, |rest| rest.saturating_mul(geometry.stride).saturating_add(last))
}

impl Copies {
    fn take(&mut self, draft: &mut Draft, (start, offset): (DeviceAddress, u64), bytes: u64) -> Result<Taken> {
        let Some(source) = draft.find(start.wrapping_add(offset)).filter(|_| start != 0 && bytes > 0) else {
            return Ok(None);
        };
        let (skew, bytes, since) = (source.live % 4, bytes.min(source.left), draft.since(source, bytes));
        let (first, size) = (source.live - skew, (skew + bytes).next_multiple_of(4));
        let room = match self.0.entry((first, size, since.0)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let room = draft.room(Area::Taken, size, 4)?;
                draft.add(since, [Job::copy(first, room.address, size)]);
                *new.insert(room)
            }
        };
        Ok(Some((room, skew as usize..(skew + bytes) as usize)))
    }

    fn geometry(&mut self, draft: &mut Draft, geometry: &mut Geometry) -> Result<[Taken; 3]> {
        let vk::AccelerationStructureBuildRangeInfoKHR {
            primitive_count,
            primitive_offset,
            first_vertex,
            transform_offset,
        } = geometry.range;
        let (count, offset, first) = (u64::from(primitive_count), u64::from(primitive_offset), u64::from(first_vertex));
        let mut taken: [Taken; 3] = Default::default();
        match geometry.geometry_type {
            _ if count == 0 => {}
            Type::INSTANCES => {
                let (job, since) = read_instances(draft, geometry, Job { head: INSTANCE / 4, ..Job::default() })?;
                let room = draft.room(Area::Taken, count * u64::from(INSTANCE), 4)?;
                draft.add(since, [Job { target: room.address, ..job }]);
                taken[0] = Some((room, 0..primitive_count as usize * INSTANCE as usize));
            }
            Type::AABBS => {
                taken[0] =
                    self.take(draft, (geometry.data, offset), (count - 1).saturating_mul(geometry.stride) + 24)?
            }
            _ => {
                let (index, skipped) = (index_bytes(geometry.index_type) as u64, first.saturating_mul(geometry.stride));
                let (skipped, vertices) = if index == 0 {
                    (skipped + offset, 3 * count)
                } else {
                    (skipped, u64::from(geometry.max_vertex) + 1)
                };
                taken[0] = self.take(draft, (geometry.data, skipped), vertex_bytes(geometry, vertices))?;
                taken[1] = self.take(draft, (geometry.index_data, offset), 3 * count * index)?;
            }
        }
        // Even a geometry without primitives says by this address whether it has a transform.
        taken[2] = self.take(
            draft,
            (geometry.transform_data, transform_offset.into()),
            size_of::<vk::TransformMatrixKHR>() as u64,
        )?;
        (geometry.range, geometry.array_of_pointers) =
            (vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(primitive_count), vk::FALSE);
        Ok(taken)
    }

    pub fn build(&mut self, draft: &mut Draft, mut build: Build) -> Result<Pending> {
        let bytes =
            build.geometries.iter_mut().map(|geometry| self.geometry(draft, geometry)).collect::<Result<_>>()?;
        Ok(Inputs { build, bytes })
    }
}

impl Pending {
    /// Of many meshes in one buffer, each keeps only the vertices from its lowest index to its highest.
    ///
    /// # Safety
    /// Its batch has finished, and still has its workspace.
    pub unsafe fn finish(mut self) -> Inputs {
        // An update must have the indices and the `maxVertex` of the build.
        let keeps_indices = self.build.flags.contains(vk::BuildAccelerationStructureFlagsKHR::ALLOW_UPDATE);
        let geometry = |(geometry, taken): (&mut Geometry, [Taken; 3])| {
            // SAFETY: the caller's promise.
            let [data, indices, transform] =
                taken.map(|it| it.map_or(&[][..], |(room, part)| &unsafe { room.bytes() }[part]));
            let width = index_bytes(geometry.index_type).max(1);
            let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
            let indices = || indices.chunks(width).map(index);
            let Some((lowest, highest)) = indices().min().zip(indices().max()) else {
                return [data.into(), [].into(), transform.into()];
            };
            let lowest = if keeps_indices { 0 } else { lowest };
            geometry.max_vertex = if keeps_indices { geometry.max_vertex } else { highest - lowest };
            let skipped = geometry.stride.saturating_mul(lowest.into()).min(data.len() as u64) as usize;
            // A program may give too low a `maxVertex`. The rest is then zeros, and nothing outside the buffer.
            let vertices = data[skipped..].iter().copied().chain(std::iter::repeat(0));
            let used = vertex_bytes(geometry, u64::from(highest - lowest) + 1).min(MOST_BYTES) as usize;
            let indices = indices().flat_map(|index| (index - lowest).to_le_bytes().into_iter().take(width));
            [vertices.take(used).collect(), indices.collect(), transform.into()]
        };
        Inputs { bytes: self.build.geometries.iter_mut().zip(self.bytes).map(geometry).collect(), build: self.build }
    }
}
