//! From the graph of a module to the few words that matter.

use super::{
    super::instruction::{body, instructions},
    builder::Builder,
    declared::{Declared, Id},
    graph::{Node, Passage, Words},
    places::Space,
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The work that is allowed for any module, and for each of its words.
const STEPS: (usize, usize) = (1 << 18, 64);
/// How many places are tried for a low half that is not just before its high half.
const MOST_STRAY_HALVES: usize = 4;
/// With more reads than this among a module's addresses, halves are not matched.
const MOST_MATCHED: usize = 1024;

/// One of the addresses through which a shader reads or stores what matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PointerIndex(usize);

/// What a shader does with an address that it has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// It follows it, or compares it with one that it follows.
    Follows,
    /// That is where [`Space::Behind`] begins.
    Points(PointerIndex, Passage),
    /// It writes it to those of [`Flow::stores`].
    Stores(usize),
}

/// Words that may be the high halves of addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub high: Words<PointerIndex>,
    /// How far from each the low half may be, the likeliest first.
    pub to_low: Vec<i64>,
    pub uses: BTreeSet<Use>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Flow {
    /// In the order of their spaces.
    pub reads: Vec<Read>,
    pub stores: Vec<Words<PointerIndex>>,
    /// The module has device addresses, wherever they come from.
    pub follows: bool,
}

type Sources = Vec<(Words<Id>, Passage)>;

/// The reads so far, in the module's own ids.
struct Summary<'a> {
    builder: Builder<'a>,
    steps: usize,
    uses: BTreeMap<Words<Id>, BTreeSet<Use>>,
    /// Addresses with the same sources are one.
    pointers: FxHashMap<Sources, PointerIndex>,
    indices: FxHashMap<Id, PointerIndex>,
    /// The addresses that have been named, and not traced yet.
    open: Vec<Id>,
}

fn is_low_of(low: &Words<Id>, high: &Words<Id>) -> bool {
    low.space == high.space && low.at.after(4).meets(high.at)
}

impl Summary<'_> {
    fn sources(&mut self, nodes: impl IntoIterator<Item = Node>) -> Option<Sources> {
        self.builder.graph.sources_of(nodes, &mut self.steps)
    }

    fn name(&mut self, words: Words<Id>) {
        if let Space::Behind(id) = words.space {
            self.open.push(id);
        }
    }

    fn add(&mut self, words: Words<Id>, how: Use) {
        self.name(words);
        self.uses.entry(words).or_default().insert(how);
    }

    /// Returns the words that may be low halves.
    fn follow(&mut self, addresses: &[Id]) -> Option<Vec<Words<Id>>> {
        let halves: Vec<_> = addresses.iter().map(|&id| self.builder.lanes(id)).collect();
        let [lows, highs] = [0, 1].map(|half| self.sources(halves.iter().filter_map(|lanes| lanes.get(half).copied())));
        let [lows, highs] = [lows?, highs?].map(|all| Vec::from_iter(all.into_iter().map(|(words, _)| words)));
        highs.iter().for_each(|&words| self.add(words, Use::Follows));
        (lows.len().max(highs.len()) <= MOST_MATCHED).then_some(())?;
        // The end of an array may only be compared with an address, even by its low half alone.
        for half in [0, 4] {
            let is_half = |words: &Words<Id>| match half {
                0 => highs.binary_search(words).is_ok(),
                _ => lows.binary_search(words).is_ok() && highs.iter().any(|high| is_low_of(words, high)),
            };
            let graph = &self.builder.graph;
            let reached = graph.reached_from(is_half);
            let both_ways = graph.peers.iter().flat_map(|&[left, right]| [(left, right), (right, left)]);
            let peers: Vec<_> = both_ways.filter(|(one, _)| reached.contains(one)).map(|(_, other)| other).collect();
            for (words, _) in self.sources(peers)?.into_iter().filter(|(words, _)| words.space != Space::Elsewhere) {
                self.add(Words { at: words.at.after(half), ..words }, Use::Follows);
            }
        }
        Some(lows.into_iter().collect())
    }

    fn store(&mut self) -> Option<Vec<Words<Id>>> {
        let (mut stores, all) = (Vec::new(), BTreeMap::from_iter(self.builder.graph.stored.clone()));
        // Whoever reads an address from there is not decided either.
        for (to, node) in all.into_iter().filter(|(to, _)| to.space != Space::Elsewhere) {
            let (sources, is_untraced) = (self.sources([node])?, to.space == Space::Behind(0));
            for &(words, _) in &sources {
                self.add(words, if is_untraced { Use::Follows } else { Use::Stores(stores.len()) });
            }
            if !sources.is_empty() && !is_untraced {
                self.name(to);
                stores.push(to);
            }
        }
        Some(stores)
    }

    fn trace_pointers(&mut self) -> Option<()> {
        while let Some(id) = self.open.pop() {
            if self.indices.contains_key(&id) {
                continue;
            }
            let halves = self.builder.lanes(id);
            let mut sources = self.sources(halves.get(1).copied())?;
            // With the halves apart, an offset need not pass through the high one.
            if self.sources(halves.first().copied())?.iter().any(|&(_, passage)| passage == Passage::Offset) {
                sources.iter_mut().for_each(|(_, passage)| *passage = Passage::Offset);
            }
            let next = PointerIndex(self.pointers.len());
            let index = *self.pointers.entry(sources.clone()).or_insert(next);
            self.indices.insert(id, index);
            sources.into_iter().for_each(|(words, passage)| self.add(words, Use::Points(index, passage)));
        }
        Some(())
    }

    fn renamed(&self, Words { space, at }: Words<Id>) -> Words<PointerIndex> {
        let space = match space {
            Space::Push => Space::Push,
            Space::Constants => Space::Constants,
            Space::Binding { set, binding } => Space::Binding { set, binding },
            Space::Behind(id) => Space::Behind(self.indices[&id]),
            Space::Record => Space::Record,
            Space::Elsewhere => Space::Elsewhere,
        };
        Words { space, at }
    }

    /// `strays` are low halves with no high half just after them.
    fn to_low(high: &Words<Id>, lows: &[Words<Id>], strays: &[Words<Id>]) -> Vec<i64> {
        let alike = strays.iter().filter(|low| (low.space, low.at.step) == (high.space, high.at.step));
        let mut distances: Vec<_> = alike.map(|low| low.at.first.wrapping_sub(high.at.first) as i64).collect();
        distances.retain(|&distance| distance != 0 && !lows.iter().any(|low| is_low_of(low, high)));
        distances.sort_by_key(|&distance| (distance.unsigned_abs(), distance));
        distances.into_iter().take(MOST_STRAY_HALVES).chain([-4]).collect()
    }
}

