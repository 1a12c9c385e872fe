//! The names that people know things by.

use crate::{measured::Measured, text};
use rustc_hash::FxHashMap;
use vklap_format::{
    limits::LABEL_DEPTH,
    results::{Activity, Attached, Details, PathId, Pipeline, PipelineId, Site, SiteKind, Size, SizeId, call_id},
};

pub struct Names {
    /// By path id: the labels joined by `/`.
    paths: Vec<String>,
    depths: Vec<usize>,
    /// By path id: the path that stands for it.
    shown: Vec<PathId>,
    /// By pipeline id.
    pipelines: Vec<String>,
    /// The same with the main shader's source file, where the program named neither that shader nor the pipeline.
    told: Vec<String>,
    /// By site id, for the passes that have no name or label of their own.
    attached: FxHashMap<usize, Attached>,
    /// By site id: what tells it from the sites of the same kind, path and command, and whether there are any.
    tags: Vec<(String, bool)>,
    /// By site id, where its size is not just the one that it first had.
    sizes: FxHashMap<usize, String>,
}

impl Names {
    pub fn new(results: &Measured, details: &Details) -> Self {
        let (mut paths, mut depths, mut shown) = (vec![String::new()], vec![0], vec![PathId::ROOT]);
        for (id, path) in results.paths.iter().enumerate().skip(1) {
            let parent = shown[path.parent.index()];
            let depth = depths[parent.index()] + 1;
            depths.push(depth);
            shown.push(if depth > LABEL_DEPTH { parent } else { PathId(id as u32) });
            paths.push(match depth {
                1 => path.label.clone(),
                ..=LABEL_DEPTH => format!("{}/{}", paths[parent.index()], path.label),
                _ => String::new(),
            });
        }
        let mut kinds = FxHashMap::default();
        let mut counts = Vec::new();
        let mut places = Vec::with_capacity(results.sites.len());
        for site in results.sites {
            let key = (site.kind, paths[shown[site.path.index()].index()].as_str(), site.command.as_str());
            let kind = *kinds.entry(key).or_insert(counts.len());
            counts.resize(kinds.len(), 0);
            counts[kind] += 1;
            places.push((counts[kind], kind));
        }
        let mut tags: Vec<_> =
            places.into_iter().map(|(place, kind)| (format!("#{place}"), counts[kind] > 1)).collect();
        for identity in &details.identities {
            let (tag, is_needed) = &mut tags[identity.site.index()];
            (*tag, *is_needed) = (identity.tag.clone(), *is_needed || identity.tag != "#1");
        }
        // A label that holds one pass names it.
        let is_unnamed =
            |site: &Site, is_one_of_several| site.object.is_none() && (site.path == PathId::ROOT || is_one_of_several);
        let attached = details.attached.iter().map(|&(site, attached)| (site.index(), attached));
        let attached = attached.filter(|&(index, _)| is_unnamed(&results.sites[index], tags[index].1)).collect();
        let pipelines = pipeline_names(results);
        let told = with_source_files(&pipelines, results, details);
        Self { pipelines, told, attached, paths, depths, shown, tags, sizes: size_ranges(results, details) }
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
        site.pipeline.map(|id| self.pipeline_name(id))
    }

    /// With its source file, where that is all that tells what it is: `fragment main dc46d46d (blur.frag)`.
    pub fn told_pipeline(&self, site: &Site) -> Option<&str> {
        site.pipeline.map(|id| self.told[id.index()].as_str())
    }

    pub fn pipeline_name(&self, id: PipelineId) -> &str {
        &self.pipelines[id.index()]
    }

