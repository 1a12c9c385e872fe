//! Finds the pages that were written, with no signal or exception handler.

use super::{
    pages::{Pages, Views},
    system::scanner::Scanner,
};
use std::{io, ops::Range, sync::Arc};

/// Four of the largest pages in common use.
const TRIAL_BYTES: usize = 256 << 10;

pub struct Watcher(Scanner);

impl Watcher {
    /// Fails unless a trial shows exactly the pages that were written.
    pub fn open() -> io::Result<Arc<Self>> {
        let watcher = Arc::new(Self(Scanner::open()?));
        try_on(&watcher, Pages::watchable(TRIAL_BYTES)?)?;
        if let Ok(views) = Views::new(TRIAL_BYTES) {
            try_on(&watcher, views.program)?;
        }
        Ok(watcher)
    }
}

fn try_on(watcher: &Arc<Watcher>, pages: Pages) -> io::Result<()> {
    let watched = Watched::new(pages, Some(watcher));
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

/// Pages that the program writes. Without a watcher, all of them count as written, always.
pub struct Watched {
    pub pages: Pages,
    watcher: Option<Arc<Watcher>>,
}

impl Watched {
    pub fn new(pages: Pages, watcher: Option<&Arc<Watcher>>) -> Self {
        Self {
            watcher: watcher.filter(|watcher| watcher.0.start(&pages, 0..pages.live().len()).is_ok()).cloned(),
            pages,
        }
    }

    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Watches `range` again after its pages were replaced. Should that fail, so does the next scan.
    pub fn renew(&self, range: Range<usize>) {
        let _ = self.watcher.as_ref().map(|watcher| watcher.0.start(&self.pages, range));
    }

    /// The byte ranges of the pages written since the last call, in order. A write that races with the call is
    /// either in memory when it returns, or reported by the next.
    pub fn take_written(&self) -> Vec<Range<usize>> {
        let scanned = self.watcher.as_ref().and_then(|watcher| watcher.0.scan(&self.pages).ok());
        scanned.unwrap_or_else(|| {
            // The watch ends if the program closes its descriptor.
            let all = 0..self.pages.live().len();
            self.renew(all.clone());
            vec![all]
        })
    }
}
