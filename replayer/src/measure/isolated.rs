//! The `isolated` level: each action in a render pass of its own, with a full barrier on both sides of each stamp.

use super::{
    outline::{Boundary, Detail, ItemId, ItemKind, Outline, Position, Side, Splits},
    script::{Op, Script, TimingMethod},
};
use vklap_format::{results::SiteKind, schema::role::Edge};

pub struct Isolated;

fn stamp_between_barriers(script: &mut Script, boundary: Boundary, kind: SiteKind) {
    script.add(boundary.at, Op::Barrier);
    script.stamp(Boundary { views: None, ..boundary }, kind);
    script.add(boundary.at, Op::Barrier);
    if boundary.edge == Edge::End {
        script.add(boundary.at, Op::MayBreak);
    }
}

impl TimingMethod for Isolated {
    fn detail(&self) -> Detail {
        Detail::Calls
    }

    fn script(&self, outline: &Outline) -> Script {
        let mut has_actions = vec![false; outline.items.len()];
        for item in outline.items.iter().filter(|item| matches!(item.kind, ItemKind::Action { .. })) {
            item.pass.into_iter().for_each(|pass| has_actions[pass.index()] = true);
        }
        let can_split =
            |pass: ItemId| matches!(outline.item(pass).kind, ItemKind::Pass { splits: Splits::Anywhere, .. });
        let mut script = Script::new(outline);
        for &boundary in &outline.boundaries {
            let (at, item) = (boundary.at, outline.item(boundary.item));
            match item.kind {
                ItemKind::Buffer => script.stamp(boundary, SiteKind::CommandBuffer),
                ItemKind::Pass { .. } if !has_actions[boundary.item.index()] => {}
                ItemKind::Pass { splits: Splits::No | Splits::WithCare, .. } => {
                    stamp_between_barriers(&mut script, boundary, SiteKind::WholePass)
                }
                // The first piece only loads or clears.
                ItemKind::Pass { .. } if boundary.edge == Edge::Begin => {
                    script.add(at, Op::SplitPass);
                    script.add(Position { side: Side::After, ..at }, Op::EndPiece);
                }
                ItemKind::Action { .. } if item.pass.is_none_or(can_split) => {
                    item.pass.into_iter().for_each(|_| script.add(at, Op::EndPiece));
                    stamp_between_barriers(&mut script, boundary, SiteKind::Call);
                }
                _ => {}
            }
        }
        script
    }
}
