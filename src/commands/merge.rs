//! `vklap merge`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::path::PathBuf;
use vklap_analyzer::lab::{self, Overview};

#[derive(clap::Args)]
pub struct Args {
    /// Folders that `vklap suite` wrote
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<PathBuf>,
    /// The folder for all results and their overview
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    // A shard whose machine died leaves no folder. The others still say which traces it had.
    let read = |folder: &PathBuf| {
        Some((folder.clone(), Overview::read(folder).inspect_err(|error| console::warn(error)).ok()?))
    };
    let shards: Vec<_> = args.shards.iter().filter_map(read).collect();
    if shards.is_empty() {
        return Err(Failure::new(Exit::Input, "there is nothing to merge. Name folders that \"vklap suite\" wrote."));
    }
    let worst = super::suite::conclude(&lab::merge(&shards, &args.output)?, &args.output)?;
    Ok(if shards.len() < args.shards.len() && worst.code() < Exit::Input.code() { Exit::Input } else { worst })
}
