//! The analyzer against results whose right answers are known.

mod compare;
mod costs;
mod lab;
mod phases;
mod report;
mod summary;
mod synthetic;
