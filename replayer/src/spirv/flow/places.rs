//! Where a pointer may lead.

use super::{
    super::instruction::Instruction,
    declared::{Declared, Id, Part, Shape},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

/// A pointer that takes more steps than this to trace is taken to lead elsewhere.
const MOST_STEPS: usize = 512;

/// What a shader reads and writes outside itself. `P` names a device address that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space<P> {
    Push,
    /// Specialization constants, each at eight times its id.
    Constants,
    /// Its record in a binding table, after the handle.
    Record,
    Binding {
        set: u32,
        binding: u32,
    },
    /// The memory from that address on.
    Behind(P),
    /// Images, vertex input, another stage, and whatever cannot be traced.
    Elsewhere,
}

#[derive(Clone, Copy)]
pub enum Root {
    Variable(Id),
    Outside(Space<Id>),
}

pub struct Places<'a> {
    declared: &'a Declared<'a>,
    /// What each parameter of a function is ever given.
    pub arguments: FxHashMap<Id, Vec<Id>>,
}

impl<'a> Places<'a> {
    pub fn new(declared: &'a Declared<'a>, code: impl Iterator<Item = Instruction<'a>> + Clone) -> Self {
        let (mut parameters, mut function) = (FxHashMap::<Id, Vec<Id>>::default(), 0);
        for instruction in code.clone() {
            match instruction.op {
                Some(Op::Function) => function = instruction.word(2),
                Some(Op::FunctionParameter) => parameters.entry(function).or_default().push(instruction.word(2)),
                _ => {}
            }
        }
        let mut arguments = FxHashMap::<Id, Vec<Id>>::default();
        for call in code.filter(|instruction| instruction.op == Some(Op::FunctionCall)) {
            for (&parameter, &given) in parameters.get(&call.word(3)).into_iter().flatten().zip(call.after(4)) {
                arguments.entry(parameter).or_default().push(given);
            }
        }
        Self { declared, arguments }
    }

    fn variable(&self, id: Id, class: Option<StorageClass>) -> Root {
        let decoration = |kind| self.declared.decoration(id, kind).unwrap_or(0);
        match class {
            Some(StorageClass::PushConstant) => Root::Outside(Space::Push),
            Some(StorageClass::ShaderRecordBufferKHR) => Root::Outside(Space::Record),
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => Root::Outside(Space::Binding {
                set: decoration(Decoration::DescriptorSet),
                binding: decoration(Decoration::Binding),
            }),
            Some(StorageClass::Input) if self.declared.built_ins.contains(&id) => Root::Variable(id),
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup) => Root::Variable(id),
            _ => Root::Outside(Space::Elsewhere),
        }
    }

    /// None if it cannot be traced.
    pub fn of(&self, pointer: Id) -> Option<Vec<(Root, Part)>> {
        let (declared, mut found) = (self.declared, Vec::new());
        // Each with the indices that are applied to it.
        let (mut open, mut seen) = (vec![(pointer, Vec::<Id>::new())], FxHashSet::default());
        while let Some((id, indices)) = open.pop() {
            if !seen.insert((id, indices.clone())) {
                continue;
            }
            let made = declared.values.get(&id).filter(|_| seen.len() + open.len() + indices.len() < MOST_STEPS)?;
            let Shape::Pointer(class, target) = declared.type_of(id).shape else { return None };
            let (root, others) = match made.op? {
                Op::AccessChain | Op::InBoundsAccessChain => {
                    open.push((made.word(3), [made.after(4), &indices].concat()));
                    continue;
                }
                _ if declared.is_address(id) => (Some(Root::Outside(Space::Behind(id))), Vec::new()),
                Op::Variable => (Some(self.variable(id, class)), Vec::new()),
                Op::ImageTexelPointer => (Some(Root::Outside(Space::Elsewhere)), Vec::new()),
                Op::CopyObject => (None, vec![made.word(3)]),
                Op::Select => (None, made.after(4).into()),
                Op::Phi => (None, made.after(3).iter().copied().step_by(2).collect()),
                Op::FunctionParameter => (None, self.arguments.get(&id).cloned().unwrap_or_default()),
                _ => return None,
            };
            open.extend(others.into_iter().map(|other| (other, indices.clone())));
            if let Some(root) = root {
                let parts = declared.select_all(Part::whole(target), indices.iter().map(|&id| declared.constant(id)));
                found.extend(parts.into_iter().map(|part| (root, part)));
            }
        }
        Some(found)
    }
}
