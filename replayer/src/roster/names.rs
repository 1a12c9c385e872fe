//! The program's names for what a call works on. They may change, and a row may work on several objects in turn.

use crate::state::{Inputs, Key, named_object};
use ash::vk;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::{
    Malformed,
    codec::{self, Arena},
    schema::{
        Command, HandleKind, args,
        role::{Cmd, Role, Work},
    },
};

/// The kinds of object that a call may go by, the first of them that has a name.
pub fn kinds(command: Command) -> &'static [HandleKind] {
    match command.role() {
        Role::Cmd(Cmd::Pass(_)) => &[HandleKind::RenderPass, HandleKind::Framebuffer],
        Role::Cmd(Cmd::Action(Work::WriteImage)) => &[HandleKind::Image],
        Role::Cmd(Cmd::Action(Work::WriteBuffer)) => &[HandleKind::Buffer],
        Role::Cmd(Cmd::Action(Work::Build)) => &[HandleKind::AccelerationStructureKHR],
        _ => &[],
    }
}

/// As they are now.
#[derive(Default)]
pub struct Names(FxHashMap<Key, Rc<str>>);

impl Names {
    /// Follows a call that names or destroys objects.
    pub fn see(
        &mut self,
        device: vk::Device,
        command: Command,
        payload: &[u8],
        arena: &Arena,
    ) -> Result<(), Malformed> {
        let mut inputs = Inputs::default();
        if command.role() == Role::Name || !self.0.is_empty() {
            let call = codec::decode_observed(command, payload, arena, &mut inputs)?;
            let utils = call.try_view::<args::SetDebugUtilsObjectNameEXT>().and_then(|args| args.name_info());
            let marker = call.try_view::<args::DebugMarkerSetObjectNameEXT>().and_then(|args| args.name_info());
            let given = utils
                .map(|info| (info.erase(), info.object_name()))
                .or(marker.map(|info| (info.erase(), info.object_name())));
            inputs.keys(device).for_each(|key| _ = self.0.remove(&key));
            if let Some((info, name)) = given.filter(|(_, name)| !name.is_empty()) {
                self.0.extend(named_object(info).map(|(kind, handle)| (Key::new(device, kind, handle), name.into())));
            }
        }
        Ok(())
    }

    pub fn get(&self, key: Key) -> Option<&str> {
        self.0.get(&key).map(|name| &**name)
    }

    /// Of the last object among a call's arguments that it may go by.
    pub fn of(
        &self,
        device: vk::Device,
        command: Command,
        payload: &[u8],
        arena: &Arena,
    ) -> Result<Option<Rc<str>>, Malformed> {
        let mut inputs = Inputs::default();
        if !kinds(command).is_empty() && !self.0.is_empty() {
            codec::decode_observed(command, payload, arena, &mut inputs)?;
        }
        let last = |kind| inputs.keys(device).filter(|key| key.kind == kind).last();
        Ok(kinds(command).iter().find_map(|&kind| self.0.get(&last(kind)?).cloned()))
    }
}

/// What one row has worked on.
#[derive(Default)]
pub struct Targets {
    names: Vec<Box<str>>,
    has_others: bool,
}

impl Targets {
    const MOST: usize = 2;

    pub fn see(&mut self, name: Option<&str>) {
        match name {
            Some(name) if self.names.iter().any(|known| **known == *name) => {}
            Some(name) if self.names.len() < Self::MOST => self.names.push(name.into()),
            _ => self.has_others = true,
        }
    }

    pub fn text(&self) -> Option<String> {
        let text =
            if self.has_others { format!("{} or others", self.names.join(", ")) } else { self.names.join(" or ") };
        (!self.names.is_empty()).then_some(text)
    }
}
