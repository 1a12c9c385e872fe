//! Creations, descriptors, sparse binds and recordings, which the trace itself tells.

use super::{
    cut::Cut,
    scribe::{SUCCESS, Scribe},
};
use crate::{
    error::Result,
    play::{encode_descriptor, encode_pages},
    survey::RecordNumber,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{
        Command, HandleKind, args,
        role::{Edge, Role},
    },
    trace::{BlockHeader, Call, CallHeader, Record},
};

/// The calls around a recording that runs as it was begun before the start. It has no end if it is still being recorded.
struct Brackets<'a> {
    begin: Call<'a>,
    end: Option<(RecordNumber, Call<'a>)>,
}

/// The records that the set-up repeats. Each call has succeeded, whether or not its record says so.
fn kept(cut: &Cut) -> impl Iterator<Item = (RecordNumber, Record<'_>)> {
    cut.objects().records().filter(|(number, _)| cut.kept.contains(number)).map(|(number, record)| match record {
        Record::Call(Call { header, payload }) => {
            let header = CallHeader { outcome: header.outcome.or(Some(SUCCESS)), ..header };
            (number, Record::Call(Call { header, payload }))
        }
        other => (number, other),
    })
}

pub fn write(scribe: &mut Scribe, cut: &Cut) -> Result {
    let (mut brackets, mut last_layout_gone) = (FxHashMap::<vk::CommandBuffer, Brackets>::default(), None);
    for (number, record) in kept(cut) {
        let Record::Call(call) = record else { continue };
        let buffer = Handle::from_raw(call.target());
        match call.header.spelling.command().role() {
            Role::Recording(Edge::Begin) if cut.reach.recordings.contains(&buffer) => {
                brackets.insert(buffer, Brackets { begin: call, end: None });
            }
            Role::Recording(Edge::End) => {
                _ = brackets.entry(buffer).and_modify(|known| known.end = Some((number, call)))
            }
            Role::Destroy(HandleKind::PipelineLayout) => last_layout_gone = Some(number),
            _ => {}
        }
    }
    // A recording goes on using the pipeline layouts that were alive at its end, so that stays before they go.
    let ends_early = |end: RecordNumber| Some(end) < last_layout_gone;
    for (number, record) in kept(cut) {
        match record {
            Record::Call(call) if matches!(call.header.spelling.command().role(), Role::Recording(_)) => {
                let own = brackets.get(&Handle::from_raw(call.target()));
                if let Some(own) = own.filter(|own| own.end.is_some_and(|(end, _)| end == number && ends_early(end))) {
                    [own.begin, call].into_iter().try_for_each(|call| scribe.copy(&Record::Call(call)))?;
                }
            }
            _ => scribe.copy(&record)?,
        }
    }

    for write in cut.kept(HandleKind::DescriptorSet).into_iter().flat_map(|set| cut.objects().descriptors_of(set)) {
        if write.content.keys(write.device).all(|key| cut.keeps(key)) {
            scribe.encoded_call(Command::UpdateDescriptorSets, &encode_descriptor(write)?)?;
        }
    }

    for key in [HandleKind::Buffer, HandleKind::Image].into_iter().flat_map(|kind| cut.kept(kind)) {
        let Some(pages) = cut.objects().resources.pages.get(&key) else { continue };
        if let Some(payload) = encode_pages(cut.objects(), key, pages)? {
            scribe.encoded_call(Command::QueueBindSparse, &payload)?;
            // SAFETY: the call has no pointers.
            unsafe { scribe.call(args::QueueWaitIdle { queue: pages.queue }) }?;
        }
    }

    // A secondary ends before the primary that executes it does.
    let mut brackets = Vec::from_iter(brackets);
    brackets.sort_by_key(|(buffer, own)| (own.end.is_none(), own.end.map(|(end, _)| end), *buffer));
    for (command_buffer, Brackets { begin, end }) in brackets {
        let Some(recording) = cut.state.recordings.get(command_buffer) else { continue };
        let is_bracketed = end.is_some_and(|(end, _)| ends_early(end));
        if !is_bracketed {
            scribe.copy(&Record::Call(begin))?;
        }
        let header = BlockHeader { command_buffer, fill: recording.fill, first_index: 0, thread: begin.header.thread };
        scribe.copy_block(header, &recording.joined_calls())?;
        end.filter(|_| !is_bracketed).map_or(Ok(()), |(_, end)| scribe.copy(&Record::Call(end)))?;
    }
    Ok(())
}
