//! The program's objects, and what only the driver would otherwise know about them.

use super::{
    attachments::Attachments,
    descriptors::{Content, DescriptorSets, DescriptorWrite},
    events::Events,
    history::{FollowUp, History, Key, Stored},
    layouts::{ImageLayouts, Layouts},
    pages::binds_of,
    recordings::Recordings,
    resources::Resources,
    structures::Structures,
    walk::{Step, Walk},
};
use crate::{
    error::Result,
    survey::{ObjectId, RecordNumber},
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeSet, sync::Arc};
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Decoded, DescriptorInfo, Verbatim},
    schema::{
        Command, HandleKind, args,
        role::{Cmd, DescriptorCall, Edge, MemoryCall, Role, SwapchainCall, Work},
    },
    trace::{Call, CommandTable, Cue, Note, Record},
    view::{AnyView, Observer},
};

#[derive(Clone, Default)]
pub struct Objects {
    pub resources: Resources,
    pub attachments: Attachments,
    pub events: Events,
    pub structures: Structures,
    /// The samplers and image views that the program has got descriptors of, each with whether one is for storage.
    pub described: FxHashMap<Key, bool>,
    history: History,
    descriptors: DescriptorSets,
    layouts: Layouts,
    /// By queue.
    devices: FxHashMap<u64, vk::Device>,
    /// What made the pipeline layouts that are alive, until one comes or goes.
    pipeline_layouts: Option<Arc<[RecordNumber]>>,
}

/// The handles that go into a call, in order.
#[derive(Default)]
pub struct Inputs(pub Vec<(HandleKind, u64)>);

impl Inputs {
    pub fn keys(&self, device: vk::Device) -> impl Iterator<Item = Key> + Clone {
        self.0.iter().map(move |&(kind, handle)| Key::new(device, kind, handle))
    }
}

impl Observer for Inputs {
    fn handle(&mut self, kind: HandleKind, handle: u64) {
        self.0.push((kind, handle));
    }

    /// A name's object is only a number to the decoder.
    fn structure(&mut self, any: AnyView) {
        self.0.extend(named_object(any));
    }
}

/// The object that a call gives a name to, if `any` is the description in such a call.
pub fn named_object(any: AnyView) -> Option<(HandleKind, u64)> {
    let utils = any.try_view::<vk::DebugUtilsObjectNameInfoEXT>().map(|info| (info.object_type, info.object_handle));
    // The two enums agree on every kind whose name is shown.
    let marker = any.try_view::<vk::DebugMarkerObjectNameInfoEXT>();
    let marker = marker.map(|info| (vk::ObjectType::from_raw(info.object_type.as_raw()), info.object));
    utils.or(marker).and_then(|(ty, handle)| Some((HandleKind::of(ty)?, handle)))
}

/// One call, as the history sees it.
struct Seen<'a> {
    number: RecordNumber,
    call: &'a Call<'a>,
    device: vk::Device,
    inputs: Vec<Key>,
}

impl Seen<'_> {
    fn of_kind(&self, kind: HandleKind) -> impl Iterator<Item = Key> {
        self.inputs.iter().copied().filter(move |key| key.kind == kind)
    }

    fn returned(&self) -> u64 {
        self.call.header.outcome.map_or(0, |outcome| outcome.returned.0)
    }

    fn question(&self) -> FollowUp {
        FollowUp::Asked(twox_hash::XxHash3_64::oneshot(self.call.payload))
    }

    fn stored(&self) -> Stored {
        Stored::Call(self.call.header, self.call.payload.into())
    }
}

impl Objects {
    /// The records that make all that is alive, in order.
    pub fn records(&self) -> impl Iterator<Item = (RecordNumber, Record<'_>)> {
        self.history.records()
    }

    /// Drops the records that nothing alive needs. That also happens by itself, now and then.
    pub fn sweep(&mut self) {
        self.history.sweep();
    }

    /// The object that has this handle now.
    pub fn id(&self, key: Key) -> Option<ObjectId> {
        self.history.id(key)
    }

    pub fn device_of_queue(&self, queue: u64) -> Option<vk::Device> {
        self.devices.get(&queue).copied()
    }

