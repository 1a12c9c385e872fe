//! Statistics, comparisons and pictures of replay results. Opens no device.
//!
//! Results become a summary or a comparison, and those become documents and pictures, each beside its subject.
//!
//! - [`stats`]: exact distributions of durations, in parallel.
//! - `measured`, `samples`: results in little memory, which [`Compact`] reads straight from a file.
//! - `excerpt`, `laps`, `runs`, `names`: some frames of a run, its laps by frame and by site, each site's calls in the
//!   trace, and what people call things.
//! - `recorded`: the program's own API calls. `phases`: loading, steady stretches and repeats, found from what frames do.
//! - [`pick`]: the worst, a typical and the steady frames.
//! - `costs`: the cost of each call, fitted to laps that were measured by cuts.
//! - [`summary`]: all that is known of one run. [`breakdown`]: its frame in rows that add up. [`report`] writes both.
//! - [`compare`]: two runs matched call by call, and the verdict.
//! - [`why`]: what bounds the costliest rows, from experiments on them.
//! - [`lab`]: `LAB.toml`, budgets, shards and their overview. [`history`]: trends over many nights.
//! - `document`, `canvas`, [`output`], [`text`]: tables, SVG, files, and users' text made harmless.

#![forbid(unsafe_code)]

pub mod breakdown;
mod canvas;
pub mod compare;
mod costs;
mod document;
mod excerpt;
pub mod history;
pub mod lab;
mod laps;
mod measured;
mod names;
pub mod output;
mod phases;
pub mod pick;
mod recorded;
pub mod report;
mod runs;
mod samples;
pub mod stats;
pub mod summary;
pub mod text;
pub mod why;

pub use measured::Compact;
