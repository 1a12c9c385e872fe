//! From a program's memory to bytes.

use super::{
    hooks::{EncodeHooks, Keep},
    pointers,
    short::copy_short,
};
use crate::{
    Malformed, limits,
    schema::{Args, Pointer, Step, StructId, Ty},
};
use ash::vk;
use std::{ffi::CStr, mem::MaybeUninit, slice};

/// Plain arrays from this size up are reported to [`EncodeHooks::bulk`].
const BULK_BYTES: usize = 512;
pub(super) const SCRATCH_WORDS: usize = 32;

/// Whether what the call writes through its pointers is there to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outputs {
    Written,
    /// The call failed, or has not run yet. Its outputs are recorded as null.
    Absent,
}

struct Encoder<'a, H> {
    out: &'a mut Vec<u8>,
    hooks: &'a mut H,
    outputs: Outputs,
    depth: usize,
}

type Walked = Result<(), Malformed>;

#[cold]
pub(super) fn past_limit(what: &str, limit: usize) -> Malformed {
    Malformed::new(format!("{what} is past the limit of {limit}"))
}

/// `extend_from_slice`, without a call to `memcpy` for the few words that most arguments are.
#[inline(always)]
pub(crate) fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    let (len, used) = (bytes.len(), out.len());
    if out.capacity() - used < len {
        out.reserve(len);
    }
    // SAFETY: there is room for `len` bytes.
    unsafe {
        let (from, to) = (bytes.as_ptr(), out.as_mut_ptr().add(used));
        if !copy_short(from, to, len) {
            to.copy_from_nonoverlapping(from, len);
        }
        out.set_len(used + len);
    }
}

/// Appends a call's arguments to `out`. After an error, `out` may end with a part of them.
///
/// # Safety
/// `A` is one of [`args`](crate::schema::args), and `args` are valid for the command, apart from what `hooks` clears.
#[inline(always)]
pub unsafe fn encode<A: Args>(args: &A, outputs: Outputs, out: &mut Vec<u8>, hooks: &mut impl EncodeHooks) -> Walked {
    let mut encoder = Encoder { out, hooks, outputs, depth: 0 };
    let base = (args as *const A).cast();
    // Unrolled over constant steps, a vkCmd* call compiles to a few stores.
    macro_rules! unrolled {
        ($($index:literal)*) => {$(
            if const { $index < A::STEPS.len() } {
                // SAFETY: the step is one of `A`'s.
                unsafe { encoder.quick_step(A::STEPS[$index], base)? }
            }
        )*};
    }
    if const { A::CONDITIONAL || A::STEPS.len() > 8 || !matches!(A::SCOPE, crate::schema::Scope::CommandBuffer) } {
        // SAFETY: the caller vouches for `args`.
        return unsafe { encoder.structure(A::COMMAND.info().args, base) };
    }
    unrolled!(0 1 2 3 4 5 6 7);
    Ok(())
}

/// # Safety
/// `base` is a valid `id`.
pub(super) unsafe fn encode_struct(
    id: StructId,
    base: *const u8,
    outputs: Outputs,
    out: &mut Vec<u8>,
    hooks: &mut impl EncodeHooks,
) -> Walked {
    // SAFETY: the caller vouches for `base`.
    unsafe { Encoder { out, hooks, outputs, depth: 0 }.structure(id, base) }
}

