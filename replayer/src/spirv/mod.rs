//! Reads what a SPIR-V module asks of a device.
//!
//! Compilers declare every capability that the recording device had, so `usage` finds those that are really used and
//! `trim` takes the others out. `workgroup` works out sizes that specialization constants decide.
//!
//! Only a few dozen opcodes matter here, so instructions are walked in place: a module with opcodes newer than any
//! grammar at hand must still be surveyed and passed on unchanged.

#[cfg(test)]
mod tests;
mod trim;
mod usage;
mod workgroup;

pub use trim::trim;
pub use workgroup::Specialization;

use ::spirv::{Capability, Op};

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
struct Instruction<'a> {
    /// None for an opcode that is too new.
    op: Option<Op>,
    /// With the word that holds the opcode.
    words: &'a [u32],
}

impl Instruction<'_> {
    /// Zero past the end, which is no valid id.
    fn word(&self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    fn text(&self, from: usize) -> String {
        let bytes = self.words.iter().skip(from).flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    }
}

/// Ends early at an instruction whose length is wrong.
fn instructions(mut rest: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let words = rest.split_off(..(first >> 16) as usize).filter(|words| !words.is_empty())?;
        Some(Instruction { op: Op::from_u32(first & 0xffff), words })
    })
}

/// The instructions of a module.
fn body(words: &[u32]) -> Option<&[u32]> {
    words.get(HEADER_WORDS..).filter(|_| words[0] == ::spirv::MAGIC_NUMBER)
}

pub struct Module {
    pub minor_version: u8,
    pub capabilities: Vec<Capability>,
    /// Those of `capabilities` that nothing in the module relies on.
    pub spare_capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// Device features that no capability stands for.
    pub features: Vec<&'static str>,
    pub follows_addresses: bool,
    /// It writes to a buffer or an image.
    pub stores: bool,
    pub uses_subgroups: bool,
    pub reads_draw_index: bool,
    /// All that comes before the functions, if there is a compute entry point.
    declarations: Vec<u32>,
}

impl Module {
    pub fn parse(words: &[u32]) -> Option<Self> {
        let code = body(words)?;
        let usage = usage::Usage::of(code);
        let head = || instructions(code).take_while(|instruction| instruction.op != Some(Op::Function));
        let all = |op| head().filter(move |instruction| instruction.op == Some(op));
        let capabilities: Vec<_> =
            all(Op::Capability).filter_map(|found| Capability::from_u32(found.word(1))).collect();
        let computes = all(Op::EntryPoint).any(|entry| entry.word(1) == ::spirv::ExecutionModel::GLCompute as u32);
        Some(Self {
            minor_version: (words[1] >> 8) as u8,
            spare_capabilities: capabilities.iter().copied().filter(|&declared| usage.spares(declared)).collect(),
            capabilities,
            extensions: all(Op::Extension).map(|extension| extension.text(1)).collect(),
            follows_addresses: usage.follows_addresses,
            stores: usage.stores,
            uses_subgroups: usage.uses_subgroups(),
            reads_draw_index: usage.reads(::spirv::BuiltIn::DrawIndex),
            features: usage.features,
            declarations: head().filter(|_| computes).flat_map(|found| found.words).copied().collect(),
        })
    }
}

/// Whether a module may simply stop naming an extension once it has none of its capabilities.
pub fn is_removable(extension: &str) -> bool {
    const WITHOUT_CAPABILITY: &[&str] = &[
        "_AMD_",
        "_storage_buffer_storage_class",
        "_non_semantic_info",
        "_terminate_invocation",
        "_subgroup_uniform_control_flow",
        "_maximal_reconvergence",
        "_relaxed_extended_instruction",
    ];
    !WITHOUT_CAPABILITY.iter().any(|part| extension.contains(part))
}
