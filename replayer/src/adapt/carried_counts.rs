//! What occlusion queries counted before a lap or a trimmed trace begins. No call can put a count into a query, so a copy
//! of its result is followed by an update with the true one.

use crate::device::{Device, full_barrier};
use ash::vk::{self, QueryResultFlags as Flags};
use rustc_hash::FxHashMap;
use std::sync::{Mutex, MutexGuard};
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

type Counts = FxHashMap<(vk::QueryPool, u32), u64>;

/// By live pool and query, until that is reset.
#[derive(Default)]
pub struct CarriedCounts(Mutex<Counts>);

impl CarriedCounts {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().expect("nothing panics under this lock")
    }

    pub fn is_empty(&self) -> bool {
        self.counts().is_empty()
    }

    pub fn get(&self, pool: vk::QueryPool, query: u32) -> Option<u64> {
        self.counts().get(&(pool, query)).copied()
    }

    pub fn set(&self, pool: vk::QueryPool, query: u32, samples: u64) {
        self.counts().insert((pool, query), samples);
    }

    pub fn reset(&self, pool: vk::QueryPool, first: u32, count: u32) {
        let mut counts = self.counts();
        if (count as usize) < counts.len() {
            (first..first.saturating_add(count)).for_each(|query| _ = counts.remove(&(pool, query)));
        } else {
            counts.retain(|&(within, query), _| within != pool || query.wrapping_sub(first) >= count);
        }
    }

    pub fn follows(command: Command) -> bool {
        matches!(command, Command::CmdResetQueryPool | Command::CmdCopyQueryPoolResults)
    }

    /// `call` is translated, and has just been recorded into `buffer`.
    pub fn follow(&self, device: &Device, buffer: vk::CommandBuffer, call: &Decoded) {
        if let Some(reset) = call.try_view::<args::CmdResetQueryPool>() {
            return self.reset(reset.query_pool, reset.first_query, reset.query_count);
        }
        let (copy, counts) = (call.view::<args::CmdCopyQueryPoolResults>(), self.counts());
        let width = if copy.flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        let carried = |index| Some((index, counts.get(&(copy.query_pool, copy.first_query.checked_add(index)?))?));
        let carried: Vec<_> = (0..copy.query_count).take_while(|_| !counts.is_empty()).filter_map(carried).collect();
        if carried.is_empty() {
            return;
        }
        full_barrier(device, buffer);
        for (index, samples) in carried {
            let offset = copy.dst_offset + u64::from(index) * copy.stride;
            // SAFETY: the copy has just written these bytes, and so outside a render pass.
            unsafe { device.raw.cmd_update_buffer(buffer, copy.dst_buffer, offset, &samples.to_le_bytes()[..width]) };
        }
        full_barrier(device, buffer);
    }
}
