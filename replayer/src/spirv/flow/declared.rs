//! A module's types, constants and variables. A value is taken apart into *lanes*, one for each 32 bits or less. All
//! elements of an array share theirs.

use super::{super::instruction::Instruction, stripe::Stripe};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

pub type Id = u32;

/// A type with more lanes than this is not taken apart.
const MOST_LANES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Lane {
    /// In memory with a stated layout.
    pub at: Stripe,
    pub is_narrow: bool,
}

#[derive(Clone, Default)]
pub enum Shape {
    Scalar,
    Vector(Id, u32),
    Array(Id, Option<u64>),
    Struct(Vec<Id>),
    Pointer(Option<StorageClass>, Id),
    /// Whatever cannot hold an address.
    #[default]
    Other,
}

#[derive(Clone, Default)]
pub struct Type {
    pub shape: Shape,
    pub lanes: Vec<Lane>,
    /// It is a number of 64 bits or a vector of such, whose odd lanes are the high halves.
    pub is_wide: bool,
    pub is_float: bool,
}

/// A part of a value: its type, its first lane, and where it lies.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Id,
    pub lane: usize,
    pub at: Stripe,
}

#[derive(Default)]
pub struct Declared<'a> {
    /// The instruction that makes each value.
    pub values: FxHashMap<Id, Instruction<'a>>,
    pub built_ins: FxHashSet<Id>,
    types: FxHashMap<Id, Type>,
    nothing: Type,
    decorations: FxHashMap<(Id, Decoration), u32>,
    member_offsets: FxHashMap<(Id, u32), u32>,
}

fn words(bytes: u32) -> Vec<Lane> {
    let lane = |offset: u32| Lane { at: Stripe::default().after(offset.into()), is_narrow: bytes < 4 };
    (0..bytes.min(8)).step_by(4).map(lane).collect()
}

impl<'a> Declared<'a> {
    /// None if a type is too large.
    pub fn of(code: impl Iterator<Item = Instruction<'a>>) -> Option<Self> {
        let (mut declared, mut room) = (Self::default(), 64 * MOST_LANES);
        for instruction in code {
            let [first, second, third, fourth] = [1, 2, 3, 4].map(|index| instruction.word(index));
            room += 8 * instruction.words.len();
            match instruction.op {
                Some(Op::Decorate) if second == Decoration::BuiltIn as u32 => _ = declared.built_ins.insert(first),
                Some(Op::Decorate) => {
                    declared.decorations.extend(Decoration::from_u32(second).map(|kind| ((first, kind), third)))
                }
                Some(Op::MemberDecorate) if third == Decoration::Offset as u32 => {
                    declared.member_offsets.insert((first, second), fourth);
                }
                _ if let Some(ty) = declared.declare(&instruction) => {
                    room = room.checked_sub(ty.lanes.len()).filter(|_| ty.lanes.len() <= MOST_LANES)?;
                    declared.types.insert(first, ty);
                }
                // Only an instruction with a result starts with a type.
                _ if declared.types.contains_key(&first) => _ = declared.values.insert(second, instruction),
                _ => {}
            }
        }
        Some(declared)
    }

    fn declare(&self, instruction: &Instruction) -> Option<Type> {
        let [id, second, third] = [1, 2, 3].map(|index| instruction.word(index));
        let moved =
            |ty: Id, to: Stripe| self.ty(ty).lanes.iter().map(move |lane| Lane { at: to.then(lane.at), ..*lane });
        let joined = |parts: &mut dyn Iterator<Item = (Id, u64)>| {
            parts.flat_map(|(ty, offset)| moved(ty, Stripe::default().after(offset))).take(MOST_LANES + 1).collect()
        };
        let plain = |shape, lanes| Type { shape, lanes, ..Type::default() };
        Some(match instruction.op? {
            op @ (Op::TypeInt | Op::TypeFloat) => Type {
                shape: Shape::Scalar,
                lanes: words(second / 8),
                is_wide: second == 64,
                is_float: op == Op::TypeFloat,
            },
            Op::TypeVector => {
                let (count, size) = (third.min(16), self.size_of_component(second));
                let lanes = joined(&mut (0..count).map(|index| (second, u64::from(index) * size)));
                Type { shape: Shape::Vector(second, count), lanes, ..*self.ty(second) }
            }
            op @ (Op::TypeArray | Op::TypeRuntimeArray) => {
                let length = self.constant(third).filter(|_| op == Op::TypeArray);
                plain(Shape::Array(second, length), moved(second, self.elements(id, length)).collect())
            }
            Op::TypeStruct => {
                let members = instruction.words.get(2..)?;
                let lanes = joined(&mut (0..).zip(members).map(|(index, &ty)| (ty, self.member_offset(id, index))));
                plain(Shape::Struct(members.into()), lanes)
            }
            Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR => {
                let class = StorageClass::from_u32(second);
                let is_wide = class == Some(StorageClass::PhysicalStorageBuffer);
                Type { is_wide, ..plain(Shape::Pointer(class, third), words(if is_wide { 8 } else { 0 })) }
            }
            op if (Op::TypeVoid as u32..=Op::TypeFunction as u32).contains(&(op as u32)) => Type::default(),
            _ => return None,
        })
    }

