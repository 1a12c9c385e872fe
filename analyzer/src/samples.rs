//! A lap's samples in about a quarter of the memory, without loss.
//!
//! Neighbours are alike, so each block keeps the least of each field, and each sample only the bytes by which it is more.

use std::{array, ops::Range, sync::Arc};
use vklap_format::{
    Nanos,
    results::{ExecutionId, Sample, SiteId},
};

const BLOCK: usize = 256;
const FIELDS: usize = 5;
/// Every field is read and written as a whole word, so this many bytes follow the start of each row.
const WINDOW: usize = FIELDS * size_of::<u64>();

fn fields(sample: &Sample) -> [u64; FIELDS] {
    [sample.site.0.into(), sample.execution.0.into(), sample.index.into(), sample.start.0, sample.duration.0]
}

struct Block {
    /// Of its first row, among the bytes.
    start: usize,
    row_bytes: u8,
    /// By field: its place in a row, the bits of the word there that are its own, and what to add to those.
    places: [u8; FIELDS],
    masks: [u64; FIELDS],
    least: [u64; FIELDS],
}

impl Block {
    fn new(samples: &[Sample], start: usize) -> Self {
        let (mut least, mut most) = ([u64::MAX; FIELDS], [0; FIELDS]);
        for own in samples.iter().map(fields) {
            (least, most) = (array::from_fn(|at| least[at].min(own[at])), array::from_fn(|at| most[at].max(own[at])));
        }
        let unused: [_; FIELDS] = array::from_fn(|at| (most[at] - least[at]).leading_zeros() / 8);
        let mut row_bytes = 0;
        let places = unused.map(|unused| {
            let place = row_bytes;
            row_bytes += 8 - unused as u8;
            place
        });
        Self { start, row_bytes, places, masks: unused.map(|unused| u64::MAX.unbounded_shr(8 * unused)), least }
    }

    #[inline(always)]
    fn row(&self, index: usize) -> Range<usize> {
        let start = self.start + index * usize::from(self.row_bytes);
        start..start + WINDOW
    }

    /// The bound spares a check for each field, and so a field that is not used is not read.
    #[inline(always)]
    fn word(&self, field: usize) -> Range<usize> {
        let place = usize::from(self.places[field]).min(WINDOW - 8);
        place..place + 8
    }
}

struct Packed {
    blocks: Vec<Block>,
    bytes: Vec<u8>,
}

/// Clones share their memory.
#[derive(Clone)]
pub struct Samples {
    len: usize,
    packed: Arc<Packed>,
}

impl Samples {
    pub fn new(samples: &[Sample]) -> Self {
        let mut end = 0;
        let blocks = Vec::from_iter(samples.chunks(BLOCK).map(|part| {
            let block = Block::new(part, end);
            end = block.row(part.len()).start;
            block
        }));
        let mut bytes = vec![0; end + WINDOW];
        for (block, part) in blocks.iter().zip(samples.chunks(BLOCK)) {
            for (index, sample) in part.iter().enumerate() {
                let row = &mut bytes[block.row(index)];
                // Each word is written over the zeros at the end of the one before.
                for (field, value) in fields(sample).into_iter().enumerate() {
                    row[block.word(field)].copy_from_slice(&(value - block.least[field]).to_le_bytes());
                }
            }
        }
        Self { len: samples.len(), packed: Arc::new(Packed { blocks, bytes }) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Sample {
        debug_assert!(index < self.len);
        let block = &self.packed.blocks[index / BLOCK];
        let row = &self.packed.bytes[block.row(index % BLOCK)];
        let field = |field: usize| {
            let word = row[block.word(field)].try_into().expect("a word has eight bytes");
            (u64::from_le_bytes(word) & block.masks[field]) + block.least[field]
        };
        let (site, execution) = (SiteId(field(0) as u32), ExecutionId(field(1) as u32));
        Sample { site, execution, index: field(2) as u32, start: Nanos(field(3)), duration: Nanos(field(4)) }
    }

    #[inline]
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = Sample> + Clone {
        range.map(
            #[inline(always)]
            |index| self.get(index),
        )
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Sample> + Clone {
        self.within(0..self.len)
    }

    /// Unpacks them for as long as `change` takes.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Vec<Sample>) -> T) -> T {
        let mut all = self.iter().collect();
        let outcome = change(&mut all);
        *self = Self::new(&all);
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_of_any_number_and_spread_come_back_as_they_were() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let spreads = [(); FIELDS].map(|()| (random.u64(..), random.u32(..=64)));
            let samples = Vec::from_iter((0..random.usize(..3 * BLOCK) * usize::from(seed > 0)).map(|_| {
                let [site, execution, index, start, duration] =
                    spreads.map(|(least, bits)| least.wrapping_add(random.u64(..).unbounded_shr(bits)));
                let (site, execution) = (SiteId(site as u32), ExecutionId(execution as u32));
                Sample { site, execution, index: index as u32, start: Nanos(start), duration: Nanos(duration) }
            }));
            assert!(Samples::new(&samples).iter().eq(samples), "seed {seed}");
        }
    }

    #[test]
    fn the_draws_of_a_frame_take_seven_bytes_each() {
        let draw = |index: u32| Sample {
            site: SiteId(70_000 + index),
            execution: ExecutionId(900),
            index,
            start: Nanos(60_000_000_000 + 3000 * u64::from(index)),
            duration: Nanos(2000 + u64::from(index % 7) * 100),
        };
        let samples = Samples::new(&Vec::from_iter((0..10 * BLOCK as u32).map(draw)));
        assert_eq!(samples.packed.bytes.len(), 7 * samples.len() + WINDOW);
    }
}
