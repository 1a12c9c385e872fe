//! The time of a budget, as people type it.

use serde::Deserialize;
use std::time::Duration;
use vklap_format::Nanos;

const FORM: &str = "a budget is a time with its unit, in quotes, like \"1.5ms\" or \"200us\"";

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Limit(pub Nanos);

impl TryFrom<toml::Value> for Limit {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        if value.is_table() {
            return Err("a label with a dot in it needs quotes, like \"pass.1\" = \"2ms\"");
        }
        // Greek mu and the micro sign look the same.
        let text = value.as_str().ok_or(FORM)?.trim().to_lowercase().replace(['\u{3bc}', '\u{b5}'], "u");
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').ok_or(FORM)?);
        let time = match unit.trim_start() {
            "m" => return Err("the unit \"m\" is unclear: write \"ms\" for milliseconds, or \"min\" for minutes"),
            // humantime refuses a fraction of a nanosecond, and a number that starts with its point.
            unit if unit.chars().all(char::is_alphabetic) => {
                let both = number.parse::<f64>().ok().zip(humantime::parse_duration(&format!("1{unit}")).ok());
                both.and_then(|(number, unit)| Duration::try_from_secs_f64(number * unit.as_secs_f64()).ok())
            }
            _ => humantime::parse_duration(&text).ok(),
        };
        time.map(|time| Self(time.into())).ok_or(FORM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nanos(text: &str) -> Result<u64, &'static str> {
        Limit::try_from(toml::Value::from(text)).map(|limit| limit.0.0)
    }

    #[test]
    fn a_time_may_have_any_case_fraction_or_mu() {
        let times = [
            (".5s", 500_000_000),
            ("16MS", 16_000_000),
            ("16.6ms", 16_600_000),
            ("16.6666667ms", 16_666_667),
            ("900 \u{3bc}s", 900_000),
            (" 900\u{a0}\u{b5}s ", 900_000),
            ("1s 500ms", 1_500_000_000),
            ("2min", 120_000_000_000),
            ("00ms", 0),
        ];
        times.iter().for_each(|&(text, time)| assert_eq!(nanos(text), Ok(time), "{text}"));
    }

    #[test]
    fn an_unclear_time_is_refused() {
        for text in ["16m", "16 M"] {
            assert!(nanos(text).unwrap_err().contains("\"ms\" for milliseconds"));
        }
        for text in ["16", "ms", "16,6ms", "1.2.3ms", "-1ms", "60fps", "", &format!("{}s", "9".repeat(400))] {
            assert_eq!(nanos(text), Err(FORM), "{text}");
        }
    }
}
