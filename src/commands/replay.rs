//! `vklap replay`.

use super::frames;
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::{child, privileges},
};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};
use vklap_analyzer::{
    Compact,
    compare::{self, Assessment, DEFAULT_THRESHOLD, Verdict},
};
use vklap_format::{FrameChoice, os::files, results::Level};
use vklap_replayer::{ErrorKind, Event, Job, Keeps, Settings, Until};

/// The hidden subcommand that a replay starts for each job.
pub const WORKER: &str = "replay-worker";

#[derive(clap::Args)]
pub struct Args {
    /// One trace, or several whose laps alternate
    #[arg(required = true, value_name = "FILE.vklap")]
    traces: Vec<PathBuf>,
    /// The results file; with several traces, devices or drivers, a folder for one file each
    #[arg(short, long, value_name = "FILE.laps|DIR")]
    output: PathBuf,
    /// A device from "vklap devices"; give it again to alternate between devices
    #[arg(long, value_name = "INDEX|NAME")]
    device: Vec<String>,
    /// A driver to use instead of the installed ones; give it again to alternate between drivers
    #[arg(long, value_name = "ICD.json")]
    driver: Vec<PathBuf>,
    /// Compare the output with what "record --digests" stored
    #[arg(long)]
    verify: bool,
    /// Save each presented image there as a PNG
    #[arg(long, value_name = "DIR")]
    screenshots: Option<PathBuf>,
    /// With two results, add laps until their comparison is sure or this time has passed
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    until_sure: Option<Duration>,
    /// That of the comparison; give "vklap compare" the same [default: 5]
    #[arg(long, value_name = "PERCENT", requires = "until_sure", value_parser = super::compare::percentage)]
    threshold: Option<f64>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    sharing: Sharing,
}

/// What of the program is left out of the results.
#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub struct Sharing {
    /// Keep no thumbnails of the program's passes and draws in the results
    #[arg(long)]
    pub no_pictures: bool,
    /// Keep no shader's code in the results; "compare" then cannot show how one changed
    #[arg(long)]
    pub no_shader_code: bool,
}

impl Sharing {
    /// For results that are used once.
    pub const NOTHING: Self = Self { no_pictures: true, no_shader_code: true };

    /// As they were given.
    pub fn flags(self) -> impl Iterator<Item = String> {
        let all = [(self.no_pictures, "--no-pictures"), (self.no_shader_code, "--no-shader-code")];
        all.into_iter().filter(|&(is_given, _)| is_given).map(|(_, flag)| flag.into())
    }

    fn keeps(self) -> Keeps {
        let mut keeps = Keeps::default();
        (keeps.pictures, keeps.shader_code) = (!self.no_pictures, !self.no_shader_code);
        keeps
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Timing {
    /// Each call's cost in the frame, from stamps at random cuts
    Auto,
    /// Command buffers only: the true total
    Frame,
    /// Render passes and label regions
    Pass,
    /// Each draw, dispatch, copy and barrier, in place
    Call,
    /// Each draw, dispatch and copy, alone between barriers
    Isolated,
}

/// How laps are run.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Laps to measure, at each level
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    laps: u32,
    /// Laps to run first and not measure
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(0..=1_000_000))]
    warmup: u32,
    #[arg(long, value_name = "A-B", help = format!("Play up to these frames once, and loop them: {}", frames::FORMS))]
    frames: Option<FrameChoice>,
    /// Where timestamps go; every level is interleaved with frame
    #[arg(long, value_enum, default_value_t = Timing::Auto)]
    timing: Timing,
    /// Time only the commands, labels, pipelines, shader hashes or call ids that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    #[command(flatten)]
    watching: Watching,
}

/// How the device is watched.
#[derive(clap::Args)]
#[group(skip)]
pub struct Watching {
    /// Run under the Khronos validation layer, and fail on any error
    #[arg(long)]
    pub validate: bool,
    /// The longest wait for the device
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,
}

/// Which device replays.
#[derive(clap::Args)]
#[group(skip)]
pub struct Choosing {
    /// The device that replays, from "vklap devices"
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    /// A driver to use instead of the installed ones
    #[arg(long, value_name = "ICD.json")]
    driver: Option<PathBuf>,
}

