//! Each way of finding writes to mapped memory leaves the program's result alone, and records only its writes.

use crate::{
    harness::{Driver, Lab, Run},
    recording::{REPLAY, dump, info},
};

pub const METHODS: [&str; 3] = ["import", "shadow", "compare"];

/// Runs a recording to `t.vklap`, which must use `method` and not one that the recorder falls back to.
#[track_caller]
pub fn record_by(lab: &Lab, method: &str, recording: Run) {
    recording.env("VKLAP_TRACKING", method).succeeds().report();
    let used = &info(lab, "t.vklap")["settings"]["tracking"];
    assert_eq!(used, method, "all but compare need Linux 6.7, and userfaultfd to be allowed");
}

/// The offset and size of each write or digest of memory.
pub fn ranges(lines: &[serde_json::Value], kind: &str) -> Vec<(u64, u64)> {
    lines.iter().filter_map(|line| line[kind]["offset"].as_u64().zip(line[kind]["size"].as_u64())).collect()
}

#[test]
fn each_method_keeps_the_result_of_programs_that_map_memory() {
    let lab = Lab::new();
    for method in METHODS {
        for fixture in [
            "mapped --frames 7 --mib 1",
            "timeline",
            "events",
            "aliasing",
            "maps",
            "linear",
            "addresses",
            "shared-page",
            "segv-handler",
            "block-signals",
        ] {
            record_by(&lab, method, lab.recording("-o t.vklap", fixture));
        }
        record_by(&lab, method, lab.recording("-o t.vklap", "mapped --frames 7 --mib 1").on(Driver::SwiftShader));
    }
}

#[test]
fn under_each_method_a_replay_computes_what_the_program_did() {
    let lab = Lab::new();
    // 20 MiB is more than `import` would shadow.
    for (method, fixture) in METHODS
        .into_iter()
        .flat_map(|method| ["mapped --frames 7 --mib 20", "shared-page", "timeline"].map(|it| (method, it)))
    {
        record_by(&lab, method, lab.recording("--digests -o t.vklap", fixture));
        lab.vklap(&format!("{REPLAY} --verify t.vklap")).succeeds().says("verified");
    }
}

#[test]
fn a_shadow_of_memory_that_is_not_coherent_is_flushed_and_invalidated() {
    let lab = Lab::new();
    for fixture in ["maps", "device-local", "linear"] {
        lab.recording("--digests -o t.vklap", fixture).disguised("memory").succeeds().report();
    }
}

#[test]
fn bytes_that_the_device_is_writing_are_not_recorded_with_their_page() {
    let lab = Lab::new();
    for method in METHODS {
        record_by(&lab, method, lab.recording("-o t.vklap", "shared-page --frames 5"));
        let later = ranges(&dump(&lab, "--memory --frames 2- t.vklap"), "write");
        assert_eq!(later, [(512, 256), (768, 256), (1024, 256), (1280, 256)], "{method}");
    }
}

#[test]
fn import_shares_the_pages_of_a_large_allocation_and_the_other_methods_find_the_bytes() {
    let lab = Lab::new();
    for (method, size) in [("import", 4096), ("shadow", 256), ("compare", 256)] {
        // Each frame writes three slots of 256 bytes, in more memory than `import` would shadow.
        record_by(&lab, method, lab.recording("-o t.vklap", "mapped --frames 2 --count 3 --mib 20"));
        let writes = ranges(&dump(&lab, "--memory --frames 2 t.vklap"), "write");
        assert_eq!(writes.iter().map(|&(_, size)| size).collect::<Vec<_>>(), [size; 3], "{method}");
    }
}

#[test]
fn a_digest_holds_what_the_device_wrote_once_all_of_that_is_finished() {
    let lab = Lab::new();
    lab.record("t.vklap", "shared-page --frames 5");
    let lines = dump(&lab, "--memory t.vklap");
    assert_eq!(ranges(&lines, "digest"), [(0, 256)]);
    let last_wait = lines.iter().rposition(|line| line["command"] == "vkWaitForFences").unwrap();
    assert!(lines[last_wait + 1]["digest"].is_object());
}

#[test]
fn untouched_memory_is_not_stored() {
    let lab = Lab::new();
    for method in METHODS {
        record_by(&lab, method, lab.recording("-o t.vklap", "shared-page"));
        // Of a mapping of 1 MiB, beside which the program writes one page.
        assert!(info(&lab, "t.vklap")["written_bytes"].as_u64().unwrap() <= 3 * 4096, "{method}");
    }
}

#[test]
fn an_unknown_method_is_wrong_usage() {
    Lab::new().recording("-o t.vklap", "maps").env("VKLAP_TRACKING", "guess").exits(2).says("import, shadow, compare");
}
