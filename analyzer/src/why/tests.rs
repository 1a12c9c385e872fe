use super::*;
use crate::breakdown::{Kind, Row};
use vklap_format::{
    Nanos,
    experiments::{Experiment::*, Timed},
};

fn question(has_tiny_primitives: bool) -> Question {
    let (name, path, sites, size, command) = Default::default();
    let (per_frame_ns, kind) = (Nanos(2000), Kind::Calls);
    let (calls, share, alone_ns) = (1.0, 0.5, per_frame_ns);
    let row =
        Row { name, kind, path, calls, per_frame_ns, ci95_ns: None, share, alone_ns, id: None, mixed: false, sites };
    Question { row, subject: None, command, size, has_tiny_primitives }
}

/// `left` is what each experiment leaves of 1,000 ns, or 0 if it did not run. Rounds differ by up to `noise`.
fn answer(left: [u64; 4], draws: u64, noise: u64, has_tiny_primitives: bool) -> Answer {
    const EMPTY: u64 = 5000;
    let (mut examined, mut random) = (Examined::default(), fastrand::Rng::with_seed(7));
    let tried =
        [SmallestMip, TrivialShader, OnePixel, OnePrimitive].into_iter().zip(left).filter(|&(_, left)| left > 0);
    for (experiment, left) in [(AsRecorded, 1000)].into_iter().chain(tried).chain([(LeftOut, 0)]) {
        let rounds = (0..10).map(|_| Nanos(EMPTY + left + random.u64(..=noise))).collect();
        examined.timed.push(Timed::new(experiment, rounds, None));
    }
    (examined.calls, examined.calls_tried, examined.draws) = (1, 1, draws);
    let question = question(has_tiny_primitives);
    draws::explain(Answer::new(&question), &question, &examined)
}

#[test]
fn the_step_that_holds_most_of_the_cost_is_named_with_its_part_of_the_row() {
    for (left, draws, is_tiny, bound_by, could_save) in [
        ([0, 200, 100, 10], 1, false, BoundBy::Fragments, 1800),
        ([900, 200, 100, 10], 1, false, BoundBy::Fragments, 1800),
        ([300, 200, 100, 10], 1, false, BoundBy::Textures, 1400),
        ([0, 950, 900, 100], 1, false, BoundBy::Geometry, 1600),
        ([0, 950, 900, 0], 1, false, BoundBy::Geometry, 1800),
        ([0, 990, 950, 800], 500, false, BoundBy::DrawCount, 1600),
        ([0, 600, 500, 50], 1, false, BoundBy::Mixed, 2000),
        // What a scissor spares beside the shader is filling, or else the setting up of primitives.
        ([0, 950, 300, 50], 1, false, BoundBy::Fragments, 1400),
        ([0, 950, 300, 50], 1, true, BoundBy::Geometry, 1800),
    ] {
        let answer = answer(left, draws, 0, is_tiny);
        assert_eq!((answer.bound_by, answer.could_save_ns.0), (bound_by, could_save), "{left:?}");
        let scissor = answer.experiments.iter().find(|tried| tried.name == "one-pixel scissor").unwrap();
        assert_eq!((answer.examined_ns, scissor.saved_ns), (Some(1000), 2000 - 2 * left[2] as i64));
    }
}

#[test]
fn what_the_experiments_do_not_tell_is_unknown() {
    // The fixed cost of one draw; many draws whose geometry could not be taken away; noise.
    for (left, draws, noise) in [([0, 990, 950, 800], 1, 0), ([0, 950, 900, 0], 500, 0), ([0, 200, 100, 10], 1, 6000)] {
        assert_eq!(answer(left, draws, noise, false).bound_by, BoundBy::Unknown, "{left:?}");
    }
}
