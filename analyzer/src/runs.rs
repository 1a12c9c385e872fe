//! Which call of the trace a site was in each frame, and how large.

use rayon::prelude::*;
use serde::Serialize;
use vklap_format::{
    CallNumber, FrameNumber,
    results::{CallRun, Details, SiteId, Size},
};

/// One execution, by the numbers that `vklap dump` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Whereabouts {
    pub frame: FrameNumber,
    /// None in results of format 1.
    pub call: Option<CallNumber>,
}

impl std::fmt::Display for Whereabouts {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "frame {}", self.frame)?;
        self.call.map_or(Ok(()), |call| write!(out, ", call {call}"))
    }
}

/// It knows nothing for results of format 1.
pub struct Runs<'a> {
    sizes: &'a [Size],
    /// By site, then by frame.
    sorted: Vec<CallRun>,
}

impl<'a> Runs<'a> {
    pub fn new(details: &'a Details) -> Self {
        let mut sorted = details.runs.clone();
        sorted.par_sort_by_key(|run| (run.site, run.frame));
        Self { sizes: &details.sizes, sorted }
    }

    /// In the order of their frames.
    pub fn of(&self, site: SiteId) -> &[CallRun] {
        let rest = &self.sorted[self.sorted.partition_point(|run| run.site < site)..];
        &rest[..rest.partition_point(|run| run.site == site)]
    }

    pub fn find(&self, site: SiteId, frame: FrameNumber) -> Option<&CallRun> {
        let at = self.sorted.binary_search_by_key(&(site, frame), |run| (run.site, run.frame)).ok()?;
        Some(&self.sorted[at])
    }

    pub fn size(&self, run: &CallRun) -> &'a Size {
        &self.sizes[run.size.index()]
    }

    /// Empty where it is not known: a site's own size is only that of its first frame.
    pub fn size_in(&self, site: SiteId, frame: FrameNumber) -> &'a str {
        self.find(site, frame).map_or("", |run| &self.size(run).text)
    }

    pub fn whereabouts(&self, site: SiteId, frame: FrameNumber) -> Whereabouts {
        Whereabouts { frame, call: self.find(site, frame).map(|run| run.call) }
    }
}
