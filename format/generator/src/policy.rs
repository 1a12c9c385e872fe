//! Reads `format/schema/policy.txt`.

use crate::{Result, rules::Rule};
use std::collections::{HashMap, HashSet};
use wildmatch::WildMatch;

pub struct Role {
    /// Variants joined by dots, like `Wait.Fences`.
    pub name: &'static str,
    pub reason: &'static str,
}

/// Fields are named `Owner.field`.
#[derive(Default)]
pub struct Policy {
    hidden: Vec<(&'static str, String)>,
    /// Patterns of commands, the first that matches deciding.
    roles: Vec<(WildMatch, Role)>,
    pub rules: Vec<Rule>,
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
                ["role", name, ref patterns @ ..] => {
                    let reason = line.split_once(" : ").map_or("", |parts| parts.1);
                    let patterns = patterns.iter().take_while(|&&word| word != ":");
                    policy.roles.extend(patterns.map(|pattern| (WildMatch::new(pattern), Role { name, reason })));
                }
                ["omit", ref fields @ ..] => policy.omitted.extend(fields),
                ["follow", ref fields @ ..] => policy.followed.extend(fields),
                ["conditional", ref types @ ..] => policy.conditional.extend(types),
                ["replace", field, with] => {
                    policy.replaced.insert(field, with);
                    policy.conditional.extend(field.split('.').next());
                }
                ["length", field, formula] => drop(policy.lengths.insert(field, formula)),
                ref words => policy
                    .rules
                    .extend(Rule::parse(words).ok_or_else(|| format!("policy.txt: cannot read \"{line}\""))?),
            }
        }
        Ok(policy)
    }

    pub fn reason_to_hide(&self, extension: &str) -> Option<&str> {
        self.hidden.iter().find(|(part, _)| extension.contains(part)).map(|(_, reason)| reason.as_str())
    }

    pub fn role(&self, command: &str) -> Result<&Role> {
        let found = self.roles.iter().find(|(pattern, _)| pattern.matches(command));
        found.map(|(_, role)| role).ok_or_else(|| format!("{command} has no role: give it one in policy.txt").into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_role_that_matches_counts_and_a_command_must_have_one() {
        let policy = Policy::parse("role Poll.Fence vkGetFenceStatus\nrole Ignored vkGet* : it only asks").unwrap();
        let role = |command| policy.role(command).map(|role| (role.name, role.reason)).map_err(|e| e.to_string());
        assert_eq!(role("vkGetFenceStatus"), Ok(("Poll.Fence", "")));
        assert_eq!(role("vkGetPrivateData"), Ok(("Ignored", "it only asks")));
        assert!(role("vkCmdTraceRaysKHR").unwrap_err().contains("vkCmdTraceRaysKHR has no role"));
    }
}
