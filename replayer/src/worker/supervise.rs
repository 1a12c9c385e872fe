//! Runs the laps of all jobs in turn, and sees that each results file is whole or says why it is not.

use super::{
    process::Worker,
    protocol::{Job, Reply, Request, Settings},
};
use crate::{
    error::{Error, ErrorKind},
    measure::{self, Purpose},
    os::{Staged, lock, signals},
    replayer::{Lapped, Opened, SeriesPlan},
};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    process::Command,
    time::Duration,
};
use vklap_format::{
    results::{Entry, Level, ResultsWriter},
    trace::Trace,
};

/// Loading a driver and making a device can take seconds on a busy machine, however short `--timeout` is.
const LEAST_PATIENCE_TO_OPEN: Duration = Duration::from_secs(10);

/// What a replay has to say while it runs.
pub enum Event {
    Warning(String),
    /// Another replay has this device.
    WaitingFor(String),
    /// From 0 to 1.
    Progress(f64),
}

/// A job that has finished.
pub struct Replayed {
    pub device: String,
    pub frames: u32,
    /// The finest level.
    pub level: Level,
    /// How many outputs `--verify` compared in each inspected lap.
    pub verified: u64,
}

struct Running<'a> {
    job: &'a Job,
    worker: Worker,
    staged: Staged,
    laps_measured: u32,
    verified: u64,
    dropped: u64,
    /// Its results are complete, though its worker is gone.
    has_ended: bool,
}

/// Replays `jobs` with their laps alternating. `worker` makes a command that calls [`serve_supervisor`](super::serve_supervisor).
pub fn replay(
    jobs: &[Job],
    settings: &Settings,
    worker: impl Fn() -> Command,
    mut report: impl FnMut(Event),
) -> Result<Vec<Replayed>, Error> {
    jobs.iter().try_for_each(|job| Trace::open(&job.trace).map(drop))?;
    let _catching = signals::Catching::start();
    let mut all = Vec::new();
    for job in jobs {
        let staged = Staged::new(&job.output).map_err(|error| Error::unwritable(&job.output, error))?;
        if let Some(folder) = &job.screenshots {
            fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error))?;
        }
        let worker = Worker::start(worker(), job, settings)
            .map_err(|error| Error::new(ErrorKind::Replay, format!("the replay cannot be started: {error}")))?;
        all.push(Running { job, worker, staged, laps_measured: 0, verified: 0, dropped: 0, has_ended: false });
    }
    let mut outcome = run(&mut all, settings, &mut report);
    for Running { job, mut worker, staged, laps_measured, dropped, .. } in all {
        worker.stop();
        if dropped > 0 {
            report(Event::Warning(format!(
                "{dropped} bad samples of {} were dropped; the report says why",
                job.trace.display()
            )));
        }
        match &mut outcome {
            Ok(_) => staged.publish(&job.output).map_err(|error| Error::unwritable(&job.output, error))?,
            Err(error) if laps_measured > 0 && error.kind != ErrorKind::Output => {
                let failure = Entry::Failure(error.message.clone());
                let noted = ResultsWriter::reopen(staged.path())
                    .and_then(|mut writer| writer.write(&failure).and_then(|()| writer.finish()));
                if noted.and_then(|()| staged.publish(&job.output)).is_ok() {
                    report(Event::Warning(format!(
                        "{} keeps the laps measured before the failure",
                        job.output.display()
                    )));
                }
            }
            Err(error) => {
                error.message = error.message.replace(&*staged.path().to_string_lossy(), &job.output.to_string_lossy())
            }
        }
    }
    outcome
}

/// Whether stamps inside a pass read true on every device. Laps that alternate must be timed alike.
fn self_test(all: &mut [Running], patience: Duration) -> Result<bool, Error> {
    let mut on_all = true;
    for Running { worker, .. } in all {
        on_all &= matches!(worker.ask(&Request::SelfTest, patience, drop)?, Reply::Tested(true));
    }
    Ok(on_all)
}

