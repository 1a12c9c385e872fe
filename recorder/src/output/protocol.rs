//! What the layer and `vklap record` tell each other. Both compile this file.

use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};
use vklap_format::schema::EXTENSIONS;

pub const OUTPUT: &str = "VKLAP_OUTPUT";
pub const DIGESTS: &str = "VKLAP_DIGESTS";
pub const STOP_AFTER: &str = "VKLAP_STOP_AFTER";
pub const CPU_TIMES: &str = "VKLAP_CPU_TIMES";
pub const TRACKING: &str = "VKLAP_TRACKING";
/// Extensions, and perhaps [`SPARSE`], separated by commas.
pub const HIDE: &str = "VKLAP_HIDE";
/// Stands for all sparse features, which belong to no extension.
pub const SPARSE: &str = "sparseBinding";
pub const TRACKING_METHODS: [&str; 4] = ["auto", "import", "shadow", "compare"];

/// Internal: a folder in which each recording process keeps a file of [`Event`]s, one JSON value a line. It holds a
/// lock on that file until its trace is finished or it dies.
pub const EVENTS: &str = "VKLAP_EVENTS";

/// The name in the registry's spelling, or why it cannot be hidden.
pub fn hideable(name: &str) -> Result<&'static str, String> {
    let devices = EXTENSIONS.iter().filter(|known| !known.is_instance).map(|known| known.name);
    let found = devices.chain([SPARSE]).find(|known| known.eq_ignore_ascii_case(name.trim()));
    found
        .ok_or_else(|| format!("{name:?} is neither {SPARSE} nor a device extension, such as VK_EXT_descriptor_buffer"))
}

/// The file beside that folder which grows by a byte each time that the user marks a frame.
pub fn marks_file(events: &Path) -> PathBuf {
    events.with_file_name("marks")
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Started {
        process_id: u32,
        trace: OsString,
    },
    Hidden(Vec<String>),
    Warning(String),
    /// The trace ends early, or was never begun.
    Failed(String),
    Finished(Totals),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub frames: u32,
    pub calls: u64,
    /// Submissions, and the timed commands in them.
    pub work: u64,
}

/// `FILE.vklap`, then `FILE.PID.vklap`, `FILE.PID-2.vklap` and so on.
pub fn trace_names(output: &Path, process_id: u32) -> impl Iterator<Item = PathBuf> {
    let numbered = (1..).map(move |attempt| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(if attempt == 1 { format!(".{process_id}") } else { format!(".{process_id}-{attempt}") });
        output.with_file_name(name).with_added_extension(output.extension().unwrap_or_default())
    });
    std::iter::once(output.to_owned()).chain(numbered)
}
