//! Records that wait their turn, so that the batches among them can be filled on several threads at once.
//!
//! It begins at a large submission, and takes only records that change nothing which filling reads. Once the batches
//! are filled, all are played in the order of the trace.

use super::{
    queues::{self, Before},
    router::Router,
};
use crate::{
    error::Result,
    fill::LEAST_SHARE,
    state::{Moment, Recordings, State, Step, Walk},
    survey::batches,
};
use ash::vk::{self, Handle};
use std::{ops::Range, time::Instant};
use vklap_format::{
    codec::{self, Arena, Verbatim},
    results::Activity,
    schema::{
        HandleKind,
        role::{Edge, Role, SwapchainCall},
    },
    trace::{Call, CallHeader, CommandTable, MemoryWrite, Record},
};

/// A thread repays its waking with this many bytes of recordings, or else with this many shares, each of which needs a
/// command pool of its own.
const BYTES_FOR_A_THREAD: usize = 512 << 10;
const SHARES_FOR_A_THREAD: usize = 2;
const MOST_RECORDS: usize = 4096;
/// Of arguments, writes and recordings.
const MOST_BYTES: usize = 64 << 20;
/// Copying a larger one costs more than other threads save.
const LARGEST_WRITE: usize = 512 << 10;

/// A record without its bytes.
enum Head {
    /// With what it submits.
    Call(CallHeader, Recordings),
    Write(MemoryWrite<'static>),
}

struct Held {
    moment: Moment,
    head: Head,
    bytes: Range<usize>,
}

pub struct Backlog {
    held: Vec<Held>,
    bytes: Vec<u8>,
    recorded_bytes: usize,
    /// About how many threads its batches could be shared among.
    shares: usize,
    threads: usize,
}

/// Whether a later batch is filled just the same before such a call as after it.
pub fn leaves_filling_alone(router: &Router, call: &Call) -> bool {
    use HandleKind::{CommandBuffer, CommandPool, Fence, Semaphore};
    let devices = &router.live.devices;
    match call.header.spelling.command().role() {
        Role::Recording(Edge::End) => {
            devices.indices().all(|index| devices[index].has_current_layouts(Handle::from_raw(call.target())))
        }
        Role::Create(kind) | Role::Destroy(kind) => matches!(kind, CommandBuffer | CommandPool | Fence | Semaphore),
        Role::Recording(Edge::Begin)
        | Role::Swapchain(SwapchainCall::Acquire | SwapchainCall::Present)
        | Role::Wait(_)
        | Role::Poll(_)
        | Role::ResetFences
        | Role::SignalSemaphore
        | Role::Question
        | Role::Ignored(_) => true,
        _ => false,
    }
}

/// The primaries of each batch that has any.
fn primaries(call: &Call, arena: &Arena) -> Result<Vec<Vec<vk::CommandBuffer>>> {
    let (all, _) = batches(&codec::decode(call.header.spelling.command(), call.payload, arena, &mut Verbatim)?);
    Ok(all.into_iter().map(|batch| batch.primaries).filter(|primaries| !primaries.is_empty()).collect())
}

/// The recordings that a call submits, and how many threads they have work for.
fn submitted(before: Before, call: &Call, arena: &Arena) -> Result<(Recordings, usize)> {
    let (mut used, mut shares) = (Recordings::default(), 0);
    for primaries in primaries(call, arena)? {
        let mut walk = Walk::new(before.recordings, before.commands, &primaries);
        while let Some((_, step)) = walk.step()? {
            if let Step::Enter { recording, .. } = step {
                used.share(before.recordings, recording.handle);
                walk.skip_if_plain();
            }
            walk.skip_work()?;
        }
        shares += primaries.len().min((walk.steps() / LEAST_SHARE) as usize);
    }
    Ok((used, shares))
}

impl Backlog {
    pub fn new(threads: usize) -> Self {
        Self { held: Vec::new(), bytes: Vec::new(), recorded_bytes: 0, shares: 0, threads }
    }

