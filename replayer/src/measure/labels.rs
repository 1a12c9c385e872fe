//! The label regions that are open on a queue. Those of command buffers carry over from one buffer to the next.
//!
//! A translator's labels begin and end across the program's. So they are no regions, and come last in a call's path.

use super::{
    selection::Selection,
    sites::Sites,
    translators::{self, Author},
};
use crate::survey::Survey;
use std::{borrow::Cow, collections::BTreeSet, sync::Arc};
use vklap_format::{
    codec::Decoded,
    results::{PathId, SiteKind},
    schema::args,
};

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

/// What a command that begins a label says.
#[derive(Clone, Default)]
pub struct Label<'a> {
    pub text: Cow<'a, str>,
    pub colour: [f32; 4],
}

impl<'a> Label<'a> {
    /// `call` begins one, on a queue or in a command buffer.
    pub fn of(call: &'a Decoded) -> Self {
        if let Some(marker) = call.try_view::<args::CmdDebugMarkerBeginEXT>().map(|args| args.marker_info()) {
            return marker.map(|it| Self { text: it.marker_name(), colour: it.color }).unwrap_or_default();
        }
        let on_queue = call.try_view::<args::QueueBeginDebugUtilsLabelEXT>().map(|args| args.label_info());
        let info = on_queue.unwrap_or_else(|| call.view::<args::CmdBeginDebugUtilsLabelEXT>().label_info());
        info.map(|it| Self { text: it.label_name(), colour: it.color }).unwrap_or_default()
    }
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
    /// The program's, outermost first.
    regions: Vec<Region>,
    /// The last of those with a translator's labels inside it, while there are any.
    detail: Option<Region>,
}

#[derive(Clone, Default)]
struct Stack {
    labels: Vec<(Label<'static>, Author)>,
    ignored: usize,
}

impl Stack {
    fn by(&self, author: Author) -> impl Iterator<Item = &str> + Clone {
        self.labels.iter().filter(move |open| open.1 == author).map(|open| &*open.0.text)
    }

    /// Returns how many of the program's labels stay as they were.
    fn push(&mut self, Naming { survey, unended, .. }: &Naming, Label { text, colour }: &Label) -> usize {
        if unended.all().next().is_some() {
            let begun = survey.labels.stable(text);
            if let Some(at) =
                self.labels.iter().position(|open| unended.ends(&begun, &survey.labels.stable(&open.0.text)))
            {
                self.labels.truncate(at);
                self.ignored = 0;
            }
        }
        let kept = self.by(Author::Program).count();
        if self.labels.len() < DEEPEST {
            let author = translators::author(&survey.application, text, *colour);
            self.labels.push((Label { text: text.to_string().into(), colour: *colour }, author))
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
        self.by(Author::Program).count()
    }
}

impl Labels {
    #[inline]
    pub fn innermost(&self) -> Region {
        self.detail.or(self.regions.last().copied()).unwrap_or(Region { path: PathId::ROOT, is_selected: false })
    }

    /// The region of a site that begins now. A translator begins a pass when it first draws, and goes on with it past
    /// the program's label, so that pass is under the translator's labels alone.
    pub fn around(&self, kind: SiteKind, Naming { sites, survey, .. }: &mut Naming) -> Region {
        let Some(detail) = self.detail.filter(|_| kind == SiteKind::Pass) else { return self.innermost() };
        let labels = self.on_queue.by(Author::Detail).chain(self.in_buffers.by(Author::Detail));
        Region {
            path: labels.fold(PathId::ROOT, |outer, label| sites.path(outer, &survey.labels.stable(label))),
            ..detail
        }
    }

