//! The types that ash declares. Its headers are older, so a core type may still have an extension's name there.

use crate::Result;
use std::{collections::HashMap, fs, path::Path};

/// Each name without its `Vk`, and whether it takes a lifetime.
pub struct AshNames(HashMap<String, bool>);

impl AshNames {
    pub fn read(source: &Path) -> Result<Self> {
        let mut names = HashMap::new();
        for file in ["definitions.rs", "enums.rs", "bitflags.rs"] {
            let path = source.join("src/vk").join(file);
            let text = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            for opening in [
                "pub struct ",
                "pub union ",
                "handle_nondispatchable!(",
                "handle_nondispatchable ! (",
                "define_handle!(",
            ] {
                for rest in text.split(opening).skip(1).map(str::trim_start) {
                    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(0));
                    names.insert(name.to_owned(), after.starts_with('<'));
                }
            }
        }
        Ok(Self(names))
    }

    /// The Rust type for the first of `spellings` that ash has.
    pub fn find<'a>(&self, spellings: impl IntoIterator<Item = &'a str>) -> Option<String> {
        spellings.into_iter().find_map(|spelling| {
            let name = spelling.strip_prefix("Vk")?.replace("FlagBits", "Flags");
            self.0.get(&name).map(|&lifetime| if lifetime { format!("{name}<'static>") } else { name })
        })
    }
}
