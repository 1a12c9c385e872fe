//! `vklap layer`, and the embedded layer that `vklap record` unpacks.

use super::record::protocol;
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use serde_json::{Value, json};
use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{self, Path, PathBuf},
};
use vklap_format::schema::REGISTRY_VERSION;

const LAYER_NAME: &str = "VK_LAYER_VKLAP_recorder";
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));
const LIBRARY_NAME: &str = "libVkLayer_vklap_recorder.so";
const MANIFEST_NAME: &str = "VkLayer_vklap_recorder.json";
const IMPLICIT_FOLDER: &str = "vulkan/implicit_layer.d";
/// Within the layer's folder, the one that `XDG_CONFIG_DIRS` names. No loader looks there unasked.
const CONFIG_FOLDER: &str = "implicit";
pub const DISABLE: &str = "VKLAP_DISABLE";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the layer and its manifest into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let install = || {
        fs::create_dir_all(&args.folder).and_then(|()| unpack(&args.folder)).and_then(|()| path::absolute(&args.folder))
    };
    let folder = install().map_err(|error| Failure::unwritable(&args.folder, error))?;
    console::note(format_args!("installed the layer. To record, set {} to a file name, and:", protocol::OUTPUT));
    for (name, value) in environment(&folder) {
        console::print(format_args!("export {name}='{}'", value.to_string_lossy().replace('\'', r"'\''")))?;
    }
    Ok(Exit::Done)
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

/// Writes the library, and its manifests as an explicit and as an implicit layer. A process that has the old library loaded keeps it.
pub fn unpack(folder: &Path) -> io::Result<()> {
    let manifest = json!({
        "file_format_version": "1.2.0",
        "layer": {
            "name": LAYER_NAME,
            "type": "GLOBAL",
            "library_path": format!("./{LIBRARY_NAME}"),
            "api_version": format!("1.4.{REGISTRY_VERSION}"),
            "implementation_version": "1",
            "description": "vklap's trace recorder",
            "platforms": ["LINUX"],
            "status": "STABLE",
            "features": { "settings": settings() },
        },
    });
    let (mut implicit, implicit_folder) = (manifest.clone(), folder.join(CONFIG_FOLDER).join(IMPLICIT_FOLDER));
    implicit["layer"]["library_path"] = format!("../../../{LIBRARY_NAME}").into();
    implicit["layer"]["disable_environment"] = json!({ DISABLE: "1" });
    fs::create_dir_all(&implicit_folder)?;
    for (folder, name, bytes) in [
        (folder, LIBRARY_NAME, LIBRARY),
        (folder, MANIFEST_NAME, format!("{manifest:#}\n").as_bytes()),
        (&implicit_folder, MANIFEST_NAME, format!("{implicit:#}\n").as_bytes()),
    ] {
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o644)).tempfile_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(folder.join(name))?;
    }
    Ok(())
}

/// The variables that put the layer in `folder` in front of those that the user has.
///
/// They load it as an implicit layer, which comes before overlays, is found by every loader, and outlasts a program's own
/// choice of layers. `VK_INSTANCE_LAYERS` must not name it too: loaders then put it after the other implicit layers.
pub fn environment(folder: &Path) -> [(&'static str, OsString); 4] {
    let in_front = |name, mut first: OsString, separator: &str, default: Option<&str>| {
        if let Some(rest) = env::var_os(name).filter(|rest| !rest.is_empty()).or(default.map(OsString::from)) {
            first.extend([separator.as_ref(), &*rest]);
        }
        (name, first)
    };
    // Where the first is set, a loader that knows it looks nowhere else.
    let [only, added] = ["VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH"];
    let (search, config) = (if env::var_os(only).is_some() { only } else { added }, folder.join(CONFIG_FOLDER));
    [
        in_front(search, config.join(IMPLICIT_FOLDER).into(), ":", None),
        in_front("XDG_CONFIG_DIRS", config.into(), ":", Some("/etc/xdg")),
        // Either outweighs `VK_LOADER_LAYERS_DISABLE`.
        in_front("VK_LOADER_LAYERS_ENABLE", LAYER_NAME.into(), ",", None),
        in_front("VK_LOADER_LAYERS_ALLOW", LAYER_NAME.into(), ",", None),
    ]
}
