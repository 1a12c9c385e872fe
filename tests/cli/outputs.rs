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

#[test]
fn no_file_of_a_folder_replaces_a_trace_results_or_a_program() {
    let lab = lab_with_each_kind();
    fs::write(lab.path("script"), "#!/bin/sh\n").unwrap();
    fs::write(lab.path("LAB.toml"), "[[trace]]\nname = 'a'\nfile = 't.vklap'\nlaps = 1\ntiming = 'frame'").unwrap();
    lab.vklap("suite LAB.toml -o night").succeeds();
    let cases = [
        ("report t.laps", "summary.json", "t.laps"),
        ("report t.laps", "calls.csv", "script"),
        ("compare t.laps t.laps", "compare.svg", "t.vklap"),
        ("history t.laps", "history.json", "t.laps"),
        ("suite LAB.toml", "junit.xml", "t.vklap"),
        ("suite LAB.toml", "a.laps", "t.vklap"),
        ("suite LAB.toml", "reports/a/compare.json", "t.vklap"),
        ("merge night", "a.laps", "t.vklap"),
        ("merge night", "reports/a/index.html", "t.laps"),
    ];
    for (at, (command, name, other)) in cases.into_iter().enumerate() {
        let path = lab.path(&format!("{at}/{name}"));
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::copy(lab.path(other), &path)).unwrap();
        lab.vklap(&format!("{command} -o {at}")).exits(7).says(name).says("which would be lost");
        assert!(fs::read(path).unwrap() == fs::read(lab.path(other)).unwrap(), "{command}: {name}");
    }
}

#[test]
fn a_screenshot_appears_whole_and_replaces_only_a_picture() {
    let lab = Lab::new();
    lab.vklap("record -o t.vklap -- vkcube --c 1").with_display().succeeds();
    let replay = || lab.vklap("replay t.vklap -o t.laps --laps 1 --timing frame --screenshots .");
    fs::write(lab.path("frame-0001.png"), "notes").unwrap();
    replay().exits(7).says("frame-0001.png cannot be written: it holds something other than a picture");
    assert_eq!(lab.read("frame-0001.png"), "notes");
    // One that was written in place would change under its other name too.
    fs::write(lab.path("frame-0001.png"), b"\x89PNG").unwrap();
    fs::hard_link(lab.path("frame-0001.png"), lab.path("earlier.png")).unwrap();
    replay().succeeds();
    let size = |name| fs::metadata(lab.path(name)).unwrap().len();
    assert!(size("earlier.png") == 4 && size("frame-0001.png") > 1000);
}

#[test]
fn a_link_stays_and_its_file_is_replaced_at_once() {
    let lab = lab_with_each_kind();
    symlink("t.laps", lab.path("link")).unwrap();
    fs::hard_link(lab.path("t.laps"), lab.path("earlier.laps")).unwrap();
    lab.vklap("replay t.vklap --laps 1 --timing frame -o link").succeeds();
    assert!(lab.path("link").is_symlink());
    assert!(fs::read(lab.path("t.laps")).unwrap() != fs::read(lab.path("earlier.laps")).unwrap());
}

#[test]
fn a_shell_that_records_programs_does_not_record_vklap() {
    let lab = Lab::new();
    fs::write(lab.path("LAB.toml"), "[[trace]]\nname = 't'\nfile = 't.vklap'\nlaps = 1\ntiming = 'frame'").unwrap();
    let script = r#"
        eval "$($0 layer layer)"
        VKLAP_OUTPUT=t.vklap $0 fixture device-local
        mkdir stray
        export VKLAP_OUTPUT=$PWD/stray/stray.vklap
        $0 devices
        $0 check t.vklap
        $0 replay t.vklap -o t.laps --laps 1 --timing frame
        $0 trim t.vklap -o cut.vklap --frames 2
        $0 suite LAB.toml -o night
        $0 demo -o demo --laps 1 --timing frame --frames 1"#;
    lab.command("sh").args(["-e", "-c", script, VKLAP]).succeeds();
    assert_eq!(fs::read_dir(lab.path("stray")).unwrap().count(), 0);
}
