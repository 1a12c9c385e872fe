//! Records and their bytes: a tag, a 32-bit length, then the body.

use super::Note;
use crate::{
    Malformed, Nanos, ThreadId, packed,
    schema::{Returned, Scope, Spelling},
};
use ash::vk::{self, Handle};
use std::sync::LazyLock;

pub(super) const RECORD_HEADER_BYTES: usize = 5;

pub(super) mod tag {
    /// The first record: the program, and the names that command numbers stand for.
    pub const OPENING: u8 = 0;
    pub const CALL: u8 = 1;
    pub const RETURNED: u8 = 2;
    pub const BLOCK: u8 = 3;
    pub const MEMORY_WRITE: u8 = 4;
    pub const NOTE: u8 = 5;
    /// Another record with parts cut out that are already in the stream: a count, then for each part its position
    /// in what is left (4), its stream offset (8) and its length (4), then the inner tag and what is left.
    pub const SPLICED: u8 = 6;
}

const HAS_OUTCOME: u8 = 1;
const ENDS_FRAME: u8 = 2;

pub enum Record<'a> {
    /// Any call but `vkCmd*`.
    Call(Call<'a>),
    /// The end of that thread's last call, which was recorded before it ran.
    Returned(ThreadId, Outcome),
    /// `vkCmd*` calls; see [`BlockCalls`](super::BlockCalls). One fill of a command buffer may have many blocks.
    Block(BlockHeader, &'a [u8]),
    MemoryWrite(MemoryWrite<'a>),
    Note(Note<'a>),
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub header: CallHeader,
    /// For [`decode`](crate::codec::decode).
    pub payload: &'a [u8],
}

impl Call<'_> {
    /// The instance, device, queue or command buffer that the call was made on.
    pub fn target(&self) -> u64 {
        self.payload.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallHeader {
    pub spelling: Spelling,
    pub thread: ThreadId,
    pub start: Nanos,
    /// None when the call was recorded before it ran; a [`Record::Returned`] follows unless the program died in it.
    pub outcome: Option<Outcome>,
    /// A present, or a submit that carries a frame boundary.
    pub ends_frame: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub duration: Nanos,
    pub returned: Returned,
}

/// With a timed call's command and position, this is its measurement ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockHeader {
    pub command_buffer: vk::CommandBuffer,
    /// How many times the command buffer has been begun.
    pub fill: u32,
    /// The number of timed calls in this fill's earlier blocks.
    pub first_index: u32,
    pub thread: ThreadId,
}

/// Bytes that the program stored in mapped memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryWrite<'a> {
    pub device: vk::Device,
    pub memory: vk::DeviceMemory,
    /// From the start of the allocation.
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// This build's spelling for each command number of a trace.
pub struct CommandTable {
    names: Vec<String>,
    /// By number: of the commands that are records, then of those that are in blocks.
    spellings: [Box<[Option<Spelling>]>; 2],
}

impl CommandTable {
    /// This build's own numbering, in which [`BlockWriter`](super::BlockWriter) writes.
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<CommandTable> =
            LazyLock::new(|| CommandTable::new(Spelling::all().map(|spelling| spelling.name().into()).collect()));
        &CURRENT
    }

    pub(super) fn new(names: Vec<String>) -> Self {
        let spellings = [false, true].map(|in_block| {
            let belongs = |known: &Spelling| (known.command().info().scope == Scope::CommandBuffer) == in_block;
            names.iter().map(|name| Spelling::named(name).filter(belongs)).collect()
        });
        Self { spellings, names }
    }

    #[inline]
    pub(super) fn spellings(&self, in_block: bool) -> &[Option<Spelling>] {
        &self.spellings[usize::from(in_block)]
    }

    #[inline]
    pub(super) fn spelling(&self, number: u16, in_block: bool) -> Result<Spelling, Malformed> {
        self.spellings(in_block).get(usize::from(number)).copied().flatten().ok_or_else(|| self.unknown(number))
    }

    #[cold]
    fn unknown(&self, number: u16) -> Malformed {
        Malformed::new(match self.names.get(usize::from(number)) {
            Some(name) if Spelling::named(name).is_none() => format!("it calls {name}, which needs a newer vklap"),
            _ => format!("command number {number} has no place there"),
        })
    }
}

/// Takes little-endian numbers off the front of a record.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..len).ok_or_else(|| Malformed::new("a record is cut short"))
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.bytes(N).map(|bytes| bytes.try_into().expect("N bytes"))
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Malformed> {
        self.array().map(u64::from_le_bytes)
    }

    fn handle<H: Handle>(&mut self) -> Result<H, Malformed> {
        self.u64().map(H::from_raw)
    }

    fn outcome(&mut self) -> Result<Outcome, Malformed> {
        Ok(Outcome { duration: Nanos(self.u64()?), returned: Returned(self.u64()?) })
    }
}

impl Outcome {
    fn write(self, out: &mut Vec<u8>) {
        out.extend(self.duration.0.to_le_bytes());
        out.extend(self.returned.0.to_le_bytes());
    }
}

impl<'a> Record<'a> {
    /// Writes the start of the body. Returns the tag, and the bytes that make up the rest.
    pub(super) fn write_head(&self, out: &mut Vec<u8>) -> (u8, &'a [u8]) {
        match *self {
            Self::Call(Call { header, payload }) => {
                out.extend((header.spelling.index() as u16).to_le_bytes());
                out.push(u8::from(header.outcome.is_some()) * HAS_OUTCOME + u8::from(header.ends_frame) * ENDS_FRAME);
                out.extend(header.thread.0.to_le_bytes());
                out.extend(header.start.0.to_le_bytes());
                header.outcome.into_iter().for_each(|outcome| outcome.write(out));
                (tag::CALL, payload)
            }
            Self::Returned(thread, outcome) => {
                out.extend(thread.0.to_le_bytes());
                outcome.write(out);
                (tag::RETURNED, &[])
            }
            Self::Block(header, calls) => {
                out.extend(header.command_buffer.as_raw().to_le_bytes());
                out.extend([header.fill, header.first_index, header.thread.0].map(u32::to_le_bytes).as_flattened());
                (tag::BLOCK, calls)
            }
            Self::MemoryWrite(MemoryWrite { device, memory, offset, bytes }) => {
                out.extend([device.as_raw(), memory.as_raw(), offset].map(u64::to_le_bytes).as_flattened());
                (tag::MEMORY_WRITE, bytes)
            }
            Self::Note(ref note) => {
                packed::append(out, note);
                (tag::NOTE, if let Note::Expected(expected) = note { expected.bytes } else { &[] })
            }
        }
    }

    pub(super) fn parse(tag: u8, body: &'a [u8], commands: &CommandTable) -> Result<Self, Malformed> {
        let mut body = Cursor(body);
        Ok(match tag {
            tag::CALL => {
                let (spelling, flags) = (commands.spelling(body.u16()?, false)?, body.u8()?);
                let (thread, start) = (ThreadId(body.u32()?), Nanos(body.u64()?));
                let outcome = (flags & HAS_OUTCOME != 0).then(|| body.outcome()).transpose()?;
                let header = CallHeader { spelling, thread, start, outcome, ends_frame: flags & ENDS_FRAME != 0 };
                Self::Call(Call { header, payload: body.0 })
            }
            tag::RETURNED => Self::Returned(ThreadId(body.u32()?), body.outcome()?),
            tag::BLOCK => {
                let (command_buffer, fill, first_index) = (body.handle()?, body.u32()?, body.u32()?);
                Self::Block(BlockHeader { command_buffer, fill, first_index, thread: ThreadId(body.u32()?) }, body.0)
            }
            tag::MEMORY_WRITE => {
                let (device, memory, offset) = (body.handle()?, body.handle()?, body.u64()?);
                offset.checked_add(body.0.len() as u64).ok_or_else(|| Malformed::new("a write has no end"))?;
                Self::MemoryWrite(MemoryWrite { device, memory, offset, bytes: body.0 })
            }
            tag::NOTE => Self::Note(match packed::take(&mut body.0)? {
                Note::Expected(expected) => Note::Expected(super::Expected { bytes: body.0, ..expected }),
                note => note,
            }),
            _ => return Err(Malformed::new(format!("a record has the unknown kind {tag}"))),
        })
    }
}
