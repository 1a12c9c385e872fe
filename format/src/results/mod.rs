//! The `.laps` file: what one replay measured.
//!
//! The replayer streams [`Entry`] values through a [`ResultsWriter`]; [`Results::read`] gathers them. The encoding
//! is positional, so a released type never changes: new data goes into a new, last `Entry` variant.

mod file;
mod lap;
mod run;
mod site;

pub use file::{Entry, ResultsWriter};
pub use lap::*;
pub use run::*;
pub use site::*;

/// A whole results file. Every id in it has been checked to index its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub run: Run,
    /// False when the replay failed or the file was cut. The laps here are whole either way.
    pub complete: bool,
    /// Why the replay stopped early.
    pub failure: Option<String>,
    pub adjustments: Vec<Adjustment>,
    /// Indexed by [`PathId`]; the first is [`PathId::ROOT`]. A parent comes before its children.
    pub paths: Vec<LabelPath>,
    /// Indexed by [`PipelineId`].
    pub pipelines: Vec<Pipeline>,
    /// Indexed by [`SiteId`].
    pub sites: Vec<Site>,
    /// In the order they ran, without warm-up.
    pub laps: Vec<Lap>,
    /// Pipeline statistics from a lap of their own; empty where the device has none.
    pub counters: Vec<Counters>,
    /// The program's own calls as timed while recording, within the measured frames.
    pub recorded_calls: Vec<RecordedCall>,
}

impl Results {
    pub fn new(run: Run) -> Self {
        Self {
            run,
            complete: true,
            failure: None,
            adjustments: Vec::new(),
            paths: vec![LabelPath { parent: PathId::ROOT, label: String::new() }],
            pipelines: Vec::new(),
            sites: Vec::new(),
            laps: Vec::new(),
            counters: Vec::new(),
            recorded_calls: Vec::new(),
        }
    }

    /// The labels of `path`, outermost first.
    pub fn labels(&self, mut path: PathId) -> Vec<&str> {
        let mut labels = Vec::new();
        while path != PathId::ROOT {
            labels.push(self.paths[path.index()].label.as_str());
            path = self.paths[path.index()].parent;
        }
        labels.reverse();
        labels
    }
}