    /// The open labels, outermost first: the queue's own, and those of its command buffers.
    pub fn open(&self) -> [Vec<&Label<'static>>; 2] {
        [&self.on_queue, &self.in_buffers].map(|stack| stack.labels.iter().map(|open| &open.0).collect())
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// Begins `label`, or ends one. Returns how many regions stay as they were.
    pub fn follow(&mut self, naming: &mut Naming, is_on_queue: bool, label: Option<&Label>) -> usize {
        let (outer, stack) = if is_on_queue {
            (0, &mut self.on_queue)
        } else {
            (self.on_queue.by(Author::Program).count(), &mut self.in_buffers)
        };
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
        let by = |author| self.on_queue.by(author).chain(self.in_buffers.by(author));
        let (open, own) = (by(Author::Program).chain(by(Author::Detail)), by(Author::Program).count());
        self.detail = None;
        for (depth, label) in open.clone().enumerate().skip(self.regions.len()) {
            let (outer, stable) = (self.innermost(), survey.labels.stable(label));
            let path = sites.path(outer.path, &stable);
            let is_selected = outer.is_selected
                || [label, &stable, sites.path_text(path)].iter().any(|text| selection.takes(text))
                || selection.takes(&open.clone().take(depth + 1).collect::<Vec<_>>().join("/"));
            let region = Region { path, is_selected };
            if depth < own { self.regions.push(region) } else { self.detail = Some(region) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Application;
    use vklap_format::schema::Spelling;

    fn plain(text: &str) -> Label<'_> {
        Label { text: text.into(), ..Label::default() }
    }

    #[test]
    fn a_translators_labels_come_after_the_programs_wherever_they_begin() {
        let coloured = |text: &'static str, colour: u32| {
            let [_, red, green, blue] = colour.to_be_bytes().map(|part| f32::from(part) / 255.0);
            Some(Label { text: text.into(), colour: [red, green, blue, 1.0] })
        };
        let (wrapper, pass) = (coloured("Graphics commands", 0xdcc0a2), coloured("Color pass", 0xf0e6dc));
        let [scene, light, heavy] = ["Scene", "Light", "Heavy"].map(|text| coloured(text, 0xffffff));
        let steps = [wrapper, scene, light, pass.clone(), None, None, pass, heavy, None, None];
        let paths = |engine, kind| {
            let mut survey = Survey::default();
            survey.application = Application::on_engine(engine);
            let (mut naming, mut labels) = (Naming::new(&[], Arc::new(survey)), Labels::default());
            steps.each_ref().map(|step| {
                labels.follow(&mut naming, false, step.as_ref());
                let path = labels.around(kind, &mut naming).path;
                naming.sites.path_text(path).to_owned()
            })
        };
        let translated = paths(c"DXVK", SiteKind::Call);
        assert_eq!(translated[..4], ["", "Scene", "Scene/Light", "Scene/Light/Color pass"]);
        assert_eq!(translated[6..], ["Scene/Color pass", "Scene/Heavy/Color pass", "Scene/Color pass", "Scene"]);
        assert_eq!(paths(c"DXVK", SiteKind::Pass)[2..4], ["Scene/Light", "Color pass"]);
        assert_eq!(paths(c"another", SiteKind::Pass)[7], "Graphics commands/Scene/Color pass/Heavy");
    }

    #[test]
    fn a_label_that_never_ends_ends_with_all_inside_it_where_its_like_begins() {
        let mut naming = Naming::new(&[], Arc::default());
        naming.unended.repeated.insert("token".into());
        naming.unended.one_after_another.extend(["a".into(), "b".into()]);
        let mut labels = Labels::default();
        let paths = ["all", "token", "node", "node", "token", "a", "b"].map(|label| {
            labels.follow(&mut naming, false, Some(&plain(label)));
            naming.sites.path_text(labels.innermost().path).to_owned()
        });
        assert_eq!(paths[3..], ["all/token/node/node", "all/token", "all/token/a", "all/token/b"]);
    }

    #[test]
    fn only_takes_a_command_a_label_or_a_path_with_all_inside_it() {
        let mut naming = Naming::new(&["vkCmdCopy*".into(), "shadow?".into(), "post/blur".into()], Arc::default());
        let is_selected = |path: &[&str]| {
            let mut labels = Labels::default();
            path.iter().for_each(|label| _ = labels.follow(&mut naming, false, Some(&plain(label))));
            labels.innermost().is_selected
        };
        let paths = [&["scene", "shadows", "sun"][..], &["post", "blur"], &["post"], &["blur"]];
        assert_eq!(paths.map(is_selected), [true, true, false, false]);
        let takes = |name| naming.selection.takes_command(Spelling::named(name).unwrap());
        assert_eq!(["vkCmdDraw", "vkCmdCopyImage"].map(takes), [false, true]);
    }
}
