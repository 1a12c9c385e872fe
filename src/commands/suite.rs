//! `vklap suite`: each replay is a process of its own, so that no trace can take the others down.

use super::{
    ledger::{self, Ledger},
    replay,
};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::child::{self, Ended},
};
use clap::Parser;
use std::{
    ffi::OsString,
    fs, panic,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};
use vklap_analyzer::{
    Compact,
    lab::{self, Job, LabError, Row, Shard},
};
use vklap_format::{
    FrameChoice,
    os::{Catching, caught_signal, files},
    results::Detailed,
    trace::Trace,
};

/// The hidden subcommand that a suite starts for each replay.
pub const REPLAY: &str = "suite-replay";
/// A row's error takes no further lines once it is this long.
const ERROR_BYTES: usize = 4000;

#[derive(clap::Args)]
pub struct Args {
    /// The traces, with their settings and budgets
    #[arg(value_name = "LAB.toml")]
    lab: PathBuf,
    /// The folder for the results and the overview; an interrupted suite resumes there
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Run only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// An earlier suite's folder to compare against
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Replay on this device instead of those in the lab file; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    device: Vec<String>,
    /// Replay even the traces whose results are already in the folder
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    sharing: replay::Sharing,
}

#[derive(clap::Args)]
pub struct ReplayArgs {
    /// Those of "vklap replay"
    // Parsed later, so that a wrong one is a failure like any other.
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Outcome {
    let folder = &args.output;
    if args.baseline.as_ref().is_some_and(|baseline| files::is_same(baseline, folder)) {
        return Err(Failure::new(Exit::Usage, "the results would overwrite the baseline. Give -o another folder."));
    }
    let jobs = jobs(&args).inspect_err(|_| Ledger::withdraw(folder, args.shard))?;
    let mut ledger = Ledger::open(folder, args.shard)?;
    let mine = jobs.iter().enumerate().filter(|(index, _)| args.shard.is_none_or(|shard| shard.holds(*index)));
    let mine: Vec<_> = mine.map(|(_, job)| job).collect();
    ledger.overview.jobs = jobs.iter().map(|job| job.identity.clone()).collect();
    // The earlier rows stay on file until they are replaced, so a second interruption loses none of their results.
    ledger.overview.rows.retain(|row| !args.fresh && mine.iter().any(|job| job.identity == row.identity));
    ledger.write()?;

    let vklap = child::own_path(Exit::Replay)?;
    let (machine, _catching) = (machine(&vklap), Catching::start());
    for (index, job) in mine.iter().enumerate().take_while(|_| caught_signal().is_none()) {
        let rows = &mut ledger.overview.rows;
        let earlier = rows.iter().position(|row| row.identity == job.identity).map(|at| rows.remove(at));
        let (path, fingerprint) = (job.identity.results(folder), fingerprint(job, &machine));
        let unchanged = earlier.filter(|row| row.fingerprint.is_some() && row.fingerprint == fingerprint);
        let kept = unchanged.and_then(|row| {
            Some((Compact::read(&path).ok().filter(|whole| whole.without_samples().complete)?, row.seconds))
        });
        let doing = if kept.is_some() { "kept from an earlier run; --fresh replays it again" } else { "replaying" };
        console::note(format_args!("[{}/{}] {}: {doing}", index + 1, mine.len(), job.identity.stem));
        let measured = match kept {
            Some(kept) => Ok(kept),
            None => ledger.write().map(|()| replay(&vklap, job, folder))?,
        };
        let row = match measured {
            Ok((results, seconds)) => {
                Row { fingerprint, seconds, ..Row::judged_compact(job, results, folder, args.baseline.as_deref()) }
            }
            Err(failure) => Row::failed(&job.identity, failure.exit.code(), failure.message),
        };
        ledger.overview.rows.insert(index, row);
    }
    ledger.overview = ledger.overview.completed();
    ledger.write()?;
    let concluded = ledger::conclude(&ledger.overview, folder);
    caught_signal().map_or(concluded, |signal| {
        Err(Failure::new(Exit::Program(128 + signal), "the suite was interrupted; without --fresh it resumes here"))
    })
}

fn jobs(args: &Args) -> Outcome<Vec<Job>> {
    let mut jobs = lab::read(&args.lab, &args.device)?;
    jobs.iter_mut().for_each(|job| job.options.extend(args.sharing.flags()));
    if let Some(baseline) = &args.baseline {
        fs::read_dir(baseline).map_err(|cause| {
            Failure::new(Exit::Input, format!("the baseline folder {} cannot be read: {cause}", baseline.display()))
        })?;
        jobs.iter_mut().for_each(|job| _ = keep_picked_frames(job, baseline));
    }
    Ok(jobs)
}

/// A quick lap may pick other frames each night. While the trace stays the same, those of the baseline are measured.
fn keep_picked_frames(job: &mut Job, baseline: &Path) -> Option<()> {
    let is_picked = |option: &&mut String| {
        option.strip_prefix("--frames=").is_some_and(|choice| matches!(choice.parse(), Ok(FrameChoice::Measured(_))))
    };
    let option = job.options.iter_mut().find(is_picked)?;
    let mut identities = job.identity.device.iter().map(|device| job.identity.on(device)).chain([job.identity.clone()]);
    let read = |path: PathBuf| Detailed::read_taking(&path, &mut Vec::clear).ok();
    let run = identities.find_map(|identity| read(identity.results(baseline)))?.results.run;
    let is_same = run.trace.id == Trace::open(&job.file).ok()?.file().id().0;
    // A baseline of all frames is from before the lab file chose any.
    (is_same && (1..run.trace.frames).contains(&run.frames.count()))
        .then(|| *option = format!("--frames={}", run.frames))
}

/// The devices and drivers that a replay could use now.
fn machine(vklap: &Path) -> Vec<u8> {
    Command::new(vklap).args(["devices", "--json"]).output().map(|output| output.stdout).unwrap_or_default()
}

/// Changes with the trace, the replay's options, the drivers or vklap itself.
fn fingerprint(job: &Job, machine: &[u8]) -> Option<String> {
    let trace = fs::metadata(&job.file).ok()?;
    let (options, version) = (&job.options, env!("CARGO_PKG_VERSION"));
    let facts =
        format!("{:?} {} {:?} {options:?} {version}", job.file.file_name(), trace.len(), trace.modified().ok()?);
    Some(format!("{:016x}", twox_hash::XxHash3_64::oneshot(&[facts.as_bytes(), machine].concat())))
}

/// The results, and the seconds that they took.
fn replay(vklap: &Path, job: &Job, folder: &Path) -> Outcome<(Compact, f64)> {
    let (path, start) = (job.identity.results(folder), Instant::now());
    job.identity.clear(folder)?;
    let mut output = OsString::from("--output=");
    output.push(&path);
    let mut command = Command::new(vklap);
    command.args([REPLAY, "--"]).args(&job.options).arg(output).arg("--").arg(&job.file);
    let show = |line: &str| console::note(format_args!("  {}", line.strip_prefix("vklap: ").unwrap_or(line)));
    let Ended { status, reason } = child::run(command, show)
        .map_err(|cause| Failure::new(Exit::Replay, format!("the replay cannot be run: {cause}")))?;
    let reason = one_line(&reason);
    match status.code() {
        Some(0) => Ok((Compact::read(&path)?, start.elapsed().as_secs_f64())),
        Some(code @ (2..=7 | 129..)) => Err(Failure::new(Exit::Program(code as u8), reason)),
        _ => Err(Failure::new(Exit::Replay, format!("the replay ended with {status}. {reason}").trim())),
    }
}

fn one_line(reason: &str) -> String {
    let mut joined = String::new();
    for line in console::printable(reason).lines().map(str::trim).filter(|line| !line.is_empty()) {
        if joined.len() < ERROR_BYTES {
            joined.extend([line, " "]);
        }
    }
    joined.trim_end().into()
}

/// The other side of [`replay()`].
pub fn run_replay(args: ReplayArgs) -> Outcome {
    #[derive(Parser)]
    #[command(no_binary_name = true, bin_name = "vklap replay")]
    struct Replay {
        #[command(flatten)]
        args: replay::Args,
    }

    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        child::send_reason(&panic.to_string());
        print_panic(panic);
    }));
    Replay::try_parse_from(args.arguments)
        .map_err(|error| Failure::new(Exit::Usage, error.to_string().trim_end()))
        .and_then(|parsed| replay::run(parsed.args))
        .inspect_err(|failure| child::send_reason(&failure.message))
}

impl From<LabError> for Failure {
    fn from(error: LabError) -> Self {
        Self::new(Exit::Input, error)
    }
}
