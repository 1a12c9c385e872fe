//! Quantities that traces and results share.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr, time::Duration};

pub(crate) const REVERSED: &str = "the range ends before it starts";

/// A duration, or an instant counted from the start of a recording or lap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Nanos(pub u64);

impl From<Duration> for Nanos {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos() as u64)
    }
}

/// A frame, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Default)]
pub struct FrameNumber(pub u32);

impl FrameNumber {
    /// Of what belongs to no frame, and so is in no range.
    pub const NONE: Self = Self(0);
}

/// A call's place among all of a trace's, from 1, as `vklap dump` prints it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CallNumber(pub u64);

/// A thread of the recorded program, by the system's number for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ThreadId(pub u32);

/// Frames `first` to `last`, both included. Written `A-B`, `A-` or `A`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameRange {
    pub first: FrameNumber,
    pub last: FrameNumber,
}

impl FrameRange {
    pub const ALL: Self = Self { first: FrameNumber(1), last: FrameNumber(u32::MAX) };

    pub fn contains(self, frame: FrameNumber) -> bool {
        (self.first..=self.last).contains(&frame)
    }

    pub fn count(self) -> u32 {
        self.last.0.saturating_sub(self.first.0.saturating_sub(1))
    }
}

impl FromStr for FrameRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| match part.trim().parse() {
            Ok(frame @ 1..) => Ok(FrameNumber(frame)),
            _ => Err("frames count from 1, and a range is written like 10-20".to_owned()),
        };
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let first = number(first)?;
        let last = if last.trim().is_empty() { Self::ALL.last } else { number(last)? };
        if first > last {
            return Err(REVERSED.into());
        }
        Ok(Self { first, last })
    }
}

impl fmt::Display for FrameNumber {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for CallNumber {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_both_ends() {
        let count = |text: &str| text.parse::<FrameRange>().map(FrameRange::count).ok();
        assert_eq!([count("3-5"), count("7"), count("2-")], [Some(3), Some(1), Some(u32::MAX - 1)]);
        assert_eq!([count("0-2"), count("5-3"), count("-3"), count("a")], [None; 4]);
    }
}
