//! The thread that reads the queries of finished batches and writes the results file.

use super::{
    clock::{Clock, Ticks},
    queries::{BatchQueries, Readings, Returns, Slots, Span, Timed},
    stamps::StampReader,
    stretches,
    tally::Tally,
};
use crate::{
    device::Device,
    error::{Error, Fault, Result},
    measure::{BatchWeights, New, Purpose, Weights},
};
use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};
use vklap_format::results::{Counters, Dropped, Entry, ExecutionId, LapSummary, ResultsWriter, Sample, SiteId};

/// Enough that the submitting thread never waits here in practice, while memory stays bounded.
const BACKLOG: usize = 1024;

pub enum Message {
    New(New),
    /// With what the last lap with cuts found.
    BeginLap(Purpose, Clock, Arc<Weights>),
    Queries(BatchQueries, Range<Instant>),
    EndLap(Option<LapSummary>, mpsc::Sender<Findings>),
    Settle(mpsc::Sender<Tally>),
}

#[derive(Default)]
pub struct Findings {
    pub dropped: Dropped,
    /// Empty unless the lap had cuts.
    pub weights: Weights,
}

pub struct Collector {
    path: PathBuf,
    inbox: Option<mpsc::SyncSender<Message>>,
    thread: std::cell::Cell<Option<JoinHandle<io::Result<()>>>>,
}

struct LapWriter {
    writer: ResultsWriter,
    purpose: Purpose,
    clock: Option<Clock>,
    executions: u32,
    earlier: Arc<Weights>,
    findings: Findings,
    counters: BTreeMap<SiteId, Counters>,
    /// Of all measured laps.
    tally: Tally,
}

impl LapWriter {
    fn add_times(&mut self, queries: &mut BatchQueries, readings: &Readings, window: Range<Instant>) -> io::Result<()> {
        let Some(clock) = self.clock else { return Ok(()) };
        let ticks = |slot| readings.get(slot).map(|values| Ticks(values[0]));
        let reader = StampReader::new(
            clock,
            queries.valid_bits,
            clock.host(window.start)..clock.host(window.end),
            ticks(0).filter(|first| first.0 != 0),
        );
        let (mut samples, mut values) = (Vec::with_capacity(queries.spans.len() + queries.members.len()), Vec::new());
        let Findings { dropped, weights } = &mut self.findings;
        let mut read = |span: &Span| {
            if !queries.is_usable {
                dropped.no_timestamps += 1;
                return None;
            }
            values.clear();
            values.extend(
                [span.begin, span.end].into_iter().flat_map(|Slots { first, count }| first..first + count).map(ticks),
            );
            let (begin, end) = values.split_at(span.begin.count as usize);
            reader.span(begin, end, dropped).map_err(|reason| *reason += 1).ok()
        };
        let mut emit = |Timed { site, execution, index, .. }, start, duration| {
            samples.push(Sample { site, execution: ExecutionId(self.executions + execution), index, start, duration })
        };
        for span in &queries.spans {
            read(span).into_iter().for_each(|(start, duration)| emit(span.what, start, duration));
        }
        if !queries.stretches.is_empty() {
            let unknown = BatchWeights::default();
            weights.resize_with(weights.len().max(queries.batch + 1), Default::default);
            weights[queries.batch] =
                stretches::sample(queries, self.earlier.get(queries.batch).unwrap_or(&unknown), read, emit);
        }
        if !matches!(self.purpose, Purpose::Measure(_)) {
            return Ok(());
        }
        samples.sort_by_key(|sample| sample.execution);
        self.tally.add(&samples);
        self.executions += queries.executions.len() as u32;
        self.writer.write(&Entry::Executions(std::mem::take(&mut queries.executions)))?;
        self.writer.write(&Entry::Samples(samples))
    }

    fn add_counts(&mut self, queries: &BatchQueries, readings: &Readings) {
        for span in queries.spans.iter().filter(|span| readings.get(span.begin.first).is_some()) {
            let zero = Counters {
                site: span.what.site,
                executions: 0,
                vertices: 0,
                primitives: 0,
                vertex_invocations: 0,
                fragment_invocations: 0,
                compute_invocations: 0,
            };
            let sum = self.counters.entry(span.what.site).or_insert(zero);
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
            Some(summary) => {
                self.writer.write(&Entry::LapEnd(LapSummary { dropped: self.findings.dropped, ..summary }))
            }
            None => Ok(()),
        }
    }
}

impl Collector {
    pub fn start(device: &Device, writer: ResultsWriter, path: &Path, returns: Returns) -> Self {
        let raw = device.raw.clone();
        let (inbox, messages) = mpsc::sync_channel(BACKLOG);
        let thread = thread::spawn(move || {
            let mut lap = LapWriter {
                writer,
                purpose: Purpose::WarmUp,
                clock: None,
                executions: 0,
                earlier: Arc::default(),
                findings: Findings::default(),
                counters: BTreeMap::new(),
                tally: Tally::default(),
            };
            for message in messages {
                match message {
                    Message::New(New::Entry(entry)) => lap.writer.write(&entry)?,
                    Message::New(New::Detail(detail)) => lap.writer.write_detail(&detail)?,
                    Message::BeginLap(purpose, clock, earlier) => {
                        (lap.purpose, lap.clock, lap.executions, lap.earlier) = (purpose, Some(clock), 0, earlier)
                    }
                    Message::Queries(mut queries, window) => {
                        let readings = queries.read(&raw);
                        match lap.purpose {
                            Purpose::Count => lap.add_counts(&queries, &readings),
                            Purpose::FindHang => {}
                            Purpose::WarmUp if queries.stretches.is_empty() => {}
                            _ => lap.add_times(&mut queries, &readings, window)?,
                        }
                        queries.give_back(&returns);
                    }
                    Message::EndLap(summary, reply) => {
                        lap.end_lap(summary)?;
                        let _ = reply.send(std::mem::take(&mut lap.findings));
                    }
                    Message::Settle(reply) => {
                        lap.writer.flush()?;
                        let _ = reply.send(lap.tally.clone());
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

    fn ask<T: Default>(&self, question: impl FnOnce(mpsc::Sender<T>) -> Message) -> Result<T> {
        let (reply, answer) = mpsc::channel();
        self.send(question(reply))?;
        answer.recv().or_else(|_| self.join().map(|()| T::default()))
    }

    /// Returns once the lap is in the file.
    pub fn end_lap(&self, summary: Option<LapSummary>) -> Result<Findings> {
        self.ask(|reply| Message::EndLap(summary, reply))
    }

    /// Returns once all that was sent is in the file.
    pub fn settle(&self) -> Result<Tally> {
        self.ask(Message::Settle)
    }

    pub fn finish(&mut self) -> Result {
        self.inbox = None;
        self.join()
    }
}
