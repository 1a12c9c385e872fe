//! SPIR-V as text that has no ids, since a small edit renumbers them all.

use rspirv::{
    binary::Disassemble,
    dr::{self, Instruction, Operand},
    grammar::GLSL_STD_450_INSTRUCTION_TABLE,
    spirv::Op,
};
use rustc_hash::FxHashMap;

/// A constant that is made of others is cut after this many characters.
const LONGEST_NAME: usize = 80;

/// What ids are shown as: their names, or the values of constants.
#[derive(Default)]
struct Names(FxHashMap<u32, String>);

impl Names {
    fn operand(&self, operand: &Operand) -> String {
        operand
            .id_ref_any()
            .map_or_else(|| operand.disassemble(), |id| self.0.get(&id).map_or("_".into(), Clone::clone))
    }

    fn operands(&self, operands: &[Operand], separator: &str) -> String {
        Vec::from_iter(operands.iter().map(|operand| self.operand(operand))).join(separator)
    }

    fn of(module: &dr::Module) -> Self {
        let (mut names, mut floats) = (Self::default(), Vec::new());
        for Instruction { class, result_id, result_type, operands } in &module.types_global_values {
            let is_float = result_type.is_some_and(|ty| floats.contains(&ty));
            let value = match (class.opcode, &operands[..]) {
                (Op::TypeFloat, [Operand::LiteralBit32(32), ..]) => {
                    floats.extend(*result_id);
                    continue;
                }
                (Op::Constant | Op::SpecConstant, &[Operand::LiteralBit32(bits)]) if is_float => {
                    format!("{:?}", f32::from_bits(bits))
                }
                (Op::Constant | Op::SpecConstant, _) => names.operands(operands, ""),
                (Op::ConstantComposite, _) => format!("({})", names.operands(operands, ", ")),
                (Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull, _) => class.opname["Constant".len()..].into(),
                _ => continue,
            };
            names.0.extend(result_id.map(|id| (id, value.chars().take(LONGEST_NAME).collect())));
        }
        for instruction in module.debug_names.iter().chain(&module.ext_inst_imports) {
            match (instruction.result_id, &instruction.operands[..]) {
                (Some(id), &[Operand::LiteralString(ref name)])
                | (None, &[Operand::IdRef(id), Operand::LiteralString(ref name)])
                    if !name.is_empty() =>
                {
                    names.0.insert(id, name.chars().take(LONGEST_NAME).collect());
                }
                _ => {}
            }
        }
        names
    }

    /// None for what only a debugger reads.
    fn line(&self, Instruction { class, result_id, operands, .. }: &Instruction) -> Option<String> {
        let (name, operands) = match (class.opcode, &operands[..]) {
            (Op::Line | Op::NoLine, _) => return None,
            (Op::ExtInst, [set, Operand::LiteralExtInstInteger(number), rest @ ..]) => match self.operand(set).as_str()
            {
                "GLSL.std.450" => (GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(*number)?.opname, rest),
                set if set.starts_with("NonSemantic") => return None,
                _ => (class.opname, &operands[..]),
            },
            _ => (class.opname, &operands[..]),
        };
        let own = result_id.and_then(|id| self.0.get(&id)).map(|name| format!("{name} = ")).unwrap_or_default();
        Some(format!("{own}{name} {}", self.operands(operands, " ")).trim_end().to_owned() + "\n")
    }
}

/// Its execution modes and its functions, an instruction a line. None for a module that cannot be read.
pub fn listing(words: &[u32]) -> Option<String> {
    let module = dr::load_words(words).ok()?;
    let (names, code) = (Names::of(&module), module.functions.iter().flat_map(|function| function.all_inst_iter()));
    Some(module.execution_modes.iter().chain(code).filter_map(|instruction| names.line(instruction)).collect())
}
