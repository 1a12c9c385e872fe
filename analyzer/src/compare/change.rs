//! One change, and the calls to blame for it.

use super::change_test::Judgement;
use crate::{
    names::titled,
    text::{change, nanos, time},
};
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

/// Times are of one frame. `new_ns` is `base_ns` plus `lost_ns`, and `change` is their ratio less one.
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
        let [base, new] = [0.0, judgement.lost()].map(|lost| ((judgement.base + lost).round() as i64).max(1));
        Self {
            path: path.to_owned(),
            change: (new - base) as f64 / base as f64,
            kind,
            name,
            base_ns: Nanos(base as u64),
            new_ns: Nanos(new as u64),
            lost_ns: new - base,
            ci95: judgement.interval,
            detectable: judgement.detectable,
            shader_changed: false,
            calls: Vec::new(),
        }
    }

    pub(super) fn of_frame(judgement: &Judgement, by_total: bool) -> Self {
        Self::new(Kind::Frame, "", if by_total { "whole run" } else { "whole frame" }.into(), judgement)
    }

    pub(super) fn of_label(path: &str, judgement: &Judgement) -> Self {
        Self::new(
            Kind::Label,
            path,
            if path.is_empty() { "all calls" } else { "all under this label" }.into(),
            judgement,
        )
    }

    /// Like `from 8.00 ms to 10.0 ms (+25.0%)`.
    pub(super) fn course(&self) -> String {
        format!("from {} to {} ({})", nanos(self.base_ns), nanos(self.new_ns), change(self.change))
    }

    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}

pub fn signed(nanos: i64) -> String {
    format!("{}{}", if nanos < 0 { "" } else { "+" }, time(nanos as f64))
}

/// What times are shown for: a frame, or the whole run where its frames are mere submissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Frame,
    Total { frames: usize },
}

impl Unit {
    pub fn pick<T>(self, frame: T, total: T) -> T {
        if self == Self::Frame { frame } else { total }
    }

    pub fn scale(self) -> u64 {
        if let Self::Total { frames } = self { frames as u64 } else { 1 }
    }

    pub fn time(self, per_frame: Nanos) -> Nanos {
        Nanos(per_frame.0.saturating_mul(self.scale()))
    }

    pub fn signed(self, per_frame: i64) -> String {
        signed(per_frame.saturating_mul(self.scale() as i64))
    }

    /// Like `+1.20 ms a frame`.
    pub fn lost(self, per_frame: i64) -> String {
        format!("{} {}", self.signed(per_frame), self.pick("a frame", "in all"))
    }

    pub fn note(self, blame: &Blame) -> String {
        format!("{} ({})", titled(&blame.path, &blame.name), self.signed(blame.lost_ns))
    }
}

impl Blame {
    pub fn note(&self) -> String {
        Unit::Frame.note(self)
    }
}
