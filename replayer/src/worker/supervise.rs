//! Runs the laps of all jobs in turn, and sees that each results file is whole or says why it is not.

use super::{
    hang::Hang,
    opening::{await_opening, lock_devices, patience},
    process::Worker,
    protocol::{Event, Job, Reply, Request, Settings},
};
use crate::{
    error::{Error, ErrorKind, check_replaceable},
    measure::{self, LapPlan, Purpose},
    os::THREADS,
    replayer::{Keeps, Lapped, Opened, SeriesPlan},
};
use std::{
    fs,
    ops::Range,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};
use vklap_format::{
    container::FileKind,
    os::{Catching, Staged},
    results::{Entry, Level, ResultsWriter},
    trace::Trace,
};

/// From either of these on, a replay of all frames says what it will cost.
const LONG_REPLAY: Duration = Duration::from_secs(30);
const MANY_FRAMES: u32 = 500;

/// A job that has finished.
pub struct Replayed {
    pub device: String,
    pub frames: u32,
    /// The finest level.
    pub level: Level,
    /// How many outputs `--verify` compared in each inspected lap.
    pub verified: u64,
}

/// When a replay that adds laps stops.
#[non_exhaustive]
pub struct Until<'a> {
    /// No lap is added that would end later than this after the first began.
    pub limit: Duration,
    /// Looks at the results so far, a file for each job.
    pub is_sure: &'a mut dyn FnMut(&[&Path]) -> bool,
}

impl<'a> Until<'a> {
    pub fn new(limit: Duration, is_sure: &'a mut dyn FnMut(&[&Path]) -> bool) -> Self {
        Self { limit, is_sure }
    }
}

struct Running<'a> {
    job: &'a Job,
    worker: Worker,
    staged: Staged,
    laps_begun: u32,
    laps_measured: u32,
    verified: u64,
    dropped: u64,
    /// Its results are complete, though its worker is gone.
    has_ended: bool,
}

impl Running<'_> {
    /// Every time has been measured by now, and is not lost over an extra that the program never asked for.
    fn do_without(
        &mut self,
        extra: &str,
        error: Error,
        settings: &Settings,
        report: &mut impl FnMut(Event),
    ) -> Result<(), Error> {
        if error.kind != ErrorKind::Replay || settings.validate {
            return Err(error);
        }
        self.worker.stop();
        self.has_ended = true;
        let finished = ResultsWriter::reopen(self.staged.path()).and_then(ResultsWriter::finish);
        finished.map_err(|error| Error::unwritable(&self.job.output, error))?;
        report(Event::Warning(format!("there are no {extra} {error}")));
        Ok(())
    }
}

/// Has each worker that is left add an `extra` to its results.
fn add(
    all: &mut [Running],
    (request, extra): (Request, &str),
    settings: &Settings,
    report: &mut impl FnMut(Event),
) -> Result<(), Error> {
    all.iter_mut().filter(|running| !running.has_ended).try_for_each(|running| {
        let added = running.worker.ask(&request, patience(settings), drop).map(drop);
        added.or_else(|error| running.do_without(extra, error, settings, report))
    })
}

fn start<'a>(jobs: &'a [Job], settings: &Settings, worker: impl Fn() -> Command) -> Result<Vec<Running<'a>>, Error> {
    let start = |job: &'a Job| {
        let staged = Staged::new(&job.output).map_err(|error| Error::unwritable(&job.output, error))?;
        if let Some(folder) = &job.screenshots {
            fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error))?;
        }
        let worker = Worker::start(worker(), job, settings)?;
        Ok(Running { job, worker, staged, laps_begun: 0, laps_measured: 0, verified: 0, dropped: 0, has_ended: false })
    };
    jobs.iter().map(start).collect()
}

/// Replays `jobs` with their laps alternating. `worker` makes a command that calls [`serve_supervisor`](super::serve_supervisor).
pub fn replay(
    jobs: &[Job],
    settings: &Settings,
    worker: impl Fn() -> Command,
    report: impl FnMut(Event),
) -> Result<Vec<Replayed>, Error> {
    replay_until(jobs, settings, Keeps::default(), None, worker, report).map(|(replayed, _)| replayed)
}

