//! The `vkCmd*` calls of a block: for each a 16-bit command number, a 16-bit length and the arguments.

use super::{CommandTable, record::Cursor};
use crate::{
    Malformed, Nanos,
    codec::{self, EncodeHooks, Outputs},
    schema::{Args, Spelling},
};

/// A length that says the true one follows, in 32 bits.
const LONG: u16 = u16::MAX;
/// A command number that says the start and duration of the call before it follow.
const CPU_TIME: u16 = u16::MAX;

/// That mark, a start and a duration.
const CPU_TIME_BYTES: usize = 18;

#[cfg(target_arch = "x86_64")]
const PREFETCH_BYTES: usize = 2048;

/// Gathers a command buffer's calls. It allocates only to grow.
#[derive(Default)]
pub struct BlockWriter(Vec<u8>);

impl BlockWriter {
    /// # Safety
    /// As for [`codec::encode`].
    #[inline(always)]
    pub unsafe fn push<A: Args>(
        &mut self,
        spelling: Spelling,
        args: &A,
        hooks: &mut impl EncodeHooks,
    ) -> Result<(), Malformed> {
        let start = self.0.len();
        self.prefetch();
        codec::append(&mut self.0, &(spelling.index() as u32).to_le_bytes());
        // SAFETY: the caller vouches for `args`.
        unsafe { codec::encode(args, Outputs::Absent, &mut self.0, hooks) }.inspect_err(|_| self.0.truncate(start))?;
        let len = self.0.len() - start - 4;
        [self.0[start + 2], self.0[start + 3]] = (len.min(LONG.into()) as u16).to_le_bytes();
        if len >= LONG.into() {
            self.insert_length(start + 4, len);
        }
        Ok(())
    }

    /// The same for most calls, in fewer instructions. False if nothing was added: the call is not short, or there is no
    /// room for it yet.
    ///
    /// # Safety
    /// As for [`codec::encode`].
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn push_short<A: Args>(&mut self, spelling: Spelling, args: &A) -> bool {
        let (Some(room), start) = (const { codec::short_room::<A>() }, self.0.len()) else { return false };
        if start + 4 + room > self.0.capacity() {
            return false;
        }
        self.prefetch();
        // SAFETY: the caller vouches for `args`, there is room, and all up to the new length has been written.
        unsafe {
            let head = self.0.as_mut_ptr().add(start);
            let Some(end) = codec::encode_short(args, head.add(4)) else { return false };
            let len = end.offset_from_unsigned(head.add(4));
            *head.cast() = ((len << 16 | spelling.index()) as u32).to_le_bytes();
            self.0.set_len(start + 4 + len);
        }
        true
    }

    /// Another core has read the buffer since it was last filled, and a store would wait for it to give the line up.
    #[inline(always)]
    fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        if self.0.len() + PREFETCH_BYTES < self.0.capacity() {
            let ahead = self.0.as_ptr().wrapping_add(self.0.len() + PREFETCH_BYTES);
            // SAFETY: it changes nothing, and an Intel processor from before 2014 takes it for a no-op.
            unsafe { std::arch::asm!("prefetchw [{}]", in(reg) ahead, options(nostack, preserves_flags, readonly)) }
        }
    }

    /// Adds a call of another block, which may have had another numbering.
    pub fn copy(&mut self, BlockCall { spelling, payload, cpu_time }: BlockCall) {
        let short = payload.len().min(LONG.into()) as u16;
        self.0.extend([spelling.index() as u16, short].map(u16::to_le_bytes).as_flattened());
        if short == LONG {
            self.insert_length(self.0.len(), payload.len());
        }
        self.0.extend_from_slice(payload);
        cpu_time.into_iter().for_each(|(start, duration)| self.push_cpu_time(start, duration));
    }

    #[cold]
    fn insert_length(&mut self, at: usize, len: usize) {
        self.0.splice(at..at, (len as u32).to_le_bytes());
    }

    /// Adds the CPU time of the call just pushed.
    pub fn push_cpu_time(&mut self, start: Nanos, duration: Nanos) {
        self.0.extend(CPU_TIME.to_le_bytes());
        self.0.extend([start.0, duration.0].map(u64::to_le_bytes).as_flattened());
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BlockCall<'a> {
    pub spelling: Spelling,
    /// For [`decode`](crate::codec::decode).
    pub payload: &'a [u8],
    /// Start and duration, if recorded with `--cpu-times all`.
    pub cpu_time: Option<(Nanos, Nanos)>,
}

/// Reads the calls of one block, or of several joined.
#[derive(Clone)]
pub struct BlockCalls<'a> {
    rest: &'a [u8],
    commands: &'a CommandTable,
}

impl<'a> BlockCalls<'a> {
    pub fn new(bytes: &'a [u8], commands: &'a CommandTable) -> Self {
        Self { rest: bytes, commands }
    }

    /// Moves past calls for as long as `take` takes them, and returns how many it took. It is quicker than `next`, and
    /// may stop early: at a call that is very long or damaged.
    #[inline(always)]
    pub fn advance_while<E>(&mut self, mut take: impl FnMut(Spelling, &'a [u8]) -> Result<bool, E>) -> Result<u64, E> {
        let (spellings, mut rest, mut count) = (self.commands.spellings(true), self.rest, 0);
        while let Some((&[a, b, c, d], after)) = rest.split_first_chunk() {
            let (number, len) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
            match (spellings.get(usize::from(number)), after.split_at_checked(len.into())) {
                (Some(&Some(spelling)), Some((payload, after))) if len != LONG && take(spelling, payload)? => {
                    (rest, count) = (after, count + 1)
                }
                _ if number == CPU_TIME && count > 0 && rest.len() >= CPU_TIME_BYTES => rest = &rest[CPU_TIME_BYTES..],
                _ => break,
            }
        }
        self.rest = rest;
        Ok(count)
    }

    #[inline(always)]
    fn call(&mut self) -> Result<BlockCall<'a>, Malformed> {
        let mut cursor = Cursor(std::mem::take(&mut self.rest));
        let spelling = self.commands.spelling(cursor.u16()?, true)?;
        let len = match cursor.u16()? {
            LONG => cursor.u32()? as usize,
            len => len.into(),
        };
        let mut call = BlockCall { spelling, payload: cursor.bytes(len)?, cpu_time: None };
        if cursor.0.starts_with(&CPU_TIME.to_le_bytes()) {
            cursor.u16()?;
            call.cpu_time = Some((Nanos(cursor.u64()?), Nanos(cursor.u64()?)));
        }
        self.rest = cursor.0;
        Ok(call)
    }
}

impl<'a> Iterator for BlockCalls<'a> {
    type Item = Result<BlockCall<'a>, Malformed>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.call())
    }
}
