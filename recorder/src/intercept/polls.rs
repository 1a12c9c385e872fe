//! What a program may have learnt from a poll of queries that were not all available. Its result does not say.

use crate::{
    driver::{Call, Driver},
    output::Session,
};
use ash::vk::{self, QueryResultFlags as Flags};
use vklap_format::{
    schema::{Returned, args::GetQueryPoolResults},
    trace::{Cue, Record},
};

/// Room for any kind of query's values, and its availability.
type Answer = [u64; 17];

/// The call is in the trace, and has not failed.
pub fn note_available(session: &Session, driver: &Driver, call: &Call, returned: Returned) {
    let Some(&GetQueryPoolResults { device, query_pool: pool, first_query, query_count, flags, .. }) = call.get()
    else {
        return;
    };
    let may_be_partial = flags.contains(Flags::PARTIAL) && !flags.contains(Flags::WAIT);
    let may_be_mixed = returned.result() == vk::Result::NOT_READY && query_count > 1;
    if !may_be_partial && !may_be_mixed {
        return;
    }
    let mut answers = vec![Answer::default(); query_count as usize];
    // SAFETY: the program has just asked about these queries, and each has room.
    let _ = unsafe {
        driver.calls.get_query_pool_results(pool, first_query, &mut answers, Flags::TYPE_64 | Flags::WITH_AVAILABILITY)
    };
    // Only zeros are written for a query that is not available, however many values it has.
    let (is_available, mut first) = (|answer: &Answer| *answer != Answer::default(), first_query);
    for run in answers.chunk_by(|one, next| is_available(one) == is_available(next)) {
        let count = run.len() as u32;
        if is_available(&run[0]) {
            session.write(&Record::Note(Cue::Available { device, pool, first, count }.note()));
        }
        first += count;
    }
}
