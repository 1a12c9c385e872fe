//! Gives each label path, pipeline and place in a frame its id, the same in every lap.

use rustc_hash::FxHashMap;
use vklap_format::{
    FrameNumber,
    results::{
        Detail, Entry, LabelPath, PathId, Pipeline, PipelineId, Site, SiteId, SiteKind, Size, SizeId, cuts::Stretch,
    },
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

/// What the results file does not have yet.
pub enum New {
    Entry(Entry),
    Detail(Detail),
}

pub struct Sites {
    paths: Vec<Path>,
    pipelines: (Vec<Pipeline>, FxHashMap<Pipeline, PipelineId>),
    sizes: FxHashMap<Size, SizeId>,
    /// Those that are known by their order.
    groups: FxHashMap<SiteKey, Group>,
    /// Those that are rows of the roster. A pass may also stand in for its draws.
    rows: FxHashMap<(u32, SiteKind), SiteId>,
    /// How many sites each family has.
    families: FxHashMap<SiteKey, u32>,
    stretches: FxHashMap<Stretch, SiteId>,
    keys: Vec<SiteKey>,
    frame: Option<FrameNumber>,
    /// Counts frames over all laps.
    turn: u64,
    new: Vec<New>,
}

/// A new site's object name and size.
type Described = (Option<String>, String);

impl Default for Sites {
    fn default() -> Self {
        let (pipelines, sizes, groups, rows, families, stretches, keys, frame, turn, new) = Default::default();
        let paths = vec![Path::default()];
        Self { paths, pipelines, sizes, groups, rows, families, stretches, keys, frame, turn, new }
    }
}

impl Sites {
    pub fn begin_lap(&mut self) {
        self.frame = None;
    }

    pub fn set_frame(&mut self, frame: FrameNumber) {
        self.turn += u64::from(self.frame.replace(frame) != Some(frame));
    }

    pub fn take_new(&mut self) -> Vec<New> {
        std::mem::take(&mut self.new)
    }

    pub fn add_detail(&mut self, detail: Detail) {
        self.new.push(New::Detail(detail));
    }

    pub fn path(&mut self, parent: PathId, label: &str) -> PathId {
        let (id, outer) = (PathId(self.paths.len() as u32), &mut self.paths[parent.index()]);
        if let Some(&known) = outer.children.get(label) {
            return known;
        }
        outer.children.insert(label.into(), id);
        let text = if parent == PathId::ROOT { label.into() } else { format!("{}/{label}", outer.text) };
        self.paths.push(Path { text, children: Default::default() });
        self.new.push(New::Entry(Entry::Path(LabelPath { parent, label: label.into() })));
        id
    }

    pub fn path_text(&self, path: PathId) -> &str {
        &self.paths[path.index()].text
    }

    /// Pipelines that differ only in fixed state share an id.
    pub fn pipeline(&mut self, pipeline: &Pipeline) -> PipelineId {
        let (all, ids) = &mut self.pipelines;
        ids.get(pipeline).copied().unwrap_or_else(|| {
            ids.insert(pipeline.clone(), PipelineId(all.len() as u32));
            all.push(pipeline.clone());
            self.new.push(New::Entry(Entry::Pipeline(pipeline.clone())));
            ids[pipeline]
        })
    }

    pub fn pipeline_of(&self, id: PipelineId) -> &Pipeline {
        &self.pipelines.0[id.index()]
    }

    pub fn size(&mut self, size: &Size) -> SizeId {
        self.sizes.get(size).copied().unwrap_or_else(|| {
            self.sizes.insert(size.clone(), SizeId(self.sizes.len() as u32));
            self.add_detail(Detail::Size(size.clone()));
            self.sizes[size]
        })
    }

    fn add(&mut self, key: SiteKey, site: Site) -> SiteId {
        self.keys.push(key);
        self.new.push(New::Entry(Entry::Site(site)));
        SiteId(self.keys.len() as u32 - 1)
    }

    fn add_to_family(&mut self, key: SiteKey, pass: Option<SiteId>, (object, size): Described) -> SiteId {
        let SiteKey { kind, path, pipeline, .. } = key;
        let (command, count) = (key.command.map_or("", Spelling::name).into(), self.families.entry(key).or_default());
        let ordinal = std::mem::replace(count, *count + 1);
        self.add(key, Site { kind, command, path, pipeline, ordinal, pass, object, size })
    }

    /// The next site in this frame that is like this.
    pub fn next(&mut self, key: SiteKey, pass: Option<SiteId>, describe: impl FnOnce() -> Described) -> SiteId {
        let group = self.groups.entry(key).or_default();
        if std::mem::replace(&mut group.turn, self.turn) != self.turn || key.kind == SiteKind::Label {
            group.met = 0;
        }
        group.met += 1;
        if let Some(&known) = group.sites.get(group.met - 1) {
            return known;
        }
        group.sites.push(SiteId(self.keys.len() as u32));
        self.add_to_family(key, pass, describe())
    }

    /// The site of a row of the roster, and whether it is new.
    pub fn of_row(
        &mut self,
        row: u32,
        key: SiteKey,
        pass: Option<SiteId>,
        describe: impl FnOnce() -> Described,
    ) -> (SiteId, bool) {
        if let Some(&known) = self.rows.get(&(row, key.kind)) {
            return (known, false);
        }
        let id = self.add_to_family(key, pass, describe());
        self.rows.insert((row, key.kind), id);
        (id, true)
    }

    /// None until a lap has met the row.
    pub fn known_of_row(&self, row: u32, kind: SiteKind) -> Option<SiteId> {
        self.rows.get(&(row, kind)).copied()
    }

    pub fn key(&self, site: SiteId) -> SiteKey {
        self.keys[site.index()]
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
        let label = (key.path != PathId::ROOT).then(|| format!(" in \"{}\"", self.path_text(key.path)));
        let pipeline = key.pipeline.map(|id| format!(" with the pipeline \"{}\"", self.pipeline_of(id).title()));
        format!("{what}{}{}", label.unwrap_or_default(), pipeline.unwrap_or_default())
    }
}
