//! Numbers as people read them, and users' text made harmless for each kind of output.

use unicode_width::UnicodeWidthChar;
use vklap_format::Nanos;

/// Three significant digits in the unit that suits, like `1.25 ms`.
pub fn time(nanos: f64) -> String {
    let size = nanos.abs();
    let (value, unit) = match size {
        ..999.5 => return format!("{:.0} ns", nanos.round() + 0.0),
        ..999.5e3 => (nanos / 1e3, "µs"),
        ..999.5e6 => (nanos / 1e6, "ms"),
        _ => (nanos / 1e9, "s"),
    };
    let decimals = usize::from(value.abs() < 99.95) + usize::from(value.abs() < 9.995);
    format!("{value:.decimals$} {unit}")
}

pub fn nanos(value: Nanos) -> String {
    time(value.0 as f64)
}

pub fn percent(share: f64) -> String {
    if share.abs() >= 1e12 {
        return format!("{:.1e}%", share * 100.0);
    }
    let decimals = usize::from(share.abs() < 0.9995);
    format!("{:.decimals$}%", share * 100.0)
}

/// A relative change with its sign, like `+31.0%`.
pub fn change(share: f64) -> String {
    format!("{}{}", if share < 0.0 { "-" } else { "+" }, percent(share.abs()))
}

/// Like `1,000,000`.
pub fn number(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// Like `512 bytes` or `1.5 MiB`.
pub(crate) fn bytes(count: u64) -> String {
    match count.max(1).ilog2() / 10 {
        0 => counted(count as usize, "byte"),
        power => format!("{:.1} {}iB", count as f64 / 1024f64.powi(power as i32), &"KMGTPE"[power as usize - 1..][..1]),
    }
}

/// Like `1 lap` or `3 laps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

/// The day in UTC, like `2026-03-21`.
pub fn date(unix: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    let instant = std::time::UNIX_EPOCH + std::time::Duration::from_secs(unix.min(END_OF_9999));
    humantime::format_rfc3339_seconds(instant).to_string()[..10].to_owned()
}

/// Which of `known` a person who wrote `written` probably meant.
pub fn likeliest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.map(|word| (strsim::jaro(&written.to_lowercase(), &word.to_lowercase()), word));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}

/// `text` on one line, with what would act on a terminal, reorder its neighbours or break XML written as escapes.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// For HTML and XML, as content or as a quoted attribute.
pub fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&inert(text)).into_owned()
}

/// For a Markdown paragraph or table cell.
pub fn markdown(text: &str) -> String {
    let (mut safe, text) = (String::with_capacity(text.len()), inert(text));
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        match c {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            // Forges find mentions after unescaping, so only a character in between stops a notification.
            '@' => safe.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' => safe.extend(['\\', c]),
            // These would start a bare link.
            ':' if after.starts_with("//") => safe.push_str("&#8203;:"),
            '.' if before.ends_with("www") => safe.push_str("&#8203;."),
            _ => safe.push(c),
        }
    }
    safe
}

/// For a CSV field: a spreadsheet takes a leading apostrophe to mean text.
pub fn spreadsheet(text: &str) -> String {
    let text = inert(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// `text` cut in the middle to fit `room`, where each character takes `width`. Both ends of a name tell.
pub fn fitted(text: &str, room: f64, width: impl Fn(char) -> f64) -> String {
    // Combining marks take no width, yet thousands of them pile up over other lines.
    let width = |c| width(c).max(room / 400.0);
    let text = inert(text);
    if text.chars().map(width).sum::<f64>() <= room {
        return text;
    }
    let take = |chars: &mut dyn Iterator<Item = char>, mut room: f64| -> Vec<char> {
        let fits = |&c: &char| {
            room -= width(c);
            room >= 0.0
        };
        chars.take_while(fits).collect()
    };
    let room = room - width('…');
    let (head, tail) = (take(&mut text.chars(), room * 0.45), take(&mut text.chars().rev(), room * 0.55));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// `text` in at most `columns` of a terminal.
pub fn shortened(text: &str, columns: usize) -> String {
    fitted(text, columns as f64, |c| c.width().unwrap_or(0) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_three_digits_in_the_unit_that_suits() {
        let shown = [0.0, 999.0, 999.6, 12_340.0, 999_900.0, 123e6, 61e9, -1500.0].map(time);
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 µs", "12.3 µs", "1.00 ms", "123 ms", "61.0 s", "-1.50 µs"]);
    }

    #[test]
    fn shortening_keeps_both_ends_and_counts_wide_characters_twice() {
        assert_eq!(shortened("scene/shadows/cascade-3", 12), "scen…cade-3");
        assert_eq!(shortened("影影影影影影影影", 9), "影…影影");
        assert!(shortened(&"\u{301}".repeat(100_000), 40).chars().count() <= 401);
    }
}
