//! What a job is called, and where its files go.

use crate::{compare::Comparison, output, report::Report};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use vklap_format::{container::Contents, os::files::NOT_IN_NAMES};

const REPORTS: &str = "reports";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The trace's name in the lab file.
    pub name: String,
    /// The device as it was asked for; none for the default one.
    pub device: Option<String>,
    /// Names its files: the name, with the device where one trace ran on several.
    pub stem: String,
}

impl Identity {
    pub(super) fn is_file_name(name: &str) -> bool {
        let is_refused = |c: char| c == '/' || c == '\\' || c.is_control() || NOT_IN_NAMES.contains(c);
        !name.is_empty() && !name.starts_with('.') && !name.contains(is_refused)
    }

    /// Whichever stem each has.
    pub(super) fn is_same_job(&self, other: &Self) -> bool {
        self.job() == other.job()
    }

    pub(super) fn job(&self) -> (&str, Option<&str>) {
        (&self.name, self.device.as_deref())
    }

    /// With `device` in its stem.
    pub fn on(&self, device: &str) -> Self {
        let words: Vec<_> =
            device.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Self { stem: format!("{}@{:.80}", self.name, words.join("-")), ..self.clone() }
    }

    pub fn results(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.laps", self.stem))
    }

    pub fn report(&self, folder: &Path) -> PathBuf {
        folder.join(REPORTS).join(&self.stem)
    }

    /// From the overview to that file of its report.
    pub(super) fn link(&self, file: &str) -> String {
        format!("{REPORTS}/{}/{file}", self.stem)
    }

    /// Removes an earlier run's results and report, which would pass for those of a replay that fails.
    pub fn clear(&self, folder: &Path) -> Result<(), output::WriteError> {
        output::remove(&self.results(folder), Contents::Results)?;
        let mut reported = Report::FILES.iter().chain(&Comparison::FILES).map(|name| self.report(folder).join(name));
        reported.try_for_each(|path| output::remove(&path, Contents::Other))
    }
}
