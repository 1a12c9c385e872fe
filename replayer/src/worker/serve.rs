//! The worker's side: opens the trace and the device, then runs the laps that it is asked for.

use super::protocol::{Reply, Request};
use crate::{
    error::{Error, ErrorKind},
    os::{Channel, Received, SharedProgress, process},
    play::Player,
    replayer::{self, Options, Series},
    trim,
};
use std::{mem::ManuallyDrop, sync::Arc};
use vklap_format::{FrameRange, os};

/// Serves the supervisor on standard input, and ends the process.
///
/// # Safety
/// The calls of the trace that the supervisor names go to the driver as they are, and invalid ones may do anything to
/// this process. It must exist for nothing else.
pub unsafe fn serve_supervisor() -> ! {
    process::become_worker();
    os::survive_size_limit();
    os::remove_drafts_on_signals();
    if let Ok(mut channel) = Channel::from_standard_input() {
        // SAFETY: the caller's promise.
        let last = unsafe { work(&mut channel) }.unwrap_or_else(Reply::Failed);
        channel.send(&last);
    }
    // The driver's exit handlers can hang on a lost device.
    os::end_at_once(0)
}

/// Serves the supervisor on standard input, and ends the process.
#[deprecated(note = "gives a trace's calls to the driver, which only unsafe code may do; use `serve_supervisor`")]
pub fn serve() -> ! {
    // SAFETY: not upheld here, which is why this is deprecated.
    unsafe { serve_supervisor() }
}

fn out_of_turn() -> Error {
    Error::new(ErrorKind::Usage, "this command is for \"vklap replay\" alone")
}

fn request(channel: &mut Channel) -> Result<Request, Error> {
    match channel.receive() {
        Received::Message(request) => Ok(request),
        Received::NothingYet | Received::Closed => Err(out_of_turn()),
    }
}

/// # Safety
/// As for [`serve_supervisor`].
unsafe fn work(channel: &mut Channel) -> Result<Reply, Error> {
    let Request::Open { trace, device, settings, copies_images, progress } = request(channel)? else {
        return Err(out_of_turn());
    };
    let shared = SharedProgress::inherited(progress).map_err(|_| out_of_turn())?;
    let options = Options { snapshots: copies_images, ..settings.into_options(device) };
    // SAFETY: the caller's promise.
    let (player, opened) = unsafe { replayer::open(trace.as_ref(), &options, Arc::new(shared)) }?;
    // After a fault nothing is cleaned up: the device may be lost, or still be running.
    let (mut player, frames) = (ManuallyDrop::new(player), opened.frames);
    let is_software = player.device().gpu.is_software();
    channel.send(&Reply::Opened { opened, is_software });

    let warnings = match request(channel)? {
        Request::Trim(output) => trim::write(&mut player, frames, output.as_ref())?,
        Request::Look(looking) => {
            let (seen, warnings) = replayer::look(&mut player, looking)?;
            channel.send(&Reply::Looked(seen));
            warnings
        }
        next @ (Request::Examine(_) | Request::Limits { .. }) => run_trials(channel, &mut player, options.laps, next)?,
        next => run_laps(channel, &mut player, &options, frames, next)?,
    };
    // A GPU's driver takes longer to destroy a device than the system takes to end it with the process.
    if !options.validate && !is_software {
        return player.stop().map(|()| Reply::Finished { warnings });
    }
    // The instance ends with the process in any case.
    let device = ManuallyDrop::new(ManuallyDrop::into_inner(player).destroy()?);
    replayer::check_validation(&device, trace.as_ref())?;
    Ok(Reply::Finished { warnings })
}

/// Returns warnings.
fn run_trials(
    channel: &mut Channel,
    player: &mut Player,
    rounds: u32,
    mut next: Request,
) -> Result<Vec<String>, Error> {
    let mut looped = None;
    while let Request::Examine(subject) = next {
        if looped.replace(subject.frame) != Some(subject.frame) {
            player.prepare_trials(subject.frame)?;
        }
        channel.send(&Reply::Examined(replayer::examine(player, &subject, rounds)?));
        next = request(channel)?;
    }
    let Request::Limits { wants_copy_rate } = next else { return Err(out_of_turn()) };
    channel.send(&Reply::Limits(replayer::limits(player, wants_copy_rate)?));
    Ok(Vec::new())
}

/// Returns warnings.
fn run_laps(
    channel: &mut Channel,
    player: &mut Player,
    options: &Options,
    frames: FrameRange,
    mut next: Request,
) -> Result<Vec<String>, Error> {
    if let Request::SelfTest = next {
        channel.send(&Reply::Tested(Series::self_test(player)?));
        next = request(channel)?;
    }
    let Request::Begin(plan) = next else { return Err(out_of_turn()) };
    let mut series = Series::begin(player, options, frames, plan)?;
    channel.send(&Reply::Begun);
    loop {
        let reply = match request(channel)? {
            Request::Lap(plan) => Reply::Lapped(series.lap(plan)?),
            Request::AnnounceLook => series.announce_look().map(|()| Reply::Added)?,
            Request::AddShaders { keeps_code } => series.add_shaders(keeps_code).map(|()| Reply::Added)?,
            Request::AddThumbnails => series.add_thumbnails().map(|()| Reply::Added)?,
            _ => return series.end(),
        };
        channel.send(&reply);
    }
}
