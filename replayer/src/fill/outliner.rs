//! The first walk through a batch: follows its labels, counts its actions, and lists what can be measured.

use super::{
    feedback,
    subjects::{Origin, Subject, What},
    treatments::{Interest, Treatments},
};
use crate::{
    adapt::{DeviceIndex, Live, Translator, render_pass::Opening},
    error::Result,
    measure::{Detail, Item, ItemId, ItemKind, Label, Labels, Naming, Outline, Position, Side, Splits},
    roster::{Listing, Roll},
    state::{FillId, Recording, Step, Walk},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{self, Arena, Verbatim},
    results::{PathId, SiteKind},
    schema::{
        Command, HandleKind,
        role::{Cmd, Edge, Work},
    },
    trace::BlockCall,
};

/// Fewer steps of a walk are not worth waking a thread for.
pub const LEAST_SHARE: u64 = 1000;
/// Under multiview each piece needs all state set again. Past this many repeated calls the pass is timed whole.
const MOST_REPEATED_CALLS: u64 = 1 << 18;

/// The outline and the two lists after it are empty for a batch that is not measured.
#[derive(Default)]
pub struct Outlined<'a> {
    pub outline: Outline,
    /// By item.
    pub subjects: Vec<Subject<'a>>,
    /// Each command buffer that is entered.
    pub executions: Vec<&'a Recording>,
    /// The actions that write to a buffer, if they were asked for.
    pub buffer_writes: Vec<BlockCall<'a>>,
    /// Where the batch starts, and where it can be shared out.
    pub starts: Vec<Walk<'a>>,
    /// Of each command buffer that is entered, whether or not the batch is measured.
    pub fills: Vec<FillId>,
    pub steps: u64,
}

pub struct Request<'e> {
    pub live: &'e Live,
    pub owner: DeviceIndex,
    pub treatments: &'e Treatments,
    pub naming: &'e mut Naming,
    pub labels: &'e mut Labels,
    /// Without one, calls are known by their order, and all are selected.
    pub roll: Option<Roll<'e>>,
    /// None if the batch is not measured.
    pub detail: Option<Detail>,
    pub lists_buffer_writes: bool,
    /// In order, the steps that have work of the replayer's own just before them.
    pub interruptions: &'e [u64],
}

struct OpenPass {
    item: ItemId,
    opening: Opening,
    subpass: usize,
    actions: u64,
    /// Whether it has scopes, and how many of them are open.
    has_scopes: bool,
    open_scopes: u32,
}

struct Outliner<'a, 'e> {
    with: Request<'e>,
    made: Outlined<'a>,
    /// In the innermost command buffer, and in those around it.
    here: Origin,
    outer: Vec<Origin>,
    buffer: Option<ItemId>,
    /// The label regions that are open in this real buffer, and their items if they are listed.
    regions: Vec<Option<ItemId>>,
    /// Only if passes are listed.
    pass: Option<OpenPass>,
    /// Inside that pass, how many views it has now.
    views: Option<u32>,
    /// Since it began.
    state_calls: u64,
    /// Of the call in hand.
    listing: Option<Listing>,
    /// The program's own pipeline statistics queries that are active.
    own_counts: u32,
}

