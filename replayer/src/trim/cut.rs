//! Where the set-up takes over from the records, and what it must hold.

use crate::{
    error::Error,
    os::SharedProgress,
    reach::{self, Reach},
    state::{Key, Objects, State, resources::Image, structures::Origin},
    survey::{RecordNumber, Span, Survey},
};
use ash::vk;
use rustc_hash::FxHashSet;
use vklap_format::{
    FrameNumber, FrameRange,
    schema::HandleKind,
    trace::{Position, Trace},
};

pub struct Cut {
    pub span: Span,
    /// At the span's start. It follows its objects.
    pub state: State,
    pub position: Position,
    pub reach: Reach,
    /// The records of the state's history that the set-up repeats.
    pub kept: FxHashSet<RecordNumber>,
    /// That for whose sake the span starts earlier than its frames, if anything.
    pub obstacle: Option<Obstacle>,
}

/// Contents that no set-up can make.
pub enum Obstacle {
    /// No command copies samples to a buffer.
    Multisampled(Image),
    Deserialised,
}

impl Cut {
    fn at(source: (&Trace, &Survey), span: Span, progress: &SharedProgress) -> Result<Self, Error> {
        let (mut state, mut records) = (State::new(source.1, true), source.0.records());
        reach::follow(source, (&mut state, &mut records), Some(span.start), progress, |_, _, _| Ok(()))?;
        let position = records.position();
        let mut reach = reach::find(source, (state.clone(), position), span.end, progress)?;
        let sparse = state.followed().resources.pages.iter().filter(|&(&key, _)| reach.names(state.followed(), key));
        let behind: FxHashSet<_> = sparse.flat_map(|(_, pages)| pages.allocations()).collect();
        reach.named.extend(behind);
        let is_root = |kind| matches!(kind, HandleKind::Instance | HandleKind::PhysicalDevice | HandleKind::Device);
        let kept = state.followed().needed(|key, id| is_root(key.kind) || reach.named.contains(&id));
        Ok(Self { span, state, position, reach, kept, obstacle: None })
    }

    /// The span starts where there is no obstacle.
    pub fn find(source: (&Trace, &Survey), frames: FrameRange, progress: &SharedProgress) -> Result<Self, Error> {
        let span = source.1.span(frames);
        let (mut cut, mut obstacle, mut back) = (Self::at(source, span, progress)?, None, 1u32);
        while let Some(found) = cut.find_obstacle() {
            obstacle.get_or_insert(found);
            let first = frames.first.0.checked_sub(back).filter(|&first| first > 0).map(FrameNumber);
            let start = first.map_or(RecordNumber(0), |first| source.1.span(FrameRange { first, ..frames }).start);
            (cut, back) = (Self::at(source, Span { start, ..span }, progress)?, back.saturating_mul(2));
        }
        Ok(Self { obstacle, ..cut })
    }

    /// Of the acceleration structures that the set-up makes, and that have contents.
    pub fn origins(&self) -> impl Iterator<Item = (Key, Origin)> {
        let kept = self.kept(HandleKind::AccelerationStructureKHR).into_iter();
        kept.filter_map(|key| Some((key, *self.objects().structures.origins.get(&key)?)))
    }

    fn find_obstacle(&self) -> Option<Obstacle> {
        let is_deserialised = self.origins().any(|(_, origin)| matches!(origin, Origin::Deserialised));
        self.multisampled_contents().map(Obstacle::Multisampled).or(is_deserialised.then_some(Obstacle::Deserialised))
    }

    fn multisampled_contents(&self) -> Option<Image> {
        let images =
            self.reach.images.iter().filter_map(|(key, used)| Some((self.objects().resources.images.get(key)?, used)));
        let mut multisampled = images.filter(|(image, _)| image.kind.samples != vk::SampleCountFlags::TYPE_1);
        multisampled.find(|(image, used)| !used.needed_parts(image).is_empty()).map(|(image, _)| image.clone())
    }

    pub fn objects(&self) -> &Objects {
        self.state.followed()
    }

    /// Whether the set-up makes the object that has this handle at the start.
    pub fn keeps(&self, key: Key) -> bool {
        self.objects().id(key).is_some_and(|id| self.kept.contains(&id.call))
    }

    /// Those of a kind that the set-up makes, in the order that they were made.
    pub fn kept(&self, kind: HandleKind) -> Vec<Key> {
        let mut keys: Vec<_> = self.objects().alive(kind).filter(|&key| self.keeps(key)).collect();
        keys.sort_by_key(|&key| self.objects().id(key));
        keys
    }
}
