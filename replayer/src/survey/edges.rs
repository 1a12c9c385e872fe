//! Between which records a range of frames can be played by itself.

use super::ids::RecordNumber;
use rangemap::RangeSet;
use std::time::Duration;
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    schema::{
        Command,
        role::{Role, SwapchainCall},
    },
    trace::{Cue, Expected, FrameRule, Note, Place, Record},
};

/// A call that submits or presents.
#[derive(Clone, Copy)]
struct Handover {
    record: RecordNumber,
    is_submit: bool,
    is_mark: bool,
    start: Nanos,
    /// The record after the last that waits for it, signals to it or tells its output, before the next handover.
    settled: RecordNumber,
}

/// The records that play a range of frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// No work is stalled here. It is at or before `first_frame`, unless nothing but the host has acted in between.
    pub start: RecordNumber,
    /// Where the first of the frames begins.
    pub first_frame: RecordNumber,
    /// Where the last of them has settled, and where no work is stalled after that. None for the end of the trace.
    pub last_frame: Option<RecordNumber>,
    pub end: Option<RecordNumber>,
}

#[derive(Default)]
pub struct Edges {
    handovers: Vec<Handover>,
    /// Where a trimmed trace's frames begin and end.
    begin: RecordNumber,
    end: Option<RecordNumber>,
    /// When the first frame did.
    began: Option<Nanos>,
    /// The first record that changes what only the device can give back.
    first_effect: Option<RecordNumber>,
    pub stalls: RangeSet<RecordNumber>,
    /// The record after the last.
    pub past_all: RecordNumber,
}

impl Edges {
    pub fn see(&mut self, number: RecordNumber, record: &Record) {
        self.past_all = number.next();
        let settles = match record {
            Record::Call(call) => {
                let (header, command) = (call.header, call.header.spelling.command());
                self.began.get_or_insert(header.start);
                let (role, is_submit) = (command.role(), command.is_submit());
                if is_submit || header.ends_frame || role == Role::Swapchain(SwapchainCall::Present) {
                    let (is_mark, start) = (header.ends_frame, header.start);
                    self.handovers.push(Handover { record: number, is_submit, is_mark, start, settled: number.next() });
                }
                if is_submit
                    || role == Role::BindSparse
                    || (role == Role::HostWrite && command != Command::ResetQueryPool)
                {
                    self.first_effect.get_or_insert(number);
                }
                matches!(role, Role::Wait(_) | Role::Poll(_) | Role::SignalSemaphore)
                    || command == Command::CopyImageToMemory
            }
            Record::Returned(..) => self.handovers.last().is_some_and(|last| last.settled == number),
            Record::Note(Note::Expected(Expected { place: Place::Memory { .. }, .. })) => true,
            Record::Note(note) => {
                match Cue::of(note) {
                    Some(Cue::FramesBegin) => (self.begin, self.end, self.began) = (number.next(), None, None),
                    Some(Cue::FramesEnd) => _ = self.end.get_or_insert(number),
                    _ => {}
                }
                false
            }
            Record::Block(..) | Record::MemoryWrite(_) => false,
        };
        if let Some(last) = self.handovers.last_mut().filter(|_| settles) {
            last.settled = number.next();
        }
    }

    /// The calls that end each frame.
    fn ends(&self, rule: FrameRule) -> impl Iterator<Item = &Handover> {
        self.handovers.iter().filter(move |one| {
            let is_framed = one.record >= self.begin && self.end.is_none_or(|end| one.record < end);
            is_framed && if rule == FrameRule::Marks { one.is_mark } else { one.is_submit }
        })
    }

    /// The first handover at or after `record`.
    fn handover_from(&self, record: RecordNumber) -> Option<RecordNumber> {
        self.handovers.get(self.handovers.partition_point(|one| one.record < record)).map(|one| one.record)
    }

    fn last_before(&self, record: RecordNumber) -> Option<&Handover> {
        self.handovers[..self.handovers.partition_point(|one| one.record < record)].last()
    }

    /// The last call before `record` that submits or presents.
    pub fn handover_before(&self, record: RecordNumber) -> Option<RecordNumber> {
        self.last_before(record).map(|one| one.record)
    }

    /// Whether anything is submitted or presented from `start` to before `end`.
    pub fn hands_over(&self, start: RecordNumber, end: Option<RecordNumber>) -> bool {
        self.handover_from(start).is_some_and(|next| end.is_none_or(|end| next < end))
    }

    /// Whether the device has done anything before `record`.
    pub fn has_effects_before(&self, record: RecordNumber) -> bool {
        self.first_effect.is_some_and(|first| first < record)
    }

    /// From the first frame's end to the last one's, while they were recorded.
    pub fn recorded_time(&self, rule: FrameRule) -> Nanos {
        let mut starts = self.ends(rule).map(|end| end.start.0);
        let first = starts.next().unwrap_or(0);
        Nanos(starts.last().unwrap_or(0).saturating_sub(first))
    }

