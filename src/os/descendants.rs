//! The processes that this one has started, directly or not, and how to end them.

use std::{collections::HashMap, ffi::c_int, fs};

/// With those that have ended and are not yet waited for.
fn all() -> Vec<u32> {
    let mut children = HashMap::<u32, Vec<u32>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let link = || {
            let (process, status) =
                (entry.file_name().to_str()?.parse().ok()?, fs::read(entry.path().join("stat")).ok()?);
            // The parent follows the name, which may hold anything, and the state.
            let parent = String::from_utf8_lossy(&status).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
            Some((parent, process))
        };
        link().into_iter().for_each(|(parent, process)| children.entry(parent).or_default().push(process));
    }
    let (mut found, mut pending) = (Vec::new(), vec![std::process::id()]);
    while let Some(own) = pending.pop().map(|parent| children.remove(&parent).unwrap_or_default()) {
        pending.extend(&own);
        found.extend(own);
    }
    found
}

/// Sends `signal` to those that `is_meant` picks.
pub fn signal(signal: c_int, is_meant: impl Fn(u32) -> bool) {
    for process in all().into_iter().filter(|&process| is_meant(process)) {
        // SAFETY: the call takes numbers only.
        unsafe { libc::kill(process as i32, signal) };
    }
}
