//! Which calls of different frames are the same call.
//!
//! Within a *family*, the calls with one command, label and pipeline, that is a matter of order as long as none changes
//! its place. Where they do, they are told apart by what they do, and by no more of that than it takes.

use rustc_hash::{FxHashMap, FxHashSet};
use twox_hash::XxHash3_64;

const FEATURES: usize = 5;
/// Hashes of what a call does, the most telling first. For a draw: its pass, size, geometry, descriptors and constants.
pub type Prints = [u64; FEATURES];

/// This many are always part of a mark. A later one is only where two calls of a frame agree in all before it.
const ALWAYS_USED: usize = 2;
/// How many values of each feature may recur, for each call of a family's fullest frame. Any more are values that
/// change slowly, which would make many sites of one call. A long run does meet many meshes.
const MOST_RECURRING: [usize; FEATURES] = [64, 64, 16, 3, 3];
const SPARE: usize = 8;

pub fn hash<const N: usize>(words: [u64; N]) -> u64 {
    XxHash3_64::oneshot(words.map(u64::to_le_bytes).as_flattened())
}

/// A set that gives up when it grows past what it may hold.
struct Bounded(Option<FxHashSet<u64>>);

impl Default for Bounded {
    fn default() -> Self {
        Self(Some(FxHashSet::default()))
    }
}

impl Bounded {
    fn extend(&mut self, values: impl Iterator<Item = u64>, most: usize) {
        if let Some(set) = &mut self.0 {
            set.extend(values);
        }
        self.0.take_if(|set| set.len() > most);
    }

    fn contains(&self, value: u64) -> Option<bool> {
        self.0.as_ref().map(|set| set.contains(&value))
    }
}

#[derive(Default)]
pub struct Family {
    this_frame: Vec<Prints>,
    /// The last one that had any.
    last_frame: Vec<Prints>,
    /// By feature: whether that had the values of the one before it.
    was_same: [bool; FEATURES],
    /// Those that had any.
    frames: usize,
    fullest: usize,
    /// In how many of them a call was in another place than in the one before.
    moves: usize,
    /// Some frame had more or fewer calls than the one before, or the same in another order.
    is_unsteady: bool,
    /// By feature: the values that were in two frames in a row. For the first features, all values.
    recurring: [Bounded; FEATURES],
    /// The chains of features that two calls of one frame have shared.
    crowded: Bounded,
}

/// Each value with how many like it come before, and its place.
fn places(frame: &[Prints], feature: usize) -> FxHashMap<(u64, usize), usize> {
    let mut counts = FxHashMap::<_, usize>::default();
    let place = |(at, prints): (usize, &Prints)| {
        let count = counts.entry(prints[feature]).or_default();
        *count += 1;
        ((prints[feature], *count), at)
    };
    frame.iter().enumerate().map(place).collect()
}

/// By feature, a hash of it and all before it.
fn chains(prints: &Prints) -> Prints {
    let mut chain = 0;
    prints.map(|print| {
        chain = hash([chain, print]);
        chain
    })
}

impl Family {
    /// Says how many of its calls the frame has had before this one.
    pub fn see(&mut self, prints: Prints) -> usize {
        self.this_frame.push(prints);
        self.this_frame.len() - 1
    }

    /// Changes with all that could change its verdict or a mark.
    fn knowledge(&self) -> impl PartialEq + use<> {
        let size = |set: &Bounded| set.0.as_ref().map(FxHashSet::len);
        (self.recurring.each_ref().map(size), size(&self.crowded), (!self.is_disordered()).then_some(self.moves))
    }

    /// Says whether the frame has taught it anything.
    pub fn end_frame(&mut self) -> bool {
        let known = self.knowledge();
        let (now, mut before) = (std::mem::take(&mut self.this_frame), std::mem::take(&mut self.last_frame));
        (self.frames, self.fullest) = (self.frames + 1, self.fullest.max(now.len()));
        let is_same: [bool; FEATURES] = std::array::from_fn(|feature| {
            now.len() == before.len() && now.iter().zip(&before).all(|(a, b)| a[feature] == b[feature])
        });
        let (mut has_moved, most) = (false, MOST_RECURRING.map(|most| most * self.fullest + SPARE));
        for (feature, recurring) in self.recurring.iter_mut().enumerate() {
            let values = now.iter().map(|prints| prints[feature]);
            // Each of these leaves nothing to learn.
            if (is_same[feature] && self.was_same[feature]) || (self.is_unsteady && recurring.0.is_none()) {
                continue;
            }
            if is_same[feature] {
                recurring.extend(values, most[feature]);
                continue;
            }
            let [is, was] = [&now, &before].map(|frame| places(frame, feature));
            let moves = is.iter().any(|(value, at)| was.get(value).is_some_and(|earlier| earlier != at));
            self.is_unsteady |= moves && (is.len() != was.len() || is.keys().all(|value| was.contains_key(value)));
            has_moved |= moves;
            recurring
                .extend(values.filter(|&value| feature < ALWAYS_USED || was.contains_key(&(value, 1))), most[feature]);
        }
        self.moves += usize::from(has_moved);
        if is_same[..FEATURES - 1].contains(&false) && self.crowded.0.is_some() {
            let mut seen = FxHashSet::default();
            let shared =
                now.iter().flat_map(|prints| chains(prints).into_iter().take(FEATURES - 1).skip(ALWAYS_USED - 1));
            self.crowded.extend(shared.filter(|&chain| !seen.insert(chain)), most[0]);
        }
        before.clear();
        (self.this_frame, self.last_frame, self.was_same) = (before, now, is_same);
        self.knowledge() != known
    }

