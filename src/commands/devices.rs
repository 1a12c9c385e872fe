//! `vklap devices`.

use crate::{
    console,
    exit::{Exit, Failure, Outcome},
};
use indicatif::HumanBytes;
use serde_json::{Value, json};
use vklap_replayer::gpu::{Abilities, Gpu, Instance, PhysicalDevice, Unavailable};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object, with each device's extensions and features
    #[arg(long)]
    json: bool,
}

impl From<Unavailable> for Failure {
    fn from(error: Unavailable) -> Self {
        Self::new(Exit::Device, error)
    }
}

fn as_json(gpu: &PhysicalDevice, is_default: bool) -> Value {
    let families = gpu.families.iter().map(|family| {
        json!({ "kind": Gpu::family_kind(family.queue_flags), "queues": family.queue_count, "timestamp_bits": family.timestamp_valid_bits })
    });
    let device = gpu.describe();
    json!({
        "index": gpu.index,
        "name": device.name,
        "default": is_default,
        "type": gpu.kind(),
        "driver": device.driver,
        "api_version": device.api_version,
        "vendor_id": device.vendor_id,
        "device_id": device.device_id,
        "memory_bytes": gpu.local_bytes(),
        "timestamp_period_ns": device.timestamp_period,
        "queue_families": families.collect::<Vec<_>>(),
        "extensions": gpu.extensions,
        "features": Abilities::of(gpu, |_| true).feature_names(),
    })
}

fn as_text(gpu: &Gpu, is_default: bool) -> String {
    let families = gpu.families.iter().map(|family| {
        let untimed = if family.timestamp_valid_bits == 0 { " (no timestamps)" } else { "" };
        format!("{} {}{untimed}", family.queue_count, Gpu::family_kind(family.queue_flags))
    });
    let (device, default) = (gpu.describe(), if is_default { " (default)" } else { "" });
    let lines = [
        format!("{}: {}{default}", gpu.index, device.name),
        format!("type     {}, {}", gpu.kind(), HumanBytes(gpu.local_bytes())),
        format!("driver   {}, Vulkan {}", device.driver, device.api_version),
        format!("queues   {}", families.collect::<Vec<_>>().join(", ")),
        format!("clock    {} ns a tick", device.timestamp_period),
    ];
    lines.join("\n   ")
}

pub fn run(args: &Args) -> Outcome {
    let instance = Instance::new(false)?;
    let (default, gpus) = (instance.choose(None)?.index, PhysicalDevice::all(&instance));
    if args.json {
        let devices: Vec<_> = gpus.iter().map(|gpu| as_json(gpu, gpu.index == default)).collect();
        console::print(format_args!("{:#}", json!({ "schema": 1, "devices": devices })))?;
    } else {
        gpus.iter().try_for_each(|gpu| console::print(as_text(gpu, gpu.index == default)))?;
    }
    Ok(Exit::Done)
}
