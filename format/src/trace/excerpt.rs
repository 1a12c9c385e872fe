//! What a trimmed trace says of itself. Each fact is a [`Note::Setting`], so the trace is of the same format as any.

use super::Note;
use crate::FrameRange;
use ash::vk::{self, Handle};

const SOURCE: &str = "trimmed from";
const FRAMES: &str = "source frames";
const CONTENTS: &str = "contents";
const FOREIGN: &str = "from another device than the recording's";
const DIGESTS: &str = "source digests";
const CUE: &str = "cue";

/// Where a trimmed trace comes from. After a second trim that is still the first source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// A file name.
    pub source: String,
    /// By the source's numbers.
    pub frames: FrameRange,
    /// Its set-up holds what another device or driver than the recording's had computed.
    pub has_foreign_contents: bool,
    /// Its own frames may have no output all the same.
    pub source_has_digests: bool,
}

fn setting(name: &str, value: impl ToString) -> Note<'static> {
    Note::Setting { name: name.into(), value: value.to_string() }
}

impl Excerpt {
    pub fn new(source: String, frames: FrameRange) -> Self {
        Self { source, frames, has_foreign_contents: false, source_has_digests: false }
    }

    pub(super) fn find(settings: &[(String, String)]) -> Option<Self> {
        let value = |wanted| settings.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
        let (source, frames) = (value(SOURCE)?.clone(), value(FRAMES)?.parse().ok()?);
        let [has_foreign_contents, source_has_digests] = [CONTENTS, DIGESTS].map(|name| value(name).is_some());
        Some(Self { source, frames, has_foreign_contents, source_has_digests })
    }

    /// Whether a setting is one of its [`notes`](Self::notes).
    pub fn is_told_by(name: &str) -> bool {
        [SOURCE, FRAMES, CONTENTS, DIGESTS].contains(&name)
    }

    pub fn notes(&self) -> impl Iterator<Item = Note<'static>> {
        let contents = self.has_foreign_contents.then(|| setting(CONTENTS, FOREIGN));
        let digests = self.source_has_digests.then(|| setting(DIGESTS, "yes"));
        [setting(SOURCE, &self.source), setting(FRAMES, self.frames)].into_iter().chain(contents).chain(digests)
    }
}

/// A setting that holds at its place among the records, not for the whole trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cue {
    /// All before it is set-up, and belongs to no frame.
    FramesBegin,
    /// All after it only lets the last frame finish, and belongs to no frame.
    FramesEnd,
    /// The user marked the frame that is being recorded.
    Mark,
    /// Until the next submission, written bytes are depth texels of this format.
    DepthTexels(vk::Format),
    /// What an occlusion query counted before the trim.
    Occlusion { device: vk::Device, pool: vk::QueryPool, query: u32, samples: u64 },
    /// The opaque capture address of the next buffer or memory that is made with this handle.
    Captured { device: vk::Device, is_memory: bool, handle: u64, opaque: u64 },
    /// The poll before it left some queries unfinished, and found these available.
    Available { device: vk::Device, pool: vk::QueryPool, first: u32, count: u32 },
    /// Of the partly resident image that has just been made.
    Tiles { device: vk::Device, image: vk::Image, tiles: Tiles },
}

/// How a device divides some aspects of a partly resident image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tiles {
    pub aspects: vk::ImageAspectFlags,
    /// Of one tile.
    pub extent: vk::Extent3D,
    pub bytes: u64,
    /// The first level that is in the mip tail, and where that lies among the image's opaque bytes.
    pub tail_level: u32,
    pub tail_offset: u64,
    pub tail_size: u64,
    /// Zero if all layers share one tail.
    pub tail_stride: u64,
}

impl Tiles {
    /// `whole` are the image's ordinary requirements.
    pub fn new(given: &vk::SparseImageMemoryRequirements, whole: &vk::MemoryRequirements) -> Self {
        let format = given.format_properties;
        let is_shared = format.flags.contains(vk::SparseImageFormatFlags::SINGLE_MIPTAIL);
        Self {
            aspects: format.aspect_mask,
            extent: format.image_granularity,
            bytes: whole.alignment,
            tail_level: given.image_mip_tail_first_lod,
            tail_offset: given.image_mip_tail_offset,
            tail_size: given.image_mip_tail_size,
            tail_stride: if is_shared { 0 } else { given.image_mip_tail_stride },
        }
    }
}

