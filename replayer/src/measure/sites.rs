//! Gives each label path, pipeline and place in a frame its id, the same in every lap.

use super::identity::{Identities, Prints, Rehearsal};
use rustc_hash::FxHashMap;
use vklap_format::{
    FrameNumber,
    results::{Entry, LabelPath, PathId, Pipeline, PipelineId, Site, SiteId, SiteKind, cuts::Stretch},
    schema::Spelling,
};

/// What sites that differ only in their order within a frame have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteKey {
    pub kind: SiteKind,
    pub command: Option<Spelling>,
    pub path: PathId,
    pub pipeline: Option<PipelineId>,
}

#[derive(Default)]
struct Group {
    /// By ordinal.
    sites: Vec<SiteId>,
    /// How many were met in the frame whose turn this is.
    met: usize,
    turn: u64,
}

#[derive(Default)]
struct Path {
    /// The labels joined by `/`.
    text: String,
    children: FxHashMap<String, PathId>,
}

pub struct Sites {
    paths: Vec<Path>,
    pipelines: FxHashMap<Pipeline, PipelineId>,
    /// By family, and by the mark that tells calls of a family apart.
    groups: FxHashMap<(SiteKey, Option<u64>), Group>,
    /// How many sites each family has.
    families: FxHashMap<SiteKey, u32>,
    stretches: FxHashMap<Stretch, SiteId>,
    /// While it is there, sites are only for messages, and never reach the results.
    rehearsal: Option<Rehearsal<SiteKey>>,
    identities: Identities<SiteKey>,
    keys: Vec<SiteKey>,
    frame: Option<FrameNumber>,
    /// Counts frames over all laps.
    turn: u64,
    /// Entries that the results file does not have yet.
    new: Vec<Entry>,
}

impl Default for Sites {
    fn default() -> Self {
        let (pipelines, groups, families, stretches, rehearsal, identities, keys, frame, turn, new) =
            Default::default();
        let paths = vec![Path::default()];
        Self { paths, pipelines, groups, families, stretches, rehearsal, identities, keys, frame, turn, new }
    }
}

impl Sites {
    pub fn begin_lap(&mut self) {
        self.frame = None;
    }

    /// Has the next lap show which calls of different frames are the same. No site may have been made yet.
    pub fn begin_rehearsal(&mut self) {
        self.rehearsal = Some(Rehearsal::default());
    }

    pub fn end_rehearsal(&mut self) {
        if let Some(rehearsal) = self.rehearsal.take() {
            self.identities = rehearsal.finish();
            (self.groups, self.families, self.stretches, self.keys) = Default::default();
        }
    }

    pub fn set_frame(&mut self, frame: FrameNumber) {
        self.turn += u64::from(self.frame.replace(frame) != Some(frame));
    }

    pub fn take_new(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.new)
    }

    pub fn path(&mut self, parent: PathId, label: &str) -> PathId {
        let (id, outer) = (PathId(self.paths.len() as u32), &mut self.paths[parent.index()]);
        if let Some(&known) = outer.children.get(label) {
            return known;
        }
        outer.children.insert(label.into(), id);
        let text = if parent == PathId::ROOT { label.into() } else { format!("{}/{label}", outer.text) };
        self.paths.push(Path { text, children: Default::default() });
        self.new.push(Entry::Path(LabelPath { parent, label: label.into() }));
        id
    }

    pub fn path_text(&self, path: PathId) -> &str {
        &self.paths[path.index()].text
    }

    /// Pipelines that differ only in fixed state share an id.
    pub fn pipeline(&mut self, pipeline: &Pipeline) -> PipelineId {
        if let Some(&known) = self.pipelines.get(pipeline) {
            return known;
        }
        let id = PipelineId(self.pipelines.len() as u32);
        self.pipelines.insert(pipeline.clone(), id);
        self.new.push(Entry::Pipeline(pipeline.clone()));
        id
    }

    fn add(&mut self, key: SiteKey, site: Site) -> SiteId {
        self.keys.push(key);
        self.new.extend(self.rehearsal.is_none().then_some(Entry::Site(site)));
        SiteId(self.keys.len() as u32 - 1)
    }

    /// The next site in this frame that is like this. `details` gives a new site's object name and size.
    pub fn next(
        &mut self,
        key: SiteKey,
        prints: Prints,
        pass: Option<SiteId>,
        details: impl FnOnce() -> (Option<String>, String),
    ) -> SiteId {
        self.rehearsal.iter_mut().for_each(|rehearsal| rehearsal.see(key, self.turn, prints));
        let like = (key, self.identities.mark(&key, prints));
        let group = self.groups.entry(like).or_default();
        if std::mem::replace(&mut group.turn, self.turn) != self.turn || key.kind == SiteKind::Label {
            group.met = 0;
        }
        group.met += 1;
        if let Some(&known) = group.sites.get(group.met - 1) {
            return known;
        }
        group.sites.push(SiteId(self.keys.len() as u32));
        let (SiteKey { kind, path, pipeline, .. }, (object, size)) = (key, details());
        let (command, count) = (key.command.map_or("", Spelling::name).into(), self.families.entry(key).or_default());
        let ordinal = std::mem::replace(count, *count + 1);
        self.add(key, Site { kind, command, path, pipeline, ordinal, pass, object, size })
    }

    pub fn stretch(&mut self, stretch: Stretch) -> SiteId {
        if let Some(&known) = self.stretches.get(&stretch) {
            return known;
        }
        let id = self
            .add(SiteKey { kind: SiteKind::Label, command: None, path: PathId::ROOT, pipeline: None }, stretch.site());
        self.stretches.insert(stretch, id);
        id
    }

    pub fn is_call(&self, site: SiteId) -> bool {
        matches!(self.keys[site.index()].kind, SiteKind::Call | SiteKind::WholePass)
    }

    pub fn describe(&self, site: SiteId) -> String {
        let key = self.keys[site.index()];
        let what = key
            .command
            .map_or(if key.kind == SiteKind::Label { "the region" } else { "a command buffer" }, Spelling::name);
        if key.path == PathId::ROOT { what.into() } else { format!("{what} in \"{}\"", self.path_text(key.path)) }
    }
}
