//! Sees what a replay gives the driver, by recording the replay itself.
//!
//! ```text
//! observed_replay(&lab, "--timing call").succeeds();
//! let submits = driver_calls(&lab).iter().filter(|call| call.command == "vkQueueSubmit").count();
//! ```

use crate::harness::{Lab, Run, VKLAP};
use serde::Deserialize;
use serde_json::Value;
use std::{collections::HashMap, fs};

/// A line of `vklap dump --json`.
#[derive(Clone, Debug, Deserialize)]
pub struct Call {
    pub command: String,
    /// Null unless it is a `vkCmd*` call.
    #[serde(default)]
    pub command_buffer: Value,
    pub args: Value,
    #[serde(default)]
    pub result: Value,
}

/// A replay of `t.vklap` to `t.laps`, which is recorded to `replay.vklap`. It takes no thumbnails, since times choose
/// those, and so their commands differ from run to run.
pub fn observed_replay<'a>(lab: &'a Lab, options: &str) -> Run<'a> {
    // A replay kills its worker at the end, and `record` keeps an older trace in place of one that was cut short.
    let earlier = lab.path("replay.vklap");
    if earlier.exists() {
        fs::remove_file(earlier).unwrap();
    }
    let replay = format!("replay t.vklap -o t.laps --no-pictures {options}");
    lab.vklap("record -o replay.vklap --").args([VKLAP]).args(replay.split_whitespace())
}

/// The calls of the last observed replay.
pub fn driver_calls(lab: &Lab) -> Vec<Call> {
    let dump = lab.vklap("dump replay.vklap --json").succeeds().stdout;
    let lines = dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line.get("args").is_some()).map(|line| Call::deserialize(line).unwrap()).collect()
}

/// The `vkCmd*` calls of each fill of a command buffer, in the order that the fills ended.
pub fn fills(calls: &[Call]) -> Vec<Vec<&Call>> {
    let (mut open, mut ended) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for call in calls {
        if call.command == "vkEndCommandBuffer" {
            ended.push(open.remove(&call.args["commandBuffer"]).unwrap_or_default());
        } else if !call.command_buffer.is_null() {
            open.entry(&call.command_buffer).or_default().push(call);
        }
    }
    ended
}
