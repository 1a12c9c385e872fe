//! Plays up to a frame, and makes pictures of what it draws.

use crate::{
    error::Error,
    fill::Texels,
    measure::Probe,
    play::Player,
    verify::{Difference, Exposure, Picture},
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, fs, path::Path};
use vklap_format::FrameNumber;

/// Its paths are `OsString`s, which travel to a worker though they are not UTF-8.
#[derive(Serialize, Deserialize)]
pub enum Goal {
    /// Pictures in a folder. Each probe has a start for their names.
    Show {
        folder: OsString,
        stems: Vec<String>,
    },
    /// The frame's picture in a scratch file, for another worker to compare its own with.
    Keep(OsString),
    Compare {
        kept: OsString,
        folder: OsString,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Looking {
    pub frame: FrameNumber,
    pub probes: Vec<Probe>,
    pub goal: Goal,
}

/// The pictures that were written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seen {
    /// Their names in the folder.
    pub files: Vec<String>,
    /// What a call or an edit changed. None where there is no picture to tell by.
    pub difference: Option<Difference>,
    /// That is of the presented image, and not of attachments.
    pub is_presented: bool,
}

/// Each target of one probe, with its name.
pub(super) fn pictures(targets: Vec<Texels>) -> Vec<(String, Vec<Picture>)> {
    let target = |Texels { name, format, extent, sides }| {
        let picture = |bytes| Picture { format, width: extent.width, height: extent.height, bytes };
        (name, sides.into_iter().map(picture).collect())
    };
    targets.into_iter().map(target).collect()
}

impl Seen {
    fn save(
        &mut self,
        folder: &Path,
        name: String,
        write: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        write(&folder.join(&name)).map(|()| self.files.push(name))
    }

    /// Each target has one picture, or one from before a change and one from after it.
    fn add(&mut self, folder: &Path, stem: &str, targets: &[(String, Vec<Picture>)]) -> Result<(), Error> {
        let pairs = || targets.iter().filter_map(|(_, sides)| sides.first_chunk::<2>()).map(|pair| pair.each_ref());
        for (name, sides) in targets {
            let exposure = Exposure::of(&Vec::from_iter(sides));
            let [before, after] = &sides[..] else {
                self.save(folder, format!("{stem}{name}.png"), |path| exposure.save(&sides[0], path))?;
                continue;
            };
            let (difference, changed) =
                Difference::of(pairs().filter(|[it, _]| (it.width, it.height) == (after.width, after.height)));
            self.save(folder, format!("{stem}{name}.before.png"), |path| exposure.save(before, path))?;
            self.save(folder, format!("{stem}{name}.after.png"), |path| exposure.save(after, path))?;
            self.save(folder, format!("{stem}{name}.changed.png"), |path| exposure.save_marked(after, &changed, path))?;
            self.difference.take_if(|known| known.changed_pixels < difference.changed_pixels);
            self.difference.get_or_insert(difference);
        }
        Ok(())
    }
}

/// Also returns warnings.
pub fn look(player: &mut Player, Looking { frame, probes, goal }: Looking) -> Result<(Seen, Vec<String>), Error> {
    let wanted: usize = probes.iter().map(|probe| probe.targets.len()).sum();
    let (captured, presented) = player.capture(frame, probes)?;
    let missing = wanted - captured.iter().map(Vec::len).sum::<usize>();
    let mut captured = captured.into_iter().map(pictures);
    let (mut seen, presented) =
        (Seen::default(), presented.map(|picture| vec![("presented".to_owned(), vec![picture])]));
    let own = || presented.into_iter().chain(captured.next()).next().unwrap_or_default();
    let mut warnings = Vec::new();
    match &goal {
        Goal::Keep(path) => {
            let bytes: Vec<_> = own().into_iter().flat_map(|(_, sides)| sides).flat_map(|it| it.bytes).collect();
            fs::write(path, bytes).map_err(|error| Error::unwritable(path.as_ref(), error))?;
        }
        Goal::Compare { kept, folder } => {
            let (bytes, mut targets) =
                (fs::read(kept).map_err(|error| Error::unwritable(kept.as_ref(), error))?, own());
            let mut rest = &bytes[..];
            for (_, sides) in &mut targets {
                let old =
                    rest.split_off(..sides[0].bytes.len()).map(|bytes| Picture { bytes: bytes.into(), ..sides[0] });
                sides.splice(0..0, old);
            }
            seen.is_presented = targets.first().is_some_and(|(name, _)| name == "presented");
            seen.add(folder.as_ref(), "", &targets)?;
        }
        Goal::Show { folder, stems } => {
            stems.iter().zip(captured).try_for_each(|(stem, targets)| seen.add(folder.as_ref(), stem, &targets))?;
            let cause = "their pass cannot be split, or the device cannot copy them";
            warnings.extend((missing > 0).then(|| format!("{missing} of {wanted} targets have no picture: {cause}")));
        }
    }
    Ok((seen, warnings))
}
