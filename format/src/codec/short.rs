//! The same bytes as `encode` gives, for the calls that frames have by the thousand: plain fields and short arrays.
//!
//! The room is checked once, and nothing here calls a function. So a caller needs to save no registers.

use crate::schema::{Args, Pointer, Scope, Step};

/// As many push constants as every device takes.
const ARRAY_BYTES: usize = 128;

/// The most bytes that [`encode_short`] writes. None if it takes no call of the command.
pub(crate) const fn short_room<A: Args>() -> Option<usize> {
    if A::CONDITIONAL || A::STEPS.len() > 8 || !matches!(A::SCOPE, Scope::CommandBuffer) {
        return None;
    }
    let (mut room, mut steps) = (0, A::STEPS);
    while let [step, rest @ ..] = steps {
        room += match *step {
            Step::Bytes { len, .. } => len as usize,
            Step::Pointer(Pointer { flat: true, stride: None, out: false, .. }) => 1 + ARRAY_BYTES,
            _ => return None,
        };
        steps = rest;
    }
    Some(room)
}

/// Returns the end of what it has written, or none if the call is not short.
///
/// # Safety
/// `args` are valid for the command, which has a [`short_room`], and `to` has that room.
#[inline(always)]
pub(crate) unsafe fn encode_short<A: Args>(args: &A, mut to: *mut u8) -> Option<*mut u8> {
    macro_rules! unrolled {
        ($($index:literal)*) => {$(
            if const { $index < A::STEPS.len() } {
                // SAFETY: the step is one of `A`'s.
                to = unsafe { write_step(A::STEPS[$index], (args as *const A).cast(), to) }?;
            }
        )*};
    }
    unrolled!(0 1 2 3 4 5 6 7);
    Some(to)
}

#[inline(always)]
unsafe fn write_step(step: Step, base: *const u8, to: *mut u8) -> Option<*mut u8> {
    // SAFETY: steps stay within their struct, whose pointers are valid, and none writes more than `short_room` counts.
    unsafe {
        match step {
            Step::Bytes { offset, len } => {
                to.copy_from_nonoverlapping(base.add(offset.into()), len.into());
                Some(to.add(len.into()))
            }
            Step::Pointer(Pointer { offset, size, len, .. }) => {
                let first = *base.add(offset.into()).cast::<*const u8>();
                *to = (!first.is_null()).into();
                let count = if first.is_null() { 0 } else { len.read(base) };
                let bytes = count.checked_mul(size.into())?;
                copy_short(first, to.add(1), bytes).then(|| to.add(1 + bytes))
            }
            _ => None,
        }
    }
}

/// As two pieces that may overlap. False for a length that it has no pieces for.
#[inline(always)]
pub(super) unsafe fn copy_short(from: *const u8, to: *mut u8, len: usize) -> bool {
    // SAFETY: each length holds at least one of its pieces.
    unsafe {
        match len {
            0 => {}
            4..=8 => copy_ends::<4>(from, to, len),
            9..16 => copy_ends::<8>(from, to, len),
            16..=32 => copy_ends::<16>(from, to, len),
            33..=64 => copy_ends::<32>(from, to, len),
            65..=ARRAY_BYTES => copy_ends::<64>(from, to, len),
            _ => return false,
        }
    }
    true
}

/// Two pieces that overlap in the middle cover any length from one piece to two.
#[inline(always)]
pub(super) unsafe fn copy_ends<const PIECE: usize>(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: both have `len` bytes, which is no less than a piece.
    unsafe {
        to.copy_from_nonoverlapping(from, PIECE);
        to.add(len - PIECE).copy_from_nonoverlapping(from.add(len - PIECE), PIECE);
    }
}
