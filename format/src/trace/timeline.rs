//! The frames of a trace as they were recorded: when each ended, what it loaded, and which the user marked.

use super::{Census, Cue, FrameRule, Record, Trace};
use crate::{
    FrameChoice, FrameNumber, FrameRange, Nanos, ReadError, ThreadId,
    schema::{HandleKind, role::Role},
};
use rustc_hash::FxHashMap;
use std::time::Duration;

/// Loading has ended once this share of it is done, and no frame loads for [`QUIET_FRAMES`].
const LOADED: f64 = 0.9;
const QUIET_FRAMES: usize = 3;
/// In which the usual load is looked for.
const PARTS: usize = 8;
/// What a frame may make and upload beyond twice the usual amount, and still not load.
const SPARE: Load = [2, 1 << 20];

/// The memory, images, buffers and pipelines that are made, and the bytes that are written.
type Load = [u64; 2];

#[derive(Clone, Copy, Default)]
struct Frame {
    end: Nanos,
    load: Load,
}

#[derive(Clone, Default)]
pub struct Timeline {
    begin: Nanos,
    frames: Vec<Frame>,
    marks: Vec<FrameNumber>,
}

/// A timeline by one rule, while the trace is read.
#[derive(Default)]
struct Drawn {
    timeline: Timeline,
    load: Load,
}

impl Drawn {
    fn end_frame(&mut self, end: Nanos) {
        let end = self.timeline.frames.last().map_or(end, |last| end.max(last.end));
        self.timeline.frames.push(Frame { end, load: std::mem::take(&mut self.load) });
    }

    fn extend_frame(&mut self, end: Nanos) {
        self.timeline.frames.last_mut().into_iter().for_each(|last| last.end = last.end.max(end));
    }
}

#[derive(Default)]
struct Reader {
    by_marks: Drawn,
    by_submissions: Drawn,
    begin: Option<Nanos>,
    /// The start of each thread's call that was recorded before it ran, and whether it is a wait.
    running: FxHashMap<ThreadId, (Nanos, bool)>,
}

impl Reader {
    fn both(&mut self) -> [&mut Drawn; 2] {
        [&mut self.by_marks, &mut self.by_submissions]
    }

    fn record(&mut self, record: &Record) {
        match record {
            Record::Call(call) => {
                use HandleKind::{Buffer, DeviceMemory, Image, Pipeline, ShaderEXT};
                let (header, role) = (call.header, call.header.spelling.command().role());
                let end = Nanos(header.start.0.saturating_add(header.outcome.map_or(0, |outcome| outcome.duration.0)));
                self.begin.get_or_insert(header.start);
                if header.outcome.is_none() {
                    self.running.insert(header.thread, (header.start, matches!(role, Role::Wait(_))));
                }
                match role {
                    Role::Create(Buffer | DeviceMemory | Image | Pipeline | ShaderEXT) => {
                        self.both().into_iter().for_each(|drawn| drawn.load[0] += 1)
                    }
                    Role::Submit => self.by_submissions.end_frame(end),
                    // Where each submission is a frame, the wait for it belongs to it.
                    Role::Wait(_) => self.by_submissions.extend_frame(end),
                    _ => {}
                }
                if header.ends_frame {
                    self.by_marks.end_frame(end);
                }
            }
            Record::Returned(thread, outcome) => {
                if let Some((start, true)) = self.running.remove(thread) {
                    self.by_submissions.extend_frame(Nanos(start.0.saturating_add(outcome.duration.0)));
                }
            }
            Record::MemoryWrite(write) => {
                self.both().into_iter().for_each(|drawn| drawn.load[1] += write.bytes.len() as u64)
            }
            Record::Note(note) => match Cue::of(note) {
                Some(Cue::FramesBegin) => *self = Self::default(),
                Some(Cue::Mark) => {
                    for Drawn { timeline, .. } in self.both() {
                        timeline.marks.push(FrameNumber(timeline.frames.len() as u32 + 1));
                    }
                }
                _ => {}
            },
            Record::Block(..) => {}
        }
    }
}

impl Timeline {
    /// Reads the whole trace, and takes its census on the way.
    pub fn take(trace: &Trace) -> Result<(Self, Census), ReadError> {
        let (mut reader, mut census, mut records) = (Reader::default(), Census::default(), trace.records());
        while let Some(record) = records.read()? {
            reader.record(&record);
            census.add(trace, &record).map_err(|reason| records.damage(reason))?;
        }
        let drawn = if census.frame_rule() == FrameRule::Marks { reader.by_marks } else { reader.by_submissions };
        let mut timeline = Self { begin: reader.begin.unwrap_or_default(), ..drawn.timeline };
        timeline.frames.truncate(census.frames() as usize);
        timeline.marks.retain(|mark| mark.0 <= census.frames());
        Ok((timeline, census))
    }

    /// When the first frame began, and when the last ended.
    pub fn times(&self) -> [Nanos; 2] {
        [self.begin, self.frames.last().map_or(self.begin, |last| last.end)]
    }

    /// Each frame, with when it ended and how long it took.
    pub fn frames(&self) -> impl Iterator<Item = (FrameNumber, Nanos, Nanos)> {
        let starts = [self.begin].into_iter().chain(self.frames.iter().map(|frame| frame.end));
        let timed = (1..).map(FrameNumber).zip(&self.frames).zip(starts);
        timed.map(|((number, frame), start)| (number, frame.end, Nanos(frame.end.0.saturating_sub(start.0))))
    }

    pub fn marks(&self) -> &[FrameNumber] {
        &self.marks
    }

