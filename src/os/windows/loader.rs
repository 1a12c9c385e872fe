//! How the Vulkan loader is led to a layer.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

pub const PLATFORM: &str = "WINDOWS";
/// Between the items of a list of paths.
pub const SEPARATOR: &str = ";";
/// The variable that names the temporary folder.
pub const TEMPORARY: &str = "TMP";

/// Where a layer can go if the temporary folder will not do.
pub fn spare_folders() -> Vec<PathBuf> {
    let system = env::var_os("SystemRoot").map(|root| Path::new(&root).join("Temp"));
    system.into_iter().chain(env::var_os("ProgramData").map(PathBuf::from)).collect()
}

/// The loader reads the registry and lists folders in the system's code page, and takes the result for UTF-8.
pub fn can_load_from(folder: &Path) -> bool {
    folder.as_os_str().is_ascii()
}

/// For a file of the layer.
pub fn file_builder() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// A line for PowerShell, to which all these marks are quotes.
pub fn assignment(name: &str, value: &OsString) -> String {
    let doubled = |text: String, mark: char| text.replace(mark, &format!("{mark}{mark}"));
    format!("$env:{name} = '{}'", "'‘’‚‛".chars().fold(value.to_string_lossy().into_owned(), doubled))
}
