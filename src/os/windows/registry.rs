//! Names a layer in the registry, which is the only way into an elevated process, for as long as a recording lasts.
//!
//! A second process takes the entries out when this one ends, so they go even if this one is killed. If both are, the
//! next recording takes them out.

use super::processes;
use serde::{Deserialize, Serialize};
use std::{
    env,
    io::{self, Write},
    os::windows::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

/// The hidden subcommand of the second process.
pub const REMOVER: &str = "unregister";
/// The name of a registered manifest's folder, before the process that it is for.
const FOLDER: &str = "vklap-registered-";

/// Where in `folder` this process keeps the manifests that it registers.
pub fn manifest_folder(folder: &Path) -> PathBuf {
    folder.join(format!("{FOLDER}{}", std::process::id()))
}

fn owner(manifest: &str) -> Option<u32> {
    Path::new(manifest).parent()?.file_name()?.to_str()?.strip_prefix(FOLDER)?.parse().ok()
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    manifest: String,
    /// The key and those above it, as far as they were not there before.
    new_keys: Vec<String>,
}

impl Entry {
    fn new(manifest: &Path, is_32_bit: bool) -> Self {
        let key = format!(r"SOFTWARE{}\Khronos\Vulkan\ImplicitLayers", if is_32_bit { r"\WOW6432Node" } else { "" });
        let keys = Path::new(&key).ancestors().filter_map(Path::to_str);
        let new_keys = keys.take_while(|key| LOCAL_MACHINE.open(key).is_err()).map(String::from).collect();
        Self { key, manifest: manifest.to_string_lossy().into(), new_keys }
    }

    fn add(&self) -> io::Result<()> {
        let key = LOCAL_MACHINE.create(&self.key)?;
        let names: Vec<_> = key.values()?.map(|(name, _)| name).collect();
        for stale in names.iter().filter(|name| owner(name).is_some_and(|owner| !processes::is_running(owner))) {
            let _ = key.remove_value(stale);
        }
        Ok(key.set_u32(&self.manifest, 0)?)
    }

    fn remove(&self) {
        let _ = LOCAL_MACHINE.options().write().open(&self.key).and_then(|key| key.remove_value(&self.manifest));
        let is_empty = |key: &&String| {
            let counts = LOCAL_MACHINE.open(key).and_then(|key| Ok(key.keys()?.count() + key.values()?.count()));
            counts.is_ok_and(|count| count == 0)
        };
        self.new_keys.iter().take_while(is_empty).for_each(|key| _ = LOCAL_MACHINE.remove_tree(key));
    }
}

/// The entries last until it is dropped.
pub struct Registration(Child);

impl Registration {
    /// Each manifest is in a [`manifest_folder`], and comes with whether it is for 32-bit programs.
    pub fn new(manifests: &[(PathBuf, bool)]) -> io::Result<Self> {
        let entries: Vec<_> = manifests.iter().map(|(manifest, is_32_bit)| Entry::new(manifest, *is_32_bit)).collect();
        let mut command = Command::new(env::current_exe()?);
        command.arg(REMOVER).creation_flags(DETACHED_PROCESS);
        let mut remover = Self(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let list = serde_json::to_vec(&entries)?;
        remover.0.stdin.iter_mut().try_for_each(|pipe| pipe.write_all(&list))?;
        entries.iter().try_for_each(Entry::add).map(|()| remover)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // It closes the pipe first.
        let _ = self.0.wait();
    }
}

/// The second process. It waits until its standard input is closed.
pub fn remove_when_released() -> io::Result<()> {
    let entries: Vec<Entry> = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    entries.iter().for_each(Entry::remove);
    Ok(())
}
