//! What bounds some draws. Each experiment takes out more of their work than the last, so the steps between them add up
//! to what the draws cost.

use super::{
    answer::{Answer, BoundBy, PartCost, Tried},
    question::Question,
    saving::Saving,
};
use crate::text::{counted, number, percent, time};
use vklap_format::experiments::{Examined, Experiment, Experiment::*};

/// One step bounds the draws if it is this much of their cost, and surely that much.
const LEADS: [f64; 2] = [0.6, 1.0 / 3.0];
/// The same for textures, of the work on fragments.
const TEXTURES_LEAD: [f64; 2] = [0.5, 1.0 / 3.0];
/// Draws are bound by several things if two steps are surely this much.
const MATTERS: f64 = 0.15;
/// With fewer draws, what is left of them is the cost of their pass or of a change of state.
const MANY_DRAWS: u64 = 8;
const NOTABLE_FACTOR: f64 = 1.25;

fn name(experiment: Experiment) -> &'static str {
    match experiment {
        SmallestMip => "smallest mip level",
        TrivialShader => "trivial fragment shader",
        OnePixel => "one-pixel scissor",
        OnePrimitive => "one primitive a draw",
        LeftOut => "left out",
        _ => "as recorded",
    }
}

/// None unless both were run.
fn between(examined: &Examined, from: Experiment, to: Experiment) -> Option<Saving> {
    let [from, to] = [from, to].map(|wanted| examined.timed.iter().find(|timed| timed.experiment == wanted));
    Saving::of(from?.rounds.iter().zip(&to?.rounds).map(|(&before, &after)| [before, after]))
}

fn leads(part: Saving, whole: Saving, [likely, surely]: [f64; 2]) -> bool {
    part.time >= whole.time * likely && part.least() >= whole.time * surely
}

/// Those that can be told apart, largest first.
fn steps(examined: &Examined, question: &Question) -> Vec<(BoundBy, Saving)> {
    // A scissor also spares the setting up of primitives, which is most of the work where they hit few pixels.
    let is_setup = question.has_tiny_primitives && between(examined, AsRecorded, TrivialShader).is_some();
    let (unshaded, are_many) = (if is_setup { TrivialShader } else { OnePixel }, examined.draws >= MANY_DRAWS);
    let geometry = between(examined, unshaded, OnePrimitive);
    let all = [
        (BoundBy::Fragments, between(examined, AsRecorded, unshaded)),
        (BoundBy::Geometry, geometry.or(between(examined, unshaded, LeftOut).filter(|_| !are_many))),
        (BoundBy::DrawCount, between(examined, OnePrimitive, LeftOut).filter(|_| are_many)),
    ];
    let mut steps: Vec<_> = all.into_iter().filter_map(|(bound, saving)| Some((bound, saving?))).collect();
    steps.sort_by(|a, b| b.1.time.total_cmp(&a.1.time));
    steps
}

fn subject(bound: BoundBy) -> &'static str {
    match bound {
        BoundBy::Geometry => "vertices and primitives",
        BoundBy::DrawCount => "the number of draws",
        _ => "fragments",
    }
}

