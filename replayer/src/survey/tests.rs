//! Small traces are written call by call, and surveyed.
#![allow(unsafe_code)]

use super::{ObjectId, RecordNumber, Survey, needs::Limit};
use ash::vk::{self, Handle};
use std::{ffi::CString, fs::File, ptr::null_mut};
use tempfile::TempDir;
use vklap_format::{
    Nanos, ThreadId,
    codec::{self, Outputs, Verbatim},
    schema::{Args, Output, Spelling, args},
    trace::{BlockHeader, BlockWriter, Call, CallHeader, MemoryWrite, Origin, Outcome, Record, Trace, TraceWriter},
};

const NAME: &str = "test.vklap";

fn handle<H: Handle>(raw: u64) -> H {
    H::from_raw(raw)
}

fn spelling<A: Args>() -> Spelling {
    Spelling::named(A::COMMAND.info().name).unwrap()
}

fn outcome(result: vk::Result) -> Outcome {
    Outcome { duration: Nanos(0), returned: result.erase() }
}

/// Each method writes one record. All is done on device 1.
struct Script {
    writer: TraceWriter,
    folder: TempDir,
    records: u64,
}

impl Script {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(NAME);
        let writer = TraceWriter::new(File::create(&path).unwrap(), &path, &Origin::default()).unwrap();
        Self { writer, folder, records: 0 }
    }

    fn finish(self) -> (Trace, TempDir) {
        self.writer.finish().unwrap();
        (Trace::open(&self.folder.path().join(NAME)).unwrap(), self.folder)
    }

    fn survey(self) -> Survey {
        Survey::read(&self.finish().0).unwrap()
    }

    fn write(&mut self, record: Record) -> RecordNumber {
        self.writer.write(&record).unwrap();
        self.records += 1;
        RecordNumber(self.records - 1)
    }

    fn call_with<A: Args>(&mut self, args: A, change: impl FnOnce(&mut CallHeader)) -> RecordNumber {
        let (spelling, outcome) = (spelling::<A>(), Some(outcome(vk::Result::SUCCESS)));
        let mut header = CallHeader { spelling, thread: ThreadId(0), start: Nanos(0), outcome, ends_frame: false };
        change(&mut header);
        let mut payload = Vec::new();
        // SAFETY: the tests pass valid pointers and counts.
        unsafe { codec::encode(&args, Outputs::Written, &mut payload, &mut Verbatim) }.unwrap();
        self.write(Record::Call(Call { header, payload: &payload }))
    }

    fn call<A: Args>(&mut self, args: A) -> RecordNumber {
        self.call_with(args, |_| {})
    }

    /// A call that is recorded before it runs.
    fn begin<A: Args>(&mut self, thread: u32, args: A) -> RecordNumber {
        self.call_with(args, |header| (header.thread, header.outcome) = (ThreadId(thread), None))
    }

    fn end(&mut self, thread: u32, result: vk::Result) {
        self.write(Record::Returned(ThreadId(thread), outcome(result)));
    }

    fn block<A: Args>(&mut self, calls: impl IntoIterator<Item = A>) {
        let mut block = BlockWriter::default();
        for args in calls {
            // SAFETY: the tests pass valid pointers and counts.
            unsafe { block.push(spelling::<A>(), &args, &mut Verbatim) }.unwrap();
        }
        let header = BlockHeader { command_buffer: handle(9), fill: 1, first_index: 0, thread: ThreadId(0) };
        self.write(Record::Block(header, block.bytes()));
    }

    fn label(&mut self, text: &str) {
        let text = CString::new(text).unwrap();
        let mut info = vk::DebugUtilsLabelEXT::default().label_name(&text);
        let p_label_info = (&raw mut info).cast();
        self.block([args::CmdBeginDebugUtilsLabelEXT { command_buffer: handle(9), p_label_info }]);
    }

    fn allocate(&mut self, memory: u64) -> ObjectId {
        let call = self.call(args::AllocateMemory {
            device: handle(1),
            p_allocate_info: &mut vk::MemoryAllocateInfo::default(),
            p_allocator: null_mut(),
            p_memory: &mut handle(memory),
        });
        ObjectId { call, element: 0 }
    }

    fn free(&mut self, memory: u64) {
        self.call(args::FreeMemory { device: handle(1), memory: handle(memory), p_allocator: null_mut() });
    }

    fn upload(&mut self, memory: u64, bytes: &[u8]) {
        self.write(Record::MemoryWrite(MemoryWrite { device: handle(1), memory: handle(memory), offset: 0, bytes }));
    }

    fn buffer(&mut self, buffer: u64, size: u64) {
        self.call(args::CreateBuffer {
            device: handle(1),
            p_create_info: &mut vk::BufferCreateInfo::default().size(size),
            p_allocator: null_mut(),
            p_buffer: &mut handle(buffer),
        });
    }

    fn bind(&mut self, buffer: u64, memory: u64, memory_offset: u64) {
        let (buffer, memory) = (handle(buffer), handle(memory));
        self.call(args::BindBufferMemory { device: handle(1), buffer, memory, memory_offset });
    }

    fn module(&mut self, module: u64) -> RecordNumber {
        self.call(args::CreateShaderModule {
            device: handle(1),
            p_create_info: &mut vk::ShaderModuleCreateInfo::default(),
            p_allocator: null_mut(),
            p_shader_module: &mut handle(module),
        })
    }

    fn pipeline(&mut self, pipeline: u64, module: u64) -> RecordNumber {
        let stage = vk::PipelineShaderStageCreateInfo::default().module(handle(module));
        self.call(args::CreateComputePipelines {
            device: handle(1),
            pipeline_cache: handle(0),
            create_info_count: 1,
            p_create_infos: &mut vk::ComputePipelineCreateInfo::default().stage(stage),
            p_allocator: null_mut(),
            p_pipelines: &mut handle(pipeline),
        })
    }

    /// Two records, which make the command buffer of every block.
    fn command_buffer(&mut self) {
        self.call(args::CreateCommandPool {
            device: handle(1),
            p_create_info: &mut vk::CommandPoolCreateInfo::default(),
            p_allocator: null_mut(),
            p_command_pool: &mut handle(8),
        });
        let mut info = vk::CommandBufferAllocateInfo::default().command_pool(handle(8)).command_buffer_count(1);
        let (p_allocate_info, p_command_buffers) = (&mut info, &mut handle(9));
        self.call(args::AllocateCommandBuffers { device: handle(1), p_allocate_info, p_command_buffers });
    }
}

