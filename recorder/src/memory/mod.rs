//! Finds what the program writes to mapped memory, with no signal handler.
//!
//! - `mapping`, `resources`, `sharing`, `sparse`, `sync`: the commands that matter here. `outside`: waits that no command shows.
//! - `tracker`: one device's allocations and resources. `allocation`: one of them, and its records.
//!   `occupants`: what is bound to it. `addresses`: which buffer lies where. `open`: which need a look.
//! - `allocator`, `placement`, `import`: how an allocation is made. `backing`: where its bytes then are.
//! - `mirror`, `foreign`: how its writes are found. `diff`: byte ranges.
//! - `effects`, `roads`, `progress`: what the device may write, by which ways, and until when. `queries`: which of that
//!   is query results.

mod addresses;
mod allocation;
mod allocator;
mod backing;
mod diff;
pub mod effects;
mod foreign;
mod import;
mod mapping;
mod mirror;
mod occupants;
mod open;
mod outside;
mod placement;
mod progress;
mod queries;
mod resources;
mod roads;
mod sharing;
mod sparse;
mod sync;
mod tracker;

use crate::{
    driver::{Call, Driver, Submission, is_frequent, texels::ImageShape},
    lanes::Lanes,
    output::Session,
    panics::lock,
};
use allocator::Allocator;
use ash::vk::{self, Handle};
use effects::{Effect, Span};
use open::Open;
use outside::Outside;
use progress::Batch;
use roads::Roads;
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex};
use tracker::Tracker;
use vklap_format::{schema::Returned, trace::Resource};

pub struct Memory {
    session: &'static Session,
    allocator: Allocator,
    tracker: Mutex<Tracker>,
    outside: Outside,
    /// What descriptors have named since the last call that was not a [frequent](is_frequent) one.
    shaded: Lanes<FxHashSet<Span>>,
}

impl Memory {
    /// `can_import` says that the extension is enabled.
    pub fn new(session: &'static Session, driver: &Arc<Driver>, can_import: bool, has_addresses: bool) -> Self {
        let allocator = session.guard(|| Allocator::choose(session, driver, can_import));
        let allocator = allocator.unwrap_or_else(|| Allocator::comparing(driver.clone()));
        let open = Open::new(allocator.watcher.clone());
        let tracker = Mutex::new(Tracker::new(session, driver.calls.handle(), has_addresses, open));
        Self { session, allocator, tracker, outside: Outside::new(session, driver.clone()), shaded: Lanes::default() }
    }

    pub fn before(&self, call: &Call) {
        if !is_frequent(call.command()) && self.shaded.are_used() {
            let mut tracker = lock(&self.tracker);
            self.shaded.take().into_iter().flatten().for_each(|span| tracker.shade(span, Roads::BINDINGS));
        }
        mapping::before(&self.tracker, call);
        resources::before(&self.allocator, &self.tracker, call);
        sparse::before(&self.tracker, call);
        sync::before(self.session, &self.tracker, call);
        self.outside.before(call);
    }

    /// Records what the program has written, and then takes the submission to be in flight.
    pub fn submit<'a>(
        &self,
        submission: Submission,
        mut effects_of: impl FnMut(vk::CommandBuffer) -> Option<&'a [Effect]>,
    ) {
        let batches = submission.batches.into_iter().map(|info| {
            let effects: Vec<_> = info.command_buffers.into_iter().filter_map(&mut effects_of).collect();
            let works = !effects.is_empty();
            (Batch { waits: info.waits, signals: info.signals, works, ..Batch::default() }, effects)
        });
        let batches = batches.collect();
        lock(&self.tracker).submit(submission.queue, batches, submission.fence);
    }

    /// Runs the call, if it is one that cannot go down as it is.
    pub fn substitute(&self, call: &Call) -> Option<Returned> {
        mapping::substitute(&self.allocator, &self.tracker, call)
            .or_else(|| resources::substitute(&self.allocator, call))
            .or_else(|| sparse::substitute(self.session, &self.allocator, &self.tracker, call))
    }

    /// The call has not failed, and is in the trace.
    pub fn after(&self, call: &Call, returned: Returned) {
        mapping::after(&self.tracker, call);
        resources::after(self.session, &self.allocator, &self.tracker, call, returned);
        sharing::after(self.session, &self.tracker, call);
        sync::after(&self.tracker, call, returned);
        self.outside.after(call);
    }

    /// After such a call, waits for the work that the program could see end outside Vulkan. `record` puts the wait
    /// for a queue into the trace.
    pub fn wait_for_exported(&self, call: &Call, record: impl Fn(vk::Queue)) {
        for (queue, point) in self.outside.wait(&self.tracker, call) {
            record(queue);
            lock(&self.tracker).finished(vec![point]);
        }
    }

    /// The program is about to destroy the device.
    pub fn close(&self) {
        self.outside.close();
    }

    /// Lets all later work write what these descriptors name.
    pub fn shade(&self, effects: &[Effect]) {
        for effect in effects {
            match *effect {
                Effect::Shaded(span) => _ = self.shaded.with_own(|spans| spans.insert(span)),
                _ => lock(&self.tracker).shade_all(std::slice::from_ref(effect)),
            }
        }
    }

    pub fn shape_of(&self, image: vk::Image) -> Option<ImageShape> {
        lock(&self.tracker).described(Resource::Image(image.as_raw()))?.shape
    }
}
