//! All that is kept of a module once it has been read.

use super::{
    bindings::{self, Binding},
    instruction::{body, instructions},
    usage::Usage,
    workgroup::{Declarations, Specialization, Workgroup},
};
use spirv::{Capability, Op};

pub struct Module {
    pub minor_version: u8,
    pub capabilities: Vec<Capability>,
    /// Those of `capabilities` that nothing in the module relies on.
    pub spare_capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// Device features that no capability stands for.
    pub features: Vec<&'static str>,
    pub follows_addresses: bool,
    /// It takes an acceleration structure by its address.
    pub converts_addresses: bool,
    /// It writes to a buffer or an image.
    pub stores: bool,
    pub stores_at_addresses: bool,
    pub writable_buffers: Vec<Binding>,
    pub uses_subgroups: bool,
    pub reads_draw_index: bool,
    declarations: Declarations,
}

impl Module {
    pub fn parse(words: &[u32]) -> Option<Self> {
        let code = body(words)?;
        let usage = Usage::of(code);
        let head = || instructions(code).take_while(|instruction| instruction.op != Some(Op::Function));
        let all = |op| head().filter(move |instruction| instruction.op == Some(op));
        let capabilities: Vec<_> =
            all(Op::Capability).filter_map(|found| Capability::from_u32(found.word(1))).collect();
        let computes = all(Op::EntryPoint).any(|entry| entry.word(1) == spirv::ExecutionModel::GLCompute as u32);
        let minor_version = (words[1] >> 8) as u8;
        let declarations = Declarations {
            words: head().filter(|_| computes).flat_map(|found| found.words).copied().collect(),
            minor_version,
            overlaid: capabilities.contains(&Capability::WorkgroupMemoryExplicitLayoutKHR),
        };
        Some(Self {
            minor_version,
            spare_capabilities: capabilities.iter().copied().filter(|&declared| usage.spares(declared)).collect(),
            capabilities,
            extensions: all(Op::Extension).map(|extension| extension.text(1)).collect(),
            follows_addresses: usage.follows_addresses,
            converts_addresses: instructions(code)
                .any(|found| found.op == Some(Op::ConvertUToAccelerationStructureKHR)),
            stores: usage.stores,
            stores_at_addresses: usage.stores_at_addresses,
            writable_buffers: bindings::writable(code),
            uses_subgroups: usage.uses_subgroups(),
            reads_draw_index: usage.reads(spirv::BuiltIn::DrawIndex),
            features: usage.features,
            declarations,
        })
    }

    pub fn workgroup(&self, entry: &str, constants: &Specialization) -> Workgroup {
        self.declarations.workgroup(entry, constants)
    }
}
