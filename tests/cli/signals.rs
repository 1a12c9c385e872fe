//! A command that is stopped or hemmed in loses nothing, and leaves nothing behind.

use crate::harness::{Lab, Run, VKLAP};
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::{
    fs::{self, File},
    os::unix::process::{CommandExt, ExitStatusExt},
    path::PathBuf,
    process::{Child, Stdio},
    thread,
    time::{Duration, Instant},
};
use vklap_format::results::Results;

/// A command in a process group of its own, which writes its errors to `errors.txt`.
pub struct Started(Child);

impl Started {
    pub fn new(lab: &Lab, mut run: Run) -> Self {
        let errors = File::create(lab.path("errors.txt")).unwrap();
        let as_in_a_terminal = || {
            // SAFETY: no handler is installed.
            [SIGHUP, SIGINT, SIGQUIT].into_iter().for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_DFL) });
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        let command = unsafe { run.command.pre_exec(as_in_a_terminal) };
        Self(command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors).spawn().unwrap())
    }

    /// Sends `signal` to it alone, or as a terminal does to all its processes. Gives its status, or 128 + the signal.
    pub fn stop(mut self, signal: i32, is_for_all: bool) -> i32 {
        // SAFETY: no memory is involved, and the group holds only what this test started.
        unsafe { libc::kill(self.0.id() as i32 * if is_for_all { -1 } else { 1 }, signal) };
        wait_until(|| self.0.try_wait().unwrap().is_some());
        let status = self.0.wait().unwrap();
        status.code().unwrap_or_else(|| 128 + status.signal().unwrap())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happens");
        thread::sleep(Duration::from_millis(1));
    }
}

pub fn drafts(lab: &Lab) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(lab.path("")).min_depth(1).into_iter().flatten();
    all.filter(|entry| entry.file_name().to_string_lossy().starts_with(".vklap-")).map(|it| it.into_path()).collect()
}

pub fn wait_for_laps(lab: &Lab) {
    wait_until(|| drafts(lab).iter().any(|draft| Results::read(draft).is_ok_and(|results| results.laps.len() > 2)));
}

#[test]
fn each_request_to_stop_keeps_the_laps_so_far() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 1");
    for (signal, is_for_all) in [(SIGHUP, true), (SIGHUP, false), (SIGQUIT, false), (SIGTERM, true), (SIGINT, true)] {
        let replay = Started::new(&lab, lab.vklap("replay t.vklap -o t.laps --timing frame --laps 1000000"));
        wait_for_laps(&lab);
        assert_eq!(replay.stop(signal, is_for_all), 128 + signal, "{}", lab.read("errors.txt"));
        let results = Results::read(&lab.path("t.laps")).unwrap();
        assert!(results.laps.len() > 2 && results.failure.unwrap().contains("interrupted"));
        assert_eq!(drafts(&lab), [""; 0].map(PathBuf::from));
        fs::remove_file(lab.path("t.laps")).unwrap();
    }
}

#[test]
fn a_signal_during_a_report_leaves_the_last_one_and_no_draft() {
    let lab = Lab::new();
    lab.record("t.vklap", "draws --frames 3 --count 3000");
    lab.vklap("replay t.vklap -o t.laps --timing call --laps 1 --warmup 0").succeeds();
    lab.vklap("report t.laps -o out").succeeds();
    let whole = lab.read("out/summary.json");
    // Nobody reads this pipe, so the command cannot end before its signal comes.
    fs::remove_file(lab.path("out/calls.csv")).unwrap();
    lab.command("mkfifo").args(["out/calls.csv"]).succeeds();
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let report = Started::new(&lab, lab.vklap("report t.laps -o out").env("RAYON_NUM_THREADS", "2"));
        wait_until(|| !drafts(&lab).is_empty());
        assert_eq!(report.stop(signal, false), 128 + signal);
        assert!(drafts(&lab).is_empty() && lab.read("out/summary.json") == whole);
    }
}

#[test]
fn a_limit_on_file_size_is_named_by_every_command() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 2");
    lab.vklap("replay t.vklap -o t.laps --laps 2").succeeds();
    fs::write(lab.path("LAB.toml"), "[[trace]]\nname = 't'\nfile = 't.vklap'\nlaps = 1").unwrap();
    lab.vklap("suite LAB.toml -o night").succeeds();
    let before = fs::read(lab.path("t.laps")).unwrap();
    let commands = [
        "replay t.vklap -o t.laps",
        "replay t.vklap -o t.laps --frames worst",
        "report t.laps -o report",
        "compare t.laps t.laps -o verdict",
        "history t.laps -o trends",
        "suite LAB.toml -o suite",
        "merge night -o merged",
        "profile -o profile -- $0 fixture device-local",
    ];
    for (command, blocks) in commands.into_iter().flat_map(|command| [(command, 0), (command, 1)]) {
        // The limit would hold for the file that takes standard error, too.
        let script = format!("set -o pipefail; (ulimit -f {blocks}; exec $0 {command}) 2>&1 | cat");
        lab.command("bash").args(["-c", &script, VKLAP]).exits(7).says("File too large");
        assert!(drafts(&lab).is_empty(), "{command}");
    }
    assert!(fs::read(lab.path("t.laps")).unwrap() == before);
}

#[test]
fn no_command_needs_tmpdir() {
    let lab = Lab::new();
    fs::write(lab.path("LAB.toml"), "[[trace]]\nname = 't'\nfile = 'p/vklap.vklap'\nlaps = 1").unwrap();
    // Not even root can write in /proc.
    for folder in ["/proc", "/nowhere"] {
        let vklap = |arguments: &str| lab.vklap(arguments).env("TMPDIR", folder);
        vklap("profile -o p --laps 1 --timing frame --").args([VKLAP, "fixture", "device-local"]).succeeds();
        vklap("replay p/vklap.vklap -o /dev/null --laps 1 --timing frame --frames worst").succeeds();
        vklap("trim p/vklap.vklap -o cut.vklap --frames worst").succeeds();
        vklap("suite LAB.toml -o night --fresh").succeeds();
    }
}

#[test]
fn a_replay_that_waits_for_a_device_says_who_has_it() {
    let lab = Lab::new();
    lab.record("t.vklap", "device-local --frames 1");
    let first = Started::new(&lab, lab.vklap("replay t.vklap -o first.laps --timing frame --laps 1000000"));
    wait_for_laps(&lab);
    let second = Started::new(&lab, lab.vklap("replay t.vklap -o second.laps"));
    wait_until(|| lab.read("errors.txt").contains("-o first.laps"));
    assert!(lab.read("errors.txt").contains(&format!("is held by process {} of user", first.0.id())));
    assert_eq!([second, first].map(|replay| replay.stop(SIGHUP, false)), [129; 2]);
    assert!(drafts(&lab).is_empty() && !lab.path("second.laps").exists());
}
