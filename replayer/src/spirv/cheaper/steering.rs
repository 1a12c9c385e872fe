//! The values that decide what a shader does next, where it reads, or which fragments last. If one of those changed,
//! a loop might never end and an index might leave its array.

use rspirv::dr::{Instruction, Module, Operand};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Op, Word};

/// What each value or variable may be made of, in any order of execution.
#[derive(Default)]
struct Sources {
    of: FxHashMap<Word, Vec<Word>>,
    pointers: FxHashSet<Word>,
    steering: Vec<Word>,
}

impl Sources {
    /// A pointer stands for what it points to, so two that share a target take from each other.
    fn add(&mut self, value: Word, source: Word) {
        self.of.entry(value).or_default().push(source);
        if self.pointers.contains(&value) && self.pointers.contains(&source) {
            self.of.entry(source).or_default().push(value);
        }
    }

    fn follow(&mut self, instruction: &Instruction, function: Word, parameters: &FxHashMap<Word, Vec<Word>>) {
        let ids: Vec<_> = instruction.operands.iter().filter_map(Operand::id_ref_any).collect();
        let (pointers, values): (Vec<Word>, Vec<Word>) = ids.iter().partition(|id| self.pointers.contains(id));
        match (instruction.class.opcode, &ids[..]) {
            (Op::BranchConditional | Op::Switch, &[choice, ..]) => self.steering.push(choice),
            (Op::ReturnValue, &[value]) => self.add(function, value),
            (Op::FunctionCall, &[called, ref arguments @ ..]) => {
                let pairs = parameters.get(&called).into_iter().flatten().zip(arguments);
                pairs.for_each(|(&parameter, &argument)| self.add(parameter, argument));
                return instruction.result_id.into_iter().for_each(|result| self.add(result, called));
            }
            // Nothing wraps or clamps these coordinates.
            (Op::ImageFetch | Op::ImageSparseFetch | Op::ImageRead | Op::ImageSparseRead, [_, rest @ ..]) => {
                self.steering.extend(rest)
            }
            (Op::Load, _) => {}
            _ if instruction.result_id.is_some_and(|result| self.pointers.contains(&result)) => {
                self.steering.extend(values)
            }
            // Stores, and whatever else is given a pointer.
            _ => pointers.iter().for_each(|&pointer| ids.iter().for_each(|&id| self.add(pointer, id))),
        }
        instruction.result_id.into_iter().for_each(|result| ids.iter().for_each(|&id| self.add(result, id)));
    }
}

/// For a shader that writes no buffer and no image.
pub fn steering(module: &Module) -> FxHashSet<Word> {
    let mut sources = Sources::default();
    let pointer_types = module.types_global_values.iter().filter(|it| it.class.opcode == Op::TypePointer);
    let pointer_types: FxHashSet<_> = pointer_types.map(|it| it.result_id).collect();
    let pointers = module.all_inst_iter().filter(|it| pointer_types.contains(&it.result_type));
    sources.pointers = pointers.filter_map(|it| it.result_id).collect();
    let covering = [BuiltIn::FragDepth, BuiltIn::SampleMask, BuiltIn::FragStencilRefEXT].map(Operand::BuiltIn);
    let decorations = module.annotations.iter().filter(|it| it.operands.iter().any(|own| covering.contains(own)));
    sources.steering.extend(decorations.filter_map(|it| it.operands[0].id_ref_any()));

    let functions = || module.functions.iter().filter_map(|function| Some((function.def_id()?, function)));
    let parameters =
        functions().map(|(id, it)| (id, it.parameters.iter().filter_map(|it| it.result_id).collect())).collect();
    for (id, function) in functions() {
        let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
        instructions.for_each(|instruction| sources.follow(instruction, id, &parameters));
    }
    let mut found = FxHashSet::default();
    while let Some(id) = sources.steering.pop() {
        found.insert(id);
        sources.steering.extend(sources.of.remove(&id).unwrap_or_default());
    }
    found
}
