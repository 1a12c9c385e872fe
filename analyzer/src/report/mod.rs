//! `vklap report`: one or more runs, as every file that people and tools read.

mod exports;
mod picture;
mod run;
mod side_by_side;
mod tables;
mod timeline;

pub use run::Run;
pub use side_by_side::SideBySide;

use crate::{
    breakdown::Breakdown,
    costs::Refined,
    document::Document,
    excerpt::Excerpt,
    output::{Folder, WriteError},
    summary::{Source, Summary, Worst},
};
use run::Shown;
use serde::Serialize;
use std::path::Path;
use tables::Depth;
use vklap_format::results::{Detailed, Results};

pub struct Report<'a> {
    runs: Vec<Run<'a>>,
    /// By run.
    refined: Vec<Refined<'a>>,
    breakdowns: Vec<Breakdown>,
    worst: Vec<Worst>,
    side_by_side: Option<SideBySide>,
}

impl<'a> Report<'a> {
    /// Each of `files` has the name of its results file. `window` is the number of frames in the moving average.
    pub fn new(files: &'a [(String, Results)], window: usize) -> Self {
        Self::of(files.iter().map(|(name, results)| (name.as_str(), results, results.into())).collect(), window)
    }

    /// The same with the details of format 2.
    pub fn detailed(files: &'a [(String, Detailed)], window: usize) -> Self {
        Self::of(files.iter().map(|(name, whole)| (name.as_str(), &whole.results, whole.into())).collect(), window)
    }

    fn of(files: Vec<(&str, &'a Results, Excerpt<'a>)>, window: usize) -> Self {
        let distinct = |names: &Vec<String>| names.iter().enumerate().all(|(at, name)| !names[..at].contains(name));
        let devices = files.iter().map(|(_, results, _)| results.run.device.name.clone()).collect();
        let stems = files.iter().map(|&(name, ..)| name.into()).collect();
        let numbered = || files.iter().enumerate().map(|(at, (name, ..))| format!("{name} ({})", at + 1)).collect();
        let names = [devices, stems].into_iter().find(distinct).unwrap_or_else(numbered);
        let (wholes, refined): (Vec<_>, Vec<_>) =
            files.into_iter().map(|(_, results, excerpt)| (results, Refined::new(excerpt))).unzip();
        let run = |((name, results), refined): ((String, &'a Results), &Refined)| {
            let source = Source::new(refined);
            let (summary, breakdown) = rayon::join(|| Summary::of(&source, window), || Breakdown::of(&source));
            (Run { name, results, summary }, (breakdown, Worst::new(&source)))
        };
        let (runs, (breakdowns, worst)): (Vec<_>, _) = names.into_iter().zip(wholes).zip(&refined).map(run).unzip();
        Self {
            side_by_side: (runs.len() > 1).then(|| SideBySide::new(&runs, &refined)),
            runs,
            refined,
            breakdowns,
            worst,
        }
    }

    pub fn runs(&self) -> &[Run<'a>] {
        &self.runs
    }

    /// By run.
    pub fn breakdowns(&self) -> &[Breakdown] {
        &self.breakdowns
    }

    fn shown(&self) -> Vec<Shown<'_>> {
        let all = self.runs.iter().zip(&self.refined).zip(&self.breakdowns).zip(&self.worst);
        all.map(|(((Run { name, summary, .. }, refined), breakdown), worst)| Shown {
            name,
            refined,
            summary,
            breakdown,
            worst,
        })
        .collect()
    }

    fn document(&self, depth: Depth, picture: Option<String>) -> Document {
        tables::document(&self.shown(), self.side_by_side.as_ref(), depth, picture)
    }

    pub fn terminal(&self) -> String {
        self.document(Depth::Terminal, None).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        #[derive(Serialize)]
        struct JsonRun<'a, S> {
            #[serde(flatten)]
            summary: S,
            breakdown: &'a Breakdown,
        }
        #[derive(Serialize)]
        struct Json<'a, S> {
            runs: Vec<JsonRun<'a, S>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            side_by_side: &'a Option<SideBySide>,
        }
        let folder = &Folder::create(folder)?;
        let pictures = || {
            let svg = picture::report(&self.shown(), self.side_by_side.as_ref());
            folder.text("report.svg", &svg)?;
            folder.text("summary.md", &self.document(Depth::Markdown, None).markdown())?;
            folder.text("index.html", &self.document(Depth::Page, Some(svg)).html())?;
            folder.stream("calls.csv", |file| exports::calls_csv(&self.runs, file))
        };
        let data = || {
            let runs = self
                .shown()
                .into_iter()
                .map(|Shown { summary, breakdown, worst, .. }| JsonRun { summary: worst.within(summary), breakdown })
                .collect();
            folder.json("summary.json", &Json { runs, side_by_side: &self.side_by_side })?;
            folder.stream("benchmark.json", |file| exports::benchmark(&self.runs, file))?;
            folder.stream("timeline.json", |file| timeline::write(&self.shown(), file))
        };
        let (pictures, data) = rayon::join(pictures, data);
        pictures.and(data)
    }
}
