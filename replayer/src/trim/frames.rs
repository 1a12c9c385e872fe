//! The records that are copied: the frames, and what must run before and after them.

use super::{cut::Cut, scribe::Scribe};
use crate::{
    error::{Error, Result},
    os::SharedProgress,
    play::Halted,
    state::{Inputs, Key, resources::part},
    survey::{Span, Survey},
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashSet;
use vklap_format::{
    codec::{self, Arena},
    schema::{HandleKind, role::Role},
    trace::{Call, Cue, Expected, Note, Place, Record, Trace},
};

/// Whether the call only destroys objects that the set-up has left out. Those are in `absent`, which it keeps true.
fn destroys_nothing(call: &Call, absent: &mut FxHashSet<Key>) -> Result<bool> {
    let (command, device) = (call.header.spelling.command(), vk::Device::from_raw(call.target()));
    let (Role::Create(kind) | Role::Destroy(kind)) = command.role() else { return Ok(false) };
    let (arena, mut inputs) = (Arena::new(), Inputs::default());
    if let Some((_, made)) = codec::decode_observed(command, call.payload, &arena, &mut inputs)?.outputs() {
        made.iter().for_each(|&handle| _ = absent.remove(&Key::new(device, kind, handle)));
        return Ok(false);
    }
    let ended: Vec<_> = inputs.keys(device).filter(|key| key.kind == kind).collect();
    Ok(!ended.is_empty() && ended.iter().all(|key| absent.contains(key)))
}

/// Leaves out what held timestamps or statistics at the start, which nothing in the trimmed trace would say.
fn copy_output(scribe: &mut Scribe, halted: &Halted, expected: Expected) -> Result {
    let Place::Memory { memory, offset } = expected.place else {
        return scribe.write(&Record::Note(Note::Expected(expected)));
    };
    let live = halted.live.devices.of(expected.device).map(|handles| handles.get(HandleKind::DeviceMemory, memory));
    for range in halted.verifier.repeatable(live.unwrap_or_default(), part(offset, expected.bytes.len() as u64)) {
        let bytes = &expected.bytes[(range.start - offset) as usize..(range.end - offset) as usize];
        let place = Place::Memory { memory, offset: range.start };
        scribe.write(&Record::Note(Note::Expected(Expected { place, bytes, ..expected })))?;
    }
    Ok(())
}

pub fn copy(
    scribe: &mut Scribe,
    (trace, survey): (&Trace, &Survey),
    cut: &Cut,
    halted: &Halted,
    progress: &SharedProgress,
) -> Result {
    let Span { first_frame, last_frame, end, .. } = cut.span;
    let last_frame = last_frame.filter(|&last| survey.edges.hands_over(last, end));
    let alive = HandleKind::ALL.iter().flat_map(|&kind| cut.objects().alive(kind));
    let mut absent: FxHashSet<_> = alive.filter(|&key| !cut.keeps(key)).collect();
    let (mut records, mut number) = (trace.records_from(cut.position).map_err(Error::from)?, cut.span.start);
    while end.is_none_or(|end| number < end) {
        for (_, cue) in [(Some(first_frame), Cue::FramesBegin), (last_frame, Cue::FramesEnd)]
            .iter()
            .filter(|at| at.0 == Some(number))
        {
            scribe.write(&Record::Note(cue.note()))?;
        }
        let Some(record) = records.read().map_err(Error::from)? else { break };
        match record {
            Record::Call(call) if destroys_nothing(&call, &mut absent)? => {}
            Record::Note(Note::Expected(_)) if number < first_frame || cut.reach.earlier_outputs.contains(&number) => {}
            Record::Note(Note::Expected(expected)) => copy_output(scribe, halted, expected)?,
            // The trace begins with the settings that hold for all of it.
            Record::Note(ref note @ Note::Setting { .. }) => match Cue::of(note) {
                None | Some(Cue::FramesBegin | Cue::FramesEnd | Cue::Captured { .. }) => {}
                Some(_) => scribe.copy(&record)?,
            },
            _ => scribe.copy(&record)?,
        }
        number = number.next();
        progress.beat();
    }
    Ok(())
}
