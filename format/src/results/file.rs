//! A whole results file in memory.

use super::{
    Detail, Details, Entry, ResultsWriter, bounds,
    entry::{CHUNK_TARGET, DETAIL_MARK},
    lap::*,
    run::*,
    site::*,
};
use crate::{
    Malformed, ReadError,
    container::{Chunk, ChunkFile, FileKind},
    packed,
};
use rayon::prelude::*;
use std::{io, mem, path::Path};

const BATCH: usize = 1 << 15;
/// How much of the stream is decoded at once, unless one chunk is more.
const WINDOW_BYTES: usize = 16 << 20;

/// A whole results file. Every id in it has been checked to index its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub run: Run,
    /// False when the replay failed or the file was cut. The laps here are whole either way.
    pub complete: bool,
    /// Why the replay stopped early.
    pub failure: Option<String>,
    pub adjustments: Vec<Adjustment>,
    /// Indexed by [`PathId`]; the first is [`PathId::ROOT`]. A parent comes before its children.
    pub paths: Vec<LabelPath>,
    /// Indexed by [`PipelineId`].
    pub pipelines: Vec<Pipeline>,
    /// Indexed by [`SiteId`].
    pub sites: Vec<Site>,
    /// In the order they ran, without warm-up.
    pub laps: Vec<Lap>,
    /// Pipeline statistics from a lap of their own; empty where the device has none.
    pub counters: Vec<Counters>,
    /// The program's own calls as timed while recording, within the measured frames.
    pub recorded_calls: Vec<RecordedCall>,
}

impl Results {
    pub fn new(run: Run) -> Self {
        Self {
            run,
            complete: true,
            failure: None,
            adjustments: Vec::new(),
            paths: vec![LabelPath { parent: PathId::ROOT, label: String::new() }],
            pipelines: Vec::new(),
            sites: Vec::new(),
            laps: Vec::new(),
            counters: Vec::new(),
            recorded_calls: Vec::new(),
        }
    }

    /// The labels of `path`, outermost first.
    pub fn labels(&self, mut path: PathId) -> Vec<&str> {
        let mut labels = Vec::new();
        while path != PathId::ROOT {
            labels.push(self.paths[path.index()].label.as_str());
            path = self.paths[path.index()].parent;
        }
        labels.reverse();
        labels
    }

    /// Without the details of format 2.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Detailed::read(path).map(|detailed| detailed.results)
    }

    /// In format 1.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        self.write_to(ResultsWriter::create(path, &self.run)?, std::iter::empty())
    }

    fn write_to(&self, mut writer: ResultsWriter, mut details: impl Iterator<Item = Detail>) -> io::Result<()> {
        let tables = (self.adjustments.iter().cloned().map(Entry::Adjustment))
            .chain(self.paths.iter().skip(1).cloned().map(Entry::Path))
            .chain(self.pipelines.iter().cloned().map(Entry::Pipeline))
            .chain(self.sites.iter().cloned().map(Entry::Site))
            .chain(self.recorded_calls.chunks(BATCH).map(|part| Entry::RecordedCalls(part.into())));
        let laps = self.laps.iter().flat_map(|lap| {
            (lap.executions.chunks(BATCH).map(|part| Entry::Executions(part.into())))
                .chain(lap.samples.chunks(BATCH).map(|part| Entry::Samples(part.into())))
                .chain(lap.host_spans.chunks(BATCH).map(|part| Entry::HostSpans(part.into())))
                .chain([Entry::LapEnd(lap.summary.clone())])
        });
        let rest = [Entry::Counters(self.counters.clone())].into_iter().chain(self.failure.clone().map(Entry::Failure));
        tables.chain(laps).chain(rest).try_for_each(|entry| writer.write(&entry))?;
        details.try_for_each(|detail| writer.write_detail(&detail))?;
        if self.complete || self.failure.is_some() { writer.finish() } else { writer.flush() }
    }
}

/// All of a results file of any format. Every id in it has been checked to index its table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detailed {
    pub results: Results,
    pub details: Details,
}

