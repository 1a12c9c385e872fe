//! Gives each label path, pipeline and place in a frame its id, the same in every lap.

use crate::engine::Kept;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::{
    FrameNumber,
    results::{Entry, LabelPath, PathId, Pipeline, PipelineId, Site, SiteId, SiteKind},
    schema::Spelling,
};
use wildmatch::WildMatch;

/// What sites that differ only in their order within a frame have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteKey {
    pub kind: SiteKind,
    pub command: Option<Spelling>,
    pub path: PathId,
    pub pipeline: Option<PipelineId>,
}

impl SiteKey {
    pub fn command_buffer() -> Self {
        Self { kind: SiteKind::CommandBuffer, command: None, path: PathId::ROOT, pipeline: None }
    }

    pub fn label(path: PathId) -> Self {
        Self { kind: SiteKind::Label, command: None, path, pipeline: None }
    }
}

#[derive(Default)]
struct Group {
    /// By ordinal.
    sites: Vec<SiteId>,
    /// How many were met in the frame whose turn this is.
    met: usize,
    turn: u64,
}

struct Path {
    /// The labels joined by `/`.
    text: String,
    is_selected: bool,
    children: FxHashMap<String, PathId>,
}

pub struct Sites {
    only: Vec<WildMatch>,
    /// By spelling: whether `--only` lets it through wherever it is.
    selected_commands: Vec<bool>,
    paths: Vec<Path>,
    pipelines: FxHashMap<Pipeline, PipelineId>,
    bound_pipelines: FxHashMap<(Vec<u64>, Option<Rc<str>>), PipelineId>,
    groups: FxHashMap<SiteKey, Group>,
    keys: Vec<SiteKey>,
    frame: Option<FrameNumber>,
    /// Counts frames over all laps.
    turn: u64,
    /// Entries that the results file does not have yet.
    new: Vec<Entry>,
}

impl Sites {
    pub fn new(only: &[String]) -> Self {
        let only: Vec<_> = only.iter().map(|pattern| WildMatch::new(pattern)).collect();
        let selects = |spelling: Spelling| {
            only.is_empty()
                || only.iter().any(|p| p.matches(spelling.name()) || p.matches(spelling.command().info().name))
        };
        let (selected_commands, root) = (
            Spelling::all().map(selects).collect(),
            Path { text: String::new(), is_selected: false, children: Default::default() },
        );
        let (pipelines, bound_pipelines, groups, keys, new) = Default::default();
        Self {
            only,
            selected_commands,
            paths: vec![root],
            pipelines,
            bound_pipelines,
            groups,
            keys,
            frame: None,
            turn: 0,
            new,
        }
    }

    pub fn begin_lap(&mut self) {
        self.frame = None;
    }

    pub fn set_frame(&mut self, frame: FrameNumber) {
        self.turn += u64::from(self.frame.replace(frame) != Some(frame));
    }

    pub fn take_new(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.new)
    }

    /// Whether `--only` names the command, a label around it, or the path of such a label.
    #[inline]
    pub fn selects(&self, command: Spelling, path: PathId) -> bool {
        self.selected_commands[command.index()] || self.selects_label(path)
    }

    #[inline]
    pub fn selects_label(&self, path: PathId) -> bool {
        self.only.is_empty() || self.paths[path.index()].is_selected
    }

    pub fn path(&mut self, parent: PathId, label: &str) -> PathId {
        let (id, outer) = (PathId(self.paths.len() as u32), &mut self.paths[parent.index()]);
        if let Some(&known) = outer.children.get(label) {
            return known;
        }
        outer.children.insert(label.into(), id);
        let text = if parent == PathId::ROOT { label.into() } else { format!("{}/{label}", outer.text) };
        let is_selected =
            outer.is_selected || self.only.iter().any(|pattern| pattern.matches(label) || pattern.matches(&text));
        self.paths.push(Path { text, is_selected, children: Default::default() });
        self.new.push(Entry::Path(LabelPath { parent, label: label.into() }));
        id
    }

    /// `objects` are a live pipeline or live shader objects. Pipelines that differ only in fixed state share an id.
    pub fn pipeline(&mut self, objects: Vec<u64>, name: Option<Rc<str>>, kept: &Kept) -> PipelineId {
        *self.bound_pipelines.entry((objects, name)).or_insert_with_key(|(objects, name)| {
            let shaders = objects.iter().filter_map(|object| kept.shaders.get(object)).flatten().cloned().collect();
            let next = PipelineId(self.pipelines.len() as u32);
            *self.pipelines.entry(Pipeline { name: name.as_deref().map(Into::into), shaders }).or_insert_with_key(
                |pipeline| {
                    self.new.push(Entry::Pipeline(pipeline.clone()));
                    next
                },
            )
        })
    }

    /// The next site of its group in this frame. `details` gives a new site's object name and size.
    pub fn next(
        &mut self,
        key: SiteKey,
        pass: Option<SiteId>,
        details: impl FnOnce() -> (Option<String>, String),
    ) -> SiteId {
        let group = self.groups.entry(key).or_default();
        if std::mem::replace(&mut group.turn, self.turn) != self.turn || key.kind == SiteKind::Label {
            group.met = 0;
        }
        if group.met == group.sites.len() {
            group.sites.push(SiteId(self.keys.len() as u32));
            self.keys.push(key);
            let (SiteKey { kind, path, pipeline, .. }, (object, size)) = (key, details());
            let (command, ordinal) = (key.command.map_or("", Spelling::name).into(), group.met as u32);
            self.new.push(Entry::Site(Site { kind, command, path, pipeline, ordinal, pass, object, size }));
        }
        group.met += 1;
        group.sites[group.met - 1]
    }

    pub fn is_call(&self, site: SiteId) -> bool {
        matches!(self.keys[site.index()].kind, SiteKind::Call | SiteKind::WholePass)
    }

    pub fn describe(&self, site: SiteId) -> String {
        let key = self.keys[site.index()];
        let what = key
            .command
            .map_or(if key.kind == SiteKind::Label { "the region" } else { "a command buffer" }, Spelling::name);
        if key.path == PathId::ROOT {
            what.into()
        } else {
            format!("{what} in \"{}\"", self.paths[key.path.index()].text)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_takes_a_command_a_label_or_a_path_with_all_inside_it() {
        let mut sites = Sites::new(&["vkCmdCopy*".into(), "shadow?".into(), "post/blur".into()]);
        let mut path = |labels: &[&str]| labels.iter().fold(PathId::ROOT, |parent, label| sites.path(parent, label));
        let paths = [&["scene", "shadows", "sun"][..], &["post", "blur"], &["post"], &["blur"]].map(&mut path);
        let [draw, copy] = ["vkCmdDraw", "vkCmdCopyImage"].map(|name| Spelling::named(name).unwrap());
        assert_eq!(paths.map(|path| sites.selects(draw, path)), [true, true, false, false]);
        assert!(sites.selects(copy, PathId::ROOT));
    }
}
