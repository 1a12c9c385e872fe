//! The command that last set each event. A wait must name the same stages, or the same barriers.

use super::history::Key;
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vklap_format::{
    codec::Decoded,
    schema::{HandleKind, Spelling, args},
    trace::BlockCall,
};

#[derive(Clone)]
struct Setter {
    spelling: Spelling,
    payload: Arc<[u8]>,
    names: Vec<Key>,
}

#[derive(Clone, Default)]
pub struct Events(FxHashMap<Key, Setter>);

impl Events {
    /// `call` sets an event, and `names` these objects.
    pub(super) fn set(&mut self, BlockCall { spelling, payload, .. }: BlockCall, names: Vec<Key>) {
        if let Some(&event) = names.iter().find(|key| key.kind == HandleKind::Event) {
            self.0.insert(event, Setter { spelling, payload: payload.into(), names });
        }
    }

    /// Once their wait has come, the barriers of `vkCmdSetEvent2` must not run again.
    pub(super) fn wait(&mut self, device: vk::Device, call: &Decoded) {
        let events = call.try_view::<args::CmdWaitEvents2>().map(|args| args.events());
        events.into_iter().flatten().for_each(|&event| self.forget(Key::of(device, event)));
    }

    pub(super) fn forget(&mut self, event: Key) {
        self.0.remove(&event);
    }

    /// None if the host may as well set it. `is_there` says whether the command could name an object.
    pub fn setter(&self, event: Key, is_there: impl Fn(Key) -> bool) -> Option<BlockCall<'_>> {
        let Setter { spelling, payload, .. } =
            self.0.get(&event).filter(|one| one.names.iter().copied().all(is_there))?;
        Some(BlockCall { spelling: *spelling, payload, cpu_time: None })
    }
}
