//! Depth values in a buffer, between a recorded format and the wider one that stands in for it.

use ash::vk::Format;
use std::borrow::Cow;

/// How a format's depth aspect lies in a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DepthTexel {
    Unorm16,
    /// In the low bits of four bytes.
    Unorm24,
    Float,
}

impl DepthTexel {
    pub fn of(format: Format) -> Self {
        match format {
            Format::D16_UNORM | Format::D16_UNORM_S8_UINT => Self::Unorm16,
            Format::X8_D24_UNORM_PACK32 | Format::D24_UNORM_S8_UINT => Self::Unorm24,
            _ => Self::Float,
        }
    }

    pub fn bytes(self) -> usize {
        if self == Self::Unorm16 { 2 } else { 4 }
    }

    /// The value that stands for 1.
    fn most(self) -> Option<u32> {
        match self {
            Self::Unorm16 => Some(0xFFFF),
            Self::Unorm24 => Some(0xFF_FFFF),
            Self::Float => None,
        }
    }

    pub fn convert(self, texels: &[u8], to: Self) -> Cow<'_, [u8]> {
        if self == to {
            return texels.into();
        }
        let convert = |texel: &[u8]| {
            let bits = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let depth =
                self.most().map_or(f32::from_bits(bits).into(), |most| f64::from(bits & most) / f64::from(most));
            let bits = to
                .most()
                .map_or((depth as f32).to_bits(), |most| (depth.clamp(0.0, 1.0) * f64::from(most)).round() as u32);
            bits.to_le_bytes().into_iter().take(to.bytes())
        };
        texels.chunks_exact(self.bytes()).flat_map(convert).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{DepthTexel::*, *};

    #[test]
    fn a_depth_comes_back_from_any_wider_format_as_it_was() {
        let values = [0u32, 1, 0x7FFF, 0xFFFE, 0xFFFF, 0x80_0001, 0xFF_FFFE, 0xFF_FFFF];
        for (narrow, wide) in [(Unorm16, Unorm24), (Unorm16, Float), (Unorm24, Float)] {
            let held = values.iter().filter(|&&value| Some(value) <= narrow.most());
            let texels: Vec<_> = held.flat_map(|value| value.to_le_bytes().into_iter().take(narrow.bytes())).collect();
            assert_eq!(wide.convert(&narrow.convert(&texels, wide), narrow), texels);
        }
        assert_eq!(*DepthTexel::of(Format::D24_UNORM_S8_UINT).convert(&[0xFF; 4], Float), 1f32.to_le_bytes());
    }
}