    /// The last frame that makes or uploads far more than the usual one, leaving aside a little that comes later.
    pub fn loading_ends(&self) -> Option<FrameNumber> {
        let excess = [0, 1].map(|kind| {
            // What comes in most parts of the run is its usual work, even if only some frames do it.
            let later = self.frames.get(1..).unwrap_or_default();
            let parts = later.chunks(later.len().div_ceil(PARTS).max(1));
            let mut peaks: Vec<_> = parts.filter_map(|part| part.iter().map(|frame| frame.load[kind]).max()).collect();
            peaks.sort_unstable();
            let allowed = peaks.get(peaks.len() / 4).map_or(u64::MAX, |usual| usual.saturating_mul(2) + SPARE[kind]);
            Vec::from_iter(self.frames.iter().map(|frame| frame.load[kind].saturating_sub(allowed)))
        });
        let mostly_done = |excess: &Vec<u64>| {
            let (all, mut so_far) = (excess.iter().sum::<u64>(), 0);
            excess.iter().position(|one| {
                so_far += one;
                so_far > 0 && so_far as f64 >= all as f64 * LOADED
            })
        };
        let mut last = excess.iter().filter_map(mostly_done).max()?;
        let loads = |at: &usize| excess.iter().any(|excess| excess.get(*at).is_some_and(|&one| one > 0));
        while let Some(next) = (last + 1..=last + QUIET_FRAMES).find(loads) {
            last = next;
        }
        Some(FrameNumber(last as u32 + 1))
    }

    /// The frame that was being recorded at `time`, if any ended then or later.
    fn frame_at(&self, time: Duration) -> Option<FrameNumber> {
        let at = self.frames.partition_point(|frame| u128::from(frame.end.0) < time.as_nanos());
        (at < self.frames.len()).then_some(FrameNumber(at as u32 + 1))
    }

    /// The frames that `choice` names, or else what the trace lacks for that: `has no marks`. None for a choice that
    /// needs a replay.
    pub fn find(&self, choice: FrameChoice) -> Option<Result<FrameRange, String>> {
        let (last, [begin, end]) =
            (FrameNumber(self.frames.len() as u32), self.times().map(|time| Duration::from_nanos(time.0)));
        let outside = || format!("was recorded from {:.3} s to {:.3} s", begin.as_secs_f64(), end.as_secs_f64());
        Some(match choice {
            FrameChoice::Numbers(range) => Ok(range),
            FrameChoice::Measured(_) => return None,
            _ if self.frames.is_empty() => Err("has no frames".into()),
            FrameChoice::Times { from, to } => (self.frame_at(from).filter(|_| to.is_none_or(|to| to >= begin)))
                .map(|first| FrameRange { first, last: to.and_then(|to| self.frame_at(to)).unwrap_or(last) })
                .ok_or_else(outside),
            FrameChoice::Last(count) => {
                Ok(FrameRange { first: FrameNumber(last.0.saturating_sub(count.get()) + 1), last })
            }
            FrameChoice::LastTime(length) => {
                Ok(FrameRange { first: self.frame_at(end.saturating_sub(length)).unwrap_or(last), last })
            }
            FrameChoice::Mark(number) => {
                let mark = number.map_or(self.marks.last(), |number| self.marks.get(number.get() as usize - 1));
                mark.map(|&frame| FrameRange { first: frame, last: frame }).ok_or_else(|| match self.marks.len() {
                    0 => "has no marks; SIGUSR1 to \"vklap record\" sets one".into(),
                    count => format!("has only {count} of them"),
                })
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A frame ends every 100 ms, from 1 s on. Each makes that many resources.
    fn timeline(made: &[u64]) -> Timeline {
        let frame = |(at, &made): (u64, &u64)| Frame { end: Nanos(at * 100_000_000), load: [made, 4096] };
        Timeline {
            begin: Nanos(500_000_000),
            frames: (10..).zip(made).map(frame).collect(),
            marks: [2, 7].map(FrameNumber).into(),
        }
    }

    #[test]
    fn frames_are_found_by_time_from_the_end_and_by_mark() {
        let find =
            |choice: &str| timeline(&[0; 10]).find(choice.parse().unwrap()).unwrap().map(|range| range.to_string());
        let choices = [
            "1.15s-1.35s",
            "0s-1s",
            "1.75s-",
            "1.75s-9s",
            "1.21s",
            "last",
            "last:3",
            "last:99",
            "last:250ms",
            "mark",
            "mark:1",
        ];
        let ranges = ["3-5", "1-1", "9-10", "9-10", "4-4", "10-10", "8-10", "1-10", "8-10", "7-7", "2-2"];
        assert_eq!(choices.map(|choice| find(choice).unwrap()), ranges);
        for outside in ["2s-3s", "0s-0.4s"] {
            assert_eq!(find(outside).unwrap_err(), "was recorded from 0.500 s to 1.900 s");
        }
        assert_eq!(find("mark:3").unwrap_err(), "has only 2 of them");
    }

    #[test]
    fn loading_ends_with_the_last_of_its_bulk_and_a_little_streaming_does_not_count() {
        let ends = |made: &[u64]| timeline(&[made, &[1; 30]].concat()).loading_ends().map(|frame| frame.0);
        assert_eq!(ends(&[]), None);
        assert_eq!(ends(&[40]), Some(1));
        assert_eq!(timeline(&[&[40], &[0, 0, 0, 9].repeat(20)[..]].concat()).loading_ends(), Some(FrameNumber(1)));
        assert_eq!(ends(&[40, 1, 1, 1, 1, 1, 300, 200, 1, 9, 1, 1, 1, 1, 1, 12]), Some(10));
    }
}
