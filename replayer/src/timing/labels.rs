//! The label regions that are open on a queue. Those of command buffers carry over from one buffer to the next.

use super::sites::Sites;
use vklap_format::results::PathId;

/// Deeper labels are ignored, so that a program that never ends its regions does not get a new path each frame.
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Labels {
    /// The queue's own regions, which enclose those of its command buffers.
    on_queue: Stack,
    in_buffers: Stack,
    /// The path of each open region, outermost first.
    paths: Vec<PathId>,
}

#[derive(Default)]
struct Stack {
    labels: Vec<String>,
    ignored: usize,
}

impl Stack {
    fn push(&mut self, label: &str) -> bool {
        let fits = self.labels.len() < DEEPEST;
        if fits {
            self.labels.push(label.into())
        } else {
            self.ignored += 1
        }
        fits
    }

    fn pop(&mut self) -> bool {
        let was_ignored = self.ignored > 0;
        self.ignored -= usize::from(was_ignored);
        !was_ignored && self.labels.pop().is_some()
    }
}

impl Labels {
    #[inline]
    pub fn path(&self) -> PathId {
        self.paths.last().copied().unwrap_or(PathId::ROOT)
    }

    pub fn paths(&self) -> &[PathId] {
        &self.paths
    }

    pub fn begin(&mut self, sites: &mut Sites, label: &str) {
        if self.in_buffers.push(label) {
            self.paths.push(sites.path(self.path(), label));
        }
    }

    pub fn end(&mut self) {
        if self.in_buffers.pop() {
            self.paths.pop();
        }
    }

    pub fn begin_on_queue(&mut self, sites: &mut Sites, label: &str) {
        self.on_queue.push(label);
        self.rebuild(sites);
    }

    pub fn end_on_queue(&mut self, sites: &mut Sites) {
        self.on_queue.pop();
        self.rebuild(sites);
    }

    fn rebuild(&mut self, sites: &mut Sites) {
        self.paths.clear();
        for label in self.on_queue.labels.iter().chain(&self.in_buffers.labels) {
            self.paths.push(sites.path(self.path(), label));
        }
    }
}
