//! From a path to a player: the survey, the plan and the device.

use super::options::Options;
use crate::{
    device::Device,
    error::{Error, ErrorKind},
    gpu::{Instance, PhysicalDevice},
    os::SharedProgress,
    plan::Plan,
    play::{Player, outside_lap},
    pointers,
    survey::{Survey, first_application},
};
use serde::{Deserialize, Serialize};
use std::{path::Path, sync::Arc, time::Duration};
use vklap_format::{FrameNumber, FrameRange, results::Level, trace::Trace};

/// What is known before the first lap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub device: String,
    pub uuid: [u8; 16],
    /// Those that are measured.
    pub frames: FrameRange,
    /// About how long all frames took when they were recorded.
    pub recorded: Duration,
    pub has_statistics: bool,
    pub warnings: Vec<String>,
    /// Why a shader may follow a wrong address, if one may.
    pub doubt: Option<String>,
}

/// The frames to measure among those that the trace has.
fn measured_frames(path: &Path, frames: u32, wanted: Option<FrameRange>) -> Result<FrameRange, Error> {
    let range = wanted.unwrap_or(FrameRange::ALL);
    if wanted.is_some() && range.first.0 > frames {
        let message = format!("--frames starts at {}, but {} has {frames} frames", range.first, path.display());
        return Err(Error::new(ErrorKind::Usage, message));
    }
    Ok(FrameRange { last: range.last.min(FrameNumber(frames)), ..range })
}

pub(super) fn nothing_to_verify(path: &Path) -> Error {
    let advice = "Record it with --digests; the program must present images or read results back.";
    Error::new(ErrorKind::Verify, format!("{} holds no output to verify. {advice}", path.display()))
}

pub fn check_validation(device: &Device, path: &Path) -> Result<(), Error> {
    match device.instance.validation_errors() {
        0 => Ok(()),
        count => Err(Error::new(
            ErrorKind::Replay,
            format!("validation errors while replaying {}: {count}, shown above", path.display()),
        )),
    }
}

/// # Safety
/// As for [`Replayer::open`](super::Replayer::open).
pub unsafe fn open(path: &Path, options: &Options, progress: Arc<SharedProgress>) -> Result<(Player, Opened), Error> {
    let trace = Trace::open(path)?;
    let presumed = first_application(&trace);
    // Loading a driver takes about as long as surveying millions of calls.
    let (survey, instance) = std::thread::scope(|scope| {
        let survey = scope.spawn(|| {
            let mut survey = Survey::read_watched(&trace, |_| progress.beat())?;
            pointers::find_watched(&trace, &mut survey, || progress.beat()).map(|()| survey)
        });
        let instance = Instance::for_application(&presumed, options.validate);
        (survey.join().expect("the survey does not panic"), instance)
    });
    let survey = survey?;
    let frames = measured_frames(path, survey.contents.frames(), options.frames)?;
    if options.verify && !survey.contents.has_digests() {
        return Err(nothing_to_verify(path));
    }
    let lacking = |reason: &dyn std::fmt::Display| Error::new(ErrorKind::Device, reason);
    let instance = if survey.application == presumed { instance } else { survey.instance(options.validate) };
    let instance = instance.map_err(|reason| lacking(&reason))?;
    let gpu = PhysicalDevice::choose(&instance, options.device.as_deref()).map_err(|reason| lacking(&reason))?;
    let mut plan = Plan::for_device(&survey, &gpu).map_err(|refusal| lacking(&refusal))?;
    if options.snapshots || survey.edges.has_effects_before(survey.span_of_laps(frames).start) {
        plan.allow_snapshots(&survey);
    }
    plan.changes.captures_statistics &= options.level.is_none_or(Level::times_calls);
    let (name, gpu) = (gpu.name(), gpu.into_gpu());
    progress.beat();
    // SAFETY: the device and its plan were made just above.
    let device = unsafe { Device::create(instance, gpu, plan, options.timeout) }
        .map_err(|result| lacking(&format_args!("{name} cannot be opened: VK_{result:?}")))?;

    let (shown, doubts) = (path.display(), device.plan.doubts(&survey));
    let incomplete = format!("{shown} is incomplete; its {} whole frames are replayed", survey.contents.frames());
    let recorded = survey.contents.warnings.iter().chain(doubts).map(|warning| format!("{shown}: {warning}"));
    let opened = Opened {
        device: device.gpu.describe().name,
        uuid: device.gpu.uuid,
        frames,
        recorded: Duration::from_nanos(survey.edges.recorded_time(survey.contents.frame_rule()).0),
        doubt: doubts.first().cloned(),
        has_statistics: device.plan.extras.pipeline_statistics,
        warnings: (!trace.is_complete()).then_some(incomplete).into_iter().chain(recorded).collect(),
    };
    let player = Player::new(trace, Arc::new(survey), Arc::new(device), &options.only, progress);
    Ok((player.map_err(outside_lap)?, opened))
}
