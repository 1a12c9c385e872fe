//! `--timeout` also covers a driver that hangs before the first lap, and a software driver's hang is traced to its call.

use crate::{
    editing::edit_trace,
    harness::{Driver, Lab},
};
use vklap_format::trace::{BlockCall, BlockWriter, Record, Trace};

#[track_caller]
fn assert_times_out_in(command: &str) {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 1");
    let replay = lab.vklap("replay t.vklap -o t.laps --laps 1 --timing frame --timeout 1");
    replay.disguised_unchecked(&format!("stall={command}:1")).exits(5).says("hung");
    assert!(!lab.path("t.laps").exists());
}

#[test]
fn a_driver_that_hangs_while_it_loads_times_out() {
    assert_times_out_in("vkCreateInstance");
}

#[test]
fn a_driver_that_hangs_while_it_makes_the_device_times_out() {
    assert_times_out_in("vkCreateDevice");
}

/// The numbers of the trace's draws in `vklap dump`.
fn draws(lab: &Lab) -> Vec<u64> {
    let dump = lab.vklap("dump t.vklap --json").succeeds().stdout;
    let calls = dump.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    calls.filter(|call| call["command"] == "vkCmdDraw").map(|call| call["call"].as_u64().unwrap()).collect()
}

#[test]
fn a_draw_that_takes_hours_is_named_with_its_pipeline() {
    let lab = Lab::new();
    lab.record("t.vklap", "query-costs --frames 1 --scale 1");
    // The fifth draw, which fills the target, gets so many instances.
    let mut seen = 0;
    edit_trace(&lab, |record, writer| {
        let Record::Block(header, block) = record else { return writer.write(&record).unwrap() };
        let (trace, mut edited) = (Trace::open(&lab.path("t.vklap")).unwrap(), BlockWriter::default());
        for call in trace.block_calls(block).map(Result::unwrap) {
            let mut payload = call.payload.to_vec();
            seen += u32::from(call.spelling.name() == "vkCmdDraw");
            if call.spelling.name() == "vkCmdDraw" && seen == 5 {
                let instances = payload.len() - 12;
                payload[instances..][..4].copy_from_slice(&100_000_000u32.to_le_bytes());
            }
            edited.copy(BlockCall { payload: &payload, ..call });
        }
        writer.write(&Record::Block(header, edited.bytes())).unwrap();
    });
    let call = format!("\" (call {})", draws(&lab)[4]);
    for (driver, options) in [(Driver::Lavapipe, ""), (Driver::Mesa26, "--timing frame")] {
        let replay = lab.vklap(&format!("replay t.vklap -o t.laps --timeout 1 {options}")).on(driver).exits(5);
        replay.says("frame 1, submission 1").says("it hangs in vkCmdDraw in \"dear\" with the pipeline \"").says(&call);
    }
}

#[test]
fn a_hang_in_a_later_lap_or_before_a_range_is_traced_to_its_call() {
    let lab = Lab::new();
    lab.record("t.vklap", "scene --frames 3");
    // Of ten draws a frame, the sixth is the water.
    let call = format!("(call {})", draws(&lab)[15]);
    for (draw, options) in [(16, "--frames 3"), (76, "")] {
        let replay = lab.vklap(&format!("replay t.vklap -o t.laps --timing frame --timeout 2 {options}"));
        let replay = replay.disguised(&format!("hang=vkCmdDraw:{draw}")).exits(5);
        replay.says("frame 2").says("it hangs in vkCmdDraw in \"main/transparent/water\"").says(&call);
    }
    let results = lab.vklap("report t.laps -o out").succeeds();
    results.says("failed after 1 lap").says("it hangs in vkCmdDraw");
}
