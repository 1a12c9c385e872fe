//! `vklap dump`.

use super::info;
use crate::{
    console,
    exit::{Exit, Outcome},
};
use ash::vk::{self, Handle};
use rayon::prelude::*;
use std::{
    collections::HashMap,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};
use vklap_format::{
    FrameRange, Malformed, Nanos, ReadError, ThreadId,
    codec::{self, Arena, Verbatim},
    schema::{Command, HandleKind, Returned, Spelling, Ty, args, role::Role},
    trace::{self, BlockHeader, Census, FrameCounter, Note, Place, Record, Shaders, Trace},
};

/// Without `--json`, plain arrays such as shaders are cut after this many bytes.
const SHOWN_BYTES: usize = 64;
const PART_CALLS: usize = 256;
const BUFFERED_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// Print JSON Lines, with all data in full
    #[arg(long)]
    json: bool,
    /// Print only these frames
    #[arg(long, value_name = "A-B")]
    frames: Option<FrameRange>,
    /// Also print writes to mapped memory, and what --digests kept
    #[arg(long)]
    memory: bool,
}

/// Checks the whole trace before anything is printed, and finds the outcome of each call that was recorded
/// before it ran, in order.
fn look_ahead(trace: &Trace) -> Result<(Census, Vec<Option<trace::Outcome>>), ReadError> {
    let (mut census, mut outcomes, mut running) = (Census::default(), Vec::new(), HashMap::new());
    let mut records = trace.records();
    while let Some(record) = records.read()? {
        match record {
            Record::Call(call) if call.header.outcome.is_none() => {
                running.insert(call.header.thread, outcomes.len());
                outcomes.push(None);
            }
            Record::Returned(thread, outcome) => {
                running.remove(&thread).into_iter().for_each(|at| outcomes[at] = Some(outcome))
            }
            _ => {}
        }
        census.add(trace, &record).map_err(|reason| records.damage(reason))?;
    }
    Ok((census, outcomes))
}

pub fn run(args: Args) -> Outcome {
    let trace = Trace::open(&args.trace)?;
    let (census, outcomes) = look_ahead(&trace)?;
    info::warn_if_incomplete(&trace);
    let mut printer = Printer {
        args: &args,
        frames: census.frame_counter(),
        outcomes: outcomes.into_iter(),
        number: 0,
        hashes: Arc::default(),
        arena: Arena::new(),
        out: Vec::new(),
    };
    let (mut records, mut shaders) = (trace.records(), Shaders::default());
    while let Some(record) = records.read()? {
        printer
            .follow(&mut shaders, &record)
            .and_then(|()| printer.record(&trace, &record))
            .map_err(|reason| records.damage(reason))?;
        if printer.out.len() >= BUFFERED_BYTES
            && let Err(error) = printer.flush()
        {
            return console::printed(Err(error)).map(|()| Exit::Done);
        }
    }
    console::printed(printer.flush()).map(|()| Exit::Done)
}

struct Line<'a> {
    spelling: Spelling,
    payload: &'a [u8],
    /// The fields between the call's number and its name.
    context: &'a str,
    /// For a timed command, its place among those of its fill.
    index: Option<u32>,
    returned: Option<Returned>,
    start: Option<Nanos>,
    duration: Option<Nanos>,
}

struct Printer<'a> {
    args: &'a Args,
    frames: FrameCounter,
    outcomes: std::vec::IntoIter<Option<trace::Outcome>>,
    /// Of the last call, counting from 1.
    number: u64,
    /// By the handle of a pipeline or shader object: its shaders, as JSON.
    hashes: Arc<HashMap<u64, String>>,
    arena: Arena,
    out: Vec<u8>,
}

