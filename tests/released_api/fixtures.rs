//! The released items of `vklap-fixtures`, with a function for each module.

use crate::Auto;
use ash::vk;
use serde::{Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, fmt::Debug, fmt::Display, io, panic::Location};

fn root() {
    use vklap_fixtures::{Death, Error, Options, Program, Report, run};

    numbered!(Death { Kill, Abort, Segv, Exit });
    implements!(Death: Copy + Debug + clap::ValueEnum + Auto);

    variants!(Error {
        Usage(String), Unsupported(String), Vulkan { result: vk::Result, place: &'static Location<'static> },
        System(io::Error), WrongResult,
    });
    implements!(Error: Debug + Display + From<io::Error> + From<vk::Result> + std::error::Error + Send + Sync + Unpin);

    all_fields!(Options {
        program: Program, frames: Option<u32>, count: Option<u32>, threads: Option<u32>, mib: u32, scale: Option<u32>,
        slow: u32, rung: Option<u32>, by: Death, hold: bool, quiet: bool,
    });
    implements!(Options: Clone + Debug + clap::Args + clap::FromArgMatches + Auto);

    numbered!(Program {
        Scene,
        Draws,
        Mapped,
        DrawLadder,
        DispatchLadder,
        Reuse,
        Timeline,
        Queues,
        Events,
        Labels,
        Addresses,
        DeviceLocal,
        Aliasing,
        Maps,
        SharedPage,
        Linear,
        Offsets,
        Uniforms,
        Greedy,
        Imported,
        Transfers,
        Multiview,
        Msaa,
        Subpasses,
        Secondaries,
        Suspended,
        Depth,
        Indirect,
        Queries,
        Statistics,
        Conditional,
        MultiDraw,
        Templates,
        PushDescriptors,
        InlineUniforms,
        TightPool,
        Junk,
        BlockSignals,
        SegvHandler,
        Crash,
        Fork,
        Children,
        NoCleanup,
        Devices,
        Races,
    });
    implements!(Program: Copy + Debug + Eq + clap::ValueEnum + Auto);

    all_fields!(Report {
        frames: u32, submissions: u64, recorded: BTreeMap<String, u64>, executed: BTreeMap<String, u64>,
        checksum: String, expected: String, cpu_ns_per_cmd: f64, cpu_ns_per_frame: u64, wall_ns_per_frame: u64,
        wall_ms: f64, gpu_frame_ns: Option<u64>,
    });
    implements!(Report: Clone + Debug + DeserializeOwned + Serialize + Auto);
    let _: fn(&Report) -> BTreeMap<String, u64> = Report::actions;

    let _: fn(&Options) -> Result<(), Error> = run;
}
