//! The only user of bincode: small structured values inside chunks.

use crate::{Malformed, limits};
use bincode::config;
use serde::{Deserialize, Serialize};

pub fn append(out: &mut Vec<u8>, value: &impl Serialize) {
    bincode::serde::encode_into_std_write(value, out, config::standard()).expect("writing to memory cannot fail");
}

/// Reads one value and advances `bytes` past it.
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Malformed> {
    let limited = config::standard().with_limit::<{ limits::CHUNK_BYTES }>();
    let (value, used) =
        bincode::serde::borrow_decode_from_slice(bytes, limited).map_err(|error| Malformed::new(error.to_string()))?;
    *bytes = &bytes[used..];
    Ok(value)
}
