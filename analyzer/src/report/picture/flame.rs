//! The label tree as a flame chart.

use super::breakdown;
use crate::{canvas::*, report::run::Shown, summary::Label, text};
use rustc_hash::FxHashMap;
use vklap_format::results::PathId;

const DEEPEST: usize = 10;
/// In pixels. Narrower labels are left out.
const NARROWEST: f64 = 4.0;

pub fn draw(canvas: &mut Canvas, run: &Shown) {
    let (summary, results) = (run.summary, &run.refined.results);
    if summary.labels.is_empty() {
        if !summary.calls.is_empty() {
            canvas
                .heading("Labels", "None. Regions marked with vkCmdBeginDebugUtilsLabelEXT would show here as a tree.");
        }
        return;
    }
    let time = if run.account.is_mixed { "total of the run" } else { "median of a frame that has the label" };
    let title = format!("Labels{}", run.account.in_focus());
    canvas.heading(&title, &format!("Width is the share of all timed work, and the time is the {time}."));
    let mut children = FxHashMap::<_, Vec<&Label>>::default();
    for label in &summary.labels {
        children.entry(results.paths[label.id.index()].parent).or_default().push(label);
    }
    canvas.tile((LEFT, RIGHT), canvas.y, "all timed work", 0);
    canvas.y += LINE;
    let (full, tints) = (f64::from(RIGHT - LEFT), breakdown::tints(&run.breakdown.rows));
    let (mut row, mut drawn) = (vec![(PathId::ROOT, f64::from(LEFT), f64::from(RIGHT))], 0);
    for _ in 0..DEEPEST {
        let mut next = Vec::new();
        for (parent, mut left, end) in row {
            for label in children.get(&parent).into_iter().flatten() {
                let right = (left + label.share * full).min(end);
                if right - left < NARROWEST {
                    break;
                }
                let name = text::shortened(&results.paths[label.id.index()].label, 150);
                let timed = format!("{name} · {}", text::nanos(run.label_time(label)));
                let name = if f64::from(Pen::SMALL.width(&timed) + 8) <= right - left { timed } else { name };
                drawn += 1;
                let tint = tints.get(label.path.as_str()).copied().unwrap_or(1 + drawn % 5);
                canvas.tile((left as i32, right as i32), canvas.y, &name, tint);
                next.push((label.id, left, right));
                left = right;
            }
        }
        canvas.y += if next.is_empty() { 0 } else { LINE };
        row = next;
    }
    let timed = summary.labels.iter().filter(|label| label.share > 0.0).count();
    if drawn < timed {
        let rest = text::counted(timed - drawn, "label");
        canvas.paragraph(&format!("Too narrow or too deep to draw: {rest}."), Pen::NOTE);
    }
}
