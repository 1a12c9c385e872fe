//! Linux.

pub mod disk;
pub mod mapping;
pub mod process;
pub mod scanner;
pub mod signals;
