//! Finds the numbers in labels that only count on, like the 17 of "Frame 17", so that such labels can be pooled.
//!
//! Labels that differ only in their digits share a *template*, and each run of digits of a template is judged by
//! itself. It is a counter if its highest value rose in enough frames, and it never fell more than 1 below that. A
//! counter may fall that far because threads record out of order. An index that starts again, like that of "Cascade 2",
//! falls further or stops rising. After the word "frame", one rise is enough.

use rustc_hash::FxHashMap;
use std::{borrow::Cow, ops::Range};
use vklap_format::{
    schema::{StructId, args},
    trace::FrameRule,
    view::AnyView,
};

/// Labels with hashes or addresses in them each make a template. Those past this many are left as they are.
const MOST_TEMPLATES: usize = 1 << 16;

/// One of each for the two things that may turn out to end frames.
#[derive(Clone, Copy, Default)]
struct ByRule<T> {
    marks: T,
    submissions: T,
}

/// The frames in which the highest value of a number rose.
#[derive(Clone, Copy, Default)]
struct Rises {
    frames: u32,
    last_frame: Option<u64>,
}

impl Rises {
    fn add(&mut self, frame: u64) {
        if self.last_frame.replace(frame) != Some(frame) {
            self.frames = self.frames.saturating_add(1);
        }
    }
}

/// One run of digits of one template.
struct Number {
    highest: u64,
    deepest_fall: u64,
    rises: ByRule<Rises>,
}

impl Number {
    fn add(&mut self, value: u64, frame: ByRule<u64>) {
        if value > self.highest {
            self.rises.marks.add(frame.marks);
            self.rises.submissions.add(frame.submissions);
            self.highest = value;
        }
        self.deepest_fall = self.deepest_fall.max(self.highest - value);
    }

    /// `before` is the label up to it.
    fn is_counter(&self, rule: FrameRule, before: &str) -> bool {
        let is_named = before.trim_end_matches(|c: char| !c.is_alphanumeric()).to_lowercase().ends_with("frame");
        let (rises, least_frames) = match rule {
            FrameRule::Marks => (self.rises.marks, 3),
            // The steps of one piece of work are often submitted one by one.
            FrameRule::Submissions => (self.rises.submissions, 8),
        };
        rises.frames >= if is_named { 1 } else { least_frames } && self.deepest_fall <= 1
    }
}

fn digit_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_digit)?;
        end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        Some(start..end)
    })
}

fn values(text: &str) -> impl Iterator<Item = u64> {
    digit_runs(text).map(|run| text[run].parse().unwrap_or(u64::MAX))
}

/// Writes `text` to `out`, with `mark` for each run of digits that `is_replaced` picks by its index.
fn replace_runs(text: &str, mark: char, is_replaced: impl Fn(usize) -> bool, out: &mut String) {
    let mut copied = 0;
    out.clear();
    for (_, run) in digit_runs(text).enumerate().filter(|&(index, _)| is_replaced(index)) {
        out.push_str(&text[copied..run.start]);
        out.push(mark);
        copied = run.end;
    }
    out.push_str(&text[copied..]);
}

/// Writes the template of `text`. Its mark is a digit, so that nothing else in a label can be taken for one.
fn write_template(text: &str, out: &mut String) {
    replace_runs(text, '0', |_| true, out);
}

struct Template {
    first_label: Box<str>,
    numbers: Box<[Number]>,
}

/// The numbers in the labels that have been seen so far.
#[derive(Default)]
pub struct LabelNumbers {
    templates: FxHashMap<Box<str>, Template>,
    /// How many have ended.
    frame: ByRule<u64>,
    scratch: String,
}

impl LabelNumbers {
    /// Moves past a call.
    pub fn pass(&mut self, is_mark: bool, is_submission: bool) {
        self.frame.marks += u64::from(is_mark);
        self.frame.submissions += u64::from(is_submission);
    }

    #[inline]
    pub fn see(&mut self, any: AnyView) -> Option<()> {
        self.add(&match any.id() {
            StructId::CmdBeginDebugUtilsLabelEXTArgs => {
                any.view::<args::CmdBeginDebugUtilsLabelEXT>().label_info()?.label_name()
            }
            StructId::QueueBeginDebugUtilsLabelEXTArgs => {
                any.view::<args::QueueBeginDebugUtilsLabelEXT>().label_info()?.label_name()
            }
            StructId::CmdDebugMarkerBeginEXTArgs => {
                any.view::<args::CmdDebugMarkerBeginEXT>().marker_info()?.marker_name()
            }
            _ => return None,
        });
        Some(())
    }

    fn add(&mut self, label: &str) {
        if digit_runs(label).next().is_none() {
            return;
        }
        write_template(label, &mut self.scratch);
        if let Some(known) = self.templates.get_mut(self.scratch.as_str()) {
            known.numbers.iter_mut().zip(values(label)).for_each(|(number, value)| number.add(value, self.frame));
        } else if self.templates.len() < MOST_TEMPLATES {
            let numbers = values(label).map(|highest| Number { highest, deepest_fall: 0, rises: ByRule::default() });
            let template = Template { first_label: label.into(), numbers: numbers.collect() };
            self.templates.insert(self.scratch.as_str().into(), template);
        }
    }

