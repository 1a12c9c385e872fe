//! Another method with every action left out, which shows what its stamps cost by themselves.

use super::{
    outline::{Detail, ItemKind, Outline},
    script::{Op, Script, TimingMethod},
};
use vklap_format::schema::role::Edge;

pub struct Emptied(pub Box<dyn TimingMethod>);

impl TimingMethod for Emptied {
    fn detail(&self) -> Detail {
        Detail::Calls
    }

    fn script(&self, outline: &Outline) -> Script {
        let mut script = self.0.script(outline);
        for boundary in outline.boundaries.iter().filter(|boundary| boundary.edge == Edge::Begin) {
            if matches!(outline.item(boundary.item).kind, ItemKind::Action { .. }) {
                script.add(boundary.at, Op::Skip);
            }
        }
        script.ops.sort_by_key(|&(at, _)| at);
        script
    }
}
