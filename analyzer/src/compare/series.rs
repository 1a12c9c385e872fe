//! One run reduced to a number for each lap, for every call, every label and the frame.

use crate::{
    costs::PassCost,
    laps::{self, FramedLap},
    measured::Measured,
    stats::{Grouped, median, quantile, sum},
    summary::{LabelTimes, Source},
};
use std::collections::BTreeMap;
use vklap_format::{
    FrameNumber,
    results::{PathId, SiteId, SiteKind},
};

/// The fit takes out some of what a stamp's cost differs by between two replays.
const FITTED_READING: f64 = 0.5;

/// The nanoseconds that something takes in a frame, lap by lap.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// From the fastest execution: the least touched by whatever else uses the machine.
    pub best: Vec<f64>,
    /// From the median execution: steady under noise.
    pub typical: Vec<f64>,
    /// From the mean execution: shows what is slow in a few frames only.
    pub mean: Vec<f64>,
    /// In a frame.
    pub executions: f64,
    /// How many pairs of stamps it was read from in a frame. Calls that were fitted share theirs.
    pub readings: f64,
    /// How far the method of cuts may be off in every lap alike.
    pub blur: f64,
}

impl Series {
    /// The time in a whole lap, until [`Self::per_frame`]. None for what most laps lack.
    fn of(values: &mut [u64], lap_ends: &[usize]) -> Option<Self> {
        let (mut start, mut most, mut laps) = (0, 0, Vec::new());
        for &end in lap_ends {
            let (lap, count) = (&mut values[start..end], end - start);
            let mean = sum(lap.iter().copied()) as f64 / count as f64;
            laps.push((count > 0).then(|| [quantile(lap, 0.0), quantile(lap, 0.5), mean]));
            (start, most) = (end, most.max(count));
        }
        // A dropped sample must not read as time saved.
        let column = |part: usize| {
            let usual = median(laps.iter().flatten().map(|lap| lap[part]));
            laps.iter().map(|lap| lap.map_or(usual, |lap| lap[part]) * most as f64).collect()
        };
        let known = laps.iter().flatten().count() * 2 > laps.len();
        known.then(|| Self {
            best: column(0),
            typical: column(1),
            mean: column(2),
            executions: most as f64,
            readings: most as f64,
            blur: 0.0,
        })
    }

    /// The `wanted` frames in whole laps, and how many of them have work.
    pub fn of_frames(
        results: &Measured,
        laps: &[FramedLap],
        wanted: impl Fn(FrameNumber) -> bool,
    ) -> (Option<Self>, usize) {
        let times = |lap: &FramedLap| {
            lap.frame_times(results)
                .into_iter()
                .filter(|&(frame, _)| wanted(frame))
                .map(|(_, time)| (0, time))
                .collect()
        };
        let times: Vec<Vec<_>> = laps.iter().map(times).collect();
        (Grouped::from_pairs(1, &times).map(Self::of).remove(0), times.iter().map(Vec::len).max().unwrap_or(0))
    }

    pub fn per_frame(&mut self, frames: f64) {
        let laps = [&mut self.best, &mut self.typical, &mut self.mean].into_iter().flatten();
        laps.chain([&mut self.executions, &mut self.readings, &mut self.blur]).for_each(|value| *value /= frames);
    }

    pub fn add(&mut self, other: &Self) {
        for (sums, values) in
            [(&mut self.best, &other.best), (&mut self.typical, &other.typical), (&mut self.mean, &other.mean)]
        {
            sums.resize(sums.len().max(values.len()), 0.0);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        self.executions += other.executions;
        self.readings += other.readings;
        self.blur += other.blur;
    }

    /// For what is not the same from one execution to the next, so that only its sum can be compared.
    pub fn by_mean(self) -> Self {
        Self { best: self.mean.clone(), typical: self.mean.clone(), ..self }
    }

    /// One reading in each lap.
    pub fn of_totals(mean: Vec<f64>, readings: f64) -> Self {
        Self { mean, executions: readings, readings, ..Self::default() }.by_mean()
    }

    pub fn time(&self) -> f64 {
        median(self.mean.iter().copied())
    }
}

/// The finest thing that both runs timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Frames,
    Passes,
    Calls,
}

impl Detail {
    pub fn of(source: &Source) -> Self {
        match (source.calls.is_empty(), source.passes.is_empty()) {
            (false, _) => Self::Calls,
            (_, false) => Self::Passes,
            _ => Self::Frames,
        }
    }
}