impl From<Results> for Detailed {
    fn from(results: Results) -> Self {
        Self { results, details: Details::default() }
    }
}

impl Detailed {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::read_taking(path, &mut |_| {})
    }

    /// `take` gets each lap's samples once they are checked, and may leave the lap without them.
    #[doc(hidden)]
    pub fn read_taking(path: &Path, take: &mut dyn FnMut(&mut Vec<Sample>)) -> Result<Self, ReadError> {
        let file = ChunkFile::open(path, FileKind::Results)?;
        bounds::check_size(&file)?;
        let mut gatherer = Gatherer::default();
        for window in windows(file.chunks()) {
            let unpack = |chunk| steps(&file.read(chunk)?).map_err(|reason| file.damage(chunk, reason));
            let unpacked: Vec<_> = window.par_iter().map(unpack).collect();
            for (chunk, steps) in window.iter().zip(unpacked) {
                steps?
                    .into_iter()
                    .try_for_each(|step| gatherer.add(step, take))
                    .map_err(|reason| file.damage(chunk, reason))?;
            }
        }
        let mut results = gatherer.results.ok_or_else(|| file.ends_too_early())?;
        let Results { paths, pipelines, sites, laps, .. } = &results;
        (bounds::check_laps(sites.len(), laps.len(), gatherer.samples_in_laps)
            .and_then(|()| bounds::check_names(paths, pipelines, sites)))
        .map_err(|reason| file.damage(&file.chunks()[0], reason))?;
        results.complete = file.is_complete() && results.failure.is_none();
        Ok(Self { results, details: gatherer.details })
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let Details { sizes, runs, identities, yardstick, looks, attached, shaders, thumbnails } = &self.details;
        let details = (sizes.iter().cloned().map(Detail::Size))
            .chain(runs.chunks(BATCH).map(|part| Detail::Runs(part.into())))
            .chain(identities.iter().cloned().map(Detail::Identity))
            .chain(yardstick.iter().copied().map(Detail::Yardstick))
            .chain((0..*looks).map(|_| Detail::Look))
            .chain(attached.iter().map(|&(site, attached)| Detail::Attached(site, attached)))
            .chain(shaders.iter().map(|facts| Detail::Shader(facts.clone().into())))
            .chain(thumbnails.iter().map(|thumbnail| Detail::Thumbnail(thumbnail.clone().into())));
        self.results.write_to(ResultsWriter::create_detailed(path, &self.results.run)?, details)
    }
}

/// Chunks to decode side by side.
fn windows(mut rest: &[Chunk]) -> impl Iterator<Item = &[Chunk]> {
    std::iter::from_fn(move || {
        let end = rest.first()?.stream_range().start + WINDOW_BYTES as u64;
        let fitting = rest.iter().take(rayon::current_num_threads() * 2).take_while(|it| it.stream_range().end <= end);
        rest.split_off(..fitting.count().max(1))
    })
}

enum Step {
    Entry(Entry),
    Detail(Detail),
}

/// Results under construction, with the parts of the lap that has not ended yet.
#[derive(Default)]
struct Gatherer {
    results: Option<Results>,
    details: Details,
    executions: Vec<Execution>,
    samples: Vec<Sample>,
    host_spans: Vec<HostSpan>,
    samples_in_laps: usize,
}

fn require(holds: bool, what: &str) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed::new(format!("{what} refers to something that the file lacks"))) }
}

impl Gatherer {
    fn add(&mut self, step: Step, take: &mut dyn FnMut(&mut Vec<Sample>)) -> Result<(), Malformed> {
        match step {
            Step::Entry(entry) => self.add_entry(entry, take),
            Step::Detail(detail) => self.add_detail(detail),
        }
    }

