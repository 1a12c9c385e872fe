//! `vklap shaders`.

use super::info;
use crate::{
    console,
    exit::{Exit, Outcome},
    os::tools,
};
use rayon::prelude::*;
use rspirv::binary::Disassemble;
use serde::Serialize;
use std::{
    io::Write,
    path::{Path, PathBuf},
};
use vklap_analyzer::{
    output::Folder,
    text::{counted, shortened},
};
use vklap_format::trace::Trace;
use vklap_replayer::inspect::{self, ShaderCode};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// The folder to write the shaders into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

/// An entry of `shaders.json`.
#[derive(Serialize)]
struct Written {
    hash: String,
    stage: String,
    entry_point: String,
    name: Option<String>,
    pipeline: Option<String>,
    /// The file that it was compiled from.
    source: Option<String>,
    /// `source`, `decompiled` or `disassembled`.
    text: Option<&'static str>,
    /// The SPIR-V, and then its text.
    files: Vec<String>,
}

/// How it was got, and the end of each file's name with its contents.
type Text = (&'static str, Vec<(String, Vec<u8>)>);

fn readable(code: &ShaderCode, stem: &str, module: &Path) -> Option<Text> {
    let sources = code.sources().into_iter().filter(|source| !source.text.is_empty()).enumerate();
    let file = |(index, source): (usize, inspect::Source)| {
        (if index == 0 { source.extension.into() } else { format!("{index}.{}", source.extension) }, source.text.into())
    };
    let embedded: Vec<_> = sources.map(file).collect();
    if !embedded.is_empty() {
        return Some(("source", embedded));
    }
    match tools::decompile(code, module) {
        Some(Ok(glsl)) => return Some(("decompiled", vec![("glsl".into(), glsl)])),
        Some(Err(reason)) => console::warn(format_args!("{stem} is not decompiled, since {}", shortened(&reason, 300))),
        None => {}
    }
    let module = rspirv::dr::load_words(&code.words);
    let module = module.inspect_err(|reason| console::warn(format_args!("{stem} cannot be disassembled: {reason}")));
    Some(("disassembled", vec![("spvasm".into(), module.ok()?.disassemble().into())]))
}

/// `earlier` counts the entry points before it with its hash and stage.
fn write(folder: &Folder, path: &Path, code: &ShaderCode, earlier: usize) -> Outcome<Written> {
    let (shader, hash) = (&code.shader, format!("{:016x}", code.shader.hash));
    let number = if earlier == 0 { String::new() } else { format!("-{}", earlier + 1) };
    let (stem, mut files, mut text) = (format!("{hash}.{}{number}", shader.stage.replace(' ', "-")), Vec::new(), None);
    if code.words.is_empty() {
        console::warn(format_args!("the trace has no SPIR-V of {stem}, but only a driver's own form"));
    } else {
        let mut add = |ending: &str, bytes: &[u8]| {
            files.push(format!("{stem}.{ending}"));
            folder.stream(&files[files.len() - 1], |file| file.write_all(bytes))
        };
        add("spv", &Vec::from_iter(code.words.iter().flat_map(|word| word.to_le_bytes())))?;
        if let Some((how, parts)) = readable(code, &stem, &path.join(format!("{stem}.spv"))) {
            parts.iter().try_for_each(|(ending, bytes)| add(ending, bytes))?;
            text = Some(how);
        }
    }
    let source = code.source_name();
    let (stage, entry_point, name) = (shader.stage.clone(), shader.entry_point.clone(), shader.name.clone());
    Ok(Written { hash, stage, entry_point, name, pipeline: code.pipeline.clone(), source, text, files })
}

pub fn run(Args { trace, output }: Args) -> Outcome {
    #[derive(Serialize)]
    struct Json<'a> {
        shaders: &'a [Written],
    }
    let trace = Trace::open(&trace)?;
    let (codes, folder) = (inspect::shaders(&trace)?, Folder::create(&output)?);
    info::warn_if_incomplete(&trace);
    let twins = codes.chunk_by(|a, b| (a.shader.hash, &a.shader.stage) == (b.shader.hash, &b.shader.stage));
    let numbered: Vec<_> = twins.flat_map(|twins| twins.iter().enumerate()).collect();
    let progress = console::progress("writing shaders", numbered.len() as u64);
    let one = |&(earlier, code): &(usize, _)| write(&folder, &output, code, earlier).inspect(|_| progress.inc(1));
    let shaders = numbered.par_iter().map(one).collect::<Outcome<Vec<_>>>()?;
    progress.finish_and_clear();
    folder.json("shaders.json", &Json { shaders: &shaders })?;
    for Written { entry_point, name, pipeline, source, text, files, .. } in &shaders {
        let names = [Some(entry_point), name.as_ref(), pipeline.as_ref(), source.as_ref()].into_iter().flatten();
        let (names, file) =
            (Vec::from_iter(names.map(|name| shortened(name, 60))).join(", "), files.get(1).or(files.first()));
        file.map_or(Ok(()), |file| console::print(format_args!("{file:34} {:13} {names}", text.unwrap_or_default())))?;
    }
    console::print(format_args!("{}: {}", output.display(), counted(shaders.len(), "shader")))?;
    Ok(Exit::Done)
}
