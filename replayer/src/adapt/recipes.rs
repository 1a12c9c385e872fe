//! The translated calls that made shaders and pipelines, from which others like them can be made.

use crate::error::{Result, unknown};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim},
    schema::{Command, HandleKind},
};

struct Recipe {
    command: Command,
    inputs: Vec<u8>,
    made: Vec<u64>,
}

/// By kind and live handle.
#[derive(Default)]
pub struct Recipes(FxHashMap<(HandleKind, u64), Arc<Recipe>>);

impl Recipes {
    /// `call` has just been made, with these `inputs`.
    pub fn add(&mut self, call: &Decoded, inputs: &[u8]) {
        use HandleKind::{Pipeline, ShaderEXT, ShaderModule};
        if let Some((kind @ (Pipeline | ShaderEXT | ShaderModule), made)) = call.outputs() {
            let recipe = Arc::new(Recipe { command: call.command(), inputs: inputs.into(), made: made.into() });
            self.0.extend(made.iter().map(|&live| ((kind, live), recipe.clone())));
        }
    }

    /// The call, which has no place for its outputs, and all that it made.
    pub fn get<'a>(&self, kind: HandleKind, live: u64, arena: &'a Arena) -> Result<(Decoded<'a>, Vec<u64>)> {
        let recipe = self.0.get(&(kind, live)).ok_or_else(|| unknown("a shader or a pipeline"))?;
        Ok((codec::decode(recipe.command, &recipe.inputs, arena, &mut Verbatim)?, recipe.made.clone()))
    }
}
