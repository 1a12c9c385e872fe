//! A line for the bytes of each part of a file, as the real writers give them. Within a sample no two fields are
//! equal, so that fields which change places are noticed. A sample never changes, since its line does not.

use ash::vk::{self, Handle};
use std::{fs::File, path::Path};
use vklap_format::current::{
    FrameNumber, FrameRange, Nanos, ThreadId,
    codec::{self, Outputs, Verbatim},
    container::{ChunkFile, ChunkWriter, FileId, FileKind},
    results::*,
    schema::{Returned, Spelling, args},
    trace::*,
};

/// A named sample of each variant. It does not compile once the enum has one more.
macro_rules! each {
    ($name:ident { $($variant:ident $fields:tt),* $(,)? }) => {{
        let _ = |it: $name| match it { $($name::$variant { .. } => ()),* };
        vec![$((concat!(stringify!($name), "::", stringify!($variant)), $name::$variant $fields)),*]
    }};
}

pub fn lines() -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    [container(), trace(&folder.path().join("t.vklap")), results(&folder.path().join("t.laps"))].concat()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn chunks(path: &Path, kind: FileKind) -> Vec<Vec<u8>> {
    let file = ChunkFile::open(path, kind).unwrap();
    file.chunks().iter().map(|chunk| file.read(chunk).unwrap()).collect()
}

fn container() -> Vec<String> {
    let headers = each!(FileKind { Trace {}, Results {} }).into_iter().map(|(name, kind)| {
        let mut header = Vec::new();
        ChunkWriter::new(&mut header, kind).unwrap();
        format!("{name} {} and {} bytes of id and checksum", hex(&header[..12]), header.len() - 12)
    });
    let chunk = |plain: &[u8]| {
        let mut writer = ChunkWriter::resume(Vec::new(), FileId(0x0102_0304_0506_0708), 9).unwrap();
        writer.append(plain).unwrap();
        writer.finish().unwrap()
    };
    let (plain, packed) = (chunk(b"abc"), chunk(&[0; 1000]));
    let chunks = [
        format!("Chunk::Plain {}", hex(&plain[..35])),
        format!("Chunk::End {}", hex(&plain[35..])),
        // The rest depends on the version of zstd.
        format!(
            "Chunk::Zstd {} stored-size {} checksums {}...",
            hex(&packed[..4]),
            hex(&packed[8..20]),
            hex(&packed[32..36])
        ),
    ];
    headers.chain(chunks).collect()
}

fn spelling(name: &str) -> Spelling {
    Spelling::named(name).unwrap()
}

/// A call with plain fields, a chain, an array, an omitted pointer and an output.
fn create_buffer() -> Vec<u8> {
    let mut external =
        vk::ExternalMemoryBufferCreateInfo::default().handle_types(vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32);
    let info = vk::BufferCreateInfo::default().size(3).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    let info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&[4, 5]).push_next(&mut external);
    let (mut buffer, mut payload) = (vk::Buffer::from_raw(6), Vec::new());
    let args = args::CreateBuffer {
        device: vk::Device::from_raw(7),
        p_create_info: (&raw const info).cast_mut().cast(),
        p_allocator: std::ptr::null_mut(),
        p_buffer: &mut buffer,
    };
    // SAFETY: the pointers are to the locals above.
    unsafe { codec::encode(&args, Outputs::Written, &mut payload, &mut Verbatim) }.unwrap();
    payload
}

/// A call with a string, and its CPU time.
fn label() -> BlockWriter {
    let label = vk::DebugUtilsLabelEXT::default().label_name(c"sky").color([1.0, 2.0, 3.0, 4.0]);
    let (mut block, command_buffer) = (BlockWriter::default(), vk::CommandBuffer::from_raw(9));
    let args = args::CmdBeginDebugUtilsLabelEXT { command_buffer, p_label_info: (&raw const label).cast_mut().cast() };
    // SAFETY: the pointer is to the local above.
    unsafe { block.push(spelling("vkCmdBeginDebugUtilsLabelEXT"), &args, &mut Verbatim) }.unwrap();
    block.push_cpu_time(Nanos(5), Nanos(6));
    block
}

/// A call whose length does not fit in two bytes.
fn long_update() -> BlockWriter {
    let (mut block, mut data) = (BlockWriter::default(), vec![0xdd_u8; 1 << 16]);
    let args = args::CmdUpdateBuffer {
        command_buffer: vk::CommandBuffer::from_raw(9),
        dst_buffer: vk::Buffer::from_raw(5),
        dst_offset: 8,
        data_size: data.len() as u64,
        p_data: data.as_mut_ptr().cast(),
    };
    // SAFETY: the pointer is to that many bytes.
    unsafe { block.push(spelling("vkCmdUpdateBuffer"), &args, &mut Verbatim) }.unwrap();
    block
}

