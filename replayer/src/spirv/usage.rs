//! Which types, opcodes and built-ins a module really uses.

use super::instruction::{Instruction, instructions};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Int(u32),
    Float(u32),
}

#[derive(Default)]
pub(super) struct Usage {
    /// Types that nothing refers to.
    pub dead_types: FxHashSet<u32>,
    pub features: Vec<&'static str>,
    pub follows_addresses: bool,
    pub stores: bool,
    pub stores_at_addresses: bool,
    ops: FxHashSet<Op>,
    has_unknown_ops: bool,
    built_ins: FxHashSet<u32>,
    scalars: FxHashMap<u32, Scalar>,
    /// The storage class and the target of each pointer type, and of each value that is a pointer.
    pointers: FxHashMap<u32, (Option<StorageClass>, u32)>,
    atomics: FxHashSet<Scalar>,
    variable_pointers: bool,
}

/// The words of a type's declaration that name other types. None for a type that is not taken apart here.
fn parts<'a>(ty: &Instruction<'a>) -> Option<&'a [u32]> {
    match ty.op? {
        Op::TypeInt | Op::TypeFloat => Some(&[]),
        Op::TypeVector | Op::TypeMatrix | Op::TypeImage | Op::TypeArray | Op::TypeRuntimeArray => ty.words.get(2..3),
        Op::TypePointer => ty.words.get(3..4),
        Op::TypeStruct | Op::TypeFunction | Op::TypeSampledImage => ty.words.get(2..),
        _ => None,
    }
}

/// Instructions that only say something about the id in their first operand.
pub(super) fn is_annotation(op: Op) -> bool {
    use Op::*;
    matches!(op, Name | MemberName | Decorate | MemberDecorate | DecorateId | DecorateString | MemberDecorateString)
}

