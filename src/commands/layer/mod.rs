//! `vklap layer`, and the embedded layer that `vklap record` unpacks.
//!
//! - `files`: its libraries and manifests. `activation`: has a program's loader take it.
//! - `unrecorded`: keeps it out of vklap itself.

pub mod activation;
pub mod files;
pub mod unrecorded;

use super::protocol;
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::{loader, privileges},
};
use std::path::{self, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the layer and its manifest into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let installed = path::absolute(&args.folder).and_then(|folder| files::unpack(&folder).map(|()| folder));
    let folder = installed.map_err(|error| Failure::unwritable(&args.folder, error))?;
    if privileges::is_elevated() {
        console::warn("a program that runs as administrator ignores these variables; `vklap record` reaches it");
    }
    console::note(format_args!("installed the layer. To record, set {} to a file name, and:", protocol::OUTPUT));
    for (name, value) in activation::environment(&folder) {
        console::print(loader::assignment(name, &value))?;
    }
    Ok(Exit::Done)
}
