//! Device addresses in awkward places, and numbers that look like them.

use crate::harness::{Driver, Lab};
use vklap_format::results::Results;

const SHADERS: [&str; 12] = [
    "plain", "carrier", "pushed", "masked", "packed", "raw", "bounded", "counted", "special", "linked", "inlined",
    "fetched",
];
/// Those whose shaders tell each address from each number.
const DECIDED: [&str; 11] =
    ["halves", "end", "special", "inline", "packed", "staged", "updated", "recycled", "carried", "linked", "late"];
/// The same addresses in every run, with a high half of 1.
const LOW: &str = "addresses=4";
/// Each block of memory has another high half.
const APART: &str = "addresses=640 addresses-apart memory";
const VERIFY: &str = "replay t.vklap -o t.laps --laps 2 --warmup 0 --verify";

/// With the shaders as glslang writes them, or as its optimiser leaves them.
fn lab(is_optimised: bool) -> Lab {
    let lab = Lab::new();
    let options: &[_] = if is_optimised { &["-Os"] } else { &[] };
    SHADERS.into_iter().for_each(|name| lab.compile(include_str!("shaders.comp"), name, "comp", options));
    lab
}

fn record(lab: &Lab, case: &str, disguise: &str) {
    lab.recording("--digests -o t.vklap", &format!("pointer-{case}")).disguised(disguise).succeeds().report();
}

#[test]
fn small_addresses_are_told_from_the_numbers_beside_them() {
    for lab in [false, true].map(lab) {
        // With a high half of 0 or 1, a trace often leaves that half out.
        for (case, disguise) in DECIDED.into_iter().flat_map(|case| [(case, LOW), (case, "addresses=1")]) {
            record(&lab, case, disguise);
            let replay = lab.vklap(VERIFY).disguised(APART).succeeds();
            assert!(!replay.stderr.contains("address"), "{replay}");
        }
    }
}

#[test]
fn addresses_are_relocated_between_drivers() {
    let lab = lab(false);
    for case in DECIDED.into_iter().chain(["raw", "fetched"]) {
        lab.recording("--digests -o t.vklap", &format!("pointer-{case}"))
            .on(Driver::Mesa26)
            .validated()
            .succeeds()
            .report();
        let replay = lab.vklap(VERIFY).validated().succeeds();
        assert!(!replay.stderr.contains("address"), "{replay}");
    }
}

#[test]
fn loops_and_trims_keep_addresses_and_numbers_apart() {
    let lab = lab(false);
    for case in DECIDED {
        record(&lab, case, LOW);
        lab.vklap(&format!("{VERIFY} --frames 5-5")).disguised(APART).succeeds();
        // The trim's own addresses are much like the recorded ones, and like the numbers.
        lab.vklap("trim t.vklap --frames 5-5 -o cut.vklap").disguised(LOW).succeeds();
        lab.vklap("replay cut.vklap -o t.laps --laps 1 --warmup 0 --verify").disguised(APART).succeeds();
    }
}

#[test]
fn a_guess_among_small_addresses_is_warned_of() {
    let lab = lab(false);
    for (case, cause) in
        [("raw", "any word of a buffer may be one to the compute shader of call"), ("fetched", "from an image")]
    {
        record(&lab, case, LOW);
        lab.vklap("check t.vklap").succeeds().says("some numbers may be taken for addresses").says(cause);
        assert!(lab.vklap(VERIFY).disguised(APART).succeeds().stderr.contains(cause));
    }
}

#[test]
fn an_address_that_cannot_be_found_is_named_and_no_crash_of_the_driver() {
    let lab = lab(false);
    record(&lab, "masked", LOW);
    let doubt = "no device address was found for the compute shader of call";
    lab.vklap("check t.vklap").succeeds().says(doubt);
    let replay = lab.vklap(VERIFY).exits(4);
    assert!(
        replay.stderr.lines().last().unwrap().contains(doubt) && !replay.stderr.contains("driver crashed"),
        "{replay}"
    );
    let lost = lab.vklap(VERIFY).disguised_unchecked("lose=vkCmdDispatch:1").exits(4);
    assert!(lost.stderr.lines().last().unwrap().contains(doubt), "{lost}");
}

#[test]
fn a_driver_with_capture_replay_gets_the_recorded_addresses_and_nothing_is_relocated() {
    let (lab, able) = (lab(false), "addresses=4 capture-replay memory");
    let adjustments = || lab.vklap("info --json t.laps").succeeds().stdout;
    for case in ["masked", "recycled", "raw", "carried"] {
        record(&lab, case, able);
        lab.vklap("check t.vklap")
            .disguised(able)
            .succeeds()
            .says("The driver is asked for the recorded device addresses");
        // By itself it would now put everything elsewhere.
        let elsewhere = "addresses=512 capture-replay memory";
        let replay = lab.vklap(VERIFY).disguised(elsewhere).succeeds();
        assert!(!replay.stderr.contains("address") && !adjustments().contains("relocated"), "{replay}");
        lab.vklap(&format!("{VERIFY} --frames 4-5")).disguised(elsewhere).succeeds();
    }
    lab.vklap(VERIFY).disguised("addresses=512 capture-replay=refused memory").succeeds();
    assert!(adjustments().contains("Device addresses relocated"));
    lab.vklap(VERIFY).validated().succeeds();
    record(&lab, "masked", able);
    lab.vklap(VERIFY)
        .disguised("addresses=512 capture-replay=refused memory")
        .exits(4)
        .says("another address than the recorded one");
}

#[test]
fn an_address_in_a_specialization_constant_leaves_the_shader_its_hash() {
    let lab = Lab::new();
    let hashes = [LOW, APART].map(|disguise| {
        lab.recording("-o t.vklap", "addresses").disguised(disguise).succeeds();
        lab.vklap("replay t.vklap -o t.laps --laps 1 --warmup 0").succeeds();
        let results = Results::read(&lab.path("t.laps")).unwrap();
        let hash = results.pipelines[0].shaders[0].hash;
        lab.vklap("dump t.vklap").succeeds().says(&format!("{hash:016x}"));
        hash
    });
    assert_eq!(hashes[0], hashes[1]);
}
