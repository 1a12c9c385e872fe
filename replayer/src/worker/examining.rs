//! Has a worker experiment on some calls.

use super::{
    opening::{await_opening, lock_devices, patience},
    process::Worker,
    protocol::{Event, Job, Reply, Request, Settings, out_of_turn},
};
use crate::{
    error::Error,
    inspect::{Call, Inspector},
};
use std::{process::Command, slice};
use vklap_format::{
    FrameRange,
    experiments::{DeviceLimits, Examined, Subject},
    os::Catching,
};

/// Runs each experiment `settings.laps` times on the draws of each subject. `inspector` reads the job's trace, and the
/// job's output is not used. `worker` is as for [`replay`](super::replay).
pub fn examine(
    (job, inspector): (&Job, &Inspector),
    settings: &Settings,
    subjects: &[Subject],
    worker: impl Fn() -> Command,
    mut report: impl FnMut(Event),
) -> Result<(Vec<Examined>, DeviceLimits), Error> {
    let (_catching, mut all) = (Catching::start(), vec![Examined::default(); subjects.len()]);
    let mut order: Vec<_> = (0..subjects.len()).collect();
    order.sort_by_key(|&index| subjects[index].frame);
    let frames = order.last().map(|&index| subjects[index].frame).map(|last| FrameRange { first: last, last });
    let settings = &Settings { frames, verify: false, only: Vec::new(), ..settings.clone() };
    let mut worker = Worker::start(worker(), job, settings)?;
    // Its warnings are those of the replay that found the subjects.
    let opened = await_opening(&mut worker, settings, &mut drop)?;
    let _lock = lock_devices(slice::from_ref(&opened), &mut report)?;
    for (done, index) in order.into_iter().enumerate() {
        let (subject, request) = (&subjects[index], Request::Examine(subjects[index].clone()));
        let Reply::Examined(examined) = worker.ask(&request, patience(settings), drop)? else {
            return Err(out_of_turn());
        };
        all[index] = examined;
        if let Some(first) = subject.calls.first().filter(|_| all[index].calls == 0) {
            all[index].dispatch = Call::find(inspector, subject.frame, &first.to_string())?.dispatch;
        }
        report(Event::Progress((done + 1) as f64 / subjects.len() as f64));
    }
    let request = Request::Limits { wants_copy_rate: all.iter().any(|examined| examined.calls == 0) };
    let (Reply::Limits(limits), Reply::Finished { .. }) =
        (worker.ask(&request, patience(settings), drop)?, worker.receive(patience(settings), drop)?)
    else {
        return Err(out_of_turn());
    };
    Ok((all, limits))
}
