//! The counting lap: pipeline statistics around the calls that another method times.

use super::{
    outline::{Detail, ItemKind, Outline},
    script::{Script, TimingMethod},
};
use vklap_format::schema::role::Work;

pub struct Counts {
    pub timed: Box<dyn TimingMethod>,
    pub counts_dispatches: bool,
}

impl TimingMethod for Counts {
    fn detail(&self) -> Detail {
        self.timed.detail()
    }

    fn script(&self, outline: &Outline) -> Script {
        let mut script = Script::new(outline);
        // Calls that cannot be counted still take their place in the order of sites.
        script.reported = self.timed.script(outline).reported;
        for &boundary in &outline.boundaries {
            let ItemKind::Action { work, is_counted_by_program: false } = outline.item(boundary.item).kind else {
                continue;
            };
            // VUID-vkCmdDrawMeshTasksEXT-pipelineStatistics-07076: mesh draws forbid the vertex statistics.
            let is_countable = work == Work::Draw || (work == Work::Dispatch && self.counts_dispatches);
            if is_countable && script.reported[boundary.item.index()].is_some() {
                script.count(boundary);
            }
        }
        script
    }
}
