//! A module's words as instructions.

use spirv::Op;

pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// None for an opcode that is too new.
    pub op: Option<Op>,
    /// With the word that holds the opcode.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The words from `index` on.
    pub fn after(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// Zero past the end, which is no valid id.
    pub fn word(&self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    pub fn text(&self, from: usize) -> String {
        let bytes = self.words.iter().skip(from).flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    }
}

/// Ends early at an instruction whose length is wrong.
pub fn instructions(mut rest: &[u32]) -> impl Iterator<Item = Instruction<'_>> + Clone {
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let words = rest.split_off(..(first >> 16) as usize).filter(|words| !words.is_empty())?;
        Some(Instruction { op: Op::from_u32(first & 0xffff), words })
    })
}

/// The instructions of a module.
pub fn body(words: &[u32]) -> Option<&[u32]> {
    words.get(HEADER_WORDS..).filter(|_| words[0] == spirv::MAGIC_NUMBER)
}
