//! Counts what a trace holds, without decoding any arguments.

use super::{CallHeader, Cue, Excerpt, Note, PhysicalDevice, Record, Trace};
use crate::{FrameNumber, Malformed, ReadError, schema::Spelling};

/// What ends a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// Presents and frame boundaries.
    Marks,
    /// Each queue submission, in a trace without marks.
    Submissions,
}

/// Follows the frames of a trace whose census is known. What comes after the last frame's end belongs to it, unless a
/// [`Cue`] says otherwise.
#[derive(Clone, Copy, Debug)]
pub struct FrameCounter {
    rule: FrameRule,
    frames: u32,
    ended: u32,
    passed: u64,
    framed: Framed,
}

/// The calls that belong to frames, counted without those in blocks.
#[derive(Clone, Copy, Debug)]
struct Framed {
    first: u64,
    end: u64,
}

impl FrameCounter {
    fn is_in_frames(&self) -> bool {
        (self.framed.first..self.framed.end).contains(&self.passed)
    }

    /// The frame of the next call. In the set-up of a trimmed trace that is [`FrameNumber::NONE`].
    pub fn current(&self) -> FrameNumber {
        if self.is_in_frames() { FrameNumber((self.ended + 1).min(self.frames).max(1)) } else { FrameNumber::NONE }
    }

    /// How many frames have ended.
    pub fn ended(&self) -> u32 {
        self.ended
    }

    /// Moves past a call.
    pub fn pass(&mut self, call: &CallHeader) {
        let is_end = match self.rule {
            FrameRule::Marks => call.ends_frame,
            FrameRule::Submissions => call.spelling.command().is_submit(),
        };
        self.ended += u32::from(is_end && self.is_in_frames());
        self.passed += 1;
    }
}

#[derive(Clone, Debug)]
pub struct Census {
    /// By [`Spelling::index`].
    calls: Vec<u64>,
    marks: u32,
    submissions: u32,
    passed: u64,
    framed: Framed,
    pub written_bytes: u64,
    /// How many outputs `--digests` stored.
    pub expected: u64,
    pub devices: Vec<PhysicalDevice>,
    pub hidden: Vec<String>,
    pub warnings: Vec<String>,
    pub settings: Vec<(String, String)>,
}

impl Default for Census {
    fn default() -> Self {
        Self {
            calls: vec![0; Spelling::COUNT],
            marks: 0,
            submissions: 0,
            passed: 0,
            framed: Framed { first: 0, end: u64::MAX },
            written_bytes: 0,
            expected: 0,
            devices: Vec::new(),
            hidden: Vec::new(),
            warnings: Vec::new(),
            settings: Vec::new(),
        }
    }
}

fn add_new<T: PartialEq + Clone>(list: &mut Vec<T>, item: &T) {
    if !list.contains(item) {
        list.push(item.clone());
    }
}

impl Census {
    /// Reads the whole trace, and so checks every checksum.
    pub fn take(trace: &Trace) -> Result<Self, ReadError> {
        let (mut census, mut records) = (Self::default(), trace.records());
        while let Some(record) = records.read()? {
            census.add(trace, &record).map_err(|reason| records.damage(reason))?;
        }
        Ok(census)
    }

    /// Counts one record, for a caller that reads the trace anyway.
    pub fn add(&mut self, trace: &Trace, record: &Record) -> Result<(), Malformed> {
        match record {
            Record::Call(call) => {
                self.calls[call.header.spelling.index()] += 1;
                if self.passed < self.framed.end {
                    let is_submit = call.header.spelling.command().is_submit();
                    self.marks = self.marks.saturating_add(call.header.ends_frame.into());
                    self.submissions = self.submissions.saturating_add(is_submit.into());
                }
                self.passed += 1;
            }
            Record::Note(note) if let Some(cue) = Cue::of(note) => match cue {
                Cue::FramesBegin => {
                    (self.framed, self.marks, self.submissions) = (Framed { first: self.passed, end: u64::MAX }, 0, 0)
                }
                Cue::FramesEnd => self.framed.end = self.framed.end.min(self.passed),
                Cue::Mark
                | Cue::DepthTexels(_)
                | Cue::Occlusion { .. }
                | Cue::Captured { .. }
                | Cue::Available { .. }
                | Cue::Tiles { .. } => {}
            },
            Record::Block(_, block) => {
                for call in trace.block_calls(block) {
                    self.calls[call?.spelling.index()] += 1;
                }
            }
            Record::MemoryWrite(write) => self.written_bytes += write.bytes.len() as u64,
            Record::Note(Note::Expected(_)) => self.expected += 1,
            Record::Note(Note::PhysicalDevice(device)) => add_new(&mut self.devices, device),
            Record::Note(Note::Hidden(names)) => names.iter().for_each(|name| add_new(&mut self.hidden, name)),
            Record::Note(Note::Warning(warning)) => add_new(&mut self.warnings, warning),
            Record::Note(Note::Setting { name, value }) => add_new(&mut self.settings, &(name.clone(), value.clone())),
            Record::Returned(..) | Record::Note(Note::Footprint(_)) => {}
        }
        Ok(())
    }

    /// Counts one call of a block, for a caller that walks the block itself instead of adding it.
    #[inline]
    pub fn count(&mut self, spelling: Spelling) {
        self.calls[spelling.index()] += 1;
    }

    /// The commands that were called, and how often.
    pub fn commands(&self) -> impl Iterator<Item = (Spelling, u64)> {
        Spelling::all().zip(self.calls.iter().copied()).filter(|&(_, count)| count > 0)
    }

    pub fn calls(&self) -> u64 {
        self.calls.iter().sum()
    }

    pub fn frame_rule(&self) -> FrameRule {
        if self.marks > 0 { FrameRule::Marks } else { FrameRule::Submissions }
    }

    /// The frames that ended.
    pub fn frames(&self) -> u32 {
        if self.marks > 0 { self.marks } else { self.submissions }
    }

    pub fn frame_counter(&self) -> FrameCounter {
        FrameCounter { rule: self.frame_rule(), frames: self.frames(), ended: 0, passed: 0, framed: self.framed }
    }

    /// Whether it holds output to verify, or was trimmed from a trace that does.
    pub fn has_digests(&self) -> bool {
        self.expected > 0 || self.excerpt().is_some_and(|excerpt| excerpt.source_has_digests)
    }

    /// None unless the trace was trimmed.
    pub fn excerpt(&self) -> Option<Excerpt> {
        Excerpt::find(&self.settings)
    }
}
