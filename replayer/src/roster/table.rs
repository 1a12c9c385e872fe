//! The calls, barriers and passes of the measured batches.

use super::names::Targets;
use crate::measure::SiteKey;
use std::sync::Arc;
use vklap_format::{FrameNumber, results::Size};

/// One call, barrier or pass, in whichever frames it runs.
pub struct Row {
    pub key: SiteKey,
    /// As in [`Identity`](vklap_format::results::Identity).
    pub tag: String,
    pub mark: Option<u64>,
    /// Equal for rows with one command, label and pipeline.
    pub likeness: u64,
    pub targets: Targets,
}

/// One run of one row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Listing {
    /// Of the walk through its batch.
    pub step: u64,
    /// Indices in the roster.
    pub row: u32,
    pub size: u32,
    /// Of a dispatch: a hash of its push constants.
    pub constants: u32,
    /// Whether `--only` lets it through.
    pub is_selected: bool,
}

#[derive(Default)]
pub struct Roster {
    pub rows: Vec<Row>,
    pub sizes: Vec<Size>,
    /// In the order of a lap. Batches that are alike share their listings.
    pub batches: Vec<Arc<[Listing]>>,
    /// By batch.
    pub frames: Vec<FrameNumber>,
    /// The actions among them that are selected, by spelling.
    pub executed: Vec<u64>,
}

/// One batch's part of a roster.
#[derive(Clone, Copy)]
pub struct Roll<'a> {
    pub roster: &'a Roster,
    listings: &'a [Listing],
}

impl Roster {
    pub fn roll(&self, batch: usize) -> Option<Roll<'_>> {
        Some(Roll { roster: self, listings: self.batches.get(batch)? })
    }
}

impl Roll<'_> {
    /// Steps must be asked for in order.
    #[inline]
    pub fn find(&mut self, step: u64) -> Option<Listing> {
        let passed = self.listings.iter().take_while(|listing| listing.step < step).count();
        self.listings = &self.listings[passed..];
        self.listings.first().copied().filter(|listing| listing.step == step)
    }
}
