//! From bytes to C structs in an arena. No input can make it read or write out of bounds. It needs a 64-bit target,
//! since a recorded handle must fit its field.

use super::{
    decoded::Decoded,
    encode::{around_chain, check_length, past_limit},
    hooks::{DecodeHooks, Observing},
    short::copy_ends,
};
use crate::{
    Malformed, limits,
    schema::{Args, Command, Function, Pointer, Step, StructId, Ty, Visitor, args},
    view::Observer,
};
use ash::vk;
use bumpalo::Bump as Arena;
use std::alloc::Layout;

#[inline]
pub fn decode<'a>(
    command: Command,
    payload: &[u8],
    arena: &'a Arena,
    hooks: &mut impl DecodeHooks,
) -> Result<Decoded<'a>, Malformed> {
    match decode_struct(command.info().args, payload, arena, hooks) {
        // SAFETY: the arguments are whole, and all of them are in the arena.
        Ok(args) => Ok(unsafe { Decoded::new(command, args, arena) }),
        Err(reason) => Err(Malformed::new(format!("in a call of {}, {reason}", command.info().name))),
    }
}

/// Decodes a call as it was recorded, and shows its inputs to `observer` on the way.
#[inline]
pub fn decode_observed<'a>(
    command: Command,
    payload: &[u8],
    arena: &'a Arena,
    observer: &mut impl Observer,
) -> Result<Decoded<'a>, Malformed> {
    decode(command, payload, arena, &mut Observing(observer))
}

#[inline]
pub(super) fn decode_struct(
    id: StructId,
    payload: &[u8],
    arena: &Arena,
    hooks: &mut impl DecodeHooks,
) -> Result<*mut u8, Malformed> {
    let mut decoder = Decoder::new(payload, arena, hooks)?;
    let base = decoder.zeroed(id.info().size.into());
    // SAFETY: `base` is zeroed and has the struct's size.
    unsafe { decoder.structure(id, base)? };
    if decoder.rest.is_empty() { Ok(base) } else { Err(Malformed::new("bytes are left over")) }
}

/// Decodes a `vkCmd*` call and makes it on `buffer`, by code unrolled for that command. None, with nothing done, unless its
/// arguments are only plain fields and arrays, as those of the frequent commands are.
///
/// # Safety
/// `function` implements the command, and the arguments that `hooks` leaves are valid for it.
#[inline(always)]
pub unsafe fn decode_and_call(
    command: Command,
    payload: &[u8],
    arena: &Arena,
    hooks: &mut impl DecodeHooks,
    buffer: vk::CommandBuffer,
    function: Function,
) -> Option<Walked> {
    args::visit_flat(command, FlatCall { payload, arena, hooks, buffer, function })
}

struct FlatCall<'a, H> {
    payload: &'a [u8],
    arena: &'a Arena,
    hooks: &'a mut H,
    buffer: vk::CommandBuffer,
    function: Function,
}

impl<H: DecodeHooks> Visitor for FlatCall<'_, H> {
    type Output = Walked;

    #[inline(always)]
    fn visit<A: Args>(self) -> Walked {
        // SAFETY: the caller of `decode_and_call` vouches for the call.
        unsafe { call_flat::<A, H>(self.payload, self.arena, self.hooks, self.buffer, self.function) }
    }
}

#[inline(never)]
unsafe fn call_flat<A: Args, H: DecodeHooks>(
    payload: &[u8],
    arena: &Arena,
    hooks: &mut H,
    buffer: vk::CommandBuffer,
    function: Function,
) -> Walked {
    let mut decoder = Decoder::new(payload, arena, hooks)?;
    let mut args = std::mem::MaybeUninit::<A>::zeroed();
    let base = args.as_mut_ptr().cast::<u8>();
    // SAFETY: the steps and marks are those of `A`, whose first field is its command buffer.
    unsafe {
        macro_rules! unrolled {
        ($($index:literal)*) => {
            $(if const { $index < A::STEPS.len() } {
                decoder.step(&A::STEPS[$index], base)?;
            })*
            let mask = mask_length(A::ID, base);
            $(if const { $index < A::MARKS.len() } {
                decoder.translate(A::MARKS[$index].ty, base.add(A::MARKS[$index].offset.into()));
            })*
            check_mask(A::ID, base, mask)?;
        };
    }
        unrolled!(0 1 2 3 4 5 6 7);
        decoder.hooks.structure(A::ID, base);
        *base.cast() = buffer;
        args.assume_init_ref().call(function);
    }
    Ok(())
}

struct Decoder<'a, H> {
    rest: &'a [u8],
    arena: &'a Arena,
    hooks: &'a mut H,
    depth: usize,
    in_output: bool,
}

type Walked = Result<(), Malformed>;

#[cold]
fn cut_short() -> Malformed {
    Malformed::new("the arguments are cut short")
}

