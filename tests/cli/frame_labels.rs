//! Labels that count frames pool, as if every frame had the same one.

use crate::{
    harness::Lab,
    replaying::{assert_executed, checked_replay},
};
use std::collections::BTreeSet;
use vklap_format::results::{PathId, Results, SiteKind};

const FIXTURES: [&str; 2] = ["frame-labels", "queue-frame-labels"];

fn results(lab: &Lab) -> Results {
    Results::read(&lab.path("t.laps")).unwrap()
}

#[track_caller]
fn assert_pools(fixture: &str) {
    let lab = Lab::new();
    for level in ["pass", "call"] {
        let [short, long] = [10, 20].map(|frames| {
            let program = lab.record("t.vklap", &format!("{fixture} --frames {frames}"));
            checked_replay(&lab, &format!("--timing {level}")).succeeds();
            assert_executed(&lab, &program, level);
            results(&lab)
        });
        let paths: BTreeSet<_> = (1..long.paths.len() as u32).map(|path| long.labels(PathId(path)).join("/")).collect();
        let expected = ["Frame #", "Frame #/cascade 1", "Frame #/cascade 2", "Frame #/step-16"];
        assert_eq!(Vec::from_iter(paths), expected, "at {level}");
        assert_eq!((long.paths.len(), long.sites.len()), (short.paths.len(), short.sites.len()), "at {level}");
    }
}

#[test]
fn a_frame_counter_in_a_command_buffers_label_pools() {
    assert_pools(FIXTURES[0]);
}

#[test]
fn a_frame_counter_in_a_queues_label_pools() {
    assert_pools(FIXTURES[1]);
}

#[test]
fn only_selects_one_frame_by_its_numbered_label() {
    let lab = Lab::new();
    for fixture in FIXTURES {
        lab.record("t.vklap", &format!("{fixture} --frames 10"));
        for (level, kind) in [("call", SiteKind::Call), ("pass", SiteKind::Label)] {
            checked_replay(&lab, &format!("--timing {level} --only")).args(["Frame 3"]).succeeds();
            let results = results(&lab);
            let lap = results.laps.iter().find(|lap| lap.summary.level.name() == level).unwrap();
            let samples = lap.samples.iter().filter(|sample| results.sites[sample.site.index()].kind == kind);
            let frames: BTreeSet<_> = samples.map(|sample| lap.executions[sample.execution.index()].frame.0).collect();
            assert_eq!((frames, lap.summary.executed["vkCmdDispatch"]), ([3].into(), 3), "{fixture} at {level}");
        }
    }
}
