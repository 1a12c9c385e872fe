//! Texels as colours: how far two images differ, and PNG files.

use crate::error::Error;
use ash::vk;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};
use vklap_format::{
    container::{Contents, check_replaceable},
    os::Staged,
    schema::FormatInfo,
};

/// Across devices a pixel differs when a channel is further off than this part of its range.
const CHANNEL_TOLERANCE: f32 = 8.0 / 255.0;
/// This share of pixels may differ, since devices rasterise edges and pick mipmap levels in their own ways.
const PIXEL_TOLERANCE: f64 = 0.01;

pub type Colour = [f32; 4];

pub struct Picture {
    pub format: &'static FormatInfo,
    pub width: u32,
    pub height: u32,
    pub bytes: Vec<u8>,
}

/// A float with a five-bit exponent: 16 bits with a sign, or 11 or 10 without.
fn small_float(value: u32, bits: u8) -> f32 {
    let fraction_bits = u32::from(bits.min(15)) - 5;
    let (fraction, exponent) =
        ((value & ((1 << fraction_bits) - 1)) as f32 / (1 << fraction_bits) as f32, value >> fraction_bits & 31);
    let size =
        if exponent == 0 { fraction * 2f32.powi(-14) } else { (1.0 + fraction) * 2f32.powi(exponent as i32 - 15) };
    if value >> 15 == 1 { -size } else { size }
}

fn colour(format: &FormatInfo, texel: &[u8]) -> Colour {
    let mut word = [0; 16];
    word[..texel.len().min(16)].copy_from_slice(&texel[..texel.len().min(16)]);
    let (word, mut colour, mut used) = (u128::from_le_bytes(word), [0.0, 0.0, 0.0, 1.0], 0);
    for component in format.components.iter().filter(|component| (1..=32).contains(&component.bits)) {
        let (bits, most) = (u32::from(component.bits), u32::MAX >> (32 - component.bits));
        // The padding of a depth is above it, and that of a colour below.
        let shift = if format.packed && component.name != 'D' {
            (format.block_bytes * 8).saturating_sub(used + bits)
        } else {
            used
        };
        let value = word.checked_shr(shift).unwrap_or(0) as u32 & most;
        used += bits;
        colour["RGBA".find(component.name).unwrap_or(0)] = match (component.numeric, component.bits) {
            ("SFLOAT", 32) => f32::from_bits(value),
            ("SFLOAT" | "UFLOAT", 10..=16) => small_float(value, component.bits),
            ("SNORM", _) => ((value << (32 - bits)) as i32 >> (32 - bits)) as f32 / (most / 2).max(1) as f32,
            _ => value as f32 / most as f32,
        };
    }
    colour
}

pub fn colours(format: &'static FormatInfo, bytes: &[u8]) -> impl Iterator<Item = Colour> {
    bytes.chunks_exact(format.block_bytes as usize).map(|texel| colour(format, texel))
}

/// The largest difference of a channel, as a part of its range or, past 1, of its value.
pub fn distance(a: Colour, b: Colour) -> f32 {
    let channel =
        |(a, b): (f32, f32)| if a.to_bits() == b.to_bits() { 0.0 } else { ((a - b).abs() / a.abs().max(1.0)).min(1.0) };
    a.into_iter().zip(b).map(channel).fold(0.0, f32::max)
}

#[derive(Default)]
pub struct Tolerance {
    pixels: u64,
    unequal: u64,
    too_far: u64,
}

impl Tolerance {
    fn of(format: &'static FormatInfo, wanted: &[u8], found: &[u8]) -> Self {
        let mut tally =
            Self { too_far: if wanted.len() == found.len() { 0 } else { u32::MAX.into() }, ..Self::default() };
        for distance in colours(format, wanted).zip(colours(format, found)).map(|(a, b)| distance(a, b)) {
            tally.pixels += 1;
            tally.unequal += u64::from(distance > 0.0);
            tally.too_far += u64::from(distance > CHANNEL_TOLERANCE * 1.001);
        }
        tally
    }

    pub fn of_pictures(wanted: &Picture, found: &Picture) -> Self {
        Self::of(wanted.format, &wanted.bytes, &found.bytes)
    }

