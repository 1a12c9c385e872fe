//! Holds format version 1 to `fixtures/frozen/v1/layout.txt`: this build describes its own encoding line by line, and
//! the two must agree.

mod samples;
mod schema;

use std::{collections::HashSet, fs, path::Path};

const LOCK: &str = "fixtures/frozen/v1/layout.txt";

fn locked() -> Vec<String> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(LOCK)).unwrap();
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()
}

fn current() -> Vec<String> {
    [samples::lines(), schema::lines()].concat()
}

/// What a line is about: its first word.
fn subject(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

#[test]
fn every_locked_line_is_still_true() {
    let current = current();
    let change = |was: &String| {
        let now = current.iter().find(|line| subject(line) == subject(was));
        format!("was: {was}\nnow: {}\n", now.map_or("gone", String::as_str))
    };
    let changes: Vec<_> = locked().iter().filter(|line| !current.contains(line)).map(change).collect();
    assert!(
        changes.is_empty(),
        "{} lines of {LOCK} no longer hold, so released files or callers would break. Undo the change; the lines stay.\n{}",
        changes.len(),
        changes[..changes.len().min(10)].concat()
    );
}

#[test]
fn all_that_a_file_can_hold_is_locked() {
    let locked = locked();
    let subjects: HashSet<_> = locked.iter().map(|line| subject(line)).collect();
    let unlisted: Vec<_> = current().into_iter().filter(|line| !subjects.contains(subject(line))).collect();
    if let Some(first) = unlisted.first() {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("unlisted.txt");
        fs::write(&path, unlisted.join("\n") + "\n").unwrap();
        panic!("{} lines are new, such as\n{first}\nRead them, then: cat {} >> {LOCK}", unlisted.len(), path.display());
    }
}
