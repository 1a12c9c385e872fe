//! What results keep of the shaders that were timed.

use super::{
    catalog::{Catalog, OwnedKey, ShaderCode, key},
    reader::Reader,
};
use crate::{
    error::Error,
    survey::{ObjectId, RecordNumber},
    timing::Tally,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, sync::Arc};
use vklap_format::{
    Malformed,
    codec::{self, Arena, Verbatim},
    results::{Code, Pipeline, PipelineId, Shader, ShaderFacts},
    schema::{HandleKind, role::Role},
    trace::{Call, Record},
};

/// Code is kept of this many shaders, or of this many bytes.
const MOST_CODES: usize = 256;
const MOST_CODE_BYTES: usize = 16 << 20;

/// The driver's, for one stage of one of the program's pipelines.
pub type Statistics<'a> = &'a dyn Fn(ObjectId, vk::ShaderStageFlags) -> Vec<(String, f64)>;

/// Each shader with the costliest pipeline that has it, in the order of their cost.
fn timed<'a>(reader: Reader<'a>, tally: &Tally) -> Vec<(&'a Shader, &'a Pipeline)> {
    let mut pipelines = BTreeMap::<PipelineId, f64>::new();
    for (site, total) in tally.totals() {
        reader.sites.key(site).pipeline.into_iter().for_each(|id| *pipelines.entry(id).or_default() += total);
    }
    let mut pipelines = Vec::from_iter(pipelines.into_iter().map(|(id, total)| (reader.sites.pipeline_of(id), total)));
    pipelines.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut shaders = BTreeMap::new();
    for (pipeline, total) in pipelines {
        pipeline.shaders.iter().for_each(|it| shaders.entry(it.key()).or_insert((0.0, (it, pipeline))).0 += total);
    }
    let mut shaders = Vec::from_iter(shaders.into_values());
    shaders.sort_by(|a, b| b.0.total_cmp(&a.0));
    shaders.into_iter().map(|(_, shader)| shader).collect()
}

fn describe(facts: &mut ShaderFacts, code: &ShaderCode) {
    facts.file = code.source_name().and_then(|name| name.rsplit(['/', '\\']).next().map(Into::into));
    let descriptors = code.interface().unwrap_or_default().descriptors.into_values();
    facts.variables = descriptors.map(|(_, name)| name).filter(|name| !name.is_empty()).collect();
}

fn kept(code: &ShaderCode) -> Code {
    let mut kept = Code::default();
    kept.words = code.words.to_vec();
    kept.source = code.sources().into_iter().map(|source| source.text).collect();
    kept.constants = code.constants.0.iter().map(|(&id, &value)| (id, value)).collect();
    kept.constants.sort();
    kept
}

struct Search<'a> {
    all: Vec<ShaderFacts>,
    /// Each with its index in `all`, and the pipeline whose statistics it gets.
    awaited: FxHashMap<OwnedKey, (usize, &'a Pipeline)>,
    catalog: Catalog,
    statistics: Option<Statistics<'a>>,
}

impl Search<'_> {
    fn see(&mut self, number: RecordNumber, call: &Call, arena: &Arena) -> Result<(), Malformed> {
        self.catalog.see(call, arena)?;
        let command = call.header.spelling.command();
        let Role::Create(kind @ (HandleKind::Pipeline | HandleKind::ShaderEXT)) = command.role() else { return Ok(()) };
        let statistics = self.statistics.filter(|_| kind == HandleKind::Pipeline);
        let decoded = codec::decode(command, call.payload, arena, &mut Verbatim)?;
        for (element, &handle) in (0..).zip(decoded.outputs().map_or(&[][..], |(_, made)| made)) {
            let Some(made) = self.catalog.pipeline(Handle::from_raw(call.target()), kind, handle) else { continue };
            for code in made.shaders.iter().filter_map(|shader| self.catalog.code(shader)) {
                let Some(&(index, wanted)) = self.awaited.get(&key(&code.shader)) else { continue };
                let is_wanted = made.shaders.iter().map(Shader::key).eq(wanted.shaders.iter().map(Shader::key));
                if let Some(ask) = statistics.filter(|_| is_wanted) {
                    self.all[index].statistics = ask(ObjectId { call: number, element }, code.stage);
                }
                if statistics.is_none() || !self.all[index].statistics.is_empty() {
                    self.awaited.remove(&key(&code.shader));
                }
            }
        }
        Ok(())
    }
}

/// Costliest first. It reads the trace only as far as it must.
pub fn shader_facts(
    reader: Reader,
    tally: &Tally,
    keeps_code: bool,
    statistics: Option<Statistics>,
) -> Result<Vec<ShaderFacts>, Error> {
    let timed = timed(reader, tally);
    let mut search = Search {
        all: timed.iter().map(|&(shader, _)| ShaderFacts::new(shader.clone())).collect(),
        awaited: (0..).zip(&timed).map(|(index, &(shader, pipeline))| (key(shader), (index, pipeline))).collect(),
        catalog: Catalog::default(),
        statistics,
    };
    let (mut records, mut arena) = (reader.trace.records(), Arena::new());
    for number in 0..reader.survey.span(reader.frames).end.unwrap_or(reader.survey.edges.past_all).0 {
        match records.read()?.filter(|_| !search.awaited.is_empty()) {
            Some(Record::Call(call)) => {
                search.see(RecordNumber(number), &call, &arena).map_err(|reason| records.damage(reason))?
            }
            Some(_) => {}
            None => break,
        }
        arena.reset();
        reader.progress.beat();
    }
    let Search { mut all, catalog, .. } = search;
    let mut bytes = 0;
    for (rank, facts) in all.iter_mut().enumerate() {
        let Some(code) = catalog.code(&facts.shader) else { continue };
        describe(facts, code);
        bytes += size_of_val(Arc::as_ref(&code.words));
        facts.code = (keeps_code && rank < MOST_CODES && bytes <= MOST_CODE_BYTES).then(|| kept(code));
    }
    Ok(all)
}