impl Flow {
    /// None for a module that is too intricate to tell.
    pub fn of(words: &[u32]) -> Option<Self> {
        let (code, steps) = (instructions(body(words)?), STEPS.0 + STEPS.1 * words.len());
        let declared = Declared::of(code.clone())?;
        let converted = code.clone().filter(|found| found.op == Some(spirv::Op::ConvertUToAccelerationStructureKHR));
        let pointers = declared.values.keys().copied().filter(|&id| declared.is_address(id));
        let addresses: Vec<_> = pointers.chain(converted.map(|found| found.word(3))).collect();
        let (builder, (uses, pointers, indices, open)) = (Builder::build(&declared, code, steps)?, Default::default());
        let mut summary = Summary { builder, steps, uses, pointers, indices, open };
        let lows = summary.follow(&addresses)?;
        let highs: Vec<_> = summary.uses.keys().copied().collect();
        let is_stray = |low: &&Words<Id>| !highs.iter().any(|high| is_low_of(low, high));
        let strays: Vec<_> = lows.iter().filter(is_stray).copied().collect();
        let stores = summary.store()?;
        summary.trace_pointers()?;
        let mut reads = BTreeMap::new();
        for (words, uses) in &summary.uses {
            let high = summary.renamed(*words);
            let to_low = if uses.contains(&Use::Follows) { Summary::to_low(words, &lows, &strays) } else { vec![-4] };
            reads.entry(high).or_insert(Read { high, to_low, uses: BTreeSet::new() }).uses.extend(uses);
        }
        let stores = stores.into_iter().map(|words| summary.renamed(words)).collect();
        Some(Self { reads: reads.into_values().collect(), stores, follows: !addresses.is_empty() })
    }

    /// The places in [`reads`](Self::reads) of those of one space.
    pub fn reads_of(&self, space: Space<PointerIndex>) -> std::ops::Range<usize> {
        let [start, end] = [false, true].map(|is_end| {
            self.reads.partition_point(|read| read.high.space < space || (is_end && read.high.space == space))
        });
        start..end
    }
}
