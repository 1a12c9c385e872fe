//! Finds what the program writes to mapped memory, with no signal handler.
//!
//! - `tracker`: one device's allocations and resources. `allocation`: one of them, and its records.
//! - `backing`, `import`: how an allocation is made. `mirror`, `foreign`: how its writes are found.
//! - `effects`, `progress`: what the device may write, and until when.
//! - `pages`, `watch`: the parts that are specific to Linux. `diff`: byte ranges.
//! - `calls`, `resources`, `sync`: the commands that feed all this.

mod allocation;
mod backing;
pub mod calls;
mod diff;
pub mod effects;
mod foreign;
mod import;
mod mirror;
mod pages;
mod progress;
pub mod resources;
pub mod sync;
mod tracker;
mod watch;

use crate::{device::Driver, lock, session::Session, settings::Tracking};
use backing::Allocator;
use import::Importer;
use std::sync::{Arc, Mutex, MutexGuard};
use tracker::Tracker;
use watch::Watcher;

pub struct Memory {
    allocator: Allocator,
    tracker: Mutex<Tracker>,
}

impl Memory {
    /// Chooses the best method that passes its trial. `can_import` says that the extension is enabled.
    pub fn new(session: &'static Session, driver: &Arc<Driver>, can_import: bool, has_addresses: bool) -> Self {
        let forced = session.settings.tracking;
        let watcher = (forced != Some(Tracking::Compare)).then(|| Watcher::open().ok()).flatten();
        let importer = can_import.then(|| Importer::new(driver)).flatten();
        let method = match (&watcher, &importer) {
            (Some(_), Some(_)) if forced != Some(Tracking::Shadow) => Tracking::Import,
            (Some(_), _) => Tracking::Shadow,
            (None, _) => Tracking::Compare,
        };
        if let Some(forced) = forced.filter(|&forced| forced != method) {
            session.warn(&format!("tracking by {} does not work here, so {} was used", forced.name(), method.name()));
        }
        session.note_setting("tracking", method.name());
        let digests = session.settings.digests;
        let (is_forced, shadows_only) = (forced.is_some() && !digests, digests && forced.is_none());
        Self {
            allocator: Allocator { driver: driver.clone(), method, is_forced, shadows_only, watcher, importer },
            tracker: Mutex::new(Tracker::new(session, driver.calls.handle(), has_addresses)),
        }
    }

    pub fn tracker(&self) -> MutexGuard<'_, Tracker> {
        lock(&self.tracker)
    }
}
