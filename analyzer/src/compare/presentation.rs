//! A comparison as people read it.

use super::{
    account::Account,
    change::{Blame, Change, Unit},
    shader_edits::ShaderEdit,
    verdict::Verdict,
};
use crate::{
    document::{Cell, Document, Table},
    text::change,
};

const ROWS: usize = 15;
/// Two or three noisy laps give bounds with dozens of digits. One past this says nothing.
pub const WIDEST: f64 = 1000.0;

/// What the terminal, the Markdown and the picture all show.
pub struct Presentation<'a> {
    pub verdict: Verdict,
    pub threshold: f64,
    pub title: String,
    pub headline: String,
    pub unit: Unit,
    /// What the program does differently.
    pub notes: Vec<String>,
    pub account: Option<&'a Account>,
    pub shader_edits: &'a [ShaderEdit],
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
    /// The terminal gets its warnings on standard error, and only the start of a shader's difference.
    pub fn document(&self, with_warnings: bool) -> Document {
        let mut document = Document::new(&self.title);
        document.paragraph(&self.headline);
        self.notes.iter().for_each(|note| document.paragraph(note));
        document.list("", self.setting.clone());
        if with_warnings {
            document.warnings(self.warnings);
        }
        document.table("Regressions", self.changes(&Vec::from_iter(self.regressions)));
        self.explanations().into_iter().for_each(|(heading, notes)| document.list(&heading, notes));
        let wider =
            self.regressions.iter().take(ROWS).filter(|found| found.calls.iter().any(|call| call.name != found.name));
        let blame = |found: &Change| {
            let calls: Vec<_> = found.calls.iter().map(|call| self.unit.note(call)).collect();
            let rest = found.calls.iter().map(|call| call.lost_ns).fold(found.lost_ns, i64::saturating_sub);
            format!("In {}: {}; the rest ({})", found.title(), calls.join("; "), self.unit.signed(rest))
        };
        document.list("Calls to blame", wider.map(blame).collect());
        document.table("Improvements", self.changes(&Vec::from_iter(self.improvements)));
        for (heading, calls) in [("Added", self.added), ("Removed", self.removed)] {
            let row =
                |call: &Blame| vec![call.path.as_str().into(), call.name.as_str().into(), self.lost(call.lost_ns)];
            document.table(heading, Table::new(&["Label", "What", self.lost_column()], calls, ROWS, row));
        }
        document.table(self.longest_heading(), self.changes(&self.longest));
        self.shader_edits.iter().for_each(|edit| edit.describe(&mut document, !with_warnings));
        document
    }

    /// Headings with their lines.
    pub fn explanations(&self) -> Vec<(String, Vec<String>)> {
        let lists = self.account.into_iter().flat_map(|account| {
            [(account.heading(self.unit), account.notes(self.unit)), ("Frames at fault".into(), account.frame_notes())]
        });
        lists.filter(|(_, notes)| !notes.is_empty()).collect()
    }

    pub fn longest_heading(&self) -> &'static str {
        self.unit.pick("The frame and its longest calls", "The total and its longest calls")
    }

    fn lost_column(&self) -> &'static str {
        self.unit.pick("Per frame", "In all")
    }

    fn lost(&self, lost_ns: i64) -> Cell {
        Cell::Number(self.unit.signed(lost_ns), 0.0)
    }

    fn changes(&self, changes: &[&Change]) -> Table {
        let columns = ["Label", "What", "Base", "New", "Change", "95% interval", self.lost_column(), "Note"];
        Table::new(&columns, changes, ROWS, |row| {
            let interval = row.ci95.map(|[low, high]| {
                Cell::Number(
                    if high < WIDEST {
                        format!("{} to {}", change(low), change(high))
                    } else {
                        format!("{} or more", change(low))
                    },
                    low,
                )
            });
            let (base, new) = (Cell::time(self.unit.time(row.base_ns)), Cell::time(self.unit.time(row.new_ns)));
            let (lost, note) = (self.lost(row.lost_ns), if row.shader_changed { "shader changed" } else { "" });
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
}
