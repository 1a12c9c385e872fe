//! `vklap record`.
//!
//! - `traces`: what each process left behind, and which trace gets the name.
//! - `nothing`: why there is no trace.

mod nothing;
mod traces;

use super::{info, layer, protocol};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::{launch, loader},
};
use std::{
    env,
    ffi::OsString,
    fs, io,
    num::NonZeroU32,
    path::{self, Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;
use vklap_format::{
    container::{self, FileKind},
    os::{files, is_named_as_a_folder},
};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to write
    #[arg(short, long, value_name = "FILE.vklap")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

#[derive(clap::Args, Default)]
pub struct Options {
    /// Keep presented images and the device's output, for `vklap replay --verify`
    #[arg(long)]
    pub digests: bool,
    /// End the trace after this many frames; without --quit the program runs on
    #[arg(long, value_name = "FRAMES")]
    pub stop_after: Option<NonZeroU32>,
    /// End the program too once the trace has those frames, and count that as success
    #[arg(long, requires = "stop_after")]
    pub quit: bool,
    /// With `all`, vkCmd calls get CPU times too, which slows them
    #[arg(long, value_name = "WHICH", value_parser = ["default", "all"])]
    pub cpu_times: Option<String>,
    /// Keep a device extension, or sparseBinding, from the program, so that it takes a more portable path
    #[arg(long, value_name = "EXTENSION", value_delimiter = ',', value_parser = protocol::hideable)]
    pub hide: Vec<&'static str>,
}

/// A run that left a trace.
pub struct Recorded {
    /// The trace with the most GPU work. After a failed run it may not have the name that was asked for.
    pub trace: PathBuf,
    /// The program's own status if that is not zero, or else whether the trace was written in full.
    pub exit: Exit,
}

pub fn run(args: Args) -> Outcome {
    record(&args.output, &args.program, &args.options).map(|recorded| recorded.exit)
}

/// Runs `program`, which is not empty, under the recorder, and says on standard error what came of it.
pub fn record(output: &Path, program: &[OsString], options: &Options) -> Outcome<Recorded> {
    if let Some(method) = env::var_os(protocol::TRACKING).filter(|method| !method.is_empty())
        && !protocol::TRACKING_METHODS.iter().any(|known| method.eq_ignore_ascii_case(known))
    {
        let known = protocol::TRACKING_METHODS.join(", ");
        return Err(Failure::new(
            Exit::Usage,
            format!("{} is {method:?}, and must be one of {known}", protocol::TRACKING),
        ));
    }
    let signals = launch::Signals::catch();
    let destination = destination(output).map_err(|error| Failure::unwritable(output, error))?;
    let folder = unpack_layer(&destination)?;
    let events = folder.path().join("events");

    let name = program[0].to_string_lossy();
    let mut command = Command::new(&program[0]);
    let _activation = layer::activation::activate(folder.path(), command.args(&program[1..]))
        .map_err(|error| Failure::new(Exit::Output, format!("the recorder cannot be registered: {error}")))?;
    command.env(protocol::OUTPUT, &destination).env(protocol::EVENTS, &events);
    // Each is set, so that nothing left in a settings file applies.
    command.env(protocol::DIGESTS, u8::from(options.digests).to_string());
    command.env(protocol::STOP_AFTER, options.stop_after.map_or(0, u32::from).to_string());
    command.env(protocol::CPU_TIMES, options.cpu_times.as_deref().unwrap_or("default"));
    let inherited = env::var(protocol::HIDE).unwrap_or_default();
    command.env(protocol::HIDE, format!("{inherited},{}", options.hide.join(",")));
    let marks = protocol::marks_file(&events);
    let finished = || traces::finished(&events, options.stop_after?.get());
    let watch = launch::Watch {
        activity: &|| traces::activity(&events),
        finished: options.quit.then_some(&finished),
        marks: fs::File::options().append(true).open(&marks).map_err(|error| Failure::unwritable(&marks, error))?,
    };
    let ended = launch::run(command, &signals, watch).map_err(|error| {
        Failure::new(Exit::Output, format!("nothing was recorded: {name} cannot be started: {error}"))
    })?;

    let mut run = traces::Run::gather(&events, &ended);
    if !run.hidden.is_empty() {
        let count = info::counted(run.hidden.len() as u64, "extension");
        console::note(format_args!("{count} hidden from the program; `vklap info` lists them"));
    }
    run.warnings.iter().chain(&run.failures).for_each(console::warn);
    let exit = match ended.status {
        0 if run.failures.is_empty() && !run.traces.is_empty() => Exit::Done,
        0 => Exit::Output,
        status => Exit::Program(status),
    };
    if run.traces.is_empty() {
        let reason = match run.failures.is_empty() {
            true => nothing::reason(program, ended.status),
            false => format!("{} cannot be written", output.display()),
        };
        return Err(Failure::new(exit, format!("nothing was recorded: {reason}")));
    }
    let trace =
        run.name_traces(&destination, exit == Exit::Done).map_err(|error| Failure::unwritable(output, error))?;
    Ok(Recorded { trace, exit })
}

#[cfg(windows)]
pub fn unregister() -> Outcome {
    let misused = |_| Failure::new(Exit::Usage, "this command is for \"vklap record\" alone");
    crate::os::registry::remove_when_released().map(|()| Exit::Done).map_err(misused)
}

/// Where `output` really is, once it is known that a trace can be written there.
fn destination(output: &Path) -> io::Result<PathBuf> {
    let path = dunce::canonicalize(output).or_else(|_| path::absolute(output))?;
    container::check_replaceable(&path, FileKind::Trace)?;
    if files::is_named_as_a_device(&path) || path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    match path.metadata() {
        Ok(_) => drop(fs::File::options().append(true).open(&path)?),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) if is_named_as_a_folder(output) => {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Err(_) => {}
    }
    match tempfile::tempfile_in(path.parent().unwrap_or(&path)) {
        // The program still runs on a full disk.
        Err(error) if error.kind() != io::ErrorKind::StorageFull => Err(error),
        _ => Ok(path),
    }
}

/// A private folder with the layer in it, somewhere that has room and lets libraries be loaded.
fn unpack_layer(destination: &Path) -> Outcome<TempDir> {
    let mut others = loader::spare_folders().into_iter().chain(destination.parent().map(PathBuf::from));
    let unpack = |place: &Path| {
        if place.to_string_lossy().contains(loader::SEPARATOR) || !loader::can_load_from(place) {
            return Err(io::Error::other("the Vulkan loader cannot load a layer from there"));
        }
        let folder = tempfile::Builder::new().prefix("vklap-").tempdir_in(place)?;
        let events = folder.path().join("events");
        fs::create_dir(&events)?;
        fs::File::create(protocol::marks_file(&events))?;
        layer::files::unpack(folder.path()).map(|()| folder)
    };
    unpack(&env::temp_dir()).or_else(|error| {
        others.find_map(|place| unpack(&place).ok()).ok_or_else(|| {
            let place = env::temp_dir();
            Failure::new(
                Exit::Output,
                format!(
                    "the recorder cannot be unpacked into {}: {error}. Set {} to another folder",
                    place.display(),
                    loader::TEMPORARY
                ),
            )
        })
    })
}
