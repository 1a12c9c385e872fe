//! The rows of a breakdown, and what is said about them.

use super::{
    overlap,
    parts::{self, Part, TRUSTED_FLOORS, What},
};
use crate::{
    costs::Fitted,
    measured::Measured,
    names::titled,
    stats::{Distribution, ratio},
    summary::{Phased, Source},
    text::{self, counted, nanos, percent},
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use vklap_format::{
    Nanos,
    results::{PathId, Results, SiteId, SiteKind},
};

/// A smaller share of the frame is worth no remark.
const NOTABLE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// One call, or several.
    Calls,
    /// The loads, stores, clears and resolves of a render pass.
    Pass,
    /// Barriers, and command buffers with no work.
    Barrier,
    Unexplained,
}

/// Times are of the mean frame that has work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub name: String,
    pub kind: Kind,
    /// The label path that all its calls are under.
    pub path: String,
    /// How many a frame. It is whole where every frame has as many.
    #[serde(serialize_with = "as_plain_number")]
    pub calls: f64,
    /// Its part of the frame.
    pub per_frame_ns: Nanos,
    /// Of that. One lap gives none.
    pub ci95_ns: Option<[Nanos; 2]>,
    pub share: f64,
    /// What it takes with nothing beside it, which is more where calls overlap.
    pub alone_ns: Nanos,
    /// Of its first call, as in the list of calls or of barriers, or of its pass.
    pub id: Option<String>,
    /// It holds unlike calls that the data cannot separate.
    pub mixed: bool,
    #[serde(skip)]
    pub(crate) sites: Vec<SiteId>,
}

fn as_plain_number<S: serde::Serializer>(count: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if count.fract() == 0.0 { serializer.serialize_u64(*count as u64) } else { serializer.serialize_f64(*count) }
}

/// Serialised, it is its rows.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Breakdown {
    /// Costliest first. The unexplained row is always among them, unless nothing was timed.
    pub rows: Vec<Row>,
    /// How the rows were measured, and how far to trust them.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Whether the calls were measured by cuts, and not by a pair of stamps each.
    #[serde(skip)]
    pub is_fitted: bool,
}

fn rounded(time: f64) -> Nanos {
    Nanos(time.round() as u64)
}

/// The innermost label that all the sites are under.
fn common_path(results: &Measured, sites: &[SiteId]) -> PathId {
    // A parent comes before its children.
    let meet = |mut a: PathId, mut b: PathId| {
        while a != b {
            (a, b) = (a.min(b), results.paths[a.max(b).index()].parent);
        }
        a
    };
    sites.iter().map(|site| results.sites[site.index()].path).reduce(meet).unwrap_or(PathId::ROOT)
}

/// The sites have one command and pipeline.
fn name_of_like(Source { results, names, .. }: &Source, sites: &[SiteId]) -> String {
    let first = sites[0].index();
    let is_shared = |size: &&str| sites.iter().all(|site| names.size(results, site.index()) == *size);
    let size = Some(names.size(results, first)).filter(|size| sites.len() > 1 && !size.is_empty()).filter(is_shared);
    names.what_together(results, first, sites.len()) + &size.map(|size| format!(", {size}")).unwrap_or_default()
}

impl Row {
    fn new(source: &Source, part: &Part, time: f64, frame: f64) -> Self {
        let (Source { results, names, .. }, first) = (source, part.sites[0].index());
        let sites = || part.sites.iter().map(|site| &results.sites[site.index()]);
        let name = match part.what {
            What::PassOverhead => format!("loads and stores of {}", names.what(results, first)),
            What::WholePass => format!("all of {}", names.what(results, first)),
            What::IdleBuffers => "command buffers with no work".into(),
            What::Mixed => format!("{} that cannot be told apart", counted(part.sites.len(), "call")),
            What::Alike => name_of_like(source, &part.sites),
        };
        let kind = match part.what {
            What::PassOverhead => Kind::Pass,
            What::IdleBuffers => Kind::Barrier,
            _ if sites().all(|site| site.kind == SiteKind::Barrier) => Kind::Barrier,
            _ => Kind::Calls,
        };
        // Which of two calls that overlap hides the other is a matter of choice.
        let margin = part.margin().map(|margin| margin.hypot(part.time() - time));
        Self {
            name,
            kind,
            path: names.path(common_path(results, &part.sites)).to_owned(),
            calls: (part.runs * 1000.0).round() / 1000.0,
            per_frame_ns: rounded(time),
            ci95_ns: margin.map(|margin| [time - margin, time + margin].map(rounded)),
            share: ratio(time, frame),
            alone_ns: rounded(part.time()),
            id: Some(names.id(results, first)),
            mixed: part.what == What::Mixed,
            sites: part.sites.clone(),
        }
    }

    fn unexplained(time: Nanos, frame: &Distribution) -> Self {
        let margin = frame.ci95_ns.map(|[_, high]| high.0.saturating_sub(frame.mean_ns.0));
        Self {
            name: "unexplained".into(),
            kind: Kind::Unexplained,
            path: String::new(),
            calls: 0.0,
            per_frame_ns: time,
            ci95_ns: margin.map(|margin| [time.0.saturating_sub(margin), time.0.saturating_add(margin)].map(Nanos)),
            share: ratio(time.0 as f64, frame.mean_ns.0 as f64),
            alone_ns: time,
            id: None,
            mixed: false,
            sites: Vec::new(),
        }
    }