    /// Whether `frame` and the one before it were recorded within `time`.
    pub fn follows_within(&self, rule: FrameRule, frame: FrameNumber, time: Duration) -> bool {
        let mut ends = [self.began].into_iter().flatten().chain(self.ends(rule).map(|end| end.start));
        let before = frame.0.checked_sub(2).and_then(|skipped| ends.nth(skipped as usize));
        before.zip(ends.nth(1)).is_some_and(|(before, end)| end.0.saturating_sub(before.0) <= Nanos::from(time).0)
    }

    /// The last place up to `record` where the queues can be drained.
    fn drained_before(&self, record: RecordNumber) -> RecordNumber {
        self.stalls.get(&record).map_or(record, |stall| RecordNumber(stall.start.0 - 1))
    }

    /// `frames` are among those of the trace. What follows the last frame's end belongs to it if the trace `is_complete`.
    pub fn span(&self, rule: FrameRule, frames: FrameRange, is_complete: bool) -> Span {
        let end_of = |frame: u32| self.ends(rule).nth(frame.checked_sub(1)? as usize);
        // Where each submission is a frame, the wait for it belongs to it.
        let first_frame = end_of(frames.first.0 - 1).map_or(self.begin, |before| match rule {
            FrameRule::Marks => before.record.next(),
            FrameRule::Submissions => before.settled,
        });
        let start = match self.stalls.get(&first_frame) {
            Some(stall) if !self.hands_over(first_frame, Some(stall.end)) => stall.end,
            _ => self.drained_before(first_frame),
        };
        let first_frame = first_frame.max(start);
        if is_complete && end_of(frames.last.0.saturating_add(1)).is_none() {
            return Span { start, first_frame, last_frame: self.end, end: None };
        }
        let last_frame = end_of(frames.last.0).map_or(first_frame, |last| last.settled);
        let mut end = last_frame;
        while let Some(stall) = self.stalls.get(&end) {
            end = self.last_before(stall.end).map_or(stall.end, |last| last.settled.max(stall.end));
        }
        Span { start, first_frame, last_frame: Some(last_frame), end: Some(end) }
    }

    /// The first record that involves the device.
    pub fn first_work(&self) -> Option<RecordNumber> {
        self.first_effect.into_iter().chain(self.handover_from(RecordNumber(0))).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vklap_format::{
        ThreadId,
        schema::Spelling,
        trace::{Call, CallHeader},
    };

    /// A letter is a call, 50 ms after the one before. Dots only let time pass.
    fn edges(calls: &str, stalls: &[(u64, u64)]) -> Edges {
        let mut edges = Edges::default();
        for (number, (place, letter)) in (0..).zip((0..).zip(calls.chars()).filter(|&(_, letter)| letter != '.')) {
            let name = match letter {
                's' => "vkQueueSubmit",
                'p' => "vkQueuePresentKHR",
                'w' => "vkWaitForFences",
                _ => "vkCreateBuffer",
            };
            let (spelling, start) = (Spelling::named(name).unwrap(), Nanos(place * 50_000_000));
            let header = CallHeader { spelling, thread: ThreadId(0), start, outcome: None, ends_frame: letter == 'p' };
            edges.see(RecordNumber(number), &Record::Call(Call { header, payload: &[] }));
        }
        edges.stalls = stalls.iter().map(|&(wait, signal)| RecordNumber(wait + 1)..RecordNumber(signal + 1)).collect();
        edges
    }

    fn span(edges: &Edges, rule: FrameRule, frames: &str) -> (u64, Option<u64>) {
        let Span { start, end, .. } = edges.span(rule, frames.parse().unwrap(), true);
        (start.0, end.map(|end| end.0))
    }

    #[test]
    fn a_span_has_the_wait_for_its_last_frame_and_nothing_of_the_next() {
        let submissions = edges("cswcswcsw", &[]);
        let spans = ["1", "2", "2-3"].map(|frames| span(&submissions, FrameRule::Submissions, frames));
        assert_eq!(spans, [(0, Some(3)), (3, Some(6)), (3, None)]);
        assert_eq!(span(&edges("spwcspwcsp", &[]), FrameRule::Marks, "2"), (2, Some(7)));
    }

    #[test]
    fn a_span_neither_begins_nor_ends_where_work_is_stalled() {
        // The second submission waits for the third, and the fourth for the host.
        let edges = edges("swsswscws", &[(2, 3), (5, 6)]);
        let spans = ["2", "3", "4"].map(|frames| span(&edges, FrameRule::Submissions, frames));
        assert_eq!(spans, [(2, Some(5)), (2, Some(5)), (5, Some(8))]);
    }

    #[test]
    fn only_a_quick_frame_serves_as_a_run_up() {
        let edges = edges("c.........pppp.........ppp", &[]);
        let is_quick =
            |frame: &u32| edges.follows_within(FrameRule::Marks, FrameNumber(*frame), Duration::from_millis(250));
        assert_eq!(Vec::from_iter((1..=7).filter(is_quick)), [3, 4, 7]);
    }
}
