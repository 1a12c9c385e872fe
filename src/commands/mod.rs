//! One module for each subcommand: its arguments and a `run` function. `frames`, `ledger` and `protocol` serve several.

mod check;
mod compare;
mod completions;
mod devices;
mod dump;
mod experiment;
mod fixture;
mod frames;
mod history;
mod info;
mod layer;
mod ledger;
mod merge;
mod profile;
#[path = "../../recorder/src/output/protocol.rs"]
mod protocol;
pub mod record;
mod replay;
pub mod report;
mod shaders;
mod show;
mod suite;
mod trim;
mod why;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    #[cfg_attr(unix, doc = "Runs a Vulkan program and writes a trace of it; SIGUSR1 marks the present frame")]
    #[cfg_attr(windows, doc = "Runs a Vulkan program and writes a trace of it; the event vklap-mark-PID marks a frame")]
    Record(record::Args),
    /// Runs a trace on a device and times its calls
    Replay(replay::Args),
    /// Writes some frames of a trace as a trace of their own
    Trim(trim::Args),
    /// Turns results into a picture, a page and tables
    Report(report::Args),
    /// Says whether new results are slower than a base, and where
    Compare(compare::Args),
    /// Lists a frame's passes and calls, or says what one call is and what it draws
    Show(show::Args),
    /// Writes each shader of a trace, with readable text
    Shaders(shaders::Args),
    /// Measures what leaving calls out or replacing a shader would gain
    Try(experiment::Args),
    /// Finds by experiment what bounds the costliest calls, and the most that mending them could save
    Why(why::Args),
    /// Records a program, replays it and reports, in one go
    Profile(profile::Args),
    /// Profiles a built-in scene
    Demo(profile::DemoArgs),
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
    /// Says whether a device can replay a trace, and with which adjustments
    Check(check::Args),
    /// Lists the Vulkan devices of this machine
    Devices(devices::Args),
    /// Says what a trace or a results file holds
    Info(info::Args),
    /// Prints every call of a trace with its arguments
    Dump(dump::Args),
    /// Installs the recorder as a Vulkan layer, for programs that a launcher starts
    Layer(layer::Args),
    /// The process that holds the driver during a replay
    #[command(hide = true, name = replay::WORKER)]
    ReplayWorker,
    /// One replay of a suite, which tells the suite why it failed
    #[command(hide = true, name = suite::REPLAY)]
    SuiteReplay(suite::ReplayArgs),
    /// Takes a recording's layer out of the registry when that ends
    #[cfg(windows)]
    #[command(hide = true, name = crate::os::registry::REMOVER)]
    Unregister,
    /// Runs a built-in Vulkan program with a known answer
    #[command(hide = true)]
    Fixture(vklap_fixtures::Invocation),
}

impl Command {
    pub fn run(self) -> Outcome {
        // A fixture stands for anyone's program.
        if !matches!(self, Self::Fixture(_)) {
            vklap_format::os::survive_size_limit();
            vklap_format::os::remove_drafts_on_signals();
            // SAFETY: no thread has been started yet.
            unsafe { layer::unrecorded::leave_the_recorder_out() };
        }
        match self {
            Self::Record(args) => record::run(args),
            Self::Check(args) => check::run(args),
            Self::Devices(args) => devices::run(&args),
            Self::Replay(args) => replay::run(args),
            Self::Trim(args) => trim::run(args),
            Self::ReplayWorker => {
                crate::os::allocator::keep_freed_pages();
                // SAFETY: this process is a worker and nothing else.
                unsafe { vklap_replayer::serve_supervisor() }
            }
            Self::Profile(args) => profile::run(args),
            Self::Demo(args) => profile::demo(args),
            Self::Info(args) => info::run(args),
            Self::Dump(args) => dump::run(args),
            Self::Layer(args) => layer::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Show(args) => show::run(args),
            Self::Shaders(args) => shaders::run(args),
            Self::Try(args) => experiment::run(args),
            Self::Why(args) => why::run(args),
            Self::Suite(args) => suite::run(args),
            Self::SuiteReplay(args) => suite::run_replay(args),
            Self::Merge(args) => merge::run(args),
            Self::History(args) => history::run(args),
            Self::Completions { shell } => completions::print(shell),
            Self::Man { folder } => completions::write_man_pages(&folder),
            Self::Report(args) => report::run(args),
            #[cfg(windows)]
            Self::Unregister => record::unregister(),
            Self::Fixture(options) => fixture::run(&options),
        }
    }
}
