//! From timestamps to the results file.
//!
//! - `stamper`, `sheet`: a batch's queries and what they stand for.
//! - `sites`, `labels`, `bound`: what is being timed, in terms that hold across laps.
//! - `clock`: ticks to nanoseconds on the host's clock.
//! - `collector`: the thread that reads finished queries and writes the file.
//! - `cpu_times`: the recording's own call times, copied over.
//! - `self_test`: which level reads true on this device, and what an empty pair costs.

mod bound;
mod clock;
mod collector;
mod cpu_times;
mod labels;
pub mod self_test;
mod sheet;
mod sites;
mod stamper;

pub use bound::Bound;
pub use labels::Labels;
pub use sheet::Sheet;
pub use sites::SiteKey;
pub use stamper::{Mark, Stamper};

use crate::{device::Device, error::Result};
use clock::Clock;
use collector::{Collector, Message};
use cpu_times::CpuTimes;
use serde::{Deserialize, Serialize};
use sheet::QueryPools;
use sites::Sites;
use std::{ops::Range, path::Path, time::Instant};
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    results::{Activity, Dropped, Entry, HostSpan, LapSummary, Level, QueueId, ResultsWriter, Run},
    schema::Spelling,
    trace::{Record, Trace},
};

/// Host spans of one kind that are closer than this count as one.
const SPAN_GAP: Nanos = Nanos(20_000);
const SPAN_BATCH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    WarmUp,
    /// The lap's number, from 1.
    Measure(u32),
    /// Pipeline statistics instead of times.
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LapPlan {
    pub level: Level,
    pub purpose: Purpose,
    /// Whether output is verified and screenshots are taken, which stalls the queues.
    pub inspects: bool,
}

pub struct Timing {
    pub sites: Sites,
    pools: QueryPools,
    collector: Collector,
    frames: FrameRange,
    plan: LapPlan,
    clock: Clock,
    /// By spelling.
    executed: Vec<u64>,
    host_spans: Vec<HostSpan>,
    /// Until the first lap ends.
    cpu_times: Option<CpuTimes>,
    /// Of the last lap.
    pub dropped: Dropped,
}

impl Timing {
    pub fn new(device: &Device, path: &Path, run: &Run) -> Result<Self> {
        let writer = ResultsWriter::create(path, run).map_err(|error| crate::Error::unwritable(path, error))?;
        let (pools, spent) = QueryPools::new();
        Ok(Self {
            sites: Sites::new(&run.method.only),
            pools,
            collector: Collector::start(device, writer, path, spent),
            frames: run.frames,
            plan: LapPlan { level: Level::Frame, purpose: Purpose::WarmUp, inspects: false },
            clock: Clock::link(device)?,
            executed: vec![0; Spelling::COUNT],
            host_spans: Vec::new(),
            cpu_times: Some(CpuTimes::default()),
            dropped: Dropped::default(),
        })
    }

    pub fn write(&self, entry: Entry) -> Result {
        self.collector.send(Message::Entry(entry))
    }

    pub fn begin_lap(&mut self, device: &Device, plan: LapPlan) -> Result {
        (self.plan, self.clock) = (plan, Clock::link(device)?);
        self.executed.fill(0);
        self.sites.begin_lap();
        self.collector.send(Message::BeginLap(plan.purpose, self.clock))
    }

    pub fn end_lap(&mut self) -> Result {
        if let Some(mut cpu_times) = self.cpu_times.take() {
            self.write(cpu_times.take_entry())?;
        }
        let summary = match self.plan.purpose {
            Purpose::Measure(number) => {
                let spans = std::mem::take(&mut self.host_spans);
                self.write(Entry::HostSpans(spans))?;
                let executed = Spelling::all().zip(&self.executed).filter(|(_, count)| **count > 0);
                let executed = executed.map(|(spelling, &count)| (spelling.name().into(), count)).collect();
                let (level, wall, clock) = (self.plan.level, self.clock.host(Instant::now()), self.clock.link);
                Some(LapSummary { number, level, wall, clock, dropped: Dropped::default(), executed })
            }
            _ => None,
        };
        self.dropped = self.collector.end_lap(summary)?;
        Ok(())
    }

    /// How many action commands the last lap measured.
    pub fn executed(&self) -> u64 {
        self.executed.iter().sum()
    }

    /// Notes what the submitting thread has been doing since `began`.
    pub fn host_span(&mut self, activity: Activity, frame: FrameNumber, began: Instant) {
        if !matches!(self.plan.purpose, Purpose::Measure(_)) || !self.frames.contains(frame) {
            return;
        }
        let (start, end) = (self.clock.host(began), self.clock.host(Instant::now()));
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

    pub fn note_cpu_times(&mut self, trace: &Trace, record: &Record, frame: FrameNumber) -> Result {
        let Some(cpu_times) = &mut self.cpu_times else { return Ok(()) };
        cpu_times.note(trace, record, Some(frame).filter(|&frame| self.frames.contains(frame)));
        if cpu_times.is_full() {
            let entry = cpu_times.take_entry();
            self.write(entry)?;
        }
        Ok(())
    }

    pub fn stamper<'a>(
        &'a mut self,
        device: &'a Device,
        labels: &'a mut Labels,
        family: u32,
        queue: QueueId,
        frame: FrameNumber,
        submission: u32,
    ) -> Stamper<'a> {
        self.sites.set_frame(frame);
        let level = self.frames.contains(frame).then_some(self.plan.level);
        let sheet = Sheet::new(device, family, self.plan.purpose == Purpose::Count);
        let place = stamper::Place { frame, submission, queue };
        Stamper::new(device, &mut self.sites, labels, &mut self.pools, &mut self.executed, level, place, sheet)
    }

    /// Hands a finished batch's queries to the collector. They ran within `window`.
    pub fn collect(&mut self, sheet: Sheet, window: Range<Instant>) -> Result {
        if self.host_spans.len() >= SPAN_BATCH {
            let spans = std::mem::take(&mut self.host_spans);
            self.write(Entry::HostSpans(spans))?;
        }
        for entry in self.sites.take_new() {
            self.write(entry)?;
        }
        if sheet.is_empty() { Ok(()) } else { self.collector.send(Message::Sheet(sheet, window)) }
    }

    /// How far the device got in an unfinished batch, as far as its queries tell.
    pub fn whereabouts(&self, device: &Device, sheet: &Sheet) -> Option<String> {
        let progress = sheet.progress(&device.raw)?;
        let describe = |span: Option<&sheet::Span>| match span {
            Some(span) => {
                format!("{} (action {} of its command buffer)", self.sites.describe(span.site), span.index + 1)
            }
            None => "none".into(),
        };
        let sheet::Progress { execution, begun, finished } = progress;
        let (frame, submission) = (execution.frame, execution.submission);
        if begun.or(finished).is_none() {
            // Many drivers give no query results after a loss.
            let mut calls = sheet.spans.iter().filter(|span| self.sites.is_call(span.site));
            let (first, last) = (describe(calls.clone().next()), describe(calls.next_back()));
            return Some(format!(
                "frame {frame}, submission {submission}, of which no timestamp can be read; first call: {first}; last call: {last}"
            ));
        }
        Some(format!(
            "frame {frame}, submission {submission}; last begun: {}; last finished: {}",
            describe(begun),
            describe(finished)
        ))
    }

    /// Completes the results file.
    pub fn destroy(mut self, device: &Device) -> Result {
        self.collector.finish()?;
        self.pools.destroy(device);
        Ok(())
    }
}
