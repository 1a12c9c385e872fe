//! What a job is called, and where its files go.

use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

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
        !name.is_empty() && !name.starts_with('.') && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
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
        folder.join("reports").join(&self.stem)
    }
}
