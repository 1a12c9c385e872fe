//! Which calls of different frames are the same call.
//!
//! Within a *family*, the calls with one command, label and pipeline, that is a matter of order as long as every frame
//! has them in the same order. Where calls come, go or change places, they are told apart by what they do.

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

/// Hashes of what a call does, from coarse to fine: its size, all its arguments, and those with its push constants.
pub type Prints = [u64; 3];

/// How many prints of each fineness may recur, for each call of a family's fullest frame. Any more are values that
/// change slowly, which would make many sites of one call. A long run does meet many meshes.
const MOST_RECURRING: [usize; 3] = [64, 16, 3];
const SPARE: usize = 8;

/// The prints of one fineness.
#[derive(Default)]
struct Seen {
    last_frame: FxHashSet<u64>,
    this_frame: FxHashSet<u64>,
    /// Those that were in two frames in a row. None once there are too many.
    recurring: Option<FxHashSet<u64>>,
}

/// A frame's prints of one fineness, hashed in order and regardless of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Digest {
    ordered: u64,
    unordered: u64,
}

#[derive(Default)]
struct Family {
    turn: u64,
    /// In this frame, and in the last one that had any.
    calls: [usize; 2],
    digests: [[Digest; 3]; 2],
    fullest: usize,
    is_disordered: bool,
    seen: [Seen; 3],
}

impl Family {
    fn new() -> Self {
        let seen = [(); 3].map(|()| Seen { recurring: Some(FxHashSet::default()), ..Seen::default() });
        Self { seen, ..Self::default() }
    }

    fn end_frame(&mut self) {
        let ([now, before], [digests, earlier]) = (self.calls, self.digests);
        let is_reordered = |(a, b): (Digest, Digest)| a.unordered == b.unordered && a.ordered != b.ordered;
        self.is_disordered |= before > 0 && (now != before || digests.into_iter().zip(earlier).any(is_reordered));
        (self.calls, self.digests, self.fullest) = ([0, now], [Default::default(), digests], self.fullest.max(now));
        for (seen, most) in self.seen.iter_mut().zip(MOST_RECURRING) {
            seen.last_frame = std::mem::take(&mut seen.this_frame);
            seen.recurring.take_if(|recurring| recurring.len() > most * self.fullest + SPARE);
        }
    }

    fn see(&mut self, prints: Prints) {
        self.calls[0] += 1;
        for ((seen, digest), print) in self.seen.iter_mut().zip(&mut self.digests[0]).zip(prints) {
            let mut ordered = FxHasher::default();
            (digest.ordered, print).hash(&mut ordered);
            *digest = Digest { ordered: ordered.finish(), unordered: digest.unordered.wrapping_add(print) };
            if let Some(recurring) = &mut seen.recurring {
                seen.this_frame.insert(print);
                recurring.extend(seen.last_frame.contains(&print).then_some(print));
            }
        }
    }
}

/// Watches one lap.
pub struct Rehearsal<K>(FxHashMap<K, Family>);

/// For each family whose order does not hold, the prints that recur, by fineness.
pub struct Identities<K>(FxHashMap<K, [FxHashSet<u64>; 3]>);

impl<K> Default for Rehearsal<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K> Default for Identities<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq> Rehearsal<K> {
    /// `turn` changes with each frame.
    pub fn see(&mut self, family: K, turn: u64, prints: Prints) {
        let family = self.0.entry(family).or_insert_with(|| Family { turn, ..Family::new() });
        if std::mem::replace(&mut family.turn, turn) != turn {
            family.end_frame();
        }
        family.see(prints);
    }

    pub fn finish(self) -> Identities<K> {
        let recurring = |(key, mut family): (K, Family)| {
            family.end_frame();
            family.is_disordered.then(|| (key, family.seen.map(|seen| seen.recurring.unwrap_or_default())))
        };
        Identities(self.0.into_iter().filter_map(recurring).collect())
    }
}

impl<K: Hash + Eq> Identities<K> {
    /// What tells a call from others of its family, apart from order: its finest print that recurs, if any does.
    pub fn mark(&self, family: &K, prints: Prints) -> Option<u64> {
        let mut both = self.0.get(family)?.iter().zip(prints).rev();
        both.find_map(|(recurring, print)| recurring.contains(&print).then_some(print))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The marks of the last frame's calls, each given as its size and its constants.
    fn marks(frames: &[&[(u64, u64)]]) -> Vec<Option<u64>> {
        let (mut rehearsal, prints) =
            (Rehearsal::default(), |&(size, constants): &(u64, u64)| [size, size + 100, constants]);
        for (turn, frame) in (0..).zip(frames) {
            frame.iter().for_each(|call| rehearsal.see((), turn, prints(call)));
        }
        let identities = rehearsal.finish();
        frames[frames.len() - 1].iter().map(|call| identities.mark(&(), prints(call))).collect()
    }

    #[test]
    fn order_holds_where_every_frame_has_as_many_calls_though_sizes_and_constants_change() {
        assert_eq!(marks(&[&[(6, 1000), (9, 1001)], &[(6, 1000), (12, 1002)]]), [None, None]);
    }

    #[test]
    fn culled_calls_of_one_size_are_known_by_constants_that_recur() {
        let frames: [&[_]; 3] = [&[(6, 1000), (6, 1001), (6, 1002)], &[(6, 1001), (6, 1002)], &[(6, 1002), (6, 1003)]];
        assert_eq!(marks(&frames), [Some(1002), Some(106)]);
    }

    #[test]
    fn calls_that_change_places_are_known_by_their_arguments_when_their_constants_never_recur() {
        assert_eq!(marks(&[&[(6, 1000), (9, 1001)], &[(9, 1002), (6, 1003)]]), [Some(109), Some(106)]);
    }

    #[test]
    fn constants_that_change_now_and_then_do_not_make_many_calls_of_one() {
        let frames: Vec<Vec<_>> = (0..100).map(|frame| vec![(6, 1000 + frame / 3); 1 + frame as usize % 2]).collect();
        assert_eq!(marks(&frames.iter().map(Vec::as_slice).collect::<Vec<_>>()), [Some(106); 2]);
    }
}