    /// A size that changes may happen to be what its neighbour's was. That is not so in most frames.
    pub fn is_disordered(&self) -> bool {
        self.is_unsteady || (self.moves >= 3 && 2 * self.moves >= self.frames)
    }

    /// What tells a call from the others of a disordered family, apart from order.
    pub fn mark(&self, prints: &Prints) -> u64 {
        let (chains, mut mark) = (chains(prints), 0);
        for (feature, &print) in prints.iter().enumerate() {
            if self.recurring[feature].contains(print) == Some(true) {
                mark = hash([mark, print]);
                if feature + 1 >= ALWAYS_USED && self.crowded.contains(chains[feature]) == Some(false) {
                    break;
                }
            }
        }
        mark
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A call's size and constants.
    type Call = (u64, u64);

    fn prints(&(size, constants): &Call) -> Prints {
        [0, size, 0, 0, constants]
    }

    fn family<F: AsRef<[Call]>>(frames: impl IntoIterator<Item = F>) -> Family {
        let mut family = Family::default();
        for frame in frames {
            frame.as_ref().iter().for_each(|call| _ = family.see(prints(call)));
            family.end_frame();
        }
        family
    }

    fn are_one(family: &Family, a: Call, b: Call) -> bool {
        family.mark(&prints(&a)) == family.mark(&prints(&b))
    }

    #[test]
    fn order_holds_while_no_call_changes_its_place() {
        let growing = [&[(6, 1), (9, 2)][..], &[(6, 1), (12, 3)], &[(6, 1), (15, 4), (3, 5)], &[(6, 1)]];
        assert!(!family(growing).is_disordered());
        let by_chance = [[(5, 1), (7, 2)], [(7, 1), (9, 2)], [(4, 1), (8, 2)], [(3, 1), (6, 2)]];
        assert!(!family(by_chance).is_disordered());
    }

    #[test]
    fn a_frame_teaches_nothing_once_its_values_are_known_or_never_recur() {
        let teaches = |family: &mut Family, frame: [Call; 2]| {
            frame.iter().for_each(|call| _ = family.see(prints(call)));
            family.end_frame()
        };
        let mut animated = family((0..3).map(|frame| [(6, frame), (6, 100 + frame)]));
        assert!(!teaches(&mut animated, [(6, 3), (6, 103)]) && teaches(&mut animated, [(6, 103), (6, 3)]));
        let mut sorted = family([[(6, 1), (6, 2)], [(6, 2), (6, 1)]]);
        assert!(!teaches(&mut sorted, [(6, 1), (6, 2)]) && teaches(&mut sorted, [(9, 1), (6, 2)]));
    }

    #[test]
    fn culled_calls_of_one_size_are_known_by_constants_that_recur() {
        let family = family([&[(6, 1), (6, 2), (6, 3)][..], &[(6, 2), (6, 3)], &[(6, 3), (6, 4)]]);
        assert!(family.is_disordered());
        assert!(!are_one(&family, (6, 2), (6, 3)) && are_one(&family, (6, 1), (6, 4)));
    }

    #[test]
    fn culling_shows_though_every_frame_has_as_many_calls() {
        assert!(family((0..8).map(|frame| [0, 1, 2].map(|at| (6, frame + at)))).is_disordered());
    }

    #[test]
    fn a_call_with_a_size_of_its_own_is_known_by_that_whatever_its_constants_do() {
        let family = family([[(6, 1), (9, 2)], [(9, 2), (6, 1)], [(9, 3), (6, 4)], [(6, 4), (9, 3)]]);
        assert!(family.is_disordered());
        assert!(are_one(&family, (9, 2), (9, 3)) && !are_one(&family, (6, 1), (9, 1)));
    }

    #[test]
    fn constants_that_change_now_and_then_do_not_make_many_calls_of_one() {
        let family = family((0..100).map(|frame| vec![(6, frame / 3); 2 + frame as usize % 2]));
        assert!(are_one(&family, (6, 1), (6, 30)));
    }
}
