//! The first walk through a batch: follows its labels, counts its actions, and lists what can be measured.

use super::{
    bound::{BindPoint, Bound},
    subjects::{Origin, Subject, What},
    treatments::{Interest, Treatments},
};
use crate::{
    adapt::{DeviceIndex, Live, Translator, render_pass::Opening},
    error::Result,
    measure::{Detail, Item, ItemId, ItemKind, Labels, Naming, Outline, Position, Side},
    state::{Recording, Step, Walk},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim},
    results::PathId,
    schema::{
        HandleKind, Spelling, args,
        role::{Cmd, Edge, Setting, Work},
    },
    trace::BlockCall,
};

/// Under multiview each piece needs all state set again. Past this many repeated calls the pass is timed whole.
const MOST_REPEATED_CALLS: u64 = 1 << 18;

/// All lists are empty for a batch that is not measured, but for `buffer_writes`.
#[derive(Default)]
pub struct Outlined<'a> {
    pub outline: Outline,
    /// By item.
    pub subjects: Vec<Subject<'a>>,
    /// Each command buffer that is entered.
    pub executions: Vec<&'a Recording>,
    /// The actions that write to a buffer, if they were asked for.
    pub buffer_writes: Vec<BlockCall<'a>>,
}

pub struct Request<'e> {
    pub live: &'e Live,
    pub owner: DeviceIndex,
    pub treatments: &'e Treatments,
    pub naming: &'e mut Naming,
    pub labels: &'e mut Labels,
    /// The measured actions so far, by spelling.
    pub executed: &'e mut [u64],
    /// None if the batch is not measured.
    pub detail: Option<Detail>,
    pub lists_buffer_writes: bool,
}

struct OpenPass {
    item: ItemId,
    opening: Opening,
    subpass: usize,
    actions: u64,
    /// Something in it must begin and end in the same pass, or holds only until the pass ends.
    is_tied: bool,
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
    bound: Bound,
    /// The program's own pipeline statistics queries that are active.
    own_counts: u32,
}

pub fn outline<'a>(mut walk: Walk<'a>, with: Request) -> Result<Outlined<'a>> {
    let (made, here, outer, buffer, regions, pass, views, state_calls, bound, own_counts) = Default::default();
    let mut outliner =
        Outliner { with, made, here, outer, buffer, regions, pass, views, state_calls, bound, own_counts };
    let mut arena = Arena::new();
    while let Some((step, what)) = walk.step()? {
        match what {
            Step::Enter { recording, begins_buffer } => outliner.enter(step, recording, begins_buffer),
            Step::Call(call) => outliner.call(step, call, &arena)?,
            Step::Leave { ends_buffer } => outliner.leave(step, ends_buffer),
        }
        arena.reset();
        outliner.skim(&mut walk)?;
    }
    Ok(outliner.made)
}

fn before(step: u64) -> Position {
    Position { step, side: Side::Before }
}

fn after(step: u64) -> Position {
    Position { step, side: Side::After }
}

fn as_recorded<'d>(call: BlockCall, arena: &'d Arena) -> Result<Decoded<'d>> {
    Ok(codec::decode(call.spelling.command(), call.payload, arena, &mut Verbatim)?)
}

