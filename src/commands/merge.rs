//! `vklap merge`.

use super::ledger::{self, Ledger};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::path::PathBuf;
use vklap_analyzer::lab::{self, Overview};
use vklap_format::os::files;

/// Shards that were replayed further apart than this are likely of different nights.
const NIGHT_HOURS: u64 = 12;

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
    let folder = &args.output;
    let is_a_shard = args.shards.iter().any(|shard| files::is_same(shard, folder));
    if let Some(shard) = Overview::read(folder).ok().and_then(|found| found.shard).filter(|_| !is_a_shard) {
        let message = format!(
            "{} holds shard {shard}, which would be lost. Merge it too, or give -o another folder.",
            folder.display()
        );
        return Err(Failure::new(Exit::Usage, message));
    }
    if shards.is_empty() {
        Ledger::withdraw(folder, None);
        return Err(Failure::new(Exit::Input, "there is nothing to merge. Name folders that \"vklap suite\" wrote."));
    }
    warn_of_stale(&shards);
    let _ledger = (!is_a_shard).then(|| Ledger::open(folder, None)).transpose()?;
    let worst = ledger::conclude(&lab::merge(&shards, folder)?, folder)?;
    Ok(if shards.len() < args.shards.len() && worst.code() < Exit::Input.code() { Exit::Input } else { worst })
}

fn warn_of_stale(shards: &[(PathBuf, Overview)]) {
    let last = |overview: &Overview| overview.rows.iter().map(|row| row.started_unix).max().filter(|&time| time > 0);
    let times = || shards.iter().filter_map(|(folder, overview)| Some((folder, last(overview)?)));
    let latest = times().map(|(_, time)| time).max().unwrap_or(0);
    for (folder, hours) in times().map(|(folder, time)| (folder.display(), (latest - time) / 3600)) {
        if hours >= NIGHT_HOURS {
            console::warn(format_args!(
                "{folder} was replayed {hours} hours before the latest, and may be an earlier run's"
            ));
        }
    }
}
