//! Small pictures of a target, and of the pixels that some draws changed in it.

use super::{
    picture::{Colour, Picture, encode_png},
    visible::{Exposure, MARK, dimmed},
};
use ash::vk;

/// The most width and height.
const LARGEST: [u32; 2] = [320, 240];
/// Of a channel. Fewer than all 256 make a smaller file.
const LEVELS: f32 = 31.0;

/// A picture with nothing this bright is brightened up to it, by at most that factor.
const DARK: f32 = 0.6;
const MOST_GAIN: f32 = 16.0;

/// Its pixels are read from a few texels each, so a large target takes no longer than a small one.
pub struct Miniature {
    /// The target's.
    pub size: [u32; 2],
    own: [u32; 2],
    /// The samples along each side of a pixel.
    fineness: u32,
    samples: Vec<Colour>,
    /// Which of them changed. Empty for a whole target.
    marked: Vec<bool>,
}

/// Whether each texel differs in any of the pairs, which have one size.
fn changed(pairs: &[[&Picture; 2]]) -> Vec<bool> {
    let mut changed = Vec::new();
    for [before, after] in pairs {
        let (texel, width) = (after.format.block_bytes as usize, after.width as usize);
        let used = if after.format.format == vk::Format::X8_D24_UNORM_PACK32 { 3 } else { texel };
        changed.resize(width * after.height as usize, false);
        let rows = before.bytes.chunks(texel * width).zip(after.bytes.chunks(texel * width));
        for (row, (old, new)) in changed.chunks_mut(width).zip(rows).filter(|(_, (old, new))| old != new) {
            let both = old.chunks(texel).zip(new.chunks(texel));
            row.iter_mut().zip(both).for_each(|(is_changed, (old, new))| *is_changed |= old[..used] != new[..used]);
        }
    }
    changed
}

impl Miniature {
    fn grid(&self) -> [usize; 2] {
        self.own.map(|side| (side * self.fineness) as usize)
    }

    /// A texel that has `changed` is sampled before any other, so that no small draw is lost.
    fn new(picture: &Picture, changed: &[bool]) -> Self {
        let size = [picture.width, picture.height];
        let scale = (0..2).map(|axis| f64::from(size[axis]) / f64::from(LARGEST[axis])).fold(1.0, f64::max);
        let own = size.map(|side| ((f64::from(side) / scale).round() as u32).max(1));
        let fineness = if (0..2).all(|axis| size[axis] >= 2 * own[axis]) { 2 } else { 1 };
        let mut small = Self { size, own, fineness, samples: Vec::new(), marked: Vec::new() };
        let ([width, height], [columns, rows]) = (size.map(|side| side as usize), small.grid());
        let centre = |at: usize| {
            (2 * (at / columns) + 1) * height / (2 * rows) * width + (2 * (at % columns) + 1) * width / (2 * columns)
        };
        let mut places = Vec::from_iter((0..columns * rows).map(centre));
        for at in (0..changed.len()).filter(|&at| changed[at]) {
            let place = &mut places[at / width * rows / height * columns + at % width * columns / width];
            *place = if changed[*place] { *place } else { at };
        }
        let texel = picture.format.block_bytes as usize;
        let bytes = places.iter().flat_map(|place| &picture.bytes[place * texel..][..texel]).copied().collect();
        let picked = Picture { format: picture.format, width: columns as u32, height: rows as u32, bytes };
        small.samples = Exposure::of(&[&picked]).show(&picked).collect();
        let brightest = small.samples.iter().flat_map(|colour| &colour[..3]).fold(0.0, |most, &it| it.max(most));
        let gain = (DARK / brightest).clamp(1.0, MOST_GAIN);
        small.samples.iter_mut().flatten().for_each(|channel| *channel *= gain);
        small.marked = places.iter().filter_map(|&place| changed.get(place).copied()).collect();
        small
    }

    pub fn of(picture: &Picture) -> Self {
        Self::new(picture, &[])
    }

