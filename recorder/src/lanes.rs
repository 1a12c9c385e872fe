//! A place for each thread to leave things in, without waiting for the others.

use crate::{os::process, panics::lock};
use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::SeqCst},
};

/// Threads beyond these share them.
const LANES: usize = 16;

/// The alignment keeps threads off each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Lane<T>(Mutex<T>);

#[derive(Default)]
pub struct Lanes<T> {
    all: [Lane<T>; LANES],
    are_used: AtomicBool,
}

impl<T: Default> Lanes<T> {
    pub fn with_own<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // Windows numbers threads in steps of four.
        let number = process::thread().0 as usize / if cfg!(windows) { 4 } else { 1 };
        let mut own = lock(&self.all[number % LANES].0);
        if !self.are_used() {
            self.are_used.store(true, SeqCst);
        }
        work(&mut own)
    }

    /// False once all that was left has been taken. A caller that acts on what it takes does both under a lock of its own.
    pub fn are_used(&self) -> bool {
        self.are_used.load(SeqCst)
    }

    /// What all lanes hold at one instant.
    pub fn take(&self) -> [T; LANES] {
        let all = self.all.each_ref().map(|lane| lock(&lane.0));
        self.are_used.store(false, SeqCst);
        all.map(|mut lane| std::mem::take(&mut *lane))
    }

    /// A thread that was ended, or interrupted by a signal, may hold one for good.
    pub fn is_any_held(&self) -> bool {
        self.all.iter().any(|lane| lane.0.try_lock().is_err())
    }
}
