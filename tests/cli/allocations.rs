//! How much memory a replay takes where it cannot place buffers as they were.

use crate::{
    harness::{Driver, Lab},
    observing::{driver_calls, observed_replay},
    replaying::{assert_executed, checked_replay},
};
use std::collections::HashMap;

/// The most that the last observed replay had allocated at once.
fn peak_mib(lab: &Lab) -> u64 {
    let (mut alive, mut peak) = (HashMap::new(), 0);
    for call in &driver_calls(lab) {
        match call.command.as_str() {
            "vkAllocateMemory" => {
                let size = call.args["pAllocateInfo"]["allocationSize"].as_u64().unwrap();
                alive.insert(call.args["pMemory"].clone(), size);
            }
            "vkFreeMemory" => _ = alive.remove(&call.args["memory"]),
            _ => continue,
        }
        peak = peak.max(alive.values().sum());
    }
    peak >> 20
}

#[test]
fn buffers_at_many_misalignments_take_at_most_their_allocation_again() {
    const MIB: u64 = 32;
    /// Small buffers come from blocks of this size, so one more block may be begun.
    const BLOCK_MIB: u64 = 16;
    let lab = Lab::new();
    let fixture = format!("misaligned --mib {MIB} --frames 2");
    let program = lab.recording("--digests -o t.vklap", &fixture).on(Driver::SwiftShader).succeeds().report();
    lab.vklap("dump t.vklap").succeeds().says(r#""alignment":16,"#);

    checked_replay(&lab, "--timing call").disguised("alignment=256").succeeds();
    assert_executed(&lab, &program, &fixture);

    let options = "--laps 1 --warmup 0 --timing frame";
    observed_replay(&lab, options).on(Driver::SwiftShader).succeeds();
    let in_place = peak_mib(&lab);
    observed_replay(&lab, options).disguised_unchecked("alignment=256").succeeds();
    let moved = peak_mib(&lab);
    assert!(in_place >= MIB && moved <= in_place + MIB + BLOCK_MIB, "{moved} MiB, against {in_place} MiB in place");
}
