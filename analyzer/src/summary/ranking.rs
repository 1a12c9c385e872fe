//! Lists of the whole run, with the shares and the order of the phase that matters.

use super::{Call, Group, Label};
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::Nanos;

/// Each row keeps the times of all its executions. Those that the focus lacks come last, in their own order.
pub fn calls(all: &mut [Call], focus: &[Call]) {
    let ranks: FxHashMap<_, _> = focus.iter().enumerate().map(|(rank, call)| (call.site, rank)).collect();
    for call in &mut *all {
        let own = ranks.get(&call.site).map(|&rank| &focus[rank]);
        (call.share, call.per_frame_ns) = own.map_or((0.0, Nanos(0)), |own| (own.share, own.per_frame_ns));
    }
    all.sort_by_cached_key(|call| ranks.get(&call.site).copied().unwrap_or(usize::MAX));
}

pub fn groups(all: &mut [Group], focus: &[Group]) {
    let shares: FxHashMap<_, _> = focus.iter().map(|group| ((&group.name, &group.shaders), group.share)).collect();
    for group in &mut *all {
        let share = shares.get(&(&group.name, &group.shaders)).copied();
        group.share = share.unwrap_or(0.0);
    }
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
}

/// A label's samples are frames, so they are those of the focus, unless it has none there.
pub fn labels(all: &mut Vec<Label>, focus: Vec<Label>) {
    let inside: FxHashSet<_> = focus.iter().map(|label| label.id).collect();
    let outside = std::mem::replace(all, focus).into_iter().filter(|label| !inside.contains(&label.id));
    all.extend(outside.map(|label| Label { share: 0.0, per_frame_ns: Nanos(0), ..label }));
}
