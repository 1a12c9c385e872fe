//! The policy's rules for replays, with their patterns expanded into exact names.

use crate::Result;
use std::collections::{BTreeMap, BTreeSet};
use wildmatch::WildMatch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Command,
    Struct,
    Value,
    Extension,
    Feature,
    /// A feature with its struct: `Owner.feature`.
    Member,
}

/// All that the schema holds and a rule can name.
#[derive(Default)]
pub struct Names {
    all: BTreeSet<(Kind, String)>,
    values: BTreeMap<String, i64>,
}

impl Names {
    pub fn add(&mut self, kind: Kind, name: &str) {
        self.all.insert((kind, name.into()));
    }

    pub fn add_value(&mut self, name: &str, value: i64) {
        self.add(Kind::Value, name);
        self.values.insert(name.into(), value);
    }

    pub fn add_feature(&mut self, owner: &str, name: &str) {
        self.add(Kind::Feature, name);
        self.add(Kind::Member, &format!("{owner}.{name}"));
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|(kind, _)| *kind == Kind::Feature).map(|(_, name)| name.as_str())
    }
}

/// One pattern of a line of the policy.
pub struct Rule {
    verb: &'static str,
    kinds: &'static [Kind],
    /// The word between the verb and the patterns, for the verbs that have one.
    argument: Option<&'static str>,
    text: &'static str,
    pattern: WildMatch,
}

impl Rule {
    /// None if the line is not a rule.
    pub fn parse(words: &[&'static str]) -> Option<Vec<Self>> {
        use Kind::*;
        let (kinds, argument, patterns): (&[_], _, _) = match *words {
            ["needs", feature, ref patterns @ ..] => (&[Command, Struct, Value], Some(feature), patterns),
            ["stand-in", value, ref patterns @ ..] => (&[Value], Some(value), patterns),
            ["rename", name, ref patterns @ ..] => (&[Member], Some(name), patterns),
            ["built-in", ref patterns @ ..] => (&[Extension], None, patterns),
            ["never-replayed" | "shares-memory", ref patterns @ ..] => (&[Struct], None, patterns),
            ["never-enabled" | "unseen", ref patterns @ ..] => (&[Feature], None, patterns),
            _ => return None,
        };
        let rule = |&text| Self { verb: words[0], kinds, argument, text, pattern: WildMatch::new(text) };
        (!patterns.is_empty()).then(|| patterns.iter().map(rule).collect())
    }

    fn matches(&self, kind: Kind, name: &str) -> bool {
        let is_twin = || kind == Kind::Value && self.pattern.matches(&name.replace("_2_", "_"));
        self.kinds.contains(&kind) && (self.pattern.matches(name) || is_twin())
    }

    /// For `VK_DYNAMIC_STATE_POLYGON_MODE_EXT`, the feature that is `start` and then `PolygonMode`.
    fn namesake<'n>(&self, start: &str, name: &str, names: &'n Names) -> Option<&'n str> {
        let words = name.strip_prefix(self.text.strip_suffix('*')?)?.replace('_', "");
        let wanted = format!("{start}{}", words.trim_end_matches("EXT").trim_end_matches("NV"));
        names.features().find(|feature| feature.eq_ignore_ascii_case(&wanted))
    }

    /// What the schema says of a name that matches, after the verb. None if the rule passes over it after all.
    fn answer(&self, name: &str, names: &Names) -> Result<Option<String>> {
        let Some(argument) = self.argument else { return Ok(Some(String::new())) };
        let unknown = |what| format!("policy.txt: there is no {what} {argument}");
        let answer = match (self.verb, argument, argument.strip_suffix('*')) {
            ("needs", "nothing", _) | ("rename", ..) => Some(argument.into()),
            ("needs", _, Some(start)) => self.namesake(start, name, names).map(String::from),
            ("needs", ..) => Some(names.features().find(|&known| known == argument).ok_or(unknown("feature"))?.into()),
            (_, "nothing", _) => Some("0".into()),
            _ => Some(names.values.get(argument).ok_or(unknown("value"))?.to_string()),
        };
        Ok(answer.map(|answer: String| format!(" is={answer}")))
    }
}

/// The schema's `rule` definitions, each with the names that it holds for.
pub fn expand(rules: &[Rule], names: &Names) -> Result<String> {
    let (mut decided, mut definitions) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for rule in rules {
        let before = decided.len();
        for (kind, name) in names.all.iter().filter(|(kind, name)| rule.matches(*kind, name)) {
            if let Some(answer) = rule.answer(name, names)?
                && decided.insert((rule.verb, kind, name))
            {
                definitions.entry(format!("rule {}{answer}\n", rule.verb)).or_default().insert((kind, name));
            }
        }
        if decided.len() == before {
            let (verb, text) = (rule.verb, rule.text);
            return Err(
                format!("policy.txt: \"{verb}\" with {text} names nothing, or only what is named before").into()
            );
        }
    }
    let mut text = String::new();
    for (head, parts) in definitions {
        text += &head;
        text.extend(parts.iter().map(|(kind, name)| format!("  {} {name}\n", format!("{kind:?}").to_lowercase())));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(policy: &'static str) -> std::result::Result<String, String> {
        let mut names = Names::default();
        names.add(Kind::Command, "vkCmdSetPolygonModeEXT");
        names.add(Kind::Command, "vkCmdSetViewport");
        names.add_value("VK_STAGE_VERTEX", 8);
        names.add_value("VK_STAGE_MESH", 64);
        names.add_value("VK_STAGE_2_MESH", 64);
        names.add_feature("VkFeatures", "meshShader");
        names.add_feature("VkFeatures", "dynamicPolygonMode");
        let rules = policy.lines().flat_map(|line| Rule::parse(&line.split(' ').collect::<Vec<_>>()).unwrap());
        expand(&rules.collect::<Vec<_>>(), &names).map_err(|error| error.to_string())
    }

    #[test]
    fn the_first_pattern_that_matches_decides_for_a_flag_and_its_wide_twin() {
        assert_eq!(
            expanded("stand-in VK_STAGE_VERTEX VK_STAGE_MESH\nstand-in nothing VK_STAGE_*").unwrap(),
            "rule stand-in is=0\n  value VK_STAGE_VERTEX\nrule stand-in is=8\n  value VK_STAGE_2_MESH\n  value VK_STAGE_MESH\n"
        );
    }

    #[test]
    fn a_star_in_a_feature_takes_the_words_of_the_name() {
        assert_eq!(
            expanded("needs dynamic* vkCmdSet*").unwrap(),
            "rule needs is=dynamicPolygonMode\n  command vkCmdSetPolygonModeEXT\n"
        );
    }

    #[test]
    fn a_rule_that_decides_nothing_or_misspells_a_name_is_an_error() {
        for (policy, message) in [
            ("needs meshShader VK_STAGE_MESH VK_STAGE_TASK", "VK_STAGE_TASK names nothing"),
            ("needs nothing VK_STAGE_*\nneeds meshShader VK_STAGE_MESH", "VK_STAGE_MESH names nothing"),
            ("unseen vkCmdSetViewport", "vkCmdSetViewport names nothing"),
            ("needs meshShaders VK_STAGE_MESH", "there is no feature meshShaders"),
            ("stand-in VK_STAGE_ALL VK_STAGE_MESH", "there is no value VK_STAGE_ALL"),
        ] {
            assert!(expanded(policy).unwrap_err().contains(message), "{policy}");
        }
    }
}
