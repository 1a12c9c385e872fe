//! Calls that many threads make thousands of times a frame. They wait outside the trace's lock, and join the trace in
//! their order before any other record does.

use super::stream::Stream;
use crate::lanes::Lanes;
use std::{
    io,
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use vklap_format::trace::{Call, CallHeader, HashedRecord, Record};

/// A lane with more than this does not wait for another record.
const LANE_BYTES: usize = 256 << 10;

#[derive(Default)]
struct Lane {
    /// Each after its ticket, and with its part of the payloads.
    calls: Vec<(u64, CallHeader, Range<usize>)>,
    payloads: Vec<u8>,
}

#[derive(Default)]
#[repr(align(128))]
struct Tickets(AtomicU64);

#[derive(Default)]
pub struct Waiting {
    lanes: Lanes<Lane>,
    tickets: Tickets,
}

impl Waiting {
    /// True if it is time to [drain](Self::drain).
    pub fn add(&self, call: Call) -> bool {
        self.lanes.with_own(|Lane { calls, payloads }| {
            let start = payloads.len();
            payloads.extend_from_slice(call.payload);
            calls.push((self.tickets.0.fetch_add(1, Relaxed), call.header, start..payloads.len()));
            payloads.len() >= LANE_BYTES
        })
    }

    pub fn is_held(&self) -> bool {
        self.lanes.is_any_held()
    }

    /// True if a commit is due.
    pub fn drain(&self, stream: &mut Stream) -> io::Result<bool> {
        if !self.lanes.are_used() {
            return Ok(false);
        }
        let lanes = self.lanes.take();
        let calls = lanes.iter().flat_map(|lane| lane.calls.iter().map(move |call| (call, &lane.payloads)));
        let mut calls = Vec::from_iter(calls);
        // This sort merges the lanes, each of which is in order.
        calls.sort_by_key(|((ticket, ..), _)| *ticket);
        calls.into_iter().try_fold(false, |is_due, ((_, header, range), payloads)| {
            let call = Record::Call(Call { header: *header, payload: &payloads[range.clone()] });
            Ok(stream.append_call(header, &HashedRecord::new(&call), 0)? || is_due)
        })
    }
}
