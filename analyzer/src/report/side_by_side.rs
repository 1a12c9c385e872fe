//! Several runs, call by call.

use super::run::Shown;
use crate::{compare::matching, names::Names};
use rustc_hash::FxHashMap;
use serde::Serialize;
use vklap_format::Nanos;

#[derive(Debug, Serialize)]
pub struct SideBySide {
    pub runs: Vec<String>,
    /// Those with the largest share of any run first.
    pub calls: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub path: String,
    pub name: String,
    /// One for each run; none where it lacks the call.
    pub median_ns: Vec<Option<Nanos>>,
    #[serde(skip)]
    share: f64,
}

impl SideBySide {
    pub(super) fn new(runs: &[Shown]) -> Self {
        let names: Vec<_> = runs.iter().map(|run| Names::new(&run.refined.results, &run.refined.details)).collect();
        let side = |at: usize| {
            matching::Side::new(&runs[at].refined.results, &names[at], runs[at].calls().iter().map(|c| c.site))
        };
        let mut calls = Vec::<Row>::new();
        let mut rows_of_runs = Vec::<FxHashMap<_, usize>>::new();
        for (at, run) in runs.iter().enumerate() {
            // A call that the first run lacks may still match one in another.
            let mut rows = FxHashMap::default();
            for (earlier, known) in rows_of_runs.iter().enumerate() {
                if rows.len() < run.calls().len() {
                    for (old, new) in matching::groups(&side(earlier), &side(at)).iter().flat_map(|g| g.pairs()) {
                        rows.entry(new).or_insert(known[&old]);
                    }
                }
            }
            for call in run.calls() {
                let row = rows.get(&call.site).copied().filter(|&row| calls[row].median_ns[at].is_none());
                let row = row.unwrap_or_else(|| {
                    let (path, name) = (call.path.clone(), call.name.clone());
                    calls.push(Row { path, name, median_ns: vec![None; runs.len()], share: 0.0 });
                    calls.len() - 1
                });
                rows.insert(call.site, row);
                calls[row].median_ns[at] = Some(call.time.median_ns);
                calls[row].share = calls[row].share.max(call.share);
            }
            rows_of_runs.push(rows);
        }
        calls.sort_by(|a, b| b.share.total_cmp(&a.share));
        Self { runs: runs.iter().map(|run| run.name.into()).collect(), calls }
    }
}
