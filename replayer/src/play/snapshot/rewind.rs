//! Where laps begin, and the steps of going back there without making anything anew that can be kept.

use super::{backup::Backup, descriptors, images::ImageCopies, pages, signals::Signals, structures::StructureCopies};
use crate::{
    adapt::{Live, Pins},
    device::{run_once, transition},
    error::{Fault, Result},
    measure::Labels,
    play::{endings, queues::Before, router::Router},
    reach::Reach,
    state::{Key, Objects, State, aspects},
    verify::Expectations,
};
use ash::vk::{self, Handle, ImageLayout as Layout};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Arena,
    results::QueueId,
    schema::{FormatInfo, HandleKind},
    trace::{CommandTable, Position},
};

/// What laps change of the contents that were there.
#[derive(Default)]
struct Contents {
    bytes: Backup,
    images: ImageCopies,
    structures: StructureCopies,
    /// The live images that change and have no contents yet.
    blank: Vec<vk::Image>,
    /// The same for those that are preinitialized, each as one range.
    preinitialized: Vec<(vk::Image, vk::ImageSubresourceRange)>,
}

pub struct Rewind {
    /// It follows no objects.
    pub state: State,
    pub position: Position,
    objects: Objects,
    reach: Reach,
    pins: Pins,
    /// What cannot go back: semaphores, and resources that are bound later.
    remade: Vec<Key>,
    contents: Contents,
    signals: Signals,
    queue_ids: FxHashMap<u64, QueueId>,
    labels: Vec<Labels>,
    expectations: Expectations,
}

impl Contents {
    fn fill(&mut self, live: &mut Live, objects: &Objects, reach: &Reach, has_device_written: bool) -> Result {
        self.bytes.fill(live, reach, has_device_written)?;
        let built = reach.structures.iter().copied().filter(|key| objects.structures.origins.contains_key(key));
        self.structures.fill(live, built)?;
        let changed = reach.images.iter().filter(|(key, used)| used.is_changed && objects.layouts_of(**key).is_none());
        for (key, image) in changed.filter_map(|(key, _)| Some((key, objects.resources.images.get(key)?))) {
            let handle = live.devices.of(key.device.as_raw())?.get(key.kind, key.handle);
            let all = FormatInfo::of(image.kind.format).map(|format| aspects(format, image.kind.flags));
            let whole =
                vk::ImageSubresourceRange::default().level_count(image.levels).layer_count(vk::REMAINING_ARRAY_LAYERS);
            match all {
                Some(all) if image.is_bound && image.is_preinitialized => {
                    self.preinitialized.push((handle, whole.aspect_mask(all)))
                }
                _ if image.is_bound && !image.is_linear() => self.blank.push(handle),
                _ => {}
            }
        }
        let is_disturbed = |key| objects.resources.images.get(&key).is_some_and(|image| reach.disturbs(key, image));
        self.images = ImageCopies::take(live, objects, is_disturbed)?;
        Ok(())
    }

    /// Bytes come last, since they are all that a linear image has.
    fn write(&self, live: &mut Live, objects: &Objects) -> Result {
        self.blank.iter().for_each(|&image| live.memory.clear_image(image));
        live.generalised = self.preinitialized.iter().map(|&(image, _)| image).collect();
        let (device, (family, queue)) = (&*live.device, live.device.general_queue());
        if !self.preinitialized.is_empty() {
            run_once(device, family, queue, |buffer| {
                for &(image, whole) in &self.preinitialized {
                    transition(device, buffer, image, [(whole, [Layout::UNDEFINED, Layout::GENERAL])].into_iter());
                }
            })?;
        }
        self.images.write(live, objects)?;
        self.structures.write(live)?;
        self.bytes.write(live)
    }

    fn destroy(self, live: &mut Live) {
        self.bytes.destroy(live);
        self.images.destroy(live);
        self.structures.destroy(live);
    }
}

/// Why the device cannot keep what laps change.
pub struct NoRoom(pub String);