/// The files whose locks are held. Taken in one order everywhere, the locks cannot deadlock.
fn lock_devices(opened: &[Opened], report: &mut impl FnMut(Event)) -> Result<Vec<File>, Error> {
    let mut locks = Vec::new();
    for (uuid, name) in opened.iter().map(|opened| (opened.uuid, &opened.device)).collect::<BTreeMap<_, _>>() {
        match lock::acquire(uuid, || report(Event::WaitingFor(name.clone()))) {
            Ok(lock) => locks.push(lock),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => signals::check()?,
            Err(error) => report(Event::Warning(format!(
                "{name} cannot be locked against other replays: {error}. Set VKLAP_LOCK_DIR."
            ))),
        }
    }
    Ok(locks)
}

fn run(all: &mut [Running], settings: &Settings, report: &mut impl FnMut(Event)) -> Result<Vec<Replayed>, Error> {
    // A wait in the worker times out first, and says more.
    let (patience, mut opened) = (settings.timeout.saturating_mul(4), Vec::new());
    for Running { worker, .. } in &mut *all {
        let Reply::Opened(one) = worker.receive(patience.max(LEAST_PATIENCE_TO_OPEN), drop)? else {
            return Err(Error::new(ErrorKind::Replay, "the replay's worker answered out of turn"));
        };
        one.warnings.iter().for_each(|warning| report(Event::Warning(warning.clone())));
        opened.push(one);
    }
    let _locks = lock_devices(&opened, report)?;

    let (stamps_in_passes, alternation) =
        (settings.level.is_none() && self_test(all, patience)?, SeriesPlan::new_alternation());
    for Running { job, worker, staged, .. } in &mut *all {
        let plan = SeriesPlan {
            stamps_in_passes,
            alternation,
            results: staged.path().into(),
            screenshots: job.screenshots.clone().map(Into::into),
            difference: SeriesPlan::difference_beside(&job.output),
        };
        worker.ask(&Request::Begin(plan), patience, drop)?;
    }

    let inspects = settings.verify || all.iter().any(|running| running.job.screenshots.is_some());
    let can_count: Vec<_> = opened.iter().map(|opened| opened.has_statistics).collect();
    let turns = measure::schedule(settings.level, settings.warmup, settings.laps, inspects, &can_count);
    for (done, &(job, plan)) in turns.iter().enumerate() {
        let running = &mut all[job];
        let mut progress = |part: f64| report(Event::Progress((done as f64 + part) / turns.len() as f64));
        match running.worker.ask(&Request::Lap(plan), patience, &mut progress) {
            Ok(Reply::Lapped(Lapped { dropped, verified })) => {
                running.verified = verified;
                running.dropped += dropped;
                running.laps_measured += u32::from(matches!(plan.purpose, Purpose::Measure(_)));
            }
            Ok(_) => {}
            // Every time has been measured by now, and is not lost over an extra that the program never asked for.
            Err(error) if plan.purpose == Purpose::Count && error.kind == ErrorKind::Replay && !settings.validate => {
                running.worker.stop();
                running.has_ended = true;
                let finished = ResultsWriter::reopen(running.staged.path()).and_then(ResultsWriter::finish);
                finished.map_err(|error| Error::unwritable(&running.job.output, error))?;
                report(Event::Warning(format!("there are no pipeline statistics, since in their lap {error}")));
                continue;
            }
            Err(error) => return Err(error),
        }
        progress(1.0);
    }

    for Running { worker, .. } in all.iter_mut().filter(|running| !running.has_ended) {
        if let Reply::Finished { warnings } = worker.ask(&Request::Finish, patience, drop)? {
            warnings.into_iter().for_each(|warning| report(Event::Warning(warning)));
        }
    }
    let replayed = |(Opened { device, frames, .. }, running): (Opened, &Running)| Replayed {
        device,
        frames: frames.count(),
        level: settings.level.unwrap_or(Level::Isolated),
        verified: running.verified,
    };
    Ok(opened.into_iter().zip(&*all).map(replayed).collect())
}
