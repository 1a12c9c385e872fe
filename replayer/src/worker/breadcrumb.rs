//! A few words of memory that a worker shares with its supervisor.

use memmap2::MmapRaw;
use std::{
    fs::File,
    io,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use vklap_format::{FrameNumber, schema::Spelling};

#[repr(C)]
struct Words {
    /// Calls so far, over all laps.
    beats: AtomicU64,
    frame: AtomicU64,
    /// Spellings by index, plus one.
    call: AtomicU64,
    action: AtomicU64,
    /// Of the lap, in millionths.
    progress: AtomicU64,
}

pub struct Breadcrumb(MmapRaw);

impl Breadcrumb {
    pub fn map(file: &File) -> io::Result<Self> {
        file.set_len(size_of::<Words>() as u64)?;
        MmapRaw::map_raw(file).map(Self)
    }

    #[inline]
    fn words(&self) -> &Words {
        // SAFETY: the mapping is aligned and long enough, and both processes use it through these atomics only.
        unsafe { &*self.0.as_ptr().cast() }
    }

    pub fn set_call(&self, call: Spelling, frame: FrameNumber) {
        let words = self.words();
        words.beats.store(words.beats.load(Relaxed) + 1, Relaxed);
        words.frame.store(frame.0.into(), Relaxed);
        words.call.store(call.index() as u64 + 1, Relaxed);
    }

    #[inline]
    pub fn set_action(&self, action: Spelling) {
        self.words().action.store(action.index() as u64 + 1, Relaxed);
    }

    pub fn set_progress(&self, (done, all): (usize, usize)) {
        self.words().progress.store((done * 1_000_000 / all.max(1)) as u64, Relaxed);
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        self.words().progress.load(Relaxed) as f64 / 1e6
    }

    /// Changes as long as the worker gets on.
    pub fn beats(&self) -> u64 {
        self.words().beats.load(Relaxed)
    }

    pub fn last_call(&self) -> String {
        let name =
            |word: &AtomicU64| Spelling::all().nth(word.load(Relaxed).checked_sub(1)? as usize).map(Spelling::name);
        let Some(call) = name(&self.words().call) else { return "before the first call".into() };
        let action = name(&self.words().action)
            .map(|action| format!(", last work given to the device {action}"))
            .unwrap_or_default();
        format!("frame {}, last call {call}{action}", self.words().frame.load(Relaxed))
    }
}
