//! A small chart for each trend, two to a row.

use super::Trend;
use crate::{canvas::*, text};

const HEIGHT: i32 = 90;
const COLUMN: i32 = (RIGHT - LEFT) / 2;

/// The `most` trends that matter most: those that changed, then whole frames.
pub fn history(title: &str, notes: &[String], all: &[Trend], most: usize) -> String {
    let mut canvas = Canvas::new();
    canvas.title(title, Pen::TITLE);
    canvas.paragraphs(notes, 10, Pen::BODY);
    canvas.heading("Median GPU time in a frame, run by run", "");
    let mut trends: Vec<_> = all.iter().collect();
    trends.sort_by_key(|trend| (trend.changes.is_empty(), trend.path.is_some()));
    trends.truncate(most);
    charts(&mut canvas, &trends);
    canvas.more(all.len(), most);
    canvas.svg()
}

pub fn trends(trends: &[Trend]) -> String {
    let mut canvas = Canvas::new();
    charts(&mut canvas, &Vec::from_iter(trends));
    canvas.svg()
}

fn charts(canvas: &mut Canvas, trends: &[&Trend]) {
    for row in trends.chunks(2) {
        canvas.y += 2 * LINE + 4;
        for (trend, left) in row.iter().zip([LEFT, LEFT + COLUMN + 10]) {
            chart(canvas, trend, left);
        }
        canvas.y += HEIGHT + LINE + 12;
    }
}

fn chart(canvas: &mut Canvas, trend: &Trend, edge: i32) {
    let (points, top, left, right) = (&trend.points, canvas.y, edge + 56, edge + COLUMN - 14);
    canvas.text(&trend.title(), (edge, top - 30), COLUMN - 14, Pen::LEAD);
    canvas.text(&trend.device, (edge, top - 15), COLUMN - 14, Pen::SMALL);
    let most = points.iter().map(|point| point.median_ns.0).max().unwrap_or(0);
    let up = canvas.time_axis(most as f64, (left, right), HEIGHT);
    let across = Scale::new(-0.5, points.len() as f64 - 0.5, (left, right));
    let line = points.iter().enumerate().map(|(at, point)| (across.at(at as f64), up.at(point.median_ns.0 as f64)));
    let line: Vec<_> = line.collect();
    if line.len() <= 40 {
        line.iter().for_each(|&point| canvas.dot(point, 2, BLUE));
    }
    canvas.line(line, BLUE, 2);
    // A mark's text goes under the axis, between the dates, and gives way to the mark before it.
    let mut free = left + 76;
    for step in &trend.changes {
        let (x, color) = (across.at(step.index as f64), if step.change > 0.0 { RED } else { GREEN });
        canvas.line(vec![(x, top), (x, top + HEIGHT)], color, 1);
        canvas.dot((x, up.at(points[step.index].median_ns.0 as f64)), 4, color);
        let middle = x.clamp(left + 106, right - 106);
        if middle - 30 >= free {
            canvas.text(
                &text::change(step.change),
                (middle, top + HEIGHT + 11),
                60,
                Pen::SMALL.colored(color).centered(),
            );
            free = middle + 30;
        }
    }
    for (point, x, pen) in [(points.first(), left, Pen::SMALL), (points.last(), right, Pen::SMALL.right())] {
        point
            .into_iter()
            .for_each(|point| canvas.text(&text::date(point.started_unix), (x, top + HEIGHT + 11), 74, pen));
    }
}
