//! The worker's side: opens the trace and the device, then runs the laps that it is asked for.

use super::{Breadcrumb, Opened, Reply, Request, Settings};
use crate::{
    adapt::queues::RecordedQueue,
    device::Device,
    engine::Engine,
    error::{Error, ErrorKind, Fault},
    gpu::{Instance, PhysicalDevice},
    plan::Plan,
    survey::Survey,
    timing::{Timing, self_test},
    verify::Inspector,
};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Write},
    mem::ManuallyDrop,
    os::{fd::AsFd, unix::net::UnixStream},
    path::Path,
    time::SystemTime,
};
use vklap_format::{
    FrameNumber, FrameRange,
    results::{Entry, Level, Method, Run, TraceSummary},
    schema::Spelling,
    trace::Trace,
};

struct Channel(BufReader<UnixStream>);

impl Channel {
    fn request(&mut self) -> Result<Request, Error> {
        let mut line = String::new();
        let _ = self.0.read_line(&mut line);
        serde_json::from_str(&line).map_err(|_| out_of_turn())
    }

    fn reply(&mut self, reply: &Reply) {
        let _ = writeln!(self.0.get_mut(), "{}", serde_json::to_string(reply).expect("replies are plain data"));
    }
}

fn out_of_turn() -> Error {
    Error::new(ErrorKind::Usage, "this command is for \"vklap replay\" alone")
}

/// Serves the supervisor on standard input, and ends the process.
pub fn serve() -> ! {
    // SAFETY: only asks for a signal. A worker must not go on using the device once its supervisor is gone.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    if let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() {
        let mut channel = Channel(BufReader::new(socket.into()));
        let last = work(&mut channel).unwrap_or_else(Reply::Failed);
        channel.reply(&last);
    }
    // SAFETY: ends the process without the driver's exit handlers, which can hang on a lost device.
    unsafe { libc::_exit(0) }
}

/// A fault outside any lap.
fn unplaced(fault: Fault) -> Error {
    match fault {
        Fault::Placed(error) => *error,
        Fault::Unsupported(reason) => Error::new(ErrorKind::Device, format!("the device cannot replay: {reason}")),
        Fault::Vulkan(result) => {
            Error::new(ErrorKind::Replay, format!("the device returned VK_{result:?} outside the trace's own calls"))
        }
        Fault::TimedOut => {
            Error::new(ErrorKind::Replay, "the device timed out outside the trace's own calls (see --timeout)")
        }
        Fault::Malformed(reason) => Error::new(ErrorKind::Input, reason),
    }
}

/// The frames to measure among those that the trace has.
fn measured_frames(trace: &Trace, frames: u32, wanted: Option<FrameRange>) -> Result<FrameRange, Error> {
    let range = wanted.unwrap_or(FrameRange::ALL);
    if wanted.is_some() && range.first.0 > frames {
        let path = trace.file().path().display();
        return Err(Error::new(
            ErrorKind::Usage,
            format!("--frames starts at {}, but {path} has {frames} frames", range.first),
        ));
    }
    Ok(FrameRange { last: range.last.min(FrameNumber(frames)), ..range })
}

fn open(path: &Path, device: Option<&str>, settings: &Settings) -> Result<(Trace, Survey, Device), Error> {
    let trace = Trace::open(path)?;
    // Loading a driver takes about as long as surveying millions of calls.
    let (survey, instance) = std::thread::scope(|scope| {
        let survey = scope.spawn(|| Survey::take(&trace));
        let instance = Instance::new(settings.validate);
        (survey.join().expect("the survey does not panic"), instance)
    });
    let survey = survey?;
    measured_frames(&trace, survey.census.frames(), settings.frames)?;
    if settings.verify && survey.census.expected == 0 {
        return Err(nothing_to_verify(&trace));
    }
    let lacking = |reason: &dyn std::fmt::Display| Error::new(ErrorKind::Device, reason);
    let instance = instance.map_err(|reason| lacking(&reason))?;
    let gpu = PhysicalDevice::choose(&instance, device).map_err(|reason| lacking(&reason))?;
    let plan = Plan::for_device(&survey, &gpu).map_err(|refusal| lacking(&refusal))?;
    let (name, gpu) = (gpu.name(), gpu.into_gpu());
    // SAFETY: the device and its plan were made just above.
    let device = unsafe { Device::create(instance, gpu, plan, settings.timeout) }
        .map_err(|result| lacking(&format_args!("{name} cannot be opened: VK_{result:?}")))?;
    Ok((trace, survey, device))
}

fn nothing_to_verify(trace: &Trace) -> Error {
    let path = trace.file().path().display();
    Error::new(
        ErrorKind::Verify,
        format!(
            "{path} holds no output to verify. Record it with --digests; the program must present images or read results back."
        ),
    )
}