    /// For texels at `offset` of an allocation. The planes of a video format are taken as runs of its first plane's.
    pub fn of_texels(format: vk::Format, offset: u64, wanted: &[u8], found: &[u8]) -> Self {
        let plane = FormatInfo::of(format)
            .and_then(|info| FormatInfo::of(info.planes.first().map_or(format, |plane| plane.format)));
        let Some(format) = plane.filter(|info| !info.compressed) else {
            return Self { too_far: (wanted != found).into(), ..Self::default() };
        };
        let skip = (offset.next_multiple_of(format.block_bytes.into()) - offset).min(wanted.len() as u64) as usize;
        Self::of(format, &wanted[skip..], &found[skip..])
    }

    pub fn is_met(&self) -> bool {
        self.too_far as f64 <= self.pixels as f64 * PIXEL_TOLERANCE
    }

    pub fn describe(&self, across_devices: bool) -> String {
        let Self { pixels, unequal, too_far } = self;
        match across_devices {
            true => format!("{too_far} of {pixels} pixels differ by more than 8/255, and another device is allowed 1%"),
            false => format!("{unequal} of {pixels} pixels differ"),
        }
    }
}

pub fn encode_png(
    out: impl Write,
    [width, height]: [u32; 2],
    compression: png::Compression,
    pixels: impl Iterator<Item = Colour>,
) -> io::Result<()> {
    let bytes: Vec<u8> =
        pixels.flat_map(|[r, g, b, _]| [r, g, b].map(|channel| (channel * 255.0).round() as u8)).collect();
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

pub fn write_png(path: &Path, width: u32, height: u32, pixels: impl Iterator<Item = Colour>) -> Result<(), Error> {
    let fill = |file: &mut BufWriter<File>| encode_png(file, [width, height], png::Compression::Fast, pixels);
    let written = check_replaceable(path, Contents::Picture).and_then(|()| Staged::write(path, fill));
    written.map_err(|error| Error::unwritable(path, error))
}

impl Picture {
    /// Without alpha, as a window shows it.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        write_png(path, self.width, self.height, colours(self.format, &self.bytes))
    }

    /// Three panels: this picture, `found`, and their difference, yellow within the tolerance and red beyond it.
    pub fn save_difference(&self, found: &Self, path: &Path) -> Result<(), Error> {
        let found: Vec<_> = colours(found.format, &found.bytes).collect();
        let wanted: Vec<_> =
            colours(self.format, &self.bytes).chain(std::iter::repeat([0.0; 4])).take(found.len()).collect();
        let mark = |(&a, &b): (&Colour, &Colour)| match distance(a, b) {
            0.0 => a.map(|channel| channel / 4.0),
            ..=CHANNEL_TOLERANCE => [0.6, 0.6, 0.0, 1.0],
            _ => [1.0, 0.0, 0.0, 1.0],
        };
        let rows = wanted.chunks(self.width as usize).zip(found.chunks(self.width as usize));
        write_png(
            path,
            3 * self.width,
            self.height,
            rows.flat_map(|(a, b)| a.iter().chain(b).copied().chain(a.iter().zip(b).map(mark))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swapchain_formats_are_read_in_their_own_order() {
        let read = |format, texel: &[u8]| colour(FormatInfo::of(format).unwrap(), texel);
        assert_eq!(read(vk::Format::B8G8R8A8_UNORM, &[255, 0, 51, 0]), [0.2, 0.0, 1.0, 0.0]);
        assert_eq!(read(vk::Format::A2B10G10R10_UNORM_PACK32, &0xC000_03FFu32.to_le_bytes()), [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(read(vk::Format::R16G16B16A16_SFLOAT, &[0, 0x3C, 0, 0x38, 0, 0xC0, 0, 0]), [1.0, 0.5, -2.0, 0.0]);
    }

    #[test]
    fn rounding_and_a_few_edge_pixels_pass_and_more_does_not() {
        let with_wrong = |count: usize| {
            let found: Vec<u8> = (0..1000).map(|index| if index < count { 200 } else { 108 }).collect();
            Tolerance::of_texels(vk::Format::R8_UNORM, 0, &[100; 1000], &found).is_met()
        };
        assert!(with_wrong(0) && with_wrong(10) && !with_wrong(11));
    }
}
