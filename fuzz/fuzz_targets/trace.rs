//! Reads a trace as `vklap info` and `vklap dump` do: every record, and every call's arguments.
#![no_main]

use std::sync::LazyLock;
use vklap_format::{
    container::{ChunkFile, FileKind},
    trace::{Census, Origin, Record, Trace, TraceWriter},
};
use vklap_fuzz::print;

/// The chunk that names this build's commands.
static OPENING: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let file = tempfile::NamedTempFile::new().unwrap();
    TraceWriter::new(file.reopen().unwrap(), file.path(), &Origin::default()).unwrap().finish().unwrap();
    let empty = ChunkFile::open(file.path(), FileKind::Trace).unwrap();
    empty.read(&empty.chunks()[0]).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = vklap_fuzz::file_of(FileKind::Trace, &OPENING, input);
    let Ok(trace) = Trace::open(file.path()) else { return };
    let (mut records, mut census) = (trace.records(), Census::default());
    // It goes on after a malformed call, to reach more of them.
    while let Ok(Some(record)) = records.read() {
        let _ = census.add(&trace, &record);
        match record {
            Record::Call(call) => drop(print(call.header.spelling, call.payload)),
            Record::Block(_, block) => {
                trace.block_calls(block).map_while(Result::ok).for_each(|call| drop(print(call.spelling, call.payload)))
            }
            _ => {}
        }
    }
});
