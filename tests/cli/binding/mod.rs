//! Sparse resources and descriptor buffers.

use crate::harness::{Driver, Lab, Run};

/// As on RADV, only a family of its own binds sparse memory.
const OTHER: &str = "pad-sets=512 memory queues=graphics,transfer-sparse";
const VERIFY: &str = "-o t.laps --laps 1 --warmup 0 --verify";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.compile(include_str!("shaders.comp"), "gather", "comp", &[]);
    lab
}

/// Without synchronization checks, which do not see what a bind signals, and crash when the host signals it later.
fn disguised<'a>(run: Run<'a>, settings: &str) -> Run<'a> {
    run.on(Driver::Mesa26).disguised(settings).env("VK_LAYER_ENABLES", "")
}

fn record(lab: &Lab, case: &str, settings: &str) {
    disguised(lab.recording("--digests -o t.vklap", case), settings).succeeds().report();
}

/// Whole, in a loop and trimmed, in both directions. The trace must hold `command`.
fn crosses_devices(case: &str, command: &str) {
    let (lab, plain) = (lab(), "queues=graphics-sparse");
    for (from, to) in [(plain, OTHER), (OTHER, plain)] {
        let replay = |arguments: &str| disguised(lab.vklap(&format!("replay {arguments} {VERIFY}")), to).succeeds();
        record(&lab, case, from);
        lab.vklap("info t.vklap").succeeds().says(command);
        replay("t.vklap").says("outputs verified");
        disguised(lab.vklap("replay t.vklap -o t.laps --laps 2 --verify --frames 3-4"), to).succeeds();
        disguised(lab.vklap("trim t.vklap --frames 4-4 -o cut.vklap"), from).succeeds();
        assert!(!replay("cut.vklap").says("verified").stdout.contains(" 0 outputs"));
    }
}

#[test]
fn a_buffer_whose_pages_move_replays_elsewhere() {
    crosses_devices("sparse-buffer", "vkQueueBindSparse");
}

#[test]
fn an_image_whose_blocks_come_and_go_replays_elsewhere() {
    crosses_devices("sparse-image", "vkQueueBindSparse");
}

#[test]
fn an_image_that_is_bound_whole_replays_elsewhere() {
    crosses_devices("sparse-whole", "vkQueueBindSparse");
}

#[test]
fn descriptors_in_mapped_memory_replay_elsewhere() {
    crosses_devices("buffered-mapped", "vkGetDescriptorEXT");
}

#[test]
fn descriptors_that_the_device_copies_replay_elsewhere() {
    crosses_devices("buffered-staged", "vkGetDescriptorEXT");
}

#[test]
fn another_block_shape_is_refused_by_name_and_its_own_replays() {
    let (lab, wide) = (lab(), format!("{OTHER} wide-blocks"));
    record(&lab, "sparse-image", &wide);
    disguised(lab.vklap(&format!("replay t.vklap {VERIFY}")), &wide).succeeds();
    disguised(lab.vklap("check t.vklap"), OTHER).exits(4).says("block shape of 256x128x1 for VK_FORMAT_R8G8B8A8_UNORM");
    record(&lab, "sparse-whole", OTHER);
    disguised(lab.vklap(&format!("replay t.vklap {VERIFY}")), &wide).succeeds();
}

#[test]
fn a_device_without_them_refuses_and_names_the_way_round() {
    let lab = lab();
    for (case, name) in [("buffered-mapped", "VK_EXT_descriptor_buffer"), ("sparse-buffer", "sparseBinding")] {
        record(&lab, case, OTHER);
        lab.vklap("check t.vklap").exits(4).says(&format!("vklap record --hide {name}"));
        let hidden = lab.recording(&format!("--hide {name} -o hidden.vklap"), case).on(Driver::Mesa26).exits(4);
        hidden.says("this fixture needs");
    }
    lab.recording("--hide descriptors -o t.vklap", "scene").exits(2).says("descriptors");
}

#[test]
fn show_lists_what_a_descriptor_buffer_holds() {
    let lab = lab();
    record(&lab, "buffered-mapped", OTHER);
    let shown = lab.vklap("show t.vklap --frame 2 --call vkCmdDispatch#2").on(Driver::Mesa26).succeeds();
    shown.says("binding 4").says("4x4, R32_UINT");
}
