//! Which records wait, so that work can be done ahead of its turn on several threads.

use super::{
    backlog::Backlog,
    queues::Before,
    router::Router,
    updates::{self, Updates},
};
use crate::{error::Result, os::SharedProgress};
use vklap_format::{
    codec::Arena,
    trace::{CommandTable, Record},
};

const MOST_THREADS: usize = 16;

/// At most one of the two holds anything.
pub struct Ahead<'a> {
    backlog: Backlog,
    updates: Updates,
    threads: usize,
    commands: &'a CommandTable,
    progress: &'a SharedProgress,
}

impl<'a> Ahead<'a> {
    pub fn new(router: &Router, commands: &'a CommandTable, progress: &'a SharedProgress) -> Self {
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        Self { backlog: Backlog::new(router, threads), updates: Updates::default(), threads, commands, progress }
    }

    /// Plays a record, now or by the next [`catch_up`](Self::catch_up).
    #[inline]
    pub fn play(&mut self, router: &mut Router, before: Before, record: &Record, arena: &Arena) -> Result {
        let is_due = match record {
            Record::Call(call) if self.threads > 1 && updates::is_update(call) => {
                self.backlog.play(router, self.commands, self.progress)?;
                self.updates.add(before.moment, call);
                self.updates.is_full()
            }
            _ => {
                if !self.updates.is_empty() && !updates::can_overtake(record) {
                    self.catch_up(router)?;
                }
                if !self.backlog.take(router, before, record, arena) {
                    self.backlog.play(router, self.commands, self.progress)?;
                    return router.play(before, record, arena, self.progress);
                }
                self.backlog.is_full()
            }
        };
        if is_due { self.catch_up(router) } else { Ok(()) }
    }

    pub fn catch_up(&mut self, router: &mut Router) -> Result {
        self.updates.play(router, self.commands, self.threads, self.progress)?;
        self.backlog.play(router, self.commands, self.progress)
    }
}
