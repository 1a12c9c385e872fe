//! About what each site costs, which is enough to choose the costliest.

use vklap_format::results::{Sample, SiteId};

/// By site: the sum of its samples in nanoseconds, and their number.
#[derive(Clone, Default)]
pub struct Tally(Vec<(f64, u64)>);

impl Tally {
    pub fn add(&mut self, samples: &[Sample]) {
        for Sample { site, duration, .. } in samples {
            self.0.resize(self.0.len().max(site.index() + 1), (0.0, 0));
            let (total, count) = &mut self.0[site.index()];
            (*total, *count) = (*total + duration.0 as f64, *count + 1);
        }
    }

    pub fn totals(&self) -> impl Iterator<Item = (SiteId, f64)> {
        (0..).map(SiteId).zip(&self.0).filter(|(_, (_, count))| *count > 0).map(|(site, &(total, _))| (site, total))
    }

    /// None for a site without samples.
    pub fn mean(&self, site: SiteId) -> Option<f64> {
        self.0.get(site.index()).filter(|(_, count)| *count > 0).map(|&(total, count)| total / count as f64)
    }
}
