//! What each item of an outline is, and the site that it is reported under.

use super::describe;
use crate::{
    adapt::Handles,
    measure::{Item, ItemKind, Outline, Prints, Script, SiteKey, Sites},
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{self, Arena},
    results::{PathId, PipelineId, SiteId, SiteKind},
    schema::{HandleKind, role::Work},
    trace::BlockCall,
    view::Observer,
};

/// Where in a batch something begins.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Among the batch's executions.
    pub execution: u32,
    /// How many actions of that command buffer come before.
    pub index: u32,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    Buffer(vk::CommandBuffer),
    /// A label's region, or anything else that has no call of its own.
    Region,
    /// The call that begins it, its size, and the pass object on this device, if any.
    Pass(BlockCall<'a>, vk::Extent2D, vk::RenderPass),
    Call(BlockCall<'a>, Option<PipelineId>),
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub what: What<'a>,
    pub path: PathId,
    pub origin: Origin,
    pub prints: Prints,
}

/// The last handle of each kind in a call.
struct LastHandles([u64; HandleKind::COUNT]);

impl Observer for LastHandles {
    fn handle(&mut self, kind: HandleKind, recorded: u64) {
        self.0[kind as usize] = recorded;
    }
}

impl Subject<'_> {
    fn key(&self, kind: SiteKind) -> SiteKey {
        let (command, pipeline) = match self.what {
            What::Buffer(_) | What::Region => (None, None),
            What::Pass(call, ..) => (Some(call.spelling), None),
            What::Call(call, pipeline) => (Some(call.spelling), pipeline),
        };
        SiteKey { kind, command, path: self.path, pipeline }
    }

    /// The program's name for the object that it works on, and its size.
    fn details(&self, item: Item, handles: &Handles) -> (Option<String>, String) {
        use HandleKind::*;
        let (call, kinds): (_, &[_]) = match (self.what, item.kind) {
            (What::Buffer(buffer), _) => return (handles.name(CommandBuffer, buffer.as_raw()), String::new()),
            (What::Region, _) => return Default::default(),
            (What::Pass(call, ..), _) => (call, &[RenderPass, Framebuffer]),
            (What::Call(call, _), ItemKind::Action { work: Work::WriteImage, .. }) => (call, &[Image]),
            (What::Call(call, _), ItemKind::Action { work: Work::WriteBuffer, .. }) => (call, &[Buffer]),
            (What::Call(call, _), _) => (call, &[]),
        };
        let (arena, mut last) = (Arena::new(), LastHandles([0; HandleKind::COUNT]));
        let size = match (codec::decode_observed(call.spelling.command(), call.payload, &arena, &mut last), self.what) {
            (_, What::Pass(_, area, _)) => format!("{}x{}", area.width, area.height),
            // The encoder reports a damaged call.
            (decoded, _) => decoded.map(|decoded| describe::size(&decoded)).unwrap_or_default(),
        };
        (kinds.iter().find_map(|&kind| handles.name(kind, last.0[kind as usize])), size)
    }
}

/// The site of each item that `script` reports, and of every pass: its calls refer to it.
pub fn assign_sites(
    outline: &Outline,
    subjects: &[Subject],
    script: &Script,
    handles: &Handles,
    sites: &mut Sites,
) -> Vec<Option<SiteId>> {
    let mut pass = None;
    let items = outline.items.iter().zip(subjects).zip(&script.reported);
    let site = |((&item, subject), &reported): ((&Item, &Subject), &Option<SiteKind>)| {
        let mut next =
            |kind, pass| sites.next(subject.key(kind), subject.prints, pass, || subject.details(item, handles));
        let is_pass = matches!(item.kind, ItemKind::Pass { .. });
        if is_pass {
            pass = Some(next(SiteKind::Pass, None));
        }
        match reported {
            None | Some(SiteKind::Pass) => pass.filter(|_| is_pass),
            Some(kind) => Some(next(kind, pass.filter(|_| is_pass || item.pass.is_some()))),
        }
    };
    items.map(site).collect()
}
