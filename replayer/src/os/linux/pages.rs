//! Zeros in memory that was never touched.

use std::io;

/// Has the system drop whole pages, after which they read as zeros. It refuses those of a file that is mapped privately.
fn discard(pages: &mut [u8]) -> bool {
    // SAFETY: the pages are the caller's to change, and stay mapped.
    let mut advise = |advice| unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), advice) } == 0;
    // The first is for shared pages, and finds anonymous ones invalid.
    advise(libc::MADV_REMOVE)
        || (io::Error::last_os_error().kind() == io::ErrorKind::InvalidInput && advise(libc::MADV_DONTNEED))
}

/// Like `fill(0)` for ordinary memory, but a page that takes no room goes on taking none.
pub fn zero_sparingly(bytes: &mut [u8]) {
    // SAFETY: the call only reads a constant of the system.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let (head, rest) = bytes.split_at_mut(bytes.as_ptr().align_offset(page).min(bytes.len()));
    let (mut pages, tail) = rest.split_at_mut(rest.len() / page * page);
    [head, tail].into_iter().for_each(|part| part.fill(0));
    let mut resident = vec![1u8; pages.len() / page];
    // SAFETY: the list has a byte for each page.
    unsafe { libc::mincore(pages.as_mut_ptr().cast(), pages.len(), resident.as_mut_ptr()) };
    for run in resident.chunk_by(|one, next| one & 1 == next & 1) {
        let part = pages.split_off_mut(..run.len() * page).expect("the list has a byte for each page");
        // One that is not resident may have contents in swap.
        if run[0] & 1 == 1 || !discard(part) {
            part.fill(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use memmap2::MmapMut;

    #[test]
    fn just_the_given_bytes_become_zero_in_private_and_in_shared_memory() {
        const SIZE: usize = 4 << 20;
        let file = tempfile::tempfile().unwrap();
        file.set_len(SIZE as u64).unwrap();
        // SAFETY: nobody else has the file.
        for mut memory in [MmapMut::map_anon(SIZE).unwrap(), unsafe { MmapMut::map_mut(&file) }.unwrap()] {
            let (inside, outside) = ([7, 5000, 3 << 20, SIZE - 8], [6, SIZE - 7]);
            inside.iter().chain(&outside).for_each(|&at| memory[at] = 1);
            zero_sparingly(&mut memory[7..SIZE - 7]);
            assert_eq!(Vec::from_iter((0..SIZE).filter(|&at| memory[at] != 0)), outside);

            memory[1 << 20] = 1;
            assert!(discard(&mut memory[1 << 20..2 << 20]));
            assert_eq!(memory[1 << 20], 0);
        }
    }
}
