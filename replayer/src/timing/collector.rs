//! The thread that reads the queries of finished batches, judges them, and writes the results file.

use super::{
    Purpose,
    clock::{Clock, Ticks},
    sheet::{HostReset, Readings, Sheet, Slots, Spent},
};
use crate::{
    device::Device,
    error::{Error, Fault, Result},
};
use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::Instant,
};
use vklap_format::{
    Nanos,
    results::{Counters, Dropped, Entry, ExecutionId, LapSummary, ResultsWriter, Sample, SiteId},
};

/// Enough that the submitting thread never waits here in practice, while memory stays bounded.
const BACKLOG: usize = 1024;

pub enum Message {
    Entry(Entry),
    BeginLap(Purpose, Clock),
    Sheet(Sheet, Range<Instant>),
    EndLap(Option<LapSummary>, mpsc::Sender<Dropped>),
}

pub struct Collector {
    path: PathBuf,
    inbox: Option<mpsc::SyncSender<Message>>,
    thread: std::cell::Cell<Option<JoinHandle<io::Result<()>>>>,
}

/// Turns one batch's timestamps into times on the host's clock.
struct Judge {
    clock: Clock,
    bits: u32,
    /// When the batch was submitted, on both clocks.
    submitted: Nanos,
    submitted_ticks: Ticks,
    /// No stamp of the batch can be later than this after its submission, if the clocks agree.
    longest: i64,
    slack: i64,
}

impl Judge {
    fn new(clock: Clock, bits: u32, window: Range<Nanos>, first: Option<Ticks>) -> Self {
        let open = (window.end.0 - window.start.0) as i64;
        let slack = open / 8 + clock.link.uncertainty.0 as i64 + 1_000_000;
        let mut judge = Self {
            clock,
            bits,
            submitted: window.start,
            submitted_ticks: clock.expected(window.start),
            longest: open + slack,
            slack,
        };
        // After a jump or long drift the link no longer holds, and the batch is placed at its submission.
        if let Some(first) = first.filter(|&first| judge.offset(first).is_none()) {
            judge.submitted_ticks = first;
        }
        judge
    }

    fn offset(&self, ticks: Ticks) -> Option<i64> {
        Some(self.clock.nanos(ticks.since(self.submitted_ticks, self.bits)))
            .filter(|offset| (-self.slack..=self.longest).contains(offset))
    }

    /// The start and duration of a span, or the counter of the reason to drop it. Under multiview each stamp has a
    /// value for each view, of which all but the first may be zero, and the views' times add up.
    fn span<'d>(
        &self,
        begin: &[Option<Ticks>],
        end: &[Option<Ticks>],
        dropped: &'d mut Dropped,
    ) -> Result<(Nanos, Nanos), &'d mut u64> {
        let (Some(first), Some(last)) = (begin[0], end[0]) else { return Err(&mut dropped.unavailable) };
        if first.0 == 0 || last.0 == 0 {
            return Err(&mut dropped.zero);
        }
        let views = if begin.len() == end.len() { begin.len() } else { 1 };
        let pairs =
            begin.iter().zip(end).take(views).filter_map(|(begin, end)| Some((*end)?.since((*begin)?, self.bits)));
        let duration = self.clock.nanos(pairs.fold(0, i64::saturating_add));
        match (self.offset(first), self.offset(last)) {
            (Some(_), Some(_)) if duration < 0 => Err(&mut dropped.reversed),
            (Some(offset), Some(_)) => {
                Ok((Nanos(self.submitted.0.saturating_add_signed(offset)), Nanos(duration as u64)))
            }
            _ => Err(&mut dropped.clock_jump),
        }
    }
}

struct Gathering {
    writer: ResultsWriter,
    purpose: Purpose,
    clock: Option<Clock>,
    executions: u32,
    dropped: Dropped,
    counters: BTreeMap<SiteId, Counters>,
}

impl Gathering {
    fn add_times(&mut self, sheet: &mut Sheet, readings: &Readings, window: Range<Instant>) -> io::Result<()> {
        let Some(clock) = self.clock else { return Ok(()) };
        let ticks = |slot| readings.get(slot).map(|values| Ticks(values[0]));
        let judge = Judge::new(
            clock,
            sheet.valid_bits,
            clock.host(window.start)..clock.host(window.end),
            ticks(0).filter(|first| first.0 != 0),
        );
        let (mut samples, mut values) = (Vec::with_capacity(sheet.spans.len()), Vec::new());
        if !sheet.is_usable {
            self.dropped.no_timestamps += sheet.spans.drain(..).len() as u64;
        }
        for span in &sheet.spans {
            values.clear();
            values.extend(
                [span.begin, span.end].into_iter().flat_map(|Slots { first, count }| first..first + count).map(ticks),
            );
            let (begin, end) = values.split_at(span.begin.count as usize);
            let execution = ExecutionId(self.executions + span.execution);
            match judge.span(begin, end, &mut self.dropped) {
                Ok((start, duration)) => {
                    samples.push(Sample { site: span.site, execution, index: span.index, start, duration })
                }
                Err(reason) => *reason += 1,
            }
        }
        samples.sort_by_key(|sample| sample.execution);
        self.executions += sheet.executions.len() as u32;
        self.writer.write(&Entry::Executions(std::mem::take(&mut sheet.executions)))?;
        self.writer.write(&Entry::Samples(samples))
    }

