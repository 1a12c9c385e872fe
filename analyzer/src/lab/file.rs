//! `LAB.toml`.

use super::{Identity, limit::Limit};
use crate::{compare::DEFAULT_THRESHOLD, text};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
    num::NonZeroU32,
    ops::Range,
    path::{Path, PathBuf},
    str::FromStr,
};
use toml::Spanned;
use vklap_format::{FrameChoice, Nanos, os::files};

/// Leaves room for a device and an extension within a file name's 255 bytes.
const LONGEST_NAME: usize = 150;

/// A lab file or a suite's folder that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {reason}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct LabError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LabFile {
    defaults: Option<Spanned<Entry>>,
    #[serde(default)]
    trace: Vec<Spanned<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Option<Spanned<String>>,
    file: Option<PathBuf>,
    devices: Option<Vec<Selector>>,
    frames: Option<Frames>,
    laps: Option<NonZeroU32>,
    warmup: Option<u32>,
    timing: Option<Timing>,
    only: Option<Vec<String>>,
    verify: Option<bool>,
    timeout: Option<NonZeroU32>,
    threshold: Option<Spanned<f64>>,
    frame_budget: Option<Limit>,
    budgets: Option<BTreeMap<String, Limit>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a device is its index or a part of its name, like 0 or \"NVIDIA\"")]
enum Selector {
    Index(u32),
    Name(String),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Frames(FrameChoice);

impl TryFrom<toml::Value> for Frames {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        // A bare 30 could mean the first thirty frames or the thirtieth.
        value.as_str().ok_or("frames are a range in quotes, like \"1-30\"")?.parse().map(Self)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Timing {
    Auto,
    Frame,
    Pass,
    Call,
    Isolated,
}

/// The most that the median frame may spend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    /// The label path; none for the whole frame.
    pub label: Option<String>,
    pub limit_ns: Nanos,
}

/// One trace on one device.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub identity: Identity,
    pub file: PathBuf,
    /// For `vklap replay`.
    pub options: Vec<String>,
    /// In percent.
    pub threshold: f64,
    pub budgets: Vec<Budget>,
}

/// Every job of the lab, in its order. Any `devices` replace those that it names.
pub fn read(path: &Path, devices: &[String]) -> Result<Vec<Job>, LabError> {
    let error = |line, reason| LabError { path: path.into(), line, reason };
    let bytes = fs::read(path).map_err(|cause| error(None, format!("cannot be read: {cause}")))?;
    let (text, _, garbled) = encoding_rs::UTF_8.decode(&bytes);
    let at = |span: Range<usize>, reason: String| {
        error(Some(text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1), reason)
    };
    if let Some(first) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| garbled) {
        return Err(at(first..first, "this is not UTF-8 text. Save the lab file as UTF-8.".into()));
    }
    let lab: LabFile =
        toml::from_str(&text).map_err(|fault| at(fault.span().unwrap_or(0..0), explained(fault.message())))?;
    if lab.trace.is_empty() {
        return Err(error(None, "names no trace. Add a [[trace]] with a name and a file.".into()));
    }
    if let Some(defaults) = lab.defaults.as_ref().filter(|d| d.get_ref().name.is_some() || d.get_ref().file.is_some()) {
        return Err(at(defaults.span(), "name and file belong in a [[trace]], not in [defaults]".into()));
    }
    let defaults = lab.defaults.map(Spanned::into_inner).unwrap_or_default();
    let (mut jobs, mut taken) = (Vec::new(), BTreeSet::new());
    for trace in &lab.trace {
        let entry = trace.get_ref();
        let lacks = |key| at(trace.span(), format!("this [[trace]] needs a {key}"));
        let (name, file) =
            (entry.name.as_ref().ok_or_else(|| lacks("name"))?, entry.file.as_ref().ok_or_else(|| lacks("file"))?);
        if !Identity::is_file_name(name.get_ref()) || name.get_ref().len() > LONGEST_NAME {
            let others: String = files::NOT_IN_NAMES.chars().map(|other| format!(", no {other}")).collect();
            let rule = format!("1 to {LONGEST_NAME} bytes, with no slash{others} and no leading dot");
            return Err(at(name.span(), format!("a name becomes a file name, so it has {rule}")));
        }
        let threshold = entry.threshold.as_ref().or(defaults.threshold.as_ref());
        if let Some(threshold) = threshold.filter(|t| !(0.0..f64::INFINITY).contains(t.get_ref())) {
            return Err(at(threshold.span(), "a threshold is a percentage that is not negative, like 5".into()));
        }
        let devices = entry.devices(&defaults, devices);
        for device in &devices {
            let name_alone =
                Identity { name: name.get_ref().clone(), device: device.clone(), stem: name.get_ref().clone() };
            let identity =
                device.as_ref().filter(|_| devices.len() > 1).map_or(name_alone.clone(), |d| name_alone.on(d));
            if !taken.insert(identity.stem.to_lowercase()) {
                return Err(at(
                    name.span(),
                    format!("{}.laps would be written twice. Choose another name.", identity.stem),
                ));
            }
            jobs.push(Job {
                file: path.parent().unwrap_or(Path::new("")).join(file),
                options: entry.options(&defaults, device.as_deref()),
                threshold: threshold.map_or(DEFAULT_THRESHOLD, |threshold| *threshold.get_ref()),
                budgets: entry.budgets(&defaults),
                identity,
            });
        }
    }
    Ok(jobs)
}