fn describe_run(
    trace: &Trace,
    survey: &Survey,
    device: &Device,
    frames: FrameRange,
    method: Method,
    alternation: u64,
) -> Run {
    let summary = TraceSummary {
        file: trace.file().path().file_name().unwrap_or_default().to_string_lossy().into(),
        id: trace.file().id().0,
        program: trace.origin().program.clone(),
        recorded_on: survey.census.devices.first().map(|device| device.name.clone()).unwrap_or_default(),
        frames: survey.census.frames(),
        complete: trace.is_complete(),
    };
    Run {
        tool_version: env!("CARGO_PKG_VERSION").into(),
        started_unix: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
        alternation,
        trace: summary,
        device: device.gpu.describe(),
        method,
        frames,
        queues: RecordedQueue::all(survey).into_iter().map(|(_, name)| name).collect(),
        command_names: Spelling::all().map(|spelling| spelling.name().into()).collect(),
    }
}

fn check_validation(instance: &Instance, path: &Path) -> Result<(), Error> {
    match instance.validation_errors() {
        0 => Ok(()),
        count => Err(Error::new(
            ErrorKind::Replay,
            format!("validation errors while replaying {}: {count}, shown above", path.display()),
        )),
    }
}

fn work(channel: &mut Channel) -> Result<Reply, Error> {
    let Request::Open { trace: path, device, settings, breadcrumb } = channel.request()? else {
        return Err(out_of_turn());
    };
    let breadcrumb = File::options()
        .read(true)
        .write(true)
        .open(&breadcrumb)
        .and_then(|file| Breadcrumb::map(&file))
        .map_err(|error| Error::unwritable(breadcrumb.as_ref(), error))?;
    let (trace, survey, device) = open(path.as_ref(), device.as_deref(), &settings)?;
    // After a fault nothing is cleaned up: the device may be lost, or still be running.
    let device = ManuallyDrop::new(device);
    let frames = measured_frames(&trace, survey.census.frames(), settings.frames)?;
    let shown = Path::new(&path).display();
    let incomplete = format!("{shown} is incomplete; its {} whole frames are replayed", survey.census.frames());
    let warnings = (!trace.is_complete())
        .then_some(incomplete)
        .into_iter()
        .chain(survey.census.warnings.iter().map(|w| format!("{shown}: {w}")))
        .collect();
    let (name, uuid, has_statistics) =
        (device.gpu.describe().name, device.gpu.uuid, device.plan.extras.pipeline_statistics);
    channel.reply(&Reply::Opened(Opened { device: name, uuid, frames: frames.count(), has_statistics, warnings }));

    let mut request = channel.request()?;
    if let Request::ChooseLevel = request {
        let has_draws = survey.census.commands().any(|(spelling, _)| spelling.name().starts_with("vkCmdDraw"));
        let (level, reason) = self_test::choose_level(&device, has_draws).map_err(unplaced)?;
        channel.reply(&Reply::Level(level, reason));
        request = channel.request()?;
    }
    let Request::Begin { levels, reason, alternation, results, screenshots, difference } = request else {
        return Err(out_of_turn());
    };
    let floor = self_test::floor(&device, levels.iter().copied().max().unwrap_or(Level::Frame)).map_err(unplaced)?;
    let method = Method { levels, reason, warmup: settings.warmup, only: settings.only.clone(), floor };
    let timing =
        Timing::new(&device, results.as_ref(), &describe_run(&trace, &survey, &device, frames, method, alternation))
            .map_err(unplaced)?;
    let live = &device.gpu.properties;
    let is_same = |recorded: &vklap_format::trace::PhysicalDevice| {
        (recorded.vendor_id, recorded.device_id, recorded.driver_version, recorded.api_version)
            == (live.vendor_id, live.device_id, live.driver_version, live.api_version)
    };
    let wants_screenshots = screenshots.is_some();
    let inspector = Inspector::new(
        settings.verify,
        !survey.census.devices.iter().all(is_same),
        screenshots.map(Into::into),
        frames,
        difference.into(),
    );
    let mut engine = ManuallyDrop::new(
        Engine::new(trace, survey, ManuallyDrop::into_inner(device), timing, inspector, breadcrumb)
            .map_err(unplaced)?,
    );
    channel.reply(&Reply::Begun);

    let mut is_first = true;
    while let Request::Lap(plan) = channel.request()? {
        engine.run_lap(plan)?;
        check_validation(&engine.device.instance, path.as_ref())?;
        if settings.verify && engine.inspector.verified == 0 {
            return Err(nothing_to_verify(&engine.trace));
        }
        if std::mem::take(&mut is_first) {
            for adjustment in engine.device.plan.adjustments.iter().cloned().chain(engine.adjustments()) {
                engine.timing.write(Entry::Adjustment(adjustment)).map_err(unplaced)?;
            }
        }
        channel.reply(&Reply::Lapped { dropped: engine.timing.dropped.total(), verified: engine.inspector.verified });
    }
    let mut warnings = Vec::new();
    if wants_screenshots && engine.inspector.screenshots_taken == 0 {
        warnings.push(format!("{shown} presents no image in these frames, so there are no screenshots"));
    }
    if !settings.only.is_empty() && engine.timing.executed() == 0 {
        warnings.push(format!("--only matches no timed command or label of {shown}"));
    }
    let instance = ManuallyDrop::new(ManuallyDrop::into_inner(engine).destroy().map_err(unplaced)?);
    check_validation(&instance, path.as_ref())?;
    Ok(Reply::Finished { warnings })
}
