//! Formats and images: what the device can make, wider depth formats, and usages that were only asked for.

use super::{changes::Changes, enabled::Enabled, findings::Findings, support::is_recording_driver};
use crate::{
    gpu::PhysicalDevice,
    survey::{CallPlace, ImageKind, ImageUse, Need, Survey, Tiling, Uses},
};
use ash::vk::{self, Format, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use vklap_format::schema::{Command, EnumId};

/// Each depth format that a device may lack, and those that can hold all its values, the nearest first.
const WIDER: &[(Format, &[Format])] = &[
    (Format::D16_UNORM_S8_UINT, &[Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT]),
    (Format::D24_UNORM_S8_UINT, &[Format::D32_SFLOAT_S8_UINT]),
    (Format::X8_D24_UNORM_PACK32, &[Format::D32_SFLOAT]),
    (Format::D16_UNORM, &[Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT]),
];

/// What a view's format must support for each usage that the view has.
const VIEW_FEATURES: &[(Usage, Features)] = &[
    (Usage::SAMPLED, Features::SAMPLED_IMAGE),
    (Usage::STORAGE, Features::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
];

fn name(format: Format) -> String {
    EnumId::Format
        .info()
        .find(format.as_raw().into())
        .map_or_else(|| format!("format {}", format.as_raw()), |known| known.name.into())
}

pub(super) struct Formats<'a> {
    pub survey: &'a Survey,
    pub gpu: &'a PhysicalDevice<'a>,
    /// With all that the trace's values need.
    pub enabled: &'a Enabled,
    pub is_recording_device: bool,
    pub changes: &'a mut Changes,
    pub findings: &'a mut Findings,
}

impl Formats<'_> {
    /// Checks what is asked of each format, and widens the depth formats that fall short.
    pub fn check(&mut self, uses: &Uses) {
        if self.is_recording_device {
            return;
        }
        self.widen_depth_formats(uses);
        for (need, &place) in &uses.needs {
            match *need {
                Need::Format(format, tiling, features) => self.check_features(format, tiling, features, place),
                Need::DepthBytes(format) => self.check_depth_bytes(format, place),
                _ => {}
            }
        }
    }

    /// The format as it is replayed. None if the device does not know it, and so may not be asked about it.
    fn live(&self, recorded: Format) -> Option<Format> {
        let value = self.changes.value(EnumId::Format, recorded.as_raw().into());
        let known = EnumId::Format.info().find(value)?;
        self.enabled.provides_any(known.providers).then(|| Format::from_raw(value as i32))
    }

    fn features(&self, format: Format, tiling: Tiling) -> Features {
        let Some(format) = self.live(format) else { return Features::empty() };
        let found = self.gpu.format_properties(format);
        match tiling {
            Tiling::Optimal => found.optimal_tiling_features,
            Tiling::Linear => found.linear_tiling_features,
            Tiling::Any => found.optimal_tiling_features | found.linear_tiling_features,
            Tiling::Buffer => found.buffer_features,
        }
    }

    fn check_features(&mut self, format: Format, tiling: Tiling, features: Features, place: CallPlace) {
        let has = self.features(format, tiling);
        let missing = features & !has;
        // Programs get away with asking too much of a format, and so does a replay on the same driver.
        if !missing.is_empty() && (has.is_empty() || !is_recording_driver(self.survey, self.gpu)) {
            self.findings.lack(
                place,
                name(format),
                format!(" for {missing:?}{}", if tiling == Tiling::Linear { ", linear" } else { "" }),
            );
        }
    }

    fn widen_depth_formats(&mut self, uses: &Uses) {
        for &(narrow, wider) in WIDER {
            let of_needs = uses.needs.keys().filter_map(|need| match *need {
                Need::Format(format, Tiling::Optimal, features) if format == narrow => Some(features),
                _ => None,
            });
            let of_images = self.survey.images.keys().filter(|kind| kind.format == narrow).flat_map(|kind| {
                let by_usage = VIEW_FEATURES.iter().filter(|pair| kind.usage.contains(pair.0)).map(|pair| pair.1);
                by_usage.chain(kind.usage.contains(Usage::TRANSFER_DST).then_some(Features::TRANSFER_DST))
            });
            let needed = of_needs.chain(of_images).fold(Features::empty(), |all, features| all | features);
            let serves = |&format: &Format| self.features(format, Tiling::Optimal).contains(needed);
            if let Some(wide) = wider.iter().copied().find(serves).filter(|_| !serves(&narrow)) {
                self.changes.replace(EnumId::Format, narrow.as_raw().into(), wide.as_raw().into());
                let opening = "Replaced by a wider depth format, which can change depth bias and near ties";
                self.findings.note("formats", opening, format!("{} by {}", name(narrow), name(wide)));
            }
        }
    }

    /// Texels in a buffer have the layout of the recorded format.
    fn check_depth_bytes(&mut self, format: Format, place: CallPlace) {
        if self.live(format).is_some_and(|live| live != format) {
            self.findings.lack(place, name(format), " for a copy between depth and a buffer");
        }
    }

    /// What stands in the way of such an image, if anything does.
    fn obstacle(&self, kind: &ImageKind, used: &ImageUse, usage: Usage) -> Option<(Format, String)> {
        let linear = if kind.tiling == vk::ImageTiling::LINEAR { ", linear" } else { "" };
        let flags = if kind.flags.is_empty() { String::new() } else { format!(", {:?}", kind.flags) };
        let dimensions = i64::from(kind.ty.as_raw()) + 1;
        let unsupported = (kind.format, format!(" in a {dimensions}D image for {usage:?}{flags}{linear}"));
        let query = |format| self.gpu.image_format_properties(format, kind.ty, kind.tiling, usage, kind.flags);
        let Some(most) = self.live(kind.format).and_then(query) else {
            return Some(unsupported);
        };
        if !most.sample_counts.contains(kind.samples) {
            return Some((kind.format, format!(" with {} samples", kind.samples.as_raw())));
        }
        let vk::Extent3D { width, height, depth } = most.max_extent;
        let allowed = [width, height, depth, most.max_mip_levels, most.max_array_layers];
        let measures = ["a width", "a height", "a depth", "a mip count", "a layer count"];
        if let Some(index) = (0..allowed.len()).find(|&index| used.largest[index] > allowed[index]) {
            let (measure, needed, allowed) = (measures[index], used.largest[index], allowed[index]);
            return Some((
                kind.format,
                format!(" in a {dimensions}D image with {measure} of {needed}, not {allowed}{linear}"),
            ));
        }
        used.views.iter().filter(|view| view.0 != kind.format).find_map(|&(format, own)| {
            let has = self.features(format, kind.format_tiling());
            let missing = VIEW_FEATURES.iter().find(|pair| (own & usage).contains(pair.0) && !has.contains(pair.1))?;
            Some((format, format!(" in a view for {:?}", missing.0)))
        })
    }

    /// Layers over other APIs bind an image of one texel where the program has bound none, and do not ask whether its
    /// sample count is there. It can only be cleared, so all its samples are alike and another count will do.
    fn adapt_placeholder(&mut self, kind: ImageKind, used: &ImageUse) -> ImageKind {
        let is_placeholder = used.largest[..3] == [1; 3] && (Usage::SAMPLED | Usage::TRANSFER_DST).contains(kind.usage);
        if !is_placeholder || kind.samples == vk::SampleCountFlags::TYPE_1 {
            return kind;
        }
        let counts = (1..=6).map(|power| vk::SampleCountFlags::from_raw(1 << power));
        let mut kinds = std::iter::once(kind.samples).chain(counts).map(|samples| ImageKind { samples, ..kind });
        let adapted = kinds.find(|kind| self.obstacle(kind, used, kind.usage).is_none()).unwrap_or(kind);
        if adapted != kind {
            let format = self.live(kind.format).unwrap_or(kind.format);
            self.changes.image_samples.insert(ImageKind { format, ..kind }, adapted.samples);
            let item = format!("{} for {} in {}", adapted.samples.as_raw(), kind.samples.as_raw(), name(kind.format));
            self.findings.note("formats", "Other sample counts in images of one texel that nothing draws to", item);
        }
        adapted
    }

    /// Checks each kind of image, and leaves out the usages that the device lacks and nothing relies on.
    pub fn check_images(&mut self) {
        // Layers over other APIs ask for every usage that the recording device allowed.
        let attached = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT | Usage::ATTACHMENT_FEEDBACK_LOOP_EXT;
        let mut spare = [Usage::empty(), Usage::STORAGE, attached, Usage::STORAGE | attached];
        if !self.survey.uses.needs.keys().any(|need| matches!(need, Need::Command(command) if is_host_copy(*command))) {
            spare[1..].iter_mut().for_each(|usage| *usage |= Usage::HOST_TRANSFER_EXT);
        }
        for (recorded, used) in &self.survey.images {
            let flags = |id, raw: u32| self.changes.value(id, raw.into()) as u32;
            let kind = ImageKind {
                flags: vk::ImageCreateFlags::from_raw(flags(EnumId::ImageCreateFlagBits, recorded.flags.as_raw())),
                usage: Usage::from_raw(flags(EnumId::ImageUsageFlagBits, recorded.usage.as_raw())),
                ..*recorded
            };
            let kind = self.adapt_placeholder(kind, used);
            // An image that has views keeps some usage that allows them.
            let is_viewable = |usage: &Usage| {
                used.views.is_empty()
                    || usage.intersects(!(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::HOST_TRANSFER_EXT))
            };
            let choices = spare.map(|spare| kind.usage & !(spare & !used.exercised));
            let choices: Vec<_> =
                choices.into_iter().filter(|usage| *usage == kind.usage || is_viewable(usage)).collect();
            match choices.iter().find(|&&usage| self.obstacle(&kind, used, usage).is_none()) {
                Some(&usage) if usage == kind.usage => {}
                Some(&usage) => {
                    let format = self.live(kind.format).unwrap_or(kind.format);
                    self.changes.image_usages.insert(ImageKind { format, ..kind }, usage);
                    let item = format!("{:?} of {}", kind.usage & !usage, name(kind.format));
                    self.findings.note(
                        "formats",
                        "Image usages left out, since the device lacks them and nothing relies on them",
                        item,
                    );
                }
                None if self.is_recording_device => {}
                None => {
                    let least = choices.last().copied().unwrap_or(kind.usage);
                    if let Some((format, detail)) = self.obstacle(&kind, used, least) {
                        self.findings.lack(used.site, name(format), detail);
                    }
                }
            }
        }
    }
}

fn is_host_copy(command: Command) -> bool {
    use Command::*;
    matches!(command, CopyMemoryToImage | CopyImageToImage | CopyImageToMemory | TransitionImageLayout)
}
