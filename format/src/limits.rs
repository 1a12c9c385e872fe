//! The sizes past which a call is not recorded and a file is refused. All are far above real use.

/// Bytes in one chunk before compression, and so in one call with all it points to.
pub const CHUNK_BYTES: usize = 1 << 30;
/// Elements in one array of structs, handles or strings. Plain data is bounded by [`CHUNK_BYTES`] alone.
pub const ARRAY_LENGTH: usize = 1 << 24;
/// Structs in one `pNext` chain.
pub const CHAIN_LENGTH: usize = 1024;
/// Structs reached through one another's pointers.
pub const NESTING_DEPTH: usize = 32;
/// Bytes in a trace's first chunk, which names the program and the commands.
pub const OPENING_BYTES: usize = 1 << 20;

/// Bytes in the stream of a results file: about 500 million samples.
pub const RESULTS_BYTES: u64 = 8 << 30;
/// How many times its stored size that stream may be, beside [`RESULTS_SLACK_BYTES`]. Real results shrink about threefold.
pub const RESULTS_RATIO: u64 = 100;
pub const RESULTS_SLACK_BYTES: u64 = 8 << 20;
/// Laps times sites, beside so many for each sample.
pub(crate) const RESULTS_PLACES: Allowance = Allowance { base: 1 << 26, each: 16 };
/// Of all label paths, and each site's path and pipeline, beside so many for each path and site.
pub(crate) const RESULTS_NAME_BYTES: Allowance = Allowance { base: 1 << 30, each: 2 << 10 };
/// A program that never ends its labels nests deeper every frame. Deeper labels count as their ancestor at this depth.
pub const LABEL_DEPTH: usize = 64;

/// A limit that grows with the job.
pub(crate) struct Allowance {
    base: usize,
    each: usize,
}

impl Allowance {
    pub fn plus(&self, count: usize) -> usize {
        self.base + self.each * count
    }
}
