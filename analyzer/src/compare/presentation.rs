//! A comparison as people read it.

use super::{
    change::{Blame, Change, signed},
    verdict::Verdict,
};
use crate::{
    document::{Cell, Document, Table},
    text::change,
};

const ROWS: usize = 15;

/// What the terminal, the Markdown and the picture all show.
pub struct Presentation<'a> {
    pub verdict: Verdict,
    pub threshold: f64,
    pub title: String,
    pub headline: String,
    pub setting: Vec<String>,
    pub warnings: &'a [String],
    pub regressions: &'a [Change],
    pub improvements: &'a [Change],
    pub added: &'a [Blame],
    pub removed: &'a [Blame],
    /// The frame, then its calls.
    pub longest: Vec<&'a Change>,
}

impl Presentation<'_> {
    /// The terminal gets its warnings on standard error.
    pub fn document(&self, with_warnings: bool) -> Document {
        let mut document = Document::new(&self.title);
        document.paragraph(&self.headline);
        document.list("", self.setting.clone());
        if with_warnings {
            document.warnings(self.warnings);
        }
        document.table("Regressions", changes(&Vec::from_iter(self.regressions)));
        let wider =
            self.regressions.iter().take(ROWS).filter(|found| found.calls.iter().any(|call| call.name != found.name));
        let blame = |found: &Change| {
            format!("In {}: {}", found.title(), found.calls.iter().map(Blame::note).collect::<Vec<_>>().join("; "))
        };
        document.list("Calls to blame", wider.map(blame).collect());
        document.table("Improvements", changes(&Vec::from_iter(self.improvements)));
        for (heading, calls) in [("Added", self.added), ("Removed", self.removed)] {
            let row = |call: &Blame| {
                vec![call.path.as_str().into(), call.name.as_str().into(), Cell::Number(signed(call.lost_ns), 0.0)]
            };
            document.table(heading, Table::new(&["Label", "What", "Per frame"], calls, ROWS, row));
        }
        document.table("The frame and its longest calls", changes(&self.longest));
        document
    }
}

fn changes(changes: &[&Change]) -> Table {
    let columns = ["Label", "What", "Base", "New", "Change", "95% interval", "Per frame", "Note"];
    Table::new(&columns, changes, ROWS, |row| {
        let interval = row.ci95.map(|[low, high]| Cell::Number(format!("{} to {}", change(low), change(high)), low));
        let (base, new) = (Cell::time(row.base_ns), Cell::time(row.new_ns));
        let (lost, note) =
            (Cell::Number(signed(row.lost_ns), 0.0), if row.shader_changed { "shader changed" } else { "" });
        vec![
            row.path.as_str().into(),
            row.name.as_str().into(),
            base,
            new,
            Cell::change(row.change),
            interval.into(),
            lost,
            note.into(),
        ]
    })
}
