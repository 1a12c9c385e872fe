//! A comparison with all that results of format 2 add to it.

use super::{change::Change, comparison::Comparison, context::Context, picture, scope};
use crate::{
    excerpt::Excerpt,
    measured::Compact,
    output::{Folder, WriteError},
    text::shortened,
};
use serde::Serialize;
use std::path::Path;
use vklap_format::{FrameRange, results::Detailed};

/// In percent.
pub const DEFAULT_THRESHOLD: f64 = 5.0;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// In percent.
    pub threshold: f64,
    /// Only these of the measured frames. None for the phase that matters in each run.
    pub frames: Option<FrameRange>,
}

impl Options {
    pub fn new(threshold: f64) -> Self {
        Self { threshold, frames: None }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(DEFAULT_THRESHOLD)
    }
}

/// The runs have no frames to set against each other.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoFrames(String);

fn chosen<'a>(role: &'static str, whole: Excerpt<'a>, frames: Option<FrameRange>) -> Result<Excerpt<'a>, NoFrames> {
    let (Some(frames), run) = (frames, &whole.results.run) else { return Ok(whole) };
    let (trace, measured) = (shortened(&run.trace.file, 80), run.frames);
    let excerpt = Some(whole.within(frames)).filter(|within| within.results.run.frames.count() > 0);
    excerpt.ok_or_else(|| {
        NoFrames(format!("the {role} run, of {trace}, measured frames {measured}, and so none of the chosen ones"))
    })
}

/// Serialised, it is `compare.json`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The sum of all measured frames, or of the chosen ones.
    pub total: Option<Change>,
    #[serde(flatten)]
    context: Context,
}

impl Assessment {
    pub fn new(base: &Detailed, new: &Detailed, options: &Options) -> Result<Self, NoFrames> {
        Self::of(base.into(), new.into(), options)
    }

    /// The same in less memory.
    pub fn compact(base: &Compact, new: &Compact, options: &Options) -> Result<Self, NoFrames> {
        Self::of(base.into(), new.into(), options)
    }

    fn of(base: Excerpt, new: Excerpt, options: &Options) -> Result<Self, NoFrames> {
        let measured = [&base, &new].map(|run| run.results.run.frames);
        let shared = scope::shared_by_cut([&base.results, &new.results]);
        let runs = [chosen("base", base, options.frames)?, chosen("new", new, options.frames)?];
        if shared.is_some_and(|shared| shared.count() == 0) && measured.iter().all(|frames| frames.count() > 0) {
            let [base, new] = measured;
            return Err(NoFrames(format!(
                "a trace was cut short, and the runs have no frame in common: the base has {base}, and the new run {new}"
            )));
        }
        let (comparison, context) = Comparison::in_context(runs, options.threshold, options.frames.and(Some(measured)));
        Ok(Self { comparison, total: context.total.clone(), context })
    }

    /// Whether the program's submissions differ, so that the total says more than a frame does.
    pub fn leads_with_total(&self) -> bool {
        self.context.unit.pick(false, true)
    }

    /// What the frame or the total did, and the verdict's reason.
    pub fn headline(&self) -> String {
        self.comparison.presentation(Some(&self.context)).headline
    }

    pub fn terminal(&self) -> String {
        self.comparison.presentation(Some(&self.context)).document(false).terminal()
    }

    /// Writes [`Comparison::FILES`].
    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        let (folder, shown) = (Folder::create(folder)?, self.comparison.presentation(Some(&self.context)));
        let [json, markdown, svg] = Comparison::FILES;
        folder.json(json, self)?;
        folder.text(markdown, &shown.document(true).markdown())?;
        folder.text(svg, &picture::draw(&shown))
    }
}
