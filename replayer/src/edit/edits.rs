//! What is to be changed in a trace.

use super::{
    fit,
    rewrite::{self, Replacement},
};
use crate::{
    error::{Error, ErrorKind, check_replaceable},
    inspect::{self, Inspector, ShaderCode},
    spirv::Module,
};
use rustc_hash::FxHashSet;
use std::{ffi::CString, path::Path};
use vklap_format::{CallNumber, FrameRange, container::FileKind, os::Staged};

pub struct Edits<'a> {
    source: &'a Inspector,
    shaders: Vec<ShaderCode>,
    skipped: FxHashSet<CallNumber>,
    replacements: Vec<Replacement>,
}

impl<'a> Edits<'a> {
    pub fn new(source: &'a Inspector) -> Result<Self, Error> {
        let shaders = inspect::shaders(source.trace())?;
        Ok(Self { source, shaders, skipped: FxHashSet::default(), replacements: Vec::new() })
    }

    /// Leaves out the calls that match any of `patterns` in `frames`, as `--only` matches them, and returns how often they
    /// run there. One that is recorded once is gone from other frames too.
    pub fn skip(&mut self, frames: FrameRange, patterns: &[String]) -> Result<usize, Error> {
        let (calls, runs) = inspect::selected_calls(self.source, frames, patterns)?;
        self.skipped.extend(calls);
        Ok(runs)
    }

    /// The one whose hash starts so. Where a module has several entry points, `.STAGE` or `.ENTRY` after it tells which.
    pub fn shader(&self, name: &str) -> Result<&ShaderCode, Error> {
        let (start, which) = name.split_once('.').map_or((name, None), |(start, which)| (start, Some(which)));
        let is_named = |code: &&ShaderCode| {
            let has = |which: &str| code.shader.stage.replace(' ', "-") == which || code.shader.entry_point == which;
            !start.is_empty()
                && format!("{:016x}", code.shader.hash).starts_with(&start.to_lowercase())
                && which.is_none_or(has)
        };
        let (found, shown) =
            (Vec::from_iter(self.shaders.iter().filter(is_named)), self.source.trace().file().path().display());
        let title = |code: &&ShaderCode| {
            format!("{:016x} ({} {})", code.shader.hash, code.shader.stage, code.shader.entry_point)
        };
        let message = match found[..] {
            [only] => return Ok(only),
            [] => format!("{shown} has no shader {name}; \"vklap shaders\" lists them"),
            _ => format!(
                "{name} is more than one shader of {shown}: {}. Give more of the hash, or add .STAGE or .ENTRY",
                Vec::from_iter(found.iter().take(4).map(title)).join(", ")
            ),
        };
        Err(Error::new(ErrorKind::Usage, message))
    }

    /// Puts SPIR-V, which came from `file`, in the place of the [`shader`](Self::shader) of that name, in all frames.
    pub fn replace(&mut self, name: &str, words: Vec<u32>, file: &Path) -> Result<(), Error> {
        let original = self.shader(name)?;
        if self.replacements.iter().any(|known| known.original == original.shader) {
            return Err(Error::new(ErrorKind::Usage, format!("shader {name} is replaced twice")));
        }
        let all: Vec<_> = self.shaders.iter().filter_map(|code| Module::parse(&code.words)).collect();
        let entry = fit::entry_point(original, &words, &all).map_err(|reason| {
            Error::new(ErrorKind::Input, format!("{} cannot take the place of shader {name}: {reason}", file.display()))
        })?;
        let entry = CString::new(entry).expect("a name in SPIR-V ends at its first zero");
        self.replacements.push(Replacement { original: original.shader.clone(), words, entry });
        Ok(())
    }

    /// The file appears whole or not at all, and has no digests.
    pub fn write(&self, output: &Path) -> Result<(), Error> {
        check_replaceable(output, FileKind::Trace)?;
        let staged = Staged::new(output).map_err(|error| Error::unwritable(output, error))?;
        let written = rewrite::write(self.source.trace(), &self.skipped, &self.replacements, staged.path());
        written.map_err(|error| Error::new(error.kind, staged.unmask(&error.message)))?;
        staged.publish().map_err(|error| Error::unwritable(output, error))
    }
}
