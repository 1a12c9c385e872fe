//! What summaries, comparisons and pictures are made from.

use crate::{
    costs::{Fitted, Refined},
    laps::{self, FramedLap},
    measured::Measured,
    names::Names,
    runs::Runs,
    stats::Distribution,
};
use vklap_format::results::{Details, Level, SiteId};

/// The laps of a run, sorted by what each is good for.
pub struct Source<'a> {
    pub results: &'a Measured<'a>,
    pub details: &'a Details,
    pub runs: Runs<'a>,
    /// None unless the calls were measured by cuts.
    pub fitted: Option<&'a Fitted>,
    pub names: Names,
    pub bare: Vec<FramedLap<'a>>,
    pub passes: Vec<FramedLap<'a>>,
    pub calls: Vec<FramedLap<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(refined: &'a Refined) -> Self {
        let (results, fitted) = (&refined.results, refined.fitted.as_ref());
        let (names, calls) = rayon::join(
            || Names::new(results, &refined.details),
            || FramedLap::all(&laps::at(results, Level::times_calls)),
        );
        let bare = FramedLap::all(&laps::barest(results));
        Self {
            results,
            details: &refined.details,
            runs: Runs::new(&refined.details),
            fitted,
            names,
            bare,
            passes: FramedLap::all(&laps::at(results, |level| level == Level::Pass)),
            calls,
        }
    }

    /// `time` is of these calls, and its interval comes to hold the error of fitting them.
    pub fn doubted(&self, time: Distribution, sites: impl IntoIterator<Item = usize>) -> Distribution {
        let sites = sites.into_iter().map(|index| SiteId(index as u32));
        time.doubted(self.fitted.map_or(0.0, |fitted| fitted.doubt(sites)), self.calls.len())
    }
}
