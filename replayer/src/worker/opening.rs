//! What comes before a worker's task: its trace and device are opened, and the device is locked.

use super::{
    process::Worker,
    protocol::{Event, Reply, Settings, out_of_turn},
};
use crate::{
    error::Error,
    os::{lock, signals},
    replayer::Opened,
};
use std::{collections::BTreeMap, fs::File, io, time::Duration};

/// Loading a driver and making a device can take seconds on a busy machine, however short `--timeout` is.
const LEAST_PATIENCE_TO_OPEN: Duration = Duration::from_secs(10);

/// A wait in the worker times out first, and says more.
pub fn patience(settings: &Settings) -> Duration {
    settings.timeout.saturating_mul(4)
}

pub fn await_opening(
    worker: &mut Worker,
    settings: &Settings,
    report: &mut impl FnMut(Event),
) -> Result<Opened, Error> {
    let Reply::Opened { opened, is_software } = worker.receive(patience(settings).max(LEAST_PATIENCE_TO_OPEN), drop)?
    else {
        return Err(out_of_turn());
    };
    (worker.is_on_software, worker.doubt) = (is_software, opened.doubt.clone());
    opened.warnings.iter().for_each(|warning| report(Event::Warning(warning.clone())));
    Ok(opened)
}

/// The files whose locks are held. Taken in one order everywhere, the locks cannot deadlock.
pub fn lock_devices(opened: &[Opened], report: &mut impl FnMut(Event)) -> Result<Vec<File>, Error> {
    let mut locks = Vec::new();
    for (uuid, name) in opened.iter().map(|opened| (opened.uuid, &opened.device)).collect::<BTreeMap<_, _>>() {
        let waiting = |holder: Option<String>| {
            report(Event::WaitingFor(name.clone()));
            let holder = holder.unwrap_or_else(|| "a process that cannot be seen from here".into());
            report(Event::Warning(format!("{name} is held by {holder}")));
        };
        match lock::acquire(uuid, waiting) {
            Ok(lock) => locks.push(lock),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => signals::check()?,
            Err(error) => report(Event::Warning(format!(
                "{name} cannot be locked against other replays: {error}. Set VKLAP_LOCK_DIR."
            ))),
        }
    }
    Ok(locks)
}