    fn add_counts(&mut self, sheet: &Sheet, readings: &Readings) {
        for span in sheet.spans.iter().filter(|span| readings.get(span.begin.first).is_some()) {
            let zero = Counters {
                site: span.site,
                executions: 0,
                vertices: 0,
                primitives: 0,
                vertex_invocations: 0,
                fragment_invocations: 0,
                compute_invocations: 0,
            };
            let sum = self.counters.entry(span.site).or_insert(zero);
            sum.executions += 1;
            for values in (span.begin.first..span.begin.first + span.begin.count).filter_map(|slot| readings.get(slot))
            {
                let sums = [
                    &mut sum.vertices,
                    &mut sum.primitives,
                    &mut sum.vertex_invocations,
                    &mut sum.fragment_invocations,
                    &mut sum.compute_invocations,
                ];
                sums.into_iter().zip(values).for_each(|(sum, &value)| *sum = sum.saturating_add(value));
            }
        }
    }

    fn end_lap(&mut self, summary: Option<LapSummary>) -> io::Result<()> {
        if !self.counters.is_empty() {
            self.writer.write(&Entry::Counters(std::mem::take(&mut self.counters).into_values().collect()))?;
        }
        match summary {
            Some(summary) => self.writer.write(&Entry::LapEnd(LapSummary { dropped: self.dropped, ..summary })),
            None => Ok(()),
        }
    }
}

impl Collector {
    pub fn start(device: &Device, writer: ResultsWriter, path: &Path, spent: mpsc::Sender<Spent>) -> Self {
        let (raw, reset) = (device.raw.clone(), HostReset::of(device));
        let (inbox, messages) = mpsc::sync_channel(BACKLOG);
        let thread = thread::spawn(move || {
            let mut lap = Gathering {
                writer,
                purpose: Purpose::WarmUp,
                clock: None,
                executions: 0,
                dropped: Dropped::default(),
                counters: BTreeMap::new(),
            };
            for message in messages {
                match message {
                    Message::Entry(entry) => lap.writer.write(&entry)?,
                    Message::BeginLap(purpose, clock) => {
                        (lap.purpose, lap.clock, lap.executions, lap.dropped) =
                            (purpose, Some(clock), 0, Dropped::default())
                    }
                    Message::Sheet(mut sheet, window) => {
                        let readings = sheet.read(&raw);
                        match lap.purpose {
                            Purpose::WarmUp => {}
                            Purpose::Measure(_) => lap.add_times(&mut sheet, &readings, window)?,
                            Purpose::Count => lap.add_counts(&sheet, &readings),
                        }
                        sheet.spend(reset, &spent);
                    }
                    Message::EndLap(summary, reply) => {
                        lap.end_lap(summary)?;
                        let _ = reply.send(lap.dropped);
                    }
                }
            }
            lap.writer.finish()
        });
        Self { path: path.into(), inbox: Some(inbox), thread: Some(thread).into() }
    }

    /// Waits for the thread, which has been told to stop or has stopped for a reason.
    fn join(&self) -> Result {
        let ended = self
            .thread
            .take()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(Err(io::Error::other("its writer has stopped")));
        ended.map_err(|error| Fault::from(Error::unwritable(&self.path, error)))
    }

    pub fn send(&self, message: Message) -> Result {
        if self.inbox.as_ref().is_some_and(|inbox| inbox.send(message).is_ok()) { Ok(()) } else { self.join() }
    }

    /// Returns once the lap is in the file.
    pub fn end_lap(&self, summary: Option<LapSummary>) -> Result<Dropped> {
        let (reply, answer) = mpsc::channel();
        self.send(Message::EndLap(summary, reply))?;
        answer.recv().or_else(|_| self.join().map(|()| Dropped::default()))
    }

    pub fn finish(&mut self) -> Result {
        self.inbox = None;
        self.join()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRAP: u64 = 1 << 36;

    /// A span of a batch that was submitted 100 ticks before a 36-bit clock wraps, and seen finished 1 ms later.
    fn judged(begin: &[u64], end: &[u64]) -> Result<(u64, u64), Dropped> {
        let judge = Judge::new(Clock::fixed(Ticks(WRAP - 100), 52.08), 36, Nanos(0)..Nanos(1_000_000), None);
        let [begin, end] =
            [begin, end].map(|values| values.iter().map(|&v| (v != u64::MAX).then_some(Ticks(v))).collect::<Vec<_>>());
        let mut dropped = Dropped::default();
        judge
            .span(&begin, &end, &mut dropped)
            .map(|(start, duration)| (start.0, duration.0))
            .map_err(|count| *count += 1)
            .map_err(|()| dropped)
    }

    #[test]
    fn a_span_across_the_wrap_has_its_true_length() {
        assert_eq!(judged(&[WRAP - 50], &[950]), Ok((2604, 52_080)));
    }

    #[test]
    fn the_times_of_views_add_up() {
        assert_eq!(judged(&[100, 0], &[200, 0]), Ok((10_416, 5208)));
        assert_eq!(judged(&[100, 300], &[200, 400]), Ok((10_416, 10_416)));
    }

    #[test]
    fn each_bad_sample_is_counted_under_its_reason() {
        let none = Dropped::default();
        assert_eq!(judged(&[5], &[u64::MAX]), Err(Dropped { unavailable: 1, ..none }));
        assert_eq!(judged(&[0], &[5]), Err(Dropped { zero: 1, ..none }));
        assert_eq!(judged(&[9], &[5]), Err(Dropped { reversed: 1, ..none }));
        assert_eq!(judged(&[5], &[5_000_000]), Err(Dropped { clock_jump: 1, ..none }));
    }
}
