//! What a method adds to a batch, and what its queries stand for.

use super::outline::{Boundary, Detail, ItemId, ItemKind, Outline, Position, Side, Splits};
use std::ops::Range;
use vklap_format::{
    results::{
        SiteKind,
        cuts::{Holds, Place},
    },
    schema::role::Edge,
};

/// One of a script's queries.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct Slot(u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Op {
    /// A timestamp for when all earlier work has finished.
    Stamp(Slot),
    BeginCount(Slot),
    EndCount(Slot),
    /// A full barrier, unless nothing but state has come since the last one.
    Barrier,
    /// The pass that begins next runs in pieces. A piece begins when a call needs one.
    SplitPass,
    /// Begins a piece now, unless one is open.
    BeginPiece,
    /// Ends the piece that is open, if one is.
    EndPiece,
    /// The call that comes next is made between pieces.
    Hoist,
    /// Leaves out the call that comes next. The barriers around it stay.
    Skip,
    /// Records the draw that comes next as one of an experiment's.
    Alter(u32),
    /// Nothing is being timed here, so the batch may go on in another submission.
    MayBreak,
    /// Copies the arguments of the indirect calls since the last one to the host.
    ReadBack(u32),
    /// Copies the targets of one of the batch's probes to the host, outside a pass.
    Capture(u32, Side),
}

/// An item between two queries, or within one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub item: ItemId,
    pub begin: Slot,
    pub end: Slot,
}

/// What lies between two neighbouring cuts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub holds: Holds,
    pub place: Place,
    pub pass: Option<ItemId>,
    /// The command buffer that it is in.
    pub buffer: ItemId,
    pub begin: Slot,
    pub end: Slot,
    /// Of the script's `members`.
    pub members: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// In order. The calls between two of them reach the driver as they are.
    pub ops: Vec<(Position, Op)>,
    /// By slot, how many queries it takes: one for each view (VUID-vkCmdWriteTimestamp-query-00831).
    pub slots: Vec<u32>,
    /// In the order that they end.
    pub spans: Vec<Span>,
    pub stretches: Vec<Stretch>,
    /// The calls in those, in order.
    pub members: Vec<ItemId>,
    /// By item: what it is reported as, if it is.
    pub reported: Vec<Option<SiteKind>>,
    /// By item, the slot at its start.
    begun: Vec<Slot>,
}

pub trait TimingMethod {
    fn detail(&self) -> Detail;
    fn script(&self, outline: &Outline) -> Script;
}

impl Script {
    pub fn new(outline: &Outline) -> Self {
        let count = outline.items.len();
        Self { reported: vec![None; count], begun: vec![Slot::default(); count], ..Self::default() }
    }

    pub fn add(&mut self, at: Position, op: Op) {
        self.ops.push((at, op));
    }

    pub fn slot(&mut self, views: Option<u32>) -> Slot {
        self.slots.push(views.unwrap_or(1));
        Slot(self.slots.len() as u32 - 1)
    }

    /// Has a pass run in pieces, unless it cannot. The outline lists calls.
    pub fn split(&mut self, outline: &Outline, [begin, end]: [Boundary; 2]) -> bool {
        let kind = |boundary: &Boundary| outline.item(boundary.item).kind;
        let inside =
            outline.boundaries.iter().filter(|it| (begin.at..end.at).contains(&it.at) && it.edge == Edge::Begin);
        let scopes: Vec<_> = inside.filter(|it| matches!(kind(it), ItemKind::Scope { .. })).collect();
        let is_stuck = |it: &Boundary| {
            matches!(kind(it), ItemKind::Scope { can_hoist: false, .. } | ItemKind::Pass { splits: Splits::No, .. })
        };
        if scopes.iter().copied().chain([&begin]).any(is_stuck) {
            return false;
        }
        self.add(begin.at, Op::SplitPass);
        scopes.iter().for_each(|scope| [Op::EndPiece, Op::Hoist].into_iter().for_each(|op| self.add(scope.at, op)));
        true
    }

    /// One of the two stamps around an item.
    pub fn stamp(&mut self, Boundary { at, edge, item, views }: Boundary, kind: SiteKind) {
        let slot = self.slot(views);
        self.add(at, Op::Stamp(slot));
        match edge {
            Edge::Begin => (self.begun[item.index()], self.reported[item.index()]) = (slot, Some(kind)),
            Edge::End => self.spans.push(Span { item, begin: self.begun[item.index()], end: slot }),
        }
    }

    /// One end of a statistics query around an item.
    pub fn count(&mut self, Boundary { at, edge, item, views }: Boundary) {
        if edge == Edge::Begin {
            self.begun[item.index()] = self.slot(views);
            return self.add(at, Op::BeginCount(self.begun[item.index()]));
        }
        let slot = self.begun[item.index()];
        self.add(at, Op::EndCount(slot));
        self.spans.push(Span { item, begin: slot, end: slot });
    }
}