    /// Of a component of 8 or 16 bits only that it is narrow matters.
    fn size_of_component(&self, scalar: Id) -> u64 {
        self.ty(scalar).lanes.iter().map(|lane| if lane.is_narrow { 1 } else { 4 }).sum()
    }

    fn member_offset(&self, ty: Id, member: u32) -> u64 {
        self.member_offsets.get(&(ty, member)).copied().unwrap_or(0).into()
    }

    /// An array of descriptors has no stride: each element starts its own buffer.
    pub fn elements(&self, array: Id, length: Option<u64>) -> Stripe {
        Stripe::default().repeated(self.decoration(array, Decoration::ArrayStride).unwrap_or(0).into(), length)
    }

    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, kind)).copied()
    }

    pub fn ty(&self, ty: Id) -> &Type {
        self.types.get(&ty).unwrap_or(&self.nothing)
    }

    /// Zero for what is no value.
    pub fn type_id(&self, value: Id) -> Id {
        self.values.get(&value).map_or(0, |made| made.word(1))
    }

    pub fn type_of(&self, value: Id) -> &Type {
        self.ty(self.type_id(value))
    }

    pub fn is_address(&self, value: Id) -> bool {
        matches!(self.type_of(value).shape, Shape::Pointer(Some(StorageClass::PhysicalStorageBuffer), _))
    }

    pub fn constant(&self, id: Id) -> Option<u64> {
        let made = self.values.get(&id).filter(|made| made.op == Some(Op::Constant))?;
        Some(u64::from(made.word(3)) | u64::from(made.word(4)) << 32)
    }

    /// What one index selects in `whole`. Without an index, all that it could.
    pub fn select(&self, whole: Part, index: Option<u64>) -> Vec<Part> {
        let part = |ty, lanes: usize, at| Part { ty, lane: whole.lane + lanes, at: whole.at.then(at) };
        match self.ty(whole.ty).shape {
            // Vectors of vectors, which no valid module has, would multiply the parts at each index.
            Shape::Vector(ty, _) if !matches!(self.ty(ty).shape, Shape::Scalar) => Vec::new(),
            Shape::Vector(ty, count) => {
                let (lanes, size) = (self.ty(ty).lanes.len(), self.size_of_component(ty));
                let chosen = (0..u64::from(count)).filter(|&at| index.is_none_or(|index| index == at));
                chosen.map(|at| part(ty, at as usize * lanes, Stripe::default().after(at * size))).collect()
            }
            Shape::Array(ty, length) => {
                let all = self.elements(whole.ty, length);
                vec![part(ty, 0, index.map_or(all, |index| Stripe::default().after(index.saturating_mul(all.step))))]
            }
            Shape::Struct(ref members) => {
                let Some(index) = index.filter(|&index| index < members.len() as u64) else { return Vec::new() };
                let before = members[..index as usize].iter().map(|&ty| self.ty(ty).lanes.len()).sum();
                let offset = self.member_offset(whole.ty, index as u32);
                vec![part(members[index as usize], before, Stripe::default().after(offset))]
            }
            Shape::Scalar | Shape::Pointer(..) | Shape::Other => Vec::new(),
        }
    }

    /// The same for one index after another.
    pub fn select_all(&self, whole: Part, indices: impl Iterator<Item = Option<u64>>) -> Vec<Part> {
        indices.fold(vec![whole], |parts, index| parts.iter().flat_map(|&part| self.select(part, index)).collect())
    }
}

impl Part {
    pub fn whole(ty: Id) -> Self {
        Self { ty, lane: 0, at: Stripe::default() }
    }
}
