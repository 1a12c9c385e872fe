//! The user's requests to mark a frame, which `vklap record` passes on.

use super::protocol;
use std::{env, fs::File};
use vklap_format::os::KeptFile;

pub struct MarkRequests {
    file: KeptFile,
    seen: u64,
}

impl MarkRequests {
    /// None without `vklap record`. Earlier requests were for other processes.
    pub fn open() -> Option<Self> {
        let path = protocol::marks_file(env::var_os(protocol::EVENTS)?.as_ref());
        let file = File::open(&path).ok()?;
        Some(Self { seen: file.metadata().ok()?.len(), file: KeptFile::new(&file, &path).ok()? })
    }

    /// Whether one has come since the last look.
    pub fn has_new(&mut self) -> bool {
        self.file
            .get()
            .and_then(File::metadata)
            .is_ok_and(|now| std::mem::replace(&mut self.seen, now.len()) < now.len())
    }
}
