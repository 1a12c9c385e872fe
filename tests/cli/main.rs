//! End-to-end tests: the built `vklap` binary on real drivers. One module for each subject.

mod editing;
mod harness;
mod observing;

mod allocations;
mod costs;
mod damage;
mod digging;
mod disguise;
mod elsewhere;
mod finding_frames;
mod fixtures;
mod frame_labels;
mod frozen;
mod hangs;
mod identity;
mod looping;
mod mapped_memory;
mod object_lifetimes;
mod outputs;
mod packages;
mod partial_timing;
mod phases;
mod portability;
mod presents;
mod recording;
mod replay_options;
mod replaying;
mod reports;
mod submissions;
mod suite;
mod timestamps;
mod timing;
mod trimming;
mod verdicts;
mod verification;
