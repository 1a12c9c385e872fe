//! The sizes past which a call is not recorded and a file is refused. All are far above real use.

/// Bytes in one chunk before compression, and so in one call with all it points to.
pub const CHUNK_BYTES: usize = 1 << 30;
/// Elements in one array of structs, handles or strings. Plain data is bounded by [`CHUNK_BYTES`] alone.
pub const ARRAY_LENGTH: usize = 1 << 24;
/// Structs in one `pNext` chain.
pub const CHAIN_LENGTH: usize = 1024;
/// Structs reached through one another's pointers.
pub const NESTING_DEPTH: usize = 32;