    /// What changed between the two of any pair, in the colours of the first pair that changed, with the rest of that or
    /// of `behind` in grey. Also returns that pair's index, and how many pixels changed.
    pub fn of_change(pairs: &[[&Picture; 2]], behind: Option<&Self>) -> Option<(Self, usize, u64)> {
        let shown = pairs.iter().position(|[before, after]| before.bytes != after.bytes).unwrap_or(0);
        let [_, after] = pairs.get(shown)?;
        let alike = pairs.iter().filter(|[_, it]| (it.width, it.height) == (after.width, after.height));
        let changed = changed(&Vec::from_iter(alike.copied()));
        let mut small = Self::new(after, &changed);
        let behind = behind.filter(|behind| behind.size == small.size);
        for (at, sample) in small.samples.iter_mut().enumerate().filter(|&(at, _)| !small.marked[at]) {
            *sample = dimmed(behind.map_or(*sample, |behind| behind.samples[at]));
        }
        Some((small, shown, changed.iter().filter(|&&is_changed| is_changed).count() as u64))
    }

    /// What changed has an outline: around it, or else along the picture's edge.
    fn pixels(&self) -> Vec<Colour> {
        let ([width, height], fineness) = (self.own.map(|side| side as usize), self.fineness as usize);
        let samples = |at: usize| {
            let first = (at / width * width * fineness + at % width) * fineness;
            (0..fineness * fineness).map(move |part| first + part / fineness * width * fineness + part % fineness)
        };
        let is_marked = |at| samples(at).any(|sample| self.marked.get(sample) == Some(&true));
        let marked = Vec::from_iter((0..width * height).map(is_marked));
        let pixel = |at: usize| {
            let (x, y) = (at % width, at / width);
            let beside = [
                (x > 0).then(|| at - 1),
                (x + 1 < width).then(|| at + 1),
                (y > 0).then(|| at - width),
                (y + 1 < height).then(|| at + width),
            ];
            if beside.iter().any(|other| other.map_or(marked[at], |other| marked[other] && !marked[at])) {
                return MARK;
            }
            let mean = |channel| {
                samples(at).map(|sample| self.samples[sample][channel]).sum::<f32>() / (fineness * fineness) as f32
            };
            std::array::from_fn(|channel| (mean(channel) * LEVELS).round() / LEVELS)
        };
        (0..width * height).map(pixel).collect()
    }

    pub fn png(&self) -> Vec<u8> {
        let mut png = Vec::new();
        encode_png(&mut png, self.own, png::Compression::Balanced, self.pixels().into_iter())
            .expect("the picture has the size that it states");
        png
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vklap_format::schema::FormatInfo;

    fn filled(format: vk::Format, [width, height]: [u32; 2], texel: impl Fn(u32, u32) -> [u8; 4]) -> Picture {
        let bytes = (0..width * height).flat_map(|at| texel(at % width, at / width)).collect();
        Picture { format: FormatInfo::of(format).unwrap(), width, height, bytes }
    }

    #[test]
    fn a_miniature_keeps_its_proportions_and_is_never_enlarged() {
        let own = |size| Miniature::of(&filled(vk::Format::R8G8B8A8_UNORM, size, |_, _| [0; 4])).own;
        assert_eq!(
            [[1280, 720], [512, 512], [64, 32], [4096, 1]].map(own),
            [[320, 180], [240, 240], [64, 32], [320, 1]]
        );
    }

    #[test]
    fn only_a_dark_picture_is_brightened() {
        let shown = |level| {
            let picture = filled(vk::Format::R8G8B8A8_UNORM, [1, 1], |_, _| [level, 0, 0, 255]);
            (Miniature::of(&picture).samples[0][0] * 255.0).round() as u8
        };
        assert_eq!([0, 2, 40, 200].map(shown), [0, 32, 153, 200]);
    }

    #[test]
    fn one_changed_texel_of_a_large_target_is_outlined_where_it_is() {
        let colour = |red| {
            filled(vk::Format::R8G8B8A8_UNORM, [1280, 720], move |x, y| {
                [red * u8::from([x, y] == [1000, 100]), 0, 0, 0]
            })
        };
        let depth = |padding| filled(vk::Format::X8_D24_UNORM_PACK32, [1280, 720], move |_, _| [1, 2, 3, padding]);
        let pairs = [[colour(0), colour(255)], [depth(0), depth(9)]];
        let (small, shown, changed) = Miniature::of_change(&pairs.each_ref().map(|it| it.each_ref()), None).unwrap();
        let outline = (0..).zip(small.pixels()).filter(|(_, pixel)| *pixel == MARK).map(|(at, _)| [at % 320, at / 320]);
        assert_eq!((shown, changed), (0, 1));
        assert_eq!(Vec::from_iter(outline), [[250, 24], [249, 25], [251, 25], [250, 26]]);
    }
}