/// The structs with a sample mask: the one array whose length follows from an enum, which hooks may change.
#[inline(always)]
pub(super) fn has_sample_mask(id: StructId) -> bool {
    matches!(id, StructId::PipelineMultisampleStateCreateInfo | StructId::CmdSetSampleMaskEXTArgs)
}

/// The words that the sample mask of `base`, an `id`, claims to have. None without one.
#[inline(always)]
unsafe fn mask_length(id: StructId, base: *const u8) -> Option<usize> {
    has_sample_mask(id).then_some(())?;
    // SAFETY: the steps are those of `base`.
    id.info().steps.iter().find_map(|step| unsafe {
        let Step::Pointer(mask) = step else { return None };
        (!(*base.add(mask.offset.into()).cast::<*const u32>()).is_null()).then(|| mask.len.read(base))
    })
}

#[inline(always)]
unsafe fn check_mask(id: StructId, base: *const u8, decoded: Option<usize>) -> Walked {
    // SAFETY: `base` is an `id`.
    match decoded.is_some() && unsafe { mask_length(id, base) } > decoded {
        true => Err(Malformed::new("a sample count was raised past the length of its mask")),
        false => Ok(()),
    }
}

/// Copies without a call to `memcpy` for the short runs that most arguments are.
#[inline(always)]
unsafe fn copy(from: &[u8], to: *mut u8) {
    let (from, len) = (from.as_ptr(), from.len());
    // SAFETY: the caller gives room for `from`.
    unsafe {
        match len {
            4..8 => copy_ends::<4>(from, to, len),
            8..16 => copy_ends::<8>(from, to, len),
            16..=32 => copy_ends::<16>(from, to, len),
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
}

/// In all of these, `base` is zeroed space for a struct of the kind that the step or id describes.
impl<'a, H: DecodeHooks> Decoder<'a, H> {
    #[inline(always)]
    fn new(payload: &'a [u8], arena: &'a Arena, hooks: &'a mut H) -> Result<Self, Malformed> {
        match cfg!(target_pointer_width = "64") {
            true => Ok(Self { rest: payload, arena, hooks, depth: 0, in_output: false }),
            false => Err(Malformed::new("only a 64-bit program can read the arguments")),
        }
    }

    #[inline(always)]
    fn take(&mut self, len: usize) -> Result<&'a [u8], Malformed> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    #[inline(always)]
    fn present(&mut self) -> Result<bool, Malformed> {
        Ok(self.take(1)?[0] != 0)
    }

    fn text(&mut self) -> Result<&'a [u8], Malformed> {
        self.take(memchr::memchr(0, self.rest).ok_or_else(cut_short)? + 1)
    }

    #[inline(always)]
    fn allocate(&self, size: usize) -> *mut u8 {
        self.arena.alloc_layout(Layout::from_size_align(size, 8).expect("sizes are limited")).as_ptr()
    }

    #[inline(always)]
    fn zeroed(&self, size: usize) -> *mut u8 {
        const SMALL: usize = 64;
        if size <= SMALL {
            return self.arena.alloc([0u64; SMALL / 8]).as_mut_ptr().cast();
        }
        let at = self.allocate(size);
        // SAFETY: just allocated with this size.
        unsafe { at.write_bytes(0, size) };
        at
    }

    #[inline(always)]
    unsafe fn translate(&mut self, ty: Ty, at: *mut u8) {
        // SAFETY: `at` holds a value of type `ty`.
        unsafe {
            match ty {
                Ty::Handle(kind) if *at.cast::<u64>() != 0 => *at.cast() = self.hooks.handle(kind, *at.cast()),
                Ty::Family => *at.cast() = self.hooks.family(*at.cast()),
                Ty::Enum(id) if id.info().is_wide => *at.cast() = self.hooks.enumerant(id, *at.cast()),
                Ty::Enum(id) if id.info().is_flags => {
                    *at.cast() = self.hooks.enumerant(id, (*at.cast::<u32>()).into()) as u32
                }
                Ty::Enum(id) => *at.cast() = self.hooks.enumerant(id, (*at.cast::<i32>()).into()) as i32,
                _ => {}
            }
        }
    }

    #[inline(always)]
    unsafe fn report(&mut self, id: StructId, base: *mut u8) -> Walked {
        if !self.in_output {
            // SAFETY: marks stay within their struct, which is whole by now.
            unsafe {
                let mask = mask_length(id, base);
                id.info().marks.iter().for_each(|mark| self.translate(mark.ty, base.add(mark.offset.into())));
                check_mask(id, base, mask)?;
                self.hooks.structure(id, base);
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn structure(&mut self, id: StructId, base: *mut u8) -> Walked {
        // SAFETY: a struct with an sType starts with it.
        unsafe {
            if let Some(stype) = id.info().stype {
                *base.cast() = stype;
            }
            self.steps(id.info().steps, base)?;
            self.report(id, base)
        }
    }

    #[inline(always)]
    unsafe fn steps(&mut self, steps: &[Step], base: *mut u8) -> Walked {
        // SAFETY: the steps are those of `base`.
        steps.iter().try_for_each(|step| unsafe { self.step(step, base) })
    }

    #[inline(always)]
    unsafe fn step(&mut self, step: &Step, base: *mut u8) -> Walked {
        // SAFETY: steps stay within their struct.
        unsafe {
            match step {
                &Step::Bytes { offset, len } => copy(self.take(len.into())?, base.add(offset.into())),
                Step::Pointer(pointer) => self.pointer(pointer, base)?,
                _ => self.slow_step(step, base)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    unsafe fn slow_step(&mut self, step: &Step, base: *mut u8) -> Walked {
        // SAFETY: steps stay within their struct.
        unsafe {
            match *step {
                Step::Bytes { .. } | Step::Pointer(_) => unreachable!("step takes these"),
                #[cfg(target_pointer_width = "32")]
                Step::Widened { .. } => unreachable!("no decoder is made"),
                Step::Text { offset, capacity } => match self.text()? {
                    text if text.len() <= capacity.into() => copy(text, base.add(offset.into())),
                    _ => return Err(Malformed::new("a name is too long for its field")),
                },
                Step::String { offset } => self.elements(Ty::String, base.add(offset.into()), 1)?,
                Step::Nested { offset, id, count } => {
                    self.elements(Ty::Struct(id), base.add(offset.into()), count.into())?
                }
                Step::Chain => self.deeper(|decoder| decoder.chain(base))?,
            }
        }
        Ok(())
    }

    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        self.depth += 1;
        // The encoder counts structs; here each may add a level for its chain too.
        if self.depth > 2 * limits::NESTING_DEPTH {
            return Err(past_limit("the nesting of structs", limits::NESTING_DEPTH));
        }
        walk(self)?;
        self.depth -= 1;
        Ok(())
    }

    #[inline(always)]
    unsafe fn pointer(&mut self, pointer: &Pointer, base: *mut u8) -> Walked {
        if !self.present()? {
            return Ok(());
        }
        // SAFETY: counts were decoded before this step, and the elements go into space made for `count` of them.
        unsafe {
            let (count, size) = (pointer.len.read(base), usize::from(pointer.size));
            check_length(pointer, count)?;
            let outer = self.in_output;
            self.in_output |= pointer.out;
            let first;
            if pointer.flat {
                let bytes = self.take(count * size)?;
                first = self.allocate(bytes.len());
                copy(bytes, first);
                match pointer.element {
                    _ if self.in_output => {}
                    Ty::Struct(id) => (0..count).try_for_each(|i| self.report(id, first.add(i * size)))?,
                    ty @ (Ty::Handle(_) | Ty::Enum(_) | Ty::Family) => {
                        for i in 0..count {
                            self.translate(ty, first.add(i * size))
                        }
                    }
                    _ => {}
                }
            } else {
                let least = if let Ty::Struct(id) = pointer.element { id.info().least_bytes.max(1) } else { 1 };
                if count * usize::from(least) > self.rest.len() {
                    return Err(cut_short());
                }
                first = self.zeroed(count * size);
                self.elements(pointer.element, first, count)?;
            }
            self.in_output = outer;
            *base.add(pointer.offset.into()).cast() = first;
            if let Some(stride) = pointer.stride {
                *base.add(stride.into()).cast() = size as u32;
            }
        }
        Ok(())
    }

    /// Structs or strings.
    #[inline(never)]
    unsafe fn elements(&mut self, ty: Ty, first: *mut u8, count: usize) -> Walked {
        self.deeper(|decoder| {
            for index in 0..count {
                // SAFETY: there is zeroed space for `count` elements.
                unsafe {
                    let at = first.add(index * ty.size());
                    if let Ty::Struct(id) = ty {
                        decoder.structure(id, at)?;
                    } else if decoder.present()? {
                        *at.cast() = decoder.arena.alloc_slice_copy(decoder.text()?).as_ptr();
                    }
                }
            }
            Ok(())
        })
    }

    unsafe fn chain(&mut self, base: *mut u8) -> Walked {
        let mut last = base.cast::<vk::BaseOutStructure>();
        for _ in 0..=limits::CHAIN_LENGTH {
            if !self.present()? {
                return Ok(());
            }
            let raw = i32::from_le_bytes(self.take(4)?.try_into().expect("four bytes"));
            let stype = vk::StructureType::from_raw(raw);
            let id = StructId::of(stype).ok_or_else(|| {
                Malformed::new(format!("structure type {raw} is unknown, and may need a newer vklap"))
            })?;
            let node = self.zeroed(id.info().size.into());
            let (before, after) = around_chain(id.info().steps);
            // SAFETY: `node` is zeroed space for an `id`, which like `last` starts with sType and pNext.
            unsafe {
                *node.cast() = stype;
                self.steps(before, node)?;
                self.steps(after, node)?;
                self.report(id, node)?;
                (*last).p_next = node.cast();
            }
            last = node.cast();
        }
        Err(past_limit("a pNext chain", limits::CHAIN_LENGTH))
    }
}
