//! Says where a lap stopped.

use super::Engine;
use crate::error::{Error, ErrorKind, Fault};
use ash::vk;
use vklap_format::trace::Records;

impl Engine {
    pub(super) fn explain(&self, fault: Fault, records: &Records) -> Error {
        let (trace, device) = (self.trace.file().path().display(), self.device.gpu.describe().name);
        let place = self.breadcrumb.last_call();
        let stopped = |what: String| {
            let on_device =
                self.queues.in_flight().find_map(|filled| self.timing.whereabouts(&self.device, &filled.sheet));
            Error::new(
                ErrorKind::Replay,
                format!("{device} {what} while replaying {trace}: {}", on_device.unwrap_or(place.clone())),
            )
        };
        match fault {
            Fault::Placed(error) => *error,
            Fault::Malformed(reason) => records.damage(reason).into(),
            Fault::Unsupported(reason) => Error::new(
                ErrorKind::Device,
                format!("{device} cannot replay {trace}: {reason} ({place}). See \"vklap devices\"."),
            ),
            Fault::Vulkan(vk::Result::ERROR_DEVICE_LOST) => stopped("was lost".into()),
            Fault::TimedOut => {
                stopped(format!("timed out after {} s (see --timeout)", self.device.timeout.as_secs_f64()))
            }
            Fault::Vulkan(result) => Error::new(
                ErrorKind::Replay,
                format!("{device} returned VK_{result:?} while replaying {trace}: {place}"),
            ),
        }
    }
}