fn atomic_feature(op: Op, scalar: Scalar, class: StorageClass) -> Option<&'static str> {
    macro_rules! named {
        ($name:literal) => {
            match class {
                StorageClass::Workgroup => concat!("shaderShared", $name),
                StorageClass::Image => concat!("shaderImage", $name),
                _ => concat!("shaderBuffer", $name),
            }
        };
    }
    Some(match (scalar, op) {
        (Scalar::Int(64), _) => named!("Int64Atomics"),
        (Scalar::Float(16), Op::AtomicFAddEXT) => named!("Float16AtomicAdd"),
        (Scalar::Float(32), Op::AtomicFAddEXT) => named!("Float32AtomicAdd"),
        (Scalar::Float(64), Op::AtomicFAddEXT) => named!("Float64AtomicAdd"),
        (Scalar::Float(16), Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => named!("Float16AtomicMinMax"),
        (Scalar::Float(32), Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => named!("Float32AtomicMinMax"),
        (Scalar::Float(64), Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => named!("Float64AtomicMinMax"),
        (Scalar::Float(16), _) => named!("Float16Atomics"),
        (Scalar::Float(32), _) => named!("Float32Atomics"),
        (Scalar::Float(64), _) => named!("Float64Atomics"),
        _ => return None,
    })
}

impl Usage {
    pub fn of(code: &[u32]) -> Self {
        let (mut usage, mut types, mut referred) = (Self::default(), Vec::new(), FxHashSet::default());
        for instruction in instructions(code) {
            let Some(op) = instruction.op else {
                usage.has_unknown_ops = true;
                continue;
            };
            usage.ops.insert(op);
            usage.instruction(op, &instruction);
            match op {
                _ if parts(&instruction).is_some() => types.push(instruction),
                // These start with a literal, which could be mistaken for an id.
                Op::Capability | Op::Extension | Op::MemoryModel | Op::EntryPoint | Op::Source => {}
                _ if is_annotation(op) => {}
                // These name types in later operands too.
                Op::Function => referred.extend([instruction.word(1), instruction.word(4)]),
                _ if op as u32 > Op::PtrDiff as u32 => referred.extend(instruction.words.iter().skip(1).take(4)),
                _ => _ = referred.insert(instruction.word(1)),
            }
        }
        // A type is declared after its parts, so one pass from the end finds all that is reachable.
        for ty in types.iter().rev() {
            if usage.has_unknown_ops || referred.contains(&ty.word(1)) {
                referred.extend(parts(ty).unwrap_or_default());
            } else {
                usage.dead_types.insert(ty.word(1));
            }
        }
        usage
    }

    fn feature(&mut self, name: &'static str) {
        if !self.features.contains(&name) {
            self.features.push(name);
        }
    }

    fn access(&mut self, op: Op, pointer: u32) -> Option<()> {
        use StorageClass::*;
        let (class, target) = *self.pointers.get(&pointer)?;
        self.stores |=
            op != Op::AtomicLoad && matches!(class?, StorageBuffer | Uniform | Image | PhysicalStorageBuffer);
        self.stores_at_addresses |= op != Op::AtomicLoad && class? == PhysicalStorageBuffer;
        let scalar = *self.scalars.get(&target).filter(|_| op != Op::Store)?;
        self.atomics.insert(scalar);
        self.feature(atomic_feature(op, scalar, class?)?);
        Some(())
    }

    fn instruction(&mut self, op: Op, instruction: &Instruction) {
        let [first, second, third, fourth] = [1, 2, 3, 4].map(|index| instruction.word(index));
        match op {
            Op::TypeInt => _ = self.scalars.insert(first, Scalar::Int(second)),
            Op::TypeFloat => _ = self.scalars.insert(first, Scalar::Float(second)),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                self.follows_addresses |= second == StorageClass::PhysicalStorageBuffer as u32;
                self.pointers.insert(first, (StorageClass::from_u32(second), third));
            }
            Op::Decorate if second == Decoration::BuiltIn as u32 => _ = self.built_ins.insert(third),
            Op::MemberDecorate if third == Decoration::BuiltIn as u32 => _ = self.built_ins.insert(fourth),
            Op::ExecutionModeId if second == ExecutionMode::LocalSizeId as u32 => self.feature("maintenance4"),
            Op::ImageWrite => self.stores = true,
            Op::AtomicStore => _ = self.access(op, first),
            Op::Store | Op::CopyMemory | Op::CooperativeMatrixStoreKHR => _ = self.access(Op::Store, first),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => _ = self.access(op, third),
            _ if (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32)) => _ = self.access(op, third),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.variable_pointers = true,
            Op::Capability | Op::Extension | Op::MemoryModel | Op::EntryPoint | Op::Source => {}
            _ if is_annotation(op) || parts(instruction).is_some() => {}
            _ => {
                // Anything else whose first operand is a pointer type has a pointer as its result.
                let Some(&pointer) = self.pointers.get(&first) else { return };
                self.pointers.insert(second, pointer);
                let is_plain = matches!(
                    op,
                    Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::ImageTexelPointer | Op::CopyObject
                );
                let may_vary = matches!(pointer.0, Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
                self.variable_pointers |= may_vary && !is_plain;
                if op == Op::Variable && pointer.0 == Some(StorageClass::Workgroup) && fourth != 0 {
                    self.feature("shaderZeroInitializeWorkgroupMemory");
                }
            }
        }
    }

    fn has(&self, scalar: Scalar) -> bool {
        self.scalars.iter().any(|(id, &declared)| declared == scalar && !self.dead_types.contains(id))
    }

    pub fn reads(&self, built_in: BuiltIn) -> bool {
        self.built_ins.contains(&(built_in as u32))
    }

    pub fn uses_subgroups(&self) -> bool {
        self.ops
            .iter()
            .any(|&op| (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32)))
    }

    /// Whether the module is certain to be valid without this capability, once its dead types are gone.
    pub fn spares(&self, capability: Capability) -> bool {
        use {Capability as C, Scalar::*};
        let runs = |ops: &[Op]| ops.iter().any(|op| self.ops.contains(op));
        let reads = |names: &[BuiltIn]| names.iter().any(|&name| self.reads(name));
        let adds = |bits| runs(&[Op::AtomicFAddEXT]) && self.atomics.contains(&Float(bits));
        let compares = |bits| runs(&[Op::AtomicFMinEXT, Op::AtomicFMaxEXT]) && self.atomics.contains(&Float(bits));
        let used = match capability {
            C::Int8 | C::StorageBuffer8BitAccess | C::UniformAndStorageBuffer8BitAccess | C::StoragePushConstant8 => {
                self.has(Int(8))
            }
            C::Int16 => self.has(Int(16)),
            C::Float16 => self.has(Float(16)),
            C::StorageBuffer16BitAccess
            | C::UniformAndStorageBuffer16BitAccess
            | C::StoragePushConstant16
            | C::StorageInputOutput16 => self.has(Int(16)) || self.has(Float(16)),
            C::Int64 => self.has(Int(64)),
            C::Float64 => self.has(Float(64)),
            C::Int64Atomics => self.atomics.contains(&Int(64)),
            C::AtomicFloat16AddEXT => adds(16),
            C::AtomicFloat32AddEXT => adds(32),
            C::AtomicFloat64AddEXT => adds(64),
            C::AtomicFloat16MinMaxEXT => compares(16),
            C::AtomicFloat32MinMaxEXT => compares(32),
            C::AtomicFloat64MinMaxEXT => compares(64),
            C::VariablePointers | C::VariablePointersStorageBuffer => self.variable_pointers,
            C::PhysicalStorageBufferAddresses => self.follows_addresses,
            C::ClipDistance => reads(&[BuiltIn::ClipDistance]),
            C::CullDistance => reads(&[BuiltIn::CullDistance]),
            C::DrawParameters => reads(&[BuiltIn::BaseVertex, BuiltIn::BaseInstance, BuiltIn::DrawIndex]),
            C::MultiView => reads(&[BuiltIn::ViewIndex]),
            C::ShaderClockKHR => runs(&[Op::ReadClockKHR]),
            C::DemoteToHelperInvocation => runs(&[Op::DemoteToHelperInvocation, Op::IsHelperInvocationEXT]),
            C::GroupNonUniformVote
            | C::GroupNonUniformArithmetic
            | C::GroupNonUniformShuffle
            | C::GroupNonUniformShuffleRelative
            | C::GroupNonUniformClustered
            | C::GroupNonUniformQuad => self.uses_subgroups() || reads(SUBGROUP_BUILT_INS),
            _ => true,
        };
        !used && !self.has_unknown_ops
    }
}

/// They need `GroupNonUniform`, which the capabilities above declare implicitly.
const SUBGROUP_BUILT_INS: &[BuiltIn] =
    &[BuiltIn::SubgroupSize, BuiltIn::NumSubgroups, BuiltIn::SubgroupId, BuiltIn::SubgroupLocalInvocationId];
