//! What results say of shaders, passes and draws beside their times. It is found when all has been measured.

use super::looking::pictures;
use crate::{
    device::statistics,
    error::Error,
    inspect::{self, Reader, Sitting},
    play::{Player, outside_lap},
    verify::{Miniature, Picture},
};
use rayon::prelude::*;
use vklap_format::{
    FrameRange,
    results::{Detail, Thumbnail},
};

/// A lap holds pictures of this many bytes, unless one sitting has more.
const BYTES_IN_LAP: u64 = 768 << 20;
const MOST_LAPS: usize = 3;

/// What of a program's own goes into its results. By default, neither.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Keeps {
    /// Thumbnails of the costliest passes and draws.
    pub pictures: bool,
    /// That of the costliest shaders, for a comparison to show how one changed.
    pub shader_code: bool,
}

/// None where only command buffers were timed.
fn reader(player: &Player, frames: FrameRange) -> Option<Reader<'_>> {
    let (roster, sites) = player.roster()?;
    Some(Reader { trace: &player.trace, survey: player.survey(), progress: &player.progress, frames, roster, sites })
}

fn write(player: &Player, details: impl IntoIterator<Item = Detail>) -> Result<(), Error> {
    details.into_iter().try_for_each(|detail| player.write_detail(detail)).map_err(outside_lap)?;
    player.tally().map(drop)
}

pub fn add_shaders(player: &Player, frames: FrameRange, keeps_code: bool) -> Result<(), Error> {
    let Some(reader) = reader(player, frames) else { return Ok(()) };
    let (device, pipelines) = (player.device(), player.pipelines());
    // SAFETY: they are the device's, and it is asked only where the plan captures statistics.
    let ask =
        |id, stage| pipelines.get(&id).map(|&live| unsafe { statistics(device, live, stage) }).unwrap_or_default();
    let ask = device.plan.changes.captures_statistics.then_some(&ask as _);
    let all = inspect::shader_facts(reader, &player.tally()?, keeps_code, ask)?;
    write(player, all.into_iter().map(|facts| Detail::Shader(facts.into())))
}

fn thumbnail(sitting: &Sitting, target: &str, small: &Miniature, changed_pixels: Option<u64>) -> Detail {
    let mut own = Thumbnail::default();
    (own.frame, own.sites, own.target) = (sitting.frame, sitting.sites.clone(), target.into());
    (own.size, own.changed_pixels, own.png) = (small.size, changed_pixels, small.png());
    Detail::Thumbnail(own.into())
}

fn of_draws(sitting: &Sitting, targets: &[(String, Vec<Picture>)], behind: Option<&Miniature>) -> Option<Detail> {
    let pairs = Vec::from_iter(targets.iter().filter_map(|(_, sides)| Some(sides.first_chunk()?.each_ref())));
    let (small, shown, changed) = Miniature::of_change(&pairs, behind)?;
    Some(thumbnail(sitting, &targets[shown].0, &small, Some(changed)))
}

/// Takes laps of its own, after which no lap is measured.
pub fn add_thumbnails(player: &mut Player, frames: FrameRange) -> Result<(), Error> {
    let Some(reader) = reader(player, frames) else { return Ok(()) };
    let sittings = inspect::sittings(reader, &player.tally()?, || player.start_of_laps())?;
    // By sitting.
    let mut passes = Vec::<Option<Miniature>>::new();
    let mut rest = &sittings[..];
    for _ in 0..MOST_LAPS {
        let sums = rest.iter().scan(0, |sum, sitting| {
            *sum += sitting.bytes;
            Some(*sum)
        });
        let count = sums.take_while(|&sum| sum <= BYTES_IN_LAP).count().max(1);
        let Some(now) = rest.split_off(..count) else { break };
        let captured = player.probe_lap(now.iter().map(|sitting| sitting.probe.clone()).collect())?;
        let captured = Vec::from_iter(captured.into_iter().map(pictures));
        let (taken, first) = (now.par_iter().zip(&captured), passes.len());
        passes.par_extend(taken.clone().map(|(sitting, targets)| {
            targets.first().filter(|_| sitting.pass.is_none()).map(|(_, sides)| Miniature::of(&sides[0]))
        }));
        let made = taken.zip(&passes[first..]).filter(|((sitting, _), _)| !sitting.sites.is_empty());
        let made = made.filter_map(|((sitting, targets), own)| match sitting.pass {
            Some(pass) => of_draws(sitting, targets, passes[pass].as_ref()),
            None => Some(thumbnail(sitting, &targets.first()?.0, own.as_ref()?, None)),
        });
        write(player, made.collect::<Vec<_>>())?;
    }
    Ok(())
}
