//! Joins the folders of shards, or of machines, into one.

use super::{Identity, Overview, Row, Status};
use crate::output::{self, Folder, WriteError};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};
use vklap_format::container::Contents;

/// Copies the results and reports of `shards` into `folder`, and writes its overview there.
pub fn merge(shards: &[(PathBuf, Overview)], folder: &Path) -> Result<Overview, WriteError> {
    let mut jobs = Vec::<Identity>::new();
    for job in shards.iter().flat_map(|(_, overview)| &overview.jobs) {
        if !jobs.iter().any(|known| known.is_same_job(job)) {
            jobs.push(job.clone());
        }
    }
    let mut chosen = Vec::<(&Path, Row)>::new();
    for job in &jobs {
        let rows =
            shards.iter().flat_map(|(from, overview)| overview.rows.iter().map(move |row| (from.as_path(), row)));
        let mut rows: Vec<_> =
            rows.filter(|(_, row)| row.identity.is_same_job(job) && row.status != Status::Missing).collect();
        // A job that ran twice on one kind of device counts once, by its later run.
        rows.sort_by_key(|(_, row)| (&row.ran_on, std::cmp::Reverse(row.started_unix)));
        rows.dedup_by_key(|(_, row)| &row.ran_on);
        if rows.is_empty() {
            chosen.push((folder, Row::missing(job, "It is in none of the merged folders, or its suite did not end.")));
        }
        chosen.extend(rows.into_iter().map(|(from, row)| match row.identity.results(from) {
            lost if row.ran_on.is_some() && !lost.exists() => {
                (from, Row::missing(job, format!("{} is gone.", lost.display())))
            }
            _ => (from, row.clone()),
        }));
    }
    Folder::create(folder)?;
    let is_a_shard = shards.iter().any(|(from, _)| is_same_file(from, folder));
    let (mut rows, mut taken) = (Vec::new(), BTreeSet::new());
    for (from, row) in &chosen {
        let shared = chosen.iter().filter(|(_, other)| other.identity.stem == row.identity.stem).count() > 1;
        let device = row.ran_on.as_ref().or(row.identity.device.as_ref()).filter(|_| shared);
        let mut identity = device.map_or(row.identity.clone(), |device| row.identity.on(device));
        while !taken.insert(identity.stem.clone()) {
            identity.stem.push('+');
        }
        if !is_a_shard {
            identity.clear(folder)?;
        }
        if row.status != Status::Missing {
            copy(&row.identity.results(from), identity.results(folder), Contents::Results)?;
            for file in fs::read_dir(row.identity.report(from)).into_iter().flatten().flatten() {
                Folder::create(&identity.report(folder))?;
                copy(&file.path(), identity.report(folder).join(file.file_name()), Contents::Other)?;
            }
        }
        rows.push(Row { identity, ..row.clone() });
    }
    let overview = Overview { shard: None, jobs, rows };
    overview.write(folder)?;
    Ok(overview)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().ok() == b.canonicalize().ok()
}

fn copy(from: &Path, to: PathBuf, kind: Contents) -> Result<(), WriteError> {
    if from.is_file() && !is_same_file(from, &to) { output::copy(from, to, kind) } else { Ok(()) }
}
