//! Where the pictures for thumbnails are taken.

use super::{
    attachments::Attachment,
    costliest::{Choice, Costs, Kind},
    listing::OpenPass,
    reader::Reader,
};
use crate::{error::Error, measure::Probe, state::State, timing::Tally};
use vklap_format::{FrameNumber, FrameRange, results::SiteId, schema::FormatInfo, trace::Position};

pub struct Sitting {
    pub frame: FrameNumber,
    /// Empty for a pass that only lies behind its draws.
    pub sites: Vec<SiteId>,
    pub probe: Probe,
    /// For draws: the sitting of their pass, which is an earlier one.
    pub pass: Option<usize>,
    /// Of all its pictures.
    pub bytes: u64,
}

impl Sitting {
    /// With the first colour attachment, which is shown, and the depth, which tells what a draw touched.
    fn new(frame: FrameNumber, sites: Vec<SiteId>, mut probe: Probe, attachments: &[Attachment]) -> Self {
        let colour = attachments.iter().find(|one| one.role.starts_with("colour"));
        let deep = attachments.iter().find(|one| !one.role.starts_with("colour"));
        let used = || colour.into_iter().chain(deep).take(probe.sides().len());
        let size = |one: &Attachment| {
            let texel = FormatInfo::of(ash::vk::Format::from_raw(one.target.format)).map_or(0, |it| it.block_bytes);
            one.resource.texels.map_or(0, |it| u64::from(it.width) * u64::from(it.height) * u64::from(texel))
        };
        let bytes = used().map(size).sum::<u64>() * probe.sides().len() as u64;
        probe.targets = used().map(|one| one.target.clone()).collect();
        Self { frame, sites, probe, pass: None, bytes }
    }
}

/// Those of the costliest passes and draws. `start` is as for [`Reader::read`].
pub fn sittings(
    reader: Reader,
    tally: &Tally,
    start: impl FnOnce() -> (State, Position),
) -> Result<Vec<Sitting>, Error> {
    let costs = Costs { reader, tally };
    let chosen = costs.choose();
    let Some(last) = chosen.iter().map(|choice| reader.roster.frames[choice.batch]).max() else {
        return Ok(Vec::new());
    };
    let reader = Reader { frames: FrameRange { last, ..reader.frames }, ..reader };
    let sites = |choice: &Choice| Vec::from_iter(choice.listings.iter().filter_map(|listing| costs.site(listing)));
    let (mut all, mut open, mut own_sites, mut draws) = (Vec::new(), None, Vec::new(), Vec::new());
    let wanted = |batch| chosen.iter().any(|choice| choice.batch == batch);
    reader.read(start(), wanted, |scene, running| {
        let ended = OpenPass::follow(&mut open, scene, &running)?;
        for choice in chosen.iter().filter(|it| it.batch == scene.index && it.listings[0].step == running.step) {
            match (choice.kind, &open) {
                (Kind::Pass, _) => own_sites = sites(choice),
                (_, Some(pass)) => {
                    let last_step = choice.listings.last().map(|listing| listing.step);
                    let probe = Probe { batch: scene.batch, step: running.step, last_step, targets: Vec::new() };
                    draws.push(Sitting::new(scene.frame, sites(choice), probe, &pass.attachments(scene, &running)?));
                }
                _ => {}
            }
        }
        if let Some(ended) = ended.filter(|_| !own_sites.is_empty() || !draws.is_empty()) {
            let pass = Some(all.len());
            all.push(Sitting::new(scene.frame, std::mem::take(&mut own_sites), ended.probe, &ended.attachments));
            all.extend(draws.drain(..).map(|draw| Sitting { pass, ..draw }));
        }
        Ok(())
    })?;
    Ok(all)
}