impl<'a> Outliner<'a, '_> {
    fn lists(&self, detail: Detail) -> bool {
        self.with.detail >= Some(detail)
    }

    fn selects(&self, command: Spelling) -> bool {
        self.with.labels.innermost().is_selected || self.with.naming.selection.takes_command(command)
    }

    /// The short way past nearly all calls.
    #[inline(never)]
    fn skim(&mut self, walk: &mut Walk<'a>) -> Result {
        let (lists_calls, is_measured) = (self.lists(Detail::Calls), self.with.detail.is_some());
        let Request { treatments, naming, labels, executed, lists_buffer_writes, .. } = &mut self.with;
        let (skims_actions, takes_all) = (!lists_calls && !*lists_buffer_writes, labels.innermost().is_selected);
        let (mut state_calls, mut actions) = (0, 0);
        walk.take_while(u64::MAX, |spelling, _| {
            let interest = treatments.interest(spelling);
            if interest == Interest::Action && skims_actions {
                executed[spelling.index()] +=
                    u64::from(is_measured & (takes_all | naming.selection.takes_command(spelling)));
                actions += 1;
                return Ok(true);
            }
            state_calls += u64::from(interest == Interest::State);
            Ok(matches!(interest, Interest::None | Interest::State) || (interest == Interest::Detail && !lists_calls))
        })?;
        self.state_calls += state_calls;
        self.here.index += actions;
        Ok(())
    }

    fn begin(&mut self, kind: ItemKind, what: What<'a>, path: PathId, at: Position) -> ItemId {
        let pass = self.pass.as_ref().filter(|_| matches!(what, What::Call(..))).map(|pass| pass.item);
        self.made.subjects.push(Subject { what, path, origin: self.here });
        self.made.outline.begin(Item { kind, pass }, at, self.views)
    }

    fn end(&mut self, item: Option<ItemId>, at: Position) {
        item.into_iter().for_each(|item| self.made.outline.end(item, at, self.views));
    }

    fn list_call(&mut self, step: u64, kind: ItemKind, what: What<'a>) {
        let item = self.begin(kind, what, self.with.labels.innermost().path, before(step));
        self.end(Some(item), after(step));
    }

    fn enter(&mut self, step: u64, recording: &'a Recording, begins_buffer: bool) {
        let inner = Origin { execution: self.made.executions.len() as u32, index: 0 };
        self.outer.push(std::mem::replace(&mut self.here, inner));
        self.made.executions.extend(self.with.detail.map(|_| recording));
        if begins_buffer && self.lists(Detail::Buffers) {
            self.bound.clear();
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
            let item = region.is_selected.then(|| self.begin(ItemKind::Label, What::Label, region.path, after(step)));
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
            Cmd::Label(Edge::Begin) => {
                let call = as_recorded(call, arena)?;
                let text = match call.try_view::<args::CmdDebugMarkerBeginEXT>() {
                    Some(args) => args.marker_info().map(|marker| marker.marker_name()),
                    None => {
                        call.view::<args::CmdBeginDebugUtilsLabelEXT>().label_info().map(|label| label.label_name())
                    }
                };
                self.with.labels.begin(self.with.naming, &text.unwrap_or_default());
                self.open_regions(step);
            }
            Cmd::Label(Edge::End) => {
                self.with.labels.end();
                self.close_regions(step, self.with.labels.regions().len());
            }
            _ if !self.lists(Detail::Passes) => {}
            Cmd::Pass(Edge::Begin) => self.begin_pass(step, call, arena)?,
            Cmd::Pass(Edge::End) => self.end_pass(step),
            Cmd::NextSubpass => {
                if let Some(pass) = &mut self.pass {
                    (pass.subpass, pass.is_tied) = (pass.subpass + 1, true);
                    self.views = Some(self.with.live.cache.descriptions.passes.views(&pass.opening, pass.subpass));
                }
            }
            _ if !self.lists(Detail::Calls) => {}
            Cmd::SetState(setting) => {
                self.state_calls += 1;
                if setting == Setting::Shaders {
                    self.bound.bind(&as_recorded(call, arena)?);
                }
            }
            Cmd::Barrier | Cmd::WaitEvents if self.selects(call.spelling) => {
                self.list_call(step, ItemKind::Barrier, What::Call(call, None))
            }
            Cmd::Query(edge) => self.query(call, edge, arena)?,
            Cmd::Scoped => self.pass.iter_mut().for_each(|pass| pass.is_tied = true),
            Cmd::Barrier | Cmd::WaitEvents | Cmd::Execute | Cmd::Ordered | Cmd::Ignored(_) => {}
        }
        Ok(())
    }

    fn action(&mut self, step: u64, call: BlockCall<'a>, work: Work) {
        let is_measured = self.with.detail.is_some() && self.selects(call.spelling);
        self.with.executed[call.spelling.index()] += u64::from(is_measured);
        self.made.buffer_writes.extend((work == Work::WriteBuffer && self.with.lists_buffer_writes).then_some(call));
        self.pass.iter_mut().for_each(|pass| pass.actions += 1);
        if is_measured && self.lists(Detail::Calls) {
            let Request { live, owner, naming, .. } = &mut self.with;
            let (handles, known) = (&live.devices[*owner], &live.cache.descriptions);
            let pipeline =
                BindPoint::of(work).and_then(|point| self.bound.pipeline(point, handles, known, &mut naming.sites));
            let kind = ItemKind::Action { work, is_counted_by_program: self.own_counts > 0 };
            self.list_call(step, kind, What::Call(call, pipeline));
        }
        self.here.index += 1;
    }

    fn begin_pass(&mut self, step: u64, call: BlockCall<'a>, arena: &Arena) -> Result {
        let mut translator = Translator::new(self.with.live, self.with.owner);
        let opening = Opening::of(&codec::decode(call.spelling.command(), call.payload, arena, &mut translator)?)?;
        let kind = ItemKind::Pass { is_selected: self.selects(call.spelling), can_split: false };
        let item = self.begin(
            kind,
            What::Pass(call, opening.area, opening.pass),
            self.with.labels.innermost().path,
            before(step),
        );
        self.pass = Some(OpenPass { item, opening, subpass: 0, actions: 0, is_tied: false });
        (self.views, self.state_calls) = (Some(self.with.live.cache.descriptions.passes.views(&opening, 0)), 0);
        Ok(())
    }

    fn end_pass(&mut self, step: u64) {
        let Some(OpenPass { item, opening, actions, is_tied, .. }) = self.pass.take() else { return };
        let passes = &self.with.live.cache.descriptions.passes;
        let repeats_too_much = passes.is_multiview(&opening) && actions * self.state_calls > MOST_REPEATED_CALLS;
        let splits = self.lists(Detail::Calls) && passes.can_split(&opening) && !is_tied && !repeats_too_much;
        if let ItemKind::Pass { can_split, .. } = &mut self.made.outline.items[item.index()].kind {
            *can_split = splits;
        }
        self.views = None;
        self.end(Some(item), after(step));
    }

    fn query(&mut self, call: BlockCall, edge: Edge, arena: &Arena) -> Result {
        let (live, mut translator) = (self.with.live, Translator::new(self.with.live, self.with.owner));
        codec::decode(call.spelling.command(), call.payload, arena, &mut translator)?;
        let pool = translator.handles.live(HandleKind::QueryPool, translator.last[HandleKind::QueryPool as usize]);
        let counts = live
            .query_pools
            .get(&Handle::from_raw(pool))
            .is_some_and(|pool| pool.ty == vk::QueryType::PIPELINE_STATISTICS);
        match edge {
            Edge::Begin => {
                self.own_counts += u32::from(counts);
                self.pass.iter_mut().for_each(|pass| pass.is_tied = true);
            }
            Edge::End => self.own_counts = self.own_counts.saturating_sub(counts.into()),
        }
        Ok(())
    }
}
