//! The look-ups behind `schema::rules`, each a `match` on ids or on exact names.

use crate::parse::{Line, Schema};
use std::collections::HashMap;

struct Rules<'s, 'a> {
    schema: &'s Schema<'a>,
    /// By name, the pattern that matches each value and its enum.
    values: HashMap<&'a str, String>,
}

impl Rules<'_, '_> {
    fn pattern(&self, part: &Line) -> String {
        match part.first {
            "command" => format!("Command::{}", part.short_name()),
            "struct" => format!("StructId::{}", part.short_name()),
            "value" => self.values[part.second].clone(),
            "member" => format!("{:?}", part.second.split_once('.').expect("a member has an owner")),
            _ => format!("{:?}", part.second),
        }
    }

    /// A match arm for each name of one kind that a verb holds for. `answer` is given the rule's argument.
    fn arms(&self, verb: &str, kind: &str, answer: impl Fn(&str) -> String) -> String {
        let mut arms = String::new();
        for rule in self.schema.all(&["rule"]).into_iter().filter(|rule| rule.second == verb) {
            for part in rule.parts.iter().filter(|part| part.first == kind) {
                arms += &format!("{}=>{},\n", self.pattern(part), answer(rule.get("is").unwrap_or_default()));
            }
        }
        arms
    }
}

pub fn all(schema: &Schema) -> String {
    let mut values = HashMap::new();
    for owner in schema.all(&["enum"]) {
        let pattern = |value: &Line| format!("(EnumId::{},{})", owner.short_name(), value.second);
        values.extend(owner.parts.iter().map(|value| (value.first, pattern(value))));
    }
    let rules = Rules { schema, values };
    let mut code = String::new();
    let mut function = |name: &str, key: &str, returns: &str, arms: String, otherwise: &str| {
        code += &format!("pub fn {name}(key:{key})->{returns}{{match key{{{arms}_=>{otherwise}}}}}\n");
    };
    for (kind, key) in [("command", "Command"), ("struct", "StructId"), ("value", "(EnumId,i64)")] {
        let arms = rules.arms("needs", kind, |feature| match feature {
            "nothing" => "Needs::Nothing".into(),
            _ => format!("Needs::Feature({feature:?})"),
        });
        function(&format!("{kind}_needs"), key, "Needs", arms, "Needs::Provider");
    }
    let stand_ins = rules.arms("stand-in", "value", |value| format!("Some({value})"));
    function("stand_in", "(EnumId,i64)", "Option<i64>", stand_ins, "None");
    let names = rules.arms("rename", "member", |name| format!("Some({name:?})"));
    function("rename", "(&str,&str)", "Option<&'static str>", names, "None");
    for (verb, kind, key) in [
        ("never-replayed", "struct", "StructId"),
        ("shares-memory", "struct", "StructId"),
        ("built-in", "extension", "&str"),
        ("never-enabled", "feature", "&str"),
        ("unseen", "feature", "&str"),
    ] {
        function(&verb.replace('-', "_"), key, "bool", rules.arms(verb, kind, |_| "true".into()), "false");
    }
    code
}
