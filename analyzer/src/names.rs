//! The names that people know things by.

use crate::text;
use rustc_hash::FxHashMap;
use vklap_format::results::{Activity, Details, PathId, Pipeline, Results, Site, SiteKind};

/// A program that never ends its labels nests deeper every frame. Deeper labels count as their ancestor at this depth.
const DEEPEST: usize = 64;

pub struct Names {
    /// By path id: the labels joined by `/`.
    paths: Vec<String>,
    depths: Vec<usize>,
    /// By path id: the path that stands for it.
    shown: Vec<PathId>,
    /// By pipeline id.
    pipelines: Vec<String>,
    /// By site id: its place, from 1, among the sites of the same kind, path and command, and how many they are.
    places: Vec<(u32, u32)>,
}

impl Names {
    pub fn new(results: &Results, _details: &Details) -> Self {
        let (mut paths, mut depths, mut shown) = (vec![String::new()], vec![0], vec![PathId::ROOT]);
        for (id, path) in results.paths.iter().enumerate().skip(1) {
            let parent = shown[path.parent.index()];
            let depth = depths[parent.index()] + 1;
            depths.push(depth);
            shown.push(if depth > DEEPEST { parent } else { PathId(id as u32) });
            paths.push(match depth {
                1 => path.label.clone(),
                ..=DEEPEST => format!("{}/{}", paths[parent.index()], path.label),
                _ => String::new(),
            });
        }
        let mut kinds = FxHashMap::default();
        let mut counts = Vec::new();
        let mut places = Vec::with_capacity(results.sites.len());
        for site in &results.sites {
            let key = (site.kind, paths[shown[site.path.index()].index()].as_str(), site.command.as_str());
            let kind = *kinds.entry(key).or_insert(counts.len());
            counts.resize(kinds.len(), 0);
            counts[kind] += 1;
            places.push((counts[kind], kind));
        }
        let places = places.into_iter().map(|(place, kind)| (place, counts[kind])).collect();
        Self { pipelines: results.pipelines.iter().map(pipeline_name).collect(), paths, depths, shown, places }
    }

    pub fn shown(&self, path: PathId) -> PathId {
        self.shown[path.index()]
    }

    pub fn path(&self, path: PathId) -> &str {
        &self.paths[self.shown(path).index()]
    }

    /// 1 for an outermost label.
    pub fn depth(&self, path: PathId) -> usize {
        self.depths[self.shown(path).index()]
    }

    pub fn pipeline(&self, site: &Site) -> Option<&str> {
        site.pipeline.map(|id| self.pipelines[id.index()].as_str())
    }

    /// Unique among sites of one kind, and the same in each replay of a trace: `scene/vkCmdDraw#3`.
    pub fn id(&self, results: &Results, index: usize) -> String {
        let site = &results.sites[index];
        let path = self.path(site.path);
        format!("{path}{}{}#{}", if path.is_empty() { "" } else { "/" }, command(site), self.places[index].0)
    }

    /// What the site does, without its label path: `vkCmdDraw #3, sky, 36 vertices`.
    pub fn what(&self, results: &Results, index: usize) -> String {
        self.what_together(results, index, 1)
    }

    /// The same for `count` sites with one command and pipeline, from the one at `index`: `40× vkCmdDraw, sky`.
    pub fn what_together(&self, results: &Results, index: usize, count: usize) -> String {
        let site = &results.sites[index];
        let mut what = command(site).to_owned();
        if count > 1 {
            let pipeline = self.pipeline(site).map(|name| format!(", {name}")).unwrap_or_default();
            return format!("{}× {what}{pipeline}", text::number(count as u64));
        }
        if let (place, 2..) = self.places[index] {
            what += &format!(" #{place}");
        }
        for part in [site.object.as_deref(), self.pipeline(site), Some(&site.size)].into_iter().flatten() {
            if !part.is_empty() {
                what.extend([", ", part]);
            }
        }
        what
    }

    /// The label path and what the site does, short enough for a sentence.
    pub fn site(&self, results: &Results, index: usize) -> String {
        titled(self.path(results.sites[index].path), &self.what(results, index))
    }
}

/// `what` under its label path, short enough for a sentence.
pub fn titled(path: &str, what: &str) -> String {
    let (path, what) = (text::shortened(path, 60), text::shortened(what, 100));
    if path.is_empty() || what.is_empty() { path + &what } else { format!("{path}: {what}") }
}

fn command(site: &Site) -> &str {
    match site.kind {
        SiteKind::CommandBuffer => "command buffer",
        SiteKind::Label => "label",
        _ => &site.command,
    }
}

/// The program's name for it, or else its last shader, which is the one that tells pipelines apart most often.
pub fn pipeline_name(pipeline: &Pipeline) -> String {
    let last = pipeline.shaders.iter().find(|shader| shader.stage == "fragment").or(pipeline.shaders.last());
    match (&pipeline.name, last) {
        (Some(name), _) if !name.is_empty() => name.clone(),
        (_, Some(shader)) => {
            let module = shader.name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&shader.stage);
            format!("{module} {} {:08x}", shader.entry_point, shader.hash >> 32)
        }
        _ => "unnamed pipeline".to_owned(),
    }
}

pub fn activity_name(activity: Activity) -> &'static str {
    match activity {
        Activity::Record => "record",
        Activity::Submit => "submit",
        Activity::Wait => "wait",
        Activity::Upload => "upload",
        Activity::Compile => "compile",
    }
}
