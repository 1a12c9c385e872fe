//! Where two copies of some bytes differ.

use rangemap::RangeMap;
use std::ops::Range;

/// The longest runs in which every byte of `old` differs from that of `new`.
pub fn changed<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let mut at = 0;
    std::iter::from_fn(move || {
        let differences = |at: usize| {
            Some(u64::from_ne_bytes(*old[at..].first_chunk()?) ^ u64::from_ne_bytes(*new[at..].first_chunk()?))
        };
        while differences(at) == Some(0) {
            at += 8;
        }
        at += (at..old.len()).position(|at| old[at] != new[at])?;
        let start = at;
        let has_no_zero_byte = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7) == 0;
        while differences(at).is_some_and(has_no_zero_byte) {
            at += 8;
        }
        at = (at..old.len()).find(|&at| old[at] == new[at]).unwrap_or(old.len());
        Some(start..at)
    })
}

/// Rising `runs`, with those that are at most `gap` apart made one.
pub fn joined(runs: impl Iterator<Item = Range<usize>>, gap: usize) -> impl Iterator<Item = Range<usize>> {
    let mut runs = runs.peekable();
    std::iter::from_fn(move || {
        let mut run = runs.next()?;
        while let Some(next) = runs.next_if(|next| next.start <= run.end + gap) {
            run.end = next.end;
        }
        Some(run)
    })
}

/// Ranges in rising order, joined where they touch.
#[derive(Default)]
pub struct Runs(pub Vec<Range<usize>>);

impl Runs {
    /// Adds `range`, and the bytes between it and the last if there are at most `gap`.
    pub fn push(&mut self, range: Range<usize>, gap: usize) {
        match self.0.last_mut() {
            Some(last) if (last.start..=last.end + gap).contains(&range.start) => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }
}

pub fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Gives each part of `range` a new value. The default stands for none.
pub fn update<V: Copy + Default + Eq>(
    map: &mut RangeMap<usize, V>,
    range: &Range<usize>,
    mut new: impl FnMut(&Range<usize>, V) -> V,
) {
    let known = map.overlapping(range).map(|(part, &value)| (overlap(part, range), value));
    for (part, old) in known.chain(map.gaps(range).map(|gap| (gap, V::default()))).collect::<Vec<_>>() {
        match new(&part, old) {
            value if value == V::default() => map.remove(part),
            value => map.insert(part, value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_hold_exactly_the_bytes_that_differ() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (len, odds) = (random.usize(0..100), random.u8(1..30));
            let flip = random.bool();
            let new: Vec<u8> = (0..len).map(|_| u8::from((random.u8(..odds) == 0) != flip) * random.u8(1..)).collect();
            let runs: Vec<_> = changed(&vec![0; len], &new).collect();
            let expected: Vec<_> = (0..len).filter(|&at| new[at] != 0).collect();
            assert_eq!(runs.iter().cloned().flatten().collect::<Vec<_>>(), expected);
            assert!(runs.windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
