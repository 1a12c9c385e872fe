//! The answer of a comparison, in one word.

use crate::canvas::{GREEN, INK, RED};
use plotters::style::RGBColor;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    Unchanged,
    Inconclusive,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
            Self::Inconclusive => "inconclusive",
        }
    }

    pub(crate) fn color(self) -> RGBColor {
        match self {
            Self::Regressed => RED,
            Self::Improved => GREEN,
            Self::Unchanged | Self::Inconclusive => INK,
        }
    }
}
