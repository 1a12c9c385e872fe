//! The program's polls. One that told it of finished work becomes a wait for that work, and any other is skipped.

use super::{
    call::Call,
    submitter::Submitter,
    waits::{wait_for_fences, wait_for_semaphores},
};
use crate::{
    adapt::Live,
    device::Device,
    error::{Fault, Result, unknown},
    queue::{Operation, Queues},
    survey::{RecordNumber, Survey},
};
use ash::vk::{self, QueryResultFlags as Flags};
use std::time::{Duration, Instant};
use vklap_format::{
    results::Activity,
    schema::{args, role::Polled},
};

const POLL_INTERVAL: Duration = Duration::from_micros(50);

/// No query has more values than pipeline statistics do.
pub type QueryResult = [u64; 16];

pub fn poll(survey: &Survey, live: &Live, submitter: &mut Submitter, call: &Call, polled: Polled) -> Result {
    let record = call.id(0).call;
    match polled {
        Polled::Fence if call.succeeded() => {
            wait_for_fences(submitter, &[call.decoded.view::<args::GetFenceStatus>().fence], true)
        }
        Polled::Semaphore => {
            let args = call.decoded.view::<args::GetSemaphoreCounterValue>();
            let waits = args.value().map(|&value| Operation::new(args.semaphore, value));
            wait_for_semaphores(submitter, waits.into_iter().collect(), vk::SemaphoreWaitFlags::empty())
        }
        Polled::Event => {
            follow_submissions(survey, submitter, record)?;
            let (event, is_set) =
                (call.decoded.view::<args::GetEventStatus>().event, call.returned.result() == vk::Result::EVENT_SET);
            if !is_set && !survey.polls.resets.contains(&record) {
                return Ok(());
            }
            // SAFETY: the event is as valid as it was in the recorded call.
            poll_until(submitter, |device| Ok(unsafe { device.raw.get_event_status(event) }? == is_set))
        }
        Polled::Queries if call.succeeded() => {
            let args = call.decoded.view::<args::GetQueryPoolResults>();
            // A partial result says nothing. Cues follow for the queries that were available.
            if args.flags.contains(Flags::PARTIAL) && !args.flags.contains(Flags::WAIT) {
                return Ok(());
            }
            follow_submissions(survey, submitter, record)?;
            wait_for_queries(live, submitter, args.query_pool, (args.first_query, args.query_count))
        }
        Polled::Fence | Polled::Queries => Ok(()),
    }
}

/// Waits for the submissions that would yet change the answer to a poll, unless some work waits for the host first.
pub fn follow_submissions(survey: &Survey, submitter: &mut Submitter, poll: RecordNumber) -> Result {
    let submissions = survey.polls.follows.get(&poll).filter(|_| !survey.edges.stalls.contains(&poll));
    for submission in submissions.into_iter().flatten() {
        submitter.polled.get(submission).copied().map_or(Ok(()), |ticket| submitter.wait(ticket))?;
    }
    Ok(())
}

pub fn wait_for_queries(
    live: &Live,
    submitter: &mut Submitter,
    pool: vk::QueryPool,
    (first, count): (u32, u32),
) -> Result {
    let is_within = |size: u32| first.checked_add(count).is_some_and(|end| end <= size);
    live.query_pools.get(&pool).filter(|known| is_within(known.count)).ok_or_else(|| unknown("a query"))?;
    let mut waiting = first..first + count;
    poll_until(submitter, |device| {
        while !waiting.is_empty() {
            let mut result = [QueryResult::default()];
            // SAFETY: the program has asked about this query, and the result has room for any kind.
            match unsafe { device.raw.get_query_pool_results(pool, waiting.start, &mut result, Flags::TYPE_64) } {
                Err(vk::Result::NOT_READY) => return Ok(false),
                other => other?,
            }
            waiting.start += 1;
        }
        Ok(true)
    })
}

/// Waits until `is_ready`, or until nothing is running that could make it so.
fn poll_until(submitter: &mut Submitter, mut is_ready: impl FnMut(&Device) -> Result<bool>) -> Result {
    let began = Instant::now();
    while submitter.with_queues(Queues::poll)? && !is_ready(&submitter.device)? {
        if began.elapsed() > submitter.device.timeout {
            return Err(Fault::TimedOut);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    submitter.host_span(Activity::Wait, began);
    submitter.with_queues(Queues::poll).map(drop)
}
