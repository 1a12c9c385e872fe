//! Random values are built from each struct's *fields* and compared as printed, so neither side of the comparison
//! relies on the *steps* that the codec follows.

use super::{decode::decode_struct, encode::encode_struct, print::print_struct, *};
use crate::{
    limits,
    schema::{Args, Command, EnumId, Function, Len, Shape, Spelling, Step, StructId, Ty, Visitor, args},
    trace::{BlockCall, BlockWriter},
};
use ash::vk;
use std::{collections::BTreeSet, ptr};

/// Fills padding and omitted pointers.
const POISON: u8 = 0xEE;

struct Maker<'a> {
    random: fastrand::Rng,
    arena: &'a Arena,
}

impl Maker<'_> {
    fn space(&self, size: usize) -> *mut u8 {
        self.arena.alloc_slice_fill_copy(size.div_ceil(8), u64::from_ne_bytes([POISON; 8])).as_mut_ptr().cast()
    }

    fn make(&mut self, id: StructId, depth: usize) -> *mut u8 {
        let base = self.space(id.info().size.into());
        // SAFETY: the space has the struct's size.
        unsafe { self.fill(Ty::Struct(id), base, depth) };
        base
    }

    unsafe fn fill(&mut self, ty: Ty, at: *mut u8, depth: usize) {
        // SAFETY: `at` has room for a `ty`.
        unsafe {
            match ty {
                Ty::Struct(id) if !id.info().is_union => self.fill_fields(id, at, depth),
                Ty::String => {
                    *at.cast() = [ptr::null(), c"".as_ptr(), c"caf\u{e9} \"x\"".as_ptr()][self.random.usize(..3)]
                }
                _ => (0..ty.size()).for_each(|i| *at.add(i) = self.random.u8(..POISON)),
            }
        }
    }

    unsafe fn fill_fields(&mut self, id: StructId, base: *mut u8, depth: usize) {
        let info = id.info();
        // SAFETY: fields lie within `base`, and every array gets space for the count that is set first.
        unsafe {
            for field in info.fields {
                let at = base.add(field.offset.into());
                match field.shape {
                    Shape::Value => self.fill(field.ty, at, depth),
                    Shape::Array(count) if field.ty == Ty::Char => {
                        let len = self.random.usize(..usize::from(count));
                        at.write_bytes(b'a', len);
                        *at.add(len) = 0;
                    }
                    Shape::Array(count) => {
                        (0..usize::from(count)).for_each(|i| self.fill(field.ty, at.add(i * field.ty.size()), depth))
                    }
                    Shape::Chain => *at.cast() = self.chain(id, depth),
                    Shape::Pointer(_) | Shape::Omitted => {}
                }
            }
            info.stype.into_iter().for_each(|stype| *base.cast() = stype);
            let pointers =
                || info.fields.iter().filter_map(|f| if let Shape::Pointer(p) = f.shape { Some(p) } else { None });
            for pointer in pointers() {
                if let Len::Field { offset, wide, divisor } = pointer.len {
                    self.set_count(base.add(offset.into()), wide, divisor.into());
                }
                pointer.stride.into_iter().for_each(|at| *base.add(at.into()).cast() = u32::from(pointer.size));
            }
            for pointer in pointers() {
                if let Len::Behind { pointer, offset, wide } = pointer.len {
                    let target = *base.add(pointer.into()).cast::<*mut u8>();
                    // A count inside a struct with arrays of its own is small already.
                    if !target.is_null() && *target.add(offset.into()).cast::<u32>() > 3 {
                        self.set_count(target.add(offset.into()), wide, 1);
                    }
                }
                let (count, size) = (pointer.len.read(base), usize::from(pointer.size));
                let first = if self.random.u8(..5) == 0 { ptr::null_mut() } else { self.space(count * size) };
                if !first.is_null() {
                    (0..count).for_each(|i| self.fill(pointer.element, first.add(i * size), depth + 1));
                }
                *base.add(pointer.offset.into()).cast() = first;
            }
        }
    }

    unsafe fn set_count(&mut self, at: *mut u8, wide: bool, unit: usize) {
        let count = self.random.usize(..4) * unit;
        // SAFETY: `at` is a count of that width.
        unsafe { if wide { *at.cast() = count } else { *at.cast() = count as u32 } }
    }

    fn chain(&mut self, head: StructId, depth: usize) -> *mut vk::BaseOutStructure<'static> {
        let mut next = ptr::null_mut();
        if depth < 3 {
            let extending = StructId::ALL.iter().filter(|id| id.info().extends.contains(&head));
            for &id in self.random.choose_multiple(extending, 3) {
                let node = self.make(id, 3).cast::<vk::BaseOutStructure>();
                // SAFETY: a struct that extends another has a pNext.
                unsafe { (*node).p_next = std::mem::replace(&mut next, node) };
            }
        }
        next
    }
}

