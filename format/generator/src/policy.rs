//! Reads `format/schema/policy.txt`.

use crate::Result;
use std::collections::{HashMap, HashSet};

/// Fields are named `Owner.field`.
#[derive(Default)]
pub struct Policy {
    hidden: Vec<(&'static str, String)>,
    timed: Vec<&'static str>,
    pub omitted: HashSet<&'static str>,
    pub followed: HashSet<&'static str>,
    pub conditional: HashSet<&'static str>,
    pub replaced: HashMap<&'static str, &'static str>,
    pub lengths: HashMap<&'static str, &'static str>,
}

impl Policy {
    pub fn parse(text: &'static str) -> Result<Self> {
        let mut policy = Self::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match *line.split(' ').collect::<Vec<_>>() {
                ["hide", part, ref reason @ ..] => policy.hidden.push((part, reason.join(" "))),
                ["timed", ref prefixes @ ..] => policy.timed.extend(prefixes),
                ["omit", ref fields @ ..] => policy.omitted.extend(fields),
                ["follow", ref fields @ ..] => policy.followed.extend(fields),
                ["conditional", ref types @ ..] => policy.conditional.extend(types),
                ["replace", field, with] => {
                    policy.replaced.insert(field, with);
                    policy.conditional.extend(field.split('.').next());
                }
                ["length", field, formula] => drop(policy.lengths.insert(field, formula)),
                _ => return Err(format!("policy.txt: cannot read \"{line}\"").into()),
            }
        }
        Ok(policy)
    }

    pub fn reason_to_hide(&self, extension: &str) -> Option<&str> {
        self.hidden.iter().find(|(part, _)| extension.contains(part)).map(|(_, reason)| reason.as_str())
    }

    pub fn times(&self, command: &str) -> bool {
        self.timed.iter().any(|prefix| command.starts_with(prefix))
    }
}
