//! Lists what two runs have in common, and judges each with its share of the false alarms.

use super::{
    change_test::{ChangeTest, FALSE_ALARMS, Judgement, READINGS, REFERENCES, Reference, Rules},
    inference::Confidence,
    matching::{self, Marks, Matched, Side},
    series::{Detail, Series, Timings},
};
use crate::{stats::ratio, summary::Source};
use rayon::prelude::*;
use std::collections::BTreeMap;
use vklap_format::results::SiteId;

/// How the false alarms are shared among frames, labels, groups and single calls. A kind with no test gives up its part.
const SHARES: [f64; 4] = [0.1, 0.1, 0.6, 0.2];
/// A reference takes at least this many floors, so that it reads work and not the clock.
const REFERENCE_FLOORS: f64 = 10.0;

/// The calls with one label path, command and pipeline.
pub struct Group<'a> {
    pub path: &'a str,
    pub matched: Matched,
    /// Barriers, or the loads and stores of passes. They may be blamed for a slower frame, and raise no alarm.
    pub is_overhead: bool,
    /// Only one run has it, or it does other work than it did and its time followed.
    pub is_altered: bool,
    /// The base's and the new run's nanoseconds in a frame.
    pub times: [f64; 2],
    /// None where one run lacks it.
    pub judgement: Option<Judgement>,
    /// Its parts by their sites in the new run, where it has several that both runs have.
    pub calls: Vec<(Vec<SiteId>, Judgement)>,
}

impl Group<'_> {
    pub fn lost(&self) -> f64 {
        self.judgement.map_or(self.times[1] - self.times[0], |judgement| judgement.lost())
    }

    /// Whether its change is more than noise, as far as the laps can tell.
    pub fn has_moved(&self) -> bool {
        self.judgement.is_none_or(|judgement| judgement.is_likely() || judgement.interval.is_none())
    }
}