impl Choosing {
    pub fn job(self, trace: PathBuf, output: PathBuf) -> Outcome<Job> {
        check_drivers(self.driver.as_slice())?;
        Ok(Job { trace, output, device: self.device, driver: self.driver, screenshots: None })
    }
}

impl Watching {
    /// For a replay that measures nothing.
    pub fn one_lap(self) -> Settings {
        let Self { validate, timeout } = self;
        Settings { laps: 1, warmup: 0, level: None, frames: None, only: Vec::new(), verify: false, validate, timeout }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("a time is a number of seconds above 0")
}

impl Options {
    /// Frames that are not given by number are looked for in the `first` job's trace.
    pub fn settings(self, first: &Job, verify: bool) -> Outcome<Settings> {
        let level = match self.timing {
            Timing::Auto => None,
            Timing::Frame => Some(Level::Frame),
            Timing::Pass => Some(Level::Pass),
            Timing::Call => Some(Level::Call),
            Timing::Isolated => Some(Level::Isolated),
        };
        let Self { laps, warmup, frames: choice, only, watching: Watching { validate, timeout }, .. } = self;
        let settings = Settings { laps, warmup, level, frames: None, only, verify, validate, timeout };
        Ok(Settings { frames: choice.map(|choice| frames::find(choice, first, &settings)).transpose()?, ..settings })
    }
}

impl From<vklap_replayer::Error> for Failure {
    fn from(error: vklap_replayer::Error) -> Self {
        let exit = match error.kind {
            ErrorKind::Input => Exit::Input,
            ErrorKind::Usage => Exit::Usage,
            ErrorKind::Device => Exit::Device,
            ErrorKind::Replay => Exit::Replay,
            ErrorKind::Verify => Exit::Verify,
            ErrorKind::Output => Exit::Output,
            ErrorKind::Interrupted(signal) => Exit::Program(128 + signal),
        };
        Self::new(exit, error)
    }
}

/// Each of `given`, or the default alone.
fn each<T: Clone>(given: &[T]) -> Vec<Option<T>> {
    if given.is_empty() { vec![None] } else { given.iter().cloned().map(Some).collect() }
}

/// Every trace on every device of every driver. In a folder, later results of one name get `-2`, `-3` and so on.
fn jobs(args: &Args) -> Vec<Job> {
    let (mut jobs, is_one) =
        (Vec::<Job>::new(), [args.traces.len(), args.driver.len(), args.device.len()].iter().all(|&n| n <= 1));
    for trace in &args.traces {
        for (driver, device) in each(&args.driver)
            .into_iter()
            .flat_map(|driver| each(&args.device).into_iter().map(move |device| (driver.clone(), device)))
        {
            let (mut output, mut screenshots) = (args.output.clone(), args.screenshots.clone());
            if !is_one {
                let numbered = |number: u32| {
                    let mut name = trace.file_stem().unwrap_or_default().to_owned();
                    name.push(if number == 1 { String::new() } else { format!("-{number}") });
                    (args.output.join(&name).with_added_extension("laps"), name)
                };
                let (path, name) = (1..)
                    .map(numbered)
                    .find(|(path, _)| jobs.iter().all(|job| job.output != *path))
                    .expect("numbers do not run out");
                (output, screenshots) = (path, screenshots.map(|folder| folder.join(name)));
            }
            jobs.push(Job { trace: trace.clone(), output, device, driver, screenshots });
        }
    }
    jobs
}

pub fn check_drivers(drivers: &[PathBuf]) -> Outcome<()> {
    if !drivers.is_empty() && privileges::is_elevated() {
        let refusal =
            "--driver does not work as administrator, for whom the Vulkan loader takes only the installed drivers";
        return Err(Failure::new(Exit::Usage, refusal));
    }
    drivers.iter().find(|driver| !driver.is_file()).map_or(Ok(()), |driver| {
        Err(Failure::new(
            Exit::Device,
            format!("{} is no driver manifest; see /usr/share/vulkan/icd.d", driver.display()),
        ))
    })
}

pub fn run(args: Args) -> Outcome {
    let jobs = jobs(&args);
    if let Some(job) = jobs.iter().find(|job| args.traces.iter().any(|trace| files::is_same(trace, &job.output))) {
        return Err(Failure::new(
            Exit::Usage,
            format!("{} is a trace to replay; give the results another name", job.output.display()),
        ));
    }
    check_drivers(&args.driver)?;
    if args.until_sure.is_some() && jobs.len() != 2 {
        let count = jobs.len();
        return Err(Failure::new(
            Exit::Usage,
            format!("--until-sure compares two results, not {count}; give two traces, devices or drivers"),
        ));
    }
    if jobs.len() > 1 {
        args.traces.iter().try_for_each(|trace| vklap_format::trace::Trace::open(trace).map(drop))?;
        fs::create_dir_all(&args.output).map_err(|error| Failure::unwritable(&args.output, error))?;
    }
    let settings = args.options.settings(&jobs[0], args.verify)?;
    let Some(limit) = args.until_sure else { return replay(&jobs, &settings, args.sharing, console::print) };
    let options = compare::Options::new(args.threshold.unwrap_or(DEFAULT_THRESHOLD));
    // Results that cannot be read are no better after more laps. The last look reports the fault.
    let mut is_sure = |files: &[&Path]| verdict(files, &options).ok() != Some(Verdict::Inconclusive);
    replay_until(&jobs, &settings, args.sharing, Some(Until::new(limit, &mut is_sure)), console::print)?;
    console::print(match verdict(&[&jobs[0].output, &jobs[1].output], &options)? {
        Verdict::Inconclusive => "The time ran out, and the verdict is inconclusive.".into(),
        sure => format!("The verdict is sure: {}.", sure.name()),
    })?;
    Ok(Exit::Done)
}

/// On the second of two results files against the first.
fn verdict(files: &[&Path], options: &compare::Options) -> Outcome<Verdict> {
    let runs = [Compact::read(files[0])?, Compact::read(files[1])?];
    super::compare::check_measured(&runs)?;
    Ok(Assessment::compact(&runs[0], &runs[1], options)
        .map_err(|error| Failure::new(Exit::Input, error))?
        .comparison
        .verdict)
}

/// Runs `jobs`, and gives `tell` a line about each.
pub fn replay(jobs: &[Job], settings: &Settings, sharing: Sharing, tell: impl Fn(String) -> Outcome<()>) -> Outcome {
    replay_until(jobs, settings, sharing, None, tell)
}

/// Gives `work` what starts a worker and what shows its events, under a progress bar that says `doing`.
pub fn supervised<T>(
    doing: &str,
    work: impl FnOnce(&dyn Fn() -> Command, &mut dyn FnMut(Event)) -> Result<T, vklap_replayer::Error>,
) -> Outcome<T> {
    const STEPS: u64 = 10_000;
    let vklap = child::own_path(Exit::Replay)?;
    let worker = || {
        let mut command = Command::new(&vklap);
        command.arg(WORKER);
        command
    };
    let bar = console::progress(doing, STEPS);
    let done = work(&worker, &mut |event| match event {
        Event::Progress(part) => bar.set_position(bar.position().max((part * STEPS as f64) as u64)),
        Event::Warning(warning) => bar.suspend(|| console::warn(warning)),
        Event::WaitingFor(device) => {
            bar.suspend(|| console::note(format_args!("waiting for another replay on {device}")))
        }
    });
    bar.finish_and_clear();
    Ok(done?)
}

fn replay_until(
    jobs: &[Job],
    settings: &Settings,
    sharing: Sharing,
    until: Option<Until>,
    tell: impl Fn(String) -> Outcome<()>,
) -> Outcome {
    let (replayed, laps) = supervised("replaying", |worker, report| {
        vklap_replayer::replay_until(jobs, settings, sharing.keeps(), until, worker, report)
    })?;
    // Unlike `info::counted`, without a thousands separator: this line is on standard output, where scripts read it.
    let counted = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    for (job, done) in jobs.iter().zip(replayed) {
        let (laps, frames) = (counted(laps.into(), "lap"), counted(done.frames.into(), "frame"));
        let verified =
            if settings.verify { format!(", {} verified", counted(done.verified, "output")) } else { String::new() };
        tell(format!(
            "{}: {laps} of {frames} on {}, timed at level {}{verified}",
            job.output.display(),
            done.device,
            done.level.name()
        ))?;
    }
    Ok(Exit::Done)
}
