//! Says where a replay stopped.

use super::submitter::Submitter;
use crate::{
    error::{Error, ErrorKind, Fault, SEE_TIMEOUT},
    os::SharedProgress,
    survey::Survey,
    timing::{marked_whereabouts, whereabouts},
};
use ash::vk;
use vklap_format::trace::{Records, Trace};

pub fn in_lap(
    fault: Fault,
    trace: &Trace,
    records: &Records,
    (submitter, survey): (&Submitter, &Survey),
    progress: &SharedProgress,
) -> Error {
    let (Submitter { device, queues, filler, .. }, trace) = (submitter, trace.file().path().display());
    let (name, place) = (device.gpu.describe().name, progress.last_call());
    let stopped = |what: String| {
        let on_device = queues.in_flight().find_map(|filled| match &filled.marks {
            Some(marks) => marked_whereabouts(&filled.queries, marks, &filler.naming.sites),
            None => whereabouts(&filled.queries, device, &filler.naming.sites),
        });
        Error::new(
            ErrorKind::Replay,
            format!("{name} {what} while replaying {trace}: {}", on_device.unwrap_or(place.clone())),
        )
    };
    match fault {
        Fault::Placed(error) => *error,
        Fault::Malformed(reason) => records.damage(reason).into(),
        Fault::Unsupported(reason) => Error::new(
            ErrorKind::Device,
            format!("{name} cannot replay {trace}: {reason} ({place}). See \"vklap devices\"."),
        ),
        Fault::Vulkan(vk::Result::ERROR_DEVICE_LOST) if let [doubt, ..] = device.plan.doubts(survey) => {
            Error::misaddressed(&trace, doubt, &format!("{name} was lost: {place}"))
        }
        Fault::Vulkan(vk::Result::ERROR_DEVICE_LOST) => stopped("was lost".into()),
        Fault::TimedOut => stopped(format!("timed out after {} s {SEE_TIMEOUT}", device.timeout.as_secs_f64())),
        Fault::Vulkan(result) => {
            Error::new(ErrorKind::Replay, format!("{name} returned VK_{result:?} while replaying {trace}: {place}"))
        }
    }
}

pub fn outside_lap(fault: Fault) -> Error {
    match fault {
        Fault::Placed(error) => *error,
        Fault::Unsupported(reason) => Error::new(ErrorKind::Device, format!("the device cannot replay: {reason}")),
        Fault::Vulkan(result) => {
            Error::new(ErrorKind::Replay, format!("the device returned VK_{result:?} outside the trace's own calls"))
        }
        Fault::TimedOut => {
            Error::new(ErrorKind::Replay, format!("the device timed out outside the trace's own calls {SEE_TIMEOUT}"))
        }
        Fault::Malformed(reason) => Error::new(ErrorKind::Input, reason),
    }
}
