//! `report.svg`. Each panel draws a bounded number of shapes, whatever the size of the run.

mod breakdown;
mod calls;
mod flame;
mod frames;
mod kernels;
mod thumbnails;
mod timeline;

use crate::{
    canvas::{Canvas, Pen, RED},
    report::{SideBySide, run::Shown},
    summary::Source,
    text,
};

/// With more runs than this, the picture holds only the comparison and each run's headline.
const DETAILED_RUNS: usize = 3;

pub fn report(runs: &[Shown], side_by_side: Option<&SideBySide>) -> String {
    let mut canvas = Canvas::new();
    if let Some(both) = side_by_side {
        canvas.title(&format!("{} side by side", text::counted(runs.len(), "run")), Pen::TITLE);
        calls::side_by_side(&mut canvas, runs, both);
    }
    for run @ &Shown { summary, refined, breakdown, account, .. } in runs {
        canvas.y += if side_by_side.is_some() { 28 } else { 0 };
        canvas.title(&summary.title(), Pen::TITLE);
        canvas.paragraph(&run.headline(), Pen::LEAD);
        canvas.y += 4;
        canvas.paragraphs(&run.caveats(), usize::MAX, Pen::BODY);
        canvas.paragraphs(&run.setting(), usize::MAX, Pen::NOTE);
        canvas.paragraphs(&summary.warnings, usize::MAX, Pen::BODY.colored(RED));
        if runs.len() > DETAILED_RUNS {
            continue;
        }
        kernels::draw(&mut canvas, &account.kernels);
        if !account.is_mixed {
            breakdown::draw(&mut canvas, breakdown, summary.frame.mean_ns, &account.in_focus());
        }
        thumbnails::draw(&mut canvas, &run.portraits.thumbnails);
        if !account.is_mixed || summary.calls.is_empty() {
            calls::costliest(&mut canvas, run);
        }
        flame::draw(&mut canvas, run);
        frames::draw(&mut canvas, run);
        timeline::draw(&mut canvas, summary, &Source::new(refined), runs.len());
        canvas.heading("Cost of measuring", "");
        canvas.paragraphs(&run.cost_notes(), usize::MAX, Pen::BODY);
        if summary.adjustments.is_empty() {
            canvas.paragraph("The replay needed no adjustments.", Pen::BODY);
        } else {
            canvas.heading("Replay adjustments", "");
            canvas.paragraphs(&summary.adjustment_notes(), 10, Pen::BODY);
        }
        canvas.run += 1;
    }
    canvas.svg()
}
