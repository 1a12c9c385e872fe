//! Two readings of all frames learn which calls are the same: a quick one counts them, and a slow one sees what they do.
//!
//! The slow one takes three times as long as a replay. So in a long trace it passes over most frames of a *shape* whose
//! last few frames have taught it nothing. Which frames are measured has no part in that.

use super::{
    identity::Family,
    reader::{Attention, Depth, Reading, Run, Sighting, Visitor},
    scales::Scales,
    tags::Tags,
};
use crate::{
    error::Error,
    measure::{Naming, SiteKey},
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use vklap_format::{FrameNumber, FrameRange};

/// Up to this many calls, all frames are seen.
const SHORT_TRACE: u64 = 200_000;
/// This many frames of a shape must have taught nothing. As many are seen in each period whatever they teach.
const LESSONS: u32 = 3;
const PERIOD: u32 = 48;

#[derive(Default)]
struct Counter {
    frame: Option<FrameNumber>,
    /// In this frame.
    calls: FxHashMap<SiteKey, usize>,
    /// For each frame, a hash of its runs.
    shapes: FxHashMap<FrameNumber, u64>,
    tags: Tags,
}

impl Visitor for Counter {
    fn batch(&mut self, frame: FrameNumber) -> Attention {
        if self.frame.replace(frame) != Some(frame) {
            self.calls.clear();
        }
        if frame == FrameNumber::NONE { Attention::None } else { Attention::Runs }
    }

    fn run(&mut self, naming: &Naming, Run { key, calls, sizes }: Run) {
        let so_far = self.calls.entry(key).or_default();
        *so_far += calls;
        self.tags.see(key, *so_far, &naming.sites);
        let shape = self.shapes.entry(self.frame.unwrap_or(FrameNumber::NONE)).or_default();
        *shape = FxBuildHasher.hash_one((*shape, key, calls, sizes));
    }
}

#[derive(Default)]
struct Learner {
    /// Empty if all frames are seen.
    shapes: FxHashMap<FrameNumber, u64>,
    /// By shape: how many of its frames in a row have taught nothing.
    barren: FxHashMap<u64, u32>,
    frame: Option<(FrameNumber, Attention)>,
    /// Each with the sizes of its calls, by their order.
    families: FxHashMap<SiteKey, (Family, Vec<Scales>)>,
    /// Those with calls in this frame.
    present: Vec<SiteKey>,
}

impl Learner {
    fn end_frame(&mut self) {
        let Some((frame, Attention::Sightings)) = self.frame.take() else { return };
        let taught = self.present.drain(..).filter(|key| self.families.entry(*key).or_default().0.end_frame()).count();
        if let Some(&shape) = self.shapes.get(&frame) {
            let barren = self.barren.entry(shape).or_default();
            *barren = if taught > 0 { 0 } else { *barren + 1 };
        }
    }
}

impl Visitor for Learner {
    fn batch(&mut self, frame: FrameNumber) -> Attention {
        if let Some((_, attention)) = self.frame.filter(|&(current, _)| current == frame) {
            return attention;
        }
        self.end_frame();
        let is_known =
            self.shapes.get(&frame).and_then(|shape| self.barren.get(shape)).is_some_and(|&barren| barren >= LESSONS);
        let is_passed = frame == FrameNumber::NONE || (is_known && frame.0 % PERIOD >= LESSONS);
        self.frame.insert((frame, if is_passed { Attention::None } else { Attention::Sightings })).1
    }

    fn call(&mut self, _: &Naming, Sighting { key, prints, size, .. }: Sighting) {
        let (family, scales) = self.families.entry(key).or_default();
        let order = family.see(prints);
        scales.resize_with(scales.len().max(order + 1), Scales::default);
        scales[order].see(size);
        self.present.extend((order == 0).then_some(key));
    }
}

pub struct Learnt {
    /// The families whose calls change their places.
    pub disordered: FxHashMap<SiteKey, Family>,
    /// By family and order, those of the others' calls that have sizes far apart.
    pub scales: FxHashMap<(SiteKey, usize), Scales>,
    pub tags: Tags,
}

pub fn learn(reading: &mut Reading, depth: Depth) -> Result<Learnt, Error> {
    let (mut counter, mut learner) = (Counter::default(), Learner::default());
    reading.run(depth, FrameRange::ALL.last, &mut counter)?;
    if reading.naming.survey.contents.calls() > SHORT_TRACE {
        learner.shapes = counter.shapes;
    }
    reading.run(depth, FrameRange::ALL.last, &mut learner)?;
    learner.end_frame();
    let mut learnt = Learnt { disordered: FxHashMap::default(), scales: FxHashMap::default(), tags: counter.tags };
    for (key, (family, scales)) in learner.families {
        if family.is_disordered() {
            learnt.tags.set_disordered(key, &reading.naming.sites);
            learnt.disordered.insert(key, family);
        } else {
            let apart = scales.into_iter().enumerate().filter(|(_, scales)| scales.are_apart());
            learnt.scales.extend(apart.map(|(order, scales)| ((key, order), scales)));
        }
    }
    Ok(learnt)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;
    use vklap_format::results::{PathId, SiteKind, Size};

    /// Of 1,000 frames of one shape, whose two draws have these constants: how many are seen, and the verdict.
    fn learnt(constants: impl Fn(u32) -> [u64; 2]) -> (usize, bool) {
        let (frames, naming) = ((1..=1000).map(FrameNumber), Naming::new(&[], Arc::default()));
        let key = SiteKey { kind: SiteKind::Call, command: None, path: PathId::ROOT, pipeline: None };
        let mut learner = Learner { shapes: frames.clone().map(|frame| (frame, 0)).collect(), ..Learner::default() };
        let seen = frames.filter(|&frame| {
            let is_seen = learner.batch(frame) == Attention::Sightings;
            for constants in constants(frame.0).into_iter().filter(|_| is_seen) {
                let (prints, size) = ([0, 0, 0, 0, constants], &Size::default());
                learner.call(
                    &naming,
                    Sighting { step: 0, key, is_in_selected_region: false, prints, size, constants, target: None },
                );
            }
            is_seen
        });
        (seen.count(), learner.families[&key].0.is_disordered())
    }

    #[test]
    fn few_equal_frames_are_seen_and_a_late_change_of_order_still_shows() {
        let (seen, is_disordered) = learnt(|_| [1, 2]);
        assert!(seen < 100 && !is_disordered, "{seen}");
        let (seen, is_disordered) = learnt(|frame| if frame < 700 { [1, 2] } else { [2, 1] });
        assert!(seen < 100 && is_disordered, "{seen}");
    }
}
