//! The label regions that are open on a queue. Those of command buffers carry over from one buffer to the next.

use super::{selection::Selection, sites::Sites};
use crate::survey::Survey;
use std::{borrow::Cow, collections::BTreeSet, sync::Arc};
use vklap_format::{codec::Decoded, results::PathId, schema::args};

/// Deeper labels are ignored.
const DEEPEST: usize = 64;

/// What turns labels into paths.
pub struct Naming {
    pub sites: Sites,
    pub selection: Selection,
    /// It knows which numbers in labels count frames.
    pub survey: Arc<Survey>,
    pub unended: Unended,
}

impl Naming {
    pub fn new(only: &[String], survey: Arc<Survey>) -> Self {
        Self { sites: Sites::default(), selection: Selection::new(only), survey, unended: Unended::default() }
    }

    /// The same, but with nothing named yet.
    pub fn afresh(&self) -> Self {
        let (selection, survey, unended) = (self.selection.clone(), self.survey.clone(), self.unended.clone());
        Self { sites: Sites::default(), selection, survey, unended }
    }
}

/// The labels, without their counters, that the program never ends.
#[derive(Clone, Default)]
pub struct Unended {
    /// Each ends when it begins again.
    pub repeated: BTreeSet<Box<str>>,
    /// Each ends when another of them begins.
    pub one_after_another: BTreeSet<Box<str>>,
}

impl Unended {
    fn ends(&self, begun: &str, open: &str) -> bool {
        let are_in_line = self.one_after_another.contains(begun) && self.one_after_another.contains(open);
        are_in_line || (begun == open && self.repeated.contains(begun))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.repeated.iter().chain(&self.one_after_another).map(|label| &**label)
    }
}

/// The text of a command that begins a label.
pub fn label_of<'a>(call: &'a Decoded) -> Cow<'a, str> {
    let text = match call.try_view::<args::CmdDebugMarkerBeginEXT>() {
        Some(args) => args.marker_info().map(|marker| marker.marker_name()),
        None => call.view::<args::CmdBeginDebugUtilsLabelEXT>().label_info().map(|label| label.label_name()),
    };
    text.unwrap_or_default()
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
    /// Returns how many of its labels stay as they were.
    fn push(&mut self, Naming { survey, unended, .. }: &Naming, label: &str) -> usize {
        if unended.all().next().is_some() {
            let begun = survey.labels.stable(label);
            if let Some(at) = self.labels.iter().position(|open| unended.ends(&begun, &survey.labels.stable(open))) {
                self.labels.truncate(at);
                self.ignored = 0;
            }
        }
        let kept = self.labels.len();
        if kept < DEEPEST {
            self.labels.push(label.into())
        } else {
            self.ignored += 1
        }
        kept
    }

    fn pop(&mut self) -> usize {
        match self.ignored {
            0 => _ = self.labels.pop(),
            _ => self.ignored -= 1,
        }
        self.labels.len()
    }
}

impl Labels {
    #[inline]
    pub fn innermost(&self) -> Region {
        self.regions.last().copied().unwrap_or(Region { path: PathId::ROOT, is_selected: false })
    }

    /// The open labels, outermost first: the queue's own, and those of its command buffers.
    pub fn open(&self) -> [&[String]; 2] {
        [&self.on_queue.labels, &self.in_buffers.labels]
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// Begins `label`, or ends one. Returns how many regions stay as they were.
    pub fn follow(&mut self, naming: &mut Naming, is_on_queue: bool, label: Option<&str>) -> usize {
        let (outer, stack) =
            if is_on_queue { (0, &mut self.on_queue) } else { (self.on_queue.labels.len(), &mut self.in_buffers) };
        let kept = outer
            + match label {
                Some(label) => stack.push(naming, label),
                None => stack.pop(),
            };
        self.regions.truncate(kept);
        self.name_new_regions(naming);
        kept
    }

    /// Works out the path of every open region anew.
    pub fn rename(&mut self, naming: &mut Naming) {
        self.regions.clear();
        self.name_new_regions(naming);
    }

    fn name_new_regions(&mut self, Naming { sites, selection, survey, .. }: &mut Naming) {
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
    fn a_label_that_never_ends_ends_with_all_inside_it_where_its_like_begins() {
        let mut naming = Naming::new(&[], Arc::default());
        naming.unended.repeated.insert("token".into());
        naming.unended.one_after_another.extend(["a".into(), "b".into()]);
        let mut labels = Labels::default();
        let paths = ["all", "token", "node", "node", "token", "a", "b"].map(|label| {
            labels.follow(&mut naming, false, Some(label));
            naming.sites.path_text(labels.innermost().path).to_owned()
        });
        assert_eq!(paths[3..], ["all/token/node/node", "all/token", "all/token/a", "all/token/b"]);
    }

    #[test]
    fn only_takes_a_command_a_label_or_a_path_with_all_inside_it() {
        let mut naming = Naming::new(&["vkCmdCopy*".into(), "shadow?".into(), "post/blur".into()], Arc::default());
        let is_selected = |path: &[&str]| {
            let mut labels = Labels::default();
            path.iter().for_each(|label| _ = labels.follow(&mut naming, false, Some(label)));
            labels.innermost().is_selected
        };
        let paths = [&["scene", "shadows", "sun"][..], &["post", "blur"], &["post"], &["blur"]];
        assert_eq!(paths.map(is_selected), [true, true, false, false]);
        let takes = |name| naming.selection.takes_command(Spelling::named(name).unwrap());
        assert_eq!(["vkCmdDraw", "vkCmdCopyImage"].map(takes), [false, true]);
    }
}
