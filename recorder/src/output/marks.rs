//! The user's requests to mark a frame, which `vklap record` passes on.

use super::protocol;
use std::{env, fs::File};

pub struct MarkRequests {
    file: File,
    seen: u64,
}

impl MarkRequests {
    /// None without `vklap record`. Earlier requests were for other processes.
    pub fn open() -> Option<Self> {
        let file = File::open(protocol::marks_file(env::var_os(protocol::EVENTS)?.as_ref())).ok()?;
        Some(Self { seen: file.metadata().ok()?.len(), file })
    }

    /// Whether one has come since the last look.
    pub fn has_new(&mut self) -> bool {
        self.file.metadata().is_ok_and(|now| std::mem::replace(&mut self.seen, now.len()) < now.len())
    }
}
