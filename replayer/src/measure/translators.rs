//! Tells the labels of a layer that translates another API from those of the program above it.
//!
//! DXVK begins and ends its own regions in the midst of the program's, and gives each kind of them a fixed colour.

use crate::gpu::Application;

/// Of the region around each of DXVK's main command buffers.
const DXVK_WRAPPER: u32 = 0xdcc0a2;
/// Of its other regions, in versions 2.6 to 3.1: passes, transfers, other command buffers, presenting and its overlay.
const DXVK_DETAILS: [u32; 16] = [
    0xf0e6dc, 0xf0dcf0, 0xdceff0, 0x9bded9, 0xf0dcdc, 0xe6f0dc, 0xe6dcf0, 0x59eaff, 0xc0a2f0, 0xc0dca2, 0xd0e6b8,
    0xc0a2dc, 0xd0b8e6, 0xdcc0f0, 0xc6c0dc, 0xf0c0dc,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Program,
    /// A translator, which says how it does what the program asked for.
    Detail,
    /// A translator, around everything.
    Wrapper,
}

pub fn author(application: &Application, text: &str, [red, green, blue, alpha]: [f32; 4]) -> Author {
    let colour = u32::from_be_bytes([0.0, red, green, blue].map(|part| (part * 255.0).round() as u8));
    match colour {
        _ if !application.has_engine(c"DXVK") => Author::Program,
        DXVK_WRAPPER if alpha == 1.0 => Author::Wrapper,
        _ if alpha == 1.0 && DXVK_DETAILS.contains(&colour) => Author::Detail,
        // Around the draws that it would have made as one.
        0 if text.starts_with("vkCmdDrawMulti") => Author::Wrapper,
        _ => Author::Program,
    }
}