    pub fn alive(&self, kind: HandleKind) -> impl Iterator<Item = Key> {
        self.history.alive().filter(move |key| key.kind == kind)
    }

    /// Those of the [`records`](Self::records) that make the objects which `is_wanted` picks.
    pub fn needed(&self, is_wanted: impl Fn(Key, ObjectId) -> bool) -> FxHashSet<RecordNumber> {
        self.history.needed(is_wanted)
    }

    /// The records that make these objects, in order, if all else is there.
    pub fn own_records(&self, keys: &[Key]) -> impl Iterator<Item = (RecordNumber, Record<'_>)> {
        let numbers: BTreeSet<_> = keys.iter().flat_map(|&key| self.history.own_records(key)).collect();
        numbers.into_iter().filter_map(|number| Some((number, self.history.record(number)?)))
    }

    /// What is in a descriptor set, less what refers to an object that is gone.
    pub fn descriptors_of(&self, set: Key) -> impl Iterator<Item = DescriptorWrite<'_>> {
        self.descriptors_within(set, (0, u32::MAX))
    }

    /// The same for one binding.
    pub fn descriptors_at(&self, set: Key, binding: u32) -> impl Iterator<Item = DescriptorWrite<'_>> {
        self.descriptors_within(set, (binding, binding))
    }

    fn descriptors_within(&self, set: Key, bindings: (u32, u32)) -> impl Iterator<Item = DescriptorWrite<'_>> {
        self.descriptors.writes(set, bindings, |key, written| self.history.id(key).is_some_and(|id| id.call < written))
    }

    /// Each binding and element of a set that takes a dynamic offset, in order.
    pub fn dynamic_places(&self, set: Key) -> impl Iterator<Item = (u32, u32)> {
        self.descriptors.dynamic_places(set)
    }

    /// The same for all sets.
    pub fn descriptor_writes(&self) -> impl Iterator<Item = DescriptorWrite<'_>> {
        self.alive(HandleKind::DescriptorSet).flat_map(|set| self.descriptors_of(set))
    }

    /// Those of a set that are no longer in it `later`.
    pub fn descriptors_lost(&self, set: Key, later: &Self) -> impl Iterator<Item = DescriptorWrite<'_>> {
        self.descriptors_of(set).filter(|write| !self.descriptors.stays(write, &later.descriptors))
    }

    /// None for an image that has not left its first layout.
    pub fn layouts_of(&self, image: Key) -> Option<&ImageLayouts> {
        self.layouts.of(image)
    }

    /// The images that have left their first layout, in the order that they last changed it.
    pub fn image_layouts(&self) -> Vec<&ImageLayouts> {
        let (mut all, mut slots) = (self.layouts.in_order(), FxHashSet::default());
        // The handles for one image of a swapchain share its layout, and the last to change it knows it.
        all.reverse();
        all.retain(|one| self.resources.slot(Key::of(one.device, one.image)).is_none_or(|slot| slots.insert(slot)));
        all.reverse();
        all
    }

    pub(super) fn note(&mut self, number: RecordNumber, note: &Note) {
        match note {
            Note::PhysicalDevice(physical) => {
                self.history.add(number, Stored::Note(Note::PhysicalDevice(physical.clone())), Arc::default());
                let key = Key::new(vk::Device::null(), HandleKind::PhysicalDevice, physical.handle);
                self.history.end(key, number);
                self.history.begin(key, ObjectId { call: number, element: 0 }, None);
            }
            Note::Footprint(footprint) => {
                self.history.add(number, Stored::Note(Note::Footprint(footprint.clone())), Arc::default());
                let image = Key::new(vk::Device::from_raw(footprint.device), HandleKind::Image, footprint.image);
                self.history.follow_up(image, FollowUp::Other(number), number);
                self.resources.set_footprint(image, footprint);
            }
            _ if let Some(Cue::Tiles { device, image, tiles }) = Cue::of(note) => {
                self.history.add(number, Stored::Note(Cue::Tiles { device, image, tiles }.note()), Arc::default());
                self.history.follow_up(Key::of(device, image), FollowUp::Other(number), number);
                self.resources.pages.entry(Key::of(device, image)).and_modify(|pages| pages.shapes.push(tiles));
            }
            Note::Expected(_) | Note::Hidden(_) | Note::Warning(_) | Note::Setting { .. } => {}
        }
    }

    pub(super) fn call(
        &mut self,
        (number, call_number): (RecordNumber, CallNumber),
        call: &Call,
        recordings: &Recordings,
        commands: &CommandTable,
        arena: &Arena,
    ) -> Result {
        let (command, mut inputs) = (call.header.spelling.command(), Inputs::default());
        let decoded = codec::decode_observed(command, call.payload, arena, &mut inputs)?;
        let device = match command.role() {
            Role::Recording(_) => recordings.get(Handle::from_raw(call.target())).map(|recording| recording.device),
            _ => inputs.0.iter().find(|input| input.0 == HandleKind::Device).map(|input| Handle::from_raw(input.1)),
        };
        let device = device.unwrap_or_default();
        let inputs = inputs.keys(device).collect();
        let seen = Seen { number, call, device, inputs };
        match command.role() {
            Role::Create(_) | Role::Swapchain(SwapchainCall::GetImages) => self.create(&seen, &decoded),
            Role::Destroy(kind) => {
                self.history.add(number, seen.stored(), Arc::default());
                let ended = seen.of_kind(kind).flat_map(|key| self.history.end(key, number)).collect();
                self.forget(ended);
            }
            Role::Descriptors(DescriptorCall::ResetPool) => {
                let pools = seen.of_kind(HandleKind::DescriptorPool);
                let ended = pools.flat_map(|pool| self.history.end_children(pool)).collect();
                self.forget(ended);
            }
            Role::Descriptors(DescriptorCall::Update | DescriptorCall::UpdateWithTemplate) => {
                self.descriptors.update(device, number, &decoded)
            }
            Role::Name => {
                let named = seen.inputs.iter().copied().find(|key| key.kind != HandleKind::Device);
                self.follow_up(&seen, named.or(seen.of_kind(HandleKind::Device).next()), FollowUp::Name)
            }
            Role::Memory(MemoryCall::BindBuffer) => {
                self.resources.bind(device, &decoded, |memory| self.history.id(memory));
                self.follow_up(&seen, seen.of_kind(HandleKind::Buffer), |_| FollowUp::Other(number))
            }
            Role::Memory(MemoryCall::BindImage) => {
                self.resources.bind(device, &decoded, |memory| self.history.id(memory));
                seen.of_kind(HandleKind::Image).for_each(|image| self.note_zeros(image));
                self.follow_up(&seen, seen.of_kind(HandleKind::Image), |_| FollowUp::Other(number))
            }
            Role::Memory(MemoryCall::GetAddress) => {
                seen.of_kind(HandleKind::Buffer).for_each(|key| self.resources.add_address(key, seen.returned()));
                self.follow_up(&seen, seen.of_kind(HandleKind::Buffer), FollowUp::Answer)
            }
            Role::Memory(MemoryCall::GetStructureAddress) => {
                let structure = || seen.of_kind(HandleKind::AccelerationStructureKHR);
                structure().for_each(|key| self.structures.add_address(key, seen.returned()));
                self.follow_up(&seen, structure(), FollowUp::Answer)
            }
            Role::GetGroupHandles => self.follow_up(&seen, seen.of_kind(HandleKind::Pipeline), |_| seen.question()),
            Role::Descriptors(DescriptorCall::GetOffset) => {
                self.follow_up(&seen, seen.of_kind(HandleKind::DescriptorSetLayout), |_| seen.question())
            }
            Role::Descriptors(DescriptorCall::Get) => _ = self.describe(&seen, &decoded),
            Role::BindSparse => {
                let (queue, history) = (call.target(), &self.history);
                let device = self.device_of_queue(queue).unwrap_or_default();
                for (key, binds) in binds_of(device, &decoded).into_iter().flatten() {
                    let pages = self.resources.pages.entry(key);
                    pages.and_modify(|it| {
                        it.bind(Handle::from_raw(queue), &binds, |memory| history.id(Key::of(device, memory)))
                    });
                }
            }
            Role::GetQueue => {
                let queue = decoded.outputs().and_then(|(_, queues)| queues.first().copied()).unwrap_or(0);
                self.devices.insert(queue, device);
                let queue = Key::new(device, HandleKind::Queue, queue);
                self.follow_up(&seen, seen.of_kind(HandleKind::Device), |_| FollowUp::Answer(queue))
            }
            Role::Recording(Edge::Begin) => {
                self.follow_up(&seen, seen.of_kind(HandleKind::CommandBuffer), FollowUp::BeginOfRecording)
            }
            Role::Recording(Edge::End) => self.end_recording(&seen),
            Role::Submit => self.submit((&seen, call_number), recordings, commands)?,
            Role::HostWrite => {
                seen.of_kind(HandleKind::Event).for_each(|event| self.events.forget(event));
                let transitions = decoded.try_view::<args::TransitionImageLayout>();
                for transition in transitions.into_iter().flat_map(|args| args.transitions()) {
                    self.layouts.see(&self.attachments, device, transition.erase());
                }
            }
            // A plan goes by the limits of the recording device.
            _ if matches!(command, Command::GetPhysicalDeviceProperties | Command::GetPhysicalDeviceProperties2) => {
                self.history.add_lasting(number, call)
            }
            Role::Swapchain(SwapchainCall::Acquire | SwapchainCall::Present)
            | Role::Cmd(_)
            | Role::QueueLabel(_)
            | Role::Wait(_)
            | Role::Poll(_)
            | Role::ResetFences
            | Role::SignalSemaphore
            | Role::Question
            | Role::Ignored(_)
            | Role::Refused(_) => {}
        }
        Ok(())
    }

    fn create(&mut self, seen: &Seen, decoded: &Decoded) {
        let Some((kind, handles)) = decoded.outputs() else { return };
        // A swapchain needs nothing of the one that it replaces.
        let needed = seen.inputs.iter().copied().filter(|key| kind != HandleKind::SwapchainKHR || key.kind != kind);
        self.history.add(seen.number, seen.stored(), self.history.creations(needed));
        let parent = match kind {
            HandleKind::DescriptorSet => seen.of_kind(HandleKind::DescriptorPool).next(),
            HandleKind::CommandBuffer => seen.of_kind(HandleKind::CommandPool).next(),
            HandleKind::Image if decoded.try_view::<args::GetSwapchainImagesKHR>().is_some() => {
                seen.of_kind(HandleKind::SwapchainKHR).next()
            }
            _ => None,
        };
        for (element, &handle) in (0..).zip(handles).filter(|(_, handle)| **handle != 0) {
            let key = Key::new(seen.device, kind, handle);
            // A program may ask for a swapchain's images again.
            if parent.is_none() || self.history.parent(key) != parent {
                self.history.begin(key, ObjectId { call: seen.number, element }, parent);
                self.descriptors.create(key, element, decoded);
                self.attachments.create(key, decoded);
                self.resources.create(key, ObjectId { call: seen.number, element }, decoded);
            }
        }
        self.pipeline_layouts.take_if(|_| kind == HandleKind::PipelineLayout);
    }

    /// What a descriptor for a descriptor buffer refers to.
    pub fn content(&self, device: vk::Device, info: &DescriptorInfo) -> Option<Content<'static>> {
        let &DescriptorInfo { ty, sampler, image_view, image_layout, address, range, .. } = info;
        Some(match ty {
            _ if address == 0 => Content::Image(vk::DescriptorImageInfo { sampler, image_view, image_layout }),
            vk::DescriptorType::ACCELERATION_STRUCTURE_KHR => {
                Content::Structure(Handle::from_raw(self.structures.by_address.get(&address)?.handle))
            }
            _ => {
                let &(buffer, start) =
                    self.resources.addresses.get(address).filter(|(buffer, _)| buffer.device == device)?;
                Content::Buffer(vk::DescriptorBufferInfo {
                    buffer: Handle::from_raw(buffer.handle),
                    offset: address - start,
                    range,
                })
            }
        })
    }

    /// The bytes of a descriptor mean something for as long as what they describe is there.
    fn describe(&mut self, seen: &Seen, call: &Decoded) -> Option<()> {
        let info = call.view::<args::GetDescriptorEXT>().descriptor_info()?;
        let owner = self.content(seen.device, info)?.keys(seen.device).last();
        if let Some(key) = owner.filter(|key| matches!(key.kind, HandleKind::Sampler | HandleKind::ImageView)) {
            *self.described.entry(key).or_default() |= info.ty == vk::DescriptorType::STORAGE_IMAGE;
        }
        self.follow_up(seen, owner.or(seen.of_kind(HandleKind::Device).next()), |_| seen.question());
        Some(())
    }

    /// An image that starts as all zero has contents once it is bound, and a replay has them in the general layout.
    fn note_zeros(&mut self, key: Key) {
        if let Some(image) = self.resources.images.get(&key).filter(|image| image.is_zeroed) {
            let whole = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            let whole = whole.level_count(image.levels).layer_count(vk::REMAINING_ARRAY_LAYERS);
            self.layouts.set(
                &self.attachments,
                key.device,
                (Handle::from_raw(key.handle), whole),
                vk::ImageLayout::GENERAL,
            );
        }
    }

    fn follow_up(&mut self, seen: &Seen, objects: impl IntoIterator<Item = Key>, what: impl Fn(Key) -> FollowUp) {
        self.history.add(seen.number, seen.stored(), self.history.creations(seen.inputs.iter().copied()));
        objects.into_iter().for_each(|key| self.history.follow_up(key, what(key), seen.number));
    }

    /// A command buffer may use any pipeline layout that is alive when it ends, and goes on doing so after that is gone.
    fn end_recording(&mut self, seen: &Seen) {
        let all = || self.history.alive().filter(|key| key.kind == HandleKind::PipelineLayout);
        let layouts = self.pipeline_layouts.get_or_insert_with(|| self.history.creations(all())).clone();
        self.history.add(seen.number, seen.stored(), layouts);
        for buffer in seen.of_kind(HandleKind::CommandBuffer) {
            self.history.follow_up(buffer, FollowUp::EndOfRecording(buffer), seen.number);
        }
    }

    fn submit(
        &mut self,
        (seen, number): (&Seen, CallNumber),
        recordings: &Recordings,
        commands: &CommandTable,
    ) -> Result {
        let primaries: Vec<_> =
            seen.of_kind(HandleKind::CommandBuffer).map(|key| Handle::from_raw(key.handle)).collect();
        let (mut walk, mut device, mut arena) =
            (Walk::new(recordings, commands, &primaries), seen.device, Arena::new());
        while let Some((_, step)) = walk.step()? {
            match step {
                Step::Enter { recording, .. } => device = recording.device,
                Step::Call(call) => {
                    let command = call.spelling.command();
                    if matches!(command.role(), Role::Cmd(Cmd::Barrier | Cmd::WaitEvents | Cmd::Pass(Edge::Begin))) {
                        let mut observer = self.layouts.observer(&self.attachments, device);
                        self.events
                            .wait(device, &codec::decode_observed(command, call.payload, &arena, &mut observer)?);
                    } else if matches!(command, Command::CmdSetEvent | Command::CmdSetEvent2) {
                        let mut inputs = Inputs::default();
                        codec::decode_observed(command, call.payload, &arena, &mut inputs)?;
                        self.events.set(call, inputs.keys(device).collect());
                    } else if command.role().work() == Some(Work::Build) {
                        let build = codec::decode(command, call.payload, &arena, &mut Verbatim)?;
                        self.structures.see(device, [number, walk.call_number()], &build);
                    }
                    arena.reset();
                }
                Step::Leave { .. } => {}
            }
            walk.skip_work()?;
        }
        Ok(())
    }

    fn forget(&mut self, ended: Vec<Key>) {
        for key in ended {
            self.descriptors.forget(key);
            self.layouts.forget(key);
            self.attachments.forget(key);
            self.events.forget(key);
            self.resources.forget(key);
            self.structures.forget(key);
            self.described.remove(&key);
            self.pipeline_layouts.take_if(|_| key.kind == HandleKind::PipelineLayout);
        }
    }
}
