//! Standard output and standard error. Names in messages are users' text, so control characters are escaped.

use crate::exit::{Exit, Failure, Outcome};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle, WeakProgressBar};
use std::{
    fmt::Display,
    io::{self, Write},
    thread,
    time::Duration,
};

/// The pause before a log's first progress line. Each further one is twice as long.
const FIRST_PAUSE: Duration = Duration::from_secs(10);
/// Some CI services end a job that is silent for ten minutes.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// `text` with nothing left that a terminal would act on, but line feeds.
pub fn printable(text: &str) -> String {
    let acts =
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Progress or an error, on standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr(), "vklap: {}", printable(&message.to_string()));
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// A result, on standard output, with a line feed after it.
pub fn print(text: impl Display) -> Outcome<()> {
    printed(writeln!(io::stdout(), "{}", printable(&text.to_string())))
}

/// The same for JSON, which has its own escapes.
pub fn print_json(value: &serde_json::Value) -> Outcome<()> {
    printed(writeln!(io::stdout(), "{value}"))
}

/// Judges a write to standard output. A reader that has seen enough, like `head`, is no failure.
pub fn printed(result: io::Result<()>) -> Outcome<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(Exit::Output, format!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

/// A bar with the time left, which clears itself when dropped. Where standard error is no terminal, it gets a line now
/// and then instead.
pub fn progress(what: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
    let bar = ProgressBar::new(steps).with_style(style).with_message(printable(what));
    if bar.is_hidden() {
        // A thread keeps the time, since one step may take minutes. Without it, the work still goes on.
        let watched = bar.downgrade();
        let _ = thread::Builder::new().spawn(move || log(&watched, thread::sleep, note));
    }
    bar
}

/// Tells how far `bar` is after each pause, until it is finished or dropped.
fn log(bar: &WeakProgressBar, mut sleep: impl FnMut(Duration), mut tell: impl FnMut(String)) {
    let (mut pause, mut elapsed) = (FIRST_PAUSE, Duration::ZERO);
    loop {
        sleep(pause);
        (elapsed, pause) = (elapsed + pause, LONGEST_PAUSE.min(pause * 2));
        let Some(bar) = bar.upgrade().filter(|bar| !bar.is_finished()) else { return };
        let (done, steps) = (bar.position(), bar.length().unwrap_or(0).max(1));
        let mut line =
            format!("{}: {}% after {}", bar.message(), done.min(steps) * 100 / steps, HumanDuration(elapsed));
        if (1..steps).contains(&done) {
            line += &format!(", about {} left", HumanDuration(elapsed.mul_f64((steps - done) as f64 / done as f64)));
        }
        tell(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    /// The second and the text of each line, for work that takes `seconds` and is at `step(second)` of 1000.
    fn logged(seconds: u64, step: impl Fn(u64) -> u64) -> Vec<(u64, String)> {
        let (bar, now, mut lines) = (ProgressBar::hidden().with_message("replaying"), Cell::new(0), Vec::new());
        bar.set_length(1000);
        let sleep = |pause: Duration| {
            now.set(now.get() + pause.as_secs());
            if now.get() < seconds { bar.set_position(step(now.get())) } else { bar.finish_and_clear() }
        };
        log(&bar.downgrade(), sleep, |line| lines.push((now.get(), line)));
        lines
    }

    #[test]
    fn a_log_gets_lines_at_growing_intervals_and_none_for_short_work() {
        assert_eq!(logged(9, |second| second * 100), []);
        let seconds: Vec<_> = logged(1000, |second| second).into_iter().map(|(second, _)| second).collect();
        assert_eq!(seconds, [10, 30, 70, 150, 310, 610, 910]);
    }

    #[test]
    fn a_line_has_the_time_left_once_there_is_a_pace() {
        assert_eq!(logged(40, |second| second * 25)[0].1, "replaying: 25% after 10 seconds, about 30 seconds left");
        assert_eq!(logged(40, |_| 0)[1].1, "replaying: 0% after 30 seconds");
    }

    #[test]
    fn work_that_failed_gets_no_more_lines() {
        let dropped = ProgressBar::hidden().downgrade();
        log(&dropped, |_| (), |line| panic!("{line}"));
    }
}