impl Rewind {
    /// The program is in `state`, which follows its objects, and a lap does `reach` from there.
    pub(in crate::play) fn prepare(
        router: &mut Router,
        (mut state, position): (State, Position),
        reach: Reach,
    ) -> Result<Result<Self, NoRoom>> {
        let Router { survey, live, submitter, verifier, .. } = router;
        submitter.wait_for_all()?;
        let (objects, mut contents) =
            (state.objects.take().expect("the state follows its objects"), Contents::default());
        if let Err(fault) = contents.fill(live, &objects, &reach, survey.edges.has_effects_before(state.next_record)) {
            let reason = match fault {
                Fault::Unsupported(reason) => reason,
                Fault::Vulkan(
                    result @ (vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY),
                ) => format!("it returned VK_{result:?}"),
                other => return Err(other),
            };
            contents.destroy(live);
            return Ok(Err(NoRoom(reason)));
        }
        let signals =
            Signals::read(live, submitter, |key| key.kind == HandleKind::Semaphore || reach.names(&objects, key))?;
        let remade: Vec<_> = objects.alive(HandleKind::Semaphore).chain(objects.resources.unbound()).collect();
        for key in &remade {
            let owner = live.devices.owner(key.device.as_raw())?;
            while live.devices[owner].live(key.kind, key.handle) != 0 {
                endings::release(live, submitter, owner, key.kind, key.handle)?;
            }
        }
        live.spares.wanted.clone_from(&reach.lasting);
        let (queue_ids, labels) = (submitter.queue_ids.clone(), submitter.labels.clone());
        let (pins, expectations) = (Pins::set(live), verifier.expectations.clone());
        Ok(Ok(Self {
            state,
            position,
            objects,
            reach,
            pins,
            remade,
            contents,
            signals,
            queue_ids,
            labels,
            expectations,
        }))
    }

    /// With a state that follows its objects.
    pub(in crate::play) fn start(&self) -> (State, Position) {
        let mut state = self.state.clone();
        state.objects = Some(self.objects.clone());
        (state, self.position)
    }

    /// All devices must have been closed.
    pub(in crate::play) fn go_back(&self, router: &mut Router, commands: &CommandTable) -> Result {
        // Spares are there all through a lap, beside whatever it makes before them.
        if !router.live.memory.heaps.has_room_twice() {
            endings::end_spares(&mut router.live, &mut router.submitter)?;
        }
        let emptied = self.pins.revive(&mut router.live)?;
        router.submitter.begin_lap();
        router.submitter.queue_ids.clone_from(&self.queue_ids);
        let mut arena = Arena::new();
        for (number, record) in self.objects.own_records(&self.remade) {
            router.record(Before::of(&self.state, commands), number, &record, &arena)?;
            arena.reset();
        }
        for (&resource, changed) in &self.reach.rebound {
            let Some(payload) = pages::encode(&self.objects, resource, changed)? else { continue };
            router.bind_sparse(&payload, &arena)?;
        }
        let Router { live, submitter, verifier, .. } = router;
        let lost =
            self.reach.updated_sets.iter().flat_map(|&set| self.objects.descriptors_lost(set, &self.reach.at_end));
        let mut writes = emptied.into_iter().flat_map(|set| self.objects.descriptors_of(set)).chain(lost);
        writes.try_for_each(|write| descriptors::write(live, write))?;
        self.contents.write(live, &self.objects)?;
        self.signals.write(live, &self.objects, submitter)?;
        submitter.set_labels(&self.labels);
        verifier.expectations = self.expectations.clone();
        Ok(())
    }

    /// All devices must have been closed. Ends what was kept.
    pub(in crate::play) fn destroy(self, router: &mut Router) -> Result {
        self.contents.destroy(&mut router.live);
        endings::end_spares(&mut router.live, &mut router.submitter)?;
        self.pins.remove(&mut router.live)?;
        router.close_devices()
    }
}
