//! A report as a document: short in the terminal, longer in Markdown, whole on the page.

use super::{SideBySide, run::Shown};
use crate::{
    breakdown::Breakdown,
    document::{Cell, Document, Table},
    stats::Distribution,
    summary::{Call, Group, Summary},
    text,
};
use vklap_format::Nanos;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Terminal,
    Markdown,
    Page,
}

impl Depth {
    fn rows(self) -> usize {
        match self {
            Self::Terminal => 10,
            Self::Markdown => 20,
            Self::Page => usize::MAX,
        }
    }

    /// `before`, the columns of a distribution, then `after`.
    fn columns<'a>(self, before: &[&'a str], after: &[&'a str]) -> Vec<&'a str> {
        let statistics: &[&str] = match self {
            Self::Page => &["Share", "Median", "Mean", "±95%", "Min", "p95", "p99", "Max", "Spread", "Count", "Total"],
            _ => &["Share", "Median", "Mean", "±95%", "p95", "Count"],
        };
        [before, statistics, after].concat()
    }

    fn row(self, mut before: Vec<Cell>, share: f64, time: &Distribution, after: Vec<Cell>) -> Vec<Cell> {
        before.extend([Cell::share(share), Cell::time(time.median_ns), Cell::time(time.mean_ns)]);
        before.push(time.margin().map(Cell::share).into());
        if self == Self::Page {
            before.extend([time.min_ns, time.p95_ns, time.p99_ns, time.max_ns].map(Cell::time));
            before.extend([Cell::share(time.spread), Cell::count(time.count), Cell::time(time.total_ns)]);
        } else {
            before.extend([Cell::time(time.p95_ns), Cell::count(time.count)]);
        }
        before.extend(after);
        before
    }

    fn calls(self, what: &str, calls: &[Call]) -> Table {
        let columns = self.columns(&["Label", what], &["Note", "Vertices", "Fragments", "Invocations"]);
        Table::new(&columns, calls, self.rows(), |call| {
            let counters = call.counters.filter(|_| self == Self::Page);
            let counts = counters.map_or([0; 3], |c| [c.vertices, c.fragment_invocations, c.compute_invocations]);
            let mut after = vec![call.mark().into()];
            after.extend(counts.map(|count| (count > 0).then(|| Cell::count(count)).into()));
            self.row(vec![call.path.as_str().into(), call.name.as_str().into()], call.share, &call.time, after)
        })
    }

    fn groups(self, what: &str, groups: &[Group], limit: usize) -> Table {
        Table::new(&self.columns(&[what], &["Shaders"]), groups, limit, |group| {
            let shaders = (self == Self::Page).then(|| Cell::Text(group.shaders.join(", ")));
            self.row(vec![group.name.as_str().into()], group.share, &group.time, vec![shaders.into()])
        })
    }
}

pub fn document(runs: &[Shown], both: Option<&SideBySide>, depth: Depth, picture: Option<String>) -> Document {
    let mut document = Document::new(match runs {
        [run] => run.summary.title(),
        runs => format!("{} side by side", text::counted(runs.len(), "run")),
    });
    picture.into_iter().for_each(|svg| document.picture(svg));
    if let Some(both) = both {
        let frames = Table::new(&depth.columns(&["Run"], &[]), runs, usize::MAX, |run| {
            let mut row = depth.row(vec![run.name.into()], 0.0, &run.summary.frame, Vec::new());
            row[1] = Cell::Empty;
            row
        });
        document.table("GPU time of a frame", frames);
        document.table("Median of each call", side_by_side(both, depth));
    }
    for run in runs {
        if runs.len() > 1 {
            document.heading(run.summary.title());
        }
        describe(&mut document, run, depth);
    }
    document
}

fn side_by_side(both: &SideBySide, depth: Depth) -> Table {
    let mut columns = vec!["Label".to_owned(), "Call".to_owned(), text::shortened(&both.runs[0], 28)];
    both.runs[1..].iter().for_each(|name| columns.extend([text::shortened(name, 28), "Ratio".to_owned()]));
    Table::new(&columns, &both.calls, depth.rows(), |call| {
        let first = call.median_ns[0];
        let mut row = vec![call.path.as_str().into(), call.name.as_str().into(), first.map(Cell::time).into()];
        for &time in &call.median_ns[1..] {
            let ratio = time.zip(first.filter(|first| first.0 > 0)).map(|(time, first)| time.0 as f64 / first.0 as f64);
            let shown = |ratio: f64| {
                if ratio < 0.1 { format!("1/{:.0}", 1.0 / ratio.max(1e-9)) } else { format!("{ratio:.2}×") }
            };
            row.extend([time.map(Cell::time).into(), ratio.map(|ratio| Cell::Number(shown(ratio), ratio)).into()]);
        }
        row
    })
}

