//! What a caller sees.

use super::{
    open::{Opened, check_validation, open},
    options::Options,
    series::{Series, SeriesPlan},
};
use crate::{
    error::{Error, ErrorKind, check_replaceable},
    measure,
    os::SharedProgress,
    play::{ImageCopies, Player, Saved},
};
use std::{
    fs,
    mem::{self, ManuallyDrop},
    path::Path,
    sync::{Arc, Weak},
};
use vklap_format::{FrameNumber, container::FileKind, os::Staged};

/// A trace on a device, in this process. It catches no signal and takes no lock on the device; [`replay`](crate::replay)
/// does both, and also survives a driver that crashes or hangs.
///
/// After an error in the replay itself, as opposed to wrong use or a path that cannot be written, every later call returns the same error, and the device is never
/// destroyed, since it may be lost or still be running.
pub struct Replayer {
    player: Result<Box<Player>, Error>,
    options: Options,
    opened: Opened,
    /// What each snapshot holds on the device.
    images: Vec<(Weak<Saved>, ImageCopies)>,
}

/// The start of a frame, which its [`Replayer`] can come back to any number of times.
#[derive(Clone)]
pub struct Snapshot(Arc<Saved>);

fn usage(message: impl ToString) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Runs `act`, and gives up the player if that fails or panics.
fn guarded<T>(
    slot: &mut Result<Box<Player>, Error>,
    act: impl FnOnce(&mut Player) -> Result<T, Error>,
) -> Result<T, Error> {
    slot.as_ref().map_err(Error::clone)?;
    let mut player =
        ManuallyDrop::new(mem::replace(slot, Err(Error::new(ErrorKind::Replay, "the replay has panicked")))?);
    let outcome = act(&mut player)
        .and_then(|value| check_validation(player.device(), player.trace.file().path()).map(|()| value));
    *slot = match &outcome {
        Err(error) if error.kind != ErrorKind::Usage => Err(error.clone()),
        _ => Ok(ManuallyDrop::into_inner(player)),
    };
    outcome
}

impl Replayer {
    /// Surveys the trace and opens a device for it.
    ///
    /// # Safety
    /// The trace's calls go to the driver as they are, so they must be valid Vulkan, as a correct program's are.
    pub unsafe fn open(trace: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let progress = SharedProgress::private().map_err(|error| Error::new(ErrorKind::Replay, error))?;
        // SAFETY: the caller's promise.
        let (player, opened) = unsafe { open(trace.as_ref(), options, Arc::new(progress)) }?;
        Ok(Self { player: Ok(Box::new(player)), options: options.clone(), opened, images: Vec::new() })
    }

    /// The device's name.
    pub fn device(&self) -> &str {
        &self.opened.device
    }

    /// All that there has been to warn of so far.
    pub fn warnings(&self) -> &[String] {
        &self.opened.warnings
    }

    /// Runs all laps from the start of the trace, and writes their results. After an error `output` is as it was.
    pub fn measure(&mut self, output: impl AsRef<Path>) -> Result<(), Error> {
        let (Self { player, options, opened, .. }, output) = (self, output.as_ref());
        if options.laps == 0 {
            return Err(usage("at least one lap must be measured"));
        }
        check_replaceable(output, FileKind::Results)?;
        let staged = Staged::new(output).map_err(|error| Error::unwritable(output, error))?;
        if let Some(folder) = &options.screenshots {
            fs::create_dir_all(folder).map_err(|error| Error::unwritable(folder, error))?;
        }
        let warnings = guarded(player, |player| {
            let inspects = options.verify || options.screenshots.is_some();
            let laps =
                measure::schedule(options.level, options.warmup, options.laps, inspects, &[opened.has_statistics]);
            let plan = SeriesPlan {
                stamps_in_passes: options.level.is_none() && Series::self_test(player)?,
                alternation: SeriesPlan::new_alternation(),
                loops: laps.len() > 1,
                results: staged.path().into(),
                screenshots: options.screenshots.clone().map(Into::into),
                difference: SeriesPlan::difference_beside(output),
            };
            let mut series = Series::begin(player, options, opened.frames, plan)?;
            laps.into_iter().try_for_each(|(_, lap)| series.lap(lap).map(drop))?;
            series.add_shaders(false)?;
            series.end()
        })?;
        opened.warnings.extend(warnings);
        staged.publish().map_err(|error| Error::unwritable(output, error))
    }

    /// Plays, without measuring, until `frame` is next. If it is past that frame, it starts over.
    pub fn play_to(&mut self, frame: FrameNumber) -> Result<(), Error> {
        guarded(&mut self.player, |player| {
            let frames = player.survey().contents.frames();
            if !(1..=frames).contains(&frame.0) {
                return Err(usage(format!(
                    "{} has no frame {frame}; it has {frames}",
                    player.trace.file().path().display()
                )));
            }
            player.verifier().is_active = self.options.verify;
            if player.frames_ended().is_none_or(|ended| ended >= frame.0) {
                player.begin_lap(None)?;
            }
            player.play_until(frame.0 - 1)
        })
    }

    /// Plays the rest of the trace without measuring: all of it, unless it is at a frame that it has played to or
    /// restored. Returns how many outputs it compared with the recording's.
    pub fn play_on(&mut self) -> Result<u64, Error> {
        guarded(&mut self.player, |player| {
            (player.verifier().is_active, player.verifier().verified) = (self.options.verify, 0);
            if player.frames_ended().is_none() {
                player.begin_lap(None)?;
            }
            player.finish_lap()?;
            Ok(player.verifier().verified)
        })
    }

    /// Saves the frame that it has played to. That needs [`Options::snapshots`].
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        guarded(&mut self.player, |player| {
            let dropped = self.images.extract_if(.., |(saved, _)| saved.strong_count() == 0);
            dropped.for_each(|(_, images)| player.discard(images));
            let wrong =
                if self.options.snapshots { "a frame that has been played to" } else { "the option `snapshots`" };
            let (saved, images) = player.save()?.ok_or_else(|| usage(format!("a snapshot needs {wrong}")))?;
            let saved = Arc::new(saved);
            self.images.push((Arc::downgrade(&saved), images));
            Ok(Snapshot(saved))
        })
    }

    /// Goes to the frame of one of its own snapshots.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let own = self.images.iter().find(|(saved, _)| saved.as_ptr() == Arc::as_ptr(&snapshot.0));
        let (_, images) = own.ok_or_else(|| usage("the snapshot is another replayer's"))?;
        guarded(&mut self.player, |player| player.restore(&snapshot.0, images))
    }

    /// Destroys the device. Dropping does too, but cannot report what the validation layer says of it.
    pub fn close(mut self) -> Result<(), Error> {
        self.end()
    }

    fn end(&mut self) -> Result<(), Error> {
        guarded(&mut self.player, Player::stop)?;
        let mut player = mem::replace(&mut self.player, Err(usage("the replayer is closed")))?;
        self.images.drain(..).for_each(|(_, images)| player.discard(images));
        let trace = player.trace.clone();
        check_validation(&*player.destroy()?, trace.file().path())
    }
}

impl Drop for Replayer {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
