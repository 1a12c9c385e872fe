//! `why.svg`: each row's sentence, and what each experiment saved of it.

use super::answer::Answer;
use crate::{canvas::*, text};

const ROW: i32 = 20;
/// Where the names end and the bars begin.
const BARS: i32 = 200;
const PARTS_HEIGHT: i32 = 48;

fn experiments(canvas: &mut Canvas, row: &Answer) {
    let Some(most) = row.experiments.iter().map(|tried| tried.ci95_ns.map_or(tried.saved_ns, |[_, high]| high)).max()
    else {
        return;
    };
    let scale = Scale::new(0.0, most as f64, (BARS, RIGHT - 90));
    canvas.text("bar: time saved; line: 95% interval", (BARS, canvas.y + 10), RIGHT - BARS, Pen::SMALL);
    canvas.y += LINE;
    for (index, tried) in row.experiments.iter().enumerate() {
        let (middle, at) = (canvas.y + ROW / 2, |time: i64| scale.at(time as f64));
        // The last one leaves the draws out.
        let colour = if index + 1 == row.experiments.len() { PALE } else { tint(1) };
        canvas.text(tried.name, (LEFT, middle), BARS - LEFT - 8, Pen::BODY);
        canvas.bar((BARS, at(tried.saved_ns)), middle - 7, 14, colour);
        tried
            .ci95_ns
            .into_iter()
            .for_each(|[low, high]| canvas.line(vec![(at(low), middle), (at(high) + 1, middle)], INK, 2));
        canvas.text(&text::time(tried.saved_ns as f64), (RIGHT, middle), 80, Pen::BODY.right());
        canvas.y += ROW;
    }
    canvas.y += 4;
}

/// A column for each, in their order.
fn parts(canvas: &mut Canvas, row: &Answer) {
    let Some(most) = row.parts.iter().map(|part| part.time_ns).max() else { return };
    canvas.y += 8;
    canvas.text("its draws", (LEFT, canvas.y + PARTS_HEIGHT / 2), BARS - LEFT - 70, Pen::BODY);
    let height = canvas.time_axis(most as f64, (BARS, RIGHT), PARTS_HEIGHT);
    let (place, bottom) = (Scale::new(0.0, row.parts.len() as f64, (BARS, RIGHT)), canvas.y + PARTS_HEIGHT);
    for (index, part) in row.parts.iter().enumerate() {
        let ([left, right], top) = ([index, index + 1].map(|at| place.at(at as f64)), height.at(part.time_ns as f64));
        canvas.bar((left + 1, right - 1), top, bottom - top, BLUE);
        let name = if part.first == part.last { part.first.to_string() } else { format!("{}+", part.first) };
        if Pen::SMALL.width(&name) <= right - left {
            canvas.text(&name, ((left + right) / 2, bottom + 10), (right - left).max(20), Pen::SMALL.centered());
        }
    }
    canvas.y = bottom + LINE + 6;
}

pub fn draw(title: &str, rows: &[Answer]) -> String {
    let mut canvas = Canvas::new();
    canvas.title(&format!("What bounds {title}"), Pen::TITLE);
    for row in rows {
        let examined = row.frame.map(|frame| format!(" Examined in frame {frame}.")).unwrap_or_default();
        let cost = format!("{} a frame, {} of it.{examined}", text::nanos(row.per_frame_ns), text::percent(row.share));
        canvas.heading(&row.title(), &cost);
        canvas.paragraph(&row.sentence, Pen::LEAD);
        experiments(&mut canvas, row);
        parts(&mut canvas, row);
        canvas.paragraphs(&row.notes, usize::MAX, Pen::NOTE);
    }
    canvas.svg()
}
