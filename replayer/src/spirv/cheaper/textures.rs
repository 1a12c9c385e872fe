//! A shader that reads one texel of each texture's smallest mip level. It still works out its coordinates, and takes the
//! same branches as the original.

use super::{Cheaper, steering::steering};
use rspirv::{
    binary::Assemble,
    dr::{self, Builder, Instruction, Operand},
};
use rustc_hash::FxHashMap;
use spirv::{ImageOperands as Extras, Op, Word};

/// Samplers and views clamp it to their last level.
const LAST_LEVEL: f32 = 1000.0;
/// It takes any coordinate to the first texel, and no compiler can leave the product out.
const SHRINKING: f32 = 1e-12;

/// The same read at a level that it is given. None for an instruction that reads no texture.
fn at_given_level(op: Op) -> Option<Op> {
    Some(match op {
        Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod => Op::ImageSampleProjExplicitLod,
        Op::ImageSampleProjDrefImplicitLod | Op::ImageSampleProjDrefExplicitLod => Op::ImageSampleProjDrefExplicitLod,
        Op::ImageGather | Op::ImageDrefGather | Op::ImageFetch => op,
        _ => return None,
    })
}

struct Editor {
    builder: Builder,
    /// By value.
    types: FxHashMap<Word, Word>,
    /// By scalar or vector type of 32 bits: its scalar type, and how many of those it has.
    shapes: FxHashMap<Word, (Word, u32)>,
}

impl Editor {
    /// An instruction that takes `coordinate` to a corner.
    fn shrink(&mut self, coordinate: Word, is_integer: bool) -> Option<Instruction> {
        let ty = *self.types.get(&coordinate)?;
        let (op, by) = if is_integer { (Op::ShiftRightLogical, 31) } else { (Op::FMul, SHRINKING.to_bits()) };
        let (scalar, count) = *self.shapes.get(&ty)?;
        let by = self.builder.constant_bit32(scalar, by);
        let by = if count > 1 { self.builder.constant_composite(ty, vec![by; count as usize]) } else { by };
        Some(Instruction::new(op, Some(ty), Some(self.builder.id()), [coordinate, by].map(Operand::IdRef).into()))
    }

    /// What takes the place of a read, whose instruction at a given level is `op`.
    fn replace(&mut self, read: &Instruction, op: Op) -> Option<[Instruction; 2]> {
        let mut operands = read.operands.clone();
        let at = operands.iter().position(|it| matches!(it, Operand::ImageOperands(_))).unwrap_or(operands.len());
        let extras = operands.get(at).map_or(Extras::NONE, Operand::unwrap_image_operands);
        // An offset would lead out of the image from its corner.
        if op == Op::ImageFetch && extras.intersects(Extras::CONST_OFFSET | Extras::OFFSET) {
            return None;
        }
        let shrunk = self.shrink(operands.get(1)?.id_ref_any()?, op == Op::ImageFetch)?;
        operands[1] = Operand::IdRef(shrunk.result_id?);
        if !matches!(op, Op::ImageGather | Op::ImageDrefGather | Op::ImageFetch) {
            let choosing = Extras::BIAS | Extras::LOD | Extras::GRAD | Extras::MIN_LOD;
            // Their values follow in the order of their bits.
            let owners = extras.iter().flat_map(|bit| vec![bit; 1 + usize::from(bit == Extras::GRAD)]);
            let given = operands.split_off(at).into_iter().skip(1).zip(owners);
            let float = self.builder.type_float(32, None);
            let level = self.builder.constant_bit32(float, LAST_LEVEL.to_bits());
            operands.extend([Operand::ImageOperands((extras - choosing) | Extras::LOD), Operand::IdRef(level)]);
            operands.extend(given.filter(|(_, bit)| !choosing.contains(*bit)).map(|(value, _)| value));
        }
        Some([shrunk, Instruction::new(op, read.result_type, read.result_id, operands)])
    }
}

/// For a shader that writes no buffer and no image. Its words are empty if no read was changed. None if the module
/// cannot be read.
pub fn one_texel(words: &[u32]) -> Option<Cheaper> {
    let mut module = dr::load_words(words).ok()?;
    let (steering, mut shapes) = (steering(&module), FxHashMap::default());
    let types = module.all_inst_iter().filter_map(|it| it.result_id.zip(it.result_type)).collect();
    for (id, declared) in module.types_global_values.iter().filter_map(|it| Some((it.result_id?, it))) {
        match (declared.class.opcode, &declared.operands[..]) {
            (Op::TypeFloat | Op::TypeInt, [Operand::LiteralBit32(32), ..]) => shapes.insert(id, (id, 1)),
            (Op::TypeVector, &[Operand::IdRef(part), Operand::LiteralBit32(count @ ..=4)]) => {
                shapes.contains_key(&part).then(|| shapes.insert(id, (part, count))).flatten()
            }
            _ => None,
        };
    }
    let (mut functions, mut changed, mut left_alone) = (std::mem::take(&mut module.functions), 0, 0);
    let mut editor = Editor { builder: Builder::new_from_module(module), types, shapes };
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for instruction in std::mem::take(&mut block.instructions) {
            let op = at_given_level(instruction.class.opcode);
            let is_free = instruction.result_id.is_some_and(|id| !steering.contains(&id));
            let new = op.filter(|_| is_free).and_then(|op| editor.replace(&instruction, op));
            *(if new.is_some() { &mut changed } else { &mut left_alone }) += usize::from(op.is_some());
            block.instructions.extend(new.map_or_else(|| vec![instruction], Vec::from));
        }
    }
    let module = dr::Module { functions, ..editor.builder.module() };
    Some(Cheaper { words: if changed > 0 { module.assemble() } else { Vec::new() }, left_alone })
}
