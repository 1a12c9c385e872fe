//! `vklap report`: one or more runs, as every file that people and tools read.

mod digging;
mod exports;
mod options;
mod picture;
mod run;
mod shaders;
mod side_by_side;
mod submits;
mod tables;
mod thumbnails;
mod timeline;

pub use options::{OptionError, Options};
pub use run::Run;
pub use side_by_side::SideBySide;

use crate::{
    breakdown::Breakdown,
    costs::Refined,
    document::Document,
    excerpt::Excerpt,
    measured::Compact,
    output::{Folder, WriteError},
    summary::{self, Account, Phased, Summary, Units, Worst},
};
use run::{Portraits, Shown};
use serde::Serialize;
use std::path::Path;
use tables::Depth;
use vklap_format::results::{Detailed, Results};

/// Its name, all of it, and the frames to report.
type File<'a> = (&'a str, &'a Results, Excerpt<'a>);

pub struct Report<'a> {
    runs: Vec<Run<'a>>,
    /// By run.
    refined: Vec<Refined<'a>>,
    breakdowns: Vec<Breakdown>,
    rest: Vec<(Worst, Account, Portraits)>,
    side_by_side: Option<SideBySide>,
}

impl<'a> Report<'a> {
    pub(crate) const FILES: [&'static str; 7] =
        ["report.svg", "summary.md", "index.html", "calls.csv", "summary.json", "benchmark.json", "timeline.json"];

    /// Each of `files` has the name of its results file. `window` is the number of frames in the moving average.
    pub fn new(files: &'a [(String, Results)], window: usize) -> Self {
        Self::whole(files.iter().map(|(name, results)| (name.as_str(), results, results.into())).collect(), window)
    }

    /// The same with the details of format 2.
    pub fn detailed(files: &'a [(String, Detailed)], window: usize) -> Self {
        Self::whole(files.iter().map(|(name, whole)| (name.as_str(), &whole.results, whole.into())).collect(), window)
    }

    /// The same of some frames, or in other units.
    pub fn with(files: &'a [(String, Detailed)], options: &Options) -> Result<Self, OptionError> {
        Self::chosen(files.iter().map(|(name, whole)| (name.as_str(), &whole.results, whole.into())), options)
    }

    /// The same in less memory. The laps in each [`Run::results`] then have no samples.
    pub fn compact(files: &'a [(String, Compact)], options: &Options) -> Result<Self, OptionError> {
        Self::chosen(files.iter().map(|(name, whole)| (name.as_str(), whole.without_samples(), whole.into())), options)
    }

    fn chosen(files: impl Iterator<Item = File<'a>>, options: &Options) -> Result<Self, OptionError> {
        let file = |(name, results, excerpt): File<'a>| {
            let Some(frames) = options.frames else { return Ok((name, results, excerpt)) };
            let (excerpt, measured) = (excerpt.within(frames), results.run.frames);
            let reason = match (excerpt.results.run.frames.count(), measured.count()) {
                (1.., _) => return Ok((name, results, excerpt)),
                (_, 0) => "--frames has nothing to choose from, since no frame was measured".into(),
                _ => {
                    format!("--frames has none of the measured frames, which are {}-{}", measured.first, measured.last)
                }
            };
            Err(OptionError { run: name.into(), reason })
        };
        Self::of(files.map(file).collect::<Result<_, _>>()?, options)
    }

    fn whole(files: Vec<File<'a>>, window: usize) -> Self {
        Self::of(files, &Options { window, ..Options::default() }).expect("only a chosen unit can be missing")
    }

