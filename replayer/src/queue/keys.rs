//! The program's queues.

use crate::survey::Survey;
use ash::vk;

/// In one family.
const MOST_QUEUES: u32 = 256;

/// A queue in the trace's own terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueKey {
    pub device: vk::Device,
    pub family: u32,
    pub index: u32,
}

impl QueueKey {
    /// The queues that the program created, each with a name like `compute 0`. Their order gives their ids.
    pub fn all(survey: &Survey) -> Vec<(Self, String)> {
        let (mut all, mut counts) = (Vec::new(), [0; 3]);
        for (&(device, family), used) in &survey.families {
            let kind = [vk::QueueFlags::GRAPHICS, vk::QueueFlags::COMPUTE]
                .iter()
                .take_while(|&&flag| !used.flags.contains(flag))
                .count();
            for index in 0..used.queues.min(MOST_QUEUES) {
                all.push((
                    Self { device, family, index },
                    format!("{} {}", ["graphics", "compute", "transfer"][kind], counts[kind]),
                ));
                counts[kind] += 1;
            }
        }
        all
    }
}
