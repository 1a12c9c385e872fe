//! Takes out of a module what it declares and does not use. No instruction that runs is changed.

use super::{
    instruction::{HEADER_WORDS, body, instructions},
    usage::{Usage, is_annotation},
};
use spirv::{AddressingModel, Capability, Decoration, Op};

/// The module without those spare capabilities and extensions that the device lacks. None if it has none of them.
pub fn trim(words: &[u32], capabilities: &[Capability], extensions: &[Box<str>]) -> Option<Vec<u32>> {
    let code = body(words)?;
    let (usage, mut kept) = (Usage::of(code), words[..HEADER_WORDS].to_vec());
    let goes = |capability| capabilities.contains(&capability) && usage.spares(capability);
    // Google's extensions carry notes for reflection, which drivers ignore.
    let notes_go = extensions.iter().any(|name| name.starts_with("SPV_GOOGLE_"));
    let mut changed = false;
    for instruction in instructions(code) {
        let names_dead_type = || usage.dead_types.contains(&instruction.word(1));
        let dropped = match instruction.op {
            Some(Op::Capability) => Capability::from_u32(instruction.word(1)).is_some_and(goes),
            Some(Op::Extension) => extensions.contains(&instruction.text(1).into()),
            Some(Op::MemoryModel)
                if instruction.words.len() == 3 && goes(Capability::PhysicalStorageBufferAddresses) =>
            {
                kept.extend([instruction.word(0), AddressingModel::Logical as u32, instruction.word(2)]);
                continue;
            }
            Some(Op::DecorateString | Op::MemberDecorateString) if notes_go => true,
            Some(Op::DecorateId) if notes_go && instruction.word(2) == Decoration::CounterBuffer as u32 => true,
            Some(op) if is_annotation(op) || (Op::TypeInt as u32..=Op::TypeFunction as u32).contains(&(op as u32)) => {
                changed && names_dead_type()
            }
            _ => false,
        };
        changed |= dropped;
        if !dropped {
            kept.extend(instruction.words);
        }
    }
    changed.then_some(kept)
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