    /// False if the record cannot wait. It must then be played after all that is held.
    #[inline]
    pub fn take(&mut self, router: &Router, before: Before, record: &Record, arena: &Arena) -> bool {
        let (head, bytes) = match record {
            Record::Call(call) if call.header.spelling.command().role() == Role::Submit => {
                let Some(used) = self.admit(router, before, call, arena) else { return false };
                (Head::Call(call.header, used), call.payload)
            }
            _ if self.held.is_empty() => return false,
            // They change only the state.
            Record::Block(..) | Record::Returned(..) => return true,
            Record::Call(call) if leaves_filling_alone(router, call) => {
                (Head::Call(call.header, Recordings::default()), call.payload)
            }
            &Record::MemoryWrite(MemoryWrite { device, memory, offset, bytes }) if bytes.len() <= LARGEST_WRITE => {
                (Head::Write(MemoryWrite { device, memory, offset, bytes: &[] }), bytes)
            }
            Record::Call(_) | Record::MemoryWrite(_) | Record::Note(_) => return false,
        };
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.held.push(Held { moment: before.moment, head, bytes: start..self.bytes.len() });
        true
    }

    /// One that is damaged gets its error when it is played.
    fn admit(&mut self, router: &Router, before: Before, call: &Call, arena: &Arena) -> Option<Recordings> {
        let can_wait = self.threads > 1 && router.submitter.filler.fills_alike(&router.live);
        (can_wait && State::took_effect(&router.survey, before.moment.record, call)).then_some(())?;
        let (used, shares) = submitted(before, call, arena).ok()?;
        (self.shares + shares > 0).then_some(())?;
        (self.shares, self.recorded_bytes) = (self.shares + shares, self.recorded_bytes + used.bytes());
        Some(used)
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        (self.shares >= self.threads && self.recorded_bytes >= self.threads * BYTES_FOR_A_THREAD)
            || self.shares >= self.threads * SHARES_FOR_A_THREAD
            || self.held.len() >= MOST_RECORDS
            || self.bytes.len() + self.recorded_bytes >= MOST_BYTES
    }

    /// Plays all that is held.
    #[inline]
    pub fn play(&mut self, router: &mut Router, commands: &CommandTable) -> Result {
        if self.held.is_empty() { Ok(()) } else { self.play_held(router, commands) }
    }

    fn play_held(&mut self, router: &mut Router, commands: &CommandTable) -> Result {
        if self.shares > 1 && router.submitter.has_cores_to_spare()? {
            self.fill(router, commands)?;
        }
        let (mut arena, nothing) = (Arena::new(), Recordings::default());
        for Held { moment, head, bytes } in self.held.drain(..) {
            let bytes = &self.bytes[bytes];
            let (record, recordings) = match head {
                Head::Call(header, ref used) => (Record::Call(Call { header, payload: bytes }), used),
                Head::Write(write) => (Record::MemoryWrite(MemoryWrite { bytes, ..write }), &nothing),
            };
            router.play(Before { moment, recordings, commands }, &record, &arena)?;
            arena.reset();
        }
        self.bytes.clear();
        (self.shares, self.recorded_bytes) = (0, 0);
        Ok(())
    }

    /// Leaves the batches with the submitter.
    fn fill(&self, router: &mut Router, commands: &CommandTable) -> Result {
        let (Router { live, submitter, verifier, .. }, began) = (router, Instant::now());
        let (mut drafts, arena) = (Vec::new(), Arena::new());
        for Held { moment, head, bytes } in &self.held {
            let Head::Call(header, recordings) = head else { continue };
            if header.spelling.command().role() == Role::Submit {
                let call = Call { header: *header, payload: &self.bytes[bytes.clone()] };
                submitter.frames = moment.frames;
                submitter.filler.progress.set_call(header.spelling, moment.frames.current, moment.call);
                let target = (live.devices.owner(call.target())?, submitter.queue(call.target())?);
                for (index, primaries) in (0..).zip(primaries(&call, &arena)?) {
                    let before = Before { moment: *moment, recordings, commands };
                    drafts.push(queues::draft(live, submitter, verifier, before, target, (index, &primaries))?);
                }
            }
        }
        submitter.filled_ahead = submitter.filler.encode_together(live, drafts)?.into();
        submitter.frames = self.held[0].moment.frames;
        submitter.host_span(Activity::Record, began);
        Ok(())
    }
}
