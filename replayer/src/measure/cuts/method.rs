//! The script that makes a lap's cuts.

use super::{
    choice::{Aim, Choice, choose},
    weights::Weights,
};
use crate::measure::{
    outline::{Boundary, Detail, ItemId, ItemKind, Outline, Position, Side, Splits},
    script::{Op, Script, Slot, Stretch, TimingMethod},
};
use std::sync::Arc;
use vklap_format::{
    results::{
        SiteKind,
        cuts::{Holds, Place},
    },
    schema::role::Edge,
};

/// Splitting a pass adds three pieces. Later passes of a batch are timed whole.
const MOST_SPLIT_PASSES: usize = 512;
/// Each call that is hoisted ends a piece.
const MOST_HOISTED_CALLS: usize = 16;

pub struct Cuts {
    pub weights: Arc<Weights>,
    pub aim: Aim,
    pub seed: u64,
    /// Whether a stamp inside a pass tells how far the device is, as it does not on one that works by tiles.
    pub stamps_in_passes: bool,
}

/// How a pass is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Approach {
    /// It has no calls, so all its time is its own.
    Bare,
    /// It has only calls that `--only` leaves out.
    Unlisted,
    /// As one call.
    Whole,
    Cut(Place),
}

/// Scopes that overlap, with all that is in them. No piece may end in there, unless the scopes are hoisted.
struct Tie<'a> {
    boundaries: &'a [Boundary],
    calls: Vec<ItemId>,
    can_hoist: bool,
}

fn is_call(kind: ItemKind) -> bool {
    matches!(kind, ItemKind::Action { .. } | ItemKind::Barrier)
}

/// A pass's contents, cut wherever no scope is open. So a call by itself is a tie too.
fn ties<'a>(outline: &Outline, inside: &'a [Boundary]) -> Vec<Tie<'a>> {
    let mut depth = 0usize;
    let parts = inside.split_inclusive(|boundary| {
        match (outline.item(boundary.item).kind, boundary.edge) {
            (ItemKind::Scope { edge: Edge::Begin, .. }, Edge::Begin) => depth += 1,
            (ItemKind::Scope { edge: Edge::End, .. }, Edge::End) => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && boundary.edge == Edge::End
    });
    let tie = |boundaries: &'a [Boundary]| {
        let items = || boundaries.iter().filter(|boundary| boundary.edge == Edge::End).map(|boundary| boundary.item);
        let scopes = items().filter_map(|item| match outline.item(item).kind {
            ItemKind::Scope { can_hoist, .. } => Some(can_hoist),
            _ => None,
        });
        let can_hoist = scopes.clone().count() <= MOST_HOISTED_CALLS && scopes.clone().all(|can| can);
        let calls =
            items().filter(|&item| is_call(outline.item(item).kind) || outline.item(item).kind == ItemKind::Unlisted);
        Tie { boundaries, calls: calls.collect(), can_hoist }
    };
    parts.map(tie).collect()
}

/// A batch's boundaries, with each pass as one part.
fn parts(outline: &Outline) -> impl Iterator<Item = &[Boundary]> {
    let mut is_in_pass = false;
    outline.boundaries.split_inclusive(move |boundary| {
        if matches!(outline.item(boundary.item).kind, ItemKind::Pass { .. }) {
            is_in_pass = boundary.edge == Edge::Begin;
        }
        !is_in_pass
    })
}

impl Cuts {
    fn approach(&self, outline: &Outline, pass: &[Boundary], may_split: bool) -> Approach {
        let kinds = || pass.iter().map(|boundary| outline.item(boundary.item).kind);
        let ItemKind::Pass { splits, is_selected, .. } = outline.item(pass[0].item).kind else {
            unreachable!("it is a pass")
        };
        if !kinds().any(is_call) {
            let is_bare = is_selected && kinds().all(|kind| kind != ItemKind::Unlisted);
            return if is_bare { Approach::Bare } else { Approach::Unlisted };
        }
        let is_knotted =
            || ties(outline, &pass[1..pass.len() - 1]).iter().any(|tie| !tie.can_hoist && tie.calls.len() > 1);
        match splits {
            _ if !may_split => Approach::Whole,
            Splits::No if self.stamps_in_passes => Approach::Cut(Place::InPass),
            Splits::WithCare if self.stamps_in_passes && is_knotted() => Approach::Cut(Place::InPass),
            Splits::No => Approach::Whole,
            Splits::WithCare | Splits::Anywhere => Approach::Cut(Place::Piece),
        }
    }
}

