//! Bars for the costliest kernels of a compute run.

use crate::{canvas::*, summary::Kernel, text};

const TOP: usize = 20;
const ROW: i32 = 20;
/// Where the names end and the bars begin.
const BARS: i32 = 560;

pub fn draw(canvas: &mut Canvas, all: &[Kernel]) {
    let Some(costliest) = all.first() else { return };
    canvas.heading("Kernels", "Each one's time over the whole run, with nothing beside it.");
    let scale = Scale::new(0.0, costliest.total_ns.0 as f64, (BARS, RIGHT - 200));
    let columns = |canvas: &mut Canvas, texts: [&str; 3], y, pen: Pen| {
        texts.into_iter().zip([130, 56, 0]).for_each(|(text, x)| canvas.text(text, (RIGHT - x, y), 68, pen.right()));
    };
    columns(canvas, ["count", "total", "share"], canvas.y + 6, Pen::SMALL);
    canvas.y += 14;
    for kernel in all.iter().take(TOP) {
        let middle = canvas.y + ROW / 2;
        canvas.text(&kernel.title(), (LEFT, middle), BARS - LEFT - 8, Pen::BODY);
        canvas.bar((BARS, scale.at(kernel.total_ns.0 as f64)), middle - 7, 14, BLUE);
        let texts = [text::number(kernel.count), text::nanos(kernel.total_ns), text::percent(kernel.share)];
        columns(canvas, texts.each_ref().map(String::as_str), middle, Pen::BODY);
        canvas.y += ROW;
    }
    canvas.more(all.len(), TOP);
}
