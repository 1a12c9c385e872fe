//! Which storage buffers a module may write.

use super::instruction::instructions;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    pub set: u32,
    pub number: u32,
}

/// Those that are not declared `NonWritable`, either whole or member by member.
pub fn writable(code: &[u32]) -> Vec<Binding> {
    let (mut decorations, mut kept_members) = (FxHashMap::default(), FxHashSet::default());
    // The blocks that only read, and the older kind of storage block, each with the arrays of it and pointers to it.
    let (mut reading, mut older, mut found) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for instruction in instructions(code).take_while(|instruction| instruction.op != Some(Op::Function)) {
        let [first, second, third] = [1, 2, 3].map(|index| instruction.word(index));
        let decoration = |id, kind: Decoration| decorations.get(&(id, kind as u32)).copied();
        match instruction.op {
            Some(Op::Decorate) => _ = decorations.insert((first, second), third),
            Some(Op::MemberDecorate) if third == Decoration::NonWritable as u32 => {
                _ = kept_members.insert((first, second))
            }
            Some(Op::TypeStruct) => {
                let mut members = 0..instruction.after(2).len() as u32;
                reading.extend(members.all(|member| kept_members.contains(&(first, member))).then_some(first));
                older.extend(decoration(first, Decoration::BufferBlock).map(|_| first));
            }
            Some(op @ (Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer)) => {
                let inner = if op == Op::TypePointer { third } else { second };
                [&mut reading, &mut older]
                    .into_iter()
                    .for_each(|set| set.extend(set.contains(&inner).then_some(first)));
            }
            Some(Op::Variable | Op::UntypedVariableKHR) => {
                let is_storage = third == StorageClass::StorageBuffer as u32 || older.contains(&first);
                if is_storage && !reading.contains(&first) && decoration(second, Decoration::NonWritable).is_none() {
                    let [set, number] = [Decoration::DescriptorSet, Decoration::Binding]
                        .map(|kind| decoration(second, kind).unwrap_or(0));
                    found.push(Binding { set, number });
                }
            }
            _ => {}
        }
    }
    found
}
