//! Has a program's loader take the layer.

use super::files::{self, Build, CONFIG_FOLDER, DISABLE};
use crate::os::loader::SEPARATOR;
use std::{
    env,
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    process::Command,
};

type Variable = (&'static str, OsString);

/// The list `name`, with `first` before the user's items, or before `default`.
fn in_front(name: &'static str, first: Vec<OsString>, separator: &str, default: Option<&str>) -> Variable {
    let rest = env::var_os(name).filter(|rest| !rest.is_empty()).or(default.map(OsString::from));
    (name, Vec::from_iter(first.into_iter().chain(rest)).join(OsStr::new(separator)))
}

/// Either outweighs `VK_LOADER_LAYERS_DISABLE`.
fn enabling(name_of: impl Fn(Build) -> String) -> [Variable; 2] {
    let names = || files::builds().map(|build| name_of(build).into()).collect();
    ["VK_LOADER_LAYERS_ENABLE", "VK_LOADER_LAYERS_ALLOW"].map(|list| in_front(list, names(), ",", None))
}

/// The variables that put the layer in `folder` in front of those that the user has.
///
/// They load it as an implicit layer, which comes before overlays and outlasts a program's own choice of layers.
/// `VK_INSTANCE_LAYERS` must not name it too: loaders then put it after the other implicit layers.
pub fn environment(folder: &Path) -> Vec<Variable> {
    let search = |[only, added]: [&'static str; 2], folder: PathBuf| {
        // Windows's loader opens a file of any name, but lists a folder only if its name is ASCII.
        let manifests = files::builds().map(|build| folder.join(build.manifest_name()).into()).collect();
        let first = if cfg!(windows) { manifests } else { vec![folder.into()] };
        // Where the first is set, a loader that knows it looks nowhere else.
        in_front(if env::var_os(only).is_some() { only } else { added }, first, SEPARATOR, None)
    };
    let config = folder.join(CONFIG_FOLDER);
    let implicit = search(["VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH"], files::implicit_folder(&config));
    let for_older_loaders = match cfg!(windows) {
        true => search(["VK_LAYER_PATH", "VK_ADD_LAYER_PATH"], folder.into()),
        false => in_front("XDG_CONFIG_DIRS", vec![config.into()], SEPARATOR, Some("/etc/xdg")),
    };
    [implicit, for_older_loaders].into_iter().chain(enabling(Build::name)).collect()
}

/// It must be kept for as long as programs may start.
#[derive(Default)]
pub struct Activation {
    #[cfg(windows)]
    _registration: Option<crate::os::registry::Registration>,
}

/// Has `command`, and all that it starts, load the layer in `folder`.
pub fn activate(folder: &Path, command: &mut Command) -> io::Result<Activation> {
    command.env_remove(DISABLE);
    #[cfg(windows)]
    if crate::os::privileges::is_elevated() {
        return register(folder, command);
    }
    command.envs(environment(folder));
    Ok(Activation::default())
}

/// Every program of the machine sees a registered layer, so it has a name and a switch that are this recording's alone.
#[cfg(windows)]
fn register(folder: &Path, command: &mut Command) -> io::Result<Activation> {
    use crate::os::registry::{self, Registration};
    let own_name = |build: Build| format!("{}_of_{}", build.name(), std::process::id());
    let switch = format!("VKLAP_ENABLE_{}", std::process::id());
    let write = |build: Build| {
        let mut manifest = build.implicit_manifest(&[".."]);
        manifest["layer"]["name"] = own_name(build).into();
        manifest["layer"]["enable_environment"] = serde_json::json!({ &switch: "1" });
        Ok((build.write_manifest(&registry::manifest_folder(folder), &manifest)?, build.is_32_bit))
    };
    let manifests: Vec<_> = files::builds().map(write).collect::<io::Result<_>>()?;
    command.envs(enabling(own_name)).env(&switch, "1");
    Ok(Activation { _registration: Some(Registration::new(&manifests)?) })
}
