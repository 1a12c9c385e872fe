//! Compiles the trace's pipelines on all cores before the first lap, which then finds them in the cache.
//!
//! Immutable objects name only one another, so they can be made without playing anything else. Whatever goes wrong here
//! is left for the lap to meet, which knows where it is.

use super::{call::Call, keeping::Keeping, objects, router::Router};
use crate::{
    adapt::{Description, Live},
    error::{Error, Result},
    os::SharedProgress,
    state::{Inputs, State},
    survey::RecordNumber,
};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use rustc_hash::FxHashSet;
use vklap_format::{
    codec::{self, Arena, Decoded},
    schema::{HandleKind, role::Role},
    trace::{self, Note, Record, Trace},
};

/// Fewer calls than this do not repay reading the trace once more.
const LEAST_CALLS: usize = 8;
/// A pipeline that is made of others waits for the next reading. Libraries are seldom nested deeper.
const MOST_READINGS: usize = 3;
/// The calls that are decoded before any of them is made.
const MOST_JOBS: usize = 1024;
const MOST_BYTES: usize = 64 << 20;
/// That of a main thread, which is what a driver's compiler expects.
const STACK_BYTES: usize = 8 << 20;

struct Job<'a> {
    call: Decoded<'a>,
    record: RecordNumber,
    description: Description,
}

// SAFETY: the arguments are the job's alone, and nothing is added to their arena while jobs run.
unsafe impl Send for Job<'_> {}

/// One pass through the trace.
#[derive(Default)]
struct Reading {
    /// The recorded pipelines that have no live one yet.
    unmade: FxHashSet<u64>,
    /// The descriptions that have been given a job.
    begun: FxHashSet<u128>,
    has_put_off: bool,
}

impl Reading {
    /// Makes an immutable object, or returns the job that will.
    fn see<'a>(
        &mut self,
        Router { survey, live, submitter, .. }: &mut Router,
        (number, recorded): (RecordNumber, &trace::Call),
        arena: &'a Arena,
    ) -> Result<Option<Job<'a>>> {
        let command = recorded.header.spelling.command();
        let Role::Create(kind) = command.role() else { return Ok(None) };
        if !State::took_effect(survey, number, recorded) || live.skips_creation(survey, number) {
            return Ok(None);
        }
        match Keeping::of(kind) {
            Keeping::Device => objects::create_device(live, recorded, arena).map(|()| None),
            Keeping::Cached if matches!(kind, HandleKind::Pipeline | HandleKind::ShaderEXT) => {
                let mut inputs = Inputs::default();
                codec::decode_observed(command, recorded.payload, arena, &mut inputs)?;
                let is_early =
                    inputs.0.iter().any(|(kind, handle)| *kind == HandleKind::Pipeline && self.unmade.contains(handle));
                self.compile(live, Call::translate(live, number, recorded, arena)?, kind, is_early)
            }
            Keeping::Cached => {
                let call = &mut Call::translate(live, number, recorded, arena)?;
                objects::create_cached(live, submitter, call, kind).map(|()| None)
            }
            _ => Ok(None),
        }
    }

    fn compile<'a>(
        &mut self,
        live: &mut Live,
        mut call: Call<'a>,
        kind: HandleKind,
        is_early: bool,
    ) -> Result<Option<Job<'a>>> {
        let recorded = Vec::from_iter(call.outputs().iter().copied());
        self.unmade.extend(recorded.iter().filter(|&&handle| handle != 0));
        self.has_put_off |= is_early;
        if is_early || recorded.iter().all(|&handle| handle == 0) {
            return Ok(None);
        }
        let description = Description::take(&live.device, &mut call.decoded)?;
        if live.cache.find(&description).is_some() {
            recorded.iter().for_each(|handle| _ = self.unmade.remove(handle));
            objects::name_cached(live, call.owner, kind, &recorded, &description);
        } else if self.begun.insert(description.hash()) {
            live.cache.prepare(&live.device, &mut call.decoded, &description)?;
            return Ok(Some(Job { record: call.id(0).call, call: call.decoded, description }));
        }
        Ok(None)
    }
}

fn run(threads: &ThreadPool, live: &mut Live, mut jobs: Vec<Job>, progress: &SharedProgress) -> Result {
    let device = &*live.device;
    let compile = |job: &mut Job| {
        let made = device.forward(device.handle(), &mut job.call);
        progress.beat();
        made.is_ok()
    };
    let made: Vec<_> = threads.install(|| jobs.par_iter_mut().with_max_len(1).map(compile).collect());
    (jobs.iter().zip(made).filter(|(_, is_made)| *is_made))
        .try_for_each(|(job, _)| live.cache.add(device, (&job.call, Some(job.record)), &job.description))
}

/// Reads up to the record `last`. True if another reading would make more.
fn read(
    threads: &ThreadPool,
    router: &mut Router,
    (trace, last): (&Trace, RecordNumber),
    progress: &SharedProgress,
) -> Result<bool> {
    let (mut records, mut numbers, mut reading) = (trace.records(), (0..=last.0).map(RecordNumber), Reading::default());
    loop {
        let (mut jobs, arena, mut is_over) = (Vec::new(), Arena::new(), false);
        while jobs.len() < MOST_JOBS && arena.allocated_bytes() < MOST_BYTES {
            // Only a lap knows which samplers the program has let go of.
            let number = numbers.next().filter(|_| !router.live.cache.is_full_of_samplers(&router.live.device));
            match number.zip(records.read().map_err(Error::from)?) {
                Some((number, Record::Call(call))) => jobs.extend(reading.see(router, (number, &call), &arena)?),
                Some((_, Record::Note(Note::PhysicalDevice(it)))) => router.live.devices.describe_physical(it),
                Some(_) => progress.beat(),
                None => {
                    is_over = true;
                    break;
                }
            }
        }
        run(threads, &mut router.live, jobs, progress)?;
        if is_over {
            return Ok(reading.has_put_off && !reading.begun.is_empty());
        }
    }
}

/// Compiles what the records before `end` do. No lap may be in progress.
pub fn ahead(router: &mut Router, trace: &Trace, end: RecordNumber, progress: &SharedProgress) {
    let (survey, count) = (router.survey.clone(), rayon::current_num_threads());
    let calls = &survey.compilations[..survey.compilations.partition_point(|&record| record < end)];
    // Constants that are addresses are known only once the lap has made their buffers.
    if calls.len() < LEAST_CALLS || count < 2 || !survey.mends.in_constants.is_empty() {
        return;
    }
    let Ok(threads) = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build() else { return };
    progress.on_several_threads(|| {
        for _ in 0..MOST_READINGS {
            let has_more = read(&threads, router, (trace, calls[calls.len() - 1]), progress);
            router.live.begin_lap();
            if !has_more.unwrap_or(false) {
                break;
            }
        }
    })
}
