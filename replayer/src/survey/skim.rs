//! The commands that make up most of a large trace say nothing of what it needs. Their length is checked in place.

use vklap_format::schema::{Command, Len, Step};

const SKIMMED: &[Command] = &[
    Command::CmdDraw,
    Command::CmdDrawIndexed,
    Command::CmdPushConstants,
    Command::CmdSetScissor,
    Command::CmdSetStencilReference,
    Command::CmdBindDescriptorSets,
    Command::CmdBindVertexBuffers,
];

/// A command's form in a file: plain fields, then flat arrays whose counts are among them.
pub struct Skim {
    command: Command,
    plain: usize,
    /// Where each array's count is, and the size of an element.
    arrays: Vec<(usize, usize)>,
}

impl Skim {
    pub fn of(command: Command) -> Option<Self> {
        SKIMMED.contains(&command).then_some(())?;
        let (mut skim, mut runs) = (Self { command, plain: 0, arrays: Vec::new() }, Vec::new());
        for step in command.info().args.info().steps {
            match *step {
                Step::Bytes { offset, len } => {
                    runs.push((offset..offset + len, skim.plain));
                    skim.plain += usize::from(len);
                }
                Step::Pointer(pointer) if pointer.flat => {
                    let Len::Field { offset, wide: false, divisor: 1 } = pointer.len else { return None };
                    let (run, start) = runs.iter().find(|run| run.0.contains(&offset))?;
                    skim.arrays.push((start + usize::from(offset - run.start), pointer.size.into()));
                }
                _ => return None,
            }
        }
        Some(skim)
    }

    /// True when the call is well-formed and needs no closer look.
    #[inline]
    pub fn passes(&self, payload: &[u8]) -> bool {
        /// Longer calls go to the decoder, which knows the limits on lengths.
        const SHORT: usize = 4096;
        let mut end = self.plain;
        for (index, &(count, size)) in self.arrays.iter().enumerate() {
            let Some(&present) = payload.get(end) else { return false };
            end += 1;
            if present == 0 {
                continue;
            }
            let count = u32::from_le_bytes(*payload[count..].first_chunk().expect("counts are plain fields"));
            let Some(bytes) = payload.get(end..end + count as usize * size) else { return false };
            end += bytes.len();
            let matters = match (self.command, index) {
                // No device asks for more than 256-byte alignment of dynamic offsets.
                (Command::CmdBindDescriptorSets, 1) => bytes.iter().step_by(4).any(|&lowest| lowest != 0),
                (Command::CmdBindVertexBuffers, 0) => bytes.chunks(8).any(|buffer| buffer == [0; 8]),
                _ => false,
            };
            if matters {
                return false;
            }
        }
        end == payload.len() && end <= SHORT
    }
}
