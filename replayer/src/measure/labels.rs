//! The label regions that are open on a queue. Those of command buffers carry over from one buffer to the next.

use super::{selection::Selection, sites::Sites};
use crate::survey::Survey;
use std::sync::Arc;
use vklap_format::results::PathId;

/// Deeper labels are ignored, so that a program that never ends its regions does not get a new path each frame.
const DEEPEST: usize = 64;

/// What turns labels into paths.
pub struct Naming {
    pub sites: Sites,
    pub selection: Selection,
    /// It knows which numbers in labels count frames.
    pub survey: Arc<Survey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub path: PathId,
    /// Whether `--only` names it or a region around it, with or without their counters.
    pub is_selected: bool,
}

#[derive(Clone, Default)]
pub struct Labels {
    /// The queue's own regions, which enclose those of its command buffers.
    on_queue: Stack,
    in_buffers: Stack,
    /// Outermost first.
    regions: Vec<Region>,
}

#[derive(Clone, Default)]
struct Stack {
    labels: Vec<String>,
    ignored: usize,
}

impl Stack {
    fn push(&mut self, label: &str) -> bool {
        let fits = self.labels.len() < DEEPEST;
        if fits {
            self.labels.push(label.into())
        } else {
            self.ignored += 1
        }
        fits
    }

    fn pop(&mut self) -> bool {
        let was_ignored = self.ignored > 0;
        self.ignored -= usize::from(was_ignored);
        !was_ignored && self.labels.pop().is_some()
    }
}

impl Labels {
    #[inline]
    pub fn innermost(&self) -> Region {
        self.regions.last().copied().unwrap_or(Region { path: PathId::ROOT, is_selected: false })
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    pub fn begin(&mut self, naming: &mut Naming, label: &str) {
        self.in_buffers.push(label);
        self.name_new_regions(naming);
    }

    pub fn end(&mut self) {
        if self.in_buffers.pop() {
            self.regions.pop();
        }
    }

    pub fn begin_on_queue(&mut self, naming: &mut Naming, label: &str) {
        self.on_queue.push(label);
        self.rename(naming);
    }

    pub fn end_on_queue(&mut self, naming: &mut Naming) {
        self.on_queue.pop();
        self.rename(naming);
    }

    /// Works out the path of every open region anew.
    pub fn rename(&mut self, naming: &mut Naming) {
        self.regions.clear();
        self.name_new_regions(naming);
    }

    fn name_new_regions(&mut self, Naming { sites, selection, survey }: &mut Naming) {
        let open = || self.on_queue.labels.iter().chain(&self.in_buffers.labels).map(String::as_str);
        for (depth, label) in open().enumerate().skip(self.regions.len()) {
            let (outer, stable) = (self.innermost(), survey.labels.stable(label));
            let path = sites.path(outer.path, &stable);
            let is_selected = outer.is_selected
                || [label, &stable, sites.path_text(path)].iter().any(|text| selection.takes(text))
                || selection.takes(&open().take(depth + 1).collect::<Vec<_>>().join("/"));
            self.regions.push(Region { path, is_selected });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vklap_format::schema::Spelling;

    #[test]
    fn only_takes_a_command_a_label_or_a_path_with_all_inside_it() {
        let selection = Selection::new(&["vkCmdCopy*".into(), "shadow?".into(), "post/blur".into()]);
        let mut naming = Naming { sites: Sites::default(), selection, survey: Arc::default() };
        let is_selected = |path: &[&str]| {
            let mut labels = Labels::default();
            path.iter().for_each(|label| labels.begin(&mut naming, label));
            labels.innermost().is_selected
        };
        let paths = [&["scene", "shadows", "sun"][..], &["post", "blur"], &["post"], &["blur"]];
        assert_eq!(paths.map(is_selected), [true, true, false, false]);
        let takes = |name| naming.selection.takes_command(Spelling::named(name).unwrap());
        assert_eq!(["vkCmdDraw", "vkCmdCopyImage"].map(takes), [false, true]);
    }
}
