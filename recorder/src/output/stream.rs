//! The records of a trace in their order, the frames that they make, and where `--stop-after` ends them.

use super::{marks::MarkRequests, protocol::Totals};
use crate::os::disk;
use std::{io, num::NonZeroU32};
use vklap_format::trace::{CallHeader, Checkpoint, Cue, HashedRecord, Record, TraceWriter};

/// With `--stop-after`, how many submissions a program that could present gets to open its window in.
const SUBMISSIONS_BEFORE_A_WINDOW: u32 = 1000;
/// With less room than this on the disk, the journal would take what the trace needs.
const ROOM_FOR_A_JOURNAL: u64 = 64 << 20;
const BYTES_BETWEEN_ROOM_CHECKS: u64 = 4 << 20;

/// How sure it is that the program marks its frames, rather than each submission being one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marking {
    #[default]
    Impossible,
    Possible,
    Expected,
}

pub struct Stream {
    pub writer: TraceWriter,
    last_frame: Option<u32>,
    calls: u64,
    marks: u32,
    submissions: u32,
    /// The timed commands that were submitted.
    work: u64,
    marking: Marking,
    /// The size of the stream at which to look at the disk again.
    next_room_check: u64,
    /// Where `--stop-after` ends the trace if it turns out to have no marks.
    provisional_end: Option<(Checkpoint, Totals)>,
    requests: Option<MarkRequests>,
    is_over: bool,
}

impl Stream {
    pub fn new(writer: TraceWriter, stop_after: Option<NonZeroU32>) -> Self {
        Self {
            writer,
            last_frame: stop_after.map(u32::from),
            calls: 0,
            marks: 0,
            submissions: 0,
            work: 0,
            marking: Marking::default(),
            next_room_check: 0,
            provisional_end: None,
            requests: MarkRequests::open(),
            is_over: false,
        }
    }

    pub fn check_room(&mut self) -> io::Result<()> {
        if self.writer.stream_size() >= self.next_room_check {
            self.next_room_check = self.writer.stream_size() + BYTES_BETWEEN_ROOM_CHECKS;
            if disk::room_beside(self.writer.file()).is_some_and(|room| room < ROOM_FOR_A_JOURNAL) {
                self.next_room_check = u64::MAX;
                return self.writer.drop_journal();
            }
        }
        Ok(())
    }

    pub fn expect_marks(&mut self, marking: Marking) {
        self.marking = self.marking.max(marking);
    }

    /// True if a commit is due.
    pub fn append_block(&mut self, block: &HashedRecord, calls: u64) -> bool {
        self.calls += calls;
        self.writer.append(block)
    }

    /// The same for a call, which is left out if it comes after the last frame. `work` counts the timed commands that
    /// it submits.
    pub fn append_call(&mut self, header: &CallHeader, call: &HashedRecord, work: u64) -> io::Result<bool> {
        let (is_submit, is_mark) = (header.spelling.command().is_submit(), header.ends_frame);
        // A frame that is one submission lasts until the next, so that its wait and its output are kept.
        if is_submit
            && !is_mark
            && self.marks == 0
            && let Some(beyond) = self.last_frame.and_then(|last| self.submissions.checked_sub(last))
        {
            if beyond == 0 {
                self.provisional_end = Some((self.writer.checkpoint()?, self.totals()));
            }
            if self.marking == Marking::Impossible
                || (self.marking == Marking::Possible && beyond >= SUBMISSIONS_BEFORE_A_WINDOW)
            {
                self.is_over = true;
                return Ok(false);
            }
        }
        if (is_submit || is_mark) && self.requests.as_mut().is_some_and(MarkRequests::has_new) {
            // The call's own append says whether a commit is due.
            let _ = self.writer.append(&HashedRecord::new(&Record::Note(Cue::Mark.note())));
        }
        self.work += work;
        self.calls += 1;
        self.submissions += u32::from(is_submit);
        self.marks += u32::from(is_mark);
        self.is_over = is_mark && Some(self.marks) == self.last_frame;
        Ok(self.writer.append(call))
    }

    /// Whether it has all the frames that `--stop-after` asks for.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    fn totals(&self) -> Totals {
        let frames = if self.marks > 0 { self.marks } else { self.submissions };
        Totals { frames, calls: self.calls, work: self.work + u64::from(self.submissions) }
    }

    /// `is_alone` says that the process's other threads are gone.
    pub fn finish(self, is_alone: bool) -> io::Result<Totals> {
        let (end, earlier) = self.provisional_end.filter(|_| self.marks == 0).unzip();
        let totals = earlier.unwrap_or(self.totals());
        match end {
            _ if is_alone => self.writer.finish_alone(end),
            Some(end) => self.writer.finish_at(end),
            None => self.writer.finish(),
        }
        .map(|()| totals)
    }
}
