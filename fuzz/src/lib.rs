//! What targets share: a file whose checksums are right, so that mutations reach the parsers behind them, and `dump`'s
//! work on one call.

use std::{fs, io::Write};
use tempfile::NamedTempFile;
use vklap_format::{
    Malformed,
    codec::{self, Arena, Verbatim},
    container::{ChunkFile, ChunkWriter, FileKind},
    schema::Spelling,
};

/// Stands between two chunks of an input.
const SEPARATOR: &[u8] = b"|chunk|";

fn chunks(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR).unwrap_or(input.len());
        let chunk = (!input.is_empty()).then(|| &input[..end]);
        input = input.get(end + SEPARATOR.len()..).unwrap_or_default();
        chunk
    })
}

/// An input that starts like a vklap file is taken as it is. Any other is the chunks that follow `opening`.
pub fn file_of(kind: FileKind, opening: &[u8], input: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    if input.starts_with(b"VKLAP") {
        file.write_all(input).unwrap();
        save_as_seed(&file, kind, usize::from(!opening.is_empty()));
    } else {
        let mut writer = ChunkWriter::new(&mut file, kind).unwrap();
        chunks(opening).chain(chunks(input)).for_each(|chunk| writer.append(chunk).unwrap());
        writer.finish().unwrap();
    }
    file
}

/// With `VKLAP_FUZZ_SEEDS` set to a corpus folder, adds the chunks of a real file to it.
fn save_as_seed(file: &NamedTempFile, kind: FileKind, skipped: usize) {
    let Some(folder) = std::env::var_os("VKLAP_FUZZ_SEEDS") else { return };
    let Ok(real) = ChunkFile::open(file.path(), kind) else { return };
    let chunks: Vec<_> = real.chunks().iter().skip(skipped).filter_map(|chunk| real.read(chunk).ok()).collect();
    fs::create_dir_all(&folder).unwrap();
    fs::write(std::path::Path::new(&folder).join(format!("{:x}", real.id().0)), chunks.join(SEPARATOR)).unwrap();
}

pub fn print(spelling: Spelling, payload: &[u8]) -> Result<(), Malformed> {
    let arena = Arena::new();
    codec::print_args(&codec::decode(spelling.command(), payload, &arena, &mut Verbatim)?, usize::MAX, &mut Vec::new());
    Ok(())
}