    pub fn title(&self) -> String {
        titled(&self.path, &self.name)
    }
}

fn fit_notes(fitted: &Fitted, frames: usize) -> Vec<String> {
    let (cuts, cut) = (text::number((fitted.cuts / frames as f64).round() as u64), nanos(fitted.cut));
    let pooled: usize = fitted.units.iter().filter(|unit| unit.sites.len() > 1).map(|unit| unit.sites.len()).sum();
    let mut notes =
        vec![format!("A frame was cut in about {cuts} places. A cut takes about {cut}, which no cost includes.")];
    if pooled > 0 {
        notes.push(format!(
            "Too small to time singly, and given the mean cost of their like: {}.",
            counted(pooled, "call")
        ));
    }
    if fitted.outliers > 0 {
        let stretches = text::number(fitted.outliers as u64);
        notes.push(format!("Stretches between cuts that something else slowed, and that were left out: {stretches}."));
    }
    notes
}

impl Breakdown {
    pub fn new(results: &Results) -> Self {
        Phased::new(results).read(|_, focus| Self::of(focus))
    }

    /// The explained rows, costliest first. Those of calls with one label, command, pipeline and size become one,
    /// without an interval.
    pub(crate) fn with_twins_joined(&self, source: &Source) -> Vec<Row> {
        let (mut rows, mut places) = (Vec::<Row>::new(), FxHashMap::default());
        for row in self.rows.iter().filter(|row| row.kind != Kind::Unexplained) {
            let (first, index) = (&source.results.sites[row.sites[0].index()], rows.len());
            let key =
                (first.path, &first.command, first.pipeline, source.names.size(source.results, row.sites[0].index()));
            let is_call = first.kind == SiteKind::Call && !row.mixed;
            let Some(twin) = rows.get_mut(if is_call { *places.entry(key).or_insert(index) } else { index }) else {
                rows.push(row.clone());
                continue;
            };
            twin.sites.extend(&row.sites);
            twin.per_frame_ns = Nanos(twin.per_frame_ns.0.saturating_add(row.per_frame_ns.0));
            twin.alone_ns = Nanos(twin.alone_ns.0.saturating_add(row.alone_ns.0));
            (twin.calls, twin.share, twin.ci95_ns) = (twin.calls + row.calls, twin.share + row.share, None);
        }
        places.into_values().for_each(|index| rows[index].name = name_of_like(source, &rows[index].sites));
        rows.sort_by_key(|row| Reverse(row.per_frame_ns));
        rows
    }

    pub(crate) fn of(source: &Source) -> Self {
        let times: Vec<_> = source.bare.iter().map(|lap| lap.frame_times(source.results)).collect();
        let whole = Distribution::of_laps(times.iter().map(|lap| lap.iter().map(|&(_, time)| time)));
        let (frames, frame) = (times.iter().map(Vec::len).max().unwrap_or(0), whole.mean_ns.0 as f64);
        let is_fitted = source.fitted.is_some();
        if frames == 0 {
            return Self { rows: Vec::new(), notes: Vec::new(), is_fitted };
        }
        let (parts, mut notes) = match source.fitted {
            Some(fitted) => (parts::of_cuts(source, fitted, frames, frame), fit_notes(fitted, frames)),
            None => (parts::of_pairs(source, frames), Vec::new()),
        };
        let in_frame = overlap::in_frame(source, &parts, frames, frame);
        let mut rows: Vec<_> =
            parts.iter().zip(in_frame).map(|(part, time)| Row::new(source, part, time, frame)).collect();
        let explained = crate::stats::sum(rows.iter().map(|row| row.per_frame_ns.0));
        rows.push(Row::unexplained(Nanos(whole.mean_ns.0.saturating_sub(explained)), &whole));

        let alone: f64 = parts.iter().map(Part::time).sum();
        if alone > frame * (1.0 + NOTABLE) {
            let (alone, hidden) = (text::time(alone), percent(1.0 - frame / alone));
            notes.push(format!(
                "Alone, the rows take {alone}. In the frame {hidden} of that is hidden, since they overlap."
            ));
        }
        if rows[rows.len() - 1].share > NOTABLE {
            notes.push(match (source.results.run.method.only.is_empty(), is_fitted, source.calls.is_empty()) {
                (false, ..) => "What --only leaves out is unexplained.".into(),
                (_, true, _) => {
                    "The frame took longer than its parts did in their own laps. That is unexplained.".into()
                }
                (_, _, true) => "Calls were not timed, so all that is outside a render pass is unexplained.".into(),
                _ => format!(
                    "Calls shorter than {TRUSTED_FLOORS} empty pairs of stamps, and loads and stores, are unexplained."
                ),
            });
        }
        rows.sort_by(|a, b| (Reverse(a.per_frame_ns), &a.id).cmp(&(Reverse(b.per_frame_ns), &b.id)));
        Self { rows, notes, is_fitted }
    }
}