impl TimingMethod for Cuts {
    fn detail(&self) -> Detail {
        Detail::Calls
    }

    fn script(&self, outline: &Outline) -> Script {
        let (mut plan, mut calls, mut passes) = (Vec::new(), Vec::new(), 0);
        for part in parts(outline) {
            let may_split = passes < MOST_SPLIT_PASSES || self.aim == Aim::EachCall;
            let approach = (part.len() > 1).then(|| self.approach(outline, part, may_split));
            passes += usize::from(matches!(approach, Some(Approach::Cut(_))));
            if approach == Some(Approach::Whole) {
                calls.push(part[0].item);
            } else {
                let ends = part.iter().filter(|boundary| boundary.edge == Edge::End).map(|boundary| boundary.item);
                calls.extend(ends.filter(|&item| is_call(outline.item(item).kind)));
            }
            plan.push((part, approach));
        }
        let choices = choose(outline, &calls, self.weights.get(outline.batch), self.aim, self.seed);
        let mut writer = Writer { outline, choices, script: Script::new(outline), open: None };
        for (part, approach) in plan {
            match approach {
                Some(approach) => writer.pass(part, approach),
                None => writer.boundary(part[0]),
            }
        }
        writer.script
    }
}

/// The stretch that the last cut began.
struct Open {
    buffer: ItemId,
    begin: Slot,
    first_member: usize,
    place: Place,
    pass: Option<ItemId>,
    /// It holds work that `--only` leaves out, and so says nothing.
    is_spoilt: bool,
}

struct Writer<'a> {
    outline: &'a Outline,
    choices: Vec<Choice>,
    script: Script,
    open: Option<Open>,
}

