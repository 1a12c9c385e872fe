//! Which lanes each lane's value may come from, in any order of execution.

use super::{declared::Id, places::Space, stripe::Stripe};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub usize);

/// 32-bit words outside the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Words<P> {
    pub space: Space<P>,
    pub at: Stripe,
}

/// Whether a value arrives as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Passage {
    Unchanged,
    Offset,
}

#[derive(Default)]
pub struct Graph {
    /// By node.
    origins: Vec<Vec<(Node, Passage)>>,
    edges: usize,
    /// The node of all that is read from each.
    read: FxHashMap<Words<Id>, Node>,
    sources: FxHashMap<Node, Words<Id>>,
    /// The node of all that is stored to each.
    pub stored: FxHashMap<Words<Id>, Node>,
    /// The lanes that are compared with or subtracted from one another.
    pub peers: Vec<[Node; 2]>,
}

impl Graph {
    pub fn size(&self) -> usize {
        self.origins.len() + self.edges
    }

    /// The first of that many.
    pub fn add_nodes(&mut self, count: usize) -> Node {
        self.origins.resize_with(self.origins.len() + count, Vec::new);
        Node(self.origins.len() - count)
    }

    pub fn join(&mut self, from: Node, to: Node, passage: Passage) {
        self.origins[to.0].push((from, passage));
        self.edges += 1;
    }

    pub fn source(&mut self, words: Words<Id>) -> Node {
        let node = self.read.get(&words).copied().unwrap_or_else(|| self.add_nodes(1));
        self.read.insert(words, node);
        self.sources.insert(node, words);
        node
    }

    pub fn sink(&mut self, words: Words<Id>) -> Node {
        let node = self.stored.get(&words).copied().unwrap_or_else(|| self.add_nodes(1));
        self.stored.insert(words, node);
        node
    }

    /// What may reach any of `nodes` from outside, in order. None once that has taken more than `steps`.
    pub fn sources_of(
        &self,
        nodes: impl IntoIterator<Item = Node>,
        steps: &mut usize,
    ) -> Option<Vec<(Words<Id>, Passage)>> {
        let mut open: Vec<_> = nodes.into_iter().map(|node| (node, Passage::Unchanged)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some((node, passage)) = open.pop() {
            *steps = steps.checked_sub(1)?;
            if seen.insert((node, passage)) {
                found.extend(self.sources.get(&node).map(|&words| (words, passage)));
                open.extend(self.origins[node.0].iter().map(|&(from, own)| (from, own.max(passage))));
            }
        }
        found.sort_unstable();
        Some(found)
    }

    /// The nodes that any of the sources which `is_chosen` picks may reach.
    pub fn reached_from(&self, is_chosen: impl Fn(&Words<Id>) -> bool) -> FxHashSet<Node> {
        let mut onward = vec![Vec::new(); self.origins.len()];
        for (to, origins) in self.origins.iter().enumerate() {
            origins.iter().for_each(|(from, _)| onward[from.0].push(Node(to)));
        }
        let mut open: Vec<_> = self.read.iter().filter(|(words, _)| is_chosen(words)).map(|(_, &node)| node).collect();
        let mut reached = FxHashSet::default();
        while let Some(node) = open.pop() {
            if reached.insert(node) {
                open.extend(&onward[node.0]);
            }
        }
        reached
    }
}