fn notes() -> Vec<(&'static str, Note<'static>)> {
    let expected = |place| Expected { device: 3, place, bytes: b"out" };
    let layout = SubresourceLayout { aspect: 4, mip_level: 5, array_layer: 6, offset: 7, row_pitch: 8, depth_pitch: 9 };
    let mut notes = each!(Note {
        PhysicalDevice(PhysicalDevice {
            handle: u64::MAX, name: "gpu".into(), vendor_id: 0x10de, device_id: 2, driver_version: 1 << 20,
            api_version: 4, buffer_image_granularity: 5, memory_types: vec![6, 7], queue_families: vec![8],
        }),
        Footprint(Footprint { device: 1, image: 2, size: 3, subresources: vec![layout] }),
        Expected(expected(Place::Memory { memory: 4, offset: 5 })),
        Hidden(vec!["a".into(), "b".into()]),
        Warning("careful".into()),
        Setting { name: "name".into(), value: "value".into() },
    });
    let places = each!(Place { Memory { memory: 6, offset: 7 }, Presented { swapchain: 6, index: 7 } });
    notes.extend(places.into_iter().map(|(name, place)| (name, Note::Expected(expected(place)))));
    notes
}

fn trace(path: &Path) -> Vec<String> {
    let (payload, label, long_update) = (create_buffer(), label(), long_update());
    let (thread, outcome) = (ThreadId(1), Outcome { duration: Nanos(3), returned: Returned(4) });
    let call =
        CallHeader { spelling: spelling("vkCreateBuffer"), thread, start: Nanos(2), outcome: None, ends_frame: false };
    let block = BlockHeader { command_buffer: vk::CommandBuffer::from_raw(2), fill: 3, first_index: 4, thread };
    let (device, memory) = (vk::Device::from_raw(1), vk::DeviceMemory::from_raw(2));
    let write = MemoryWrite { device, memory, offset: 3, bytes: &[0xee; 512] };
    let mut records = each!(Record {
        MemoryWrite(write),
        Call(Call { header: CallHeader { outcome: Some(outcome), ..call }, payload: &payload }),
        Returned(thread, outcome),
        Block(block, label.bytes()),
        Note(Note::Warning(String::new())),
    });
    records.extend([
        (
            "Record::Call/ends-frame",
            Record::Call(Call { header: CallHeader { ends_frame: true, ..call }, payload: &[] }),
        ),
        ("Record::Block/long", Record::Block(block, long_update.bytes())),
        ("Record::Spliced", Record::MemoryWrite(write)),
    ]);
    records.extend(notes().into_iter().map(|(name, note)| (name, Record::Note(note))));

    let origin = Origin { tool_version: "1.2".into(), program: "game".into(), process_id: 3, started_unix: 4 };
    let mut writer = TraceWriter::new(File::create(path).unwrap(), path, &origin).unwrap();
    records.iter().for_each(|(_, record)| writer.write(record).unwrap());
    writer.finish().unwrap();

    let stream = chunks(path, FileKind::Trace).concat();
    let mut rest = &stream[..];
    let mut next_record = || {
        let len = u32::from_le_bytes(rest[1..5].try_into().unwrap());
        rest.split_off(..5 + len as usize).unwrap()
    };
    // The command numbers are each trace's own, so the lines give names, and offsets from the end of the opening.
    let (opening, standard) = (next_record(), bincode::config::standard());
    let (_, origin_len): (Origin, _) = bincode::serde::decode_from_slice(&opening[5..], standard).unwrap();
    let (origin, names) = opening[5..].split_at(origin_len);
    let (names, _): (Vec<String>, _) = bincode::serde::decode_from_slice(names, standard).unwrap();
    let mut lines = vec![format!("Record::Opening {} length {} names", hex(&opening[..1]), hex(origin))];
    lines.extend(records.iter().map(|(name, record)| {
        let bytes = next_record();
        // A long record ends in filler.
        let (bytes, more) = if bytes.len() > 500 { (&bytes[..64], "...") } else { (bytes, "") };
        let with_command = |at: usize| {
            let command = &names[usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]))];
            format!("{} {command} {}", hex(&bytes[..at]), hex(&bytes[at + 2..]))
        };
        let text = match record {
            Record::Call(_) => with_command(5),
            Record::Block(..) => with_command(25),
            _ if *name == "Record::Spliced" => {
                let offset = u64::from_le_bytes(bytes[13..21].try_into().unwrap()) - opening.len() as u64;
                format!("{} opening+{offset} {}", hex(&bytes[..13]), hex(&bytes[21..]))
            }
            _ => hex(bytes),
        };
        format!("{name} {text}{more}")
    }));
    lines
}

