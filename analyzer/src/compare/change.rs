//! One change, and the calls to blame for it.

use super::change_test::Judgement;
use crate::{names::titled, text::time};
use serde::Serialize;
use vklap_format::Nanos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A call, or all with one label path, command and pipeline.
    Call,
    Label,
    Frame,
    /// Calls that only the new run has. The change is that of the label or frame around them.
    Added,
}

/// Times are of one frame.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub path: String,
    /// New over base, less one, estimated lap by lap.
    pub change: f64,
    pub kind: Kind,
    pub name: String,
    pub base_ns: Nanos,
    pub new_ns: Nanos,
    /// Negative for time won.
    pub lost_ns: i64,
    pub ci95: Option<[f64; 2]>,
    /// The smallest change that would have been sure.
    pub detectable: Option<f64>,
    pub shader_changed: bool,
    /// Of a finding: the calls in it that changed most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Blame>,
}

/// Calls with the time that they add to a frame, or take from it.
#[derive(Clone, Debug, Serialize)]
pub struct Blame {
    pub id: String,
    pub path: String,
    pub name: String,
    pub lost_ns: i64,
}

impl Change {
    pub(super) fn new(kind: Kind, path: &str, name: String, judgement: &Judgement) -> Self {
        Self {
            path: path.to_owned(),
            change: judgement.change,
            kind,
            name,
            base_ns: Nanos(judgement.base.round() as u64),
            new_ns: Nanos(judgement.new.round() as u64),
            lost_ns: judgement.lost().round() as i64,
            ci95: judgement.interval,
            detectable: judgement.detectable,
            shader_changed: false,
            calls: Vec::new(),
        }
    }

    pub(super) fn of_frame(judgement: &Judgement) -> Self {
        Self::new(Kind::Frame, "", "whole frame".into(), judgement)
    }

    pub(super) fn of_label(path: &str, judgement: &Judgement) -> Self {
        Self::new(
            Kind::Label,
            path,
            if path.is_empty() { "all calls" } else { "all under this label" }.into(),
            judgement,
        )
    }

    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}

pub fn signed(nanos: i64) -> String {
    format!("{}{}", if nanos < 0 { "" } else { "+" }, time(nanos as f64))
}

impl Blame {
    pub fn note(&self) -> String {
        format!("{} ({})", titled(&self.path, &self.name), signed(self.lost_ns))
    }
}
