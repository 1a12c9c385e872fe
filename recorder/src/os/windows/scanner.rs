//! Finds the pages that were written, by `GetWriteWatch`. The system notes a write and lets it through, so there is no
//! exception and no handler, and `ReadFile` into watched pages works.

use super::mapping::{Pages, system_page};
use std::{io, ops::Range, ptr};
use windows_sys::Win32::System::{
    Memory::{GetWriteWatch, ResetWriteWatch},
    SystemServices::WRITE_WATCH_FLAG_RESET,
};

/// How many pages one call lists.
const BATCH: usize = 512;

pub struct Scanner(());

fn check(status: u32) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl Scanner {
    pub fn open() -> io::Result<Self> {
        Ok(Self(()))
    }

    pub fn start(&self, pages: &Pages, range: Range<usize>) -> io::Result<()> {
        // SAFETY: the call touches no page.
        check(unsafe { ResetWriteWatch(pages.live().at(range.start, range.len()).cast(), range.len()) })
    }

    /// No pages are reserved here, so none need be looked at together.
    pub fn peek(&self, _pages: &Pages, _len: usize) -> io::Result<Vec<Range<usize>>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The pages written since the last scan, in order.
    pub fn scan(&self, pages: &Pages) -> io::Result<Vec<Range<usize>>> {
        let (all, mut written, mut from) = (pages.live(), Vec::<Range<usize>>::new(), 0);
        while from < all.len() {
            let (mut listed, mut count, rest) = ([ptr::null_mut(); BATCH], BATCH, all.len() - from);
            // SAFETY: the list has room for `count` addresses.
            check(unsafe {
                GetWriteWatch(
                    WRITE_WATCH_FLAG_RESET,
                    all.at(from, rest).cast(),
                    rest,
                    listed.as_mut_ptr(),
                    &mut count,
                    &mut 0,
                )
            })?;
            for start in listed[..count].iter().map(|page| page.addr() - all.start().addr()) {
                from = start + system_page();
                match written.last_mut() {
                    Some(last) if last.end == start => last.end = from,
                    _ => written.push(start..from),
                }
            }
            if count < BATCH {
                break;
            }
        }
        Ok(written)
    }
}
