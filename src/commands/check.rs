//! `vklap check`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::allocator,
};
use serde_json::json;
use std::path::PathBuf;
use vklap_format::trace::Trace;
use vklap_replayer::{gpu::PhysicalDevice, plan::Plan, survey::Survey};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// Its index or a part of its name, from `vklap devices` [default: the likely fastest]
    #[arg(long, value_name = "INDEX|NAME")]
    device: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    allocator::keep_freed_pages();
    let trace = Trace::open(&args.trace)?;
    let mut survey = Survey::read(&trace)?;
    vklap_replayer::find_addresses(&trace, &mut survey)?;
    if !trace.is_complete() {
        console::warn(format_args!("{} was cut short; only its whole frames would be replayed", args.trace.display()));
    }
    let instance = survey.instance(false)?;
    let gpu = PhysicalDevice::choose(&instance, args.device.as_deref())?;
    let plan = Plan::for_device(&survey, &gpu);
    let adjustments = plan.as_ref().map_or(&[][..], |plan| &plan.adjustments);
    if args.json {
        let lacks = plan.as_ref().err().into_iter().flat_map(|refusal| &refusal.lacks);
        let lacks = lacks.map(|lack| json!({ "name": lack.name, "call": lack.call, "text": lack.to_string() }));
        let verdict = json!({
            "schema": 1,
            "device": gpu.name(),
            "runs": plan.is_ok(),
            "lacks": lacks.collect::<Vec<_>>(),
            "adjustments": adjustments,
        });
        console::print(format_args!("{verdict:#}"))?;
    } else if plan.is_ok() {
        let how = match adjustments.len() {
            0 => "as it was recorded.".into(),
            count => format!("with {}:", super::info::counted(count as u64, "adjustment")),
        };
        console::print(format_args!("{} runs on {} {how}", args.trace.display(), gpu.name()))?;
        for adjustment in adjustments {
            console::print(format_args!("  {:<12}{}", adjustment.topic, adjustment.text))?;
        }
    }
    plan.map(|_| Exit::Done).map_err(|refusal| Failure::new(Exit::Device, refusal))
}