/// Calls `check` with several random values of every struct and command, and their encodings.
fn for_all(rounds: u64, mut check: impl FnMut(StructId, *mut u8, &[u8])) {
    for (&id, seed) in StructId::ALL.iter().flat_map(|id| (0..rounds).map(move |seed| (id, seed))) {
        let (arena, mut bytes) = (Arena::new(), Vec::new());
        let value = Maker { random: fastrand::Rng::with_seed(seed << 16 | id as u64), arena: &arena }.make(id, 0);
        // SAFETY: `value` is a whole `id`; a command buffer is not encoded, so it is null after decoding.
        unsafe {
            if id.info().name.starts_with("vkCmd") {
                *value.cast::<u64>() = 0;
            }
            encode_struct(id, value, Outputs::Written, &mut bytes, &mut Verbatim).unwrap();
        }
        check(id, value, &bytes);
    }
}

#[test]
fn every_struct_and_command_survives_a_round_trip() {
    for_all(6, |id, value, bytes| {
        let arena = Arena::new();
        let decoded = decode_struct(id, bytes, &arena, &mut Verbatim).unwrap_or_else(|error| panic!("{id:?}: {error}"));
        // SAFETY: both are whole.
        let (before, after) = unsafe { (print_struct(id, value), print_struct(id, decoded)) };
        assert_eq!(before, after, "{id:?}");
        assert!(serde_json::from_str::<serde_json::Value>(&after).is_ok(), "{id:?} prints as {after}");
    });
}

/// What a block holds after `push_short`, if that takes the call.
fn pushed_short<A: Args>(args: &A) -> Option<Vec<u8>> {
    let (mut block, spelling) = (BlockWriter::default(), A::COMMAND.spellings().next().unwrap());
    // SAFETY: the arguments are valid.
    let push = |block: &mut BlockWriter| unsafe { block.push_short(spelling, args) };
    assert!(!push(&mut block), "an empty writer has no room");
    block.copy(BlockCall { spelling, payload: &[POISON; 4096], cpu_time: None });
    block.clear();
    let bytes = push(&mut block).then(|| block.bytes().to_vec());
    assert_eq!(bytes.is_none(), block.bytes().is_empty());
    block.clear();
    // SAFETY: as above.
    unsafe { block.push(spelling, args, &mut Verbatim) }.unwrap();
    bytes.inspect(|bytes| assert_eq!(bytes, block.bytes(), "{}", spelling.name()))
}

#[test]
fn the_short_way_writes_the_same_bytes_for_every_command_that_it_takes() {
    struct Pushes(*mut u8);
    impl Visitor for Pushes {
        type Output = bool;
        fn visit<A: Args>(self) -> bool {
            // SAFETY: the value was made for this command.
            pushed_short(unsafe { &*self.0.cast::<A>() }).is_some()
        }
    }
    let mut taken = BTreeSet::new();
    for (command, seed) in Spelling::all().flat_map(|it| (0..20).map(move |seed| (it.command(), seed))) {
        let arena = Arena::new();
        let value = Maker { random: fastrand::Rng::with_seed(seed), arena: &arena }.make(command.info().args, 0);
        taken
            .extend(args::visit_flat(command, Pushes(value)).filter(|&is_taken| is_taken).map(|_| command.info().name));
    }
    let common = ["vkCmdDrawIndexed", "vkCmdBindDescriptorSets", "vkCmdBindVertexBuffers", "vkCmdSetViewport"];
    assert!(common.iter().all(|name| taken.contains(name)), "{taken:?}");
}

#[test]
fn the_short_way_takes_arrays_of_4_to_128_bytes() {
    let mut values: Vec<u8> = (0..200).collect();
    let (command_buffer, layout, stage_flags, offset) = Default::default();
    let p_values = values.as_mut_ptr().cast();
    let is_taken = |&size: &u32| {
        pushed_short(&args::CmdPushConstants { command_buffer, layout, stage_flags, offset, size, p_values }).is_some()
    };
    assert!((1..200).filter(is_taken).eq(4..=128));
}

