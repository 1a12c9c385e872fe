//! Small programs are applied call by call. All is done on device 1.
#![allow(unsafe_code)]

use super::{Content, Objects, State, Step, Walk};
use crate::survey::Survey;
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageLayout as Layout};
use std::ptr::null_mut;
use vklap_format::{
    Nanos, ThreadId,
    codec::{self, Arena, Outputs, Verbatim},
    schema::{Args, Command, Spelling, args},
    trace::{BlockHeader, BlockWriter, Call, CallHeader, CommandTable, Record},
};

fn h<H: Handle>(raw: u64) -> H {
    H::from_raw(raw)
}

fn ptr<T, U>(value: &T) -> *mut U {
    (value as *const T).cast_mut().cast()
}

fn spelling<A: Args>() -> Spelling {
    Spelling::named(A::COMMAND.info().name).unwrap()
}

struct Program(State, Survey);

/// A call that creates one object from a description.
macro_rules! create {
    ($program:expr, $command:ident, $info_field:ident: $info:expr, $output:ident: $handle:expr) => {
        $program.call(args::$command {
            device: h(1),
            $info_field: ptr(&$info),
            p_allocator: null_mut(),
            $output: &mut h($handle),
        })
    };
}

macro_rules! destroy {
    ($program:expr, $command:ident, $field:ident: $handle:expr) => {
        $program.call(args::$command { device: h(1), $field: h($handle), p_allocator: null_mut() })
    };
}

impl Program {
    fn new() -> Self {
        let survey = Survey::default();
        let mut program = Self(State::new(&survey, true), survey);
        let (p_create_info, p_device) = (&mut vk::DeviceCreateInfo::default(), &mut h(1));
        program.call(args::CreateDevice { physical_device: h(9), p_create_info, p_allocator: null_mut(), p_device });
        create!(program, CreateCommandPool, p_create_info: vk::CommandPoolCreateInfo::default(), p_command_pool: 2);
        program
    }

    fn apply(&mut self, record: Record) {
        self.0.apply(&self.1, CommandTable::current(), &record, &Arena::new()).unwrap();
    }

    fn call<A: Args>(&mut self, args: A) {
        let header = CallHeader {
            spelling: spelling::<A>(),
            thread: ThreadId(0),
            start: Nanos(0),
            outcome: None,
            ends_frame: false,
        };
        let mut payload = Vec::new();
        // SAFETY: the tests pass valid pointers and counts.
        unsafe { codec::encode(&args, Outputs::Written, &mut payload, &mut Verbatim) }.unwrap();
        self.apply(Record::Call(Call { header, payload: &payload }));
    }

    fn buffer(&mut self, handle: u64) {
        create!(self, CreateBuffer, p_create_info: vk::BufferCreateInfo::default(), p_buffer: handle);
    }

    /// Allocates a command buffer, and records into it.
    fn record(&mut self, handle: u64, fill: impl FnOnce(&mut Block)) {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(h(2)).command_buffer_count(1);
        self.call(args::AllocateCommandBuffers {
            device: h(1),
            p_allocate_info: ptr(&info),
            p_command_buffers: &mut h(handle),
        });
        let mut block = Block::default();
        fill(&mut block);
        let header = BlockHeader { command_buffer: h(handle), fill: 1, first_index: 0, thread: ThreadId(0) };
        self.apply(Record::Block(header, block.0.bytes()));
        self.call(args::EndCommandBuffer { command_buffer: h(handle) });
    }

    fn submit(&mut self, handle: u64) {
        let buffers = [h(handle)];
        let info = vk::SubmitInfo::default().command_buffers(&buffers);
        self.call(args::QueueSubmit { queue: h(3), submit_count: 1, p_submits: ptr(&info), fence: h(0) });
    }

    fn objects(&mut self) -> &mut Objects {
        self.0.objects.as_mut().unwrap()
    }

    /// The commands of the history, after those that make the device and its pool.
    fn history(&mut self) -> Vec<Command> {
        self.objects().sweep();
        let command =
            |(_, record)| if let Record::Call(call) = record { Some(call.header.spelling.command()) } else { None };
        self.objects().records().filter_map(command).skip(2).collect()
    }
}

#[derive(Default)]
struct Block(BlockWriter);

impl Block {
    fn push<A: Args>(&mut self, args: A) {
        // SAFETY: the tests pass valid pointers and counts.
        unsafe { self.0.push(spelling::<A>(), &args, &mut Verbatim) }.unwrap()
    }

