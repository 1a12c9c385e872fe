//! Runs the laps of all jobs in turn, and sees that each results file is whole or says why it is not.

use super::{Job, Opened, Reply, Request, Settings, interrupt, lock, process::Worker};
use crate::{
    error::{Error, ErrorKind},
    timing::{LapPlan, Purpose},
};
use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    hash::BuildHasher,
    io,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};
use tempfile::TempPath;
use vklap_format::{
    results::{Entry, Level, ResultsWriter},
    trace::Trace,
};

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

/// A results file under a name of its own, so that a failed replay destroys nothing.
struct Staged(TempPath);

impl Staged {
    fn new(output: &Path) -> io::Result<Self> {
        let folder = match fs::metadata(output) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => std::env::temp_dir(),
            _ => std::path::absolute(output)?.parent().map(Path::to_path_buf).unwrap_or_default(),
        };
        // tempfile would add its own random name to the message.
        fs::metadata(&folder)?;
        let file =
            tempfile::Builder::new().prefix(".vklap-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        Ok(Self(file.map_err(|error| io::Error::from(error.kind()))?.into_temp_path()))
    }

    fn publish(self, output: &Path) -> io::Result<()> {
        // A link, a pipe or a device is written through, not replaced.
        match fs::symlink_metadata(output) {
            Ok(found) if !found.is_file() => io::copy(&mut File::open(&self.0)?, &mut File::create(output)?).map(drop),
            _ => self.0.persist(output).map_err(|failure| failure.error),
        }
    }
}

struct Running<'a> {
    job: &'a Job,
    worker: Worker,
    staged: Staged,
    opened: Opened,
    laps_measured: u32,
    verified: u64,
    dropped: u64,
    /// Its results are complete, though its worker is gone.
    has_ended: bool,
}

/// Every lap of one job, in order. The finest level goes first, so that a hang in the first lap names its call.
fn schedule(settings: &Settings, levels: &[Level], inspects: bool) -> Vec<LapPlan> {
    let round = |purpose, inspects| levels.iter().rev().map(move |&level| LapPlan { level, purpose, inspects });
    let warmup =
        (0..settings.warmup.max(inspects.into())).flat_map(|index| round(Purpose::WarmUp, inspects && index == 0));
    warmup.chain((1..=settings.laps).flat_map(|number| round(Purpose::Measure(number), false))).collect()
}

/// Replays `jobs` with their laps alternating. `worker` makes a command that calls [`serve`](super::serve).
pub fn replay(
    jobs: &[Job],
    settings: &Settings,
    worker: impl Fn() -> Command,
    mut report: impl FnMut(Event),
) -> Result<Vec<Replayed>, Error> {
    jobs.iter().try_for_each(|job| Trace::open(&job.trace).map(drop))?;
    let _catching = interrupt::Catching::start();
    let mut all = Vec::new();
    for job in jobs {
        let staged = Staged::new(&job.output).map_err(|error| Error::unwritable(&job.output, error))?;
        if let Some(folder) = &job.screenshots {
            fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error))?;
        }
        let mut worker = Worker::start(worker(), job)
            .map_err(|error| Error::new(ErrorKind::Replay, format!("the replay cannot be started: {error}")))?;
        let breadcrumb = worker.breadcrumb_file.as_ref().map(|file| file.path().into()).unwrap_or_default();
        worker.send(&Request::Open {
            trace: job.trace.clone().into(),
            device: job.device.clone(),
            settings: settings.clone(),
            breadcrumb,
        });
        all.push(Running {
            job,
            worker,
            staged,
            opened: Opened::default(),
            laps_measured: 0,
            verified: 0,
            dropped: 0,
            has_ended: false,
        });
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
                let noted = ResultsWriter::reopen(&staged.0)
                    .and_then(|mut writer| writer.write(&failure).and_then(|()| writer.finish()));
                if noted.and_then(|()| staged.publish(&job.output)).is_ok() {
                    report(Event::Warning(format!(
                        "{} keeps the laps measured before the failure",
                        job.output.display()
                    )));
                }
            }
            Err(error) => {
                error.message = error.message.replace(&*staged.0.to_string_lossy(), &job.output.to_string_lossy())
            }
        }
    }
    outcome
}