    pub fn judge(self, rule: FrameRule) -> Labels {
        let mut labels = Labels::default();
        for (key, Template { first_label, numbers }) in self.templates {
            let numbers = numbers.iter().zip(digit_runs(&first_label));
            let counters: Box<[bool]> =
                numbers.map(|(number, run)| number.is_counter(rule, &first_label[..run.start])).collect();
            if counters.contains(&true) {
                labels.templates.insert(key, counters);
                labels.patterns.push(labels.stable(&first_label).into_owned());
            }
        }
        labels.patterns.sort();
        labels.patterns.dedup();
        labels
    }
}

/// Which numbers in a trace's labels are counters.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// For each template with a counter, whether each of its numbers is one.
    templates: FxHashMap<Box<str>, Box<[bool]>>,
    patterns: Vec<String>,
}

impl Labels {
    /// The label with `#` in place of each counter.
    pub fn stable<'a>(&self, label: &'a str) -> Cow<'a, str> {
        if self.templates.is_empty() || digit_runs(label).next().is_none() {
            return label.into();
        }
        let mut text = String::with_capacity(label.len());
        write_template(label, &mut text);
        let Some(counters) = self.templates.get(text.as_str()) else { return label.into() };
        replace_runs(label, '#', |index| counters[index], &mut text);
        text.into()
    }

    /// The [stable](Self::stable) form of the first label of each template that has a counter, sorted.
    pub fn counters(&self) -> &[String] {
        &self.patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges `frames` frames, each with the labels that `labels` gives it.
    fn judged(rule: FrameRule, frames: u64, labels: impl Fn(u64) -> Vec<String>) -> Labels {
        let mut numbers = LabelNumbers::default();
        for frame in 0..frames {
            labels(frame).iter().for_each(|label| numbers.add(label));
            numbers.pass(rule == FrameRule::Marks, true);
        }
        numbers.judge(rule)
    }

    #[test]
    fn only_the_number_that_counts_on_is_replaced() {
        let cascades = |frame| (0..4).map(|cascade| format!("Frame {} cascade {cascade}", frame + 8)).collect();
        let labels = judged(FrameRule::Marks, 20, cascades);
        assert_eq!(labels.stable("Frame 17 cascade 2"), "Frame # cascade 2");
        assert_eq!(labels.stable("Frame 17"), "Frame 17");
        assert_eq!(labels.counters(), ["Frame # cascade 0"]);
    }

    #[test]
    fn a_counter_rises_in_three_frames_or_eight_submissions_or_once_if_it_says_what_it_counts() {
        let counts = |word, rule, frames| !judged(rule, frames, |at| vec![format!("{word}{at}")]).counters().is_empty();
        assert_eq!([3, 4].map(|frames| counts("token ", FrameRule::Marks, frames)), [false, true]);
        assert_eq!([8, 9].map(|frames| counts("token ", FrameRule::Submissions, frames)), [false, true]);
        assert_eq!([1, 2].map(|frames| counts("Frame #", FrameRule::Submissions, frames)), [false, true]);
    }

    #[test]
    fn constants_and_indices_that_start_again_stay() {
        for rule in [FrameRule::Marks, FrameRule::Submissions] {
            let labels = judged(rule, 100, |frame| {
                let mut labels =
                    vec!["step-16".into(), format!("Cascade {}", frame % 4), format!("layer {}", frame % 32)];
                labels.extend((0..12).map(|level| format!("mip {level}")));
                labels.extend((0..frame).map(|index| format!("object {index} of a scene that grows")));
                labels
            });
            assert_eq!(labels.counters(), [""; 0], "{rule:?}");
        }
    }

    #[test]
    fn steps_of_one_frame_stay_however_many_submissions_they_take() {
        let mut numbers = LabelNumbers::default();
        for level in 0..12 {
            numbers.add(&format!("mip {level}"));
            numbers.pass(level == 11, true);
        }
        assert_eq!(numbers.judge(FrameRule::Marks).stable("mip 3"), "mip 3");
    }

    #[test]
    fn a_counter_may_fall_back_by_one() {
        let lagging = |step: u64, lag: u64| {
            let both = |frame| [100 + frame * step, 100 + frame * step - lag].map(|at| format!("at {at}")).into();
            judged(FrameRule::Marks, 10, both).stable("at 105") == "at #"
        };
        assert_eq!([lagging(1, 1), lagging(1, 2), lagging(16, 1), lagging(16, 2)], [true, false, true, false]);
    }

    #[test]
    fn patterns_are_sorted_and_any_text_is_taken() {
        let labels = judged(FrameRule::Marks, 12, |frame| {
            vec![format!("é{frame:03}#"), format!("{frame}"), format!("{frame}{}", "9".repeat(30) + "x"), String::new()]
        });
        assert_eq!(labels.counters(), ["#", "é##"]);
        assert_eq!(["é7#", "é#7", "#", ""].map(|label| labels.stable(label)), ["é##", "é#7", "#", ""]);
    }

    #[test]
    fn labels_that_never_share_a_template_take_bounded_memory() {
        let mut numbers = LabelNumbers::default();
        for hash in 0..2 * MOST_TEMPLATES {
            let letters = format!("{hash:o}").bytes().map(|digit| char::from(digit + 49)).collect::<String>();
            numbers.add(&(letters + "1"));
        }
        assert_eq!(numbers.templates.len(), MOST_TEMPLATES);
    }
}
