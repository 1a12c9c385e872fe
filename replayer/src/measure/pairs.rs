//! The `frame`, `pass` and `call` levels: a plain pair of stamps around each item of some kinds.

use super::{
    outline::{Detail, ItemKind, Outline},
    script::{Op, Script, TimingMethod},
};
use vklap_format::results::SiteKind;

pub struct Pairs {
    /// Command buffers get stamps, and so does what this detail adds.
    pub detail: Detail,
    /// Whether a barrier follows each stamp outside a render pass.
    pub forces_stamps_out: bool,
}

impl TimingMethod for Pairs {
    fn detail(&self) -> Detail {
        self.detail
    }

    fn script(&self, outline: &Outline) -> Script {
        let mut script = Script::new(outline);
        for &boundary in &outline.boundaries {
            let kind = match (outline.item(boundary.item).kind, self.detail) {
                (ItemKind::Buffer, _) => SiteKind::CommandBuffer,
                (ItemKind::Label, Detail::Passes) => SiteKind::Label,
                (ItemKind::Pass { is_selected: true, .. }, Detail::Passes) => SiteKind::Pass,
                (ItemKind::Action { .. }, Detail::Calls) => SiteKind::Call,
                (ItemKind::Barrier, Detail::Calls) => SiteKind::Barrier,
                _ => continue,
            };
            script.stamp(boundary, kind);
            if self.forces_stamps_out && boundary.views.is_none() {
                script.add(boundary.at, Op::Barrier);
            }
        }
        script
    }
}
