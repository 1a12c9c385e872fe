//! Finds the labels that a program begins again and again, and never ends.

use super::reader::Visitor;
use crate::{measure::Unended, survey::Survey};
use rustc_hash::FxHashMap;
use vklap_format::schema::role::{Cmd, Edge, Role};

/// More labels than this that are each left open once are not a few around all the work, but one after another.
const MOST_ENCLOSING: usize = 8;

/// Whether the trace has more calls that begin a label than that end one.
pub fn may_have_any(survey: &Survey) -> bool {
    let balance = |edge_of: fn(Role) -> Option<Edge>| {
        let signed = |(role, count): (Role, u64)| {
            Some(if edge_of(role)? == Edge::Begin { count as i64 } else { -(count as i64) })
        };
        survey
            .contents
            .commands()
            .map(|(spelling, count)| (spelling.command().role(), count))
            .filter_map(signed)
            .sum::<i64>()
    };
    balance(|role| if let Role::QueueLabel(edge) = role { Some(edge) } else { None }) > 0
        || balance(|role| if let Role::Cmd(Cmd::Label(edge)) = role { Some(edge) } else { None }) > 0
}

pub struct OpenLabels<'a> {
    survey: &'a Survey,
    /// By queue, and by whether they are the queue's own. Each is without its counters.
    stacks: FxHashMap<(u64, bool), Vec<Box<str>>>,
}

impl<'a> OpenLabels<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        Self { survey, stacks: FxHashMap::default() }
    }

    pub fn judge(self) -> Unended {
        let mut unended = Unended::default();
        for stack in self.stacks.into_values() {
            let mut counts = FxHashMap::<_, usize>::default();
            stack.into_iter().for_each(|label| *counts.entry(label).or_default() += 1);
            let are_many = counts.values().filter(|&&count| count == 1).count() > MOST_ENCLOSING;
            for (label, count) in counts {
                match count {
                    1 => unended.one_after_another.extend(are_many.then_some(label)),
                    _ => _ = unended.repeated.insert(label),
                }
            }
        }
        unended
    }
}

impl Visitor for OpenLabels<'_> {
    fn label(&mut self, queue: u64, is_on_queue: bool, label: Option<&str>) {
        let stack = self.stacks.entry((queue, is_on_queue)).or_default();
        match label {
            Some(label) => stack.push(self.survey.labels.stable(label).into()),
            None => _ = stack.pop(),
        }
    }
}
