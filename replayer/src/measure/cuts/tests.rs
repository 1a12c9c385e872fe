//! Scripts for outlines that are written as in the tests of the other methods.

use super::{Aim, BatchWeights, Cuts};
use crate::measure::{
    Detail, ItemKind, Op, Outline, Script, TimingMethod,
    tests::{outline, shown},
};
use std::sync::Arc;
use vklap_format::{
    Nanos,
    results::{SiteKind, cuts::Holds},
};

const CUT: Nanos = Nanos(10_000);

fn cuts(weights: Option<BatchWeights>, aim: Aim, seed: u64, stamps_in_passes: bool) -> Cuts {
    Cuts { weights: Arc::new(weights.into_iter().collect()), aim, seed, stamps_in_passes }
}

/// The first lap's script, which cuts a small batch everywhere. A cut between barriers is shown as `!`.
fn first_lap(text: &str, stamps_in_passes: bool) -> (String, Script) {
    let script = cuts(None, Aim::Search, 0, stamps_in_passes).script(&outline(text, Detail::Calls));
    (shown(text, &script).replace("|T|", "!"), script)
}

fn holds(script: &Script) -> Vec<(Holds, usize)> {
    script.stretches.iter().map(|stretch| (stretch.holds, stretch.members.len())).collect()
}

fn draws(count: usize) -> Outline {
    outline(&format!("[ {{ {}}} ]", "draw ".repeat(count)), Detail::Calls)
}

/// What a lap would find on a device where the items have these costs.
fn lap(outline: &Outline, costs: &[f64], method: Cuts) -> (BatchWeights, Script) {
    let (script, earlier) = (method.script(outline), method.weights.first().cloned().unwrap_or_default());
    let mut found = BatchWeights { cut: CUT, ..BatchWeights::default() };
    for stretch in &script.stretches {
        let items = script.members[stretch.members.clone()].iter().map(|item| item.index());
        let time = Nanos(items.clone().map(|item| costs[item]).sum::<f64>() as u64);
        items.clone().zip(earlier.share(time, items)).for_each(|(item, share)| found.set(item, share));
    }
    (found, script)
}

#[test]
fn stretches_cover_a_command_buffer_with_no_gap_and_show_what_a_cut_and_a_pass_cost() {
    let (text, script) = first_lap("[ copy sync { bind draw draw } { } ]", false);
    assert_eq!(text, "[T!! copy! sync! S{E!BE! bind drawE! drawE! }E! { }! T]");
    use Holds::*;
    let expected = [
        (Nothing, 0),
        (Calls, 1),
        (Calls, 1),
        (PassStart, 0),
        (Nothing, 0),
        (Calls, 1),
        (Calls, 1),
        (PassEnd, 0),
        (PassStart, 0),
    ];
    assert_eq!(holds(&script), expected);
    assert!(script.stretches.is_sorted_by(|a, b| a.end == b.begin));
}

#[test]
fn a_query_around_several_draws_is_hoisted_and_one_around_a_single_draw_stays() {
    let (text, _) = first_lap("[ {? query( draw draw )query query( draw )query } ]", false);
    assert_eq!(text, "[T!! S{?E!BE! EHquery( drawE! drawE! EH)query query( draw )queryE! }E! T]");
}

#[test]
fn a_scope_that_cannot_be_hoisted_is_never_cut_unless_stamps_work_in_passes() {
    let text = "[ {? draw tile( draw draw )tile } ]";
    assert_eq!(first_lap(text, false).0, "[T!! S{?E!BE! drawE! tile( draw draw )tileE! }E! T]");
    assert_eq!(first_lap(text, true).0, "[T!! {?T drawT tile( drawT drawT )tile }! T]");
}

#[test]
fn a_pass_that_cannot_be_split_is_one_call_unless_stamps_work_in_it() {
    let (text, script) = first_lap("[ {! draw draw } ]", false);
    assert_eq!((&*text, script.reported[1]), ("[T!! {! draw draw }! T]", Some(SiteKind::WholePass)));
    assert_eq!(first_lap("[ {! draw draw } ]", true).0, "[T!! {!T drawT drawT }! T]");
}

#[test]
fn work_that_only_leaves_out_is_in_no_stretch() {
    let (text, script) = first_lap("[ rest copy { rest } ]", false);
    assert_eq!(text, "[T!! rest! copy! { rest }! T]");
    assert_eq!(holds(&script), [(Holds::Nothing, 0), (Holds::Calls, 1)]);
}

#[test]
fn three_searches_cut_out_the_costly_calls_among_thousands_that_look_alike() {
    for seed in 0..20 {
        let (outline, mut random) = (draws(2500), fastrand::Rng::with_seed(seed));
        let mut costs: Vec<f64> =
            (0..outline.items.len()).map(|_| if random.u8(..5) == 0 { 1900.0 } else { 100.0 }).collect();
        let mut costly: Vec<_> = (0..31).map(|which| 2 + 80 * which + random.usize(..80)).collect();
        costly.iter().for_each(|&item| costs[item] = 100_000.0);
        costs[costly[7]] = 1_900_000.0;
        let mut weights = None;
        for (search, aim) in (0..).zip([Aim::Search, Aim::Search, Aim::Search, Aim::Measure]) {
            weights = Some(lap(&outline, &costs, cuts(weights, aim, 10 * seed + search, false)).0);
        }
        let (_, script) = lap(&outline, &costs, cuts(weights, Aim::Measure, 99, false));
        let singles = script.stretches.iter().filter(|stretch| stretch.holds == Holds::Single);
        singles.for_each(|single| costly.retain(|&item| item != script.members[single.members.start].index()));
        assert!(costly.is_empty(), "{costly:?} with seed {seed}");
        assert!(script.stretches.len() < 400, "{}", script.stretches.len());
    }
}

#[test]
fn however_many_calls_a_batch_has_its_cuts_add_a_bounded_time() {
    let outline = draws(100_000);
    let is_call = |kind| matches!(kind, ItemKind::Action { .. });
    for (cost, cut) in [(100.0, 10_000), (20_000.0, 10_000), (20_000.0, 2_000_000)] {
        let items = outline.items.iter().map(|item| if is_call(item.kind) { cost } else { 0.0 }).collect();
        let weights = BatchWeights { items, cut: Nanos(cut) };
        for aim in [Aim::Search, Aim::Measure] {
            let script = cuts(Some(weights.clone()), aim, 1, false).script(&outline);
            let stamps = script.ops.iter().filter(|(_, op)| matches!(op, Op::Stamp(_))).count() as u64;
            assert!(stamps * cut < 100_000_000 && script.members.len() == 100_000, "{stamps} stamps of {cut} ns");
        }
    }
}
