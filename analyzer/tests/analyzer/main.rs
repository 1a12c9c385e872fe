//! The analyzer against results whose right answers are known.

mod report;
mod summary;
mod synthetic;
