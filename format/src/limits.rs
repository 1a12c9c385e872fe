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
/// Frames that one results file measures.
pub const RESULTS_FRAMES: u32 = 1 << 24;
