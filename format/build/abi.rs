//! What C's layouts depend on. A file is the same on every target, and has the widths of a 64-bit one.

use std::env;

#[derive(Clone, Copy)]
pub struct Abi {
    /// The bytes of a pointer, a `size_t` and a dispatchable handle.
    pub word: usize,
    /// The alignment of a 64-bit number.
    pub wide_align: usize,
}

impl Abi {
    pub fn of_target() -> Self {
        let is = |name: &str, value| env::var(format!("CARGO_CFG_TARGET_{name}")).is_ok_and(|found| found == value);
        let is_packed = is("ARCH", "x86") && !is("OS", "windows");
        Self { word: if is("POINTER_WIDTH", "32") { 4 } else { 8 }, wide_align: if is_packed { 4 } else { 8 } }
    }

    pub fn is_32_bit(self) -> bool {
        self.word == 4
    }
}
