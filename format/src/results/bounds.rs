//! Refuses results that would take far more memory than their size suggests.

use super::site::*;
use crate::{Malformed, ReadError, container::ChunkFile, limits};

/// From the chunks' headers alone, before any is unpacked.
pub fn check_size(file: &ChunkFile) -> Result<(), ReadError> {
    let stored: u64 = file.chunks().iter().map(|chunk| chunk.stored_range().len() as u64).sum();
    let most = limits::RESULTS_BYTES.min(limits::RESULTS_SLACK_BYTES + stored.saturating_mul(limits::RESULTS_RATIO));
    let Some(past) = file.chunks().iter().find(|chunk| chunk.stream_range().end > most) else { return Ok(()) };
    let reason = format!(
        "its {stored} bytes would unpack to {}, past the limit for results: 8 MiB and {} times their size, up to 8 GiB",
        file.chunks().last().unwrap_or(past).stream_range().end,
        limits::RESULTS_RATIO
    );
    Err(file.damage(past, Malformed::new(reason)))
}

/// Statistics keep a place for each site in each lap.
pub fn check_laps(sites: usize, laps: usize, samples: usize) -> Result<(), Malformed> {
    if sites.saturating_mul(laps) <= limits::RESULTS_PLACES.plus(samples) {
        return Ok(());
    }
    Err(Malformed::new(format!(
        "{laps} laps of {sites} sites with only {samples} samples are past the limit for results"
    )))
}

/// A report spells out each label path, and each site's path and pipeline, which the file holds only once.
pub fn check_names(paths: &[LabelPath], pipelines: &[Pipeline], sites: &[Site]) -> Result<(), Malformed> {
    // By path: its depth and its length.
    let (mut spelled, mut bytes) = (vec![(0, 0)], 0usize);
    for LabelPath { parent, label } in &paths[1..] {
        let (depth, mut length) = spelled[parent.index()];
        if depth < limits::LABEL_DEPTH {
            length += 1 + label.len();
            bytes = bytes.saturating_add(length);
        }
        spelled.push((depth + 1, length));
    }
    let titles = Vec::from_iter(pipelines.iter().map(|pipeline| pipeline.title().len() + 32 * pipeline.shaders.len()));
    let length = |site: &Site| spelled[site.path.index()].1 + site.pipeline.map_or(0, |id| titles[id.index()]);
    let bytes = sites.iter().map(length).fold(bytes, usize::saturating_add);
    if bytes <= limits::RESULTS_NAME_BYTES.plus(paths.len() + sites.len()) {
        return Ok(());
    }
    Err(Malformed::new(format!("its names, spelled out, would take {bytes} bytes, past the limit for results")))
}
