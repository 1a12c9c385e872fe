//! End-to-end tests: the built `vklap` binary on real drivers. One module for each subject.

mod harness;

mod disguise;
mod fixtures;
mod reports;
