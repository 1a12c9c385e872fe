//! The size of a compute shader's workgroup and of its shared memory, once it is specialized.

use super::instruction::{Instruction, instructions};
use ash::vk;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use vklap_format::view::View;

/// The 32-bit specialization constants of one stage, by id.
#[derive(Clone, Debug, Default)]
pub struct Specialization(pub FxHashMap<u32, u32>);

impl Specialization {
    pub fn of(info: View<vk::SpecializationInfo>) -> Self {
        let value = |entry: &vk::SpecializationMapEntry| {
            let bytes = info.data().get(entry.offset as usize..)?.first_chunk().filter(|_| entry.size == 4)?;
            Some((entry.constant_id, u32::from_le_bytes(*bytes)))
        };
        Self(info.map_entries().iter().filter_map(value).collect())
    }
}

/// Never more than the truth: what cannot be worked out counts as zero.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Workgroup {
    pub size: [u32; 3],
    pub shared_bytes: u64,
}

impl Workgroup {
    pub fn invocations(&self) -> u64 {
        self.size.iter().fold(1u64, |all, &size| all.saturating_mul(size.into()))
    }
}

fn fold(instruction: &Instruction, values: &FxHashMap<u32, u32>) -> Option<u32> {
    let operand = |index: usize| values.get(&instruction.word(4 + index)).copied();
    let (left, right) = (operand(0)?, operand(1)?);
    match Op::from_u32(instruction.word(3))? {
        Op::IAdd => Some(left.wrapping_add(right)),
        Op::ISub => Some(left.wrapping_sub(right)),
        Op::IMul => Some(left.wrapping_mul(right)),
        Op::UDiv | Op::SDiv => left.checked_div(right),
        Op::ShiftLeftLogical => left.checked_shl(right),
        Op::ShiftRightLogical => left.checked_shr(right),
        _ => None,
    }
}

/// What decides a module's workgroups.
pub struct Declarations {
    /// All that comes before the functions, if there is a compute entry point.
    pub words: Vec<u32>,
    pub minor_version: u8,
    /// Whether shared variables are blocks, which all start at the same address.
    pub overlaid: bool,
}

impl Declarations {
    pub fn workgroup(&self, entry: &str, constants: &Specialization) -> Workgroup {
        let (mut values, mut sizes) = (FxHashMap::<u32, u32>::default(), FxHashMap::<u32, u64>::default());
        let (mut workgroup, mut size_ids) = (Workgroup::default(), None);
        let (mut function, mut interface, mut entries, mut size_constant) = (0, &[][..], 0, 0);
        for instruction in instructions(&self.words) {
            let [first, second, third, fourth, fifth] = [1, 2, 3, 4, 5].map(|index| instruction.word(index));
            let size = |id: &u32| sizes.get(id).copied().unwrap_or(0);
            let Some(op) = instruction.op else { continue };
            let bytes = match op {
                Op::TypeBool => 4,
                Op::TypeInt | Op::TypeFloat => u64::from(second / 8),
                Op::TypeVector | Op::TypeMatrix => size(&second).saturating_mul(third.into()),
                Op::TypeArray => size(&second).saturating_mul(values.get(&third).copied().unwrap_or(0).into()),
                Op::TypeStruct => instruction.words.iter().skip(2).map(size).fold(0, u64::saturating_add),
                Op::TypePointer => size(&third),
                _ => 0,
            };
            match op {
                _ if bytes > 0 => _ = sizes.insert(first, bytes),
                Op::EntryPoint => {
                    entries += 1;
                    if instruction.text(3) == entry && first == spirv::ExecutionModel::GLCompute as u32 {
                        (function, interface) =
                            (second, instruction.words.get(4 + entry.len() / 4..).unwrap_or_default());
                    }
                }
                Op::ExecutionMode if first == function && second == ExecutionMode::LocalSize as u32 => {
                    workgroup.size = [third, fourth, fifth]
                }
                Op::ExecutionModeId if first == function && second == ExecutionMode::LocalSizeId as u32 => {
                    size_ids = Some([third, fourth, fifth])
                }
                Op::Decorate if second == Decoration::SpecId as u32 => {
                    values.extend(constants.0.get(&third).map(|&value| (first, value)))
                }
                Op::Decorate if second == Decoration::BuiltIn as u32 && third == BuiltIn::WorkgroupSize as u32 => {
                    size_constant = first
                }
                Op::Constant | Op::SpecConstant => _ = values.entry(second).or_insert(third),
                Op::SpecConstantOp => values.extend(fold(&instruction, &values).map(|value| (second, value))),
                Op::ConstantComposite | Op::SpecConstantComposite if second == size_constant => {
                    size_ids = Some([third, fourth, fifth])
                }
                // Before SPIR-V 1.4 an entry point does not list its variables, so they count only if it is alone.
                Op::Variable
                    if third == StorageClass::Workgroup as u32
                        && (interface.contains(&second) || (entries == 1 && self.minor_version < 4)) =>
                {
                    let (shared, own) = (workgroup.shared_bytes, size(&first));
                    workgroup.shared_bytes = if self.overlaid { shared.max(own) } else { shared.saturating_add(own) };
                }
                _ => {}
            }
        }
        if let Some(ids) = size_ids {
            workgroup.size = ids.map(|id| values.get(&id).copied().unwrap_or(0));
        }
        workgroup
    }
}
