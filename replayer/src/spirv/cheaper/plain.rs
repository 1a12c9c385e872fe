//! A fragment shader that writes a constant to each output, and does nothing else.

use super::Cheaper;
use rspirv::{
    binary::Assemble,
    dr::{self, Builder, Operand},
};
use rustc_hash::FxHashSet;
use spirv::{Decoration, ExecutionMode as Mode, ExecutionModel, FunctionControl, Op, StorageClass, Word};

/// They promise something that only the original's code does.
const PROMISES: [Mode; 11] = [
    Mode::DepthReplacing,
    Mode::DepthGreater,
    Mode::DepthLess,
    Mode::DepthUnchanged,
    Mode::StencilRefReplacingEXT,
    Mode::PixelInterlockOrderedEXT,
    Mode::PixelInterlockUnorderedEXT,
    Mode::SampleInterlockOrderedEXT,
    Mode::SampleInterlockUnorderedEXT,
    Mode::ShadingRateInterlockOrderedEXT,
    Mode::ShadingRateInterlockUnorderedEXT,
];

fn declaration(builder: &Builder, id: Word) -> Option<dr::Instruction> {
    builder.module_ref().types_global_values.iter().find(|it| it.result_id == Some(id)).cloned()
}

/// A half where that is a float, since a device may skip blending with 0 or 1.
fn constant(builder: &mut Builder, ty: Word) -> Word {
    match declaration(builder, ty).as_ref().map(|it| (it.class.opcode, &it.operands[..])) {
        Some((Op::TypeFloat, [Operand::LiteralBit32(32)])) => builder.constant_bit32(ty, 0.5f32.to_bits()),
        Some((Op::TypeVector, &[Operand::IdRef(part), Operand::LiteralBit32(count @ ..=4)])) if part != ty => {
            let part = constant(builder, part);
            builder.constant_composite(ty, vec![part; count as usize])
        }
        _ => builder.constant_null(ty),
    }
}

/// None if the module cannot be read, or has no such entry point.
pub fn plain(words: &[u32], entry: &str) -> Option<Cheaper> {
    let mut builder = Builder::new_from_module(dr::load_words(words).ok()?);
    let wanted = (&Operand::ExecutionModel(ExecutionModel::Fragment), &Operand::LiteralString(entry.into()));
    let module = builder.module_ref();
    let index = module.entry_points.iter().position(|it| (&it.operands[0], &it.operands[2]) == wanted)?;
    let is_placed = |it: &&dr::Instruction| it.operands.get(1) == Some(&Operand::Decoration(Decoration::Location));
    let placed: FxHashSet<_> =
        module.annotations.iter().filter(is_placed).filter_map(|it| it.operands[0].id_ref_any()).collect();
    let mut operands = module.entry_points[index].operands.clone();

    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    let mut stores = Vec::new();
    for variable in operands.split_off(3) {
        let declared = declaration(&builder, variable.id_ref_any()?)?;
        if declared.operands.first() == Some(&Operand::StorageClass(StorageClass::Output)) {
            // The rest are built in, such as the depth.
            let Some(id) = declared.result_id.filter(|id| placed.contains(id)) else { continue };
            let ty = declaration(&builder, declared.result_type?)?.operands.get(1)?.id_ref_any()?;
            stores.push((id, constant(&mut builder, ty)));
        }
        operands.push(variable);
    }
    let function = Operand::IdRef(builder.begin_function(void, None, FunctionControl::NONE, signature).ok()?);
    builder.begin_block(None).ok()?;
    stores.into_iter().try_for_each(|(variable, value)| builder.store(variable, value, None, [])).ok()?;
    builder.ret().and_then(|()| builder.end_function()).ok()?;

    let (mut module, original) = (builder.module(), std::mem::replace(&mut operands[1], function.clone()));
    module.entry_points = vec![dr::Instruction::new(Op::EntryPoint, None, None, operands)];
    module.execution_modes.retain_mut(|mode| {
        let is_promise = PROMISES.iter().any(|&promise| mode.operands[1] == Operand::ExecutionMode(promise));
        std::mem::replace(&mut mode.operands[0], function.clone()) == original && !is_promise
    });
    Some(Cheaper { words: module.assemble(), left_alone: 0 })
}
