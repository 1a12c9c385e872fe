//! The `vklap` binary: arguments, progress and exit codes. The work is done by the other crates.

mod commands;
mod console;
mod exit;
mod os;

use clap::Parser;
use std::process::ExitCode;

/// Records Vulkan programs, replays them on any capable device and times every call.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let exit = Cli::parse().command.run().unwrap_or_else(|failure| {
        console::note(&failure.message);
        failure.exit
    });
    exit.into()
}