    fn of(files: Vec<File<'a>>, options: &Options) -> Result<Self, OptionError> {
        let distinct = |names: &Vec<String>| names.iter().enumerate().all(|(at, name)| !names[..at].contains(name));
        let devices = files.iter().map(|(_, results, _)| results.run.device.name.clone()).collect();
        let stems = files.iter().map(|&(name, ..)| name.into()).collect();
        let numbered = || files.iter().enumerate().map(|(at, (name, ..))| format!("{name} ({})", at + 1)).collect();
        let names = [devices, stems].into_iter().find(distinct).unwrap_or_else(numbered);
        let (mut runs, mut refined, mut breakdowns, mut rest) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (name, (file, results, excerpt)) in names.into_iter().zip(files) {
            let (phased, window) = (Phased::new(excerpt), options.window);
            let is_part = phased.whole.results.run.frames != results.run.frames;
            let read = phased.read(|whole, focus| {
                let units = Units::find(whole, &phased.course, options.unit.as_ref(), window)?;
                let summary = || Summary::of(whole, focus, &phased.course, units, window);
                let ((summary, account), (breakdown, worst)) =
                    rayon::join(summary, || rayon::join(|| Breakdown::of(focus), || Worst::new(whole)));
                let (calls, passes) = (account.calls(&summary.calls), account.passes(&summary.passes));
                let pictured = options.pictures.then(|| thumbnails::all(focus, &breakdown, calls, passes));
                let shaders = shaders::costs(whole, calls, if is_part { &[] } else { &summary.calls });
                Ok((
                    summary,
                    account,
                    breakdown,
                    worst,
                    Portraits { shaders, thumbnails: pictured.unwrap_or_default() },
                ))
            });
            let (mut summary, account, breakdown, worst, portraits) =
                read.map_err(|reason| OptionError { run: file.into(), reason })?;
            // Without timed calls, only the count over all measured frames is known.
            if is_part && summary.calls.is_empty() {
                summary.executed.clear();
            }
            runs.push(Run { name, results, summary });
            refined.push(phased.whole);
            breakdowns.push(breakdown);
            rest.push((worst, account, portraits));
        }
        let mut report = Self { runs, refined, breakdowns, rest, side_by_side: None };
        report.side_by_side = (report.runs.len() > 1).then(|| SideBySide::new(&report.shown()));
        Ok(report)
    }

    pub fn runs(&self) -> &[Run<'a>] {
        &self.runs
    }

    /// By run.
    pub fn breakdowns(&self) -> &[Breakdown] {
        &self.breakdowns
    }

    /// Like ` in frames 27-48`, or nothing where the report describes the whole of that run.
    pub(crate) fn in_focus(&self, run: usize) -> String {
        self.rest[run].1.in_focus()
    }

    fn shown(&self) -> Vec<Shown<'_>> {
        let all = self.runs.iter().zip(&self.refined).zip(&self.breakdowns).zip(&self.rest);
        all.map(|(((Run { name, summary, .. }, refined), breakdown), (worst, account, portraits))| Shown {
            portraits,
            account,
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
        struct JsonRun<'a, S, H> {
            #[serde(flatten)]
            summary: S,
            hitches: H,
            breakdown: &'a Breakdown,
            #[serde(flatten)]
            account: &'a Account,
            #[serde(flatten)]
            portraits: &'a Portraits,
        }
        #[derive(Serialize)]
        struct Json<'a, R> {
            runs: Vec<R>,
            #[serde(skip_serializing_if = "Option::is_none")]
            side_by_side: &'a Option<SideBySide>,
        }
        let folder = &Folder::create(folder)?;
        let [picture, markdown, page, calls, json, benchmark, events] = Self::FILES;
        let pictures = || {
            let svg = picture::report(&self.shown(), self.side_by_side.as_ref());
            folder.text(picture, &svg)?;
            folder.text(markdown, &self.document(Depth::Markdown, None).markdown())?;
            folder.text(page, &self.document(Depth::Page, Some(svg)).html(json))?;
            folder.stream(calls, |file| exports::calls_csv(&self.runs, file))
        };
        let data = || {
            let runs = self
                .shown()
                .into_iter()
                .map(|Shown { summary, breakdown, worst, account, portraits, .. }| JsonRun {
                    portraits,
                    summary: worst.within(summary),
                    hitches: summary::placed(&summary.hitches, &account.hitches),
                    breakdown,
                    account,
                })
                .collect();
            folder.json(json, &Json { runs, side_by_side: &self.side_by_side })?;
            folder.stream(benchmark, |file| exports::benchmark(&self.shown(), file))?;
            folder.stream(events, |file| timeline::write(&self.shown(), file))
        };
        let (pictures, data) = rayon::join(pictures, data);
        pictures.and(data)
    }
}
