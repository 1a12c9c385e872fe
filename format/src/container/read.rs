//! Finds, checks and unpacks the chunks of a file.

use super::{mapping::Mapping, replacing::Contents, *};
use crate::{Malformed, ReadError, ReadFault, limits, os::files};
use std::{
    cell::RefCell,
    collections::HashMap,
    fs::File,
    io::{self, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

const CUT_SHORT: &str = "it was cut short while it was being read";

thread_local! {
    /// A new one asks the processor for its features, which is slow in a virtual machine.
    static UNPACKER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Where one chunk lies.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    header: ChunkHeader,
    position: usize,
    in_journal: bool,
}

impl Chunk {
    /// The part of the stream that this chunk holds.
    pub fn stream_range(&self) -> Range<u64> {
        self.header.stream_offset..self.header.stream_offset + u64::from(self.header.plain_size)
    }

    pub fn is_in_journal(&self) -> bool {
        self.in_journal
    }

    #[doc(hidden)]
    pub fn plain_size(&self) -> usize {
        self.header.plain_size as usize
    }

    pub(crate) fn stored_range(&self) -> Range<usize> {
        let start = self.position + CHUNK_HEADER_BYTES;
        start..start + self.header.stored_size as usize
    }
}

pub struct ChunkFile {
    path: PathBuf,
    /// Not mapped: chunks are read ahead on other threads, where a file that is cut would raise SIGBUS.
    file: File,
    /// When it was opened.
    len: usize,
    journal: Vec<u8>,
    id: FileId,
    version: u32,
    chunks: Vec<Chunk>,
    complete: bool,
}

/// Which kind of file `path` starts like, if any.
pub fn kind_of(path: &Path) -> Result<Option<FileKind>, ReadError> {
    let found = Contents::of(path).map_err(|error| ReadError { path: path.into(), fault: error.into() })?;
    Ok([FileKind::Trace, FileKind::Results].into_iter().find(|&kind| found == kind.into()))
}

fn read(contents: &Mapping, range: Range<usize>) -> Result<Vec<u8>, ReadFault> {
    contents.read(range.clone())?.ok_or_else(|| damaged(range.start, CUT_SHORT))
}

fn is_zero_from(contents: &Mapping, position: usize) -> Result<bool, ReadFault> {
    const STEP: usize = 1 << 20;
    for start in (position..contents.len()).step_by(STEP) {
        if read(contents, start..start + STEP)?.iter().any(|&byte| byte != 0) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn damaged(offset: usize, reason: &str) -> ReadFault {
    ReadFault::Damaged { offset: offset as u64, reason: Malformed::new(reason) }
}

fn check_header(bytes: &[u8], kind: FileKind) -> Result<(FileId, u32), ReadFault> {
    let (wanted, other, other_hint) = match kind {
        FileKind::Trace => ("trace", FileKind::Results, "it holds results, which \"vklap report\" reads"),
        FileKind::Results => ("results file", FileKind::Trace, "it is a trace, to be run with \"vklap replay\" first"),
    };
    if !bytes.starts_with(kind.magic()) {
        let hint = match bytes {
            [] => "it is empty",
            _ if bytes.starts_with(other.magic()) => other_hint,
            _ => "the signature at byte 0 is missing",
        };
        return Err(ReadFault::WrongKind { wanted, hint });
    }
    let header = bytes.get(..FILE_HEADER_BYTES).ok_or_else(|| damaged(bytes.len(), "it ends inside its header"))?;
    let (version, id) = (u32::from_le_bytes(array_at(header, 8)), FileId(u64::from_le_bytes(array_at(header, 12))));
    if !is_sealed(header, id) {
        return Err(damaged(0, "the file header fails its checksum"));
    }
    if version > kind.version() {
        return Err(ReadFault::TooNew(format!("it has format {version}, and this one reads up to {}", kind.version())));
    }
    Ok((id, version))
}

/// The whole chunks of a file, and whether the end mark follows them.
fn index(contents: &Mapping, id: FileId) -> Result<(Vec<Chunk>, bool), ReadFault> {
    let (mut chunks, mut position, mut stream_offset) = (Vec::new(), FILE_HEADER_BYTES, 0);
    while let Some(bytes) = read(contents, position..position + CHUNK_HEADER_BYTES)?.first_chunk() {
        let Some(header) = ChunkHeader::from_bytes(bytes, id) else {
            // A power cut can leave zeros where the last writes should be.
            if is_zero_from(contents, position)? {
                break;
            }
            return Err(damaged(position, "a chunk header fails its checksum"));
        };
        let chunk = Chunk { header, position, in_journal: false };
        let end = chunk.stored_range().end;
        if header.stream_offset != stream_offset {
            return Err(damaged(position, "a chunk is missing or out of order"));
        } else if header.plain_size as usize > limits::CHUNK_BYTES {
            return Err(damaged(position, "a chunk is past the limit of 1 GiB"));
        } else if header.coding == Coding::End {
            return if end == contents.len() {
                Ok((chunks, true))
            } else {
                Err(damaged(end, "data follows the end mark"))
            };
        } else if end > contents.len() {
            break;
        }
        chunks.push(chunk);
        (position, stream_offset) = (end, chunk.stream_range().end);
    }
    Ok((chunks, false))
}

impl ChunkFile {
    /// Checks the file's structure. Each chunk's contents are checked when it is read.
    pub fn open(path: &Path, kind: FileKind) -> Result<Self, ReadError> {
        let open = || {
            let contents = Mapping::open(path)?;
            let (id, version) = check_header(&read(&contents, 0..FILE_HEADER_BYTES)?, kind)?;
            let (chunks, complete) = index(&contents, id)?;
            let (len, file) = (contents.len(), contents.into_file());
            Ok(Self { path: path.into(), file, len, journal: Vec::new(), id, version, chunks, complete })
        };
        open().map_err(|fault| ReadError { path: path.into(), fault })
    }

    /// Continues an incomplete file with the chunks that follow on in `journal`, wherever in it they lie.
    pub fn extend_from(&mut self, journal: &Path) {
        // Not mapped: touching its holes on a full tmpfs raises SIGBUS.
        let is_plausible = journal.metadata().is_ok_and(|it| it.is_file() && it.len() <= limits::CHUNK_BYTES as u64);
        let Some(Ok(journal)) = is_plausible.then(|| std::fs::read(journal)) else { return };
        let found = memchr::memmem::find_iter(&journal, CHUNK_MARK).filter_map(|position| {
            let header = ChunkHeader::from_bytes(journal[position..].first_chunk()?, self.id)?;
            let chunk = Chunk { header, position, in_journal: true };
            let whole = self.id.checksum(journal.get(chunk.stored_range())?) == header.checksum;
            whole.then_some((header.stream_offset, chunk))
        });
        let mut by_offset: HashMap<_, _> = found.collect();
        while let Some(chunk) = by_offset.remove(&self.chunks.last().map_or(0, |last| last.stream_range().end)) {
            self.chunks.push(chunk);
        }
        self.journal = journal;
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// Opens the file for appending after its last whole chunk, dropping a torn tail or the end mark.
    pub fn reopen(&self) -> io::Result<ChunkWriter<File>> {
        let last = self.chunks.iter().rfind(|chunk| !chunk.in_journal);
        // Windows does not let a file that is open for appending be cut.
        let mut file = File::options().write(true).open(&self.path)?;
        file.set_len(last.map_or(FILE_HEADER_BYTES, |chunk| chunk.stored_range().end) as u64)?;
        file.seek(SeekFrom::End(0))?;
        ChunkWriter::resume(file, self.id, last.map_or(0, |chunk| chunk.stream_range().end))
    }

    /// Checks and unpacks one chunk.
    pub fn read(&self, chunk: &Chunk) -> Result<Vec<u8>, ReadError> {
        let stored = if chunk.in_journal {
            self.journal.get(chunk.stored_range()).unwrap_or_default().to_vec()
        } else {
            let mut stored = vec![0; chunk.stored_range().len()];
            files::read_exact_at(&self.file, &mut stored, chunk.stored_range().start as u64).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::UnexpectedEof => self.damage(chunk, Malformed::new(CUT_SHORT)),
                    _ => self.error(error.into()),
                }
            })?;
            stored
        };
        if self.id.checksum(&stored) != chunk.header.checksum {
            return Err(self.damage(chunk, Malformed::new("the chunk that starts there fails its checksum")));
        }
        let size = chunk.header.plain_size as usize;
        let plain = match chunk.header.coding {
            Coding::Zstd => UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(&stored, size)).ok(),
            _ => Some(stored),
        };
        plain
            .filter(|plain| plain.len() == size)
            .ok_or_else(|| self.damage(chunk, Malformed::new("the chunk that starts there cannot be unpacked")))
    }

    /// Places a fault that was found inside `chunk`.
    pub fn damage(&self, chunk: &Chunk, reason: Malformed) -> ReadError {
        self.error(ReadFault::Damaged { offset: chunk.position as u64, reason })
    }

    /// The fault of a file that stops before it says anything.
    pub fn ends_too_early(&self) -> ReadError {
        self.error(damaged(self.len, "it is incomplete, and ends before its first whole chunk"))
    }

    pub fn error(&self, fault: ReadFault) -> ReadError {
        ReadError { path: self.path.clone(), fault }
    }
}
