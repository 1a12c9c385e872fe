//! Finds the pages that were written, with no signal or exception handler.

use super::{
    fields::Fields,
    pages::{Pages, Views},
    system::scanner::Scanner,
};
use crate::panics::lock;
use std::{
    io,
    mem::ManuallyDrop,
    ops::Range,
    sync::{Arc, Mutex},
};

/// Four of the largest pages in common use.
const TRIAL_BYTES: usize = 256 << 10;

pub struct Watcher {
    scanner: Scanner,
    fields: Mutex<Fields>,
}

impl Watcher {
    /// Fails unless a trial shows exactly the pages that were written.
    pub fn open() -> io::Result<Arc<Self>> {
        let watcher = Arc::new(Self { scanner: Scanner::open()?, fields: Mutex::default() });
        try_on(&watcher, Pages::watchable(TRIAL_BYTES)?)?;
        if let Ok(views) = Views::new(TRIAL_BYTES) {
            try_on(&watcher, views.program)?;
        }
        Ok(watcher)
    }

    /// The addresses at which the mappings that are [side by side](Watched::is_side_by_side) may have been written.
    pub fn written_side_by_side(&self) -> Vec<Range<usize>> {
        lock(&self.fields).written(&self.scanner)
    }
}

fn try_on(watcher: &Arc<Watcher>, pages: Pages) -> io::Result<()> {
    let watched = Watched::new(pages, Some(watcher));
    let (view, at) = (watched.pages.live(), TRIAL_BYTES / 2);
    for _ in 0..2 {
        view.read(0, &mut [0; 1]);
        view.write(at, &[1]);
        let address = view.start().addr() + at;
        let seen = (!watched.is_side_by_side()
            || watcher.written_side_by_side().iter().any(|it| it.contains(&address)))
            && matches!(&watched.take_written()[..], [one] if one.start == at && one.end < TRIAL_BYTES);
        if !seen || !watched.take_written().is_empty() {
            return Err(io::Error::other("the system does not report written pages exactly"));
        }
    }
    Ok(())
}

/// Pages that the program writes. Without a watcher, all of them count as written, always.
pub struct Watched {
    pub pages: ManuallyDrop<Pages>,
    watcher: Option<Arc<Watcher>>,
    is_side_by_side: bool,
}

impl Watched {
    /// The pages may move, so nobody can have their address yet.
    pub fn new(pages: Pages, watcher: Option<&Arc<Watcher>>) -> Self {
        let taken = match watcher {
            Some(watcher) => lock(&watcher.fields).take_in(&watcher.scanner, pages),
            None => Err(pages),
        };
        let is_side_by_side = taken.is_ok();
        let pages = taken.unwrap_or_else(ManuallyDrop::new);
        let starts = |watcher: &&Arc<Watcher>| watcher.scanner.start(&pages, 0..pages.live().len()).is_ok();
        Self { watcher: watcher.filter(|it| is_side_by_side || starts(it)).cloned(), pages, is_side_by_side }
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Whether the watcher tells of its writes together with those of others.
    pub fn is_side_by_side(&self) -> bool {
        self.is_side_by_side
    }

    /// Watches `range` again after its pages were replaced. Should that fail, so does the next scan.
    pub fn renew(&self, range: Range<usize>) {
        let _ = self.watcher.as_ref().map(|watcher| watcher.scanner.start(&self.pages, range));
    }

    /// The byte ranges of the pages written since the last call, in order. A write that races with the call is
    /// either in memory when it returns, or reported by the next.
    pub fn take_written(&self) -> Vec<Range<usize>> {
        let scanned = self.watcher.as_ref().and_then(|watcher| watcher.scanner.scan(&self.pages).ok());
        scanned.unwrap_or_else(|| {
            // The watch ends if the program closes its descriptor.
            let all = 0..self.pages.live().len();
            self.renew(all.clone());
            vec![all]
        })
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        match self.watcher.as_ref().filter(|_| self.is_side_by_side) {
            Some(watcher) => lock(&watcher.fields).give_back(&watcher.scanner, self.pages.live()),
            // SAFETY: the pages are its own, and are not used again.
            None => unsafe { ManuallyDrop::drop(&mut self.pages) },
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::os::pages::system_page;

    #[test]
    fn of_mappings_that_come_and_go_just_the_written_pages_are_told() {
        let (watcher, page) = (Watcher::open().unwrap(), system_page());
        let (mut random, mut all) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..300 {
            let len = page * if random.u8(..10) == 0 { 1000 } else { random.usize(1..20) };
            let pages = if random.bool() { Pages::watchable(len).unwrap() } else { Views::new(len).unwrap().program };
            all.push(Watched::new(pages, Some(&watcher)));
            if random.u8(..3) == 0 && all.len() > 1 {
                all.swap_remove(random.usize(..all.len()));
            }
            let one = &all[random.usize(..all.len())];
            let (view, at) = (one.pages.live(), random.usize(..one.pages.live().len() / page) * page);
            assert!(one.is_side_by_side() && view.equals(at + 1, &[0]) && watcher.written_side_by_side().is_empty());
            view.write(at, &[1]);
            let start = view.start().addr() + at;
            assert_eq!(watcher.written_side_by_side(), Vec::from_iter(Some(start..start + page)));
            assert_eq!(one.take_written(), Vec::from_iter(Some(at..at + page)));
        }
    }
}
