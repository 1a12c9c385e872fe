//! What the page shows when a frame or a row is opened, in pieces of which it keeps as many as fit.
//!
//! `document/digging.js` reads them, and lists what they hold.

use super::run::Shown;
use crate::{
    breakdown::{Breakdown, Kind, Row, TRUSTED_FLOORS},
    document::{PAGE_BYTES, View, cell_text, clipped},
    laps::{self, FramedLap},
    names::magnitude,
    stats::{quantile, sum},
    summary::{FrameTime, Source, Summary},
    text::counted,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use std::cmp::Reverse;
use vklap_format::{
    FrameNumber,
    results::{SiteId, SiteKind},
};

/// In one piece.
const LINES: usize = 64;

/// The frames that have work: the typical, the worst, the hitches, and then the slowest first.
pub fn frames(summary: &Summary) -> Vec<&FrameTime> {
    let named = [summary.typical_frame, summary.worst_frame].into_iter().flatten();
    let mut ranks = FxHashMap::default();
    for (rank, frame) in named.chain(summary.hitches.iter().map(|hitch| hitch.frame)).enumerate() {
        ranks.entry(frame).or_insert(rank);
    }
    let mut frames: Vec<_> = summary.frame_times.iter().collect();
    frames.sort_by_cached_key(|time| (*ranks.get(&time.frame).unwrap_or(&usize::MAX), Reverse(time.median_ns)));
    frames
}

/// What the row of the breakdown at `index` opens.
pub fn of_row((index, row): (usize, &Row)) -> Option<View> {
    match row.sites[..] {
        [site] if row.calls > 0.0 || row.kind != Kind::Barrier => Some(View::Site(site)),
        [_, _, ..] => Some(View::Group(index)),
        // What is unexplained, or command buffers with no work.
        _ => None,
    }
}

/// One site in one frame, with its median over the laps.
#[derive(Clone, Copy)]
struct Execution {
    frame: FrameNumber,
    site: SiteId,
    time: u64,
}

fn is_work(kind: SiteKind) -> bool {
    laps::is_call(kind) || kind == SiteKind::Barrier
}

/// By site.
fn executions(source: &Source, frame: FrameNumber) -> Vec<Execution> {
    let mut samples = Vec::new();
    let mut add = |laps: &[FramedLap], wanted: fn(SiteKind) -> bool| {
        let all = laps.iter().flat_map(|lap| lap.samples(frame));
        let all = all.filter(|sample| wanted(source.results.sites[sample.site.index()].kind));
        samples.extend(all.map(|sample| (sample.site, sample.duration.0)));
    };
    add(&source.calls, is_work);
    add(&source.passes, |kind| kind == SiteKind::Pass);
    add(&source.bare, |kind| kind == SiteKind::CommandBuffer);
    samples.sort_unstable_by_key(|&(site, _)| site);
    let median = |laps: &[(SiteId, u64)]| {
        let time = quantile(&mut laps.iter().map(|&(_, time)| time).collect::<Vec<_>>(), 0.5).round() as u64;
        Execution { frame, site: laps[0].0, time }
    };
    samples.chunk_by(|a, b| a.0 == b.0).map(median).collect()
}

/// A row of a frame's breakdown.
struct Line {
    view: View,
    /// At least one.
    members: Vec<Execution>,
    time: u64,
}

/// The lines of one view, with those that matter most first.
enum Lines<'a> {
    Frame(&'a FrameTime, Vec<Line>),
    Site(SiteId, &'a [Execution]),
    Group(usize, Vec<SiteId>),
}

impl Lines<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Frame(_, lines) => lines.len(),
            Self::Site(_, executions) => executions.len(),
            Self::Group(_, sites) => sites.len(),
        }
    }
}

/// Each text is written once, in the first piece that needs it.
#[derive(Default)]
struct Texts {
    numbers: FxHashMap<String, u64>,
    new: Vec<String>,
}

