//! A results file while its laps run.

use super::{
    clock::Clock,
    collector::{Collector, Findings, Message},
    cpu_times::CpuTimes,
    queries::{BatchQueries, QueryKind, Returns, quirks},
    tally::Tally,
};
use crate::{
    device::Device,
    error::{Error, Result},
    measure::{self, Cutting, LapPlan, New, Purpose, Sites, TimingMethod},
};
use std::{ops::Range, path::Path, time::Instant};
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    results::{Activity, Detail, Dropped, Entry, HostSpan, LapSummary, ResultsWriter, Run},
    schema::Spelling,
    trace::{Record, Trace},
};

/// Host spans of one kind that are closer than this count as one.
const SPAN_GAP: Nanos = Nanos(20_000);
const SPAN_BATCH: usize = 4096;

struct Lap {
    plan: LapPlan,
    method: Box<dyn TimingMethod>,
    clock: Clock,
}

pub struct Timing {
    collector: Collector,
    frames: FrameRange,
    /// None unless calls are measured by cuts.
    cutting: Option<Cutting>,
    lap: Option<Lap>,
    host_spans: Vec<HostSpan>,
    /// Until the first lap ends.
    cpu_times: Option<CpuTimes>,
}

impl Timing {
    pub fn new(device: &Device, path: &Path, run: &Run, cutting: Option<Cutting>, returns: Returns) -> Result<Self> {
        let writer = ResultsWriter::create_detailed(path, run).map_err(|error| Error::unwritable(path, error))?;
        let collector = Collector::start(device, writer, path, returns);
        Ok(Self {
            collector,
            frames: run.frames,
            cutting,
            lap: None,
            host_spans: Vec::new(),
            cpu_times: Some(CpuTimes::default()),
        })
    }

    pub fn write(&self, entry: Entry) -> Result {
        self.collector.send(Message::New(New::Entry(entry)))
    }

    pub fn write_detail(&self, detail: Detail) -> Result {
        self.collector.send(Message::New(New::Detail(detail)))
    }

    /// Makes all that was written safe from a crash, and says what the laps so far have found.
    pub fn settle(&self) -> Result<Tally> {
        self.collector.settle()
    }

    /// The device must be idle.
    pub fn begin_lap(&mut self, device: &Device, plan: LapPlan) -> Result {
        let (method, clock) =
            (measure::method(plan.level, plan.purpose, quirks(device), self.cutting.as_ref()), Clock::link(device)?);
        self.lap = Some(Lap { plan, method, clock });
        let earlier = self.cutting.as_ref().map(|cutting| cutting.weights.clone()).unwrap_or_default();
        self.collector.send(Message::BeginLap(plan.purpose, clock, earlier))
    }

    /// `executed` counts the measured action commands, by spelling.
    pub fn end_lap(&mut self, executed: &[u64]) -> Result<Dropped> {
        if let Some(mut cpu_times) = self.cpu_times.take() {
            self.write(cpu_times.take_entry())?;
        }
        let mut summary = None;
        if let Some(Lap { plan: LapPlan { purpose: Purpose::Measure(number), level, .. }, clock, .. }) = self.lap.take()
        {
            self.write_host_spans()?;
            let executed = Spelling::all().zip(executed).filter(|(_, count)| **count > 0);
            let executed = executed.map(|(spelling, &count)| (spelling.name().into(), count)).collect();
            let (wall, clock) = (clock.host(Instant::now()), clock.link);
            summary = Some(LapSummary { number, level, wall, clock, dropped: Dropped::default(), executed });
        }
        let is_measured = summary.is_some();
        let Findings { dropped, weights } = self.collector.end_lap(summary)?;
        if let Some(cutting) = self.cutting.as_mut().filter(|_| !weights.is_empty()) {
            cutting.weights = weights.into();
        }
        Ok(if is_measured { dropped } else { Dropped::default() })
    }

    /// How this lap measures a frame, if it does.
    pub fn method(&self, frame: FrameNumber) -> Option<(&dyn TimingMethod, QueryKind)> {
        let Lap { plan, method, .. } = self.lap.as_ref().filter(|_| self.frames.contains(frame))?;
        let kind = match plan.purpose {
            Purpose::Count => QueryKind::Statistics,
            Purpose::FindHang => QueryKind::Marks,
            Purpose::Search(_) | Purpose::WarmUp | Purpose::Measure(_) => QueryKind::Timestamp,
        };
        Some((&**method, kind))
    }

    /// Notes what the submitting thread did.
    pub fn host_span(&mut self, activity: Activity, frame: FrameNumber, time: Range<Instant>) {
        let is_kept = |lap: &&Lap| matches!(lap.plan.purpose, Purpose::Measure(_)) && self.frames.contains(frame);
        let Some(Lap { clock, .. }) = self.lap.as_ref().filter(is_kept) else { return };
        let (start, end) = (clock.host(time.start), clock.host(time.end));
        match self.host_spans.last_mut() {
            Some(last)
                if (last.activity, last.frame) == (activity, frame)
                    && start.0 <= last.start.0 + last.duration.0 + SPAN_GAP.0 =>
            {
                last.duration = Nanos(end.0 - last.start.0)
            }
            _ => self.host_spans.push(HostSpan { activity, frame, start, duration: Nanos(end.0 - start.0) }),
        }
    }

    fn write_host_spans(&mut self) -> Result {
        let spans = std::mem::take(&mut self.host_spans);
        self.write(Entry::HostSpans(spans))
    }

    pub fn note_cpu_times(&mut self, trace: &Trace, record: &Record, frame: FrameNumber) -> Result {
        let Some(cpu_times) = &mut self.cpu_times else { return Ok(()) };
        cpu_times.note(trace, record, Some(frame).filter(|&frame| self.frames.contains(frame)));
        if cpu_times.is_full() {
            let entry = cpu_times.take_entry();
            self.write(entry)?;
        }
        Ok(())
    }

    /// Hands a finished batch's queries to the collector, after the new `sites` that they may refer to. They ran
    /// within `window`.
    pub fn collect(&mut self, sites: &mut Sites, queries: BatchQueries, window: Range<Instant>) -> Result {
        if self.lap.is_none() {
            return Ok(());
        }
        if self.host_spans.len() >= SPAN_BATCH {
            self.write_host_spans()?;
        }
        sites.take_new().into_iter().try_for_each(|new| self.collector.send(Message::New(new)))?;
        if queries.is_empty() { Ok(()) } else { self.collector.send(Message::Queries(queries, window)) }
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result {
        self.collector.finish()
    }
}
