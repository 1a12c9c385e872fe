//! Fragment shaders with a part of their work taken out.
//!
//! - `plain`: one that only writes constants.
//! - `textures`: one that reads a single texel of each texture. `steering`: the reads that it must leave alone.

mod plain;
mod steering;
#[cfg(test)]
mod tests;
mod textures;

pub use plain::plain;
pub use textures::one_texel;

/// A module, and how many of the places that it should have changed it left as they were.
pub struct Cheaper {
    pub words: Vec<u32>,
    pub left_alone: usize,
}