/// In all of these, `base` is a valid struct of the kind that the step or id describes.
impl<H: EncodeHooks> Encoder<'_, H> {
    #[inline(always)]
    unsafe fn quick_step(&mut self, step: Step, base: *const u8) -> Walked {
        // SAFETY: steps stay within their struct.
        unsafe {
            match step {
                Step::Bytes { offset, len } => {
                    append(self.out, slice::from_raw_parts(base.add(offset.into()), len.into()));
                    Ok(())
                }
                Step::Pointer(pointer @ Pointer { flat: true, stride: None, .. }) => match self.open(&pointer, base)? {
                    Some((first, count)) => self.plain(first, count * usize::from(pointer.size)),
                    None => Ok(()),
                },
                _ => self.slow_step(&step, base),
            }
        }
    }

    #[inline(never)]
    unsafe fn slow_step(&mut self, step: &Step, base: *const u8) -> Walked {
        // SAFETY: steps stay within their struct, whose pointers are valid.
        unsafe {
            match *step {
                Step::Bytes { .. } => unreachable!("quick_step takes these"),
                #[cfg(target_pointer_width = "32")]
                Step::Widened { offset, len } => self.widened(base.add(offset.into()), len.into()),
                Step::Text { offset, capacity } => {
                    let text = slice::from_raw_parts(base.add(offset.into()), usize::from(capacity) - 1);
                    self.out.extend(text.iter().take_while(|&&byte| byte != 0).chain(&[0]));
                    Ok(())
                }
                Step::String { offset } => self.element(Ty::String, base.add(offset.into())),
                Step::Nested { offset, id, count } => (0..usize::from(count)).try_for_each(|i| {
                    self.structure(id, base.add(usize::from(offset) + i * usize::from(id.info().size)))
                }),
                Step::Chain => self.chain(base),
                Step::Pointer(pointer) => {
                    let Some((first, count)) = self.open(&pointer, base)? else { return Ok(()) };
                    let stride =
                        pointer.stride.map_or(pointer.size.into(), |at| *base.add(at.into()).cast::<u32>() as usize);
                    (0..count).try_for_each(|i| self.element(pointer.element, first.add(i * stride)))
                }
            }
        }
    }

    /// Writes whether the pointer is followed, and if so returns its target and length.
    #[inline(always)]
    unsafe fn open(&mut self, pointer: &Pointer, base: *const u8) -> Result<Option<(*const u8, usize)>, Malformed> {
        // SAFETY: the offset is a pointer field's.
        let first = unsafe { *base.add(pointer.offset.into()).cast::<*const u8>() };
        let present = !first.is_null() && (!pointer.out || self.outputs == Outputs::Written);
        append(self.out, &[present.into()]);
        if !present {
            return Ok(None);
        }
        // SAFETY: the length belongs to this struct.
        let count = unsafe { pointer.len.read(base) };
        check_length(pointer, count).map(|()| Some((first, count)))
    }

    #[inline(always)]
    unsafe fn plain(&mut self, first: *const u8, len: usize) -> Walked {
        // SAFETY: the program passed this many bytes.
        append(self.out, unsafe { slice::from_raw_parts(first, len) });
        if len >= BULK_BYTES {
            self.hooks.bulk(self.out.len() - len..self.out.len());
        }
        Ok(())
    }

    #[cfg(target_pointer_width = "32")]
    unsafe fn widened(&mut self, first: *const u8, len: usize) -> Walked {
        // SAFETY: the program passed this many bytes.
        append(self.out, unsafe { slice::from_raw_parts(first, len) });
        append(self.out, &[0; 4]);
        Ok(())
    }

    unsafe fn element(&mut self, ty: Ty, at: *const u8) -> Walked {
        // SAFETY: `at` holds a value of type `ty`.
        unsafe {
            match ty {
                Ty::Struct(id) => self.structure(id, at),
                Ty::String => {
                    let text = *at.cast::<*const std::ffi::c_char>();
                    self.out.push((!text.is_null()).into());
                    if !text.is_null() {
                        self.out.extend_from_slice(CStr::from_ptr(text).to_bytes_with_nul());
                    }
                    Ok(())
                }
                #[cfg(target_pointer_width = "32")]
                Ty::Usize | Ty::Handle(_) if ty.size() == 4 => self.widened(at, 4),
                _ => self.plain(at, ty.size()),
            }
        }
    }

    #[inline(never)]
    unsafe fn structure(&mut self, id: StructId, base: *const u8) -> Walked {
        let mut scratch = MaybeUninit::uninit();
        // SAFETY: `base` is an `id`, and so is its prepared copy.
        unsafe {
            let (base, _) = self.prepared(id, base, &mut scratch);
            self.steps(id.info().steps, base)
        }
    }

    #[inline(always)]
    unsafe fn prepared(
        &mut self,
        id: StructId,
        base: *const u8,
        scratch: &mut MaybeUninit<[u64; SCRATCH_WORDS]>,
    ) -> (*const u8, Keep) {
        if !id.info().conditional {
            return (base, Keep::Yes);
        }
        let copy = scratch.as_mut_ptr().cast::<u8>();
        // SAFETY: every conditional struct fits the scratch space, as a test checks.
        unsafe {
            copy.copy_from_nonoverlapping(base, id.info().size.into());
            (copy, self.hooks.prepare(id, copy))
        }
    }

    unsafe fn steps(&mut self, steps: &[Step], base: *const u8) -> Walked {
        self.depth += 1;
        if self.depth > limits::NESTING_DEPTH {
            return Err(past_limit("the nesting of structs", limits::NESTING_DEPTH));
        }
        // SAFETY: the steps are those of `base`.
        steps.iter().try_for_each(|&step| unsafe { self.quick_step(step, base) })?;
        self.depth -= 1;
        Ok(())
    }

    unsafe fn chain(&mut self, base: *const u8) -> Walked {
        // SAFETY: a struct with a chain starts with sType and pNext, as does each node, whose sType tells its kind.
        unsafe {
            for (index, node) in pointers::chain((*base.cast::<vk::BaseInStructure>()).p_next.cast()).enumerate() {
                if index == limits::CHAIN_LENGTH {
                    return Err(past_limit("a pNext chain", limits::CHAIN_LENGTH));
                }
                let stype = (*node).s_type;
                let Some(id) = StructId::of(stype).filter(|id| !id.info().extends.is_empty()) else {
                    use vk::StructureType as S;
                    if ![S::LOADER_INSTANCE_CREATE_INFO, S::LOADER_DEVICE_CREATE_INFO].contains(&stype) {
                        self.hooks.unknown_struct(stype);
                    }
                    continue;
                };
                let mut scratch = MaybeUninit::uninit();
                if let (node, Keep::Yes) = self.prepared(id, node.cast(), &mut scratch) {
                    self.out.push(1);
                    self.out.extend_from_slice(&stype.as_raw().to_le_bytes());
                    let (before, after) = around_chain(id.info().steps);
                    self.steps(before, node)?;
                    self.steps(after, node)?;
                }
            }
        }
        self.out.push(0);
        Ok(())
    }
}

/// A node's steps without its own `Chain`, since a chain is walked in a loop from its head.
pub(super) fn around_chain(steps: &[Step]) -> (&[Step], &[Step]) {
    match steps.iter().position(|step| matches!(step, Step::Chain)) {
        Some(at) => (&steps[..at], &steps[at + 1..]),
        None => (steps, &[]),
    }
}

#[inline(always)]
pub(super) fn check_length(pointer: &Pointer, count: usize) -> Walked {
    // No element is so large that this many could pass a limit, and the test spares a division.
    if count <= 1 << 12 {
        return Ok(());
    }
    let by_bytes = limits::CHUNK_BYTES / usize::from(pointer.size);
    let limit = match pointer.element {
        Ty::Struct(_) | Ty::Handle(_) | Ty::String => by_bytes.min(limits::ARRAY_LENGTH),
        _ => by_bytes,
    };
    if count > limit { Err(past_limit("the length of an array", limit)) } else { Ok(()) }
}
