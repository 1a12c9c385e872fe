//! Windows.

pub mod inheritance;
pub mod machine;
pub mod process;
