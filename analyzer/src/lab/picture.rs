//! A suite: each trace's frame time, change and status.

use super::{Row, Status};
use crate::{canvas::*, text};
use std::cmp::Reverse;

const ROW: i32 = 22;
const ROWS: usize = 200;
const BARS: (i32, i32) = (540, RIGHT - 160);

pub fn overview(title: &str, all: &[Row], faults: &[String]) -> String {
    let mut canvas = Canvas::new();
    canvas.title(title, Pen::TITLE);
    canvas.paragraph("GPU time of the median frame, worst status first. The pale bar reaches p95.", Pen::NOTE);
    let mut rows: Vec<_> = all.iter().collect();
    rows.sort_by_key(|row| Reverse(row.status));
    rows.truncate(ROWS);
    let longest = rows.iter().filter_map(|row| row.frame_p95_ns).max().unwrap_or_default();
    let scale = Scale::new(0.0, longest.0 as f64, BARS);
    canvas.text("frame", (RIGHT - 76, canvas.y + 6), 70, Pen::SMALL.right());
    if rows.iter().any(|row| row.frame_change.is_some()) {
        canvas.text("change", (RIGHT, canvas.y + 6), 70, Pen::SMALL.right());
    }
    canvas.y += 14;
    if longest.0 > 0 {
        canvas.grid(&scale, (canvas.y, canvas.y + ROW * rows.len() as i32), |value| Some(tick(value)));
    }
    for row in rows {
        let (middle, color) = (canvas.y + ROW / 2, if row.status == Status::Passed { GREEN } else { RED });
        canvas.text(row.status.name(), (LEFT, middle), 84, Pen::BODY.colored(color));
        canvas.text(&row.identity.stem, (LEFT + 90, middle), 210, Pen::BODY);
        canvas.text(row.ran_on.as_deref().unwrap_or(""), (LEFT + 308, middle), BARS.0 - LEFT - 316, Pen::SMALL);
        if let (Some(median), Some(p95)) = (row.frame_median_ns, row.frame_p95_ns) {
            canvas.bar((BARS.0, scale.at(p95.0 as f64)), middle - 6, 12, PALE);
            canvas.bar((BARS.0, scale.at(median.0 as f64)), middle - 6, 12, BLUE);
            canvas.text(&text::nanos(median), (RIGHT - 76, middle), 76, Pen::BODY.right());
        }
        if let (Some(change), Some(verdict)) = (row.frame_change, row.verdict) {
            canvas.text(&text::change(change), (RIGHT, middle), 72, Pen::BODY.colored(verdict.color()).right());
        }
        canvas.y += ROW;
    }
    canvas.y += LINE;
    canvas.more(all.len(), ROWS);
    if !faults.is_empty() {
        canvas.heading("Faults", "");
        canvas.paragraphs(faults, 30, Pen::BODY);
    }
    canvas.svg()
}