/// The levels to run, and why if they were chosen by test. Laps that alternate must be timed alike.
fn choose_levels(all: &mut [Running], settings: &Settings) -> Result<(Vec<Level>, Option<String>), Error> {
    let mut finest = None;
    if let Some(level) = settings.level {
        return Ok((if level == Level::Frame { vec![level] } else { vec![Level::Frame, level] }, None));
    }
    for Running { worker, .. } in all {
        worker.send(&Request::ChooseLevel);
        if let Reply::Level(level, reason) = worker.receive(Some(settings.timeout.saturating_mul(4)), drop)? {
            finest = finest.max(Some((level, reason)));
        }
    }
    let (level, reason) = finest.unzip();
    Ok(([Level::Frame, Level::Pass].into_iter().chain(level).collect(), reason))
}

fn run(all: &mut [Running], settings: &Settings, report: &mut impl FnMut(Event)) -> Result<Vec<Replayed>, Error> {
    for running in &mut *all {
        if let Reply::Opened(opened) = running.worker.receive(None, drop)? {
            opened.warnings.iter().for_each(|warning| report(Event::Warning(warning.clone())));
            (running.opened, running.worker.breadcrumb_file) = (opened, None);
        }
    }
    // Taken in one order everywhere, the locks cannot deadlock.
    let devices: BTreeMap<_, _> =
        all.iter().map(|running| (running.opened.uuid, running.opened.device.clone())).collect();
    let mut locks = Vec::new();
    for (uuid, name) in devices {
        match lock::acquire(uuid, || report(Event::WaitingFor(name.clone()))) {
            Ok(lock) => locks.push(lock),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => interrupt::check()?,
            Err(error) => report(Event::Warning(format!(
                "{name} cannot be locked against other replays: {error}. Set VKLAP_LOCK_DIR."
            ))),
        }
    }

    // A wait in the worker times out first, and says more.
    let patience = Some(settings.timeout.saturating_mul(4));
    let (levels, reason) = choose_levels(all, settings)?;
    let (finest, alternation) = (levels[levels.len() - 1], std::hash::RandomState::new().hash_one(std::process::id()));
    for Running { job, worker, staged, .. } in &mut *all {
        let (screenshots, difference) =
            (job.screenshots.clone().map(Into::into), job.output.with_extension("difference.png").into());
        worker.send(&Request::Begin {
            levels: levels.clone(),
            reason: reason.clone(),
            alternation,
            results: staged.0.to_path_buf().into(),
            screenshots,
            difference,
        });
        worker.receive(patience, drop)?;
    }

    let inspects = settings.verify || all.iter().any(|running| running.job.screenshots.is_some());
    let mut turns = Vec::new();
    for plan in schedule(settings, &levels, inspects) {
        // A B, then B A: a steady drift then favours neither.
        let is_reversed = matches!(plan.purpose, Purpose::Measure(number) if number % 2 == 0);
        turns.extend((0..all.len()).map(|turn| (if is_reversed { all.len() - 1 - turn } else { turn }, plan)));
    }
    let counting = LapPlan { level: finest, purpose: Purpose::Count, inspects: false };
    turns.extend(
        (0..all.len()).filter(|&job| finest.times_calls() && all[job].opened.has_statistics).map(|job| (job, counting)),
    );
    for (done, &(job, plan)) in turns.iter().enumerate() {
        let running = &mut all[job];
        let mut progress = |part: f64| report(Event::Progress((done as f64 + part) / turns.len() as f64));
        running.worker.send(&Request::Lap(plan));
        match running.worker.receive(patience, &mut progress) {
            Ok(Reply::Lapped { dropped, verified }) => {
                running.verified = verified;
                running.dropped += dropped;
                running.laps_measured += u32::from(matches!(plan.purpose, Purpose::Measure(_)));
            }
            Ok(_) => {}
            // Every time has been measured by now, and is not lost over an extra that the program never asked for.
            Err(error) if plan.purpose == Purpose::Count && error.kind == ErrorKind::Replay && !settings.validate => {
                running.worker.stop();
                running.has_ended = true;
                let finished = ResultsWriter::reopen(&running.staged.0).and_then(ResultsWriter::finish);
                finished.map_err(|error| Error::unwritable(&running.job.output, error))?;
                report(Event::Warning(format!("there are no pipeline statistics, since in their lap {error}")));
                continue;
            }
            Err(error) => return Err(error),
        }
        progress(1.0);
    }

    for Running { worker, .. } in all.iter_mut().filter(|running| !running.has_ended) {
        worker.send(&Request::Finish);
        if let Reply::Finished { warnings } = worker.receive(patience, drop)? {
            warnings.into_iter().for_each(|warning| report(Event::Warning(warning)));
        }
    }
    let replayed = |Running { opened, verified, .. }: &Running| Replayed {
        device: opened.device.clone(),
        frames: opened.frames,
        level: finest,
        verified: *verified,
    };
    Ok(all.iter().map(replayed).collect())
}