    fn draw_in_pass(&mut self, flags: vk::RenderingFlags) {
        let command_buffer = h(0);
        self.push(args::CmdBeginRendering {
            command_buffer,
            p_rendering_info: &mut vk::RenderingInfo::default().flags(flags),
        });
        self.push(args::CmdDraw {
            command_buffer,
            vertex_count: 3,
            instance_count: 1,
            first_vertex: 0,
            first_instance: 0,
        });
        self.push(args::CmdEndRendering { command_buffer });
    }

    fn transition(&mut self, range: vk::ImageSubresourceRange, layout: Layout) {
        let barriers = [vk::ImageMemoryBarrier2::default().image(h(50)).subresource_range(range).new_layout(layout)];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        self.push(args::CmdPipelineBarrier2 { command_buffer: h(0), p_dependency_info: ptr(&info) });
    }
}

#[test]
fn a_state_can_be_cloned_and_shared_between_threads() {
    let mut program = Program::new();
    program.buffer(10);
    let earlier = program.0.clone();
    destroy!(program, DestroyBuffer, buffer: 10);
    let count = |state: &State| state.objects.as_ref().unwrap().records().count();
    assert_eq!(program.history(), []);
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| count(&earlier)).join().unwrap()), 3);
}

#[test]
fn the_history_does_not_grow_with_objects_that_come_and_go() {
    let mut program = Program::new();
    for handle in 10..5000 {
        program.buffer(handle);
        destroy!(program, DestroyBuffer, buffer: handle - 1);
    }
    assert!(program.objects().records().count() <= 1024);
    assert_eq!(program.history(), [Command::CreateBuffer]);
}

#[test]
fn an_object_that_is_gone_stays_with_its_end_while_another_names_it() {
    use Command::*;
    let mut program = Program::new();
    create!(program, CreateShaderModule, p_create_info: vk::ShaderModuleCreateInfo::default(), p_shader_module: 20);
    let info =
        vk::ComputePipelineCreateInfo::default().stage(vk::PipelineShaderStageCreateInfo::default().module(h(20)));
    program.call(args::CreateComputePipelines {
        device: h(1),
        pipeline_cache: h(0),
        create_info_count: 1,
        p_create_infos: ptr(&info),
        p_allocator: null_mut(),
        p_pipelines: &mut h(21),
    });
    destroy!(program, DestroyShaderModule, shader_module: 20);
    create!(program, CreateShaderModule, p_create_info: vk::ShaderModuleCreateInfo::default(), p_shader_module: 20);
    assert_eq!(
        program.history(),
        [CreateShaderModule, CreateComputePipelines, DestroyShaderModule, CreateShaderModule]
    );
    destroy!(program, DestroyPipeline, pipeline: 21);
    assert_eq!(program.history(), [CreateShaderModule]);
}

#[test]
fn a_recording_keeps_the_pipeline_layouts_of_its_time_until_its_pool_goes() {
    use Command::*;
    let mut program = Program::new();
    create!(program, CreatePipelineLayout, p_create_info: vk::PipelineLayoutCreateInfo::default(), p_pipeline_layout: 30);
    program.record(40, |_| {});
    destroy!(program, DestroyPipelineLayout, pipeline_layout: 30);
    assert_eq!(
        program.history(),
        [CreatePipelineLayout, AllocateCommandBuffers, EndCommandBuffer, DestroyPipelineLayout]
    );
    destroy!(program, DestroyCommandPool, command_pool: 2);
    assert_eq!((program.history(), program.0.recordings.get(h(40)).is_none()), (vec![], true));
}

