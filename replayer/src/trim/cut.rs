//! Where the set-up takes over from the records, and what it must hold.

use crate::{
    error::Error,
    os::SharedProgress,
    reach::{self, Reach},
    state::{Key, Objects, State, resources::Image},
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
    /// The image for whose sake the span starts earlier than its frames, if any.
    pub obstacle: Option<Image>,
}

impl Cut {
    fn at(source: (&Trace, &Survey), span: Span, progress: &SharedProgress) -> Result<Self, Error> {
        let (mut state, mut records) = (State::new(source.1, true), source.0.records());
        reach::follow(source, (&mut state, &mut records), Some(span.start), progress, |_, _, _| Ok(()))?;
        let position = records.position();
        let reach = reach::find(source, (state.clone(), position), span.end, progress)?;
        let is_root = |kind| matches!(kind, HandleKind::Instance | HandleKind::PhysicalDevice | HandleKind::Device);
        let kept = state.followed().needed(|key, id| is_root(key.kind) || reach.named.contains(&id));
        Ok(Self { span, state, position, reach, kept, obstacle: None })
    }

    /// No command copies samples to a buffer. So the span starts where no multisampled image has contents that show.
    pub fn find(source: (&Trace, &Survey), frames: FrameRange, progress: &SharedProgress) -> Result<Self, Error> {
        let span = source.1.span(frames);
        let (mut cut, mut obstacle, mut back) = (Self::at(source, span, progress)?, None, 1u32);
        while let Some(image) = cut.multisampled_contents() {
            obstacle.get_or_insert(image);
            let first = frames.first.0.checked_sub(back).filter(|&first| first > 0).map(FrameNumber);
            let start = first.map_or(RecordNumber(0), |first| source.1.span(FrameRange { first, ..frames }).start);
            (cut, back) = (Self::at(source, Span { start, ..span }, progress)?, back.saturating_mul(2));
        }
        Ok(Self { obstacle, ..cut })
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
