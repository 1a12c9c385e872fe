//! What many threads record thousands of times a frame: blocks, and frequent calls. They wait outside the trace's lock,
//! and join the trace in their order before any other record does.

use super::stream::Stream;
use crate::{lanes::Lanes, panics::lock};
use std::{
    io, mem,
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};
use vklap_format::trace::{BlockHeader, BlockWriter, Call, CallHeader, HashedRecord, Record};

/// This much is worth waking a thread for. A block of this size is handed over, not copied.
const LARGE_BYTES: usize = 96 << 10;
/// A lane with more than this does not wait for another record.
const LANE_BYTES: usize = 1 << 20;
const MOST_SPARES: usize = 32;

/// Who must [drain](Waiting::drain), after something was added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drainer {
    NextRecord,
    Helper,
    Caller,
}

enum Head {
    Call(CallHeader),
    /// With how many calls it has.
    Block(BlockHeader, u64),
}

enum Body {
    /// A part of the lane's copies.
    Copied(Range<usize>),
    HandedOver(BlockWriter),
}

#[derive(Default)]
struct Lane {
    /// Each after its ticket.
    records: Vec<(u64, Head, Body)>,
    copies: Vec<u8>,
    bytes: usize,
}

impl Lane {
    fn copy(&mut self, bytes: &[u8]) -> Body {
        self.copies.extend_from_slice(bytes);
        Body::Copied(self.copies.len() - bytes.len()..self.copies.len())
    }

    fn bytes_of<'a>(&'a self, body: &'a Body) -> &'a [u8] {
        match body {
            Body::Copied(range) => &self.copies[range.clone()],
            Body::HandedOver(block) => block.bytes(),
        }
    }
}

#[derive(Default)]
#[repr(align(128))]
struct Tickets(AtomicU64);

#[derive(Default)]
pub struct Waiting {
    lanes: Lanes<Lane>,
    tickets: Tickets,
    /// Blocks that were handed over, and are empty again.
    spares: Mutex<Vec<BlockWriter>>,
}

impl Waiting {
    pub fn add_call(&self, call: Call) -> Drainer {
        self.add(Head::Call(call.header), |lane| lane.copy(call.payload))
    }

    /// Leaves `block` empty.
    pub fn add_block(&self, header: BlockHeader, calls: u64, block: &mut BlockWriter) -> Drainer {
        let spare = (block.bytes().len() >= LARGE_BYTES).then(|| lock(&self.spares).pop().unwrap_or_default());
        let drainer = self.add(Head::Block(header, calls), |lane| match spare {
            Some(spare) => Body::HandedOver(mem::replace(block, spare)),
            None => lane.copy(block.bytes()),
        });
        block.clear();
        drainer
    }

    fn add(&self, head: Head, body: impl FnOnce(&mut Lane) -> Body) -> Drainer {
        self.lanes.with_own(|lane| {
            let (before, body) = (lane.bytes, body(lane));
            lane.bytes += size_of::<Head>() + lane.bytes_of(&body).len();
            lane.records.push((self.tickets.0.fetch_add(1, Relaxed), head, body));
            match lane.bytes {
                LANE_BYTES.. => Drainer::Caller,
                LARGE_BYTES.. if before < LARGE_BYTES => Drainer::Helper,
                _ => Drainer::NextRecord,
            }
        })
    }

    pub fn is_held(&self) -> bool {
        self.lanes.is_any_held() || self.spares.try_lock().is_err()
    }

    /// True if a commit is due.
    pub fn drain(&self, stream: &mut Stream) -> io::Result<bool> {
        if !self.lanes.are_used() {
            return Ok(false);
        }
        let (lanes, mut is_due) = (self.lanes.take(), false);
        let mut records = Vec::from_iter(lanes.iter().flat_map(|lane| lane.records.iter().map(move |it| (it, lane))));
        // This sort merges the lanes, each of which is in order.
        records.sort_by_key(|((ticket, ..), _)| *ticket);
        for ((_, head, body), lane) in records {
            let payload = lane.bytes_of(body);
            let is_full = match *head {
                Head::Call(header) => {
                    stream.append_call(&header, &HashedRecord::new(&Record::Call(Call { header, payload })), 0)?
                }
                Head::Block(header, calls) => {
                    stream.append_block(&HashedRecord::new(&Record::Block(header, payload)), calls)
                }
            };
            // All lanes together can hold more than the journal takes at once.
            is_due |= is_full && stream.writer.try_commit(stream.writer.stream_size())?.is_some();
        }
        for (.., body) in lanes.into_iter().flat_map(|lane| lane.records) {
            if let Body::HandedOver(mut block) = body
                && let mut spares = lock(&self.spares)
                && spares.len() < MOST_SPARES
            {
                block.clear();
                spares.push(block);
            }
        }
        Ok(is_due)
    }
}
