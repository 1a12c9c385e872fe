//! Which bytes of each buffer hold query results, which differ from run to run and so get no digest.

use super::effects::Span;
use ash::vk;
use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub struct QueryResults(FxHashMap<vk::Buffer, RangeSet<u64>>);

impl QueryResults {
    /// The parts of `span` that hold some, from its own start.
    pub fn within(&self, span: Span) -> Vec<Range<u64>> {
        let range = span.range();
        let parts = self.0.get(&span.buffer).into_iter().flat_map(|held| held.overlapping(&range));
        parts.map(|part| part.start.saturating_sub(range.start)..part.end.min(range.end) - range.start).collect()
    }

    /// All of `span` is written, and `results` are the parts of it that then hold some.
    pub fn write(&mut self, span: Span, results: &[Range<u64>]) {
        if span.size > 0 && (self.0.contains_key(&span.buffer) || !results.is_empty()) {
            let held = self.0.entry(span.buffer).or_default();
            held.remove(span.range());
            held.extend(results.iter().map(|part| span.part(part).range()).filter(|part| !part.is_empty()));
        }
    }

    pub fn forget(&mut self, buffer: vk::Buffer) {
        self.0.remove(&buffer);
    }
}