/// With what is said of it, and its part of the cost.
fn verdict(examined: &Examined, question: &Question) -> (BoundBy, String, f64) {
    let unknown = |reason: &str| (BoundBy::Unknown, format!("What bounds it is unknown: {reason}"), 1.0);
    let Some(cost) = between(examined, AsRecorded, LeftOut) else {
        let reason = examined.refusal.as_deref().unwrap_or("no round was timed");
        return unknown(&format!("no experiment could run on its draws, since {reason}"));
    };
    if cost.least() <= 0.0 {
        return unknown("the rounds are too few or too noisy to tell what it costs; give more --laps");
    }
    let (steps, part) = (steps(examined, question), |saving: Saving| (saving.time / cost.time).clamp(0.0, 1.0));
    let share = |saving| percent(part(saving));
    let textures = between(examined, AsRecorded, SmallestMip);
    match steps[..] {
        [(BoundBy::Fragments, all), ..] if leads(all, cost, LEADS) => {
            if let Some(reads) = textures.filter(|&reads| leads(reads, all, TEXTURES_LEAD)) {
                let finding = format!("Bound by textures: fetching texels is {} of its time", share(reads));
                return (BoundBy::Textures, finding, part(reads));
            }
            let which = match between(examined, AsRecorded, TrivialShader) {
                Some(shader) if leads(shader, all, LEADS) => ", mostly in their shader",
                Some(shader) if shader.time + shader.margin < all.time / 2.0 => {
                    ", mostly in filling and blending, not in their shader"
                }
                _ => "",
            };
            (BoundBy::Fragments, format!("Bound by fragments: they take {} of its time{which}", share(all)), part(all))
        }
        [(BoundBy::Geometry, step), ..] if leads(step, cost, LEADS) => {
            let finding = format!("Bound by geometry: vertices and primitives take {} of its time", share(step));
            (BoundBy::Geometry, finding, part(step))
        }
        [(BoundBy::DrawCount, step), ..] if leads(step, cost, LEADS) => {
            let (left, draws) = (share(step), number(examined.draws));
            let finding = format!(
                "Bound by the draw count: {left} of its time is left when its {draws} draws draw next to nothing"
            );
            (BoundBy::DrawCount, finding, part(step))
        }
        [(first, most), (second, next), ..] if most.least().min(next.least()) >= cost.time * MATTERS => {
            let [first, second] =
                [(first, most), (second, next)].map(|(it, step)| format!("{} goes to {}", share(step), subject(it)));
            (BoundBy::Mixed, format!("No one thing bounds it. Of its time, {first}, and {second}"), 1.0)
        }
        _ => unknown("no experiment surely takes away most of its time"),
    }
}

/// Of a multi-draw's costliest part.
fn parts_note(parts: &[PartCost], draws: u64) -> Option<String> {
    let PartCost { first, last, time_ns, ci95_ns } = parts.iter().max_by_key(|part| part.time_ns)?;
    let all: i64 = parts.iter().map(|part| part.time_ns).sum();
    let fair = all as f64 / draws as f64 * f64::from(last - first + 1);
    let which = if first == last { format!("draw {first} takes") } else { format!("draws {first} to {last} take") };
    Some(match ci95_ns {
        Some([low, _]) if *low as f64 > fair.max(0.0) => {
            format!("Of its {} draws, counted from 0, {which} the most: {}.", number(draws), time(*time_ns as f64))
        }
        _ => format!("None of its {} draws surely takes more than the others.", number(draws)),
    })
}

pub fn explain(mut answer: Answer, question: &Question, examined: &Examined) -> Answer {
    // The experiments leave a GPU idle for much of the time, and it may lower its clocks. Their shares still hold.
    let (cost, in_frame) = (between(examined, AsRecorded, LeftOut), answer.per_frame_ns.0 as f64);
    let factor = cost.filter(|cost| cost.least() > 0.0 && in_frame > 0.0).map_or(1.0, |cost| in_frame / cost.time);
    let shown = |saving: Saving| saving.scaled(factor).rounded();
    answer.examined_ns = cost.map(|cost| cost.rounded().0);
    if factor.ln().abs() > NOTABLE_FACTOR.ln() {
        let (own, in_frame) = (time(in_frame / factor), time(in_frame));
        answer.notes.push(format!(
            "In the experiments it took {own}. Their savings are scaled to the {in_frame} that it takes in the frame."
        ));
    }
    for timed in examined.timed.iter().filter(|timed| timed.experiment != AsRecorded) {
        let (name, saving) = (name(timed.experiment), between(examined, AsRecorded, timed.experiment));
        answer.experiments.extend(saving.map(shown).map(|(saved_ns, ci95_ns)| Tried { name, saved_ns, ci95_ns }));
        let how = if saving.is_some() { "Tried in part" } else { "Not tried" };
        answer.notes.extend(timed.remark.as_ref().map(|remark| format!("{how}: {name}, since {remark}.")));
    }
    for part in &examined.parts {
        let cost = Saving::of(part.rounds.iter().map(|&[start, end]| [end, start])).map(shown);
        let (first, last) = (part.draws.start, part.draws.end - 1);
        answer.parts.extend(cost.map(|(time_ns, ci95_ns)| PartCost { first, last, time_ns, ci95_ns }));
    }
    answer.notes.extend(parts_note(&answer.parts, examined.draws));
    if (1..examined.calls).contains(&examined.calls_tried) {
        let (tried, all) = (number(examined.calls_tried as u64), counted(examined.calls, "call"));
        answer.notes.push(format!("The experiments ran on {tried} of its {all}, which are spread over many passes."));
    }
    let (bound_by, finding, part) = verdict(examined, question);
    answer.conclude(bound_by, &finding, part)
}