/// As [`replay`], with what it `keeps` of the program, and then doubles the laps `until` they are enough. Also
/// returns their number. The results count the looks, so that a test of them can allow for its several chances to err.
pub fn replay_until(
    jobs: &[Job],
    settings: &Settings,
    keeps: Keeps,
    mut until: Option<Until>,
    worker: impl Fn() -> Command,
    mut report: impl FnMut(Event),
) -> Result<(Vec<Replayed>, u32), Error> {
    jobs.iter().try_for_each(|job| Trace::open(&job.trace).map(drop))?;
    let _catching = Catching::start();
    let mut all = start(jobs, settings, &worker)?;
    let mut outcome = run(&mut all, settings, keeps, until.as_mut(), &mut report);
    all.iter_mut().for_each(|running| running.worker.stop());
    // A GPU is never made to hang twice.
    let is_unplaced = |Running { worker, has_ended, .. }: &Running| {
        !has_ended && worker.is_on_several_threads() && (worker.is_on_software || !worker.has_timed_out)
    };
    if outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Replay) && all.iter().any(is_unplaced) {
        report(Event::Warning("the driver failed in one of several calls at once; a second run takes turns".into()));
        all.clear();
        all = start(jobs, settings, || {
            let mut command = worker();
            command.env(THREADS, "1");
            command
        })?;
        outcome = run(&mut all, settings, keeps, until.as_mut(), &mut report);
        all.iter_mut().for_each(|running| running.worker.stop());
    }
    for Running { job, worker: stopped, laps_begun: laps, .. } in all.iter().filter(|running| !running.has_ended) {
        let hang = Hang { job, settings, had_self_test: settings.level.is_none(), laps: *laps };
        outcome = outcome.map_err(|error| hang.narrow(error, stopped, &worker, &mut report));
    }
    for Running { job, staged, laps_measured, dropped, .. } in all {
        if dropped > 0 {
            report(Event::Warning(format!(
                "{dropped} bad samples of {} were dropped; the report says why",
                job.trace.display()
            )));
        }
        match &mut outcome {
            Ok(_) => staged.publish().map_err(|error| Error::unwritable(&job.output, error))?,
            Err(error) if laps_measured > 0 && error.kind != ErrorKind::Output => {
                let failure = Entry::Failure(error.message.clone());
                let noted = ResultsWriter::reopen(staged.path())
                    .and_then(|mut writer| writer.write(&failure).and_then(|()| writer.finish()));
                if noted.and_then(|()| staged.publish()).is_ok() {
                    report(Event::Warning(format!(
                        "{} keeps the laps measured before the failure",
                        job.output.display()
                    )));
                }
            }
            Err(error) => error.message = staged.unmask(&error.message),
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

/// What to expect of laps through all frames, if that is long.
fn estimate(all: &[Running], opened: &[Opened], turns: &[(usize, LapPlan)]) -> Option<String> {
    let time = turns.iter().map(|&(job, _)| opened[job].recorded).fold(Duration::ZERO, Duration::saturating_add);
    let (running, longest) = all.iter().zip(opened).max_by_key(|(_, opened)| opened.frames.count())?;
    let about = match time.as_secs().max(1) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} minutes", seconds / 60),
    };
    (time >= LONG_REPLAY || longest.frames.count() >= MANY_FRAMES).then(|| {
        format!(
            "{} has {} frames, and {} laps of all take about {about} at the pace they were recorded. To narrow that, \
             add --frames typical, worst, last:100 or A-B; \"vklap info\" shows where loading ends.",
            running.job.trace.display(),
            longest.frames.count(),
            turns.len(),
        )
    })
}

fn announce_look(all: &mut [Running], settings: &Settings) -> Result<(), Error> {
    all.iter_mut()
        .try_for_each(|running| running.worker.ask(&Request::AnnounceLook, patience(settings), drop).map(drop))
}

/// Runs `turns`, which make up that `part` of the progress.
fn run_laps(
    all: &mut [Running],
    settings: &Settings,
    turns: &[(usize, LapPlan)],
    part: Range<f64>,
    report: &mut impl FnMut(Event),
) -> Result<(), Error> {
    for (done, &(job, plan)) in turns.iter().enumerate() {
        let running = &mut all[job];
        if running.has_ended {
            continue;
        }
        running.laps_begun += 1;
        let mut progress = |lap: f64| {
            report(Event::Progress(part.start + (part.end - part.start) * (done as f64 + lap) / turns.len() as f64))
        };
        match running.worker.ask(&Request::Lap(plan), patience(settings), &mut progress) {
            Ok(Reply::Lapped(Lapped { dropped, verified })) => {
                running.verified = verified;
                running.dropped += dropped;
                running.laps_measured += u32::from(matches!(plan.purpose, Purpose::Measure(_)));
            }
            Ok(_) => {}
            Err(error) if plan.purpose == Purpose::Count => {
                running.do_without("pipeline statistics, since in their lap", error, settings, report)?;
                continue;
            }
            Err(error) => return Err(error),
        }
        progress(1.0);
    }
    Ok(())
}

