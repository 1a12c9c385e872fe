//! What each instruction does to a value that may be half of an address.

use super::{
    super::instruction::Instruction,
    declared::{Declared, Id, Part, Shape},
    graph::{Graph, Node, Passage, Words},
    places::{Places, Root, Space},
    stripe::Stripe,
};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

const ELSEWHERE: Words<Id> = Words { space: Space::Elsewhere, at: Stripe { first: 0, step: 0, last: 0 } };

pub struct Builder<'a> {
    pub graph: Graph,
    declared: &'a Declared<'a>,
    places: Places<'a>,
    /// The first lane of each value, of what each variable holds, and of what each function returns.
    nodes: FxHashMap<Id, Node>,
    function: Id,
}

fn is_among(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl<'a> Builder<'a> {
    /// None if the graph would be larger than `most`.
    pub fn build(
        declared: &'a Declared<'a>,
        code: impl Iterator<Item = Instruction<'a>> + Clone,
        most: usize,
    ) -> Option<Self> {
        let (places, nodes) = (Places::new(declared, code.clone()), FxHashMap::default());
        let mut builder = Self { graph: Graph::default(), declared, places, nodes, function: 0 };
        for instruction in code {
            builder.instruction(instruction, most)?;
        }
        Some(builder)
    }

    pub fn lanes(&mut self, id: Id) -> Vec<Node> {
        let is_variable = self.declared.values.get(&id).is_some_and(|made| made.op == Some(Op::Variable));
        let count = match self.declared.type_of(id).shape {
            Shape::Pointer(_, held) if is_variable => self.declared.ty(held).lanes.len(),
            _ => self.declared.type_of(id).lanes.len(),
        };
        let first = *self.nodes.entry(id).or_insert_with(|| self.graph.add_nodes(count));
        (first.0..first.0 + count).map(Node).collect()
    }

    fn part(&mut self, id: Id, part: Part) -> Vec<Node> {
        self.lanes(id).into_iter().skip(part.lane).take(self.declared.ty(part.ty).lanes.len()).collect()
    }

    /// Lane by lane, going round the shorter.
    fn join(&mut self, from: &[Node], to: &[Node], passage: Passage) {
        for (&from, &to) in from.iter().cycle().zip(to.iter().cycle()).take(from.len().max(to.len())) {
            self.graph.join(from, to, passage);
        }
    }

    fn pass(&mut self, from: Id, to: &[Node], passage: Passage) {
        let from = self.lanes(from);
        self.join(&from, to, passage);
    }

    /// Each set of lanes that a pointer may lead to. `outside` gives the node for words outside the shader.
    fn pointees(&mut self, pointer: Id, outside: fn(&mut Graph, Words<Id>) -> Node) -> Option<Vec<Vec<Node>>> {
        let places = self.places.of(pointer)?;
        let lanes = |(root, part): (Root, Part)| match root {
            Root::Variable(id) => self.part(id, part),
            Root::Outside(space) => {
                let words = self.declared.ty(part.ty).lanes.iter().map(|lane| match space {
                    Space::Elsewhere => ELSEWHERE,
                    // Bytes that are put together again may have been any of a word.
                    _ if lane.is_narrow => {
                        let at = part.at.then(lane.at);
                        Words { space, at: Stripe { first: at.first.saturating_sub(3), step: 1, last: at.last } }
                    }
                    _ => Words { space, at: part.at.then(lane.at) },
                });
                words.map(|words| outside(&mut self.graph, words)).collect()
            }
        };
        Some(places.into_iter().map(lanes).collect())
    }

    fn load(&mut self, pointer: Id, to: &[Node]) {
        let all = self.pointees(pointer, Graph::source).unwrap_or_else(|| vec![vec![self.graph.source(ELSEWHERE)]]);
        all.iter().for_each(|from| self.join(from, to, Passage::Unchanged));
    }

    fn store(&mut self, from: &[Node], pointer: Id) {
        // Nothing says where an untraced store goes, so all that it stores counts as followed.
        let untraced = Words { space: Space::Behind(0), ..ELSEWHERE };
        let all = self.pointees(pointer, Graph::sink).unwrap_or_else(|| vec![vec![self.graph.sink(untraced)]]);
        all.iter().for_each(|to| self.join(from, to, Passage::Unchanged));
    }

    fn instruction(&mut self, instruction: Instruction<'a>, most: usize) -> Option<()> {
        let [first, second, fourth] = [1, 2, 4].map(|index| instruction.word(index));
        match instruction.op {
            Some(Op::Function) => self.function = second,
            Some(Op::ReturnValue) => {
                let to = self.lanes(self.function);
                self.pass(first, &to, Passage::Unchanged);
            }
            Some(op @ (Op::Store | Op::AtomicStore)) => {
                let from = self.lanes(if op == Op::Store { second } else { fourth });
                self.store(&from, first);
            }
            Some(Op::CopyMemory) => {
                let Shape::Pointer(_, held) = self.declared.type_of(second).shape else { return Some(()) };
                let count = self.declared.ty(held).lanes.len();
                let between = self.graph.add_nodes(count).0;
                let between: Vec<_> = (between..between + count).map(Node).collect();
                self.load(second, &between);
                self.store(&between, first);
            }
            Some(Op::SpecConstantOp) => {
                self.value(Op::from_u32(instruction.word(3)), second, instruction.after(4), most)?
            }
            op if first != 0 && self.declared.type_id(second) == first => {
                self.value(op, second, instruction.after(3), most)?
            }
            _ => {}
        }
        (self.graph.size() <= most).then_some(())
    }

    fn value(&mut self, op: Option<Op>, id: Id, operands: &[Id], most: usize) -> Option<()> {
        let (declared, operand) = (self.declared, |index: usize| operands.get(index).copied().unwrap_or(0));
        let (ty, op) = (declared.type_of(id), op.unwrap_or(Op::Nop));
        if matches!(op, Op::ISub | Op::ISubBorrow) || is_among(op, Op::IEqual, Op::SLessThanEqual) {
            let [left, right] = [0, 1].map(|index| self.lanes(operand(index)));
            self.graph.peers.extend(left.into_iter().zip(right).map(<[Node; 2]>::from));
        }
        if op == Op::Variable && operands.len() < 2 {
            return Some(());
        }
        let to = self.lanes(id);
        let literals = |from: usize| operands.iter().skip(from).map(|&index| Some(index.into()));
        let (from, passage): (Vec<Id>, _) = match op {
            _ if to.is_empty() => return Some(()),
            Op::Load => {
                self.load(operand(0), &to);
                return Some(());
            }
            _ if is_among(op, Op::AtomicLoad, Op::AtomicXor) => {
                self.load(operand(0), &to);
                let given = self.lanes(operand(if op == Op::AtomicCompareExchange { 4 } else { 3 }));
                self.store(&given, operand(0));
                return Some(());
            }
            Op::SpecConstant => {
                let Some(number) = declared.decoration(id, Decoration::SpecId) else { return Some(()) };
                for (lane, &node) in ty.lanes.iter().zip(&to) {
                    let source =
                        self.graph.source(Words { space: Space::Constants, at: lane.at.after(8 * u64::from(number)) });
                    self.graph.join(source, node, Passage::Unchanged);
                }
                return Some(());
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageSampleExplicitLod | Op::ImageSampleImplicitLod => {
                let source = self.graph.source(ELSEWHERE);
                self.join(&[source], &to, Passage::Unchanged);
                return Some(());
            }
            Op::CompositeExtract | Op::VectorExtractDynamic => {
                let indices = literals(1).map(|index| index.filter(|_| op == Op::CompositeExtract));
                for part in declared.select_all(Part::whole(declared.type_id(operand(0))), indices) {
                    let from = self.part(operand(0), part);
                    self.join(&from, &to, Passage::Unchanged);
                }
                return Some(());
            }
            Op::CompositeInsert => {
                for part in declared.select_all(Part::whole(declared.type_id(id)), literals(2)) {
                    let to = self.part(id, part);
                    self.pass(operand(0), &to, Passage::Unchanged);
                }
                (vec![operand(1)], Passage::Unchanged)
            }
            Op::CompositeConstruct | Op::SpecConstantComposite if !matches!(ty.shape, Shape::Array(..)) => {
                let from: Vec<_> = operands.iter().flat_map(|&part| self.lanes(part)).take(to.len()).collect();
                self.join(&from, &to, Passage::Unchanged);
                return Some(());
            }
            Op::VectorShuffle => {
                let (both, width) =
                    ([self.lanes(operand(0)), self.lanes(operand(1))].concat(), 1 + usize::from(ty.is_wide));
                for (to, &chosen) in to.chunks(width).zip(operands.iter().skip(2)) {
                    self.join(both.chunks(width).nth(chosen as usize).unwrap_or_default(), to, Passage::Unchanged);
                }
                return Some(());
            }
            Op::UConvert | Op::SConvert | Op::ConvertUToPtr | Op::ConvertPtrToU
                if ty.is_wide != declared.type_of(operand(0)).is_wide =>
            {
                let from = self.lanes(operand(0));
                self.join_halves((&from, !ty.is_wide, 0), (&to, ty.is_wide, 0));
                return Some(());
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::IMul | Op::UDiv
                if ty.is_wide
                    && let Some((other, is_up)) = self.moves_a_half(op, [operand(0), operand(1)]) =>
            {
                let (from, half) = (self.lanes(other), usize::from(is_up));
                self.join_halves((&from, true, 1 - half), (&to, true, half));
                return Some(());
            }
            Op::IAddCarry | Op::ISubBorrow => {
                operands.iter().take(2).for_each(|&from| self.pass(from, &to[..to.len() / 2], Passage::Offset));
                return Some(());
            }
            Op::FunctionParameter => (self.places.arguments.get(&id).cloned().unwrap_or_default(), Passage::Unchanged),
            Op::Variable => (vec![operand(1)], Passage::Unchanged),
            Op::Select => (vec![operand(1), operand(2)], Passage::Unchanged),
            Op::Phi => (operands.iter().copied().step_by(2).collect(), Passage::Unchanged),
            Op::CompositeConstruct | Op::SpecConstantComposite => (operands.into(), Passage::Unchanged),
            Op::VectorInsertDynamic => (vec![operand(0), operand(1)], Passage::Unchanged),
            Op::FunctionCall
            | Op::CopyObject
            | Op::CopyLogical
            | Op::Bitcast
            | Op::ConvertUToPtr
            | Op::ConvertPtrToU => (vec![operand(0)], Passage::Unchanged),
            Op::UConvert | Op::SConvert | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                (vec![operand(0)], Passage::Offset)
            }
            _ if declared.is_address(id) && is_among(op, Op::AccessChain, Op::InBoundsPtrAccessChain) => {
                (vec![operand(0)], Passage::Offset)
            }
            // Nothing is left of half an address after these.
            Op::Constant | Op::ConstantComposite | Op::Function => return Some(()),
            _ if !ty.is_wide && is_among(op, Op::IMul, Op::SMod) => return Some(()),
            _ if ty.is_float && (op as u32) < Op::GroupNonUniformElect as u32 => return Some(()),
            // Any other may hand on an operand of its own size.
            _ => {
                let is_alike = |&&other: &&Id| {
                    let other = declared.type_of(other);
                    (other.lanes.len(), other.is_float) == (to.len(), ty.is_float)
                };
                let skipped = if op == Op::ExtInst { 2 } else { 0 };
                (operands.iter().skip(skipped).filter(is_alike).copied().collect(), Passage::Offset)
            }
        };
        from.into_iter().try_for_each(|from| {
            self.pass(from, &to, passage);
            (self.graph.size() <= most).then_some(())
        })
    }

    /// The operand that a shift, product or quotient moves by 32 bits, and whether it goes up.
    fn moves_a_half(&self, op: Op, [left, right]: [Id; 2]) -> Option<(Id, bool)> {
        let is = |id, value| self.declared.constant(id) == Some(value);
        match op {
            Op::IMul if is(left, 1 << 32) => Some((right, true)),
            Op::IMul | Op::UDiv => is(right, 1 << 32).then_some((left, op == Op::IMul)),
            _ => is(right, 32).then_some((left, op == Op::ShiftLeftLogical)),
        }
    }

    /// Each side is its lanes, whether its numbers are wide, and which half of each takes part.
    fn join_halves(&mut self, from: (&[Node], bool, usize), to: (&[Node], bool, usize)) {
        let [from, to] = [from, to].map(|(lanes, is_wide, half)| {
            lanes.iter().copied().skip(half).step_by(1 + usize::from(is_wide)).collect::<Vec<_>>()
        });
        self.join(&from, &to, Passage::Unchanged);
    }
}
