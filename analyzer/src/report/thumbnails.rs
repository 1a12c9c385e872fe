//! The results' thumbnails, each with what it shows and what that costs.

use crate::{
    breakdown::Breakdown,
    document::Figure,
    names::titled,
    stats::ratio,
    summary::{Call, Source},
    text::{counted, nanos, percent},
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use vklap_format::{
    FrameNumber, Nanos,
    results::{SiteId, SiteKind, Thumbnail},
};

const DRAWS: (&str, &str) = (
    "What the costliest draws are",
    "The pixels that each changed are in colour, and outlined. A run of like draws may hold one that is also shown singly.",
);
const PASSES: (&str, &str) = ("What the costliest passes are", "Each one's first attachment, when it ends.");
/// No replay writes a larger one.
const LARGEST_PNG: usize = 512 << 10;

#[derive(Serialize)]
pub struct Pictured {
    /// Of the pass, or of the first draw.
    id: String,
    path: String,
    name: String,
    /// 0 for a pass.
    draws: usize,
    /// Its part of the mean frame.
    per_frame_ns: Nanos,
    share: f64,
    frame: FrameNumber,
    target: String,
    width: u32,
    height: u32,
    /// None for a pass.
    changed_pixels: Option<u64>,
    /// The names of its main shader's descriptors.
    #[serde(skip)]
    variables: String,
    #[serde(skip)]
    png: Vec<u8>,
}

/// By site: its part of its row of the breakdown. A pass has that of its calls too, unless it was timed as one.
fn in_frame(source: &Source, breakdown: &Breakdown, calls: &[Call], passes: &[Call]) -> Vec<f64> {
    let sites = &source.results.sites;
    let (mut alone, mut costs) = (vec![0.0; sites.len()], vec![0.0; sites.len()]);
    calls.iter().for_each(|call| alone[call.site.index()] = call.time.total_ns.0 as f64);
    for row in &breakdown.rows {
        let whole: f64 = row.sites.iter().map(|site| alone[site.index()]).sum();
        for site in &row.sites {
            let part = if whole > 0.0 { alone[site.index()] / whole } else { 1.0 / row.sites.len() as f64 };
            let owners = [Some(*site), sites[site.index()].pass].into_iter().flatten();
            owners.for_each(|owner| costs[owner.index()] += part * row.per_frame_ns.0 as f64);
        }
    }
    if !breakdown.is_fitted {
        passes.iter().for_each(|pass| costs[pass.site.index()] = pass.per_frame_ns.0 as f64);
    }
    costs
}

/// Costliest first. All arguments are of the frames that the report describes, and what takes no time there is left out.
pub fn all(source: &Source, breakdown: &Breakdown, calls: &[Call], passes: &[Call]) -> Vec<Pictured> {
    let Source { results, names, details, .. } = source;
    if details.thumbnails.is_empty() {
        return Vec::new();
    }
    let costs = in_frame(source, breakdown, calls, passes);
    let frame: f64 = breakdown.rows.iter().map(|row| row.per_frame_ns.0 as f64).sum();
    let variables: FxHashMap<_, _> = details.shaders.iter().map(|it| (it.shader.key(), &it.variables)).collect();
    let pictured = |thumbnail: &Thumbnail| {
        let Thumbnail { sites, size: [width, height], .. } = thumbnail;
        let (first, cost) = (sites[0].index(), sites.iter().map(|&SiteId(site)| costs[site as usize]).sum::<f64>());
        let (site, id) = (&results.sites[first], names.id(results, first));
        let shader = site.pipeline.and_then(|id| results.pipelines[id.index()].main_shader());
        let from = (sites.len() > 1).then(|| format!(", from {}", &id[id.rfind(['#', '@']).unwrap_or(0)..]));
        Pictured {
            path: names.path(site.path).into(),
            name: names.what_together(results, first, sites.len()) + &from.unwrap_or_default(),
            draws: if site.kind == SiteKind::Pass { 0 } else { sites.len() },
            per_frame_ns: Nanos(cost.round() as u64),
            share: ratio(cost, frame),
            frame: thumbnail.frame,
            target: thumbnail.target.clone(),
            width: *width,
            height: *height,
            changed_pixels: thumbnail.changed_pixels,
            variables: shader.and_then(|it| variables.get(&it.key())).map(|all| all.join(", ")).unwrap_or_default(),
            png: thumbnail.png.clone(),
            id,
        }
    };
    let mut all = Vec::from_iter(details.thumbnails.iter().filter(|it| it.png.len() <= LARGEST_PNG).map(pictured));
    all.retain(|one| one.per_frame_ns.0 > 0);
    all.sort_by_key(|one| Reverse(one.per_frame_ns));
    all
}

impl Pictured {
    fn figure(&self) -> Figure {
        let changed = self.changed_pixels.map(|count| match count {
            0 => ", no pixel changed".into(),
            _ => format!(", {}", counted(count as usize, "pixel")),
        });
        let uses = (!self.variables.is_empty()).then(|| format!("Uses {}", self.variables));
        let place = format!("Frame {}, {}{}", self.frame, self.target, changed.unwrap_or_default());
        Figure {
            png: self.png.clone(),
            size: [self.width, self.height],
            lead: format!("{}, {} of the frame", nanos(self.per_frame_ns), percent(self.share)),
            title: if self.path.is_empty() { self.name.clone() } else { titled(&self.path, "") + ": " + &self.name },
            notes: [place].into_iter().chain(uses).collect(),
        }
    }
}

/// A heading and its explanation with their figures: those of draws, then those of passes.
pub fn sections(all: &[Pictured], most: usize) -> impl Iterator<Item = ((&str, &str), Vec<Figure>)> {
    let own =
        |are_draws| all.iter().filter(|one| (one.draws > 0) == are_draws).take(most).map(Pictured::figure).collect();
    [(DRAWS, own(true)), (PASSES, own(false))].into_iter().filter(|(_, figures): &(_, Vec<_>)| !figures.is_empty())
}