pub fn outline<'a>(mut walk: Walk<'a>, with: Request) -> Result<Outlined<'a>> {
    let (made, here, outer, buffer, regions, pass, views, state_calls, listing, own_counts) = Default::default();
    let mut outliner =
        Outliner { with, made, here, outer, buffer, regions, pass, views, state_calls, listing, own_counts };
    let (mut arena, mut starts) = (Arena::new(), vec![walk.clone()]);
    while let Some((step, what)) = walk.step()? {
        match what {
            Step::Enter { recording, begins_buffer } => {
                outliner.enter(step, recording, begins_buffer);
                if outliner.needs_only_structure() {
                    walk.skip_if_plain();
                }
            }
            Step::Call(call) => {
                outliner.here.call = walk.call_number();
                outliner.list_interruption(step);
                outliner.listing = outliner.with.roll.as_mut().and_then(|roll| roll.find(step));
                outliner.call(step, call, &arena)?
            }
            Step::Leave { ends_buffer } => outliner.leave(step, ends_buffer),
        }
        arena.reset();
        outliner.skim(&mut walk)?;
        if walk.is_between_buffers() && walk.steps() >= starts[starts.len() - 1].steps() + LEAST_SHARE {
            starts.push(walk.clone());
        }
    }
    // A short rest goes with the share before it.
    starts.pop_if(|last| last.steps() > 0 && walk.steps() < last.steps() + LEAST_SHARE);
    Ok(Outlined { starts, steps: walk.steps(), ..outliner.made })
}

fn before(step: u64) -> Position {
    Position { step, side: Side::Before }
}

fn after(step: u64) -> Position {
    Position { step, side: Side::After }
}

