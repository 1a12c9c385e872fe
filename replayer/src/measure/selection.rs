//! What `--only` lets through.

use vklap_format::{results::Pipeline, schema::Spelling};
use wildmatch::WildMatch;

/// The start of a hash has at least this many digits. Fewer may be a word, like `add`.
const SHORTEST_HASH: usize = 4;

#[derive(Clone)]
pub struct Selection {
    /// The patterns that may be the start of a shader's hash.
    hashes: Vec<String>,
    patterns: Vec<WildMatch>,
    /// By spelling.
    commands: Vec<bool>,
}

impl Selection {
    pub fn new(patterns: &[String]) -> Self {
        let is_hash = |text: &&String| text.len() >= SHORTEST_HASH && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let hashes = patterns.iter().filter(is_hash).map(|text| text.to_lowercase()).collect();
        let patterns = patterns.iter().map(|text| WildMatch::new(text)).collect();
        let mut selection = Self { hashes, patterns, commands: Vec::new() };
        let names = |spelling: Spelling| [spelling.name(), spelling.command().info().name];
        selection.commands = Spelling::all().map(|one| names(one).iter().any(|name| selection.takes(name))).collect();
        selection
    }

    pub fn takes_all(&self) -> bool {
        self.patterns.is_empty()
    }

    /// A command's name, a label, a path of labels or a call's id.
    pub fn takes(&self, text: &str) -> bool {
        self.takes_all() || self.patterns.iter().any(|pattern| pattern.matches(text))
    }

    /// By either of the names that reports have for it, or by the hash of one of its shaders.
    pub fn takes_pipeline(&self, pipeline: &Pipeline) -> bool {
        let mut hashes = pipeline.shaders.iter().map(|shader| format!("{:016x}", shader.hash));
        [pipeline.title(), pipeline.full_title()].iter().any(|title| self.takes(title))
            || hashes.any(|hash| self.hashes.iter().any(|start| hash.starts_with(start)))
    }

    /// Wherever it is.
    #[inline]
    pub fn takes_command(&self, command: Spelling) -> bool {
        self.commands[command.index()]
    }
}