fn breakdown(breakdown: &Breakdown, depth: Depth) -> Table {
    let is_overlapped = breakdown.rows.iter().any(|row| row.alone_ns != row.per_frame_ns);
    let columns = ["Label", "What", "Share", "In the frame", "±95%", "Alone", "Calls"];
    Table::new(&columns, &breakdown.rows, depth.rows(), |row| {
        let margin = row.ci95_ns.map(|[_, high]| Cell::time(Nanos(high.0.saturating_sub(row.per_frame_ns.0))));
        let calls = (row.calls > 0.0).then(|| match row.calls {
            ..9.5 if row.calls.fract() != 0.0 => Cell::Number(format!("{:.2}", row.calls), row.calls),
            calls => Cell::count(calls.round() as u64),
        });
        let (time, alone) = (Cell::time(row.per_frame_ns), is_overlapped.then(|| Cell::time(row.alone_ns)));
        vec![
            row.path.as_str().into(),
            row.name.as_str().into(),
            Cell::share(row.share),
            time,
            margin.into(),
            alone.into(),
            calls.into(),
        ]
    })
}

fn describe(document: &mut Document, run: &Shown, depth: Depth) {
    let summary = run.summary;
    // On the page, the picture has said these.
    if depth != Depth::Page {
        document.paragraph(run.headline());
        document.list("", summary.setting());
    }
    // In the terminal, they go to standard error.
    if depth == Depth::Markdown {
        document.warnings(&summary.warnings);
    }
    if summary.calls.is_empty() {
        document.paragraph(summary.why_no_calls());
    }
    if run.breakdown.rows.len() > 1 {
        document.table("Where the mean frame goes", breakdown(run.breakdown, depth));
    }
    document.table("Calls", depth.calls("Call", &summary.calls));
    let labels =
        Table::new(&depth.columns(&["Label"], &["Exclusive", "Region"]), &summary.labels, depth.rows(), |label| {
            let region = label.region.as_ref().map(|region| Cell::time(region.median_ns));
            let after = vec![Cell::time(label.exclusive.median_ns), region.into()];
            depth.row(vec![label.path.as_str().into()], label.share, &label.time, after)
        });
    document.table("Labels, per frame", labels);
    if depth == Depth::Page || summary.calls.len() > depth.rows() {
        document.table("Pipelines", depth.groups("Pipeline", &summary.pipelines, depth.rows()));
    }
    if depth == Depth::Page || summary.calls.is_empty() {
        document.table("Render passes", depth.calls("Pass", &summary.passes));
    }
    if depth == Depth::Page {
        details(document, summary);
    }
    if depth != Depth::Terminal {
        let limit = if depth == Depth::Page { usize::MAX } else { 5 };
        document.table("CPU time while recording", depth.groups("API call", &summary.cpu, limit));
    }
    let hitches = summary.hitches.iter().take(if depth == Depth::Page { 200 } else { 3 });
    document.list(&format!("Hitches: {}", summary.hitches.len()), hitches.map(|hitch| hitch.note()).collect());
    document.list("Cost of measuring", run.cost_notes());
    if depth != Depth::Terminal {
        document.list("Replay adjustments", summary.adjustment_notes().into_iter().take(depth.rows()).collect());
    }
}

fn details(document: &mut Document, summary: &Summary) {
    let depth = Depth::Page;
    document.table("Commands", depth.groups("Command", &summary.commands, usize::MAX));
    document.table("Barriers", depth.calls("Barrier", &summary.barriers));
    document.table("Command buffers", depth.calls("Command buffer", &summary.command_buffers));
    let parts = summary.queues.iter().flat_map(|queue| {
        [("frame", &queue.time), ("submission", &queue.submissions), ("command buffer", &queue.command_buffers)]
            .map(|(per, time)| (queue, per, time))
    });
    let parts: Vec<_> = parts.collect();
    let queues = Table::new(&depth.columns(&["Queue", "Per"], &[]), &parts, usize::MAX, |&(queue, per, time)| {
        depth.row(vec![queue.name.as_str().into(), per.into()], queue.share, time, Vec::new())
    });
    document.table("Queues", queues);
    let columns = ["Frame", "Median", "Min", "Max", "Moving average"];
    let frames = Table::new(&columns, &summary.frame_times, usize::MAX, |time| {
        let times = [time.median_ns, time.min_ns, time.max_ns, time.moving_average_ns].map(Cell::time);
        [Cell::count(time.frame.0.into())].into_iter().chain(times).collect()
    });
    document.table("Frames", frames);
}