impl Texts {
    fn number(&mut self, text: &str) -> u64 {
        let (text, next) = (clipped(text), self.numbers.len() as u64);
        self.numbers.get(&*text).copied().unwrap_or_else(|| {
            self.new.push(cell_text(&text).into());
            self.numbers.insert(text.into(), next);
            next
        })
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Field {
    Number(u64),
    Unknown,
    View(View),
}

struct Digging<'a> {
    source: Source<'a>,
    /// Those of the report's breakdown, then those of all frames if that leaves some calls out.
    rows: Vec<&'a Row>,
    /// For each of the two, the row of each site that has one.
    row_of: [FxHashMap<SiteId, usize>; 2],
    /// By site.
    executions: Vec<Vec<Execution>>,
}

impl Digging<'_> {
    /// Costliest first.
    fn breakdown(&self, executions: &[Execution]) -> Vec<Line> {
        let results = self.source.results;
        let least = results.run.method.floor.0 as f64 * TRUSTED_FLOORS;
        let [shown, all] = &self.row_of;
        let lacks_row =
            |one: &Execution| is_work(results.sites[one.site.index()].kind) && !shown.contains_key(&one.site);
        let row_of = if !all.is_empty() && executions.iter().any(lacks_row) { all } else { shown };
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for &execution @ Execution { site, time, .. } in executions {
            let view = match (results.sites[site.index()].kind, row_of.get(&site)) {
                (SiteKind::CommandBuffer, _) => continue,
                (SiteKind::Pass, _) if !self.source.calls.is_empty() => continue,
                (_, Some(&row)) => View::Group(row),
                // A call that is too short to believe in most frames may be what slows this one.
                _ if time as f64 >= least => View::Site(site),
                _ => continue,
            };
            groups.entry(view).or_default().push(execution);
        }
        let line = |(view, members): (View, Vec<Execution>)| Line {
            view: if let [only] = members[..] { View::Site(only.site) } else { view },
            time: sum(members.iter().map(|member| member.time)),
            members,
        };
        let mut lines: Vec<_> = groups.into_iter().map(line).collect();
        lines.sort_unstable_by_key(|line| (Reverse(line.time), line.members[0].site));
        lines
    }

    /// The first call number among `members`, and their size or the range of their sizes.
    fn call_and_size(&self, members: &[Execution], texts: &mut Texts) -> (Field, Field) {
        let runs = &self.source.runs;
        let found: Vec<_> = members.iter().filter_map(|member| runs.find(member.site, member.frame)).collect();
        let sizes = || {
            let sizes = found.iter().map(|run| runs.size(run));
            sizes.map(|size| (size.vertices, size.groups, magnitude(&size.text), size.text.as_str()))
        };
        let size = match sizes().min().zip(sizes().max()) {
            Some(((.., least), (.., most))) if least != most => texts.number(&format!("{least} to {most}")),
            same => texts.number(same.map_or("", |((.., size), _)| size)),
        };
        let call = found.iter().map(|run| run.call).min();
        (call.map_or(Field::Unknown, |call| Field::Number(call.0)), Field::Number(size))
    }

    fn path_and_name(&self, site: SiteId, texts: &mut Texts) -> [u64; 2] {
        let Source { results, names, .. } = &self.source;
        let path = names.path(results.sites[site.index()].path);
        [texts.number(path), texts.number(&names.what_sized(results, site.index(), ""))]
    }

    fn frame_line(&self, Line { view, members, time }: &Line, texts: &mut Texts) -> [Field; 6] {
        let (Source { results, names, .. }, first) = (&self.source, members[0].site);
        let [path, name] = match *view {
            View::Group(row) => {
                let name = match self.rows[row].mixed {
                    true => format!("{} that cannot be told apart", counted(members.len(), "call")),
                    false => names.what_together(results, first.index(), members.len()),
                };
                [texts.number(&self.rows[row].path), texts.number(&name)]
            }
            _ => self.path_and_name(first, texts),
        };
        let (call, size) = self.call_and_size(members, texts);
        [Field::View(*view), Field::Number(path), Field::Number(name), size, call, Field::Number(*time)]
    }

