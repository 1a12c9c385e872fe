//! A comparison in sentences and tables.

use super::{Blame, Change, Compared, Comparison, Verdict};
use crate::{
    document::{Cell, Document, Table},
    names::titled,
    text::{change, counted, percent, shortened, time},
};

const ROWS: usize = 15;

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Improved => "improved",
            Self::Unchanged => "unchanged",
            Self::Inconclusive => "inconclusive",
        }
    }
}

impl Comparison {
    pub fn title(&self) -> String {
        let [base, new] = [&self.base, &self.new].map(|run| shortened(&run.trace, 50));
        format!("Verdict: {} ({new} against {base})", self.verdict.name())
    }

    /// The verdict's reason.
    pub fn headline(&self) -> String {
        let first = |findings: &[Change], noun: &str| {
            let (first, count) = (&findings[0], counted(findings.len(), noun));
            format!("{count}, led by {}: {}, {} a frame.", first.title(), change(first.change), signed(first.lost_ns))
        };
        let threshold = percent(self.threshold);
        match self.verdict {
            Verdict::Regressed => first(&self.regressions, "regression"),
            Verdict::Improved => first(&self.improvements, "improvement"),
            Verdict::Unchanged => format!("Nothing changed by {threshold} or more."),
            Verdict::Inconclusive if self.frame.is_none() => "There is no GPU time to compare.".into(),
            Verdict::Inconclusive if self.detectable.is_none() => {
                "One lap shows no noise, so no change can be sure.".into()
            }
            Verdict::Inconclusive => {
                format!("No change is sure, but the laps are too noisy or too few to rule out one of {threshold}.")
            }
        }
    }

    /// What was compared, and how finely.
    pub fn setting(&self) -> Vec<String> {
        let run = |role: &str, run: &Compared| {
            let [trace, device, driver] = [&run.trace, &run.device, &run.driver].map(|text| shortened(text, 80));
            let (frames, laps) = (counted(run.frames as usize, "frame"), counted(run.laps, "lap"));
            format!("{role}: {trace} on {device} ({driver}), {frames}, {laps}.")
        };
        let mut lines = vec![run("Base", &self.base), run("New", &self.new)];
        lines.extend(self.detectable.map(|detectable| {
            let (threshold, detectable) = (percent(self.threshold), percent(detectable));
            format!("The threshold is {threshold}. The smallest change that this data could have shown is about {detectable}.")
        }));
        lines
    }
}

fn signed(nanos: i64) -> String {
    format!("{}{}", if nanos < 0 { "" } else { "+" }, time(nanos as f64))
}

impl Blame {
    pub fn note(&self) -> String {
        format!("{} ({})", titled(&self.path, &self.name), signed(self.lost_ns))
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

/// The terminal gets its warnings on standard error.
pub fn document(comparison: &Comparison, with_warnings: bool) -> Document {
    let mut document = Document::new(comparison.title());
    document.paragraph(comparison.headline());
    document.list("", comparison.setting());
    if with_warnings {
        document.warnings(&comparison.warnings);
    }
    document.table("Regressions", changes(&Vec::from_iter(&comparison.regressions)));
    let wider =
        comparison.regressions.iter().take(ROWS).filter(|found| found.calls.iter().any(|call| call.name != found.name));
    let blame = |found: &Change| {
        format!("In {}: {}", found.title(), found.calls.iter().map(Blame::note).collect::<Vec<_>>().join("; "))
    };
    document.list("Calls to blame", wider.map(blame).collect());
    document.table("Improvements", changes(&Vec::from_iter(&comparison.improvements)));
    for (heading, calls) in [("Added", &comparison.added), ("Removed", &comparison.removed)] {
        let row = |call: &Blame| {
            vec![call.path.as_str().into(), call.name.as_str().into(), Cell::Number(signed(call.lost_ns), 0.0)]
        };
        document.table(heading, Table::new(&["Label", "What", "Per frame"], calls, ROWS, row));
    }
    document.table(
        "The frame and its longest calls",
        changes(&Vec::from_iter(comparison.frame.iter().chain(&comparison.calls))),
    );
    document
}
