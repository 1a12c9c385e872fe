//! The byte offsets that one access may have.

use std::ops::Range;

/// `first`, and every `step` bytes after it up to `last`. A step of zero is one offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stripe {
    pub first: u64,
    pub step: u64,
    pub last: u64,
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Stripe {
    pub const EVERY_WORD: Self = Self { first: 0, step: 4, last: u64::MAX };

    pub fn is_single(self) -> bool {
        self.step == 0
    }

    pub fn after(self, bytes: u64) -> Self {
        Self { first: self.first.saturating_add(bytes), last: self.last.saturating_add(bytes), ..self }
    }

    /// In any element of an array, which may have no stated length.
    pub fn repeated(self, stride: u64, length: Option<u64>) -> Self {
        match length.map_or(u64::MAX, |length| length.saturating_sub(1)).saturating_mul(stride) {
            0 => self,
            span => Self { step: common_divisor(self.step, stride), last: self.last.saturating_add(span), ..self },
        }
    }

    /// Each of `inner` from each of these.
    pub fn then(self, inner: Self) -> Self {
        let step = common_divisor(self.step, inner.step);
        Self { first: self.first.saturating_add(inner.first), step, last: self.last.saturating_add(inner.last) }
    }

    /// None if no offset is left.
    pub fn within(self, range: Range<u64>) -> Option<Self> {
        let skipped = range.start.saturating_sub(self.first);
        let first =
            self.first.checked_add(if skipped == 0 { 0 } else { skipped.checked_next_multiple_of(self.step)? })?;
        let last = self.last.min(range.end.checked_sub(1)?);
        (first <= last).then_some(Self { first, last, ..self })
    }

    pub fn offsets(self) -> impl Iterator<Item = u64> {
        (self.first..=self.last).step_by(self.step.max(1) as usize)
    }

    /// May be true of two that have no offset in common, and is never false of two that have.
    pub fn meets(self, other: Self) -> bool {
        self.first <= other.last
            && other.first <= self.last
            && self.first.abs_diff(other.first).is_multiple_of(common_divisor(self.step, other.step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stripes_agree_with_their_lists_of_offsets() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut any = || Stripe::default().after(random.u64(..40)).repeated(random.u64(..12), Some(random.u64(..6)));
        for _ in 0..2000 {
            let (one, other, ends) = (any(), any(), any());
            let range = ends.first..ends.last;
            let inside: Vec<_> = one.offsets().filter(|offset| range.contains(offset)).collect();
            assert_eq!(Vec::from_iter(one.within(range).into_iter().flat_map(Stripe::offsets)), inside);
            assert!(one.meets(other) || one.offsets().all(|offset| other.offsets().all(|it| it != offset)));
        }
        let [even, odd] = [0, 4].map(|first| Stripe::default().after(first).repeated(8, None));
        assert!(!even.meets(odd));
    }
}
