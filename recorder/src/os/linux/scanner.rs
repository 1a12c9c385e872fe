//! Finds the pages that were written, by asynchronous write protection (Linux 6.7). The kernel notes a write and
//! lets it through, so there is no signal and no handler, and `read(2)` into watched pages works.

use super::mapping::Pages;
use crate::panics::lock;
use std::{
    fs::File,
    io,
    ops::Range,
    os::fd::{AsRawFd, FromRawFd},
    sync::Mutex,
};
use vklap_format::os::{Descriptor, past_standard_streams};

// From linux/userfaultfd.h and linux/fs.h, which the libc crate does not cover.
const UFFD_USER_MODE_ONLY: libc::c_int = 1;
const UFFD_API: u64 = 0xAA;
const UFFD_FEATURE_WP_HUGETLBFS_SHMEM: u64 = 1 << 12;
const UFFD_FEATURE_WP_UNPOPULATED: u64 = 1 << 13;
const UFFD_FEATURE_WP_ASYNC: u64 = 1 << 15;
const UFFDIO_REGISTER_MODE_WP: u64 = 1 << 1;
const UFFDIO_WRITEPROTECT_MODE_WP: u64 = 1;
const UFFDIO_API: (u8, u8) = (0xAA, 0x3F);
const UFFDIO_REGISTER: (u8, u8) = (0xAA, 0x00);
const UFFDIO_WRITEPROTECT: (u8, u8) = (0xAA, 0x06);
const PAGEMAP_SCAN: (u8, u8) = (b'f', 16);
const PM_SCAN_WP_MATCHING: u64 = 1;
const PM_SCAN_CHECK_WPASYNC: u64 = 2;
const PAGE_IS_WRITTEN: u64 = 2;

/// Each of these requests takes a struct of 64-bit fields, which the kernel reads and writes.
fn request<const N: usize>(file: &impl AsRawFd, (group, number): (u8, u8), fields: &mut [u64; N]) -> io::Result<usize> {
    let code = libc::_IOWR::<[u64; N]>(group.into(), number.into());
    // SAFETY: the request's code holds the size of `fields`, and pointers among them are the caller's live buffers.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), code, fields.as_mut_ptr()) };
    usize::try_from(result).map_err(|_| io::Error::last_os_error())
}

fn open_faults() -> io::Result<Descriptor> {
    // SAFETY: the call takes flags only.
    let faults = unsafe { libc::syscall(libc::SYS_userfaultfd, libc::O_CLOEXEC | UFFD_USER_MODE_ONLY) };
    if faults < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new.
    let faults = unsafe { File::from_raw_fd(faults as _) };
    let features = UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_WP_UNPOPULATED | UFFD_FEATURE_WP_HUGETLBFS_SHMEM;
    request(&faults, UFFDIO_API, &mut [UFFD_API, features, 0])?;
    Descriptor::of(&faults)
}

fn open_pagemap() -> io::Result<Descriptor> {
    Descriptor::of(&File::open("/proc/self/pagemap")?)
}

/// The file, which is opened anew if the program has closed or replaced it.
fn renewed(descriptor: &mut Descriptor, open: fn() -> io::Result<Descriptor>) -> io::Result<&File> {
    if descriptor.get().is_none() {
        // The new one may have the old one's number.
        std::mem::forget(std::mem::replace(descriptor, past_standard_streams(open)?));
    }
    Ok(descriptor.unchecked())
}

pub struct Scanner {
    faults: Mutex<Descriptor>,
    pagemap: Mutex<Descriptor>,
}

impl Scanner {
    pub fn open() -> io::Result<Self> {
        let [faults, pagemap] = [open_faults, open_pagemap].map(|open| past_standard_streams(open).map(Mutex::new));
        Ok(Self { faults: faults?, pagemap: pagemap? })
    }

    pub fn start(&self, pages: &Pages, range: Range<usize>) -> io::Result<()> {
        let (start, len) = ((pages.live().start() as usize + range.start) as u64, range.len() as u64);
        renewed(&mut lock(&self.pagemap), open_pagemap)?;
        let mut faults = lock(&self.faults);
        let faults = renewed(&mut faults, open_faults)?;
        request(faults, UFFDIO_REGISTER, &mut [start, len, UFFDIO_REGISTER_MODE_WP, 0])?;
        request(faults, UFFDIO_WRITEPROTECT, &mut [start, len, UFFDIO_WRITEPROTECT_MODE_WP]).map(drop)
    }

    /// The pages written since the last scan, in order.
    pub fn scan(&self, pages: &Pages) -> io::Result<Vec<Range<usize>>> {
        self.list(pages, pages.live().len(), PM_SCAN_WP_MATCHING | PM_SCAN_CHECK_WPASYNC)
    }

    /// What a scan of the first `len` bytes would find, and still will.
    pub fn peek(&self, pages: &Pages, len: usize) -> io::Result<Vec<Range<usize>>> {
        self.list(pages, len, PM_SCAN_CHECK_WPASYNC)
    }

    fn list(&self, pages: &Pages, len: usize, flags: u64) -> io::Result<Vec<Range<usize>>> {
        let base = pages.live().start() as u64;
        let (mut from, end) = (base, base + len as u64);
        let (mut written, mut regions) = (Vec::new(), [[0u64; 3]; 128]);
        while from < end {
            let (list, room) = (regions.as_mut_ptr() as u64, regions.len() as u64);
            let mut scan = [96, flags, from, end, 0, list, room, 0, 0, PAGE_IS_WRITTEN, 0, PAGE_IS_WRITTEN];
            // Any other file refuses the request.
            let count = request(lock(&self.pagemap).unchecked(), PAGEMAP_SCAN, &mut scan)?;
            written
                .extend(regions[..count].iter().map(|[start, end, _]| (start - base) as usize..(end - base) as usize));
            let [_, _, _, _, walk_end, ..] = scan;
            from = walk_end;
        }
        Ok(written)
    }
}
