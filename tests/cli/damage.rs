//! A damaged trace is refused with its place, and one that is cut short is reported as incomplete. A file that is
//! small only until it is unpacked costs little memory.

use crate::harness::{Lab, Run, VKLAP};
use std::fs;
use vklap_format::{
    FrameNumber,
    container::{ChunkFile, ChunkWriter, FileKind},
    results::{LabelPath, Lap, PathId, PipelineId, Results, Site},
    trace::{Census, Trace},
};

/// `whole` with one byte changed, or in every other round cut short.
fn spoil(whole: &[u8], round: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    // Headers are a small part of a file, so they get half the rounds.
    let marks: Vec<_> = (0..whole.len()).filter(|&at| at == 0 || whole[at..].starts_with(b"\xC7nk")).collect();
    let at = if round % 4 < 2 {
        random.usize(..whole.len())
    } else {
        marks[random.usize(..marks.len())] + random.usize(..32)
    };
    let mut bytes = whole.to_vec();
    if round.is_multiple_of(2) {
        bytes[at] ^= random.u8(1..);
    } else {
        bytes.truncate(at);
    }
    bytes
}

#[test]
fn no_flip_or_cut_passes_unnoticed() {
    let lab = Lab::new();
    // The trace of a crash has many chunks; the end mark makes it whole.
    lab.recording("--digests -o whole.vklap", "crash --by exit").succeeds();
    let (whole, path) = (fs::read(lab.path("whole.vklap")).unwrap(), lab.path("spoiled.vklap"));
    assert!(Trace::open(&lab.path("whole.vklap")).unwrap().file().chunks().len() > 3);
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..1000 {
        let bytes = spoil(&whole, round, &mut random);
        fs::write(&path, &bytes).unwrap();
        let read = Trace::open(&path).and_then(|trace| Census::take(&trace).map(|_| trace.is_complete()));
        match &read {
            Ok(is_complete) => assert!(!is_complete && bytes.len() < whole.len(), "round {round} was not noticed"),
            Err(error) => assert!(bytes.is_empty() || error.to_string().contains("at byte "), "round {round}: {error}"),
        }
        if round % 25 == 0 {
            let (status, message) =
                read.map_or_else(|error| (3, error.fault.to_string()), |_| (0, "incomplete".into()));
            for command in ["info", "dump"] {
                lab.vklap(&format!("{command} spoiled.vklap")).exits(status).says(&message);
            }
        }
    }
}

const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/frozen/v1/queues.laps");
const TRACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/frozen/v1/nvidia-queues.vklap");

/// Writes `bomb`: the first `kept` chunks of a real file, and then `count` times `chunk`, all with valid checksums.
fn write_bomb(lab: &Lab, kind: FileKind, kept: usize, chunk: &[u8], count: usize) {
    let real = ChunkFile::open(if kind == FileKind::Trace { TRACE } else { RESULTS }.as_ref(), kind).unwrap();
    let mut writer = ChunkWriter::new(fs::File::create(lab.path("bomb")).unwrap(), kind).unwrap();
    real.chunks()[..kept].iter().for_each(|chunk| writer.append(&real.read(chunk).unwrap()).unwrap());
    (0..count).for_each(|_| writer.append(chunk).unwrap());
    writer.finish().unwrap();
}

fn within_mib<'a>(lab: &'a Lab, mib: u32, arguments: &str) -> Run<'a> {
    let script = format!("ulimit -d {}; exec $0 {arguments}", mib * 1024);
    lab.command("sh").args(["-c", &script, VKLAP]).env("RAYON_NUM_THREADS", "4")
}

#[test]
fn results_that_unpack_to_far_more_than_their_size_are_refused_at_once() {
    let lab = Lab::new();
    let cases = [
        (0, vec![0; 1 << 30], 1, "past the limit for results"),
        // Empty adjustments, in chunks of the usual size.
        (1, [1, 0, 0].repeat(1 << 18), 500, "past the limit for results"),
        (0, vec![0; 8 << 20], 1, "describes its run twice"),
        (1, [0x40, 4].repeat(4 << 20), 1, "past the limit of 1048576 entries"),
    ];
    for (kept, chunk, count, reason) in cases {
        write_bomb(&lab, FileKind::Results, kept, &chunk, count);
        for command in ["report bomb -o out", "compare bomb bomb -o out", "history bomb -o out", "info bomb"] {
            within_mib(&lab, 256, command).exits(3).says(reason);
        }
    }
}

#[test]
fn results_that_pack_very_well_are_still_written_within_the_limit() {
    let (lab, mut results) = (Lab::new(), Results::read(RESULTS.as_ref()).unwrap());
    results.sites[0].object = Some("x".repeat(20 << 20));
    results.write(&lab.path("t.laps")).unwrap();
    assert!(Results::read(&lab.path("t.laps")).unwrap() == results);
    within_mib(&lab, 32, "report t.laps -o out").exits(3).says("there is not enough memory");
}

#[test]
fn a_small_file_cannot_make_a_huge_report() {
    let (lab, real) = (Lab::new(), Results::read(RESULTS.as_ref()).unwrap());
    let report = |change: fn(&mut Results)| {
        let mut results = real.clone();
        change(&mut results);
        results.write(&lab.path("t.laps")).unwrap();
        within_mib(&lab, 256, "report t.laps -o out")
    };
    report(|results| results.run.frames.last = FrameNumber(u32::MAX)).succeeds();
    let empty_laps = report(|results| {
        results.sites.extend(vec![results.sites[0].clone(); 20_000]);
        let lap =
            Lap { executions: Vec::new(), samples: Vec::new(), host_spans: Vec::new(), ..results.laps[0].clone() };
        results.laps.extend(vec![lap; 5000]);
    });
    empty_laps.exits(3).says("samples are past the limit");
    let long_parent = report(|results| {
        results.paths.push(LabelPath { parent: PathId::ROOT, label: "x".repeat(1 << 20) });
        results
            .paths
            .extend(vec![LabelPath { parent: PathId(results.paths.len() as u32 - 1), label: "y".into() }; 5000]);
    });
    long_parent.exits(3).says("its names, spelled out");
    let long_pipeline = report(|results| {
        results.pipelines[0].name = Some("x".repeat(1 << 20));
        results.sites.extend(vec![Site { pipeline: Some(PipelineId(0)), ..results.sites[0].clone() }; 5000]);
    });
    long_pipeline.exits(3).says("its names, spelled out");
}

#[test]
fn a_trace_of_huge_chunks_is_unpacked_one_at_a_time() {
    let (lab, zeros) = (Lab::new(), vec![0; 300 << 20]);
    write_bomb(&lab, FileKind::Trace, 1, &zeros, 5);
    within_mib(&lab, 400, "info bomb").exits(3).says("is damaged at byte");
    write_bomb(&lab, FileKind::Trace, 0, &zeros, 1);
    within_mib(&lab, 100, "dump bomb").exits(3).says("its opening is past the limit");
}
