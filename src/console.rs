//! Standard output and standard error. Names in messages are users' text, so control characters are escaped.

use crate::exit::{Exit, Failure, Outcome};
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    fmt::Display,
    io::{self, Write},
};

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

/// Judges a write to standard output. A reader that has seen enough, like `head`, is no failure.
pub fn printed(result: io::Result<()>) -> Outcome<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(Exit::Output, format!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

/// A bar with the time left. It draws nothing unless standard error is a terminal, and clears itself when dropped.
pub fn progress(what: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_message(printable(what))
}
