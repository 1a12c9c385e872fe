//! One module for each subcommand: its arguments and a `run` function.

mod compare;
mod fixture;
pub mod report;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turns results into a picture, a page and tables
    Report(report::Args),
    /// Says whether new results are slower than a base, and where
    Compare(compare::Args),
    /// Runs a built-in Vulkan program with a known answer
    #[command(hide = true)]
    Fixture(vklap_fixtures::Options),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Compare(args) => compare::run(args),
            Self::Report(args) => report::run(args),
            Self::Fixture(options) => fixture::run(&options),
        }
    }
}
