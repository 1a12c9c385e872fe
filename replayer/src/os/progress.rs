//! A few words of memory that a worker shares with its supervisor.

use super::system::inheritance::{self, Inherited};
use memmap2::{MmapMut, MmapRaw};
use std::{
    fs::File,
    io,
    process::Command,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};
use vklap_format::{CallNumber, FrameNumber, schema::Spelling};

/// The variable that says how many threads a process works on.
pub const THREADS: &str = "RAYON_NUM_THREADS";

#[repr(C)]
struct Words {
    /// Signs of life so far.
    beats: AtomicU64,
    frame: AtomicU64,
    number: AtomicU64,
    /// Spellings by index, plus one.
    call: AtomicU64,
    action: AtomicU64,
    /// Of the lap, in millionths.
    progress: AtomicU64,
    /// Whether several threads are in the driver, of which the call and the action say nothing.
    is_shared: AtomicBool,
}

pub struct SharedProgress(MmapRaw);

impl SharedProgress {
    /// For the process that `command` starts, which inherits the file. That must stay open until then.
    pub fn for_child(command: &mut Command) -> io::Result<(Self, File)> {
        let file = inheritance::scratch_file(command)?;
        file.set_len(size_of::<Words>() as u64)?;
        Ok((Self(MmapRaw::map_raw(&file)?), file))
    }

    /// In that process.
    pub fn inherited(file: Inherited) -> io::Result<Self> {
        file.map().map(Self)
    }

    /// For a replay that no other process watches.
    pub fn private() -> io::Result<Self> {
        MmapMut::map_anon(size_of::<Words>()).map(|map| Self(map.into()))
    }

    #[inline]
    fn words(&self) -> &Words {
        // SAFETY: the mapping is aligned and long enough, and both processes use it through these atomics only.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Of two beats at once one may be lost, which does no harm.
    #[inline]
    pub fn beat(&self) {
        self.words().beats.store(self.beats() + 1, Relaxed);
    }

    pub fn set_call(&self, call: Spelling, frame: FrameNumber, number: CallNumber) {
        let words = self.words();
        self.beat();
        words.frame.store(frame.0.into(), Relaxed);
        words.number.store(number.0, Relaxed);
        words.call.store(call.index() as u64 + 1, Relaxed);
    }

    #[inline]
    pub fn set_action(&self, action: Spelling) {
        self.words().action.store(action.index() as u64 + 1, Relaxed);
    }

    pub fn on_several_threads<T>(&self, work: impl FnOnce() -> T) -> T {
        self.words().is_shared.store(true, Relaxed);
        let done = work();
        self.words().is_shared.store(false, Relaxed);
        done
    }

    pub fn is_on_several_threads(&self) -> bool {
        self.words().is_shared.load(Relaxed)
    }

    pub fn set_progress(&self, done: u64, all: u64) {
        self.words().progress.store(done * 1_000_000 / all.max(1), Relaxed);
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
        if self.is_on_several_threads() {
            return format!("in one of several calls at once. With {THREADS}=1 they take turns");
        }
        let name =
            |word: &AtomicU64| Spelling::all().nth(word.load(Relaxed).checked_sub(1)? as usize).map(Spelling::name);
        let Some(call) = name(&self.words().call) else { return "before the first call".into() };
        let action = name(&self.words().action)
            .map(|action| format!(", last work given to the device {action}"))
            .unwrap_or_default();
        let [frame, number] = [&self.words().frame, &self.words().number].map(|word| word.load(Relaxed));
        format!("frame {frame}, last call {call} (call {number}){action}")
    }
}
