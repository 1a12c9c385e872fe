//! One module for each subcommand: its arguments and a `run` function.

mod compare;
mod completions;
mod fixture;
mod history;
mod merge;
pub mod report;
mod suite;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turns results into a picture, a page and tables
    Report(report::Args),
    /// Says whether new results are slower than a base, and where
    Compare(compare::Args),
    /// Replays every trace of a lab, against budgets and a baseline
    Suite(suite::Args),
    /// Joins the folders of a suite's shards into one overview
    Merge(merge::Args),
    /// Charts results from many nights, and marks where they changed
    History(history::Args),
    /// Prints a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Writes the man pages into a folder
    #[command(hide = true)]
    Man { folder: std::path::PathBuf },
    /// Runs a built-in Vulkan program with a known answer
    #[command(hide = true)]
    Fixture(vklap_fixtures::Options),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Compare(args) => compare::run(args),
            Self::Suite(args) => suite::run(args),
            Self::Merge(args) => merge::run(args),
            Self::History(args) => history::run(args),
            Self::Completions { shell } => completions::print(shell),
            Self::Man { folder } => completions::write_man_pages(&folder),
            Self::Report(args) => report::run(args),
            Self::Fixture(options) => fixture::run(&options),
        }
    }
}