impl Printer<'_> {
    fn flush(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        // JSON strings have their ASCII control characters escaped, but not the others that a terminal acts on.
        if self.args.json || self.out.is_ascii() {
            stdout.write_all(&self.out)?;
        } else {
            stdout.write_all(console::printable(&String::from_utf8_lossy(&self.out)).as_bytes())?;
        }
        self.out.clear();
        stdout.flush()
    }

    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn put_number(&mut self, before: &str, number: u64) {
        self.put(before);
        self.put(itoa::Buffer::new().format(number));
    }

    fn is_shown(&self) -> bool {
        self.args.frames.is_none_or(|frames| frames.contains(self.frames.current()))
    }

    fn context(&self, ThreadId(thread): ThreadId, block: Option<&BlockHeader>) -> String {
        let frame = self.frames.current();
        match (self.args.json, block) {
            (true, None) => format!(r#","frame":{frame},"thread":{thread},"command":""#),
            (true, Some(BlockHeader { command_buffer, fill, .. })) => {
                format!(
                    r#","frame":{frame},"thread":{thread},"command_buffer":"{command_buffer:?}","fill":{fill},"command":""#
                )
            }
            (false, None) => format!(" frame {frame} thread {thread} "),
            (false, Some(block)) => format!(" frame {frame} thread {thread} in {:?} ", block.command_buffer),
        }
    }

    /// Notes the shaders of what a record makes.
    fn follow(&mut self, shaders: &mut Shaders, record: &Record) -> Result<(), Malformed> {
        let Record::Call(call) = record else { return Ok(()) };
        let (command, device) = (call.header.spelling.command(), vk::Device::from_raw(call.target()));
        if Shaders::follows(command) {
            self.arena.reset();
            let decoded = codec::decode(command, call.payload, &self.arena, &mut Verbatim)?;
            shaders.see(device, &decoded);
            shaders.see_address(device, &decoded, call.header.outcome.map_or(0, |outcome| outcome.returned.0));
            for (kind, &handle) in
                decoded.outputs().into_iter().flat_map(|(kind, made)| made.iter().map(move |one| (kind, one)))
            {
                let Some(pipeline) = shaders.get(device, kind, handle) else { continue };
                let each = pipeline
                    .shaders
                    .iter()
                    .map(|one| format!(r#"{{"stage":"{}","hash":"{:016x}"}}"#, one.stage, one.hash));
                Arc::make_mut(&mut self.hashes).insert(handle, each.collect::<Vec<_>>().join(","));
            }
        }
        Ok(())
    }

    fn record(&mut self, trace: &Trace, record: &Record) -> Result<(), Malformed> {
        match record {
            Record::Call(trace::Call { header, payload }) => {
                let outcome = header.outcome.or_else(|| self.outcomes.next().flatten());
                self.call(&Line {
                    spelling: header.spelling,
                    payload,
                    context: &self.context(header.thread, None),
                    index: None,
                    returned: outcome.map(|outcome| outcome.returned),
                    start: Some(header.start),
                    duration: outcome.map(|outcome| outcome.duration),
                })?;
                self.frames.pass(header);
            }
            Record::Block(header, block) => {
                let (context, mut next_index) = (self.context(header.thread, Some(header)), header.first_index);
                let mut lines = Vec::new();
                for call in trace.block_calls(block) {
                    let trace::BlockCall { spelling, payload, cpu_time } = call?;
                    let index = spelling.command().info().timed.then_some(next_index);
                    next_index = next_index.wrapping_add(index.is_some().into());
                    let (start, duration) = cpu_time.unzip();
                    lines.push(Line { spelling, payload, context: &context, index, returned: None, start, duration });
                }
                self.calls(&lines)?;
            }
            Record::MemoryWrite(write) => {
                self.data("write", &format!(r#""memory":"{:?}","offset":{}"#, write.memory, write.offset), write.bytes)
            }
            Record::Note(Note::Expected(expected)) => {
                let place = match expected.place {
                    place if let Some(image) = place.copied_image() => format!(r#""copied_image":"{image:#x}""#),
                    Place::Memory { memory, offset } => format!(r#""memory":"{memory:#x}","offset":{offset}"#),
                    Place::Presented { swapchain, index } => format!(r#""swapchain":"{swapchain:#x}","image":{index}"#),
                };
                self.data("digest", &place, expected.bytes);
            }
            Record::Returned(..) | Record::Note(_) => {}
        }
        Ok(())
    }

    /// Prints parts of a long block on all cores.
    fn calls(&mut self, lines: &[Line]) -> Result<(), Malformed> {
        if lines.len() <= PART_CALLS {
            return lines.iter().try_for_each(|line| self.call(line));
        }
        let (args, frames, first, hashes) = (self.args, self.frames, self.number, &self.hashes);
        let parts = lines.par_chunks(PART_CALLS).enumerate().map(|(part, lines)| {
            let (number, out) = (first + (part * PART_CALLS) as u64, Vec::with_capacity(256 * PART_CALLS));
            let (outcomes, hashes, arena) = (Default::default(), hashes.clone(), Arena::new());
            let mut printer = Printer { args, frames, outcomes, number, hashes, arena, out };
            lines.iter().try_for_each(|line| printer.call(line)).map(|()| printer.out)
        });
        parts.collect::<Result<Vec<_>, _>>()?.iter().for_each(|part| self.out.extend_from_slice(part));
        self.number += lines.len() as u64;
        Ok(())
    }

    fn call(&mut self, line: &Line) -> Result<(), Malformed> {
        self.number += 1;
        if !self.is_shown() {
            return Ok(());
        }
        let (command, json) = (line.spelling.command(), self.args.json);
        self.put_number(if json { r#"{"call":"# } else { "" }, self.number);
        self.put(line.context);
        self.put(line.spelling.name());
        self.put(if json { r#"","args":"# } else { " " });
        self.arena.reset();
        let decoded = codec::decode(command, line.payload, &self.arena, &mut Verbatim)?;
        codec::print_args(&decoded, if json { usize::MAX } else { SHOWN_BYTES }, &mut self.out);
        let shaded = match command {
            Command::CmdBindPipeline => vec![decoded.view::<args::CmdBindPipeline>().pipeline.as_raw()],
            Command::CmdBindShadersEXT => {
                decoded.view::<args::CmdBindShadersEXT>().shaders().iter().map(|one| one.as_raw()).collect()
            }
            _ if matches!(command.role(), Role::Create(HandleKind::Pipeline | HandleKind::ShaderEXT)) => {
                decoded.outputs().map(|(_, made)| made.into()).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let shaders = shaded.iter().filter_map(|handle| self.hashes.get(handle)).filter(|shaders| !shaders.is_empty());
        let shaders = shaders.map(String::as_str).collect::<Vec<_>>().join(",");
        if !shaders.is_empty() {
            self.put(&if json { format!(r#","shaders":[{shaders}]"#) } else { format!(" shaders [{shaders}]") });
        }
        if let Some(returned) = line.returned.filter(|_| command.info().returns != Ty::Void) {
            self.put(if json { r#","result":"# } else { " = " });
            codec::print_returned(command, returned, &mut self.out);
        }
        if json {
            let (start, duration) = (line.start.map(|time| time.0), line.duration.map(|time| time.0));
            for (name, number) in
                [(r#","index":"#, line.index.map(u64::from)), (r#","start_ns":"#, start), (r#","cpu_ns":"#, duration)]
            {
                number.into_iter().for_each(|number| self.put_number(name, number));
            }
            self.put("}");
        } else if let Some(Nanos(duration)) = line.duration {
            self.put_number(" in ", duration);
            self.put(" ns");
        }
        self.put("\n");
        Ok(())
    }

    fn data(&mut self, kind: &str, place: &str, bytes: &[u8]) {
        if !self.args.memory || !self.is_shown() {
            return;
        }
        let (frame, json) = (self.frames.current(), self.args.json);
        self.put(&if json { format!(r#"{{"frame":{frame},"{kind}":"#) } else { format!("- frame {frame} {kind} ") });
        self.put(&format!(r#"{{{place},"size":{},"data":""#, bytes.len()));
        let shown = if json { bytes } else { &bytes[..bytes.len().min(SHOWN_BYTES)] };
        self.out.extend(
            shown.iter().flat_map(|byte| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])),
        );
        self.put(if json {
            "\"}}\n"
        } else if shown.len() < bytes.len() {
            "...\"}\n"
        } else {
            "\"}\n"
        });
    }
}
