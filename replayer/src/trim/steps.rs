//! The order in which a trimmed trace is written.

use super::{
    buffers,
    cut::{Cut, Obstacle},
    frames, images, objects,
    scribe::Scribe,
    signals, structures,
    uploader::Uploader,
};
use crate::{
    error::{Error, Result},
    os::SharedProgress,
    play::{Halted, NamedQueue, Player},
    survey::Survey,
};
use ash::vk::{self, Handle, QueueFlags};
use std::path::Path;
use vklap_format::{
    FrameNumber, FrameRange,
    schema::{FormatInfo, HandleKind},
    trace::{Excerpt, Note, Record},
};

fn introduce(scribe: &mut Scribe, survey: &Survey, frames: FrameRange, has_foreign_contents: bool) -> Result {
    let census = &survey.contents;
    let whole = census.excerpt().unwrap_or_else(|| Excerpt::new(survey.name.clone(), FrameRange::ALL));
    let [first, last] =
        [frames.first, frames.last].map(|frame| FrameNumber(whole.frames.first.0.saturating_add(frame.0 - 1)));
    let mut excerpt = Excerpt::new(whole.source, FrameRange { first, last });
    excerpt.has_foreign_contents = has_foreign_contents || whole.has_foreign_contents;
    excerpt.source_has_digests = census.has_digests();
    let settings = census.settings.iter().filter(|(name, _)| !Excerpt::is_told_by(name)).cloned();
    let settings = settings.map(|(name, value)| Note::Setting { name, value });
    let hidden = (!census.hidden.is_empty()).then(|| Note::Hidden(census.hidden.clone()));
    let mut notes =
        excerpt.notes().chain(settings).chain(hidden).chain(census.warnings.iter().cloned().map(Note::Warning));
    notes.try_for_each(|note| scribe.write(&Record::Note(note)))
}

/// What a device holds. `progress` hears of each step.
fn fill(
    scribe: &mut Scribe,
    survey: &Survey,
    cut: &Cut,
    halted: &mut Halted,
    device: vk::Device,
    progress: &SharedProgress,
) -> Result {
    let Halted { live, queues, .. } = halted;
    let allocations = buffers::allocations(cut, live, device);
    let (own, physical) =
        (queues.iter().filter(|queue| queue.key.device == device), live.devices.of(device.as_raw())?.physical.clone());
    let lacks = |queue: &&NamedQueue| {
        let flags = survey.families.get(&(device, queue.key.family)).map(|family| family.flags).unwrap_or_default();
        [QueueFlags::GRAPHICS, QueueFlags::COMPUTE].map(|flag| !flags.contains(flag))
    };
    // A device without a queue has done nothing.
    let Some(ablest) = own.clone().min_by_key(lacks) else {
        return allocations.iter().try_for_each(|allocation| allocation.write(scribe, live));
    };
    let (mut uploader, images) = (Uploader::begin(scribe, ablest, &physical)?, images::all(cut, live, device));
    images.iter().try_for_each(|image| image.begin(&mut uploader))?;
    uploader.flush()?;
    for allocation in &allocations {
        allocation.write(uploader.scribe, live)?;
        allocation.upload(&mut uploader, cut, live)?;
        progress.beat();
    }
    uploader.flush()?;
    images.iter().try_for_each(|image| image.fill(&mut uploader, live).map(|()| progress.beat()))?;
    signals::write(&mut uploader, cut, &halted.signals)?;
    uploader.end()?;
    if cut.origins().any(|(key, _)| key.device == device) {
        let mut uploader = Uploader::begin(scribe, ablest, &physical)?;
        uploader.usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
            | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        structures::write(&mut uploader, cut, &halted.inputs)?;
        uploader.end()?;
    }
    for queue in own.filter(|queue| queue.labels.open().iter().any(|open| !open.is_empty())) {
        let mut uploader = Uploader::begin(scribe, queue, &physical)?;
        signals::open_labels(&mut uploader, queue)?;
        uploader.end()?;
    }
    Ok(())
}

/// Writes `frames`, which the player's trace has, to `path`. Returns warnings.
pub fn write(player: &mut Player, frames: FrameRange, path: &Path) -> Result<Vec<String>, Error> {
    let (trace, survey, progress) = (player.trace.clone(), player.survey().clone(), player.progress.clone());
    let cut = Cut::find((&trace, &survey), frames, &progress)?;
    let has_contents = survey.edges.has_effects_before(cut.span.start);
    player.keep_inputs(structures::builds(&cut));
    player.look_at(cut.span.start, |mut halted| {
        let mut scribe = Scribe::create(path, &trace, has_contents)?;
        introduce(&mut scribe, &survey, frames, has_contents && halted.verifier.across_devices)?;
        objects::write(&mut scribe, &cut)?;
        for device in cut.kept(HandleKind::Device) {
            fill(&mut scribe, &survey, &cut, &mut halted, Handle::from_raw(device.handle), &progress)?;
        }
        frames::copy(&mut scribe, (&trace, &survey), &cut, &halted, &progress)?;
        scribe.finish()
    })?;
    let warning = cut.obstacle.map(|obstacle| {
        let holder = match obstacle {
            Obstacle::Multisampled(image) => {
                let (format, vk::Extent3D { width, height, .. }) = (FormatInfo::of(image.kind.format), image.extent);
                format!(
                    "a multisampled image ({width}x{height}, {})",
                    format.map_or("an unknown format", |format| format.name)
                )
            }
            Obstacle::Deserialised => "a deserialised acceleration structure".into(),
        };
        format!(
            "frame {} uses what earlier frames left in {holder}, which cannot be saved. \
             So the trimmed trace runs {} earlier frames as part of its set-up.",
            frames.first,
            frames.first.0 - 1 - cut.state.frames_ended(),
        )
    });
    Ok(warning.into_iter().collect())
}