    /// Its amount of work, or the range of that: `36 vertices to 90 vertices x 2`.
    pub fn size<'a>(&'a self, results: &'a Measured<'a>, index: usize) -> &'a str {
        self.sizes.get(&index).unwrap_or(&results.sites[index].size)
    }

    /// Unique among sites of one kind, and the same in each replay of a trace: `scene/vkCmdDraw#3` or `vkCmdDraw@1a2b3c4d`.
    pub fn id(&self, results: &Measured, index: usize) -> String {
        let site = &results.sites[index];
        call_id(self.path(site.path), command(site), &self.tags[index].0)
    }

    /// What the site does, without its label path: `vkCmdDraw #3, sky, 36 vertices`.
    pub fn what(&self, results: &Measured, index: usize) -> String {
        self.what_together(results, index, 1)
    }

    /// The same for `count` sites with one command and pipeline, from the one at `index`: `40× vkCmdDraw, sky`.
    pub fn what_together(&self, results: &Measured, index: usize, count: usize) -> String {
        let site = &results.sites[index];
        if count > 1 {
            let pipeline = self.told_pipeline(site).map(|name| format!(", {name}")).unwrap_or_default();
            return format!("{}× {}{pipeline}", text::number(count as u64), command(site));
        }
        self.what_sized(results, index, self.size(results, index))
    }

    /// The same for one execution, which had this size.
    pub fn what_sized(&self, results: &Measured, index: usize, size: &str) -> String {
        let site = &results.sites[index];
        let mut what = command(site).to_owned();
        if let (tag, true) = &self.tags[index] {
            what.extend([" ", tag]);
        }
        let attached = self.attached.get(&index).map(Attached::to_string);
        for part in
            [site.object.as_deref(), self.told_pipeline(site), Some(size), attached.as_deref()].into_iter().flatten()
        {
            if !part.is_empty() {
                what.extend([", ", part]);
            }
        }
        what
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

/// By pipeline id. Those that would share a name get all their shaders.
fn pipeline_names(results: &Measured) -> Vec<String> {
    let (titles, mut counts) = (Vec::from_iter(results.pipelines.iter().map(|one| one.title())), FxHashMap::default());
    titles.iter().for_each(|title| *counts.entry(title).or_insert(0) += 1);
    let both = results.pipelines.iter().zip(&titles);
    both.map(|(pipeline, title)| if counts[title] > 1 { pipeline.full_title() } else { title.clone() }).collect()
}

fn with_source_files(names: &[String], results: &Measured, details: &Details) -> Vec<String> {
    let files: FxHashMap<_, _> = details.shaders.iter().map(|facts| (facts.shader.key(), &facts.file)).collect();
    let file = |pipeline: &Pipeline| {
        let shader = pipeline.main_shader().filter(|shader| pipeline.name.is_none() && shader.name.is_none())?;
        Option::as_ref(files.get(&shader.key())?)
    };
    let both = names.iter().zip(results.pipelines.iter().map(file));
    both.map(|(name, file)| file.map_or_else(|| name.clone(), |file| format!("{name} ({file})"))).collect()
}

/// The product of the numbers in a size, by which sizes of one command can be set in order.
pub fn magnitude(size: &str) -> u64 {
    size.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).fold(1, u64::saturating_mul)
}

fn size_ranges(results: &Measured, details: &Details) -> FxHashMap<usize, String> {
    let amount = |size: &Size| {
        if size.draws > 0 || size.groups > 0 { size.vertices.max(size.groups) } else { magnitude(&size.text) }
    };
    let (amounts, mut ends) = (Vec::from_iter(details.sizes.iter().map(amount)), vec![None; results.sites.len()]);
    for run in &details.runs {
        let size = (amounts[run.size.index()], run.size);
        let [least, most] = ends[run.site.index()].get_or_insert([size; 2]);
        (*least, *most) = (size.min(*least), size.max(*most));
    }
    let range = |(index, ends): (usize, Option<[(u64, SizeId); 2]>)| {
        let [least, most] = ends?.map(|(_, size)| &details.sizes[size.index()].text);
        let range = if least == most { least.clone() } else { format!("{least} to {most}") };
        (range != results.sites[index].size).then_some((index, range))
    };
    ends.into_iter().enumerate().filter_map(range).collect()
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