#[test]
fn descriptors_run_into_the_next_binding_are_copied_and_go_with_their_buffers() {
    let (mut program, ty) = (Program::new(), vk::DescriptorType::STORAGE_BUFFER);
    let bindings = [(0, 2), (1, 0), (4, 3)].map(|(number, count)| {
        vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_count(count).descriptor_type(ty)
    });
    let (layout, layouts) = (vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), [h(60)]);
    create!(program, CreateDescriptorSetLayout, p_create_info: layout, p_set_layout: 60);
    create!(program, CreateDescriptorPool, p_create_info: vk::DescriptorPoolCreateInfo::default(), p_descriptor_pool: 61);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(h(61)).set_layouts(&layouts);
    program.call(args::AllocateDescriptorSets {
        device: h(1),
        p_allocate_info: ptr(&info),
        p_descriptor_sets: &mut h(62),
    });
    [10, 11].into_iter().for_each(|handle| program.buffer(handle));
    let buffers = [10, 11].map(|handle| vk::DescriptorBufferInfo::default().buffer(h(handle)));
    let write =
        vk::WriteDescriptorSet::default().dst_set(h(62)).dst_array_element(1).descriptor_type(ty).buffer_info(&buffers);
    let copy = vk::CopyDescriptorSet::default().src_set(h(62)).src_array_element(1).descriptor_count(1);
    program.call(args::UpdateDescriptorSets {
        device: h(1),
        descriptor_write_count: 1,
        p_descriptor_writes: ptr(&write),
        descriptor_copy_count: 1,
        p_descriptor_copies: &mut copy.dst_set(h(62)).dst_binding(4).dst_array_element(2),
    });
    let contents = |program: &mut Program| -> Vec<_> {
        let buffer = |content| if let Content::Buffer(info) = content { info.buffer.as_raw() } else { 0 };
        program
            .objects()
            .descriptor_writes()
            .map(|write| (write.binding, write.element, buffer(write.content)))
            .collect()
    };
    assert_eq!(contents(&mut program), [(0, 1, 10), (4, 0, 11), (4, 2, 10)]);
    destroy!(program, DestroyBuffer, buffer: 10);
    program.buffer(10);
    assert_eq!(contents(&mut program), [(4, 0, 11)], "a new buffer with the same handle is another buffer");
    program.call(args::ResetDescriptorPool { device: h(1), descriptor_pool: h(61), flags: Default::default() });
    assert_eq!(contents(&mut program), []);
}

#[test]
fn layouts_change_when_barriers_are_submitted_and_each_part_keeps_its_own() {
    let (mut program, both) = (Program::new(), Aspects::DEPTH | Aspects::STENCIL);
    let range = |aspects, level, levels, layer, layers| vk::ImageSubresourceRange {
        aspect_mask: aspects,
        base_mip_level: level,
        level_count: levels,
        base_array_layer: layer,
        layer_count: layers,
    };
    program.record(40, |block| {
        block.transition(range(both, 1, vk::REMAINING_MIP_LEVELS, 0, vk::REMAINING_ARRAY_LAYERS), Layout::GENERAL);
        block.transition(range(Aspects::STENCIL, 1, 1, 2, 1), Layout::TRANSFER_SRC_OPTIMAL);
        block.transition(range(both, 1, 1, 0, 1), Layout::UNDEFINED);
    });
    assert!(program.objects().image_layouts().is_empty());
    program.submit(40);
    let parts = program.objects().image_layouts()[0].parts(both, 2, 3).into_iter();
    let parts: Vec<_> =
        parts.map(|(p, layout)| (p.aspect_mask, p.base_mip_level, p.base_array_layer, p.layer_count, layout)).collect();
    let expected = [
        (both, 1, 0, 2, Layout::GENERAL),
        (Aspects::DEPTH, 1, 2, 1, Layout::GENERAL),
        (Aspects::STENCIL, 1, 2, 1, Layout::TRANSFER_SRC_OPTIMAL),
    ];
    assert_eq!(parts, expected);
}

#[test]
fn a_walk_inlines_secondaries_and_joins_a_suspended_pass_into_one_buffer() {
    use vk::RenderingFlags as Flags;
    let mut program = Program::new();
    program.record(40, |block| block.draw_in_pass(Flags::SUSPENDING));
    program.record(41, |block| block.draw_in_pass(Flags::RESUMING));
    program.record(42, |block| {
        block.push(args::CmdExecuteCommands {
            command_buffer: h(0),
            command_buffer_count: 1,
            p_command_buffers: &mut h(41),
        })
    });
    let shown = |primaries: &[u64]| {
        let primaries: Vec<_> = primaries.iter().copied().map(h).collect();
        let (mut walk, mut words) = (Walk::new(&program.0.recordings, CommandTable::current(), &primaries), Vec::new());
        while let Some((_, step)) = walk.step().ok()? {
            words.push(match step {
                Step::Enter { begins_buffer, .. } => {
                    if begins_buffer {
                        "["
                    } else {
                        "("
                    }
                }
                Step::Leave { ends_buffer } => {
                    if ends_buffer {
                        "]"
                    } else {
                        ")"
                    }
                }
                Step::Call(call) => call.spelling.name(),
            });
        }
        Some(words.join(" "))
    };
    assert_eq!(shown(&[40, 42]).unwrap(), "[ vkCmdBeginRendering vkCmdDraw ) ( ( vkCmdDraw vkCmdEndRendering ) ]");
    assert_eq!([shown(&[40]), shown(&[99])], [None, None], "a pass that never ends, and a buffer that does not exist");
}
