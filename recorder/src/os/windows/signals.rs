//! Windows has no signals that the recorder's work could raise or take.

pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    work()
}
