//! The embedded libraries, and their manifests.

use crate::{commands::protocol, os::loader};
use serde_json::{Value, json};
use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    io::{self, Write},
    path::{MAIN_SEPARATOR_STR, Path, PathBuf},
    thread,
};
use vklap_format::schema::REGISTRY_VERSION;

/// Within the layer's folder, the one that `XDG_CONFIG_DIRS` names. No loader looks there unasked.
pub const CONFIG_FOLDER: &str = "implicit";
pub const DISABLE: &str = "VKLAP_DISABLE";

/// The layer for one width of pointer. Each has a name of its own, since an old loader keeps only one layer of a name.
#[derive(Clone, Copy)]
pub struct Build {
    pub is_32_bit: bool,
    /// Empty if it was not built.
    library: &'static [u8],
}

// Constants would put a copy of the libraries at each use.
pub static NATIVE: Build = Build { is_32_bit: false, library: include_bytes!(concat!(env!("OUT_DIR"), "/layer")) };
pub static NARROW: Build = Build { is_32_bit: true, library: include_bytes!(concat!(env!("OUT_DIR"), "/layer-32")) };

/// Those that this binary has.
pub fn builds() -> impl Iterator<Item = Build> {
    [NATIVE, NARROW].into_iter().filter(|build| !build.library.is_empty())
}

/// The folder of implicit manifests within one of `XDG_CONFIG_DIRS`.
pub fn implicit_folder(config: &Path) -> PathBuf {
    config.join("vulkan").join("implicit_layer.d")
}

impl Build {
    fn suffix(self) -> &'static str {
        if self.is_32_bit { "_32" } else { "" }
    }

    pub fn name(self) -> String {
        format!("VK_LAYER_VKLAP_recorder{}", self.suffix())
    }

    fn library_name(self) -> String {
        format!("{DLL_PREFIX}VkLayer_vklap_recorder{}{DLL_SUFFIX}", self.suffix())
    }

    pub fn manifest_name(self) -> String {
        format!("VkLayer_vklap_recorder{}.json", self.suffix())
    }

    /// `way` leads from the manifest's folder to the library's.
    fn manifest(self, way: &[&str]) -> Value {
        json!({
            "file_format_version": "1.2.1",
            "layer": {
                "name": self.name(),
                "type": "GLOBAL",
                "library_path": ([way, &[&self.library_name()]].concat().join(MAIN_SEPARATOR_STR)),
                "library_arch": if self.is_32_bit { "32" } else { "64" },
                "api_version": format!("1.4.{REGISTRY_VERSION}"),
                "implementation_version": "1",
                "description": "vklap's trace recorder",
                "platforms": [loader::PLATFORM],
                "status": "STABLE",
                "features": { "settings": settings() },
            },
        })
    }

    /// The same for an implicit layer.
    pub fn implicit_manifest(self, way: &[&str]) -> Value {
        let mut manifest = self.manifest(way);
        manifest["layer"]["disable_environment"] = json!({ DISABLE: "1" });
        manifest
    }

    pub fn write_manifest(self, folder: &Path, manifest: &Value) -> io::Result<PathBuf> {
        replace(folder, &self.manifest_name(), format!("{manifest:#}\n").as_bytes())
    }
}

/// On Linux, a process that has the old file loaded keeps it.
fn replace(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let mut file = loader::file_builder().tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(folder.join(name))
}

/// Writes each library, and its manifests as an explicit and as an implicit layer. The program waits for this, so each
/// build has a thread.
pub fn unpack(folder: &Path) -> io::Result<()> {
    let unpack = |build: Build| {
        replace(folder, &build.library_name(), build.library)?;
        build.write_manifest(folder, &build.manifest(&["."]))?;
        build.write_manifest(&implicit_folder(&folder.join(CONFIG_FOLDER)), &build.implicit_manifest(&[".."; 3]))
    };
    thread::scope(|scope| {
        let start = |build| thread::Builder::new().spawn_scoped(scope, move || unpack(build));
        let mut all = Vec::from_iter(builds().map(start)).into_iter();
        all.try_for_each(|started| started?.join().expect("unpacking does not panic").map(drop))
    })
}

/// The settings, in the form that Vulkan Configurator shows.
fn settings() -> Value {
    let setting = |variable: &str, label: &str, description: &str, kind: &str, default: Value| {
        let key = variable.trim_start_matches("VKLAP_").to_lowercase();
        json!({ "key": key, "env": variable, "label": label, "description": description, "type": kind, "default": default })
    };
    let choice = |variable, label, description, values: &[&str]| {
        let mut choice = setting(variable, label, description, "ENUM", values[0].into());
        choice["flags"] =
            values.iter().map(|value| json!({ "key": value, "label": value, "description": value })).collect();
        choice
    };
    json!([
        setting(
            protocol::OUTPUT,
            "Trace file",
            "If it exists, the process ID is added to the name",
            "SAVE_FILE",
            "".into()
        ),
        setting(
            protocol::DIGESTS,
            "Digests",
            "Keep the device's output, for vklap replay --verify",
            "BOOL",
            false.into()
        ),
        setting(
            protocol::STOP_AFTER,
            "Frames",
            "End the trace after this many frames; 0 for no limit",
            "INT",
            0.into()
        ),
        setting(
            protocol::HIDE,
            "Hide",
            "Extensions to keep from the program, separated by commas",
            "STRING",
            "".into()
        ),
        choice(protocol::CPU_TIMES, "CPU times", "Whether vkCmd calls are timed too", &["default", "all"]),
        choice(protocol::TRACKING, "Tracking", "How writes to mapped memory are found", &protocol::TRACKING_METHODS),
    ])
}
