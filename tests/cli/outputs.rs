//! What an output may replace.

use crate::harness::{Lab, Run, VKLAP};
use std::{fs, os::unix::fs::symlink};

/// Each command that writes a trace or results to `output`, with the name of a file of that kind.
fn writers<'a>(lab: &'a Lab, output: &str) -> [(Run<'a>, &'static str); 3] {
    [
        (lab.recording(&format!("-o {output}"), "scene --frames 1"), "t.vklap"),
        (lab.vklap(&format!("trim source.vklap --frames 2 -o {output}")), "t.vklap"),
        (lab.vklap(&format!("replay source.vklap --laps 1 --timing frame -o {output}")), "t.laps"),
    ]
}

fn lab_with_each_kind() -> Lab {
    let lab = Lab::new();
    lab.record("source.vklap", "scene --frames 2");
    fs::copy(lab.path("source.vklap"), lab.path("t.vklap")).unwrap();
    lab.vklap("replay t.vklap --laps 1 --timing frame -o t.laps").succeeds();
    lab
}

#[test]
fn no_output_replaces_a_file_of_another_kind() {
    let lab = lab_with_each_kind();
    fs::write(lab.path("notes"), "hi").unwrap();
    fs::copy(VKLAP, lab.path("game")).unwrap();
    symlink("notes", lab.path("link")).unwrap();
    for name in ["t.vklap", "t.laps", "notes", "game", "link"] {
        let before = fs::read(lab.path(name)).unwrap();
        for (run, _) in writers(&lab, name).into_iter().filter(|&(_, own)| own != name) {
            run.exits(7).says(&format!("{name} cannot be written: it holds ")).says("which would be lost");
        }
        assert!(fs::read(lab.path(name)).unwrap() == before, "{name}");
    }
}

#[test]
fn an_output_replaces_an_empty_file_or_one_of_its_kind_even_if_that_is_cut() {
    let lab = lab_with_each_kind();
    for kept in [0, 12, 2000] {
        for (run, own) in writers(&lab, "out") {
            let earlier = &fs::read(lab.path(own)).unwrap()[..kept];
            fs::write(lab.path("out"), earlier).unwrap();
            run.succeeds();
            assert_eq!(lab.vklap("info out --json").succeeds().json()["complete"], true, "{own}, {kept}");
        }
    }
}