pub struct Timings<'a> {
    pub source: &'a Source<'a>,
    /// Those with work.
    pub frames: usize,
    pub frame: Option<Series>,
    /// By site id: the calls, or the passes where those are the finest detail, and the overheads.
    sites: Vec<Option<Series>>,
    /// By site id: whether it was given the cost of its like, and so has none of its own to test.
    pub is_pooled: Vec<bool>,
    pub detail: Detail,
}

impl<'a> Timings<'a> {
    /// Its series are of whole laps until they are spread over frames.
    pub fn new(source: &'a Source<'a>, detail: Detail) -> Self {
        let results = source.results;
        let (frame, frames) = Series::of_frames(results, &source.bare, |_| true);
        let (laps, wanted): (&[_], fn(SiteKind) -> bool) = match detail {
            Detail::Calls => (&source.calls, |kind| laps::is_call(kind) || kind == SiteKind::Barrier),
            Detail::Passes => (&source.passes, |kind| kind == SiteKind::Pass),
            Detail::Frames => (&[], |_| false),
        };
        let all = laps::by_site(results, &laps.iter().map(|framed| framed.lap).collect::<Vec<_>>()).map(Series::of);
        let sites = all.into_iter().zip(results.sites).map(|(series, site)| series.filter(|_| wanted(site.kind)));
        let (mut sites, mut is_pooled): (Vec<_>, _) = (sites.collect(), vec![false; results.sites.len()]);
        for fitted in source.fitted.iter().filter(|_| detail == Detail::Calls) {
            for (at, series) in sites.iter_mut().enumerate().filter_map(|(at, series)| Some((at, series.as_mut()?))) {
                (series.readings, series.blur) = (fitted.stretches[at] * FITTED_READING, fitted.blurs[at]);
            }
            for site in fitted.units.iter().filter(|unit| unit.sites.len() > 1).flat_map(|unit| &unit.sites) {
                is_pooled[site.index()] = true;
                // Its single runs are shares of their stretches, and only their sum was measured.
                sites[site.index()] = sites[site.index()].take().map(Series::by_mean);
            }
            for PassCost { pass, by_lap, .. } in &fitted.passes {
                sites[pass.index()] = Some(Series::of_totals(by_lap.clone(), frames as f64));
            }
        }
        Self { source, frames, frame, sites, is_pooled, detail }
    }

    pub fn results(&self) -> &'a Measured<'a> {
        self.source.results
    }

    /// Whether a timed site is a barrier, or stands for the loads and stores of a pass.
    pub fn is_overhead(&self, site: SiteId) -> bool {
        self.detail == Detail::Calls && !laps::is_call(self.results().sites[site.index()].kind)
    }

    pub fn executions(&self, site: SiteId) -> f64 {
        self.sites[site.index()].as_ref().map_or(0.0, |series| series.executions)
    }

    pub fn timed(&self) -> impl Iterator<Item = SiteId> {
        (0..self.sites.len() as u32).map(SiteId).filter(|id| self.sites[id.index()].is_some())
    }

    pub fn sum(&self, sites: &[SiteId]) -> Series {
        let mut sum = Series::default();
        sites.iter().flat_map(|id| &self.sites[id.index()]).for_each(|series| sum.add(series));
        sum
    }

    pub fn per_frame(&mut self, sites: &[SiteId], frames: usize) {
        for id in sites {
            self.sites[id.index()].iter_mut().for_each(|series| series.per_frame(frames.max(1) as f64));
        }
    }

    /// Each label's inclusive time by its path. The empty path has the sum of all calls.
    pub fn labels(&self) -> BTreeMap<&'a str, Series> {
        let results = self.results();
        let mut by_id = vec![Series::default(); results.paths.len()];
        if self.detail == Detail::Passes {
            let regions = LabelTimes::of_regions(self.source).inclusive.map(Series::of);
            by_id.iter_mut().zip(regions).skip(1).for_each(|(label, region)| *label = region.unwrap_or_default());
            by_id.iter_mut().for_each(|label| label.per_frame(self.frames.max(1) as f64));
        } else {
            for (site, series) in results.sites.iter().zip(&self.sites).filter(|(site, _)| laps::is_call(site.kind)) {
                series.iter().for_each(|series| by_id[self.source.names.shown(site.path).index()].add(series));
            }
            for child in (1..by_id.len()).rev() {
                let (parents, rest) = by_id.split_at_mut(child);
                parents[results.paths[child].parent.index()].add(&rest[0]);
            }
        }
        let mut labels = BTreeMap::<_, Series>::new();
        for (id, series) in by_id.iter().enumerate().filter(|(_, series)| !series.mean.is_empty()) {
            labels.entry(self.source.names.path(PathId(id as u32))).or_default().add(series);
        }
        labels
    }
}
