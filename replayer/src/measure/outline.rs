//! What in a batch can be measured, and where it is among the calls.

use vklap_format::schema::role::{Edge, Work};

/// How much an outline lists. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Buffers,
    /// Render passes and label regions.
    Passes,
    /// Actions and barriers.
    Calls,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Before,
    After,
}

/// A place in the walk through a batch's recordings.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// How many steps come before.
    pub step: u64,
    pub side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemId(u32);

impl ItemId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// A real command buffer: one primary, or several that a suspended pass joins.
    Buffer,
    /// The part of a label's region that is in one buffer.
    Label,
    /// Every pass is listed, since its calls refer to it.
    Pass {
        is_selected: bool,
        splits: Splits,
        /// In its first subpass, and in its last.
        views: [u32; 2],
    },
    /// The program may have a statistics query of its own active, and two may not be at once.
    Action {
        work: Work,
        is_counted_by_program: bool,
    },
    Barrier,
    /// A call in a pass that begins or ends something which may not outlast a piece, such as a query. Some can be
    /// made between pieces instead.
    Scope {
        edge: Edge,
        can_hoist: bool,
    },
    /// A run of actions and barriers that `--only` leaves out, or work of the replayer's own.
    Unlisted,
}

/// How a render pass can be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Splits {
    No,
    /// Its pieces step through several subpasses, or it has scopes.
    WithCare,
    Anywhere,
}

/// Apart from passes and scopes, only what `--only` lets through is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub kind: ItemKind,
    /// The render pass that an action or barrier is in.
    pub pass: Option<ItemId>,
    /// Equal for calls with one command, pipeline and label.
    pub likeness: u64,
    /// Equal for actions of one size.
    pub size: u64,
}

/// Where an item begins or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    pub at: Position,
    pub edge: Edge,
    pub item: ItemId,
    /// Inside a render pass, how many views it has.
    pub views: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// How many measured batches come before it in its lap.
    pub batch: usize,
    /// In the order that they begin.
    pub items: Vec<Item>,
    /// In order. A label need not nest with a pass.
    pub boundaries: Vec<Boundary>,
}

impl Outline {
    pub fn begin(&mut self, item: Item, at: Position, views: Option<u32>) -> ItemId {
        let id = ItemId(self.items.len() as u32);
        self.items.push(item);
        self.boundaries.push(Boundary { at, edge: Edge::Begin, item: id, views });
        id
    }

    pub fn end(&mut self, item: ItemId, at: Position, views: Option<u32>) {
        self.boundaries.push(Boundary { at, edge: Edge::End, item, views });
    }

    pub fn item(&self, id: ItemId) -> Item {
        self.items[id.index()]
    }

    /// The beginning and the end of the render pass that a step is in.
    pub fn pass_around(&self, step: u64) -> Option<[Boundary; 2]> {
        let is_pass = |it: &&Boundary| matches!(self.item(it.item).kind, ItemKind::Pass { .. });
        let here = Position { step, side: Side::After };
        let (before, after) = self.boundaries.split_at(self.boundaries.partition_point(|it| it.at < here));
        let begin = before.iter().rfind(is_pass).filter(|it| it.edge == Edge::Begin)?;
        Some([*begin, *after.iter().find(is_pass)?])
    }
}
