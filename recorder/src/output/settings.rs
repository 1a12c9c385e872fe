//! The user's choices: from the environment, or else from the file that Vulkan Configurator writes.

use super::protocol;
use std::{
    env,
    ffi::OsString,
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

const FILE_NAME: &str = "vk_layer_settings.txt";

/// How writes to mapped memory are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// The device uses the very pages that the program writes, and the system says which those are.
    Import,
    /// The program writes a copy, and the system says which pages.
    Shadow,
    /// The program writes a copy, all of which is compared.
    Compare,
}

impl Tracking {
    pub fn name(self) -> &'static str {
        protocol::TRACKING_METHODS[self as usize + 1]
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Settings {
    pub output: Option<PathBuf>,
    pub digests: bool,
    pub stop_after: Option<NonZeroU32>,
    pub times_commands: bool,
    pub tracking: Option<Tracking>,
    /// What the user has the program do without.
    pub hidden: Vec<&'static str>,
    /// One for each value that was not understood.
    pub complaints: Vec<String>,
}

fn settings_file() -> Option<String> {
    let named = env::var_os("VK_LAYER_SETTINGS_PATH").map(PathBuf::from);
    let named = named.map(|path| if path.is_dir() { path.join(FILE_NAME) } else { path });
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".local/share")));
    let configurator = data.map(|data| data.join("vulkan/settings.d").join(FILE_NAME));
    [configurator, named, Some(Path::new(FILE_NAME).into())].into_iter().find_map(|path| fs::read_to_string(path?).ok())
}

/// The value of `vklap_recorder.stop_after = ...` for the variable `VKLAP_STOP_AFTER`.
fn value_in(file: &str, variable: &str) -> Option<OsString> {
    let key = variable.to_lowercase().replace("vklap_", "vklap_recorder.");
    let lines = file.lines().filter_map(|line| line.split_once('='));
    lines.rev().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().into())
}

impl Settings {
    pub fn read() -> Self {
        #[cfg(test)]
        assert!(env::var_os("VKLAP_TEST_BUG").is_none(), "a planted bug");
        let file = settings_file().unwrap_or_default();
        Self::from(|variable| env::var_os(variable).or_else(|| value_in(&file, variable)))
    }

    fn from(find: impl Fn(&str) -> Option<OsString>) -> Self {
        let find = |variable| find(variable).filter(|value| !value.is_empty());
        let mut settings = Self { output: find(protocol::OUTPUT).map(PathBuf::from), ..Self::default() };
        for variable in [protocol::DIGESTS, protocol::STOP_AFTER, protocol::CPU_TIMES, protocol::TRACKING] {
            let Some(value) = find(variable) else { continue };
            match (variable, &*value.to_string_lossy().to_lowercase()) {
                (protocol::DIGESTS, "0" | "false")
                | (protocol::CPU_TIMES, "default")
                | (protocol::TRACKING, "auto") => {}
                (protocol::DIGESTS, "1" | "true") => settings.digests = true,
                (protocol::CPU_TIMES, "all") => settings.times_commands = true,
                (protocol::TRACKING, "import") => settings.tracking = Some(Tracking::Import),
                (protocol::TRACKING, "shadow") => settings.tracking = Some(Tracking::Shadow),
                (protocol::TRACKING, "compare") => settings.tracking = Some(Tracking::Compare),
                (protocol::STOP_AFTER, text) if let Ok(frames) = text.parse() => {
                    settings.stop_after = NonZeroU32::new(frames)
                }
                _ => settings.complaints.push(format!("{variable} cannot be {value:?}, and was ignored")),
            }
        }
        let hidden = find(protocol::HIDE).unwrap_or_default();
        for name in hidden.to_string_lossy().split(',').filter(|name| !name.trim().is_empty()) {
            match protocol::hideable(name) {
                Ok(name) => settings.hidden.push(name),
                Err(reason) => settings.complaints.push(format!("in {}, {reason}, and was ignored", protocol::HIDE)),
            }
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settings_file_is_read_and_its_mistakes_are_named() {
        let file = "# vklap_recorder.digests = true\nother.output = no\nvklap_recorder.output = a=b.vklap\n\
                    vklap_recorder.stop_after=7\nvklap_recorder.tracking = Shadow\nvklap_recorder.cpu_times = some";
        let expected = Settings {
            output: Some("a=b.vklap".into()),
            stop_after: NonZeroU32::new(7),
            tracking: Some(Tracking::Shadow),
            complaints: vec!["VKLAP_CPU_TIMES cannot be \"some\", and was ignored".into()],
            ..Settings::default()
        };
        assert_eq!(Settings::from(|variable| value_in(file, variable)), expected);
    }
}
