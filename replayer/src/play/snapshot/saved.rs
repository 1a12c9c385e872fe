//! The steps of saving and restoring.

use super::{bytes::Bytes, descriptors, images::ImageCopies, signals::Signals};
use crate::{
    error::{Error, ErrorKind, Result},
    measure::Labels,
    play::{queues::Before, router::Router},
    queue::Queues,
    state::{Objects, State},
    verify::Expectations,
};
use vklap_format::{
    codec::Arena,
    trace::{CommandTable, Position},
};

/// All but the images' contents, which stay on the device.
pub struct Saved {
    pub state: State,
    pub position: Position,
    bytes: Bytes,
    signals: Signals,
    labels: Vec<Labels>,
    expectations: Expectations,
}

impl Saved {
    pub(in crate::play) fn take(
        router: &mut Router,
        state: &mut State,
        position: Position,
    ) -> Result<(Self, ImageCopies)> {
        let Router { live, submitter, verifier, .. } = router;
        if submitter.queues.scheduler.oldest_held().is_some() {
            let frame = state.frames().current;
            let message = format!("frame {frame} cannot be saved: earlier work waits for a signal that comes later");
            return Err(Error::new(ErrorKind::Usage, message).into());
        }
        if !state.followed().structures.origins.is_empty() || !state.followed().resources.pages.is_empty() {
            let frame = state.frames().current;
            let message = format!("frame {frame} cannot be saved: it has acceleration structures or sparse resources");
            return Err(Error::new(ErrorKind::Usage, message).into());
        }
        submitter.with_queues(Queues::drain)?;
        state.objects.iter_mut().for_each(Objects::sweep);
        let mut bytes = Bytes::read(live)?;
        let (images, signals) =
            (ImageCopies::take(live, state.followed(), |_| true)?, Signals::read(live, submitter, |_| true)?);
        // Copying an image changes its layout for a while, which may disturb whatever shares its memory.
        images.write(live, state.followed())?;
        bytes.write_back(live)?;
        let (labels, expectations) = (submitter.labels.clone(), verifier.expectations.clone());
        Ok((Self { state: state.clone(), position, bytes, signals, labels, expectations }, images))
    }

    pub(in crate::play) fn restore(
        &self,
        router: &mut Router,
        commands: &CommandTable,
        images: &ImageCopies,
    ) -> Result {
        router.clear()?;
        let (before, mut arena) = (Before::of(&self.state, commands), Arena::new());
        for (number, record) in self.state.followed().records() {
            router.record(before, number, &record, &arena)?;
            arena.reset();
        }
        let Router { live, submitter, verifier, .. } = router;
        self.state.followed().descriptor_writes().try_for_each(|write| descriptors::write(live, write))?;
        images.write(live, self.state.followed())?;
        self.bytes.write_anew(live)?;
        self.signals.write(live, self.state.followed(), submitter)?;
        submitter.set_labels(&self.labels);
        verifier.expectations = self.expectations.clone();
        Ok(())
    }
}
