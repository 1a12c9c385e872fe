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
    document::Document,
    output::{Folder, WriteError},
    summary::Summary,
};
use serde::Serialize;
use std::path::Path;
use tables::Depth;
use vklap_format::results::Results;

pub struct Report<'a> {
    runs: Vec<Run<'a>>,
    side_by_side: Option<SideBySide>,
}

impl<'a> Report<'a> {
    /// Each of `files` has the name of its results file. `window` is the number of frames in the moving average.
    pub fn new(files: &'a [(String, Results)], window: usize) -> Self {
        let distinct = |names: &Vec<String>| names.iter().enumerate().all(|(at, name)| !names[..at].contains(name));
        let devices = files.iter().map(|(_, results)| results.run.device.name.clone()).collect();
        let stems = files.iter().map(|(name, _)| name.clone()).collect();
        let numbered = || files.iter().enumerate().map(|(at, (name, _))| format!("{name} ({})", at + 1)).collect();
        let names = [devices, stems].into_iter().find(distinct).unwrap_or_else(numbered);
        let run = |(name, (_, results)): (String, &'a (String, Results))| Run {
            summary: Summary::new(results, window),
            name,
            results,
        };
        let runs: Vec<_> = names.into_iter().zip(files).map(run).collect();
        Self { side_by_side: (runs.len() > 1).then(|| SideBySide::new(&runs)), runs }
    }

    pub fn runs(&self) -> &[Run<'a>] {
        &self.runs
    }

    fn document(&self, depth: Depth, picture: Option<String>) -> Document {
        tables::document(&self.runs, self.side_by_side.as_ref(), depth, picture)
    }

    pub fn terminal(&self) -> String {
        self.document(Depth::Terminal, None).terminal()
    }

    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        #[derive(Serialize)]
        struct Json<'a> {
            runs: Vec<&'a Summary>,
            #[serde(skip_serializing_if = "Option::is_none")]
            side_by_side: &'a Option<SideBySide>,
        }
        let folder = &Folder::create(folder)?;
        let pictures = || {
            let svg = picture::report(&self.runs, self.side_by_side.as_ref());
            folder.text("report.svg", &svg)?;
            folder.text("summary.md", &self.document(Depth::Markdown, None).markdown())?;
            folder.text("index.html", &self.document(Depth::Page, Some(svg)).html())?;
            folder.stream("calls.csv", |file| exports::calls_csv(&self.runs, file))
        };
        let data = || {
            let runs = self.runs.iter().map(|run| &run.summary).collect();
            folder.json("summary.json", &Json { runs, side_by_side: &self.side_by_side })?;
            folder.stream("benchmark.json", |file| exports::benchmark(&self.runs, file))?;
            folder.stream("timeline.json", |file| timeline::write(&self.runs, file))
        };
        let (pictures, data) = rayon::join(pictures, data);
        pictures.and(data)
    }
}
