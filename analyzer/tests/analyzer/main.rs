//! The analyzer against results whose right answers are known.

mod assessment;
mod compact;
mod compare;
mod costs;
mod digging;
mod lab;
mod numbered;
mod phases;
mod pick;
mod report;
mod summary;
mod synthetic;
