//! Small traces are surveyed.

mod script;

use super::{
    Survey,
    needs::{Limit, Need},
};
use ash::vk;
use script::{Script, handle};
use std::ptr::null_mut;
use vklap_format::schema::args;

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
    for size in [256, 4096] {
        script.buffer(3, size);
        (0..3).for_each(|_| script.update(7, vk::DescriptorType::UNIFORM_BUFFER, (3, 0)));
    }
    let (reached, place) = script.survey().uses.limits[&range];
    assert_eq!((reached, place.call), (4096, 6));
}

#[test]
fn an_update_that_repeats_an_earlier_one_counts_once_its_set_has_another_layout() {
    let (unused, written) = (4, 5);
    let needs_alignment = |layouts: [u64; 2]| {
        let mut script = Script::new();
        script.buffer(3, 256);
        script.storage_layout(unused, vk::ShaderStageFlags::VERTEX);
        script.storage_layout(written, vk::ShaderStageFlags::COMPUTE);
        script.writing_shader(written);
        for layout in layouts {
            script.set(7, layout);
            script.update(7, vk::DescriptorType::STORAGE_BUFFER, (3, 16));
        }
        script.survey().uses.needs.contains_key(&Need::Alignment("minStorageBufferOffsetAlignment", 16))
    };
    assert_eq!([[unused, unused], [unused, written]].map(needs_alignment), [false, true]);
}
