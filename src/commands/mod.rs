//! One module for each subcommand: its arguments and a `run` function.

mod fixture;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Runs a built-in Vulkan program with a known answer
    #[command(hide = true)]
    Fixture(vklap_fixtures::Options),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Fixture(options) => fixture::run(&options),
        }
    }
}