impl Cue {
    pub fn of(note: &Note) -> Option<Self> {
        let Note::Setting { name, value } = note else { return None };
        let mut words = (name == CUE).then(|| value.split(' '))?;
        let (word, numbers) = (words.next()?, words.map(|word| word.parse().ok()).collect::<Option<Vec<u64>>>()?);
        Some(match (word, &numbers[..]) {
            ("frames-begin", []) => Self::FramesBegin,
            ("frames-end", []) => Self::FramesEnd,
            ("mark", []) => Self::Mark,
            ("depth-texels", &[format]) => Self::DepthTexels(vk::Format::from_raw(format.try_into().ok()?)),
            ("occlusion", &[device, pool, query, samples]) => {
                let (device, pool) = (Handle::from_raw(device), Handle::from_raw(pool));
                Self::Occlusion { device, pool, query: query.try_into().ok()?, samples }
            }
            ("captured-buffer" | "captured-memory", &[device, handle, opaque]) => Self::Captured {
                device: Handle::from_raw(device),
                is_memory: word == "captured-memory",
                handle,
                opaque,
            },
            ("available", &[device, pool, first, count]) => {
                let (device, pool) = (Handle::from_raw(device), Handle::from_raw(pool));
                Self::Available { device, pool, first: first.try_into().ok()?, count: count.try_into().ok()? }
            }
            (
                "tiles",
                &[device, image, aspects, width, height, depth, bytes, level, tail_offset, tail_size, tail_stride],
            ) => {
                let [aspects, width, height, depth, tail_level] =
                    [aspects, width, height, depth, level].map(|it| it as u32);
                let (aspects, extent) =
                    (vk::ImageAspectFlags::from_raw(aspects), vk::Extent3D { width, height, depth });
                let tiles = Tiles { aspects, extent, bytes, tail_level, tail_offset, tail_size, tail_stride };
                Self::Tiles { device: Handle::from_raw(device), image: Handle::from_raw(image), tiles }
            }
            _ => return None,
        })
    }

    pub fn note(self) -> Note<'static> {
        let value = match self {
            Self::FramesBegin => "frames-begin".into(),
            Self::FramesEnd => "frames-end".into(),
            Self::Mark => "mark".into(),
            Self::DepthTexels(format) => format!("depth-texels {}", format.as_raw()),
            Self::Occlusion { device, pool, query, samples } => {
                format!("occlusion {} {} {query} {samples}", device.as_raw(), pool.as_raw())
            }
            Self::Captured { device, is_memory, handle, opaque } => {
                format!(
                    "captured-{} {} {handle} {opaque}",
                    if is_memory { "memory" } else { "buffer" },
                    device.as_raw()
                )
            }
            Self::Available { device, pool, first, count } => {
                format!("available {} {} {first} {count}", device.as_raw(), pool.as_raw())
            }
            Self::Tiles { device, image, tiles } => {
                let Tiles { aspects, extent, bytes, tail_level, tail_offset, tail_size, tail_stride } = tiles;
                let shape = format!("{} {} {} {} {bytes}", aspects.as_raw(), extent.width, extent.height, extent.depth);
                let tail = format!("{tail_level} {tail_offset} {tail_size} {tail_stride}");
                format!("tiles {} {} {shape} {tail}", device.as_raw(), image.as_raw())
            }
        };
        setting(CUE, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cue_is_read_as_it_was_written_and_another_setting_is_none() {
        let (device, pool) = (Handle::from_raw(u64::MAX), Handle::from_raw(7));
        let occlusion = Cue::Occlusion { device, pool, query: 3, samples: 1 << 40 };
        let captured = [false, true].map(|is_memory| Cue::Captured { device, is_memory, handle: 5, opaque: u64::MAX });
        for cue in [
            captured[0],
            captured[1],
            Cue::FramesBegin,
            Cue::FramesEnd,
            Cue::Mark,
            Cue::DepthTexels(vk::Format::D16_UNORM),
            occlusion,
            Cue::Available { device, pool, first: 2, count: 5 },
            Cue::Tiles {
                device,
                image: Handle::from_raw(9),
                tiles: Tiles { bytes: 3, tail_size: 4, ..Tiles::default() },
            },
        ] {
            assert_eq!(Cue::of(&cue.note()), Some(cue));
        }
        assert_eq!([setting("tracking", "mark"), setting(CUE, "mark 1")].map(|note| Cue::of(&note)), [None; 2]);
    }
}
