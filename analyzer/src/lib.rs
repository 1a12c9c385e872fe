//! Statistics, comparisons and pictures of replay results. Opens no device.
//!
//! Results become a summary or a comparison, and those become documents and pictures, each beside its subject.
//!
//! - [`stats`]: exact distributions of durations, in parallel.
//! - `laps`, `names`: the raw laps by frame and by site, and what people call things.
//! - [`summary`]: all that is known of one run. [`report`] writes it.
//! - [`compare`]: two runs matched call by call, and the verdict.
//! - [`lab`]: `LAB.toml`, budgets, shards and their overview. [`history`]: trends over many nights.
//! - `document`, `canvas`, [`output`], [`text`]: tables, SVG, files, and users' text made harmless.

#![forbid(unsafe_code)]

mod canvas;
pub mod compare;
mod document;
pub mod history;
pub mod lab;
mod laps;
mod names;
pub mod output;
pub mod report;
pub mod stats;
pub mod summary;
pub mod text;
