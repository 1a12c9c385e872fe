//! Polls that the replay cannot simply repeat until they give the recorded answer. An event or a query may still have that
//! answer from an earlier use, and most polls that find an event reset mean only that it is not set yet.

use super::{batches::batches, ids::RecordNumber};
use ash::vk::{self, Handle};
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use vklap_format::{
    codec::Decoded,
    schema::{Command, args},
};

/// What a command does that a poll can see.
#[derive(Clone)]
enum Change {
    Event(vk::Event, bool),
    ResetQueries(vk::QueryPool, Range<u32>),
}

/// Since the host last changed an event.
#[derive(Default)]
struct EventHistory {
    /// As far as the host knows.
    is_set: bool,
    /// Whether submitted commands reset it, and whether they set it.
    gets: [bool; 2],
    /// The last submission that changes it, and what that leaves.
    last: Option<(RecordNumber, bool)>,
}

#[derive(Default)]
pub struct Polls {
    /// The submissions that must finish before a poll's answer is the one that the program saw.
    pub follows: FxHashMap<RecordNumber, Vec<RecordNumber>>,
    /// All of those.
    pub awaited: FxHashSet<RecordNumber>,
    /// The polls that told the program that the device has reset an event.
    pub resets: FxHashSet<RecordNumber>,
}

#[derive(Default)]
pub struct PollFinder {
    pub found: Polls,
    changes: FxHashMap<vk::CommandBuffer, Vec<Change>>,
    events: FxHashMap<vk::Event, EventHistory>,
    /// The last submission that resets each query, unless the host has done so since.
    resetters: FxHashMap<vk::QueryPool, RangeMap<u32, RecordNumber>>,
}

fn queries(first: u32, count: u32) -> Option<Range<u32>> {
    Some(first..first.saturating_add(count)).filter(|range| !range.is_empty())
}

impl PollFinder {
    /// Whether it must see a command even where that repeats an earlier one.
    pub fn follows(command: Command) -> bool {
        matches!(
            command,
            Command::CmdSetEvent | Command::CmdSetEvent2 | Command::CmdResetEvent | Command::CmdResetEvent2
        )
    }

    /// A `vkCmd*` call of `buffer`.
    #[inline]
    pub fn command(&mut self, buffer: vk::CommandBuffer, call: &Decoded) -> Option<()> {
        let changes = match call.command() {
            Command::CmdSetEvent => vec![Change::Event(call.view::<args::CmdSetEvent>().event, true)],
            Command::CmdSetEvent2 => vec![Change::Event(call.view::<args::CmdSetEvent2>().event, true)],
            Command::CmdResetEvent => vec![Change::Event(call.view::<args::CmdResetEvent>().event, false)],
            Command::CmdResetEvent2 => vec![Change::Event(call.view::<args::CmdResetEvent2>().event, false)],
            Command::CmdResetQueryPool => {
                let args = call.view::<args::CmdResetQueryPool>();
                vec![Change::ResetQueries(args.query_pool, queries(args.first_query, args.query_count)?)]
            }
            Command::CmdExecuteCommands => {
                let secondaries = call.view::<args::CmdExecuteCommands>().command_buffers();
                secondaries.iter().filter_map(|secondary| self.changes.get(secondary)).flatten().cloned().collect()
            }
            _ => return None,
        };
        (!changes.is_empty()).then(|| self.changes.entry(buffer).or_default().extend(changes))
    }

    fn submit(&mut self, record: RecordNumber, call: &Decoded) {
        let primaries = batches(call).0.into_iter().flat_map(|batch| batch.primaries);
        for change in primaries.filter_map(|primary| self.changes.get(&primary)).flatten() {
            match change {
                &Change::Event(event, is_set) => {
                    let history = self.events.entry(event).or_default();
                    (history.gets[usize::from(is_set)], history.last) = (true, Some((record, is_set)));
                }
                Change::ResetQueries(pool, range) => {
                    self.resetters.entry(*pool).or_default().insert(range.clone(), record)
                }
            }
        }
    }

    fn follow(&mut self, poll: RecordNumber, submissions: Vec<RecordNumber>) {
        self.found.awaited.extend(&submissions);
        self.found.follows.extend((!submissions.is_empty()).then_some((poll, submissions)));
    }

    fn event_polled(&mut self, poll: RecordNumber, event: vk::Event, is_set: bool) -> Option<()> {
        let history = self.events.get_mut(&event)?;
        let was_set = std::mem::replace(&mut history.is_set, is_set);
        self.found.resets.extend((was_set && !is_set && history.gets[0]).then_some(poll));
        let (last, _) = history.last.filter(|&(_, leaves)| leaves == is_set && history.gets == [true; 2])?;
        self.follow(poll, vec![last]);
        Some(())
    }

    /// The record says that these queries were available.
    pub fn available(&mut self, poll: RecordNumber, pool: vk::QueryPool, first: u32, count: u32) -> Option<()> {
        let resetters = self.resetters.get(&pool)?.overlapping(queries(first, count)?);
        self.follow(poll, resetters.map(|(_, &submission)| submission).collect());
        Some(())
    }

    /// A call on `target` that has not failed.
    pub fn call(&mut self, record: RecordNumber, target: u64, call: &Decoded, result: vk::Result) -> Option<()> {
        match call.command() {
            Command::QueueSubmit | Command::QueueSubmit2 if !self.changes.is_empty() => self.submit(record, call),
            Command::BeginCommandBuffer => _ = self.changes.remove(&Handle::from_raw(target)),
            Command::SetEvent => {
                self.events
                    .insert(call.view::<args::SetEvent>().event, EventHistory { is_set: true, ..Default::default() });
            }
            Command::ResetEvent => _ = self.events.remove(&call.view::<args::ResetEvent>().event),
            Command::DestroyEvent => _ = self.events.remove(&call.view::<args::DestroyEvent>().event),
            Command::GetEventStatus => {
                self.event_polled(record, call.view::<args::GetEventStatus>().event, result == vk::Result::EVENT_SET)?
            }
            Command::ResetQueryPool => {
                let args = call.view::<args::ResetQueryPool>();
                self.resetters.get_mut(&args.query_pool)?.remove(queries(args.first_query, args.query_count)?);
            }
            Command::DestroyQueryPool => _ = self.resetters.remove(&call.view::<args::DestroyQueryPool>().query_pool),
            Command::GetQueryPoolResults if result == vk::Result::SUCCESS => {
                let args = call.view::<args::GetQueryPoolResults>();
                self.available(record, args.query_pool, args.first_query, args.query_count)?
            }
            _ => {}
        }
        Some(())
    }
}
