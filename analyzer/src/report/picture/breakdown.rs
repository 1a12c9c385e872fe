//! The mean frame as one strip whose widths are time, and its costliest rows as bars.

use crate::{
    breakdown::{Breakdown, Kind, Row},
    canvas::*,
    text,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use vklap_format::Nanos;

const TOP: usize = 12;
const ROW: i32 = 20;
/// Where the names end and the bars begin.
const BARS: i32 = 560;
/// In pixels. Narrower tiles are drawn together with their neighbours.
const NARROWEST: i32 = 3;

/// The rows under one outermost label, or of one kind where they have none.
struct Block<'a> {
    name: &'a str,
    rows: Vec<&'a Row>,
    time: u64,
}

fn block_name(row: &Row) -> &str {
    match row.kind {
        Kind::Unexplained => "unexplained",
        _ if !row.path.is_empty() => row.path.split('/').next().unwrap_or_default(),
        Kind::Pass => "loads and stores",
        Kind::Barrier => "barriers",
        Kind::Calls => "calls without a label",
    }
}

fn blocks(rows: &[Row]) -> Vec<Block<'_>> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| block_name(row));
    let block = |rows: &[&'_ Row]| crate::stats::sum(rows.iter().map(|row| row.per_frame_ns.0));
    let same = rows.chunk_by(|a, b| block_name(a) == block_name(b));
    let mut blocks: Vec<_> =
        same.map(|rows| Block { name: block_name(rows[0]), time: block(rows), rows: rows.to_vec() }).collect();
    blocks.sort_by_key(|block| Reverse(block.time));
    blocks
}

/// By outermost label, so that another chart can colour it alike.
pub fn tints(rows: &[Row]) -> FxHashMap<&str, usize> {
    blocks(rows).iter().enumerate().map(|(tint, block)| (block.name, tint)).collect()
}

/// A row of tiles from `start`. Those that are too narrow to see become one.
fn tiles(canvas: &mut Canvas, scale: &Scale, start: u64, top: i32, all: impl Iterator<Item = (u64, String, usize)>) {
    let (mut left, mut passed, mut last_tint) = (scale.at(start as f64), start, 0);
    for (time, name, tint) in all {
        let own_left = scale.at(passed as f64);
        (passed, last_tint) = (passed.saturating_add(time), tint);
        let right = scale.at(passed as f64);
        if right - left >= NARROWEST {
            canvas.tile((left, right), top, if left == own_left { &name } else { "" }, tint);
            left = right;
        }
    }
    if scale.at(passed as f64) > left {
        canvas.tile((left, scale.at(passed as f64)), top, "", last_tint);
    }
}

pub fn draw(canvas: &mut Canvas, Breakdown { rows, .. }: &Breakdown, frame: Nanos, focus: &str) {
    if rows.len() < 2 {
        return;
    }
    canvas.heading(
        &format!("Where the mean frame of {} goes{focus}", text::nanos(frame)),
        "Width is time. The upper strip has the outermost labels, and the lower one the rows in each.",
    );
    let (blocks, scale) = (blocks(rows), Scale::new(0.0, frame.0 as f64, (LEFT, RIGHT)));
    canvas.grid(&scale, (canvas.y, canvas.y + 2 * LINE + 3), |value| Some(tick(value)));
    let titled = |(tint, block): (usize, &Block)| {
        let timed = format!("{} · {}", text::shortened(block.name, 150), text::nanos(Nanos(block.time)));
        let fits = Pen::SMALL.width(&timed) + 8 <= scale.at(block.time as f64) - LEFT;
        (block.time, if fits { timed } else { text::shortened(block.name, 150) }, tint)
    };
    tiles(canvas, &scale, 0, canvas.y, blocks.iter().enumerate().map(titled));
    let parts = blocks
        .iter()
        .enumerate()
        .flat_map(|(tint, block)| block.rows.iter().map(move |row| (row.per_frame_ns.0, row.name.clone(), tint)));
    tiles(canvas, &scale, 0, canvas.y + LINE, parts);
    canvas.y += 3 * LINE + 10;

    let shown = &rows[..rows.len().min(TOP)];
    let end = |row: &Row| row.ci95_ns.map_or(row.per_frame_ns, |[_, high]| high).max(row.alone_ns).0;
    let scale = Scale::new(0.0, shown.iter().map(end).max().unwrap_or(0) as f64, (BARS, RIGHT - 140));
    canvas.text("line: 95% interval; dot: time alone", (BARS, canvas.y + 6), RIGHT - BARS - 120, Pen::SMALL);
    canvas.text("time", (RIGHT - 56, canvas.y + 6), 50, Pen::SMALL.right());
    canvas.text("share", (RIGHT, canvas.y + 6), 50, Pen::SMALL.right());
    canvas.y += 14;
    for row in shown {
        let (middle, at) = (canvas.y + ROW / 2, |time: Nanos| scale.at(time.0 as f64));
        let colour = tint(blocks.iter().position(|block| block.name == block_name(row)).unwrap_or(0));
        canvas.text(&row.title(), (LEFT, middle), BARS - LEFT - 8, Pen::BODY);
        canvas.bar((BARS, at(row.per_frame_ns)), middle - 7, 14, colour);
        row.ci95_ns
            .into_iter()
            .for_each(|[low, high]| canvas.line(vec![(at(low), middle), (at(high) + 1, middle)], INK, 2));
        if at(row.alone_ns) >= at(row.per_frame_ns) + NARROWEST {
            canvas.dot((at(row.alone_ns), middle), 3, FAINT);
        }
        canvas.text(&text::nanos(row.per_frame_ns), (RIGHT - 56, middle), 76, Pen::BODY.right());
        canvas.text(&text::percent(row.share), (RIGHT, middle), 50, Pen::BODY.right());
        canvas.y += ROW;
    }
    if rows.len() > TOP {
        let rest = Nanos(crate::stats::sum(rows[TOP..].iter().map(|row| row.per_frame_ns.0)));
        canvas.paragraph(
            &format!("… and {}, which take {}.", text::counted(rows.len() - TOP, "more row"), text::nanos(rest)),
            Pen::NOTE,
        );
    }
}
