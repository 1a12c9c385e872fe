//! What is said of one row.

use super::question::Question;
use crate::names::titled;
use serde::Serialize;
use vklap_format::{FrameNumber, Nanos};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BoundBy {
    Geometry,
    Fragments,
    Textures,
    #[serde(rename = "draw count")]
    DrawCount,
    Compute,
    Transfer,
    Mixed,
    Unknown,
}

/// An experiment, and the part of the row's time that it saved. A loss is negative.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tried {
    pub name: &'static str,
    pub saved_ns: i64,
    /// One round gives none.
    pub ci95_ns: Option<[i64; 2]>,
}

/// Some of the draws in a multi-draw, counted from 0.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PartCost {
    pub first: u32,
    pub last: u32,
    pub time_ns: i64,
    pub ci95_ns: Option<[i64; 2]>,
}

/// Its first fields are those of its [row](crate::breakdown::Row).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Answer {
    pub path: String,
    pub name: String,
    pub id: Option<String>,
    pub per_frame_ns: Nanos,
    pub share: f64,
    /// The one that was examined.
    pub frame: Option<FrameNumber>,
    /// What leaving its draws out saved there.
    pub examined_ns: Option<i64>,
    pub bound_by: BoundBy,
    /// The most that mending what bounds it could save in the mean frame.
    pub could_save_ns: Nanos,
    pub sentence: String,
    pub experiments: Vec<Tried>,
    pub parts: Vec<PartCost>,
    /// What was not tried, and what else is known.
    pub notes: Vec<String>,
}

impl Answer {
    /// One that knows nothing yet.
    pub(super) fn new(Question { row, subject, .. }: &Question) -> Self {
        Self {
            path: row.path.clone(),
            name: row.name.clone(),
            id: row.id.clone(),
            per_frame_ns: row.per_frame_ns,
            share: row.share,
            frame: subject.as_ref().map(|subject| subject.frame),
            examined_ns: None,
            bound_by: BoundBy::Unknown,
            could_save_ns: row.per_frame_ns,
            sentence: String::new(),
            experiments: Vec::new(),
            parts: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// `finding` begins the sentence, and `part` is how much of the row it is about.
    pub(super) fn conclude(self, bound_by: BoundBy, finding: &str, part: f64) -> Self {
        let could_save_ns = Nanos((self.per_frame_ns.0 as f64 * part.clamp(0.0, 1.0)).round() as u64);
        let sentence =
            format!("{finding}. Mending that could save at most {} a frame.", crate::text::nanos(could_save_ns));
        Self { bound_by, could_save_ns, sentence, ..self }
    }

    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}
