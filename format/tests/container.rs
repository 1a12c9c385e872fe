//! A file that changes while it is open.

use std::{fs, path::Path};
use vklap_format::container::{ChunkFile, ChunkWriter, FileKind};

/// Too random to pack, and longer than a page.
fn contents() -> Vec<u8> {
    let mut bytes = vec![0; 200_000];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn written(path: &Path) -> ChunkFile {
    let mut writer = ChunkWriter::new(fs::File::create(path).unwrap(), FileKind::Trace).unwrap();
    (0..2).for_each(|_| writer.append(&contents()).unwrap());
    writer.finish().unwrap();
    ChunkFile::open(path, FileKind::Trace).unwrap()
}

#[test]
fn a_file_that_is_cut_while_open_gives_what_is_left_and_then_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    let file = written(&path);
    fs::File::options().write(true).open(&path).unwrap().set_len(250_000).unwrap();
    assert_eq!(file.read(&file.chunks()[0]).unwrap(), contents());
    let error = file.read(&file.chunks()[1]).unwrap_err().to_string();
    assert!(error.contains("at byte 200056") && error.contains("cut short"), "{error}");
}

#[test]
fn a_file_that_is_rewritten_while_open_fails_its_checksums() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    let file = written(&path);
    fs::write(&path, vec![7; 500_000]).unwrap();
    let error = file.read(&file.chunks()[0]).unwrap_err().to_string();
    assert!(error.contains("at byte 24") && error.contains("checksum"), "{error}");
}

#[test]
fn a_power_cuts_zeros_end_a_file_but_zeros_before_data_are_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.vklap");
    written(&path);
    let mut bytes = fs::read(&path).unwrap();
    bytes[200_056..].fill(0);
    fs::write(&path, &bytes).unwrap();
    let file = ChunkFile::open(&path, FileKind::Trace).unwrap();
    assert_eq!((file.is_complete(), file.chunks().len()), (false, 1));

    fs::write(&path, [bytes, vec![1]].concat()).unwrap();
    let error = ChunkFile::open(&path, FileKind::Trace).err().unwrap().to_string();
    assert!(error.contains("at byte 200056"), "{error}");
}