    fn add_detail(&mut self, detail: Detail) -> Result<(), Malformed> {
        let (sites, details) = (self.results.as_ref().map_or(0, |results| results.sites.len()), &mut self.details);
        match detail {
            Detail::Size(size) => details.sizes.push(size),
            Detail::Runs(more) => {
                let sizes = details.sizes.len();
                require(more.iter().all(|run| run.site.index() < sites && run.size.index() < sizes), "a call's run")?;
                details.runs.extend(more);
            }
            Detail::Identity(identity) => {
                require(identity.site.index() < sites, "an identity")?;
                details.identities.push(identity);
            }
            Detail::Yardstick(time) => details.yardstick.push(time),
            Detail::Look => details.looks = details.looks.saturating_add(1),
            Detail::Attached(site, attached) => {
                require(site.index() < sites, "a pass's attachments")?;
                details.attached.push((site, attached));
            }
            Detail::Shader(facts) => details.shaders.push(*facts),
            Detail::Thumbnail(thumbnail) => {
                let is_known = !thumbnail.sites.is_empty() && thumbnail.sites.iter().all(|site| site.index() < sites);
                require(is_known, "a thumbnail")?;
                details.thumbnails.push(*thumbnail);
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: Entry, take: &mut dyn FnMut(&mut Vec<Sample>)) -> Result<(), Malformed> {
        let Some(results) = &mut self.results else {
            let Entry::Run(run) = entry else { return Err(Malformed::new("it does not start with its run")) };
            self.results = Some(Results::new(*run));
            return Ok(());
        };
        let (paths, sites, frames) = (results.paths.len(), results.sites.len(), results.run.frames);
        match entry {
            Entry::Run(_) => return Err(Malformed::new("it describes its run twice")),
            Entry::Adjustment(adjustment) => results.adjustments.push(adjustment),
            Entry::Path(path) => {
                require(path.parent.index() < paths, "a label")?;
                results.paths.push(path);
            }
            Entry::Pipeline(pipeline) => results.pipelines.push(pipeline),
            Entry::Site(site) => {
                let pipeline_known = site.pipeline.is_none_or(|id| id.index() < results.pipelines.len());
                let pass_known = site.pass.is_none_or(|id| id.index() < sites);
                require(site.path.index() < paths && pipeline_known && pass_known, "a call")?;
                results.sites.push(site);
            }
            Entry::Executions(more) => {
                let queues = results.run.queues.len();
                require(more.iter().all(|e| e.queue.index() < queues && frames.contains(e.frame)), "an execution")?;
                self.executions.extend(more);
            }
            Entry::Samples(more) => self.samples.extend(more),
            Entry::HostSpans(more) => self.host_spans.extend(more),
            Entry::LapEnd(summary) => {
                let known = |s: &Sample| s.site.index() < sites && s.execution.index() < self.executions.len();
                require(self.samples.iter().all(known), "a sample")?;
                self.samples_in_laps += self.samples.len();
                take(&mut self.samples);
                self.samples.shrink_to_fit();
                let (executions, samples) = (mem::take(&mut self.executions), mem::take(&mut self.samples));
                results.laps.push(Lap { summary, executions, samples, host_spans: mem::take(&mut self.host_spans) });
            }
            Entry::Counters(more) => {
                require(more.iter().all(|counters| counters.site.index() < sites), "a counter")?;
                results.counters.extend(more);
            }
            Entry::RecordedCalls(more) => {
                let names = results.run.command_names.len();
                require(more.iter().all(|call| usize::from(call.command) < names), "a recorded call")?;
                results.recorded_calls.extend(more);
            }
            Entry::Failure(reason) => results.failure = Some(reason),
        }
        Ok(())
    }
}

fn steps(mut bytes: &[u8]) -> Result<Vec<Step>, Malformed> {
    let mut steps = Vec::new();
    while let Some(&first) = bytes.first() {
        let step = match first {
            DETAIL_MARK => packed::take(&mut bytes).map(|(_, detail): (u8, _)| Step::Detail(detail))?,
            _ => Step::Entry(packed::take(&mut bytes)?),
        };
        // Zeros read as one run after another, each far larger in memory than in the file.
        if matches!(step, Step::Entry(Entry::Run(_))) && !steps.is_empty() {
            return Err(Malformed::new("it describes its run twice"));
        } else if steps.len() == CHUNK_TARGET {
            return Err(Malformed::new(format!("a chunk is past the limit of {CHUNK_TARGET} entries")));
        }
        steps.push(step);
    }
    Ok(steps)
}
