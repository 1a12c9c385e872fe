use super::*;
use ::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

const MAIN: u32 = u32::from_le_bytes(*b"main");

fn assemble(lines: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = vec![::spirv::MAGIC_NUMBER, 0x1_0300, 0, 100, 0];
    for &(op, operands) in lines {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    words
}

/// Declares 64-bit floats and integers. Only the integers are used, through a vector.
fn wide_types(with_floats: bool) -> Vec<u32> {
    let lines: [(bool, (Op, &[u32])); 9] = [
        (true, (Op::Capability, &[Capability::Float64 as u32])),
        (false, (Op::Capability, &[Capability::Int64 as u32])),
        (true, (Op::Name, &[1, u32::from(b'd')])),
        (true, (Op::TypeFloat, &[1, 64])),
        (true, (Op::TypeVector, &[2, 1, 4])),
        (false, (Op::TypeInt, &[3, 64, 1])),
        (false, (Op::TypeVector, &[4, 3, 2])),
        (false, (Op::ConstantNull, &[4, 5])),
        // Its literal is the id of the float type.
        (false, (Op::Constant, &[3, 6, 1, 0])),
    ];
    assemble(&lines.iter().filter(|line| with_floats || !line.0).map(|line| line.1).collect::<Vec<_>>())
}

#[test]
fn a_capability_whose_type_is_only_declared_is_spare() {
    assert_eq!(Module::parse(&wide_types(true)).unwrap().spare_capabilities, [Capability::Float64]);
}

#[test]
fn trimming_takes_the_dead_types_with_the_capability_and_nothing_else() {
    assert_eq!(trim(&wide_types(true), &[Capability::Float64, Capability::Int64], &[]), Some(wide_types(false)));
    assert_eq!(trim(&wide_types(true), &[Capability::Int64], &[]), None);
}

#[test]
fn nothing_is_spare_beside_an_unknown_opcode() {
    let mut words = wide_types(true);
    words.push(1 << 16 | 0xfff0);
    assert_eq!(Module::parse(&words).unwrap().spare_capabilities, []);
}

fn specialized() -> Vec<u32> {
    assemble(&[
        (Op::EntryPoint, &[ExecutionModel::GLCompute as u32, 20, MAIN, 0]),
        (Op::ExecutionMode, &[20, ExecutionMode::LocalSize as u32, 1, 1, 1]),
        (Op::Decorate, &[2, Decoration::SpecId as u32, 7]),
        (Op::Decorate, &[5, Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32]),
        (Op::TypeInt, &[1, 32, 0]),
        (Op::SpecConstant, &[1, 2, 8]),
        (Op::Constant, &[1, 3, 2]),
        (Op::TypeVector, &[4, 1, 3]),
        (Op::SpecConstantComposite, &[4, 5, 2, 3, 3]),
        (Op::SpecConstantOp, &[1, 6, Op::IMul as u32, 2, 3]),
        (Op::TypeArray, &[7, 4, 6]),
        (Op::TypePointer, &[8, StorageClass::Workgroup as u32, 7]),
        (Op::Variable, &[8, 9, StorageClass::Workgroup as u32]),
    ])
}

#[test]
fn specialization_decides_the_workgroup_and_its_shared_memory() {
    let module = Module::parse(&specialized()).unwrap();
    for (constants, width) in [(vec![], 8), (vec![(7, 100)], 100)] {
        let workgroup = module.workgroup("main", &Specialization(constants.into_iter().collect()));
        assert_eq!((workgroup.size, workgroup.shared_bytes), ([width, 2, 2], u64::from(width) * 2 * 12));
    }
}

#[test]
fn any_word_may_be_damaged_and_trimming_never_grows_a_module() {
    for whole in [specialized(), wide_types(true)] {
        for (index, word) in (0..whole.len()).flat_map(|index| [0, 1, 1 << 16 | 14, u32::MAX].map(|word| (index, word)))
        {
            let mut words = whole.clone();
            words[index] = word;
            Module::parse(&words).map(|module| module.workgroup("main", &Specialization::default()));
            let lacked = [Capability::Float64, Capability::PhysicalStorageBufferAddresses];
            assert!(trim(&words, &lacked, &[]).is_none_or(|trimmed| trimmed.len() < words.len()));
        }
    }
}

#[test]
fn a_vector_of_itself_has_no_parts() {
    let (class, chain) = (StorageClass::Function as u32, [&[2, 4, 3][..], &[99; 20]].concat());
    let words = assemble(&[
        (Op::TypeVector, &[1, 1, 16]),
        (Op::TypePointer, &[2, class, 1]),
        (Op::Variable, &[2, 3, class]),
        (Op::AccessChain, &chain),
        (Op::Store, &[4, 5]),
    ]);
    assert_eq!(Flow::of(&words), Some(Flow::default()));
}