#[test]
fn padding_and_host_pointers_never_reach_the_file() {
    for_all(2, |id, _, bytes| assert!(!bytes.windows(2).any(|pair| pair == [POISON; 2]), "{id:?}"));
}

#[test]
fn cut_arguments_are_refused_and_altered_ones_stay_in_bounds() {
    let mut random = fastrand::Rng::with_seed(1);
    for_all(3, |id, _, bytes| {
        let Some(at) = random.choice(0..bytes.len()) else { return };
        let (arena, mut altered) = (Arena::new(), bytes.to_vec());
        assert!(decode_struct(id, &bytes[..at], &arena, &mut Verbatim).is_err(), "{id:?} cut at {at}");
        altered[at] ^= random.u8(1..);
        if let Ok(decoded) = decode_struct(id, &altered, &arena, &mut Verbatim) {
            // SAFETY: whatever decodes is whole.
            assert!(unsafe { print_struct(id, decoded) }.ends_with('}'));
        }
    });
}

#[test]
fn conditional_structs_fit_the_scratch_space() {
    let conditional = StructId::ALL.iter().map(|id| id.info()).filter(|info| info.conditional);
    assert!(conditional.map(|info| usize::from(info.size)).max().unwrap() <= encode::SCRATCH_WORDS * 8);
}

fn encoded<A: Args>(args: &A) -> Result<Vec<u8>, crate::Malformed> {
    let mut bytes = Vec::new();
    // SAFETY: the tests pass valid arguments.
    unsafe { encode(args, Outputs::Absent, &mut bytes, &mut Verbatim) }.map(|()| bytes)
}