/// Adds laps after the first ones, which took since `began`. Returns how many there are in all.
fn add_laps(
    all: &mut [Running],
    settings: &Settings,
    until: &mut Until,
    began: Instant,
    report: &mut impl FnMut(Event),
) -> Result<u32, Error> {
    let (mut laps, mut next_look) = (settings.laps, settings.laps);
    let (mut each, limit) = (began.elapsed() / laps.saturating_add(settings.warmup).max(1), until.limit);
    let part = |time: Duration| time.div_duration_f64(limit).min(1.0);
    while began.elapsed() + each < until.limit {
        if laps == next_look {
            let files: Vec<_> = all.iter().map(|running| running.staged.path()).collect();
            // Looking takes time too.
            if (until.is_sure)(&files) || began.elapsed() + each >= until.limit {
                break;
            }
            next_look = (laps * 2).max(1);
            announce_look(all, settings)?;
        }
        laps += 1;
        let (turns, before) = (Vec::from_iter(measure::measured_lap(settings.level, laps, all.len())), began.elapsed());
        run_laps(all, settings, &turns, part(before)..part(before + each), report)?;
        each = began.elapsed() - before;
    }
    Ok(laps)
}

fn run(
    all: &mut [Running],
    settings: &Settings,
    keeps: Keeps,
    until: Option<&mut Until>,
    report: &mut impl FnMut(Event),
) -> Result<(Vec<Replayed>, u32), Error> {
    let opened = all.iter_mut().map(|running| await_opening(&mut running.worker, settings, report));
    let (opened, patience) = (opened.collect::<Result<Vec<_>, _>>()?, patience(settings));
    all.iter().try_for_each(|running| check_replaceable(&running.job.output, FileKind::Results))?;
    let inspects = settings.verify || all.iter().any(|running| running.job.screenshots.is_some());
    let can_count: Vec<_> = opened.iter().map(|opened| opened.has_statistics).collect();
    let turns = measure::schedule(settings.level, settings.warmup, settings.laps, inspects, &can_count);
    let loops = turns.len() > all.len() || until.is_some();
    if loops && settings.frames.is_none() {
        estimate(all, &opened, &turns).into_iter().for_each(|estimate| report(Event::Warning(estimate)));
    }
    let _locks = lock_devices(&opened, report)?;

    let (stamps_in_passes, alternation) =
        (settings.level.is_none() && self_test(all, patience)?, SeriesPlan::new_alternation());
    // Progress goes by frames: first those that lead up to each range, then the laps.
    let earlier = |opened: &Opened| if loops { f64::from(opened.frames.first.0 - 1) } else { 0.0 };
    let in_laps: f64 = turns.iter().map(|&(job, _)| f64::from(opened[job].frames.count())).sum();
    let (in_all, mut done) = ((in_laps + opened.iter().map(earlier).sum::<f64>()).max(1.0), 0.0);
    for (Running { job, worker, staged, .. }, opened) in all.iter_mut().zip(&opened) {
        let plan = SeriesPlan {
            stamps_in_passes,
            alternation,
            loops,
            results: staged.path().into(),
            screenshots: job.screenshots.clone().map(Into::into),
            difference: SeriesPlan::difference_beside(&job.output),
        };
        let share = if until.is_some() { 0.0 } else { earlier(opened) / in_all };
        worker.ask(&Request::Begin(plan), patience, |part| report(Event::Progress(done + share * part)))?;
        done += share;
    }

    let (timed, counted) = turns.split_at(turns.partition_point(|(_, plan)| plan.purpose != Purpose::Count));
    let (mut laps, mut after_timed) = (settings.laps, 1.0);
    if let Some(until) = until {
        let began = Instant::now();
        announce_look(all, settings)?;
        run_laps(all, settings, timed, 0.0..0.1, report)?;
        laps = add_laps(all, settings, until, began, report)?;
    } else {
        after_timed -= (1.0 - done) * counted.len() as f64 / turns.len().max(1) as f64;
        run_laps(all, settings, timed, done..after_timed, report)?;
    }
    let shaders = Request::AddShaders { keeps_code: keeps.shader_code };
    add(all, (shaders, "facts on shaders, counts or thumbnails, since"), settings, report)?;
    run_laps(all, settings, counted, after_timed..1.0, report)?;
    if keeps.pictures {
        add(all, (Request::AddThumbnails, "thumbnails, since in their lap"), settings, report)?;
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
    Ok((opened.into_iter().zip(&*all).map(replayed).collect(), laps))
}