impl Writer<'_> {
    /// A stamp, which is inside a pass if it has `views`.
    fn stamp(&mut self, at: Position, views: Option<u32>) -> Slot {
        let slot = self.script.slot(views);
        let is_in_piece = self.open.as_ref().is_some_and(|open| open.place == Place::Piece);
        let fence = views.is_none().then_some(Op::Barrier);
        let ops = [is_in_piece.then_some(Op::EndPiece), fence, Some(Op::Stamp(slot)), fence];
        ops.into_iter().flatten().for_each(|op| self.script.add(at, op));
        slot
    }

    /// Ends the open stretch, and begins another like it.
    fn cut(&mut self, at: Position, views: Option<u32>, holds: Holds) {
        let (end, count) = (self.stamp(at, views), self.script.members.len());
        let Some(Open { buffer, begin, first_member, place, pass, is_spoilt }) = &mut self.open else { return };
        if std::mem::take(is_spoilt) {
            self.script.members.truncate(*first_member);
        } else {
            let (members, buffer, place, pass) = (*first_member..count, *buffer, *place, *pass);
            self.script.stretches.push(Stretch { holds, place, pass, buffer, begin: *begin, end, members });
        }
        (*begin, *first_member) = (end, self.script.members.len());
    }

    /// Cuts if the open stretch has any work in it.
    fn cut_work(&mut self, at: Position, views: Option<u32>) {
        let Some(open) = &self.open else { return };
        let views = views.filter(|_| open.place == Place::InPass);
        match self.script.members[open.first_member..] {
            [] if !open.is_spoilt => {}
            [only] if self.choices[only.index()].is_costly => self.cut(at, views, Holds::Single),
            _ => self.cut(at, views, Holds::Calls),
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Open)) {
        self.open.as_mut().map(change);
    }

    fn add_member(&mut self, item: ItemId, kind: SiteKind) {
        self.script.reported[item.index()] = Some(kind);
        self.script.members.push(item);
    }

    /// Notes a boundary, and says whether a cut is wanted there.
    fn note(&mut self, Boundary { edge, item, .. }: Boundary) -> bool {
        match (self.outline.item(item).kind, edge) {
            (ItemKind::Action { .. }, Edge::End) => self.add_member(item, SiteKind::Call),
            (ItemKind::Barrier, Edge::End) => self.add_member(item, SiteKind::Barrier),
            (ItemKind::Unlisted, Edge::Begin) => return true,
            (ItemKind::Unlisted, Edge::End) => {
                self.change(|open| open.is_spoilt = true);
                return true;
            }
            _ => return false,
        }
        self.choices[item.index()].cuts_after
    }

    /// Any boundary that a cut may follow at once.
    fn boundary(&mut self, boundary: Boundary) {
        let Boundary { at, edge, item, views } = boundary;
        match (self.outline.item(item).kind, edge) {
            (ItemKind::Buffer, Edge::Begin) => {
                self.script.stamp(boundary, SiteKind::CommandBuffer);
                let (begin, first_member) = (self.stamp(at, None), self.script.members.len());
                self.open = Some(Open {
                    buffer: item,
                    begin,
                    first_member,
                    place: Place::Outside,
                    pass: None,
                    is_spoilt: false,
                });
                self.cut(at, None, Holds::Nothing);
            }
            (ItemKind::Buffer, Edge::End) => {
                self.cut_work(at, None);
                self.script.stamp(boundary, SiteKind::CommandBuffer);
                self.open = None;
            }
            (ItemKind::Unlisted, Edge::Begin) => {
                self.cut_work(at, views);
                self.script.add(at, Op::MayBreak);
            }
            _ if self.note(boundary) => self.cut_work(at, views),
            _ => {}
        }
    }

    fn pass(&mut self, boundaries: &[Boundary], approach: Approach) {
        let [begin, inside @ .., end] = boundaries else { return };
        self.cut_work(begin.at, None);
        match approach {
            Approach::Whole => {
                self.add_member(begin.item, SiteKind::WholePass);
                self.cut(end.at, None, Holds::Single);
            }
            Approach::Unlisted => {
                self.change(|open| open.is_spoilt = true);
                self.cut_work(end.at, None);
            }
            Approach::Bare => {
                self.change(|open| open.pass = Some(begin.item));
                self.cut(end.at, None, Holds::PassStart);
            }
            Approach::Cut(place) => {
                self.change(|open| (open.place, open.pass) = (place, Some(begin.item)));
                let (begun, ending) =
                    (Position { side: Side::After, ..begin.at }, Position { side: Side::Before, ..end.at });
                let views = match self.outline.item(begin.item).kind {
                    ItemKind::Pass { views: [first, last], .. } => (Some(first), Some(last)),
                    _ => (None, None),
                };
                if place == Place::Piece {
                    self.script.add(begin.at, Op::SplitPass);
                    self.cut(begun, None, Holds::PassStart);
                    self.script.add(begun, Op::BeginPiece);
                    self.cut(begun, None, Holds::Nothing);
                    ties(self.outline, inside).into_iter().for_each(|tie| self.tie(tie));
                } else {
                    self.cut(begun, views.0, Holds::PassStart);
                    inside.iter().for_each(|&boundary| self.boundary(boundary));
                }
                self.cut_work(ending, views.1);
                self.cut(end.at, None, Holds::PassEnd);
            }
        }
        self.change(|open| (open.place, open.pass) = (Place::Outside, None));
    }

    fn tie(&mut self, Tie { boundaries, calls, can_hoist }: Tie) {
        let is_unlisted = |item: &ItemId| self.outline.item(*item).kind == ItemKind::Unlisted;
        let inner = calls.split_last().map_or(&[][..], |(_, inner)| inner);
        let wants_cut = calls.len() > 1
            && (inner.iter().any(|call| self.choices[call.index()].cuts_after) || calls.iter().any(is_unlisted));
        if can_hoist && wants_cut {
            for &boundary in boundaries {
                if boundary.edge == Edge::Begin
                    && matches!(self.outline.item(boundary.item).kind, ItemKind::Scope { .. })
                {
                    self.cut_work(boundary.at, None);
                    [Op::EndPiece, Op::Hoist].into_iter().for_each(|op| self.script.add(boundary.at, op));
                }
                self.boundary(boundary);
            }
            return;
        }
        // Here a cut can come only before it or after it.
        let is_apart = calls.iter().any(|call| is_unlisted(call) || self.choices[call.index()].is_costly);
        if is_apart {
            self.cut_work(boundaries[0].at, None);
        }
        if calls.iter().any(is_unlisted) {
            self.script.add(boundaries[0].at, Op::MayBreak);
        }
        if boundaries.iter().fold(is_apart, |wanted, &boundary| self.note(boundary) | wanted) {
            self.cut_work(boundaries[boundaries.len() - 1].at, None);
        }
    }
}