impl Entry {
    /// None stands for the default device.
    fn devices(&self, defaults: &Self, chosen: &[String]) -> Vec<Option<String>> {
        let named =
            self.devices.as_ref().or(defaults.devices.as_ref()).into_iter().flatten().map(|device| match device {
                Selector::Index(index) => index.to_string(),
                Selector::Name(name) => name.clone(),
            });
        let devices = if chosen.is_empty() { named.collect() } else { chosen.to_vec() };
        if devices.is_empty() { vec![None] } else { devices.into_iter().map(Some).collect() }
    }

    fn options(&self, defaults: &Self, device: Option<&str>) -> Vec<String> {
        let single = [
            device.map(|device| format!("--device={device}")),
            self.frames.or(defaults.frames).map(|frames| format!("--frames={}", frames.0)),
            self.laps.or(defaults.laps).map(|laps| format!("--laps={laps}")),
            self.warmup.or(defaults.warmup).map(|laps| format!("--warmup={laps}")),
            self.timing.or(defaults.timing).map(|timing| format!("--timing={timing:?}").to_lowercase()),
            self.timeout.or(defaults.timeout).map(|seconds| format!("--timeout={seconds}")),
            self.verify.or(defaults.verify).and_then(|verify| verify.then(|| "--verify".to_owned())),
        ];
        let only = self.only.as_ref().or(defaults.only.as_ref()).into_iter().flatten();
        single.into_iter().flatten().chain(only.map(|pattern| format!("--only={pattern}"))).collect()
    }

    fn budgets(&self, defaults: &Self) -> Vec<Budget> {
        let frame = self.frame_budget.or(defaults.frame_budget).map(|limit| (None, limit));
        let labels = self.budgets.as_ref().or(defaults.budgets.as_ref()).into_iter().flatten();
        let labels = labels.map(|(label, &limit)| (Some(label.clone()), limit));
        frame.into_iter().chain(labels).map(|(label, limit)| Budget { label, limit_ns: limit.0 }).collect()
    }
}

/// Serde says "unknown field `lapz`, expected one of `name`, `laps`". Users want to hear which one they meant.
fn explained(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = if message.starts_with("unknown field") { "key" } else { "value" };
    let (true, Some(unknown)) = (message.starts_with("unknown "), quoted.next()) else { return message.to_owned() };
    let known: Vec<_> = quoted.collect();
    match text::likeliest(unknown, known.iter().copied()) {
        Some(likely) => format!("unknown {what} \"{unknown}\". Did you mean \"{likely}\"?"),
        None if known.contains(&"trace") => {
            format!("unknown key \"{unknown}\". Settings go under [defaults] or a [[trace]].")
        }
        None => format!("unknown {what} \"{unknown}\". Choose from: {}.", known.join(", ")),
    }
}

/// Every `count`th job, from the `index`th. Written `I/N`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Whether it is `1/1`.
    pub fn is_whole(self) -> bool {
        self.count == 1
    }

    pub fn holds(self, job: usize) -> bool {
        job % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard =
            text.split_once('/').and_then(|(i, n)| Some(Self { index: i.parse().ok()?, count: n.parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("a shard is I/N with I from 1 to N, like 1/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
