//! End-to-end tests: the built `vklap` binary on real drivers. One module for each subject.

mod harness;

mod damage;
mod disguise;
mod fixtures;
mod mapped_memory;
mod portability;
mod recording;
mod reports;
