//! The trace writer and reader, through real files.

use ash::vk::{self, Handle};
use std::{fs, io::Write, path::Path};
use vklap_format::{
    codec::Verbatim,
    schema::{Spelling, args},
    trace::{
        BlockCalls, BlockWriter, CommandTable, MemoryWrite, Origin, Record, Records, Trace, TraceWriter, journal_path,
        salvage,
    },
};

fn writer(path: &Path) -> TraceWriter {
    TraceWriter::new(fs::File::create(path).unwrap(), path, &Origin::default()).unwrap()
}

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn upload(writer: &mut TraceWriter, bytes: &[u8]) {
    let (device, memory) = (vk::Device::from_raw(1), vk::DeviceMemory::from_raw(2));
    writer.write(&Record::MemoryWrite(MemoryWrite { device, memory, offset: 0, bytes })).unwrap();
}

/// Whether the trace is complete, and all its written bytes joined.
fn uploads(path: &Path) -> (bool, Vec<u8>) {
    let trace = Trace::open(path).unwrap();
    (trace.is_complete(), written(trace.records()))
}

fn written(mut records: Records) -> Vec<u8> {
    let mut all = Vec::new();
    while let Some(Record::MemoryWrite(write)) = records.read().unwrap() {
        all.extend_from_slice(write.bytes);
    }
    all
}

#[test]
fn repeated_uploads_are_stored_once_and_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    let (big, small) = (noise(1, 3_000_000), noise(2, 5000));
    let mut edited = big.clone();
    edited[1_500_000] ^= 1;
    let parts = [&small[..], &small, &big, &small, &edited, &big];
    let mut writer = writer(&path);
    parts.iter().for_each(|part| upload(&mut writer, part));
    writer.finish().unwrap();
    assert!(uploads(&path) == (true, parts.concat()));
    assert!(fs::metadata(&path).unwrap().len() < 3_100_000);
    assert!(!journal_path(&path).exists());
}

#[test]
fn what_was_committed_outlives_the_writer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    // The large upload takes the journal all the way round, and the last is certain to be in it alone.
    let parts = [noise(1, 100), noise(2, 12 << 20), noise(3, 100)];
    let mut writer = writer(&path);
    for part in &parts {
        upload(&mut writer, part);
        writer.commit().unwrap();
    }
    upload(&mut writer, b"never committed");
    // A copy is what a kill would leave, even one that tears the chunk being written.
    let killed = folder.path().join("killed.vklap");
    fs::copy(&path, &killed).unwrap();
    fs::copy(journal_path(&path), journal_path(&killed)).unwrap();
    assert!(uploads(&killed) == (false, parts.concat()));
    salvage(&killed).unwrap();
    assert!(!journal_path(&killed).exists());
    assert!(uploads(&killed) == (false, parts.concat()));
}

#[test]
fn a_writer_whose_compressor_was_ended_finishes_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    for ends_early in [false, true] {
        let mut writer = writer(&path);
        upload(&mut writer, &noise(1, 3 << 20));
        let end = writer.checkpoint().unwrap();
        // The compressor is now idle for good, as if it had been ended. It leaves half a chunk.
        fs::File::options().append(true).open(&path).unwrap().write_all(&[0xc7, 0x6e, 0x6b, 1]).unwrap();
        upload(&mut writer, b"never committed");
        writer.finish_alone(ends_early.then_some(end)).unwrap();
        let rest = if ends_early { &b""[..] } else { b"never committed" };
        assert!(uploads(&path) == (true, [&noise(1, 3 << 20), rest].concat()));
        assert!(!journal_path(&path).exists());
    }
}

#[test]
fn reading_goes_on_from_any_position_of_the_same_trace_and_of_no_other() {
    let folder = tempfile::tempdir().unwrap();
    // Each is one record. The third ends a chunk, and the later ones repeat parts of it and of each other.
    let parts = [(1, 600), (2, 700_000), (3, 700_000), (1, 600), (4, 900), (4, 900), (2, 700_000)];
    let parts = parts.map(|(seed, len)| noise(seed, len));
    let [trace, twin] = ["a.vklap", "b.vklap"].map(|name| {
        let path = folder.path().join(name);
        let mut writer = writer(&path);
        parts.iter().for_each(|part| upload(&mut writer, part));
        writer.finish().unwrap();
        Trace::open(&path).unwrap()
    });
    let mut records = trace.records();
    for read in 0..=parts.len() {
        let resumed = trace.records_from(records.position()).unwrap();
        assert_eq!(resumed.position(), records.position());
        assert!(written(resumed) == parts[read..].concat(), "after {read} records");
        assert!(twin.records_from(records.position()).is_err());
        records.read().unwrap();
    }

    let cut = folder.path().join("cut.vklap");
    fs::write(&cut, &fs::read(trace.file().path()).unwrap()[..500_000]).unwrap();
    assert!(Trace::open(&cut).unwrap().records_from(records.position()).is_err());
}

#[test]
fn a_block_written_by_this_build_is_read_with_the_current_table() {
    let (mut block, spelling) = (BlockWriter::default(), Spelling::named("vkCmdSetLineWidth").unwrap());
    let args = args::CmdSetLineWidth { command_buffer: vk::CommandBuffer::null(), line_width: 2.0 };
    // SAFETY: the arguments hold no pointer.
    unsafe { block.push(spelling, &args, &mut Verbatim) }.unwrap();
    let calls = BlockCalls::new(block.bytes(), CommandTable::current()).map(Result::unwrap);
    let calls: Vec<_> = calls.map(|call| (call.spelling, call.payload)).collect();
    assert_eq!(calls, [(spelling, &2f32.to_le_bytes()[..])]);
}
