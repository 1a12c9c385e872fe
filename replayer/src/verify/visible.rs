//! Pictures of any target that people can read, and where two of them differ.

use super::picture::{Colour, Picture, colours, distance, write_png};
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// This share of the values, at each end, may lie outside the range that is shown.
const OUTLIERS: f64 = 0.005;
pub(super) const MARK: Colour = [1.0, 0.0, 1.0, 1.0];

/// How values become brightness.
#[derive(Clone, Copy)]
pub struct Exposure {
    range: [f32; 2],
    is_grey: bool,
    /// The values are amounts of light.
    is_linear: bool,
}

/// The pixels in which two pictures differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    pub width: u32,
    pub height: u32,
    pub changed_pixels: u64,
    /// The rectangle around them: x, y, width and height.
    pub area: Option<[u32; 4]>,
    /// The most that a channel changed, as a part of its range.
    pub largest: f64,
}

/// What lies around the marked pixels.
pub(super) fn dimmed([r, g, b, _]: Colour) -> Colour {
    [0.1 + 0.15 * (r + g + b); 4]
}

impl Exposure {
    /// Depths, integers and light beyond 1 are stretched over what `pictures` hold. They have one format.
    pub fn of(pictures: &[&Picture]) -> Self {
        let (format, first) = (pictures[0].format, &pictures[0].format.components[0]);
        let (is_depth, is_grey) = (first.name == 'D', format.components.len() == 1);
        let plain = Self { range: [0.0, 1.0], is_grey, is_linear: !is_depth && first.numeric.ends_with("FLOAT") };
        if !is_depth && matches!(first.numeric, "UNORM" | "SRGB") {
            return plain;
        }
        let all = pictures.iter().flat_map(|picture| colours(format, &picture.bytes));
        let channels = all.flat_map(|colour| colour.into_iter().take(format.components.len().min(3)));
        // Where nothing was drawn, a depth is at one end of its range.
        let mut values: Vec<_> =
            channels.filter(|&it| it.is_finite() && !(is_depth && (it == 0.0 || it == 1.0))).collect();
        let Some(last) = values.len().checked_sub(1) else { return plain };
        let [low, high] = [OUTLIERS, 1.0 - OUTLIERS]
            .map(|share| *values.select_nth_unstable_by((last as f64 * share).round() as usize, f32::total_cmp).1);
        let range = match (is_depth, plain.is_linear) {
            // What was drawn must differ from what was not.
            (true, _) if high > low => [low - (high - low) / 8.0, high + (high - low) / 8.0],
            (true, _) => plain.range,
            (_, true) => [low.min(0.0), high.max(1.0)],
            _ => [low.min(0.0), high.max(f32::MIN_POSITIVE)],
        };
        Self { range, ..plain }
    }

    pub(super) fn show(self, picture: &Picture) -> impl Iterator<Item = Colour> {
        let [low, high] = self.range;
        let level = move |value: f32| ((value - low) / (high - low)).clamp(0.0, 1.0);
        let bright = move |value| if self.is_linear { level(value).powf(1.0 / 2.2) } else { level(value) };
        colours(picture.format, &picture.bytes).map(move |it| if self.is_grey { [it[0]; 4] } else { it }.map(bright))
    }

    pub fn save(self, picture: &Picture, path: &Path) -> Result<(), Error> {
        write_png(path, picture.width, picture.height, self.show(picture))
    }

    /// With the `changed` pixels tinted, and the rest dark and grey.
    pub fn save_marked(self, picture: &Picture, changed: &[bool], path: &Path) -> Result<(), Error> {
        let mark = |([r, g, b, _], &is_changed): (Colour, &bool)| match is_changed {
            true => std::array::from_fn(|at| 0.45 * [r, g, b, 1.0][at] + 0.55 * MARK[at]),
            false => dimmed([r, g, b, 1.0]),
        };
        write_png(path, picture.width, picture.height, self.show(picture).zip(changed).map(mark))
    }
}

impl Difference {
    /// Between the two of each pair, which all have one size. Also says of each pixel whether it changed in any.
    pub(crate) fn of<'a>(pairs: impl IntoIterator<Item = [&'a Picture; 2]>) -> (Self, Vec<bool>) {
        let (mut difference, mut changed) = (Self::default(), Vec::new());
        for [one, other] in pairs {
            (difference.width, difference.height) = (one.width, one.height);
            changed.resize(one.width as usize * one.height as usize, false);
            let both = colours(one.format, &one.bytes).zip(colours(other.format, &other.bytes));
            // A wide integer can change by less than a float shows.
            let texels = |picture: &'a Picture| picture.bytes.chunks_exact(picture.format.block_bytes as usize);
            let is_integer = one.format.components[0].numeric.ends_with("INT");
            for ((is_changed, (a, b)), (old, new)) in changed.iter_mut().zip(both).zip(texels(one).zip(texels(other))) {
                *is_changed |= distance(a, b) > 0.0 || (is_integer && old != new);
                difference.largest = difference.largest.max(distance(a, b).into());
            }
        }
        let width = difference.width;
        let places =
            || (0u32..).zip(&changed).filter(|(_, is_changed)| **is_changed).map(|(at, _)| [at % width, at / width]);
        let ends = |axis: usize| places().map(|it| it[axis]).min().zip(places().map(|it| it[axis]).max());
        difference.area =
            ends(0).zip(ends(1)).map(|((left, right), (top, bottom))| [left, top, right - left + 1, bottom - top + 1]);
        difference.changed_pixels = places().count() as u64;
        (difference, changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Format;
    use vklap_format::schema::FormatInfo;

    fn row(format: Format, words: &[u32]) -> Picture {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Picture { format: FormatInfo::of(format).unwrap(), width: words.len() as u32, height: 1, bytes }
    }

    fn levels(picture: &Picture) -> Vec<u8> {
        Exposure::of(&[picture]).show(picture).map(|colour| (colour[1] * 100.0).round() as u8).collect()
    }

    #[test]
    fn close_depths_bright_light_and_small_integers_are_told_apart() {
        assert_eq!(levels(&row(Format::D32_SFLOAT, &[1.0f32, 0.98, 0.99].map(f32::to_bits))), [100, 10, 90]);
        assert_eq!(levels(&row(Format::X8_D24_UNORM_PACK32, &[0xAB_FFFFFF, 0x01_100000, 0x00_200000])), [100, 10, 90]);
        assert_eq!(levels(&row(Format::R32_SFLOAT, &[0.0f32, 25.0, 100.0].map(f32::to_bits))), [0, 53, 100]);
        assert_eq!(levels(&row(Format::R32_UINT, &[0, 1, 4])), [0, 25, 100]);
    }

    #[test]
    fn a_pixel_has_changed_if_it_has_in_any_target_and_not_for_its_padding() {
        let depths = [[0, 5, 0, 0, 0], [0xFF << 24, 6, 0, 0, 0]].map(|words| row(Format::X8_D24_UNORM_PACK32, &words));
        let ids = [[0, 0, 0, 1 << 31, 0], [0, 0, 0, 1 << 31 | 1, 0]].map(|words| row(Format::R32_UINT, &words));
        let (difference, changed) = Difference::of([depths.each_ref(), ids.each_ref()]);
        assert_eq!(changed, [false, true, false, true, false]);
        assert_eq!((difference.changed_pixels, difference.area), (2, Some([1, 0, 3, 1])));
    }
}