#[test]
fn a_strided_array_is_packed() {
    let mut spaced = [10u32, 3, 99, 20, 6, 99];
    let draw = args::CmdDrawMultiEXT {
        command_buffer: vk::CommandBuffer::null(),
        draw_count: 2,
        p_vertex_info: spaced.as_mut_ptr().cast(),
        instance_count: 1,
        first_instance: 0,
        stride: 12,
    };
    let (arena, mut json) = (Arena::new(), Vec::new());
    let call =
        decode(crate::schema::Command::CmdDrawMultiEXT, &encoded(&draw).unwrap(), &arena, &mut Verbatim).unwrap();
    print_args(&call, usize::MAX, &mut json);
    let draws = r#"[{"firstVertex":10,"vertexCount":3},{"firstVertex":20,"vertexCount":6}]"#;
    let expected = format!(r#"{{"drawCount":2,"pVertexInfo":{draws},"instanceCount":1,"firstInstance":0,"stride":8}}"#);
    assert_eq!(String::from_utf8(json).unwrap(), expected);
}

#[test]
fn a_chain_that_loops_is_past_the_limit() {
    let mut node = vk::ExportFenceCreateInfo::default();
    let looped = &raw mut node;
    // SAFETY: `node` is alive, and used through this pointer alone.
    unsafe { (*looped).p_next = looped.cast() };
    let mut info = vk::FenceCreateInfo { p_next: looped.cast(), ..Default::default() };
    let (device, p_allocator, p_fence) = (vk::Device::null(), ptr::null_mut(), ptr::null_mut());
    let error = encoded(&args::CreateFence { device, p_create_info: &mut info, p_allocator, p_fence }).unwrap_err();
    assert!(error.to_string().contains(&limits::CHAIN_LENGTH.to_string()), "{error}");
}

/// Gives every sample count this value.
struct Samples(i64);

impl DecodeHooks for Samples {
    fn enumerant(&mut self, id: EnumId, recorded: i64) -> i64 {
        if id == EnumId::SampleCountFlagBits { self.0 } else { recorded }
    }
}

#[test]
fn a_hook_cannot_raise_a_sample_count_past_its_mask() {
    let (arena, mut mask, samples) = (Arena::new(), [0b1010], vk::SampleCountFlags::TYPE_4);
    let command_buffer = vk::CommandBuffer::null();
    let call =
        encoded(&args::CmdSetSampleMaskEXT { command_buffer, samples, p_sample_mask: mask.as_mut_ptr() }).unwrap();
    let raised = decode(Command::CmdSetSampleMaskEXT, &call, &arena, &mut Samples(32)).unwrap();
    let raised = raised.view::<args::CmdSetSampleMaskEXT>();
    assert_eq!((raised.samples, raised.sample_mask()), (vk::SampleCountFlags::TYPE_32, &mask[..]));
    assert!(decode(Command::CmdSetSampleMaskEXT, &call, &arena, &mut Samples(64)).is_err());

    unsafe extern "system" fn ignore(_: vk::CommandBuffer, _: vk::SampleCountFlags, _: *const u32) {}
    // SAFETY: `ignore` has the command's signature, and reads nothing.
    let made = unsafe {
        let function = std::mem::transmute::<vk::PFN_vkCmdSetSampleMaskEXT, Function>(ignore);
        decode_and_call(Command::CmdSetSampleMaskEXT, &call, &arena, &mut Samples(64), command_buffer, function)
    };
    assert!(made.unwrap().is_err());

    let state = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
    for (state, fits) in [(state, true), (state.sample_mask(&mask), false)] {
        let (id, mut bytes) = (StructId::PipelineMultisampleStateCreateInfo, Vec::new());
        // SAFETY: `state` is valid.
        unsafe { encode_struct(id, (&raw const state).cast(), Outputs::Absent, &mut bytes, &mut Verbatim) }.unwrap();
        assert_eq!(decode_struct(id, &bytes, &arena, &mut Samples(64)).is_ok(), fits);
    }
}

/// What the decoder, the printer and the views take for granted, and a newer registry could break.
#[test]
fn the_schema_lets_no_count_or_type_change_after_it_is_used() {
    for &id in StructId::ALL {
        let info = id.info();
        let is_marked = |offset| info.marks.iter().any(|mark| mark.offset == offset);
        let pointers = info.steps.iter().filter_map(|step| if let Step::Pointer(p) = step { Some(p) } else { None });
        let pointers: Vec<_> = pointers.collect();
        for (index, pointer) in pointers.iter().enumerate() {
            assert_ne!(pointer.element, Ty::Char, "{id:?} has text that need not end with a zero");
            if let Some(stride) = pointer.stride {
                assert!(!is_marked(stride), "{id:?}");
                assert!(pointers[..index].iter().all(|earlier| earlier.stride != Some(stride)), "{id:?}");
            }
            match pointer.len {
                Len::Fixed(_) => {}
                Len::Field { offset, .. } => {
                    assert_eq!(is_marked(offset), decode::has_sample_mask(id), "{id:?}");
                    assert!(!is_marked(offset) || pointers.len() == 1, "{id:?}");
                    assert!(pointers.iter().all(|other| other.stride != Some(offset)), "{id:?}");
                }
                Len::Behind { pointer: at, offset, .. } => {
                    let holder = pointers[..index].iter().find(|earlier| earlier.offset == at);
                    let holder = holder.unwrap_or_else(|| panic!("{id:?} has a count after its array"));
                    assert!(matches!(holder.len, Len::Fixed(1)), "{id:?}");
                    match holder.element {
                        Ty::Struct(inner) => assert!(inner.info().marks.iter().all(|mark| mark.offset != offset)),
                        ty => assert!(matches!(ty, Ty::U32 | Ty::Usize), "{id:?}"),
                    }
                }
            }
        }
        let chain = info.fields.iter().position(|field| matches!(field.shape, Shape::Chain));
        assert_eq!(chain, info.stype.map(|_| 1), "{id:?}");
        assert!(info.stype.is_none() || !is_marked(0), "{id:?}");
        let mut kept = info.fields.iter().filter(|field| !matches!(field.shape, Shape::Omitted));
        assert!(!info.is_union || kept.all(|field| is_only_numbers(field.ty, field.shape)), "{id:?}");
    }
    for command in Command::ALL {
        assert!(!matches!(command.info().returns, Ty::String | Ty::Struct(_)), "{command:?}");
    }
}

fn is_only_numbers(ty: Ty, shape: Shape) -> bool {
    matches!(shape, Shape::Value | Shape::Array(_))
        && match ty {
            Ty::Struct(id) => id.info().fields.iter().all(|field| is_only_numbers(field.ty, field.shape)),
            ty => !matches!(ty, Ty::String | Ty::Char),
        }
}