fn run() -> Run {
    Run {
        tool_version: "1.2".into(),
        started_unix: 1 << 32,
        alternation: 2,
        trace: TraceSummary {
            file: "file".into(),
            id: 3,
            program: "game".into(),
            recorded_on: "there".into(),
            frames: 4,
            complete: true,
        },
        device: Device {
            name: "here".into(),
            driver: "driver".into(),
            api_version: "1.3".into(),
            vendor_id: 5,
            device_id: 6,
            timestamp_period: 7.5,
        },
        method: Method {
            levels: vec![Level::Frame, Level::Call],
            reason: Some("why".into()),
            warmup: 8,
            only: vec!["sky*".into()],
            floor: Nanos(9),
        },
        frames: FrameRange { first: FrameNumber(10), last: FrameNumber(11) },
        queues: vec!["queue".into()],
        command_names: vec!["vkCmdDraw".into()],
    }
}

fn entries() -> Vec<(&'static str, Entry)> {
    let site = |kind| Site {
        kind,
        command: "vkCmdDraw".into(),
        path: PathId(6),
        pipeline: Some(PipelineId(7)),
        ordinal: 8,
        pass: Some(SiteId(9)),
        object: Some("object".into()),
        size: "size".into(),
    };
    let lap = |level| LapSummary {
        number: 4,
        level,
        wall: Nanos(5),
        clock: ClockLink { calibrated: true, uncertainty: Nanos(6) },
        dropped: Dropped { unavailable: 7, zero: 8, reversed: 9, clock_jump: 10, no_timestamps: 11 },
        executed: [("vkCmdDraw".into(), 12)].into(),
    };
    let (frame, start, duration) = (FrameNumber(20), Nanos(21), Nanos(22));
    let spans = |activity| vec![HostSpan { activity, frame, start, duration }];
    let shader = Shader { stage: "vertex".into(), entry_point: "main".into(), hash: 2, name: Some("module".into()) };
    let mut entries = each!(Entry {
        Run(Box::new(run())),
        Adjustment(Adjustment { topic: "topic".into(), text: "text".into() }),
        Path(LabelPath { parent: PathId(1), label: "sky".into() }),
        Pipeline(Pipeline { name: Some("pipeline".into()), shaders: vec![shader] }),
        Site(Site { pipeline: None, pass: None, object: None, ..site(SiteKind::Call) }),
        Executions(vec![Execution { frame, submission: 2, queue: QueueId(3), command_buffer: 4, fill: 5 }]),
        Samples(vec![Sample { site: SiteId(2), execution: ExecutionId(3), index: 4, start, duration }]),
        HostSpans(spans(Activity::Wait)),
        LapEnd(lap(Level::Call)),
        Counters(vec![Counters {
            site: SiteId(2), executions: 3, vertices: 4, primitives: 5, vertex_invocations: 6,
            fragment_invocations: 7, compute_invocations: 8,
        }]),
        RecordedCalls(vec![RecordedCall { command: 2, thread: ThreadId(3), frame, start, duration }]),
        Failure("lost".into()),
    });
    let kinds = each!(SiteKind { Call {}, WholePass {}, Barrier {}, Pass {}, Label {}, CommandBuffer {} });
    entries.extend(kinds.into_iter().map(|(name, kind)| (name, Entry::Site(site(kind)))));
    let levels = each!(Level { Frame {}, Pass {}, Call {}, Isolated {} });
    entries.extend(levels.into_iter().map(|(name, level)| (name, Entry::LapEnd(lap(level)))));
    let activities = each!(Activity { Record {}, Submit {}, Wait {}, Upload {}, Compile {} });
    entries.extend(activities.into_iter().map(|(name, activity)| (name, Entry::HostSpans(spans(activity)))));
    entries
}

fn results(path: &Path) -> Vec<String> {
    let (mut writer, entries) = (ResultsWriter::create(path, &run()).unwrap(), entries());
    entries.iter().for_each(|(_, entry)| writer.write(entry).and_then(|()| writer.flush()).unwrap());
    let chunks = chunks(path, FileKind::Results);
    entries.iter().zip(&chunks[1..]).map(|((name, _), bytes)| format!("{name} {}", hex(bytes))).collect()
}