    fn note(&self, site: SiteId) -> &'static str {
        match self.row_of.iter().find_map(|rows| rows.get(&site)) {
            _ if self.source.results.sites[site.index()].kind == SiteKind::Pass => {
                "It is that of the whole pass, with the calls in it."
            }
            Some(&row) if self.rows[row].sites.len() > 1 => {
                "These calls were timed together, so the time of each is an estimate."
            }
            _ => "",
        }
    }

    fn head(&self, lines: &Lines, texts: &mut Texts) -> Vec<u64> {
        match lines {
            Lines::Frame(time, lines) => {
                vec![time.median_ns.0, sum(lines.iter().map(|line| line.time)), lines.len() as u64]
            }
            Lines::Site(site, executions) => {
                let [path, name] = self.path_and_name(*site, texts);
                vec![path, name, texts.number(self.note(*site)), executions.len() as u64]
            }
            Lines::Group(row, sites) => {
                let count = sites.iter().map(|site| self.executions[site.index()].len() as u64).sum();
                let [path, name, note] = [&self.rows[*row].path, &self.rows[*row].name, self.note(sites[0])];
                vec![texts.number(path), texts.number(name), texts.number(note), count]
            }
        }
    }

    fn piece(&self, lines: &Lines, index: usize, texts: &mut Texts) -> String {
        let head = if index == 0 { self.head(lines, texts) } else { Vec::new() };
        let range = index * LINES..lines.len().min((index + 1) * LINES);
        let (view, fields): (_, Vec<_>) = match lines {
            Lines::Frame(time, lines) => {
                (View::Frame(time.frame), lines[range].iter().flat_map(|line| self.frame_line(line, texts)).collect())
            }
            Lines::Site(site, executions) => {
                let line = |&execution: &Execution| {
                    let (call, size) = self.call_and_size(&[execution], texts);
                    [Field::Number(execution.frame.0.into()), call, size, Field::Number(execution.time)]
                };
                (View::Site(*site), executions[range].iter().flat_map(line).collect())
            }
            Lines::Group(row, sites) => {
                (View::Group(*row), sites[range].iter().map(|site| Field::Number(site.0.into())).collect())
            }
        };
        serde_json::to_string(&(view, std::mem::take(&mut texts.new), head, fields))
            .expect("text and numbers serialise")
    }

    /// The views of rows, each with its rank: 1 for the first of any table.
    fn rows(&self, summary: &Summary) -> Vec<(usize, Lines<'_>)> {
        let (mut ranks, mut views) = (vec![usize::MAX; self.executions.len()], Vec::new());
        for table in [&summary.calls, &summary.barriers, &summary.passes, &summary.command_buffers] {
            (1..).zip(table).for_each(|(rank, call)| ranks[call.site.index()] = rank);
        }
        for (index, row) in self.rows.iter().enumerate() {
            let mut sites = row.sites.clone();
            sites.sort_by_key(|site| ranks[site.index()]);
            for (place, site) in (1..).zip(&sites) {
                ranks[site.index()] = ranks[site.index()].min((index + 1) * place);
            }
            views.extend((sites.len() > 1).then_some((index + 1, Lines::Group(index, sites))));
        }
        let sites = (0..).map(SiteId).zip(&self.executions).filter(|(_, executions)| !executions.is_empty());
        views.extend(sites.map(|(site, executions)| (ranks[site.index()], Lines::Site(site, executions))));
        views
    }
}

/// The rows are numbered from `first`.
fn rows_by_site(rows: &[Row], first: usize) -> FxHashMap<SiteId, usize> {
    (first..).zip(rows).flat_map(|(index, row)| row.sites.iter().map(move |&site| (site, index))).collect()
}

/// The pieces for one run. `is_alone` if the page has no other.
pub fn pieces(run: &Shown, is_alone: bool) -> Vec<String> {
    let (source, summary, shown) = (Source::new(run.refined), run.summary, &run.breakdown.rows[..]);
    let frames = frames(summary);
    let by_frame: Vec<_> = frames.par_iter().map(|time| executions(&source, time.frame)).collect();
    let mut executions = vec![Vec::new(); source.results.sites.len()];
    by_frame.iter().flatten().for_each(|&execution| executions[execution.site.index()].push(execution));
    let is_named = |frame| [summary.typical_frame, summary.worst_frame].contains(&Some(frame));
    executions.par_iter_mut().for_each(|all| all.sort_by_key(|one| (!is_named(one.frame), Reverse(one.time))));
    let of_shown = rows_by_site(shown, 0);
    // The report's breakdown may be of one phase, and the calls of the others need their groups too.
    let is_partial = summary.calls.iter().any(|call| !of_shown.contains_key(&call.site));
    let all = if is_partial && source.fitted.is_some() { Breakdown::of(&source).rows } else { Vec::new() };
    let (rows, row_of) = (shown.iter().chain(&all).collect(), [of_shown, rows_by_site(&all, shown.len())]);
    let digging = Digging { source, rows, row_of, executions };

    let breakdowns = frames.par_iter().zip(by_frame).map(|(time, all)| Lines::Frame(time, digging.breakdown(&all)));
    let mut views: Vec<_> = (1..).zip(breakdowns.collect::<Vec<_>>()).collect();
    views.extend(digging.rows(summary));
    // So the views of the first ranks are long, and many more have at least their first lines.
    let mut order = Vec::new();
    for (view, (rank, lines)) in views.iter().enumerate() {
        let indices = 0..lines.len().div_ceil(LINES).max(1);
        order.extend(indices.map(|index| (rank.saturating_mul((index + 1).pow(2)), view, index)));
    }
    order.sort_unstable();

    let mut note = if is_alone { String::new() } else { format!("Of {}. ", cell_text(run.name)) };
    note += match run.refined.details.runs.is_empty() {
        true => "These results hold no call numbers or sizes; a new replay gives them.",
        false => "Calls are numbered as in vklap dump.",
    };
    let mut pieces = vec![json!({ "note": note, "count": views.len() }).to_string()];
    let (mut texts, mut bytes) = (Texts::default(), 0);
    for (_, view, index) in order {
        pieces.push(digging.piece(&views[view].1, index, &mut texts));
        bytes += pieces[pieces.len() - 1].len();
        if bytes > PAGE_BYTES {
            break;
        }
    }
    pieces
}
