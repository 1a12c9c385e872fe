//! `vklap why`: what bounds the costliest rows of a frame, and the most that mending each could save.
//!
//! - `question`: which rows are examined, and in which frame.
//! - `saving`: what an experiment saved. `draws`, `other_work`: what follows from that, or from a call's size.
//! - `answer`: the result. `picture`: that, drawn.

mod answer;
mod draws;
mod other_work;
mod picture;
mod question;
mod saving;
#[cfg(test)]
mod tests;

pub use answer::{Answer, BoundBy, PartCost, Tried};

use crate::{
    breakdown::Breakdown,
    document::{Cell, Document, Table},
    excerpt::Excerpt,
    measured::Compact,
    output::{Folder, WriteError},
    summary::Phased,
    text::{self, nanos, percent},
};
use question::Question;
use serde::Serialize;
use std::path::Path;
use vklap_format::{
    experiments::{DeviceLimits, Examined, Subject},
    results::Detailed,
};

/// The rows of a run that are worth examining.
pub struct Questions {
    title: String,
    all: Vec<Question>,
}

/// Serialised, it is `why.json`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Why {
    #[serde(skip)]
    title: String,
    /// Costliest first.
    pub rows: Vec<Answer>,
}

impl Questions {
    pub fn new(whole: &Detailed) -> Self {
        Self::of(whole.into())
    }

    /// The same in less memory.
    pub fn compact(whole: &Compact) -> Self {
        Self::of(whole.into())
    }

    fn of(whole: Excerpt) -> Self {
        let run = &whole.results.run;
        Self {
            title: format!("{} on {}", text::shortened(&run.trace.file, 60), text::shortened(&run.device.name, 80)),
            all: Phased::new(whole).read(|_, focus| Question::all(focus, &Breakdown::of(focus))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// What a replay is to examine.
    pub fn subjects(&self) -> Vec<Subject> {
        self.all.iter().filter_map(|question| question.subject.clone()).collect()
    }

    /// `examined` has what came of each of the [subjects](Self::subjects).
    pub fn answer(self, examined: &[Examined], limits: &DeviceLimits) -> Why {
        let (mut examined, nothing) = (examined.iter(), Examined::default());
        let answer = |question: Question| {
            let found = question.subject.as_ref().and_then(|_| examined.next()).unwrap_or(&nothing);
            let answer = Answer::new(&question);
            match found.calls {
                0 => other_work::explain(answer, &question, found, limits),
                _ => draws::explain(answer, &question, found),
            }
        };
        Why { title: self.title, rows: self.all.into_iter().map(answer).collect() }
    }
}

impl Why {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("What bounds {}", self.title));
        for row in &self.rows {
            document.heading(format!("{}: {} ({})", row.title(), nanos(row.per_frame_ns), percent(row.share)));
            document.paragraph(&row.sentence);
            let experiments = Table::new(&["Experiment", "Saves", "95%"], &row.experiments, usize::MAX, |tried| {
                let interval =
                    tried.ci95_ns.map(|ends| Cell::Text(ends.map(|end| text::time(end as f64)).join(" to ")));
                vec![tried.name.into(), Cell::Number(text::time(tried.saved_ns as f64), 0.0), interval.into()]
            });
            document.table("", experiments);
            document.list("", row.notes.clone());
        }
        document
    }

    pub fn terminal(&self) -> String {
        self.document().terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let folder = Folder::create(folder)?;
        folder.text("why.svg", &picture::draw(&self.title, &self.rows))?;
        folder.text("why.md", &self.document().markdown())?;
        folder.json("why.json", self)
    }
}
