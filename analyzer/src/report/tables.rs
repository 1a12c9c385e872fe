//! A report as a document: short in the terminal, longer in Markdown, whole on the page.

use super::{SideBySide, digging, run::Shown, shaders, thumbnails};
use crate::{
    breakdown::Breakdown,
    document::{Cell, Document, Table, View},
    stats::Distribution,
    summary::{Call, Group, Kernel},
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

    fn calls(self, what: &str, calls: &[Call], run: &Shown) -> Table {
        let columns = self.columns(&["Label", what], &["Costliest", "Note", "Vertices", "Fragments", "Invocations"]);
        Table::new(&columns, calls, self.rows(), |call| {
            let counters = call.counters.filter(|_| self == Self::Page);
            let counts = counters.map_or([0; 3], |c| [c.vertices, c.fragment_invocations, c.compute_invocations]);
            let worst = run.worst.of(call.site).map(|worst| Cell::Text(worst.to_string()));
            let mut after = vec![worst.into(), call.mark().into()];
            after.extend(counts.map(|count| (count > 0).then(|| Cell::count(count)).into()));
            self.row(vec![call.path.as_str().into(), call.name.as_str().into()], call.share, &call.time, after)
        })
        .opening(calls.iter().map(|call| Some(View::Site(call.site))))
    }

    fn kernels(self, kernels: &[Kernel]) -> Table {
        let columns = ["Label", "Kernel", "Share", "Total", "Count", "Median", "p95", "Costliest", "Command"];
        Table::new(&columns, kernels, self.rows(), |kernel| {
            let names = [kernel.path.as_str(), &kernel.name].map(Cell::from);
            let whole = [Cell::share(kernel.share), Cell::time(kernel.total_ns), Cell::count(kernel.count)];
            let each = [kernel.each.median_ns, kernel.each.p95_ns].map(Cell::time);
            let command = (self == Self::Page).then(|| kernel.command.as_str().into());
            let rest = [Cell::Text(kernel.worst.to_string()), command.into()];
            names.into_iter().chain(whole).chain(each).chain(rest).collect()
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
        let are_compute = runs.iter().all(|run| run.account.compute);
        let frames = Table::new(&depth.columns(&["Run"], &[]), runs, usize::MAX, |run| {
            let time = if are_compute { &run.account.total } else { &run.summary.frame };
            let mut row = depth.row(vec![run.name.into()], 0.0, time, Vec::new());
            row[1] = Cell::Empty;
            row
        });
        document.table(if are_compute { "GPU time of the run" } else { "GPU time of a frame" }, frames);
        document.table("Median of each call", side_by_side(both, depth));
    }
    for run in runs {
        if runs.len() > 1 {
            document.heading(run.summary.title());
        }
        if depth == Depth::Page {
            document.views(digging::pieces(run, runs.len() == 1));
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
    .opening(breakdown.rows.iter().enumerate().map(digging::of_row))
}

fn describe(document: &mut Document, run: &Shown, depth: Depth) {
    let (Shown { summary, account, .. }, focus) = (run, run.account.in_focus());
    // On the page, the picture has said these.
    if depth != Depth::Page {
        document.paragraph(run.headline());
        run.caveats().into_iter().for_each(|note| document.paragraph(note));
        document.list("", run.setting());
    }
    // In the terminal, they go to standard error.
    if depth == Depth::Markdown {
        document.warnings(&summary.warnings);
    }
    if summary.calls.is_empty() {
        document.paragraph(summary.why_no_calls());
    }
    if depth == Depth::Page {
        for ((heading, explanation), figures) in thumbnails::sections(&run.portraits.thumbnails, usize::MAX) {
            document.heading(heading);
            document.paragraph(explanation);
            document.figures(figures);
        }
    }
    document.table("Kernels", depth.kernels(&account.kernels));
    // Where submissions differ, the kernels say it better.
    if depth == Depth::Page || !account.is_mixed {
        if run.breakdown.rows.len() > 1 {
            document.table(&format!("Where the mean frame goes{focus}"), breakdown(run.breakdown, depth));
        }
        document.table(&format!("Calls{focus}"), depth.calls("Call", run.calls(), run));
    }
    let labels =
        Table::new(&depth.columns(&["Label"], &["Exclusive", "Region"]), &summary.labels, depth.rows(), |label| {
            let region = label.region.as_ref().map(|region| Cell::time(region.median_ns));
            let after = vec![Cell::time(label.exclusive.median_ns), region.into()];
            depth.row(vec![label.path.as_str().into()], label.share, &label.time, after)
        });
    if account.is_mixed {
        let totals = Table::new(&["Label", "Share", "Total"], &summary.labels, depth.rows(), |label| {
            vec![label.path.as_str().into(), Cell::share(label.share), Cell::time(run.label_time(label))]
        });
        document.table("Labels", totals);
    }
    if depth == Depth::Page || !account.is_mixed {
        document.table(&format!("Labels, per frame{focus}"), labels);
    }
    let listed = if account.is_mixed { account.kernels.len() } else { run.calls().len() };
    if depth == Depth::Page || listed > depth.rows() {
        document.table(&format!("Pipelines{focus}"), depth.groups("Pipeline", run.pipelines(), depth.rows()));
    }
    if depth != Depth::Terminal && !run.portraits.shaders.is_empty() {
        document.heading(format!("Shaders{focus}"));
        document.paragraph(shaders::NOTE);
        document.table("", shaders::table(&run.portraits.shaders, account.is_mixed, depth.rows()));
    }
    if depth == Depth::Page || summary.calls.is_empty() {
        document.table(&format!("Render passes{focus}"), depth.calls("Pass", run.passes(), run));
    }
    if depth == Depth::Page {
        details(document, run);
    }
    if depth != Depth::Terminal {
        let limit = if depth == Depth::Page { usize::MAX } else { 5 };
        document.table("CPU time while recording", depth.groups("API call", &summary.cpu, limit));
    }
    let frames = summary.hitches.iter().map(|hitch| Some(View::Frame(hitch.frame)));
    let hitches = run.hitch_notes().zip(frames).take(if depth == Depth::Page { 200 } else { 3 });
    document.opening_list(&format!("Hitches: {}", summary.hitches.len()), hitches.collect());
    document.list("Cost of measuring", run.cost_notes());
    if depth != Depth::Terminal {
        document.list("Replay adjustments", summary.adjustment_notes().into_iter().take(depth.rows()).collect());
    }
}

fn details(document: &mut Document, run: &Shown) {
    let (Shown { summary, account, .. }, depth) = (run, Depth::Page);
    document.table("Calls of other phases", depth.calls("Call", &summary.calls[run.calls().len()..], run));
    let phases = if account.focus().is_some() { &account.phases[..] } else { &[] };
    let phases = Table::new(&["Frames", "Phase", "Median", "Total"], phases, usize::MAX, |phase| {
        let frames = Cell::Number(format!("{}-{}", phase.first, phase.last), phase.first.0.into());
        vec![frames, phase.kind.name().into(), Cell::time(phase.median_ns), Cell::time(phase.total_ns)]
    });
    document.table("Phases", phases);
    let stalls = Table::new(&["In", "Frame", "Stall", "GPU time of the frame"], &account.stalls, 100, |stall| {
        let place = stall.command.as_deref().unwrap_or("between calls").into();
        vec![place, Cell::count(stall.frame.0.into()), Cell::time(stall.duration_ns), Cell::time(stall.gpu_ns)]
    });
    document.table("Stalls while recording", stalls);
    document.table("Commands", depth.groups("Command", &summary.commands, usize::MAX));
    document.table("Barriers", depth.calls("Barrier", &summary.barriers, run));
    document.table("Command buffers", depth.calls("Command buffer", &summary.command_buffers, run));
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
    let ranked = digging::frames(summary);
    let frames = Table::new(&columns, &ranked, usize::MAX, |time| {
        let times = [time.median_ns, time.min_ns, time.max_ns, time.moving_average_ns].map(Cell::time);
        [Cell::count(time.frame.0.into())].into_iter().chain(times).collect()
    });
    document.table("Frames", frames.opening(ranked.iter().map(|time| Some(View::Frame(time.frame)))));
}
