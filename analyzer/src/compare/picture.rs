//! A comparison: each change with its interval, around the band of the threshold.

use super::{change::Change, presentation::Presentation};
use crate::{canvas::*, text};
use plotters::style::RGBColor;

const ROW: i32 = 20;
const ROWS: usize = 15;
const PLOT: (i32, i32) = (480, RIGHT - 226);

pub fn draw(comparison: &Presentation) -> String {
    let mut canvas = Canvas::new();
    canvas.title(&comparison.title, Pen::TITLE.colored(comparison.verdict.color()));
    canvas.paragraph(&comparison.headline, Pen::LEAD);
    canvas.paragraphs(&comparison.notes, usize::MAX, Pen::LEAD);
    canvas.y += 4;
    canvas.paragraphs(&comparison.setting, usize::MAX, Pen::NOTE);
    canvas.paragraphs(comparison.warnings, usize::MAX, Pen::BODY.colored(ORANGE));
    let lists = [
        ("Regressions", Vec::from_iter(comparison.regressions), RED),
        ("Improvements", Vec::from_iter(comparison.improvements), GREEN),
        (comparison.longest_heading(), comparison.longest.clone(), BLUE),
    ];
    // One scale serves all lists. It follows the changes, and a wide interval may run off it.
    let shown = lists.iter().flat_map(|(_, changes, _)| changes.iter().take(ROWS));
    let reach = (comparison.threshold * 2.0).clamp(0.01, 100.0);
    let (low, high) = shown.fold((-reach, reach), |(low, high), row| {
        let [from, to] = row.ci95.unwrap_or([row.change; 2]);
        (low.min(from), high.max(to.min(row.change.max(0.0) * 1.5 + 0.5)))
    });
    let scale = Scale::new(low * 100.0, high * 100.0, PLOT);
    let mut explanation = format!(
        "Times are {}. The line is the 95% interval of the change, and the band is the threshold.",
        comparison.unit.pick("per frame", "of the whole run")
    );
    let mut explanations = comparison.explanations();
    for (heading, changes, color) in lists.iter().filter(|(_, changes, _)| !changes.is_empty()) {
        canvas.heading(heading, &std::mem::take(&mut explanation));
        rows(&mut canvas, &changes[..changes.len().min(ROWS)], &scale, comparison, *color);
        canvas.more(changes.len(), ROWS);
        // They follow the regressions.
        for (heading, notes) in explanations.drain(..) {
            canvas.heading(&heading, "");
            canvas.paragraphs(&notes, usize::MAX, Pen::BODY);
        }
    }
    for (heading, calls) in [("Added", comparison.added), ("Removed", comparison.removed)] {
        if !calls.is_empty() {
            canvas.heading(heading, "");
            canvas.paragraphs(&calls.iter().map(|call| comparison.unit.note(call)).collect::<Vec<_>>(), 8, Pen::BODY);
        }
    }
    canvas.svg()
}

fn rows(canvas: &mut Canvas, changes: &[&Change], scale: &Scale, comparison: &Presentation, color: RGBColor) {
    let (threshold, time) = (comparison.threshold, |time| text::nanos(comparison.unit.time(time)));
    let (at, columns) = (|share: f64| scale.at(share * 100.0), [RIGHT - 150, RIGHT - 76, RIGHT]);
    for (name, x) in ["base", "new", "change"].into_iter().zip(columns) {
        canvas.text(name, (x, canvas.y + 6), 70, Pen::SMALL.right());
    }
    canvas.y += 14;
    let height = ROW * changes.len() as i32;
    canvas.bar((at(-threshold), at(threshold)), canvas.y, height, GRID);
    canvas.grid(scale, (canvas.y, canvas.y + height), |percent| {
        Some(format!("{}%", (percent * 100.0).round() / 100.0 + 0.0))
    });
    canvas.line(vec![(at(0.0), canvas.y), (at(0.0), canvas.y + height)], FAINT, 1);
    for row in changes {
        let middle = canvas.y + ROW / 2;
        canvas.text(&row.title(), (LEFT, middle), PLOT.0 - LEFT - 12, Pen::BODY);
        row.ci95.into_iter().for_each(|ends| canvas.line(ends.map(|end| (at(end), middle)).into(), color, 2));
        canvas.dot((at(row.change), middle), 4, color);
        for (shown, x) in [time(row.base_ns), time(row.new_ns), text::change(row.change)].iter().zip(columns) {
            canvas.text(shown, (x, middle), 72, Pen::BODY.right());
        }
        canvas.y += ROW;
    }
    canvas.y += LINE;
}
