//! Windows.

pub mod family;
pub mod loader;
pub mod privileges;
pub mod processes;
pub mod registry;
