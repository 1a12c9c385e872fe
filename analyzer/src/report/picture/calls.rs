//! Bars for the costliest calls, of one run or of several.

use crate::{
    canvas::*,
    names::titled,
    report::{SideBySide, run::Shown},
    text,
};
use vklap_format::Nanos;

const TOP: usize = 20;
const ROW: i32 = 20;
/// Where the names end and the bars begin.
const BARS: i32 = 560;

pub fn costliest(canvas: &mut Canvas, run: &Shown) {
    let (summary, focus) = (run.summary, run.account.in_focus());
    let (what, all) = if summary.calls.is_empty() { ("render passes", run.passes()) } else { ("calls", run.calls()) };
    if summary.calls.is_empty() {
        canvas.heading("Calls", summary.why_no_calls());
    }
    let calls = &all[..all.len().min(TOP)];
    let Some(longest) = calls.iter().map(|call| call.time.p95_ns.0).max() else { return };
    let count = if all.len() > TOP { format!(": {TOP} of {}", text::number(all.len() as u64)) } else { String::new() };
    canvas.heading(
        &format!("Costliest {what}{focus}{count}"),
        "By total time. The bar is the median execution, the dark box holds the middle half, and the line runs from \
         the minimum to p95.",
    );
    let scale = Scale::new(0.0, longest as f64, (BARS, RIGHT - 140));
    canvas.text("median", (RIGHT - 56, canvas.y + 6), 70, Pen::SMALL.right());
    canvas.text("share", (RIGHT, canvas.y + 6), 50, Pen::SMALL.right());
    canvas.y += 14;
    canvas.grid(&scale, (canvas.y, canvas.y + ROW * calls.len() as i32), |value| Some(tick(value)));
    let paths = calls.iter().map(|call| Pen::BODY.width(&text::shortened(&call.path, 60))).max().unwrap_or(0);
    let names = calls.iter().map(|call| Pen::BODY.width(&text::shortened(&call.name, 100))).max().unwrap_or(0);
    let paths = if paths == 0 { 0 } else { paths.clamp(20, (BARS - LEFT - names - 20).max(190)) + 10 };
    for call in calls {
        let (middle, time, at) = (canvas.y + ROW / 2, &call.time, |time: Nanos| scale.at(time.0 as f64));
        let mark = if call.mark().is_empty() { 0 } else { 70 };
        canvas.text(&call.path, (LEFT, middle), paths - 10, Pen::BODY);
        let pen = if call.path.is_empty() { Pen::BODY } else { Pen::NOTE };
        canvas.text(&call.name, (LEFT + paths, middle), BARS - LEFT - paths - mark - 8, pen);
        canvas.text(call.mark(), (BARS - 6, middle), mark, Pen::SMALL.colored(ORANGE).right());
        canvas.bar((BARS, at(time.median_ns)), middle - 7, 14, PALE);
        canvas.line(vec![(at(time.min_ns), middle), (at(time.p95_ns), middle)], BLUE, 1);
        canvas.bar((at(time.p25_ns), at(time.p75_ns)), middle - 3, 6, BLUE);
        canvas.text(&text::nanos(time.median_ns), (RIGHT - 56, middle), 76, Pen::BODY.right());
        canvas.text(&text::percent(call.share), (RIGHT, middle), 50, Pen::BODY.right());
        canvas.y += ROW;
    }
    canvas.y += LINE;
}

pub fn side_by_side(canvas: &mut Canvas, runs: &[Shown], both: &SideBySide) {
    let shown = runs.len().min(SERIES.len());
    canvas.legend(both.runs.iter().map(String::as_str).zip(SERIES));
    canvas.more(runs.len(), shown);
    let are_compute = runs.iter().all(|run| run.account.compute);
    let whole = if are_compute { "run" } else { "frame" };
    canvas.heading(&format!("Median of the {whole} and of each call"), "Each group of bars has a scale of its own.");
    let time = |run: &Shown| Some(if are_compute { &run.account.total } else { &run.summary.frame }.median_ns);
    let frame = (format!("Whole {whole}"), runs.iter().map(time).collect());
    let calls = both.calls.iter().take(TOP).map(|call| (titled(&call.path, &call.name), call.median_ns.clone()));
    for (name, times) in [frame].into_iter().chain(calls) {
        let longest = times[..shown].iter().flatten().max().map_or(0, |time| time.0);
        let scale = Scale::new(0.0, longest as f64, (BARS, RIGHT - 80));
        canvas.text(&name, (LEFT, canvas.y + 7 * shown as i32), BARS - LEFT - 8, Pen::BODY);
        for (time, color) in times.into_iter().zip(SERIES) {
            let end = time.map_or(BARS, |time| scale.at(time.0 as f64));
            if time.is_some() {
                canvas.bar((BARS, end), canvas.y + 2, 11, color);
            }
            canvas.text(&time.map_or("absent".into(), text::nanos), (end + 6, canvas.y + 7), 74, Pen::SMALL);
            canvas.y += 14;
        }
        canvas.y += 8;
    }
    canvas.more(both.calls.len(), TOP);
}
