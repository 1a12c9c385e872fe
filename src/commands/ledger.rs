//! The overview in the folder of a suite or a merge. At no moment does it show a pass that this run has not earned.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use std::{fs::File, path::Path};
use vklap_analyzer::{
    lab::{Overview, Row, Shard},
    output::Folder,
};
use vklap_format::os::files;

pub struct Ledger<'a> {
    folder: &'a Path,
    pub overview: Overview,
    _lock: File,
}

fn taken(folder: &Path, by: impl std::fmt::Display) -> Failure {
    let advice = "Give each its own folder with -o, and join them with \"vklap merge\"";
    Failure::new(Exit::Usage, format!("{} {by}, whose verdicts would be lost. {advice}.", folder.display()))
}

/// A shard may follow only itself. A whole suite judges every job anew, and so may follow any.
fn check_shard(folder: &Path, found: &Overview, shard: Option<Shard>) -> Outcome<()> {
    match found.shard {
        _ if found.shard == shard || shard.is_none_or(Shard::is_whole) => Ok(()),
        Some(other) => Err(taken(folder, format_args!("holds shard {other}"))),
        None => Err(taken(folder, "holds a whole suite")),
    }
}

impl<'a> Ledger<'a> {
    /// Takes the folder for this run, and withdraws the last one's verdicts.
    pub fn open(folder: &'a Path, shard: Option<Shard>) -> Outcome<Self> {
        Folder::create(folder)?;
        let lock = files::hold_folder(folder).map_err(|error| Failure::unwritable(folder, error))?;
        let lock = lock.ok_or_else(|| taken(folder, "is in use by another suite or merge"))?;
        let Ok(mut overview) = Overview::read(folder) else {
            return Ok(Self { folder, overview: Overview { shard, ..Overview::default() }, _lock: lock });
        };
        check_shard(folder, &overview, shard)?;
        overview.rows = overview.rows.into_iter().map(Row::withdrawn).collect();
        overview.write(folder)?;
        Ok(Self { folder, overview: Overview { shard, ..overview }, _lock: lock })
    }

    /// For a run that fails before it starts. That failure is the one to report.
    pub fn withdraw(folder: &Path, shard: Option<Shard>) {
        if Overview::read(folder).is_ok() {
            drop(Ledger::open(folder, shard));
        }
    }

    pub fn write(&self) -> Outcome<()> {
        // On a network file system, the lock does not reach a shard on another machine.
        if let (Some(_), Ok(found)) = (self.overview.shard, Overview::read(self.folder)) {
            check_shard(self.folder, &found, self.overview.shard)?;
        }
        Ok(self.overview.write(self.folder)?)
    }
}

/// Prints the overview, and gives the status of its worst row.
pub fn conclude(overview: &Overview, folder: &Path) -> Outcome {
    console::print(format_args!("{}\n\nOverview: {}", overview.terminal(), folder.join("index.html").display()))?;
    Ok(Exit::Program(overview.exit()))
}
