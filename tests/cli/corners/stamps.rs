//! Timestamps inside a render pass mean different things on different devices.

use super::{STRICT, recorded};
use crate::{
    harness::{Driver, Lab},
    observing::{Call, driver_calls, fills, observed_replay},
};
use vklap_format::results::{Level, Results, SiteKind};

#[test]
fn no_call_of_a_multiview_pass_outlasts_its_command_buffer() {
    let lab = Lab::new();
    lab.record("t.vklap", "many-views");
    for views in ["views=alike", "views=zeros"] {
        let replay = lab.vklap("replay t.vklap -o t.laps --laps 2 --timing call");
        replay.on(Driver::Mesa26).disguised(views).succeeds();
        let results = Results::read(&lab.path("t.laps")).unwrap();
        for lap in results.laps.iter().filter(|lap| lap.summary.level == Level::Call) {
            let total = |kind| -> u64 {
                let samples = lap.samples.iter().filter(|sample| results.sites[sample.site.index()].kind == kind);
                samples.map(|sample| sample.duration.0).sum()
            };
            let (calls, buffers) = (total(SiteKind::Call), total(SiteKind::CommandBuffer));
            assert!(0 < calls && calls <= buffers, "{views}: {calls} ns of calls in {buffers} ns");
        }
    }
}

#[test]
fn the_self_test_draws_enough_on_a_large_enough_target_to_be_tiled() {
    let lab = Lab::new();
    lab.record("t.vklap", "indirect --frames 1");
    observed_replay(&lab, "--laps 1 --warmup 0").succeeds();
    let calls = driver_calls(&lab);
    let is_tiled = |fill: &Vec<&Call>| {
        let named = |name| fill.iter().filter(move |call| call.command == name);
        let [begin] = named("vkCmdBeginRenderPass").collect::<Vec<_>>()[..] else { return false };
        let side = |name| begin.args["pRenderPassBegin"]["renderArea"]["extent"][name].as_u64().unwrap();
        4 * side("width") * side("height") >= 8 << 20 && named("vkCmdDraw").count() > 5
    };
    assert!(fills(&calls).iter().any(is_tiled));
}

#[test]
fn a_device_that_works_by_tiles_gets_no_stamps_inside_a_pass() {
    let lab = recorded("stencil-layout", Driver::Lavapipe);
    for (disguise, reason) in [("tiles", "read wrong"), ("special-memory", "works by tiles")] {
        lab.vklap("replay t.vklap -o t.laps --laps 1").on(Driver::SwiftShader).disguised(disguise).succeeds();
        let results = Results::read(&lab.path("t.laps")).unwrap();
        let given = results.run.method.reason.unwrap();
        assert!(given.contains(reason), "{given}");
        assert!(results.sites.iter().any(|site| site.kind == SiteKind::WholePass));
    }
}

#[test]
fn a_pass_whose_subpass_gives_the_stencil_its_own_layout_is_timed_whole() {
    let lab = recorded("stencil-layout", Driver::Mesa26);
    lab.vklap(&format!("replay t.vklap {STRICT}")).on(Driver::Mesa26).succeeds();
    assert!(Results::read(&lab.path("t.laps")).unwrap().sites.iter().any(|site| site.kind == SiteKind::WholePass));
}