fn submit() -> args::QueueSubmit {
    args::QueueSubmit { queue: handle(2), submit_count: 0, p_submits: null_mut(), fence: handle(0) }
}

#[test]
fn a_late_error_marks_the_call_of_its_own_thread() {
    let mut script = Script::new();
    let (fails, succeeds) = (script.begin(1, submit()), script.begin(2, submit()));
    script.end(1, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    script.end(2, vk::Result::SUCCESS);
    let times_out = script.begin(1, submit());
    script.end(1, vk::Result::TIMEOUT);
    let never_returns = script.begin(1, submit());
    let survey = script.survey();
    let calls = [fails, succeeds, times_out, never_returns];
    assert_eq!(calls.map(|call| survey.has_failed(call)), [true, false, false, false]);
}

#[test]
fn a_call_without_a_result_cannot_fail() {
    let mut script = Script::new();
    let earlier = script.begin(1, submit());
    let destroy = script.begin(1, args::DestroyFence { device: handle(1), fence: handle(3), p_allocator: null_mut() });
    script.end(1, vk::Result::ERROR_DEVICE_LOST);
    let survey = script.survey();
    assert_eq!([earlier, destroy].map(|call| survey.has_failed(call)), [false, false]);
}

#[test]
fn allocations_that_share_a_handle_are_told_apart() {
    let mut script = Script::new();
    let first = script.allocate(5);
    script.buffer(6, 100);
    script.bind(6, 5, 256);
    script.free(5);
    let second = script.allocate(5);
    script.upload(5, b"data");
    for (buffer, size, offset) in [(6, 64, 512), (7, 600, 0), (8, 64, 512)] {
        script.buffer(buffer, size);
        script.bind(buffer, 5, offset);
    }
    let survey = script.survey();
    assert_eq!([first, second].map(|memory| survey.is_mapped(memory)), [false, true]);
    assert_eq!(Vec::from_iter(&survey.mapped), [&1]);
    let ranges = |memory| Vec::from_iter(survey.buffer_ranges(memory).map(|range| (range.start, range.end)));
    assert_eq!((ranges(first), ranges(second)), (vec![(256, 356)], vec![(0, 600), (512, 576)]));
}

#[test]
fn what_no_bound_pipeline_is_made_from_is_idle() {
    let mut script = Script::new();
    script.command_buffer();
    let made = [script.module(3), script.module(4), script.pipeline(5, 3), script.pipeline(6, 4)];
    let (command_buffer, pipeline_bind_point) = (handle(9), vk::PipelineBindPoint::COMPUTE);
    script.block([args::CmdBindPipeline { command_buffer, pipeline_bind_point, pipeline: handle(6) }]);
    let survey = script.survey();
    assert_eq!(made.map(|call| survey.is_idle(call)), [true, false, true, false]);
}

#[test]
fn counters_are_judged_by_the_frames_of_the_trace() {
    let counters = |has_marks: bool, frames: u32| {
        let mut script = Script::new();
        for frame in 0..frames {
            script.label(&format!("Token {frame}"));
            (0..3).for_each(|cascade| script.label(&format!("Cascade {cascade}")));
            script.call_with(submit(), |header| header.ends_frame = has_marks);
        }
        script.survey().labels.counters().to_vec()
    };
    assert_eq!(counters(true, 5), ["Token #"]);
    assert_eq!(counters(false, 5), [""; 0]);
    assert_eq!(counters(false, 12), ["Token #"]);
}

#[test]
fn progress_rises_to_the_last_chunk() {
    let mut script = Script::new();
    (0..4).for_each(|byte| script.upload(5, &vec![byte; 3 << 20]));
    let (mut reports, (trace, _folder)) = (Vec::new(), script.finish());
    Survey::read_watched(&trace, |progress| reports.push(progress)).unwrap();
    assert!(reports.len() > 1 && reports.is_sorted_by(|earlier, later| earlier.0 < later.0), "{reports:?}");
    assert!(reports.last().is_some_and(|(done, all)| done + 1 >= *all), "{reports:?}");
}

#[test]
fn an_update_that_repeats_an_earlier_one_counts_once_its_buffer_is_another() {
    let (mut script, range) = (Script::new(), Limit("maxUniformBufferRange", None));
    let whole = [vk::DescriptorBufferInfo::default().buffer(handle(3)).range(vk::WHOLE_SIZE)];
    let mut write =
        vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::UNIFORM_BUFFER).buffer_info(&whole);
    let update = args::UpdateDescriptorSets {
        device: handle(1),
        descriptor_write_count: 1,
        p_descriptor_writes: (&raw mut write).cast(),
        descriptor_copy_count: 0,
        p_descriptor_copies: null_mut(),
    };
    for size in [256, 4096] {
        script.buffer(3, size);
        (0..3).for_each(|_| _ = script.call(update));
    }
    let (reached, place) = script.survey().uses.limits[&range];
    assert_eq!((reached, place.call), (4096, 6));
}
