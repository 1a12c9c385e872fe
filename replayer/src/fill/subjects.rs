//! What each item of an outline is, and the site that it is reported under.

use crate::{
    adapt::{Handles, render_pass::Passes},
    measure::{Item, ItemKind, Outline, Script, SiteKey, Sites},
    roster::{Listing, Roster, Row, names},
    state::Inputs,
};
use ash::vk::{self, Handle};
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Verbatim},
    results::{Attached, Detail, Identity, PathId, SiteId, SiteKind},
    schema::HandleKind,
    trace::BlockCall,
};

/// Where in a batch something begins.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Among the batch's executions.
    pub execution: u32,
    /// How many actions of that command buffer come before.
    pub index: u32,
    /// The last call that the walk passed.
    pub call: CallNumber,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    Buffer(vk::CommandBuffer),
    /// A label's region, or anything else that has no call of its own.
    Region,
    /// The call that begins it, and the pass object on this device, if any.
    Pass(BlockCall<'a>, vk::RenderPass),
    Call(BlockCall<'a>),
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub what: What<'a>,
    pub path: PathId,
    pub origin: Origin,
    /// Of a call or pass, where there is a roster.
    pub listing: Option<Listing>,
}

impl Subject<'_> {
    fn attached(&self, passes: &Passes) -> Option<Attached> {
        let (What::Pass(call, pass), arena) = (self.what, Arena::new()) else { return None };
        passes.attached(&codec::decode(call.spelling.command(), call.payload, &arena, &mut Verbatim).ok()?, pass)
    }

    /// The program's name for the object that it works on now.
    fn object(&self, handles: &Handles) -> Option<String> {
        let call = match self.what {
            What::Buffer(buffer) => return handles.name(HandleKind::CommandBuffer, buffer.as_raw()),
            What::Pass(call, _) | What::Call(call) => call,
            What::Region => return None,
        };
        let (command, mut inputs) = (call.spelling.command(), Inputs::default());
        // The encoder reports a damaged call.
        codec::decode_observed(command, call.payload, &Arena::new(), &mut inputs).ok()?;
        let last = |kind| inputs.0.iter().rfind(|input| input.0 == kind);
        names::kinds(command).iter().find_map(|&kind| handles.name(kind, last(kind)?.1))
    }
}

/// What turns subjects into sites.
pub struct Siting<'a> {
    pub roster: Option<&'a Roster>,
    pub handles: &'a Handles,
    pub passes: &'a Passes,
    pub sites: &'a mut Sites,
}

impl Siting<'_> {
    fn site(&mut self, subject: &Subject, kind: SiteKind, pass: Option<SiteId>) -> SiteId {
        let Some((roster, listing)) = self.roster.zip(subject.listing) else {
            let command =
                if let What::Pass(call, _) | What::Call(call) = subject.what { Some(call.spelling) } else { None };
            let key = SiteKey { kind, command, path: subject.path, pipeline: None };
            return self.sites.next(key, pass, || (subject.object(self.handles), String::new()));
        };
        let (Row { key, tag, mark, targets, .. }, size) =
            (&roster.rows[listing.row as usize], &roster.sizes[listing.size as usize]);
        let (site, is_new) =
            self.sites.of_row(listing.row, SiteKey { kind, ..*key }, pass, || (targets.text(), size.text.clone()));
        if is_new {
            self.sites.add_detail(Detail::Identity(Identity::new(site, tag.clone(), *mark)));
            if let Some(attached) = subject.attached(self.passes) {
                self.sites.add_detail(Detail::Attached(site, attached));
            }
        }
        site
    }

    /// By item: its site if `script` reports it, and then that of the pass which it is, since its calls refer to that.
    pub fn assign(mut self, outline: &Outline, subjects: &[Subject], script: &Script) -> Vec<[Option<SiteId>; 2]> {
        let mut pass = None;
        let items = outline.items.iter().zip(subjects).zip(&script.reported);
        let sites = |((&item, subject), &reported): ((&Item, &Subject), &Option<SiteKind>)| {
            let own = matches!(item.kind, ItemKind::Pass { .. }).then(|| self.site(subject, SiteKind::Pass, None));
            pass = own.or(pass);
            let around = pass.filter(|_| own.is_some() || item.pass.is_some());
            let reported = reported.filter(|&kind| kind != SiteKind::Pass);
            [reported.map(|kind| self.site(subject, kind, around)), own]
        };
        items.map(sites).collect()
    }
}
