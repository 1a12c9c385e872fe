//! The fit for a whole run, and its samples with the fitted costs in them.

use super::{
    contexts::{self, CUT_DOUBT, Constants, FittedContext},
    latency,
    passes::{self, PassCost},
    stretches::{Context, Laps, Run},
};
use crate::{
    excerpt::Excerpt,
    measured::Measured,
    stats::{median, ratio},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use vklap_format::{
    Nanos,
    results::{Details, SiteId, cuts::Holds},
};

/// Like calls that were fitted together.
pub struct Unit {
    pub sites: Vec<SiteId>,
    /// The units of one context have the same.
    pub context: usize,
    /// It always lay with other units, so only their sum is known.
    pub is_inseparable: bool,
}

pub struct Fitted {
    /// A site that is in none was cut out.
    pub units: Vec<Unit>,
    pub passes: Vec<PassCost>,
    /// The runs of command buffers that have no call, barrier or pass: their frames and sites.
    pub idle_buffers: FxHashSet<Run>,
    /// By site: for how many stretches its runs in a lap stand, which is all of them if it was cut out.
    pub stretches: Vec<f64>,
    /// By site: the standard deviation of its total in a lap, beyond what shows from lap to lap. Those of several add up.
    pub doubts: Vec<f64>,
    /// By site: how far that total may move in a run of the same work. What cuts cost is wrong alike in both, so it
    /// counts for one deviation. The fit's error depends on which calls are neighbours, and counts for two.
    pub blurs: Vec<f64>,
    /// In a lap, and the median cost of one.
    pub cuts: f64,
    pub cut: Nanos,
    /// Stretches that something else disturbed, and whose calls got their fitted costs.
    pub outliers: usize,
}

impl Fitted {
    pub fn doubt(&self, sites: impl IntoIterator<Item = SiteId>) -> f64 {
        sites.into_iter().map(|site| self.doubts[site.index()]).sum()
    }
}

/// Results whose calls have their own costs, without those of measuring.
pub struct Refined<'a> {
    pub results: Measured<'a>,
    pub details: Cow<'a, Details>,
    /// None unless they were measured by cuts; then they are as they were.
    pub fitted: Option<Fitted>,
}

/// In a stretch of more calls than this, the fit takes a part of the doubt about its cuts for the constant.
const EDGE_CALLS: f64 = 16.0;

/// What a site has in a lap.
#[derive(Clone, Copy, Default)]
struct Part {
    runs: f64,
    stretches: f64,
    /// Standard deviations: for what its cuts cost, and for the fit.
    cut_doubt: f64,
    fit_doubt: f64,
}

impl Part {
    fn doubt(&self) -> f64 {
        self.cut_doubt.hypot(self.fit_doubt)
    }
}

fn parts_by_site(all: &Laps, constants: &Constants, fits: &[FittedContext]) -> Vec<Part> {
    let of_constants: FxHashMap<_, _> = fits.iter().map(|fit| (fit.context, fit.solution.constant_doubt)).collect();
    let (mut parts, laps) = (vec![Part::default(); all.results.sites.len()], all.laps.len() as f64);
    for (lap, stretch) in all.stretches() {
        let (calls, cut) =
            (stretch.members.len() as f64, constants.get(&Context::of(stretch)).map_or(0.0, |cut| cut[lap]));
        for (_, site, _) in all.members(lap, stretch) {
            let part = &mut parts[site.index()];
            (part.runs, part.stretches) = (part.runs + 1.0 / laps, part.stretches + 1.0 / (calls * laps));
            part.cut_doubt += cut * CUT_DOUBT * (EDGE_CALLS / calls).min(1.0) / (calls * laps);
            // A call that was cut out has its stretch's time less the constant.
            if stretch.kind.holds == Holds::Single {
                part.fit_doubt += of_constants[&Context::of(stretch)] / laps;
            }
        }
    }
    parts
}

/// By site: whether it was cut out in at least half its runs.
fn costly_sites(all: &Laps) -> Vec<bool> {
    let mut balance = vec![0i64; all.results.sites.len()];
    for (lap, stretch) in all.stretches() {
        all.members(lap, stretch)
            .for_each(|(_, site, known)| balance[site.index()] += if known.is_some() { 1 } else { -1 });
    }
    balance.into_iter().map(|balance| balance >= 0).collect()
}

fn idle_buffers(all: &Laps) -> FxHashSet<Run> {
    let mut idle: FxHashSet<_> = all.stretches().filter_map(|(_, stretch)| stretch.buffer).collect();
    for run in all
        .stretches()
        .filter(|(_, stretch)| stretch.kind.holds != Holds::Nothing)
        .filter_map(|(_, stretch)| stretch.buffer)
    {
        idle.remove(&run);
    }
    // Under `--only` a buffer may have work that no stretch shows.
    if all.results.run.method.only.is_empty() { idle } else { FxHashSet::default() }
}

impl<'a> Refined<'a> {
    pub fn new(excerpt: impl Into<Excerpt<'a>>) -> Self {
        let Excerpt { results: raw, details } = excerpt.into();
        let Some(all) = Laps::new(&raw) else { return Self { results: raw, details, fitted: None } };
        let (fits, is_costly, mut results) = (contexts::fit_all(&all), costly_sites(&all), raw.clone());
        let (constants, mut units, mut outliers) = (contexts::constants(&fits), Vec::new(), 0);
        let mut parts = parts_by_site(&all, &constants, &fits);
        for (number, lap) in all.laps.iter().enumerate() {
            let share_out =
                |samples: &mut Vec<_>| fits.iter().for_each(|fit| contexts::share_out(&all, fit, number, samples));
            results.laps[lap.index].samples.change(share_out);
        }
        for (context, fit) in fits.into_iter().enumerate() {
            let FittedContext { units: own, solution, .. } = fit;
            outliers += solution.is_outlier.iter().filter(|&&is_outlier| is_outlier).count();
            units.extend((1..).zip(own).map(|(unknown, mut sites)| {
                sites.retain(|site| !is_costly[site.index()]);
                let runs = sites.iter().map(|site| parts[site.index()].runs).sum();
                for site in &sites {
                    let part = &mut parts[site.index()];
                    part.fit_doubt =
                        part.fit_doubt.hypot(solution.hidden_variance[unknown].sqrt() * ratio(part.runs, runs));
                }
                Unit { sites, context, is_inseparable: solution.is_inseparable[unknown] }
            }));
        }
        units.retain(|unit| !unit.sites.is_empty());
        let doubts: Vec<_> = parts.iter().map(|part| ratio(part.doubt(), part.runs)).collect();
        latency::correct(&mut results, &all, &constants, &details, &doubts);
        let cut_costs = all.stretches().filter_map(|(lap, stretch)| Some(constants.get(&Context::of(stretch))?[lap]));
        let fitted = Fitted {
            units,
            passes: passes::costs(&all, &constants),
            idle_buffers: idle_buffers(&all),
            stretches: parts.iter().map(|part| part.stretches).collect(),
            doubts: parts.iter().map(Part::doubt).collect(),
            blurs: parts.iter().map(|part| part.cut_doubt.hypot(2.0 * part.fit_doubt)).collect(),
            cuts: median(all.laps.iter().map(|lap| lap.stretches.len() as f64)),
            cut: Nanos(median(cut_costs) as u64),
            outliers,
        };
        Self { results, details, fitted: Some(fitted) }
    }
}
