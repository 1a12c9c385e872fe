//! A signal ends one replay of a process, and not the later ones. The test raises the signal in its own process, so it
//! is alone in this executable.

#[allow(dead_code)]
#[path = "cli/harness.rs"]
mod harness;

use harness::Lab;
use std::{env, time::Duration};
use vklap_format::results::{Level, Results};
use vklap_replayer::{ErrorKind, Event, Job, Settings, replay};

#[test]
fn the_replay_after_an_interrupted_one_runs() {
    let lab = Lab::new();
    // SAFETY: this is the process's only test, and it has started no thread yet.
    unsafe { env::set_var("VKLAP_LOCK_DIR", lab.path("")) };
    lab.record("t.vklap", "device-local --frames 1");
    let (trace, output) = (lab.path("t.vklap"), lab.path("t.laps"));
    let jobs = [Job { trace, output, device: None, driver: None, screenshots: None }];
    let settings = Settings {
        laps: 3,
        warmup: 0,
        level: Some(Level::Frame),
        frames: None,
        only: Vec::new(),
        verify: false,
        validate: false,
        timeout: Duration::from_secs(60),
    };
    let worker = || lab.vklap("replay-worker").command;

    let mut raised = false;
    let interrupted = replay(&jobs, &settings, worker, |event| {
        if matches!(event, Event::Progress(_)) && !std::mem::replace(&mut raised, true) {
            // SAFETY: no memory is involved, and a replay catches this signal.
            unsafe { libc::raise(libc::SIGTERM) };
        }
    });
    assert_eq!(interrupted.err().map(|error| error.kind), Some(ErrorKind::Interrupted(libc::SIGTERM as u8)));

    assert_eq!(replay(&jobs, &settings, worker, drop).err().map(|error| error.to_string()), None);
    let results = Results::read(&jobs[0].output).unwrap();
    assert_eq!((results.complete, results.laps.len()), (true, 3));
}
