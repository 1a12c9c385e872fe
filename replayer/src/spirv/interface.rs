//! What an entry point takes from its pipeline, and gives to it.

use super::{
    bindings::Binding,
    instruction::{Instruction, body, instructions},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Dim, Op, StorageClass as Class};
use std::collections::BTreeMap;

/// A type's name is cut after this many characters, however deep it is.
const LONGEST_NAME: usize = 200;

/// A type, as far as a pipeline cares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kind {
    /// Like `float32x4` or `uniform buffer[2]`.
    pub name: String,
    /// Of a block: up to the end of its last member, or the start of an array without a length.
    pub bytes: u64,
}

/// A location, and a component in it.
pub type Location = (u32, u32);

#[derive(Debug, Default)]
pub struct Interface {
    /// Each with the name of its variable or its block, which may be empty.
    pub descriptors: BTreeMap<Binding, (Kind, String)>,
    pub pushed_bytes: u64,
    pub inputs: BTreeMap<Location, Kind>,
    pub outputs: BTreeMap<Location, Kind>,
}

/// The execution model and the name of each.
pub fn entry_points(words: &[u32]) -> impl Iterator<Item = (u32, String)> {
    let all = instructions(body(words).unwrap_or_default()).filter(|it| it.op == Some(Op::EntryPoint));
    all.map(|entry| (entry.word(1), entry.text(3)))
}

#[derive(Default)]
struct Types {
    /// Each with the id of what it is an array of or points to, or its own.
    kinds: FxHashMap<u32, (Kind, u32)>,
    constants: FxHashMap<u32, u32>,
    /// By id, member and decoration.
    decorations: FxHashMap<(u32, Option<u32>, u32), u32>,
}

impl Types {
    fn decoration(&self, id: u32, member: Option<u32>, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, kind as u32)).copied()
    }

    fn get(&self, id: u32) -> (Kind, u32) {
        self.kinds.get(&id).cloned().unwrap_or_default()
    }

    fn declare(&self, instruction: &Instruction) -> Option<(Kind, u32)> {
        let [id, second, third] = [1, 2, 3].map(|index| instruction.word(index));
        let (inner, core) = self.get(second);
        let (name, bytes, core) = match instruction.op? {
            Op::TypeInt => (format!("{}int{second}", if third == 0 { "u" } else { "" }), u64::from(second / 8), id),
            Op::TypeFloat => (format!("float{second}"), u64::from(second / 8), id),
            Op::TypeVector | Op::TypeMatrix => {
                (format!("{}x{third}", inner.name), inner.bytes.saturating_mul(third.into()), id)
            }
            Op::TypeAccelerationStructureKHR => ("acceleration structure".into(), 0, id),
            Op::TypeSampler => ("sampler".into(), 0, id),
            Op::TypeImage => {
                let traits = [(5, 1, " array"), (6, 1, " multisampled"), (7, 2, " storage")].into_iter();
                let traits: String = traits.filter(|it| instruction.word(it.0) == it.1).map(|it| it.2).collect();
                let shape = format!("{:?}", Dim::from_u32(third)?);
                (format!("{}{traits} image of {}", shape.trim_start_matches("Dim"), inner.name), 0, id)
            }
            Op::TypeSampledImage => (format!("sampled {}", inner.name), 0, id),
            op @ (Op::TypeArray | Op::TypeRuntimeArray) => {
                let length = self.constants.get(&third).copied().filter(|_| op == Op::TypeArray);
                let span = |stride: u32| u64::from(stride) * u64::from(length.unwrap_or(0));
                let bytes = self.decoration(id, None, Decoration::ArrayStride).map_or(inner.bytes, span);
                (format!("{}[{}]", inner.name, length.map(|it| it.to_string()).unwrap_or_default()), bytes, core)
            }
            Op::TypeStruct => {
                let end = |(member, &ty): (u32, &u32)| {
                    let offset = self.decoration(id, Some(member), Decoration::Offset).unwrap_or(0);
                    self.get(ty).0.bytes.saturating_add(offset.into())
                };
                ("block".into(), (0..).zip(instruction.after(2)).map(end).max().unwrap_or(0), id)
            }
            Op::TypePointer if second == Class::PhysicalStorageBuffer as u32 => ("address".into(), 8, id),
            Op::TypePointer => return Some(self.get(third)),
            _ => return None,
        };
        Some((Kind { name: name.chars().take(LONGEST_NAME).collect(), bytes }, core))
    }
}

impl Interface {
    /// None if the module has no such entry point.
    pub fn of(words: &[u32], model: u32, entry: &str) -> Option<Self> {
        let code = instructions(body(words)?);
        let own =
            code.clone().find(|it| it.op == Some(Op::EntryPoint) && it.word(1) == model && it.text(3) == entry)?;
        let listed: FxHashSet<_> = own.after(4 + entry.len() / 4).iter().copied().collect();
        // Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
        let lists_all = (words[1] >> 8) as u8 >= 4;
        let (mut types, mut names, mut interface) = (Types::default(), FxHashMap::default(), Self::default());
        for instruction in code.take_while(|it| it.op != Some(Op::Function)) {
            let [first, second, third, fourth] = [1, 2, 3, 4].map(|index| instruction.word(index));
            match instruction.op {
                Some(Op::Name) => _ = names.insert(first, instruction),
                Some(Op::Decorate) => _ = types.decorations.insert((first, None, second), third),
                Some(Op::MemberDecorate) => _ = types.decorations.insert((first, Some(second), third), fourth),
                Some(Op::Constant | Op::SpecConstant) => _ = types.constants.insert(second, third),
                Some(Op::Variable) => {
                    let is_varying = [Class::Input as u32, Class::Output as u32].contains(&third);
                    if listed.contains(&second) || !(lists_all || is_varying) {
                        interface.add(&types, &names, [first, second, third]);
                    }
                }
                _ => types.kinds.extend(types.declare(&instruction).map(|kind| (first, kind))),
            }
        }
        Some(interface)
    }

    fn add(&mut self, types: &Types, names: &FxHashMap<u32, Instruction>, [ty, id, class]: [u32; 3]) -> Option<()> {
        let ((mut kind, core), decoration) = (types.get(ty), |kind| types.decoration(id, None, kind));
        match Class::from_u32(class)? {
            Class::PushConstant => self.pushed_bytes = self.pushed_bytes.max(kind.bytes),
            class @ (Class::Input | Class::Output) => {
                let location =
                    decoration(Decoration::Location).or(types.decoration(core, Some(0), Decoration::Location));
                let side = if class == Class::Input { &mut self.inputs } else { &mut self.outputs };
                side.insert((location?, decoration(Decoration::Component).unwrap_or(0)), kind);
            }
            class @ (Class::Uniform | Class::StorageBuffer | Class::UniformConstant) => {
                let is_uniform =
                    class == Class::Uniform && types.decoration(core, None, Decoration::BufferBlock).is_none();
                kind.name = kind.name.replace("block", if is_uniform { "uniform buffer" } else { "storage buffer" });
                let [set, number] =
                    [Decoration::DescriptorSet, Decoration::Binding].map(|it| decoration(it).unwrap_or(0));
                let name =
                    [id, core].iter().filter_map(|id| names.get(id)).map(|it| it.text(2)).find(|it| !it.is_empty());
                self.descriptors.insert(Binding { set, number }, (kind, name.unwrap_or_default()));
            }
            _ => {}
        }
        Some(())
    }
}