pub struct Trial<'a> {
    pub timings: [Timings<'a>; 2],
    pub rules: Rules,
    pub marks: [Marks; 2],
    pub frame: Option<Judgement>,
    /// Without those that hold a single group. The empty path is the sum of all calls.
    pub labels: Vec<(&'a str, Judgement)>,
    pub groups: Vec<Group<'a>>,
}

/// Whether `path` is `label` or lies inside it.
pub fn is_under(path: &str, label: &str) -> bool {
    label.is_empty() || path.strip_prefix(label).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl<'a> Trial<'a> {
    pub fn new(sources: &'a [Source<'a>; 2], rules: Rules) -> Self {
        let detail = Detail::of(&sources[0]).min(Detail::of(&sources[1]));
        let mut timings = sources.each_ref().map(|source| Timings::new(source, detail));
        if rules.by_total {
            timings[1].frames = timings[0].frames;
        }
        for side in &mut timings {
            side.frame.iter_mut().for_each(|frame| frame.per_frame(side.frames.max(1) as f64));
        }
        let [matches, overheads] = [false, true].map(|is_overhead| {
            let [base, new] = timings.each_ref().map(|side| {
                let sites = side.timed().filter(|&site| side.is_overhead(site) == is_overhead);
                Side::new(side.results(), &side.source.names, sites)
            });
            matching::groups(&base, &new)
        });
        for matched in matches.iter().chain(&overheads) {
            let [base, new] = &mut timings;
            // Setup runs as often in a long trace as in a short one, and must not be spread over more frames.
            let one_off = base.sum(&matched.base).executions == new.sum(&matched.new).executions;
            new.per_frame(&matched.new, if one_off { base.frames } else { new.frames });
            base.per_frame(&matched.base, base.frames);
        }
        let [base, new] = &timings;
        let path = |side: &Timings<'a>, id: SiteId| side.source.names.path(side.results().sites[id.index()].path);
        let path_of = |m: &Matched| m.new.first().map_or_else(|| path(base, m.base[0]), |&id| path(new, id));

        let marks = sources.each_ref().map(|source| matching::marks(source.details));
        // A call that runs more often or less is compared only as a part of its group.
        let pairs = |matched: &Matched| {
            let as_often = |&(a, b): &(SiteId, SiteId)| is_near(base.executions(a), new.executions(b));
            let is_comparable = !rules.by_total || !matched.sizes_changed;
            matched.sure_pairs(&marks).into_iter().filter(|pair| is_comparable && as_often(pair)).collect::<Vec<_>>()
        };
        let references = references(base, matches.iter().flat_map(pairs));
        let frames = base.frame.as_ref().zip(new.frame.as_ref());
        let series = references.iter().map(|&(a, b)| Reference::new(&base.sum(&[a]), &new.sum(&[b]))).collect();
        let total = frames.map_or(0.0, |(base, _)| base.time());
        let mut test = ChangeTest::new([base.results(), new.results()], rules, total, series);
        let among = |inside: &dyn Fn(SiteId) -> bool| {
            (0..references.len()).filter(|&at| inside(references[at].0)).collect::<Vec<_>>()
        };

        let labels = shared_labels(&timings, detail, matches.iter().map(path_of));
        let in_both = |m: &&Matched| !m.base.is_empty() && !m.new.is_empty();
        let one_by_one = |matched: &Matched| parts(&timings, matched, pairs(matched));
        let tests = [
            frames.iter().count(),
            labels.len(),
            matches.iter().filter(in_both).count(),
            matches.iter().map(|matched| one_by_one(matched).len()).sum(),
        ];
        let used: f64 = SHARES.iter().zip(tests).filter(|&(_, tests)| tests > 0).map(|(share, _)| share).sum();
        let each = FALSE_ALARMS * rules.share() / used / READINGS;
        let [for_frame, for_label, for_group, for_call] =
            [0, 1, 2, 3].map(|kind| Confidence::new(each * SHARES[kind] / tests[kind].max(1) as f64));
        // Where the calls fall into frames differently, their medians and fastest runs are of different things.
        let are_unlike =
            |matched: &Matched| matched.base.len() != matched.new.len() || rules.by_total && matched.sizes_changed;
        let read = |sides: [Series; 2], are_unlike: bool| if are_unlike { sides.map(Series::by_mean) } else { sides };
        let is_recut = rules.by_total && matches.iter().any(are_unlike);

        let frame = frames.map(|(before, after)| match base.frames == new.frames {
            true => {
                let [before, after] = read([before.clone(), after.clone()], rules.by_total);
                test.run(&before, &after, None, &for_frame)
            }
            // Setup weighs more in the mean of the shorter trace.
            false => {
                let [before, after] = [before, after].map(|side| Series { mean: side.typical.clone(), ..side.clone() });
                test.run(&before, &after, None, &for_frame)
            }
        });
        test.frame_loss = frame.filter(Judgement::is_likely).map_or(0.0, |frame| frame.lost());
        let label = |(label, sides): (&'a str, [Series; 2])| {
            let [before, after] = read(sides, is_recut);
            let own = among(&|site| is_under(path(base, site), label));
            (label, test.run(&before, &after, Some(&own[..]).filter(|_| !label.is_empty()), &for_label))
        };
        let group = |matched: Matched, is_overhead: bool| {
            let [before, after] = read([base.sum(&matched.base), new.sum(&matched.new)], are_unlike(&matched));
            let amounts = [(base, &matched.base, &before), (new, &matched.new, &after)]
                .map(|(side, sites, series)| mean_amount(side.source, sites) * series.executions);
            let own = among(&|site| matched.base.binary_search(&site).is_ok());
            let call = |[old, young]: [Vec<SiteId>; 2]| {
                let own = among(&|site| old.binary_search(&site).is_ok());
                let judgement = test.run(&base.sum(&old), &new.sum(&young), Some(&own), &for_call);
                (young, judgement)
            };
            let judgement = in_both(&&matched).then(|| test.run(&before, &after, Some(&own), &for_group));
            let does_other_work = matched.shader_changed
                || matched.sizes_changed
                || !is_near(before.executions, after.executions)
                || !amounts.contains(&0.0) && !is_near(amounts[0], amounts[1]);
            let followed = |it: Judgement| it.is_likely() && it.change.abs() >= rules.threshold;
            Group {
                path: path_of(&matched),
                is_overhead,
                is_altered: does_other_work && judgement.is_none_or(followed),
                times: [before.time(), after.time()],
                judgement,
                calls: one_by_one(&matched).into_iter().filter(|_| !is_overhead).map(call).collect(),
                matched,
            }
        };
        let overheads = overheads.into_par_iter().map(|matched| group(matched, true));
        let groups = matches.into_par_iter().map(|matched| group(matched, false)).chain(overheads).collect();
        let labels = labels.into_par_iter().map(label).collect();
        Self { timings, rules, marks, frame, labels, groups }
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= a.max(b) / 100.0
}

/// The vertices or workgroups in a run of `sites`. It is 0 where that is not known.
fn mean_amount(source: &Source, sites: &[SiteId]) -> f64 {
    let sizes = || sites.iter().flat_map(|&site| source.runs.of(site)).map(|run| source.runs.size(run));
    ratio(sizes().map(|size| size.vertices as f64 + size.groups as f64).sum(), sizes().count() as f64)
}

/// The parts of a group that are tested by themselves: each call with a cost of its own, and the others by their size.
fn parts(timings: &[Timings; 2], matched: &Matched, pairs: Vec<(SiteId, SiteId)>) -> Vec<[Vec<SiteId>; 2]> {
    let (mut parts, mut pooled) = (Vec::new(), BTreeMap::<_, [Vec<_>; 2]>::new());
    for (old, young) in pairs {
        if timings[0].is_pooled[old.index()] && timings[1].is_pooled[young.index()] {
            let [olds, youngs] = pooled.entry(&timings[0].results().sites[old.index()].size).or_default();
            olds.push(old);
            youngs.push(young);
        } else {
            parts.push([vec![old], vec![young]]);
        }
    }
    parts.extend(pooled.into_values());
    parts.retain(|[olds, youngs]| olds.len() < matched.base.len() || youngs.len() < matched.new.len());
    parts
}

/// The longest calls that both runs have.
fn references(base: &Timings, pairs: impl Iterator<Item = (SiteId, SiteId)>) -> Vec<(SiteId, SiteId)> {
    let least = base.results().run.method.floor.0 as f64 * REFERENCE_FLOORS;
    let long = |pair: (SiteId, SiteId)| {
        let series = base.sum(&[pair.0]);
        (!base.is_pooled[pair.0.index()] && series.time() > least * series.executions).then(|| (series.time(), pair))
    };
    let mut pairs: Vec<_> = pairs.filter_map(long).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.into_iter().take(REFERENCES).map(|(_, pair)| pair).collect()
}

/// The labels that both runs have, but for those that would only repeat the test of their one group.
fn shared_labels<'a>(
    [base, new]: &[Timings<'a>; 2],
    detail: Detail,
    group_paths: impl Iterator<Item = &'a str>,
) -> Vec<(&'a str, [Series; 2])> {
    let mut groups_under = BTreeMap::<_, usize>::new();
    for path in group_paths {
        let ancestors =
            path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).filter(|label| !label.is_empty());
        ancestors.chain([""]).for_each(|label| *groups_under.entry(label).or_default() += 1);
    }
    let mut after = new.labels();
    let shared = base.labels().into_iter().filter_map(|(path, before)| Some((path, [before, after.remove(path)?])));
    shared.filter(|(path, _)| detail != Detail::Calls || groups_under.get(path) != Some(&1)).collect()
}
