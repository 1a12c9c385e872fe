//! Copies a trace's records, with the edits.

use crate::{
    adapt::arguments,
    error::{Error, Fault, Result},
    inspect::Catalog,
    play::outside_lap,
    trim::{Scribe, pointer},
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{ffi::CString, path::Path, ptr};
use vklap_format::{
    CallNumber,
    codec::{self, Arena, Outputs, Verbatim, pointers},
    results::Shader,
    schema::args,
    trace::{BlockHeader, BlockWriter, Call, Note, Record, Trace},
};

pub struct Replacement {
    pub original: Shader,
    pub words: Vec<u32>,
    pub entry: CString,
}

struct Rewriter<'a> {
    source: &'a Trace,
    scribe: Scribe,
    skipped: &'a FxHashSet<CallNumber>,
    replacements: &'a [Replacement],
    catalog: Catalog,
    /// Of the last call.
    number: CallNumber,
    /// By command buffer: how many calls its fill has lost.
    lost: FxHashMap<vk::CommandBuffer, u32>,
}

impl Rewriter<'_> {
    fn block(&mut self, header: BlockHeader, calls: &[u8]) -> Result {
        let (mut block, lost) = (BlockWriter::default(), self.lost.entry(header.command_buffer).or_default());
        if header.first_index == 0 {
            *lost = 0;
        }
        let first_index = header.first_index.saturating_sub(*lost);
        for call in self.source.block_calls(calls) {
            self.number.0 += 1;
            if self.skipped.contains(&self.number) { *lost += 1 } else { block.copy(call?) }
        }
        self.scribe.write(&Record::Block(BlockHeader { first_index, ..header }, block.bytes()))
    }

    fn call(&mut self, call: Call, arena: &Arena) -> Result {
        self.number.0 += 1;
        let is_for = |shader: &Shader, it: &Replacement| {
            Shader { name: it.original.name.clone(), ..shader.clone() } == it.original
        };
        let replacement = |shader: Option<Shader>| {
            self.replacements.iter().find(|it| shader.as_ref().is_some_and(|own| is_for(own, it)))
        };
        let wanted: Vec<_> = self.catalog.see(&call, arena)?.into_iter().map(replacement).collect();
        if wanted.iter().all(Option::is_none) {
            return self.scribe.write(&Record::Call(call));
        }
        let mut decoded = codec::decode(call.header.spelling.command(), call.payload, arena, &mut Verbatim)?;
        if let Some(args) = decoded.try_view::<args::CreateShadersEXT>() {
            // SAFETY: the array is decoded, and the replacements outlive it.
            let infos = unsafe { pointers::slice_mut(args.p_create_infos, args.create_info_count) };
            for (info, new) in infos.iter_mut().zip(&wanted).filter_map(|(info, new)| Some((info, (*new)?))) {
                (info.p_code, info.code_size, info.p_name) =
                    (new.words.as_ptr().cast(), 4 * new.words.len(), new.entry.as_ptr());
            }
        }
        for (stage, new) in
            arguments::stages(&mut decoded).into_iter().zip(&wanted).filter_map(|(stage, new)| Some((stage, (*new)?)))
        {
            stage.p_name = new.entry.as_ptr();
            // SAFETY: the chain is decoded.
            match unsafe { pointers::find_mut::<vk::ShaderModuleCreateInfo>(stage.p_next) }
                .filter(|_| stage.module.is_null())
            {
                Some(inline) => (inline.p_code, inline.code_size) = (new.words.as_ptr(), 4 * new.words.len()),
                // Other stages may share the original module.
                None => stage.module = self.add_module(Handle::from_raw(call.target()), &new.words)?,
            }
        }
        self.scribe.write(&Record::Call(Call { payload: &decoded.encode(Outputs::Written)?, ..call }))
    }

    fn add_module(&mut self, device: vk::Device, words: &[u32]) -> Result<vk::ShaderModule> {
        let (info, module) = (vk::ShaderModuleCreateInfo::default().code(words), self.scribe.new_handle());
        let (p_create_info, p_allocator, p_shader_module) = (pointer(&info), ptr::null_mut(), pointer(&module));
        // SAFETY: the pointers lead to locals.
        unsafe { self.scribe.call(args::CreateShaderModule { device, p_create_info, p_allocator, p_shader_module }) }?;
        Ok(module)
    }
}

pub fn write(
    source: &Trace,
    skipped: &FxHashSet<CallNumber>,
    replacements: &[Replacement],
    path: &Path,
) -> Result<(), Error> {
    let (scribe, (catalog, number, lost)) =
        (Scribe::create(path, source, false).map_err(outside_lap)?, Default::default());
    let mut rewriter = Rewriter { source, scribe, skipped, replacements, catalog, number, lost };
    let (mut records, mut arena) = (source.records(), Arena::new());
    while let Some(record) = records.read()? {
        let written = match record {
            Record::Call(call) => rewriter.call(call, &arena),
            Record::Block(header, calls) => rewriter.block(header, calls),
            Record::Note(Note::Expected(_)) => Ok(()),
            _ => rewriter.scribe.write(&record),
        };
        match written {
            Err(Fault::Malformed(reason)) => return Err(records.damage(reason).into()),
            other => other.map_err(outside_lap)?,
        }
        arena.reset();
    }
    rewriter.scribe.finish().map_err(outside_lap)
}
