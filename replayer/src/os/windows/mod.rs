//! Windows.

pub mod inheritance;
pub mod machine;
pub mod pages;
pub mod process;
