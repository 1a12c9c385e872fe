//! Writes a small trace call by call.
#![allow(unsafe_code)]

use crate::survey::{ObjectId, RecordNumber, Survey};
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

pub fn handle<H: Handle>(raw: u64) -> H {
    H::from_raw(raw)
}

fn spelling<A: Args>() -> Spelling {
    Spelling::named(A::COMMAND.info().name).unwrap()
}

fn outcome(result: vk::Result) -> Outcome {
    Outcome { duration: Nanos(0), returned: result.erase() }
}

/// Each method writes one record. All is done on device 1.
pub struct Script {
    writer: TraceWriter,
    folder: TempDir,
    records: u64,
}

impl Script {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(NAME);
        let writer = TraceWriter::new(File::create(&path).unwrap(), &path, &Origin::default()).unwrap();
        Self { writer, folder, records: 0 }
    }

    pub fn finish(self) -> (Trace, TempDir) {
        self.writer.finish().unwrap();
        (Trace::open(&self.folder.path().join(NAME)).unwrap(), self.folder)
    }

    pub fn survey(self) -> Survey {
        Survey::read(&self.finish().0).unwrap()
    }

    fn write(&mut self, record: Record) -> RecordNumber {
        self.writer.write(&record).unwrap();
        self.records += 1;
        RecordNumber(self.records - 1)
    }

    pub fn call_with<A: Args>(&mut self, args: A, change: impl FnOnce(&mut CallHeader)) -> RecordNumber {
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
    pub fn begin<A: Args>(&mut self, thread: u32, args: A) -> RecordNumber {
        self.call_with(args, |header| (header.thread, header.outcome) = (ThreadId(thread), None))
    }

    pub fn end(&mut self, thread: u32, result: vk::Result) {
        self.write(Record::Returned(ThreadId(thread), outcome(result)));
    }

    pub fn block<A: Args>(&mut self, calls: impl IntoIterator<Item = A>) {
        let mut block = BlockWriter::default();
        for args in calls {
            // SAFETY: the tests pass valid pointers and counts.
            unsafe { block.push(spelling::<A>(), &args, &mut Verbatim) }.unwrap();
        }
        let header = BlockHeader { command_buffer: handle(9), fill: 1, first_index: 0, thread: ThreadId(0) };
        self.write(Record::Block(header, block.bytes()));
    }

    pub fn label(&mut self, text: &str) {
        let text = CString::new(text).unwrap();
        let mut info = vk::DebugUtilsLabelEXT::default().label_name(&text);
        let p_label_info = (&raw mut info).cast();
        self.block([args::CmdBeginDebugUtilsLabelEXT { command_buffer: handle(9), p_label_info }]);
    }

    pub fn allocate(&mut self, memory: u64) -> ObjectId {
        let call = self.call(args::AllocateMemory {
            device: handle(1),
            p_allocate_info: &mut vk::MemoryAllocateInfo::default(),
            p_allocator: null_mut(),
            p_memory: &mut handle(memory),
        });
        ObjectId { call, element: 0 }
    }

    pub fn free(&mut self, memory: u64) {
        self.call(args::FreeMemory { device: handle(1), memory: handle(memory), p_allocator: null_mut() });
    }

    pub fn upload(&mut self, memory: u64, bytes: &[u8]) {
        self.write(Record::MemoryWrite(MemoryWrite { device: handle(1), memory: handle(memory), offset: 0, bytes }));
    }

    pub fn buffer(&mut self, buffer: u64, size: u64) {
        self.call(args::CreateBuffer {
            device: handle(1),
            p_create_info: &mut vk::BufferCreateInfo::default().size(size),
            p_allocator: null_mut(),
            p_buffer: &mut handle(buffer),
        });
    }

    pub fn bind(&mut self, buffer: u64, memory: u64, memory_offset: u64) {
        let (buffer, memory) = (handle(buffer), handle(memory));
        self.call(args::BindBufferMemory { device: handle(1), buffer, memory, memory_offset });
    }

    /// With one storage buffer.
    pub fn storage_layout(&mut self, layout: u64, stages: vk::ShaderStageFlags) {
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
        let bindings = [binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER)];
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        self.call(args::CreateDescriptorSetLayout {
            device: handle(1),
            p_create_info: (&raw mut info).cast(),
            p_allocator: null_mut(),
            p_set_layout: &mut handle(layout),
        });
    }

    pub fn set(&mut self, set: u64, layout: u64) {
        let layouts = [handle(layout)];
        let mut info = vk::DescriptorSetAllocateInfo::default().set_layouts(&layouts);
        let p_allocate_info = (&raw mut info).cast();
        self.call(args::AllocateDescriptorSets {
            device: handle(1),
            p_allocate_info,
            p_descriptor_sets: &mut handle(set),
        });
    }

    /// Points the set's first binding at the rest of a buffer.
    pub fn update(&mut self, set: u64, ty: vk::DescriptorType, (buffer, offset): (u64, u64)) {
        let rest = [vk::DescriptorBufferInfo { buffer: handle(buffer), offset, range: vk::WHOLE_SIZE }];
        let mut write = vk::WriteDescriptorSet::default().dst_set(handle(set)).descriptor_type(ty).buffer_info(&rest);
        self.call(args::UpdateDescriptorSets {
            device: handle(1),
            descriptor_write_count: 1,
            p_descriptor_writes: (&raw mut write).cast(),
            descriptor_copy_count: 0,
            p_descriptor_copies: null_mut(),
        });
    }

    /// A shader object that may write through the first binding of a set of this layout.
    pub fn writing_shader(&mut self, layout: u64) {
        let variable = [4 << 16 | spirv::Op::Variable as u32, 1, 2, spirv::StorageClass::StorageBuffer as u32];
        let words = [spirv::MAGIC_NUMBER, 0x1_0300, 0, 3, 0].into_iter().chain(variable);
        let (code, layouts) = (Vec::from_iter(words.flat_map(u32::to_le_bytes)), [handle(layout)]);
        let info = vk::ShaderCreateInfoEXT::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let mut info = info.code_type(vk::ShaderCodeTypeEXT::SPIRV).code(&code).set_layouts(&layouts);
        self.call(args::CreateShadersEXT {
            device: handle(1),
            create_info_count: 1,
            p_create_infos: (&raw mut info).cast(),
            p_allocator: null_mut(),
            p_shaders: &mut handle(8),
        });
    }

    pub fn module(&mut self, module: u64) -> RecordNumber {
        self.call(args::CreateShaderModule {
            device: handle(1),
            p_create_info: &mut vk::ShaderModuleCreateInfo::default(),
            p_allocator: null_mut(),
            p_shader_module: &mut handle(module),
        })
    }

    pub fn pipeline(&mut self, pipeline: u64, module: u64) -> RecordNumber {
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
    pub fn command_buffer(&mut self) {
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
