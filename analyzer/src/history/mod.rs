//! `vklap history`: the results of many nights as a trend for each trace and label.

mod picture;
mod steps;
mod trend;

pub use trend::{Point, Step, Trend};

use crate::{
    document::{Cell, Document, Table},
    output::{Folder, WriteError},
    stats::median,
    summary::Summary,
    text::{counted, shortened},
};
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap, path::Path};
use vklap_format::Nanos;

/// The charts in `history.svg`. The page has them all.
const CHARTS: usize = 40;

/// Gathers runs, keeping only their medians.
#[derive(Default)]
pub struct Nights(BTreeMap<(String, String, Option<String>), Vec<Point>>);

impl Nights {
    /// `trace` names the trend, and `source` the results file.
    pub fn add(&mut self, trace: &str, source: &str, summary: &Summary) {
        let labels = summary.labels.iter().map(|label| (Some(label.path.clone()), &label.time));
        for (path, time) in [(None, &summary.frame)].into_iter().chain(labels).filter(|(_, time)| time.count > 0) {
            let (started_unix, driver) = (summary.started_unix, summary.driver.clone());
            let point = Point { started_unix, median_ns: time.median_ns, driver, source: source.into() };
            self.0.entry((trace.into(), summary.device.clone(), path)).or_default().push(point);
        }
    }
}

/// Serialised, it is `history.json`.
#[derive(Debug, Serialize)]
pub struct History {
    pub trends: Vec<Trend>,
}

impl History {
    /// `threshold` is the smallest step to mark, in percent.
    pub fn new(nights: Nights, threshold: f64) -> Self {
        let trend = |((trace, device, path), mut points): (_, Vec<Point>)| {
            points.sort_by_key(|point| point.started_unix);
            let times: Vec<_> = points.iter().map(|point| point.median_ns.0 as f64).collect();
            let edges = [vec![0], steps::find(&times, threshold / 100.0), vec![times.len()]].concat();
            let step = |edges: &[usize]| {
                let [before, after] = [0, 1].map(|side| median(times[edges[side]..edges[side + 1]].iter().copied()));
                let (index, before_ns, after_ns) = (edges[1], Nanos(before as u64), Nanos(after as u64));
                Step {
                    index,
                    started_unix: points[index].started_unix,
                    before_ns,
                    after_ns,
                    change: after / before.max(1.0) - 1.0,
                }
            };
            Trend { changes: edges.windows(3).map(step).collect(), trace, device, path, points }
        };
        Self { trends: nights.0.into_iter().map(trend).collect() }
    }

    pub fn title(&self) -> String {
        let changes = self.trends.iter().map(|trend| trend.changes.len()).sum();
        format!("History: {}, {}", counted(self.trends.len(), "trend"), counted(changes, "change"))
    }

    /// Latest first.
    pub fn notes(&self) -> Vec<String> {
        let mut steps: Vec<_> =
            self.trends.iter().flat_map(|trend| trend.changes.iter().map(move |step| (trend, step))).collect();
        steps.sort_by_key(|(_, step)| Reverse((step.started_unix, step.after_ns.0.abs_diff(step.before_ns.0))));
        steps.into_iter().map(|(trend, step)| trend.note(step)).collect()
    }

    fn document(&self, limit: usize) -> Document {
        let mut document = Document::new(self.title());
        document.list("Changes", self.notes().into_iter().take(limit).collect());
        let table = Table::new(
            &["Trace", "Device", "Label", "Runs", "First", "Latest", "Last change"],
            &self.trends,
            limit,
            |trend| {
                let [first, latest] =
                    [trend.points.first(), trend.points.last()].map(|p| p.map(|p| Cell::time(p.median_ns)).into());
                let (path, step) = (
                    trend.path.as_deref().unwrap_or("(frame)"),
                    trend.changes.last().map(|step| Cell::change(step.change)),
                );
                let runs = Cell::count(trend.points.len() as u64);
                vec![
                    trend.trace.as_str().into(),
                    trend.device.as_str().into(),
                    path.into(),
                    runs,
                    first,
                    latest,
                    step.into(),
                ]
            },
        );
        document.table("Trends", table);
        document
    }

    pub fn terminal(&self) -> String {
        self.document(CHARTS).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let folder = Folder::create(folder)?;
        folder.json("history.json", self)?;
        folder.text("history.md", &self.document(CHARTS).markdown())?;
        folder.text("history.svg", &picture::history(&self.title(), &self.notes(), &self.trends, CHARTS))?;
        let mut page = self.document(usize::MAX);
        for trends in self.trends.chunk_by(|a, b| (&a.trace, &a.device) == (&b.trace, &b.device)) {
            page.heading(format!("{} on {}", shortened(&trends[0].trace, 60), shortened(&trends[0].device, 80)));
            page.picture(picture::trends(trends));
        }
        folder.text("history.html", &page.html("history.json"))
    }
}
