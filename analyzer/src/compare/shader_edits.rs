//! How the shaders that were replaced differ from their successors.

use super::{listing::listing, trial::Trial};
use crate::{
    document::Document,
    summary::Source,
    text::{counted, shortened},
};
use serde::Serialize;
use std::time::Duration;
use vklap_format::results::{Code, Shader, ShaderFacts, SiteId};

const MOST_EDITS: usize = 5;
const MOST_LINES: usize = 200;
const TERMINAL_LINES: usize = 20;
const LONGEST_LINE: usize = 200;
/// After this long, a difference is given that is right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Serialize)]
pub struct ShaderEdit {
    stage: String,
    entry_point: String,
    /// Hashes.
    base: String,
    new: String,
    /// The file that it was compiled from.
    source: Option<String>,
    /// What was compared: `source` or `instructions`. None unless both results have the code.
    form: Option<&'static str>,
    /// The first lines of a unified diff, and how many more it has.
    difference: Vec<String>,
    omitted_lines: usize,
}

fn with_constants(code: &Code, text: &str) -> String {
    let constants = code.constants.iter().map(|(id, value)| format!("specialization constant {id} = {value}\n"));
    constants.chain(text.lines().map(|line| line.replace('\t', "    ") + "\n")).collect()
}

/// The source where both have it and it tells, which it does not of a compiler's options.
fn texts(codes: [&Code; 2]) -> Option<(&'static str, [String; 2])> {
    let sources = codes.map(|code| with_constants(code, &code.source));
    if codes.iter().all(|code| !code.source.is_empty()) && sources[0] != sources[1] {
        return Some(("source", sources));
    }
    let [base, new] = codes.map(|code| Some(with_constants(code, &listing(&code.words)?)));
    Some(("instructions", [base?, new?]))
}

impl ShaderEdit {
    fn new(shaders: [&Shader; 2], facts: [Option<&ShaderFacts>; 2]) -> Self {
        let [base, new] = facts.map(|facts| facts?.code.as_ref());
        let (form, texts) = base.zip(new).and_then(|(base, new)| texts([base, new])).unzip();
        let [before, after] = texts.unwrap_or_default();
        let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
        let unified = diff.unified_diff().context_radius(2).to_string();
        let [base, new] = shaders.map(|shader| format!("{:016x}", shader.hash));
        Self {
            stage: shaders[1].stage.clone(),
            entry_point: shaders[1].entry_point.clone(),
            source: facts.into_iter().rev().find_map(|facts| facts?.file.clone()),
            difference: unified.lines().take(MOST_LINES).map(|line| shortened(line, LONGEST_LINE)).collect(),
            omitted_lines: unified.lines().count().saturating_sub(MOST_LINES),
            base,
            new,
            form,
        }
    }

    /// Those whose calls' time changed most come first.
    pub fn all(trial: &Trial, sources: &[Source; 2]) -> Vec<Self> {
        let mut groups = Vec::from_iter(trial.groups.iter().filter(|group| group.matched.shader_changed));
        groups.sort_by(|a, b| b.lost().abs().total_cmp(&a.lost().abs()));
        let shaders = |side: usize, sites: &[SiteId]| {
            let results = sources[side].results;
            results.sites[sites[0].index()].pipeline.into_iter().flat_map(|id| &results.pipelines[id.index()].shaders)
        };
        let mut pairs = Vec::<[&Shader; 2]>::new();
        for matched in groups.iter().map(|group| &group.matched) {
            for base in shaders(0, &matched.base) {
                let new = shaders(1, &matched.new).find(|new| new.stage == base.stage && new.hash != base.hash);
                let is_new = |pair: &[&Shader; 2]| pairs.iter().all(|it| it.map(Shader::key) != pair.map(Shader::key));
                pairs.extend(new.map(|new| [base, new]).filter(|pair| pairs.len() < MOST_EDITS && is_new(pair)));
            }
        }
        let facts = |side: usize, shader: &Shader| {
            sources[side].details.shaders.iter().find(|facts| facts.shader.key() == shader.key())
        };
        pairs.into_iter().map(|[base, new]| Self::new([base, new], [facts(0, base), facts(1, new)])).collect()
    }

    pub fn describe(&self, document: &mut Document, is_terminal: bool) {
        let Self { stage, entry_point, base, new, difference, .. } = self;
        let file = self.source.as_ref().map(|file| format!(" ({})", shortened(file, 60))).unwrap_or_default();
        let what = format!("{stage} {}{file}", shortened(entry_point, 60));
        document.heading(format!("Changed shader: {what}, {} to {}", &base[..8], &new[..8]));
        let shown = difference.len().min(if is_terminal { TERMINAL_LINES } else { MOST_LINES });
        match self.form {
            None => {
                document.paragraph("Its code is not in both results, or cannot be read. \"vklap shaders\" writes it.")
            }
            Some(_) if shown == 0 => {
                document.paragraph("Its instructions are the same, so only its declarations differ.")
            }
            Some(_) => document.difference(difference[..shown].into()),
        }
        match difference.len() - shown + self.omitted_lines {
            0 => {}
            rest => document.paragraph(format!("… and {}.", counted(rest, "more line"))),
        }
    }
}
