//! Durations sorted by a small integer key, lap by lap.

use super::Distribution;
use rayon::prelude::*;

/// A lap, or a part of one, counting-sorted by key. Blocks are built in parallel and never merged.
pub struct Block {
    lap: usize,
    /// Where each key's values start, then where the last one's end.
    starts: Vec<u32>,
    values: Vec<u64>,
}

impl Block {
    /// `pairs` are a key below `keys` and a duration.
    pub fn new(lap: usize, keys: usize, pairs: impl Iterator<Item = (usize, u64)> + Clone) -> Self {
        let mut starts = vec![0u32; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut values = vec![0; starts[keys + 1] as usize];
        pairs.for_each(|(key, value)| {
            values[starts[key + 1] as usize] = value;
            starts[key + 1] += 1;
        });
        Self { lap, starts, values }
    }

    fn values(&self, key: usize) -> &[u64] {
        &self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// Blocks in the order of their laps.
pub struct Grouped {
    keys: usize,
    blocks: Vec<Block>,
}

impl Grouped {
    pub fn new(keys: usize, blocks: Vec<Block>) -> Self {
        Self { keys, blocks }
    }

    /// From each lap's pairs of key and duration.
    pub fn from_pairs(keys: usize, laps: &[Vec<(usize, u64)>]) -> Self {
        let block = |(lap, pairs): (usize, &Vec<_>)| Block::new(lap, keys, pairs.iter().copied());
        Self::new(keys, laps.par_iter().enumerate().map(block).collect())
    }

    /// Refills `values` with those of `keys`, lap after lap, and `lap_ends` with where each lap ends.
    pub fn gather(&self, keys: &[usize], values: &mut Vec<u64>, lap_ends: &mut Vec<usize>) {
        values.clear();
        lap_ends.clear();
        values.reserve(self.blocks.iter().flat_map(|block| keys.iter().map(|&key| block.values(key).len())).sum());
        for lap in self.blocks.chunk_by(|a, b| a.lap == b.lap) {
            for block in lap {
                keys.iter().for_each(|&key| values.extend_from_slice(block.values(key)));
            }
            lap_ends.push(values.len());
        }
    }

    /// The distribution of all the values of `keys` together.
    pub fn pooled(&self, keys: &[usize]) -> Distribution {
        let (mut values, mut ends) = (Vec::new(), Vec::new());
        self.gather(keys, &mut values, &mut ends);
        Distribution::over_laps(&mut values, &ends)
    }

    /// `describe` of each key's values and lap ends, in parallel.
    pub fn map<T: Send>(&self, describe: impl Fn(&mut [u64], &[usize]) -> T + Sync) -> Vec<T> {
        let one = |(values, ends): &mut (Vec<u64>, Vec<usize>), key| {
            self.gather(&[key], values, ends);
            describe(values, ends)
        };
        (0..self.keys).into_par_iter().map_init(Default::default, one).collect()
    }

    /// The distribution of each key.
    pub fn each(&self) -> Vec<Distribution> {
        self.map(Distribution::over_laps)
    }
}
