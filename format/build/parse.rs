//! The schema as a list of definitions. A line is two words, then flags and `key=value` pairs.

use crate::abi::Abi;
use std::collections::HashMap;

pub struct Line<'a> {
    /// The kind of a definition, or the name of a part.
    pub first: &'a str,
    /// The name of a definition, or the type or value of a part.
    pub second: &'a str,
    words: Vec<&'a str>,
    pub parts: Vec<Line<'a>>,
}

impl<'a> Line<'a> {
    pub fn has(&self, flag: &str) -> bool {
        self.words.contains(&flag)
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn list(&self, key: &str) -> Vec<&'a str> {
        self.get(key).map(|list| list.split(',').collect()).unwrap_or_default()
    }

    pub fn is_command_buffer_command(&self) -> bool {
        self.get("role").is_some_and(|role| role.starts_with("Cmd."))
    }

    /// The name without its `Vk`, `vk` or `Vklap`.
    pub fn short_name(&self) -> &'a str {
        self.second.strip_prefix("Vklap").unwrap_or(&self.second[2..])
    }

    /// The `StructId` variant of a struct, or of a command's arguments.
    pub fn struct_id(&self) -> String {
        format!("{}{}", self.short_name(), if self.first == "command" { "Args" } else { "" })
    }
}

pub struct Schema<'a> {
    definitions: Vec<Line<'a>>,
    types: HashMap<&'a str, usize>,
    pub is_released: bool,
    pub abi: Abi,
}

impl<'a> Schema<'a> {
    /// With `is_released`, it leaves out the definitions that are marked `later`.
    pub fn parse(text: &'a str, is_released: bool, abi: Abi) -> Self {
        let mut definitions = Vec::<Line>::new();
        for text in text.lines().filter(|line| !line.starts_with('#')) {
            let words: Vec<_> = text.split_whitespace().collect();
            let second = if abi.is_32_bit() && words[2..].contains(&"word") { "usize" } else { words[1] };
            let line = Line { first: words[0], second, words, parts: Vec::new() };
            match text.starts_with(' ') {
                true => definitions.last_mut().expect("a part follows a definition").parts.push(line),
                false => definitions.push(line),
            }
        }
        definitions.retain(|line| !is_released || !line.has("later"));
        let is_type = |line: &Line| ["struct", "union", "enum", "handle", "command"].contains(&line.first);
        let types = definitions.iter().zip(0..).filter(|(line, _)| is_type(line)).map(|(line, at)| (line.second, at));
        Self { types: types.collect(), definitions, is_released, abi }
    }

    pub fn all(&self, kinds: &[&str]) -> Vec<&Line<'a>> {
        self.definitions.iter().filter(|line| kinds.contains(&line.first)).collect()
    }

    /// A type or command; none for a scalar.
    pub fn find(&self, name: &str) -> Option<&Line<'a>> {
        self.types.get(name).map(|&index| &self.definitions[index])
    }

    pub fn find_struct(&self, name: &str) -> Option<&Line<'a>> {
        self.find(name).filter(|line| matches!(line.first, "struct" | "union"))
    }
}
