//! Which records wait, so that work can be done ahead of its turn on several threads, and which end the reuse of
//! command buffers.

use super::{
    backlog::{Backlog, leaves_filling_alone},
    queues::Before,
    router::Router,
    updates::{self, Updates},
};
use crate::error::Result;
use vklap_format::{
    codec::Arena,
    schema::role::Role,
    trace::{CommandTable, Note, Record},
};

const MOST_THREADS: usize = 16;

/// At most one of the two holds anything.
pub struct Ahead<'a> {
    backlog: Backlog,
    updates: Updates,
    threads: usize,
    commands: &'a CommandTable,
}

/// Whether a batch that was filled before the record can run again after it.
fn spares_filled_batches(router: &Router, record: &Record) -> bool {
    match record {
        Record::Call(call) => {
            matches!(call.header.spelling.command().role(), Role::Submit | Role::QueueLabel(_))
                || leaves_filling_alone(router, call)
        }
        Record::Block(..) | Record::Returned(..) | Record::MemoryWrite(_) => true,
        Record::Note(note) => matches!(note, Note::Expected(_)),
    }
}

fn expect_change(Router { submitter, live, .. }: &mut Router) -> Result {
    submitter.filler.expect_change(&live.device)
}

impl<'a> Ahead<'a> {
    pub fn begin(router: &mut Router, commands: &'a CommandTable) -> Result<Self> {
        expect_change(router)?;
        let threads = rayon::current_num_threads().min(MOST_THREADS);
        Ok(Self { backlog: Backlog::new(threads), updates: Updates::default(), threads, commands })
    }

    /// Plays a record, now or by the [end](Self::finish).
    #[inline]
    pub fn play(&mut self, router: &mut Router, before: Before, record: &Record, arena: &Arena) -> Result {
        let is_due = match record {
            Record::Call(call) if self.threads > 1 && updates::is_update(call) => {
                self.backlog.play(router, self.commands)?;
                expect_change(router)?;
                self.updates.add(before.moment, call);
                self.updates.is_full()
            }
            _ => {
                if !self.updates.is_empty() && !updates::can_overtake(record) {
                    self.catch_up(router)?;
                }
                if !self.backlog.take(router, before, record, arena) {
                    self.backlog.play(router, self.commands)?;
                    if !spares_filled_batches(router, record) {
                        expect_change(router)?;
                    }
                    return router.play(before, record, arena);
                }
                self.backlog.is_full()
            }
        };
        if is_due { self.catch_up(router) } else { Ok(()) }
    }

    fn catch_up(&mut self, router: &mut Router) -> Result {
        self.updates.play(router, self.commands, self.threads)?;
        self.backlog.play(router, self.commands)
    }

    /// Leaves no command buffer that the end of an object could spoil.
    pub fn finish(mut self, router: &mut Router) -> Result {
        self.catch_up(router)?;
        expect_change(router)
    }
}
