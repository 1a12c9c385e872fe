//! What `--only` lets through.

use vklap_format::schema::Spelling;
use wildmatch::WildMatch;

pub struct Selection {
    patterns: Vec<WildMatch>,
    /// By spelling.
    commands: Vec<bool>,
}

impl Selection {
    pub fn new(patterns: &[String]) -> Self {
        let mut selection =
            Self { patterns: patterns.iter().map(|text| WildMatch::new(text)).collect(), commands: vec![] };
        let names = |spelling: Spelling| [spelling.name(), spelling.command().info().name];
        selection.commands = Spelling::all().map(|one| names(one).iter().any(|name| selection.takes(name))).collect();
        selection
    }

    pub fn takes_all(&self) -> bool {
        self.patterns.is_empty()
    }

    /// A command's name, a label or a path of labels.
    pub fn takes(&self, text: &str) -> bool {
        self.takes_all() || self.patterns.iter().any(|pattern| pattern.matches(text))
    }

    /// Wherever it is.
    #[inline]
    pub fn takes_command(&self, command: Spelling) -> bool {
        self.commands[command.index()]
    }
}
