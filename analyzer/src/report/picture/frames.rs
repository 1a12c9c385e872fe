//! The times of frames or of units, their moving average, the phases and the hitches.

use crate::{
    canvas::*,
    phases::Phase,
    report::run::Shown,
    stats::quantile,
    summary::{self, FrameTime},
    text,
};
use vklap_format::{FrameNumber, Nanos};

const HEIGHT: i32 = 150;
const NAMED_HITCHES: usize = 5;
const MARKED_HITCHES: usize = 200;

/// A strip above the chart. Phases that are too narrow to see are left out.
fn phases(canvas: &mut Canvas, phases: &[Phase], across: &Scale, (left, right): (i32, i32)) {
    for phase in phases {
        let [from, to] = [f64::from(phase.first.0) - 0.5, f64::from(phase.last.0) + 0.5].map(|frame| across.at(frame));
        let (from, to) = (from.clamp(left, right), to.clamp(left, right));
        let name = format!("{}{}", phase.kind.name(), if phase.focus { ", described here" } else { "" });
        if to - from >= 3 {
            canvas.bar((from, to - 1), canvas.y, LINE - 1, if phase.focus { PALE } else { GRID });
        }
        if Pen::SMALL.width(&name) + 8 <= to - from {
            canvas.text(&name, (from + 4, canvas.y + LINE / 2), to - from - 4, Pen::SMALL.colored(INK));
        }
    }
    canvas.y += LINE + 4;
}

pub fn draw(canvas: &mut Canvas, run @ Shown { summary, account, .. }: &Shown) {
    let units = account.units.as_ref().filter(|units| !units.are_frames());
    let (times, title, noun) = match units {
        Some(units) => (&units.times, format!("Units: {}", units.title()), "unit"),
        None if account.compute => (&summary.frame_times, "Submission times".into(), "submission"),
        None => (&summary.frame_times, "Frame times".into(), "frame"),
    };
    let [first, .., last] = &times[..] else { return };
    let mut medians: Vec<_> = times.iter().map(|time| time.median_ns.0).collect();
    // One upload frame a hundred times the rest would flatten them all.
    let (most, upper) = (quantile(&mut medians, 1.0), quantile(&mut medians, 0.9));
    let focus = if units.is_none() { summary.frame.p75_ns.0 as f64 } else { 0.0 };
    let upper = upper.max(focus);
    let top = if most > upper * 6.0 { upper * 3.0 } else { most * 1.15 };
    let cut = if top < most {
        format!(" The axis is cut; the slowest {noun} takes {}.", text::time(most))
    } else {
        String::new()
    };
    canvas.heading(&title, &format!("GPU time of each {noun}, from laps without per-call timestamps.{cut}"));
    let average = format!("moving average of {}", text::counted(summary.window, noun));
    canvas.legend([("median of the laps", BLUE), ("fastest to slowest lap", PALE), (&average, ORANGE), ("hitch", RED)]);
    canvas.y += 6;
    let left = LEFT + 56;
    let across = Scale::new(f64::from(first.frame.0) - 0.5, f64::from(last.frame.0) + 0.5, (left, RIGHT));
    if units.is_none() && account.focus().is_some() {
        phases(canvas, &account.phases, &across, (left, RIGHT));
    }
    canvas.grid(&across, (canvas.y, canvas.y + HEIGHT), |frame| {
        ((frame - frame.round()).abs() < 1e-6).then(|| text::number(frame.round() as u64))
    });
    if units.is_none() {
        canvas.mark_frames(&across, (canvas.y, canvas.y + HEIGHT));
    }
    let up = canvas.time_axis(top, (left, RIGHT), HEIGHT);
    let (x, y) = (|frame: FrameNumber| across.at(frame.0.into()), |time: Nanos| up.at(time.0 as f64));
    let half = ((RIGHT - left) as u32 / (last.frame.0 - first.frame.0).saturating_add(1) / 3).clamp(1, 5) as i32;
    let mut line = Vec::new();
    // Frames that share two pixels keep their extremes.
    for column in times.chunk_by(|a, b| x(a.frame) / 2 == x(b.frame) / 2) {
        let at = x(column[0].frame);
        let extremes = |values: &mut dyn Iterator<Item = Nanos>| {
            values.fold((i32::MAX, 0), |(high, low), time| (high.min(y(time)), low.max(y(time))))
        };
        let (high, low) = extremes(&mut column.iter().flat_map(|time| [time.min_ns, time.max_ns]));
        canvas.bar((at - half, at + half), high, low - high, PALE);
        let (high, low) = extremes(&mut column.iter().map(|time| time.median_ns));
        line.extend([(at, high), (at, low)]);
    }
    line.dedup();
    canvas.line(line, BLUE, if times.len() > 200 { 1 } else { 2 });
    // The average starts anew in each phase, or one upload would lift it for many frames of the next.
    let phase = |time: &FrameTime| account.phases.partition_point(|phase| units.is_none() && phase.last < time.frame);
    let mut moving = Vec::new();
    for own in times.chunk_by(|a, b| phase(a) == phase(b)) {
        let medians = own.iter().map(|time| (time.frame, time.median_ns.0)).collect();
        let averaged = summary::medians(&[medians], summary.window);
        moving.extend(averaged.iter().map(|time| (x(time.frame), y(time.moving_average_ns))));
    }
    moving.dedup_by_key(|(x, _)| *x / 2);
    canvas.line(moving, ORANGE, 2);
    for (hitch, place) in summary.hitches.iter().zip(&account.hitches).take(MARKED_HITCHES) {
        canvas.dot((x(place.unit.map_or(hitch.frame, FrameNumber)), y(hitch.median_ns)), 4, RED);
    }
    canvas.y += HEIGHT + LINE + 6;
    run.hitch_notes().take(NAMED_HITCHES).for_each(|note| canvas.paragraph(&note, Pen::BODY));
    canvas.more(summary.hitches.len(), NAMED_HITCHES);
}
