//! The rows of a suite, as `suite.json` and as people read them.

use super::{Identity, LabError, Row, Shard, Status, junit, picture};
use crate::{
    document::{Cell, Document, Table},
    output::{Folder, SCHEMA, WriteError},
    text::{counted, shortened},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

const FILE: &str = "suite.json";
/// Rows in Markdown, which CI systems limit in size.
const MOST_ROWS: usize = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Overview {
    pub shard: Option<Shard>,
    /// Every job of the lab, whichever shard runs it.
    pub jobs: Vec<Identity>,
    pub rows: Vec<Row>,
}

impl Overview {
    pub fn read(folder: &Path) -> Result<Self, LabError> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let path = folder.join(FILE);
        let error = |reason| LabError { path: path.clone(), line: None, reason };
        let damaged = |cause| error(format!("is damaged: {cause}"));
        let bytes = fs::read(&path).map_err(|cause| error(format!("cannot be read: {cause}")))?;
        if serde_json::from_slice::<Version>(&bytes).map_err(damaged)?.schema > SCHEMA {
            return Err(error("needs a newer vklap".into()));
        }
        let overview: Self = serde_json::from_slice(&bytes).map_err(damaged)?;
        let mut identities = overview.jobs.iter().chain(overview.rows.iter().map(|row| &row.identity));
        match identities.find(|id| !Identity::is_file_name(&id.stem) || !Identity::is_file_name(&id.name)) {
            Some(identity) => Err(error(format!("is damaged: {:?} is no file name", identity.stem))),
            None => Ok(overview),
        }
    }

    /// Only `suite.json`, and at once, so that an interruption leaves the old one or the new.
    pub fn save(&self, folder: &Path) -> Result<(), WriteError> {
        Folder::create(folder)?.json(FILE, self)
    }

    /// A job of its shard that has no row shows as missing, so that no suite passes before it has ended.
    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        self.save(folder)?;
        self.completed().show(&Folder::create(folder)?)
    }

    /// With a row for each job of its shard.
    pub fn completed(&self) -> Self {
        let judged = BTreeSet::from_iter(self.rows.iter().map(|row| row.identity.job()));
        let own = self.jobs.iter().enumerate().filter(|&(index, _)| self.shard.is_none_or(|shard| shard.holds(index)));
        let unjudged = own.filter(|(_, job)| !judged.contains(&job.job())).map(|(_, job)| Row::unjudged(job));
        Self { shard: self.shard, jobs: self.jobs.clone(), rows: self.rows.iter().cloned().chain(unjudged).collect() }
    }

    fn show(&self, folder: &Folder) -> Result<(), WriteError> {
        let svg = picture::overview(&self.title(), &self.rows, &self.faults());
        folder.text("junit.xml", &junit::xml(&self.rows))?;
        folder.text("report.svg", &svg)?;
        folder.text("summary.md", &self.document(None).markdown())?;
        folder.text("index.html", &self.document(Some(svg)).html(FILE))
    }

    pub fn terminal(&self) -> String {
        self.document(None).terminal()
    }

    /// That of the worst row.
    pub fn exit(&self) -> u8 {
        self.rows.iter().map(|row| row.exit).max().unwrap_or(0)
    }

    pub fn title(&self) -> String {
        let mut counts = BTreeMap::<Status, usize>::new();
        self.rows.iter().for_each(|row| *counts.entry(row.status).or_default() += 1);
        let counts: String = counts.iter().map(|(status, count)| format!(", {count} {}", status.name())).collect();
        let shard = self.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
        format!("Suite{shard}: {}{counts}", counted(self.rows.len(), "replay"))
    }

    fn notes<'a>(&'a self, of: impl Fn(&'a Row) -> Vec<&'a str>) -> Vec<String> {
        let notes =
            |row: &'a Row| of(row).into_iter().map(|note| format!("{}: {}", row.identity.stem, shortened(note, 600)));
        self.rows.iter().flat_map(notes).take(MOST_ROWS).collect()
    }

    /// Every fault of every row, under the row's name.
    pub fn faults(&self) -> Vec<String> {
        self.notes(Row::faults)
    }

    fn document(&self, picture: Option<String>) -> Document {
        let (mut document, limit) =
            (Document::new(self.title()), if picture.is_some() { usize::MAX } else { MOST_ROWS });
        let columns = ["Trace", "Status", "Device", "Frame", "p95", "Change", "Verdict", "Budgets kept"];
        let table = Table::new(&columns, &self.rows, limit, |row| {
            let kept = row.budgets.iter().filter(|budget| budget.kept).count();
            let verdict = row.verdict.map(|verdict| verdict.name()).or(row.comparison.as_ref().map(|_| "no baseline"));
            vec![
                row.identity.stem.as_str().into(),
                row.status.name().into(),
                row.ran_on.as_deref().or(row.identity.device.as_deref()).map(Cell::from).into(),
                row.frame_median_ns.map(Cell::time).into(),
                row.frame_p95_ns.map(Cell::time).into(),
                row.frame_change.map(Cell::change).into(),
                verdict.map(Cell::from).into(),
                (!row.budgets.is_empty()).then(|| Cell::Text(format!("{kept} of {}", row.budgets.len()))).into(),
            ]
        });
        picture.into_iter().for_each(|svg| document.picture(svg));
        document.table("Traces", table);
        let links = |row: &Row| {
            let Identity { stem, .. } = &row.identity;
            let report = row.ran_on.as_ref().map(|_| (stem.clone(), row.identity.link("index.html")));
            let changes =
                row.verdict.map(|_| (format!("{stem} against the baseline"), row.identity.link("compare.svg")));
            report.into_iter().chain(changes)
        };
        document.links(self.rows.iter().flat_map(links).collect());
        document.list("Faults", self.faults());
        document.list("Warnings", self.notes(|row| row.warnings.iter().map(String::as_str).collect()));
        document
    }
}
