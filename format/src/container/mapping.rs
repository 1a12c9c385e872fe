//! A memory-mapped file, for finding its chunks. Anyone may cut or rewrite it meanwhile.

use crate::os::files;
use memmap2::{MmapOptions, MmapRaw};
use std::{fs::File, io, ops::Range, path::Path};

/// Bytes are copied out, so no reference ever sees them change.
pub struct Mapping {
    file: File,
    map: MmapRaw,
}

impl Mapping {
    pub fn open(path: &Path) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        Ok(Self { map: MmapOptions::new().map_raw_read_only(&file)?, file })
    }

    pub fn into_file(self) -> File {
        self.file
    }

    /// When it was opened.
    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// As much of `range` as there was; none if the file has been cut since.
    pub fn read(&self, range: Range<usize>) -> io::Result<Option<Vec<u8>>> {
        let (start, end) = (range.start.min(self.len()), range.end.min(self.len()));
        if self.file.metadata()?.len() < end as u64 {
            return Ok(None);
        }
        let mut bytes = vec![0; end.saturating_sub(start)];
        // SAFETY: the range is mapped, and any bytes are valid. They are used only once their checksum has passed.
        unsafe { self.map.as_ptr().add(start).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        self.release(start..end);
        Ok(Some(bytes))
    }

    /// Lets the system take back pages that have been read, so that resident memory does not grow with the file.
    fn release(&self, range: Range<usize>) {
        // The system maps the neighbours of a touched page too, up to a huge page.
        const AROUND: usize = 2 << 20;
        let (start, end) = (range.start / AROUND * AROUND, range.end.next_multiple_of(AROUND).min(self.len()));
        // SAFETY: the mapping is shared and read-only.
        unsafe { files::release(&self.map, start..end) };
    }
}
