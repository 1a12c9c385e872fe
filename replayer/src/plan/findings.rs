//! What planning has to tell the user: what a device lacks, and what is done differently on it.

use crate::survey::CallPlace;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::results::Adjustment;

/// Something that a call needs and the device lacks. These sort in the order of the trace.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unmet {
    pub place: CallPlace,
    pub name: String,
    pub detail: String,
}

#[derive(Default)]
pub(super) struct Findings {
    unmet: Vec<Unmet>,
    /// By topic and opening words, the things that each adjustment lists.
    notes: BTreeMap<(&'static str, &'static str), BTreeSet<String>>,
}

impl Findings {
    pub fn lack(&mut self, place: CallPlace, name: impl ToString, detail: impl ToString) {
        self.unmet.push(Unmet { place, name: name.to_string(), detail: detail.to_string() });
    }

    /// Adds an item to the adjustment that starts with `opening`.
    pub fn note(&mut self, topic: &'static str, opening: &'static str, item: impl ToString) {
        self.notes.entry((topic, opening)).or_default().insert(item.to_string());
    }

    /// All that was found lacking since the last time.
    pub fn take_unmet(&mut self) -> Vec<Unmet> {
        std::mem::take(&mut self.unmet)
    }

    pub fn into_adjustments(self) -> impl Iterator<Item = Adjustment> {
        self.notes.into_iter().map(|((topic, opening), items)| Adjustment {
            topic: topic.into(),
            text: format!("{opening}: {}.", Vec::from_iter(items).join(", ")),
        })
    }
}
