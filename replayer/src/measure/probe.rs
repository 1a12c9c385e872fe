//! Where in a batch pictures are taken, and the script that makes room for that.

use super::{
    outline::{Outline, Position, Side},
    script::{Op, Script},
};
use serde::{Deserialize, Serialize};
use vklap_format::CallNumber;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BatchId {
    pub submit: CallNumber,
    /// Among that call's batches that have command buffers.
    pub index: usize,
}

/// One level and layer of an image, by its recorded handle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    /// Safe in a file's name.
    pub name: String,
    pub image: u64,
    pub level: u32,
    pub layer: u32,
    /// The `VkFormat` that it is viewed in, and its `VkImageLayout` at the probe.
    pub format: i32,
    pub layout: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub batch: BatchId,
    /// Of the walk through the batch.
    pub step: u64,
    /// Pictures are taken before that step, and after it too if it is a call and not the end of a pass.
    pub is_call: bool,
    pub targets: Vec<Target>,
}

impl Probe {
    pub fn sides(&self) -> &'static [Side] {
        if self.is_call { &[Side::Before, Side::After] } else { &[Side::Before] }
    }

    /// Adds its operations as probe `number` of the script, unless it is in a pass that cannot be split. The
    /// outline lists calls.
    pub fn add_to(&self, script: &mut Script, outline: &Outline, number: u32) -> bool {
        if outline.pass_around(self.step).is_some_and(|pass| !script.split(outline, pass)) {
            return false;
        }
        for &side in self.sides() {
            [Op::EndPiece, Op::Capture(number, side)]
                .into_iter()
                .for_each(|op| script.add(Position { step: self.step, side }, op));
        }
        script.ops.sort_by_key(|&(at, _)| at);
        true
    }
}