impl<'a> Outliner<'a, '_> {
    fn lists(&self, detail: Detail) -> bool {
        self.with.detail >= Some(detail)
    }

    fn needs_only_structure(&self) -> bool {
        !self.lists(Detail::Passes) && !self.with.lists_buffer_writes
    }

    fn is_selected(&self) -> bool {
        self.listing.is_none_or(|listing| listing.is_selected)
    }

    /// The short way past nearly all calls.
    #[inline(never)]
    fn skim(&mut self, walk: &mut Walk<'a>) -> Result {
        let lists_calls = self.lists(Detail::Calls);
        let Request { treatments, lists_buffer_writes, .. } = &self.with;
        let (interests, mut count) = (treatments.interests(), 0);
        if lists_calls {
            walk.take_while(|spelling, _| {
                count += u32::from(interests[spelling.index()] == Interest::State);
                Ok(interests[spelling.index()] <= Interest::State)
            })?;
            self.state_calls += u64::from(count);
            return Ok(());
        }
        let most = if *lists_buffer_writes { Interest::Detail } else { Interest::Action };
        walk.take_while(|spelling, _| {
            let interest = interests[spelling.index()];
            count += u32::from(interest == Interest::Action && most == Interest::Action);
            Ok(interest <= most)
        })?;
        self.here.index += count;
        Ok(())
    }

    fn begin(&mut self, kind: ItemKind, what: What<'a>, path: PathId, at: Position) -> ItemId {
        let listing = self.listing.filter(|_| matches!(what, What::Call(_) | What::Pass(..)));
        let pass = self.pass.as_ref().map(|pass| pass.item).filter(|_| matches!(what, What::Call(_)));
        let known = self.with.roll.zip(listing);
        let (likeness, size) = known
            .map_or((0, 0), |(roll, listing)| (roll.roster.rows[listing.row as usize].likeness, listing.size.into()));
        self.made.subjects.push(Subject { what, path, origin: self.here, listing });
        self.made.outline.begin(Item { kind, pass, likeness, size }, at, self.views)
    }

    fn end(&mut self, item: Option<ItemId>, at: Position) {
        item.into_iter().for_each(|item| self.made.outline.end(item, at, self.views));
    }

    fn list_call(&mut self, step: u64, kind: ItemKind, what: What<'a>) {
        let item = self.begin(kind, what, self.with.labels.innermost().path, before(step));
        self.end(Some(item), after(step));
    }

    /// For an action or barrier that `--only` leaves out.
    fn list_unlisted(&mut self, step: u64) {
        let Outline { items, boundaries, .. } = &mut self.made.outline;
        match boundaries.last_mut().filter(|last| items[last.item.index()].kind == ItemKind::Unlisted) {
            Some(last) => (last.at, last.views) = (after(step), self.views),
            None => self.list_call(step, ItemKind::Unlisted, What::Region),
        }
    }

    /// It gets a stretch of its own, which is no call's cost.
    fn list_interruption(&mut self, step: u64) {
        if self.lists(Detail::Calls) && self.with.interruptions.binary_search(&step).is_ok() {
            let item = self.begin(ItemKind::Unlisted, What::Region, self.with.labels.innermost().path, after(step - 1));
            self.end(Some(item), before(step));
        }
    }

    fn list_scope(&mut self, step: u64, edge: Edge, can_hoist: bool) {
        let Some(pass) = &mut self.pass else { return };
        pass.has_scopes = true;
        pass.open_scopes = if edge == Edge::Begin { pass.open_scopes + 1 } else { pass.open_scopes.saturating_sub(1) };
        // Under multiview a query takes one slot for each view only if it begins in the pass.
        let can_hoist = can_hoist && !self.with.live.cache.descriptions.passes.is_multiview(&pass.opening);
        self.list_call(step, ItemKind::Scope { edge, can_hoist }, What::Region);
    }

    fn enter(&mut self, step: u64, recording: &'a Recording, begins_buffer: bool) {
        let inner = Origin { execution: self.made.executions.len() as u32, ..Origin::default() };
        self.outer.push(std::mem::replace(&mut self.here, inner));
        self.made.fills.push(recording.id());
        self.made.executions.extend(self.with.detail.map(|_| recording));
        if begins_buffer && self.lists(Detail::Buffers) {
            self.buffer = Some(self.begin(ItemKind::Buffer, What::Buffer(recording.handle), PathId::ROOT, after(step)));
            self.open_regions(step);
        }
    }

    fn leave(&mut self, step: u64, ends_buffer: bool) {
        if ends_buffer {
            self.close_regions(step, 0);
            let buffer = self.buffer.take();
            self.end(buffer, before(step));
        }
        self.here = self.outer.pop().unwrap_or_default();
    }

    fn open_regions(&mut self, step: u64) {
        while let Some(&region) =
            self.with.labels.regions().get(self.regions.len()).filter(|_| self.lists(Detail::Passes))
        {
            let item = region.is_selected.then(|| self.begin(ItemKind::Label, What::Region, region.path, after(step)));
            self.regions.push(item);
        }
    }

    fn close_regions(&mut self, step: u64, keep: usize) {
        while self.regions.len() > keep {
            let item = self.regions.pop().flatten();
            self.end(item, before(step));
        }
    }

    fn call(&mut self, step: u64, call: BlockCall<'a>, arena: &Arena) -> Result {
        match self.with.treatments.role(call.spelling) {
            Cmd::Action(work) => self.action(step, call, work),
            Cmd::Label(edge) => {
                let call = codec::decode(call.spelling.command(), call.payload, arena, &mut Verbatim)?;
                let label = (edge == Edge::Begin).then(|| Label::of(&call));
                let kept = self.with.labels.follow(self.with.naming, false, label.as_ref());
                self.close_regions(step, kept);
                self.open_regions(step);
            }
            _ if !self.lists(Detail::Passes) => {}
            Cmd::Pass(Edge::Begin) => self.begin_pass(step, call, arena)?,
            Cmd::Pass(Edge::End) => self.end_pass(step),
            Cmd::NextSubpass => {
                if let Some(pass) = &mut self.pass {
                    pass.subpass += 1;
                    self.views = Some(self.with.live.cache.descriptions.passes.views(&pass.opening, pass.subpass));
                }
            }
            _ if !self.lists(Detail::Calls) => {}
            Cmd::SetState(_) => self.state_calls += 1,
            Cmd::Barrier | Cmd::WaitEvents if self.is_selected() => {
                self.list_call(step, ItemKind::Barrier, What::Call(call))
            }
            Cmd::Barrier | Cmd::WaitEvents => self.list_unlisted(step),
            Cmd::Query(edge) => self.query(step, call, edge, arena)?,
            // It pauses between pieces.
            Cmd::Scoped | Cmd::Ordered if feedback::follows(call.spelling.command()) => {
                self.pass.iter_mut().for_each(|pass| pass.has_scopes = true)
            }
            Cmd::Scoped => {
                self.list_scope(step, Edge::Begin, call.spelling.command() == Command::CmdBeginConditionalRenderingEXT)
            }
            Cmd::Ordered if call.spelling.command() == Command::CmdEndConditionalRenderingEXT => {
                self.list_scope(step, Edge::End, true)
            }
            Cmd::Ordered | Cmd::Execute | Cmd::Ignored(_) => {}
        }
        Ok(())
    }

    fn action(&mut self, step: u64, call: BlockCall<'a>, work: Work) {
        self.made.buffer_writes.extend((work == Work::WriteBuffer && self.with.lists_buffer_writes).then_some(call));
        self.pass.iter_mut().for_each(|pass| pass.actions += 1);
        if self.is_selected() && self.lists(Detail::Calls) {
            let kind = ItemKind::Action { work, is_counted_by_program: self.own_counts > 0 };
            self.list_call(step, kind, What::Call(call));
        } else if self.lists(Detail::Calls) {
            self.list_unlisted(step);
        }
        self.here.index += 1;
    }

    fn begin_pass(&mut self, step: u64, call: BlockCall<'a>, arena: &Arena) -> Result {
        let mut translator = Translator::new(self.with.live, self.with.owner);
        let opening = Opening::of(&codec::decode(call.spelling.command(), call.payload, arena, &mut translator)?)?;
        let views = self.with.live.cache.descriptions.passes.views(&opening, 0);
        let kind = ItemKind::Pass { is_selected: self.is_selected(), splits: Splits::No, views: [views; 2] };
        let path = self.with.labels.around(SiteKind::Pass, self.with.naming).path;
        let item = self.begin(kind, What::Pass(call, opening.pass), path, before(step));
        self.pass = Some(OpenPass { item, opening, subpass: 0, actions: 0, has_scopes: false, open_scopes: 0 });
        (self.views, self.state_calls) = (Some(views), 0);
        Ok(())
    }

    fn end_pass(&mut self, step: u64) {
        let Some(OpenPass { item, opening, subpass, actions, has_scopes, open_scopes }) = self.pass.take() else {
            return;
        };
        let passes = &self.with.live.cache.descriptions.passes;
        let repeats_too_much = passes.is_multiview(&opening) && actions * self.state_calls > MOST_REPEATED_CALLS;
        // A scope that is still open lasts until the pass ends.
        let can_split =
            self.lists(Detail::Calls) && passes.can_split(&opening) && open_scopes == 0 && !repeats_too_much;
        if let ItemKind::Pass { splits, views: [_, last], .. } = &mut self.made.outline.items[item.index()].kind {
            *last = self.views.take().unwrap_or(1);
            *splits = match can_split {
                false => Splits::No,
                true if has_scopes || subpass > 0 => Splits::WithCare,
                true => Splits::Anywhere,
            };
        }
        self.end(Some(item), after(step));
    }

    fn query(&mut self, step: u64, call: BlockCall, edge: Edge, arena: &Arena) -> Result {
        let (live, mut translator) = (self.with.live, Translator::new(self.with.live, self.with.owner));
        codec::decode(call.spelling.command(), call.payload, arena, &mut translator)?;
        let pool = translator.handles.live(HandleKind::QueryPool, translator.last[HandleKind::QueryPool as usize]);
        let counts = live
            .query_pools
            .get(&Handle::from_raw(pool))
            .is_some_and(|pool| pool.ty == vk::QueryType::PIPELINE_STATISTICS);
        match edge {
            Edge::Begin => self.own_counts += u32::from(counts),
            Edge::End => self.own_counts = self.own_counts.saturating_sub(counts.into()),
        }
        self.list_scope(step, edge, true);
        Ok(())
    }
}
