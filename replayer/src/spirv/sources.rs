//! The source text that a compiler has left in a module.

use super::instruction::{Instruction, body, instructions};
use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage as Language};

/// Instructions of `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_COMPILATION_UNIT: u32 = 1;
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;

/// A source file of a shader. Either part may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// As the compiler was given it.
    pub name: String,
    pub text: String,
    /// What files of its language end in.
    pub extension: &'static str,
}

fn extension(language: u32) -> &'static str {
    match Language::from_u32(language) {
        Some(Language::GLSL | Language::ESSL) => "glsl",
        Some(Language::HLSL) => "hlsl",
        Some(Language::Slang) => "slang",
        Some(Language::WGSL) => "wgsl",
        _ => "txt",
    }
}

/// For SPIR-V 1.0, glslang puts its options before the text, which then no longer compiles.
fn without_options(text: &str) -> &str {
    text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed")).map_or(text, |(_, own)| own)
}

/// The main file comes first.
pub fn sources(words: &[u32]) -> Vec<Source> {
    let (mut strings, mut constants) = (FxHashMap::<u32, Instruction>::default(), FxHashMap::default());
    let (mut found, mut language, mut debug_set) = (Vec::<Source>::new(), 0, None);
    for instruction in instructions(body(words).unwrap_or_default()) {
        let word = |index| instruction.word(index);
        // A text is used once, so that no module can multiply it.
        let mut string = |index| strings.remove(&word(index)).map(|string| string.text(2)).unwrap_or_default();
        let (name, text) = match instruction.op {
            Some(Op::Source) => {
                language = word(1);
                (Some(string(3)), instruction.text(4))
            }
            Some(Op::SourceContinued) => (None, instruction.text(1)),
            Some(Op::ExtInst) if Some(word(3)) == debug_set && word(4) == DEBUG_SOURCE => (Some(string(5)), string(6)),
            Some(Op::ExtInst) if Some(word(3)) == debug_set && word(4) == DEBUG_SOURCE_CONTINUED => (None, string(5)),
            op => {
                match op {
                    Some(Op::String) => _ = strings.insert(word(1), instruction),
                    Some(Op::Constant) => _ = constants.insert(word(2), word(3)),
                    Some(Op::ExtInstImport) if instruction.text(2).starts_with("NonSemantic.Shader.DebugInfo") => {
                        debug_set = Some(word(1))
                    }
                    Some(Op::ExtInst) if Some(word(3)) == debug_set && word(4) == DEBUG_COMPILATION_UNIT => {
                        language = constants.get(&word(8)).copied().unwrap_or(language)
                    }
                    _ => {}
                }
                continue;
            }
        };
        found.extend(name.map(|name| Source { name, ..Source::default() }));
        found.last_mut().into_iter().for_each(|last| last.text += without_options(&text));
    }
    found.retain(|source| !source.name.is_empty() || !source.text.is_empty());
    found.into_iter().map(|source| Source { extension: extension(language), ..source }).collect()
}
