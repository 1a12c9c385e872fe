//! Finds the pages that were written, by asynchronous write protection (Linux 6.7). The kernel notes a write and
//! lets it through, so there is no signal and no handler, and `read(2)` into watched pages works.

use super::pages::{PAGE, Pages, Views};
use crate::panics::lock;
use std::{
    fs::File,
    io,
    ops::Range,
    os::fd::{AsRawFd, FromRawFd},
    sync::{Arc, Mutex},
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

pub struct Watcher {
    faults: Mutex<Descriptor>,
    pagemap: Mutex<Descriptor>,
}

impl Watcher {
    /// Fails unless a trial shows exactly the pages that were written.
    pub fn open() -> io::Result<Arc<Self>> {
        let [faults, pagemap] = [open_faults, open_pagemap].map(|open| past_standard_streams(open).map(Mutex::new));
        let watcher = Arc::new(Self { faults: faults?, pagemap: pagemap? });
        watcher.try_on(Pages::private(TRIAL_BYTES)?)?;
        if let Ok(views) = Views::new(TRIAL_BYTES) {
            watcher.try_on(views.program)?;
        }
        Ok(watcher)
    }

    fn try_on(self: &Arc<Self>, pages: Pages) -> io::Result<()> {
        let watched = Watched::new(pages, Some(self));
        let (view, at) = (watched.pages.live(), TRIAL_BYTES / 2);
        for _ in 0..2 {
            view.read(0, &mut [0; 1]);
            view.write(at, &[1]);
            let seen = matches!(&watched.take_written()[..], [one] if one.start == at && one.end < TRIAL_BYTES);
            if !seen || !watched.take_written().is_empty() {
                return Err(io::Error::other("the system does not report written pages exactly"));
            }
        }
        Ok(())
    }

    fn start(&self, pages: &Pages, range: Range<usize>) -> io::Result<()> {
        let (start, len) = ((pages.live().start() as usize + range.start) as u64, range.len() as u64);
        renewed(&mut lock(&self.pagemap), open_pagemap)?;
        let mut faults = lock(&self.faults);
        let faults = renewed(&mut faults, open_faults)?;
        request(faults, UFFDIO_REGISTER, &mut [start, len, UFFDIO_REGISTER_MODE_WP, 0])?;
        request(faults, UFFDIO_WRITEPROTECT, &mut [start, len, UFFDIO_WRITEPROTECT_MODE_WP]).map(drop)
    }

    fn scan(&self, pages: &Pages) -> io::Result<Vec<Range<usize>>> {
        let base = pages.live().start() as u64;
        let (mut from, end) = (base, base + pages.live().len() as u64);
        let (mut written, mut regions) = (Vec::new(), [[0u64; 3]; 128]);
        while from < end {
            let flags = PM_SCAN_WP_MATCHING | PM_SCAN_CHECK_WPASYNC;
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

/// Four of the largest pages in common use.
const TRIAL_BYTES: usize = 64 * PAGE;

/// Pages that the program writes. Without a watcher, all of them count as written, always.
pub struct Watched {
    pub pages: Pages,
    watcher: Option<Arc<Watcher>>,
}

impl Watched {
    pub fn new(pages: Pages, watcher: Option<&Arc<Watcher>>) -> Self {
        Self { watcher: watcher.filter(|watcher| watcher.start(&pages, 0..pages.live().len()).is_ok()).cloned(), pages }
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Watches `range` again after its pages were replaced. Should that fail, so does the next scan.
    pub fn renew(&self, range: Range<usize>) {
        let _ = self.watcher.as_ref().map(|watcher| watcher.start(&self.pages, range));
    }

    /// The byte ranges of the pages written since the last call, in order. A write that races with the call is
    /// either in memory when it returns, or reported by the next.
    pub fn take_written(&self) -> Vec<Range<usize>> {
        let scanned = self.watcher.as_ref().and_then(|watcher| watcher.scan(&self.pages).ok());
        scanned.unwrap_or_else(|| {
            // The watch ends if the program closes its descriptor.
            let all = 0..self.pages.live().len();
            self.renew(all.clone());
            vec![all]
        })
    }
}
