//! The ways in which a user names some frames.

use crate::{FrameRange, units::REVERSED};
use std::{fmt, num::NonZeroU32, str::FromStr, time::Duration};

const FORMS: &str =
    "frames count from 1, and are chosen like 10-20, 90s-92s, last, last:10, last:2s, mark, worst, typical or steady";

/// What only a replay can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    Worst,
    Typical,
    /// The phase that a report would describe.
    Steady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameChoice {
    Numbers(FrameRange),
    /// Those that were being recorded at these times, counted from the program's first Vulkan call.
    Times {
        from: Duration,
        to: Option<Duration>,
    },
    Last(NonZeroU32),
    LastTime(Duration),
    /// The frame with that mark, counted from 1, or with the last.
    Mark(Option<NonZeroU32>),
    Measured(Pick),
}

/// A bare number is one of seconds.
fn time(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let unit = if text.ends_with(char::is_alphabetic) { "" } else { "s" };
    humantime::parse_duration(&format!("{text}{unit}")).map_err(|_| FORMS.into())
}

impl FromStr for FrameChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Documents and chat programs turn a hyphen between numbers into a dash.
        let text = text.trim().to_lowercase().replace(['–', '—', '−'], "-");
        let has_unit = text.ends_with(char::is_alphabetic);
        let count = |text: &str| text.trim().parse().map_err(|_| FORMS.to_owned());
        Ok(match (text.split_once(':'), &*text) {
            (None, "worst") => Self::Measured(Pick::Worst),
            (None, "typical") => Self::Measured(Pick::Typical),
            (None, "steady") => Self::Measured(Pick::Steady),
            (None, "last") => Self::Last(NonZeroU32::MIN),
            (None, "mark") => Self::Mark(None),
            (Some(("last", length)), _) if has_unit => Self::LastTime(time(length)?),
            (Some(("last", length)), _) => Self::Last(count(length)?),
            (Some(("mark", number)), _) => Self::Mark(Some(count(number)?)),
            (None, _) if text.contains(char::is_alphabetic) => {
                let (from, to) = text.split_once('-').unwrap_or((&text, &text));
                let (from, to) = (time(from)?, (!to.trim().is_empty()).then(|| time(to)).transpose()?);
                if to.is_some_and(|to| to < from) {
                    return Err(REVERSED.into());
                }
                Self::Times { from, to }
            }
            _ => Self::Numbers(text.parse().map_err(|error| if error == REVERSED { error } else { FORMS.into() })?),
        })
    }
}

impl fmt::Display for FrameChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let seconds = |time: Duration| format!("{}s", time.as_secs_f64());
        match *self {
            Self::Numbers(range) => range.fmt(f),
            Self::Times { from, to } => write!(f, "{}-{}", seconds(from), to.map(seconds).unwrap_or_default()),
            Self::Last(count) => write!(f, "last:{count}"),
            Self::LastTime(length) => write!(f, "last:{}", seconds(length)),
            Self::Mark(None) => f.write_str("mark"),
            Self::Mark(Some(number)) => write!(f, "mark:{number}"),
            Self::Measured(Pick::Worst) => f.write_str("worst"),
            Self::Measured(Pick::Typical) => f.write_str("typical"),
            Self::Measured(Pick::Steady) => f.write_str("steady"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_read_as_people_type_it_and_written_so_that_it_is_read_again() {
        let typed =
            ["3", " 3 – 5", "90-92.5s", "1m30s-", "250ms", "Last", "last: 10", "last:2s", "mark", "mark:2", "WORST"];
        let plain = [
            "3-3",
            "3-5",
            "90s-92.5s",
            "90s-",
            "0.25s-0.25s",
            "last:1",
            "last:10",
            "last:2s",
            "mark",
            "mark:2",
            "worst",
        ];
        for (typed, plain) in typed.into_iter().zip(plain) {
            let choice: FrameChoice = typed.parse().unwrap();
            assert_eq!((&*choice.to_string(), plain.parse()), (plain, Ok(choice)));
        }
    }

    #[test]
    fn what_names_no_frames_is_refused_with_the_forms_or_the_fault() {
        for wrong in ["", "0-2", "-3", "1.5", "last:0", "last:", "mark:0", "best", "5x", "first:3"] {
            assert_eq!(wrong.parse::<FrameChoice>(), Err(FORMS.into()), "{wrong}");
        }
        for reversed in ["5-3", "5s-3s"] {
            assert_eq!(reversed.parse::<FrameChoice>(), Err(REVERSED.into()));
        }
    }
}
