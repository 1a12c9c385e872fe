//! `vklap suite`: each replay is a `vklap replay` of its own, so that no trace can take the others down.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};
use vklap_analyzer::lab::{self, Job, LabError, Overview, Row, Shard};
use vklap_format::results::Results;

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
}

pub fn run(args: Args) -> Outcome {
    let (jobs, folder) = (lab::read(&args.lab, &args.device)?, &args.output);
    if let Some(baseline) = &args.baseline {
        check_baseline(baseline, folder)?;
    }
    let vklap =
        env::current_exe().map_err(|cause| Failure::new(Exit::Replay, format!("vklap cannot find itself: {cause}")))?;
    let mine = jobs.iter().enumerate().filter(|(index, _)| args.shard.is_none_or(|shard| shard.holds(*index)));
    let mine: Vec<_> = mine.map(|(_, job)| job).collect();
    let mut earlier = Overview::read(folder).map(|overview| overview.rows).unwrap_or_default();
    earlier.retain(|row| !args.fresh && mine.iter().any(|job| job.identity == row.identity));
    // The earlier rows stay on file until they are replaced, so a second interruption loses none of them.
    let mut overview =
        Overview { shard: args.shard, jobs: jobs.iter().map(|job| job.identity.clone()).collect(), rows: earlier };
    overview.save(folder)?;

    let machine = machine(&vklap);
    for (index, job) in mine.iter().enumerate() {
        let earlier =
            overview.rows.iter().position(|row| row.identity == job.identity).map(|at| overview.rows.remove(at));
        let (path, fingerprint) = (job.identity.results(folder), fingerprint(job, &machine));
        let unchanged = earlier.filter(|row| row.fingerprint.is_some() && row.fingerprint == fingerprint);
        let kept = unchanged
            .and_then(|row| Some((Results::read(&path).ok().filter(|results| results.complete)?, row.seconds)));
        let doing = if kept.is_some() { "kept from an earlier run; --fresh replays it again" } else { "replaying" };
        console::note(format_args!("[{}/{}] {}: {doing}", index + 1, mine.len(), job.identity.stem));
        let measured = match kept {
            Some(kept) => Ok(kept),
            None => overview.save(folder).map(|()| replay(&vklap, job, folder))?,
        };
        overview.rows.insert(
            index,
            match measured {
                Ok((results, seconds)) => {
                    Row { fingerprint, seconds, ..Row::judged(job, results, folder, args.baseline.as_deref()) }
                }
                Err(failure) => Row::failed(&job.identity, failure.exit.code(), failure.message),
            },
        );
        overview.save(folder)?;
    }
    overview.write(folder)?;
    conclude(&overview, folder)
}

/// Prints the overview, and gives the status of its worst row.
pub fn conclude(overview: &Overview, folder: &Path) -> Outcome {
    console::print(format_args!("{}\n\nOverview: {}", overview.terminal(), folder.join("index.html").display()))?;
    Ok(Exit::Program(overview.exit()))
}

fn check_baseline(baseline: &Path, folder: &Path) -> Outcome<()> {
    if let Err(cause) = fs::read_dir(baseline) {
        return Err(Failure::new(
            Exit::Input,
            format!("the baseline folder {} cannot be read: {cause}", baseline.display()),
        ));
    }
    if baseline.canonicalize().ok() == folder.canonicalize().ok() {
        return Err(Failure::new(Exit::Usage, "the results would overwrite the baseline. Give -o another folder."));
    }
    Ok(())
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
    Some(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&[facts.as_bytes(), machine].concat())))
}

/// The results, and the seconds that they took.
fn replay(vklap: &Path, job: &Job, folder: &Path) -> Outcome<(Results, f64)> {
    let (path, start) = (job.identity.results(folder), Instant::now());
    // Older results must not pass for those of a replay that fails.
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(Failure::unwritable(&path, cause)),
        _ => {}
    }
    let mut output = std::ffi::OsString::from("--output=");
    output.push(&path);
    let mut command = Command::new(vklap);
    command
        .arg("replay")
        .args(&job.options)
        .arg(output)
        .arg("--")
        .arg(&job.file)
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    // A suite that CI kills must not leave a replay behind, holding the GPU and writing into its folder.
    let end_with_parent = || {
        // SAFETY: the call takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        Ok(())
    };
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(end_with_parent) };
    let broken = |cause| Failure::new(Exit::Replay, format!("the replay cannot be run: {cause}"));
    let mut child = command.spawn().map_err(broken)?;
    // Its last message says why it failed, and may go on for several lines.
    let mut message = String::new();
    for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n').map_while(Result::ok))
    {
        let line = String::from_utf8_lossy(&line);
        console::note(format_args!("  {}", line.strip_prefix("vklap: ").unwrap_or(&line)));
        match line.strip_prefix("vklap: ") {
            Some(first) => message = first.to_owned(),
            None if message.len() < 4000 => message.extend([" ", line.trim()]),
            None => {}
        }
    }
    let status = child.wait().map_err(broken)?;
    match status.code() {
        Some(0) => Ok((Results::read(&path)?, start.elapsed().as_secs_f64())),
        Some(code @ 2..=7) => Err(Failure::new(Exit::Program(code as u8), message.trim())),
        _ => Err(Failure::new(Exit::Replay, format!("the replay ended with {status}. {message}").trim())),
    }
}

impl From<LabError> for Failure {
    fn from(error: LabError) -> Self {
        Self::new(Exit::Input, error)
    }
}
