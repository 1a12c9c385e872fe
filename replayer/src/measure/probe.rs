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
    /// Of the walk through the batch. Pictures are taken before it.
    pub step: u64,
    /// They are also taken after this one, which is that call or a later one of its pass. None at the end of a pass.
    pub last_step: Option<u64>,
    pub targets: Vec<Target>,
}

impl Probe {
    pub fn sides(&self) -> &'static [Side] {
        if self.last_step.is_some() { &[Side::Before, Side::After] } else { &[Side::Before] }
    }

    /// Adds its operations as probe `number` of the script, unless it is in a pass that cannot be split. The
    /// outline lists calls.
    pub fn add_to(&self, script: &mut Script, outline: &Outline, number: u32) -> bool {
        let whole =
            outline.pass_around(self.step).filter(|[begin, _]| !script.ops.contains(&(begin.at, Op::SplitPass)));
        if whole.is_some_and(|pass| !script.split(outline, pass)) {
            return false;
        }
        for (step, &side) in [Some(self.step), self.last_step].into_iter().flatten().zip(self.sides()) {
            [Op::EndPiece, Op::Capture(number, side)]
                .into_iter()
                .for_each(|op| script.add(Position { step, side }, op));
        }
        script.ops.sort_by_key(|&(at, _)| at);
        true
    }
}
