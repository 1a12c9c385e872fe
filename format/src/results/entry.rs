//! Writes results as they arrive.

use super::{Detail, lap::*, run::*, site::*};
use crate::{
    container::{ChunkFile, ChunkWriter, FileKind},
    limits,
    os::files,
    packed,
};
use serde::{Deserialize, Serialize};
use std::{fs::File, io, path::Path};

pub(super) const CHUNK_TARGET: usize = 1 << 20;
/// The byte before each [`Detail`]. No [`Entry`] starts with it.
pub(super) const DETAIL_MARK: u8 = 0x40;

/// One step of a results file. Table entries take the next id, and come before the end of a lap that uses them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Run(Box<Run>),
    Adjustment(Adjustment),
    Path(LabelPath),
    Pipeline(Pipeline),
    Site(Site),
    Executions(Vec<Execution>),
    Samples(Vec<Sample>),
    HostSpans(Vec<HostSpan>),
    /// Makes a lap of the executions, samples and spans since the last one.
    LapEnd(LapSummary),
    Counters(Vec<Counters>),
    RecordedCalls(Vec<RecordedCall>),
    Failure(String),
}

pub struct ResultsWriter {
    chunks: ChunkWriter<File>,
    pending: Vec<u8>,
}

impl ResultsWriter {
    /// A file of format 1, which takes no details.
    pub fn create(path: &Path, run: &Run) -> io::Result<Self> {
        Self::begin(ChunkWriter::new(files::create(path)?, FileKind::Results)?, run)
    }

    pub fn create_detailed(path: &Path, run: &Run) -> io::Result<Self> {
        Self::begin(ChunkWriter::of_version(files::create(path)?, FileKind::Results, FileKind::Results.version())?, run)
    }

    fn begin(chunks: ChunkWriter<File>, run: &Run) -> io::Result<Self> {
        let mut writer = Self { chunks, pending: Vec::new() };
        writer.write(&Entry::Run(Box::new(run.clone())))?;
        Ok(writer)
    }

    /// Goes on with a file whose writer died.
    pub fn reopen(path: &Path) -> io::Result<Self> {
        let chunks = ChunkFile::open(path, FileKind::Results).map_err(io::Error::other)?.reopen()?;
        Ok(Self { chunks, pending: Vec::new() })
    }

    /// Adds an entry. A lap is in the file, safe from a crash, once its `LapEnd` is written.
    pub fn write(&mut self, entry: &Entry) -> io::Result<()> {
        packed::append(&mut self.pending, entry);
        if self.pending.len() >= CHUNK_TARGET || matches!(entry, Entry::Run(_) | Entry::LapEnd(_)) {
            self.flush()?;
        }
        Ok(())
    }

    /// Only for a file from [`Self::create_detailed`].
    pub fn write_detail(&mut self, detail: &Detail) -> io::Result<()> {
        packed::append(&mut self.pending, &(DETAIL_MARK, detail));
        if self.pending.len() >= CHUNK_TARGET { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            if self.chunks.stream_size() + self.pending.len() as u64 > limits::RESULTS_BYTES {
                return Err(io::Error::other("results are limited to 8 GiB. Measure fewer laps or frames"));
            }
            self.chunks.append_within(&self.pending, limits::RESULTS_RATIO)?;
            self.pending.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.chunks.finish().map(drop)
    }
}
