//! `vklap profile` and `vklap demo`: record, replay and report in one go.

use super::{record, replay, report};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::child,
};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};
use vklap_replayer::Job;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the trace, the results and the report
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    recording: record::Options,
    #[command(flatten)]
    replaying: Replaying,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct DemoArgs {
    /// The folder for the trace, the results and the report
    #[arg(short, long, value_name = "DIR", default_value = "vklap-demo")]
    output: PathBuf,
    #[command(flatten)]
    replaying: Replaying,
}

#[derive(clap::Args)]
struct Replaying {
    /// The device to replay on, from "vklap devices"
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    #[command(flatten)]
    options: replay::Options,
    #[command(flatten)]
    sharing: replay::Sharing,
    #[command(flatten)]
    counting: report::Counting,
}

pub fn run(args: Args) -> Outcome {
    let name = Path::new(&args.program[0]).file_stem().unwrap_or("program".as_ref());
    profile(&args.output, name.as_ref(), &args.program, &args.recording, args.replaying)
}

pub fn demo(args: DemoArgs) -> Outcome {
    // Without a device the built-in program would fail first, and less clearly.
    let lacking = |reason| Failure::new(Exit::Device, reason);
    vklap_replayer::gpu::Instance::new(false)
        .and_then(|instance| instance.choose(args.replaying.device.as_deref()))
        .map_err(lacking)?;
    let program = [child::own_path(Exit::Output)?.into(), "fixture".into(), "scene".into(), "--quiet".into()];
    profile(&args.output, "scene".as_ref(), &program, &record::Options::default(), args.replaying)
}

fn profile(
    folder: &Path,
    name: &Path,
    program: &[OsString],
    recording: &record::Options,
    replaying: Replaying,
) -> Outcome {
    std::fs::create_dir_all(folder).map_err(|error| Failure::unwritable(folder, error))?;
    let [trace, output] = ["vklap", "laps"].map(|extension| folder.join(name).with_added_extension(extension));
    let recorded = record::record(&trace, program, recording)?;
    let job = Job {
        trace: recorded.trace,
        output: output.clone(),
        device: replaying.device,
        driver: None,
        screenshots: None,
    };
    let settings = replaying.options.settings(&job, recording.digests)?;
    replay::replay(&[job], &settings, replaying.sharing, |line| {
        console::note(line);
        Ok(())
    })?;
    report::write(&[output], folder, &replaying.counting.options())?;
    Ok(recorded.exit)
}
