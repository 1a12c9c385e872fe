//! Which rows are examined, and in which frame.

use crate::{
    breakdown::{Breakdown, Kind, Row},
    pick,
    summary::{CallCounters, Source},
};
use std::{cmp::Reverse, collections::BTreeMap};
use vklap_format::{
    CallNumber, FrameNumber, Pick,
    experiments::Subject,
    results::{CallRun, Size},
    schema::{Spelling, role::Work},
};

const MOST_ROWS: usize = 8;
/// Of all that was timed.
const LEAST_SHARE: f64 = 0.003;
/// A primitive with fewer fragments takes longer to set up than to fill.
const FEW_FRAGMENTS: f64 = 32.0;
/// Fewer primitives without fragments may be large ones that are hidden.
const MANY_PRIMITIVES: f64 = 1000.0;

pub struct Question {
    pub row: Row,
    /// None unless the row is calls.
    pub subject: Option<Subject>,
    /// Of the subject's first call.
    pub command: String,
    pub size: Size,
    /// Its draws have many primitives, with few fragments each.
    pub has_tiny_primitives: bool,
}

/// Those in the `typical` frame, if that has a fair part of them: each other frame is played up to anew.
fn runs<'a>(source: &'a Source, row: &Row, typical: FrameNumber) -> Vec<&'a CallRun> {
    let mut by_frame = BTreeMap::<_, Vec<_>>::new();
    row.sites
        .iter()
        .flat_map(|&site| source.runs.of(site))
        .for_each(|run| by_frame.entry(run.frame).or_default().push(run));
    let most = by_frame.values().map(Vec::len).max().unwrap_or(0);
    let fair = by_frame.into_iter().filter(|(_, runs)| runs.len() * 2 >= most);
    fair.min_by_key(|(frame, _)| (frame.0.abs_diff(typical.0), Reverse(*frame)))
        .map(|(_, runs)| runs)
        .unwrap_or_default()
}

impl Question {
    fn new(source: &Source, row: &Row, typical: FrameNumber) -> Self {
        let runs = if row.kind == Kind::Calls { runs(source, row, typical) } else { Vec::new() };
        let calls: Vec<CallNumber> = runs.iter().map(|run| run.call).collect();
        let mut sites = row.sites.clone();
        sites.sort_unstable();
        let counters = source.results.counters.iter().filter(|sums| sites.binary_search(&sums.site).is_ok());
        let mean = |of: fn(CallCounters) -> u64| counters.clone().map(|sums| of(sums.into()) as f64).sum::<f64>();
        let (primitives, fragments) = (mean(|it| it.primitives), mean(|it| it.fragment_invocations));
        Self {
            row: row.clone(),
            subject: runs.first().map(|first| Subject::new(first.frame, calls)),
            command: runs
                .first()
                .map(|first| source.results.sites[first.site.index()].command.clone())
                .unwrap_or_default(),
            size: runs.first().map(|first| source.runs.size(first).clone()).unwrap_or_default(),
            has_tiny_primitives: primitives >= MANY_PRIMITIVES && fragments < primitives * FEW_FRAGMENTS,
        }
    }

    /// It is a copy, a blit, a resolve, a fill or a clear.
    pub fn moves_data(&self) -> bool {
        let work = Spelling::named(&self.command).and_then(|spelling| spelling.command().role().work());
        work.is_some_and(|work| matches!(work, Work::WriteImage | Work::WriteBuffer | Work::WriteAttachments))
    }

    pub fn all(source: &Source, breakdown: &Breakdown) -> Vec<Self> {
        let typical = pick::among(source.results, Pick::Typical).map_or(FrameNumber::NONE, |frames| frames.first);
        let rows = breakdown.with_twins_joined(source);
        let least = rows.iter().map(|row| row.share).sum::<f64>() * LEAST_SHARE;
        rows.iter()
            .filter(|row| row.share >= least)
            .take(MOST_ROWS)
            .map(|row| Self::new(source, row, typical))
            .collect()
    }
}
