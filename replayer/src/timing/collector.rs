//! The thread that reads the queries of finished batches and writes the results file.

use super::{
    clock::{Clock, Ticks},
    queries::{BatchQueries, Readings, Returns, Slots},
    stamps::StampReader,
};
use crate::{
    device::Device,
    error::{Error, Fault, Result},
    measure::Purpose,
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
use vklap_format::results::{Counters, Dropped, Entry, ExecutionId, LapSummary, ResultsWriter, Sample, SiteId};

/// Enough that the submitting thread never waits here in practice, while memory stays bounded.
const BACKLOG: usize = 1024;

pub enum Message {
    Entry(Entry),
    BeginLap(Purpose, Clock),
    Queries(BatchQueries, Range<Instant>),
    EndLap(Option<LapSummary>, mpsc::Sender<Dropped>),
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
    dropped: Dropped,
    counters: BTreeMap<SiteId, Counters>,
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
        let (mut samples, mut values) = (Vec::with_capacity(queries.spans.len()), Vec::new());
        if !queries.is_usable {
            self.dropped.no_timestamps += queries.spans.drain(..).len() as u64;
        }
        for span in &queries.spans {
            values.clear();
            values.extend(
                [span.begin, span.end].into_iter().flat_map(|Slots { first, count }| first..first + count).map(ticks),
            );
            let (begin, end) = values.split_at(span.begin.count as usize);
            let execution = ExecutionId(self.executions + span.execution);
            match reader.span(begin, end, &mut self.dropped) {
                Ok((start, duration)) => {
                    samples.push(Sample { site: span.site, execution, index: span.index, start, duration })
                }
                Err(reason) => *reason += 1,
            }
        }
        samples.sort_by_key(|sample| sample.execution);
        self.executions += queries.executions.len() as u32;
        self.writer.write(&Entry::Executions(std::mem::take(&mut queries.executions)))?;
        self.writer.write(&Entry::Samples(samples))
    }

    fn add_counts(&mut self, queries: &BatchQueries, readings: &Readings) {
        for span in queries.spans.iter().filter(|span| readings.get(span.begin.first).is_some()) {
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
    pub fn start(device: &Device, writer: ResultsWriter, path: &Path, returns: Returns) -> Self {
        let raw = device.raw.clone();
        let (inbox, messages) = mpsc::sync_channel(BACKLOG);
        let thread = thread::spawn(move || {
            let mut lap = LapWriter {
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
                    Message::Queries(mut queries, window) => {
                        let readings = queries.read(&raw);
                        match lap.purpose {
                            Purpose::WarmUp => {}
                            Purpose::Measure(_) => lap.add_times(&mut queries, &readings, window)?,
                            Purpose::Count => lap.add_counts(&queries, &readings),
                        }
                        queries.give_back(&returns);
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
