//! Zeros in memory that was never touched.

/// Windows cannot be told to zero pages that a driver has allocated.
pub fn zero_sparingly(bytes: &mut [u8]) {
    bytes.fill(0)
}
