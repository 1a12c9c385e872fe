//! The released items of `vklap-replayer`, with a function for each module.

use crate::Auto;
use ash::vk;
use rustc_hash::FxHashSet;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    collections::BTreeSet, ffi::c_void, fmt::Debug, fmt::Display, hash::Hash, path::Path, path::PathBuf, time::Duration,
};
use vklap_format::{FrameRange, ReadError, results, schema, trace};
use vklap_replayer::{gpu, survey};

fn root() {
    use vklap_replayer::{Error, ErrorKind, Event, Job, Replayed, Settings, replay, serve};

    all_fields!(Error { kind: ErrorKind, message: String });
    implements!(Error:
        Clone + Debug + DeserializeOwned + Display + Eq + From<ReadError> + Serialize + std::error::Error + Auto
    );
    fn _error_new<P: ToString>() {
        let _: fn(ErrorKind, P) -> Error = Error::new;
    }
    fn _error_unwritable<P: Display>() {
        let _: fn(&Path, P) -> Error = Error::unwritable;
    }

    variants!(ErrorKind { Input, Usage, Device, Replay, Verify, Output, Interrupted(u8) });
    implements!(ErrorKind: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);

    variants!(Event { Warning(String), WaitingFor(String), Progress(f64) });
    implements!(Event: Auto);

    all_fields!(Job {
        trace: PathBuf, output: PathBuf, device: Option<String>, driver: Option<PathBuf>, screenshots: Option<PathBuf>,
    });
    implements!(Job: Clone + Debug + Auto);

    all_fields!(Replayed { device: String, frames: u32, level: results::Level, verified: u64 });
    implements!(Replayed: Auto);

    all_fields!(Settings {
        laps: u32, warmup: u32, level: Option<results::Level>, frames: Option<FrameRange>, only: Vec<String>,
        verify: bool, validate: bool, timeout: Duration,
    });
    implements!(Settings: Clone + Debug + DeserializeOwned + Serialize + Auto);

    fn _replay<P: Fn() -> std::process::Command, Q: FnMut(Event)>() {
        let _: fn(&[Job], &Settings, P, Q) -> Result<Vec<Replayed>, Error> = replay;
    }
    let _: fn() -> ! = serve;
}

fn gpu() {
    use vklap_replayer::gpu::{Abilities, ApiVersion, Feature, Gpu, Instance, StructChain, Unavailable};

    implements!(Abilities: Default + Auto);
    fn _abilities_query<P: Fn(Feature) -> bool>() {
        let _: fn(&Instance, &Gpu, P) -> Abilities = Abilities::query;
    }
    let _: fn(&Abilities) -> BTreeSet<&'static str> = Abilities::feature_names;
    let _: fn(&Abilities, Feature) -> Option<schema::StructId> = Abilities::holder;
    let _: fn(&Abilities, &str, usize) -> Option<f64> = Abilities::property;

    implements!(ApiVersion: Copy + Debug + Default + Display + Hash + Ord + Auto);
    const _: ApiVersion = ApiVersion::V1_0;
    const _: ApiVersion = ApiVersion::V1_1;
    const _: ApiVersion = ApiVersion::V1_2;
    const _: ApiVersion = ApiVersion::V1_3;
    const _: ApiVersion = ApiVersion::NEWEST;
    let _: fn(u32) -> ApiVersion = ApiVersion::of;
    let _: fn(&str) -> Option<ApiVersion> = ApiVersion::named;
    let _: fn(ApiVersion) -> u32 = ApiVersion::packed;

    all_fields!(Feature { 0: &'static str });
    let _: fn(&'static str) -> Feature = Feature;
    implements!(Feature: Copy + Debug + Display + Hash + Ord + Auto);
    let _: fn(&str, &'static str) -> Feature = Feature::of;
    let _: fn(schema::StructId) -> bool = Feature::is_holder;
    fn feature_members(a: schema::StructId) -> impl Iterator<Item = (Feature, &'static schema::Field)> {
        Feature::members(a)
    }
    fn feature_set_in(a: schema::StructId, b: *const u8) -> impl Iterator<Item = Feature> {
        // SAFETY: never called.
        unsafe { Feature::set_in(a, b) }
    }

    some_fields!(Gpu {
        handle: vk::PhysicalDevice, index: usize, properties: vk::PhysicalDeviceProperties,
        memory: vk::PhysicalDeviceMemoryProperties, families: Vec<vk::QueueFamilyProperties>, uuid: [u8; 16],
        version: ApiVersion, extensions: Vec<String>,
    });
    implements!(Gpu: Clone + Auto);
    let _: fn(&Gpu) -> String = Gpu::name;
    let _: fn(&Gpu) -> &'static str = Gpu::kind;
    let _: fn(vk::QueueFlags) -> &'static str = Gpu::family_kind;
    let _: fn(&Gpu) -> u64 = Gpu::local_bytes;
    let _: fn(&Gpu, &str) -> bool = Gpu::offers;
    let _: fn(&Gpu) -> results::Device = Gpu::describe;

    some_fields!(Instance { entry: ash::Entry, raw: ash::Instance });
    implements!(Instance: Auto);
    let _: fn(bool) -> Result<Instance, Unavailable> = Instance::new;
    let _: fn(&Instance) -> usize = Instance::validation_errors;
    let _: fn(&Instance) -> Vec<Gpu> = Instance::gpus;
    let _: fn(&Instance, Option<&str>) -> Result<Gpu, Unavailable> = Instance::choose;

    implements!(StructChain: Default + Auto);
    let _: fn(&mut StructChain, schema::StructId) -> *mut u8 = StructChain::entry;
    let _: fn(&mut StructChain) -> *mut c_void = StructChain::head;
    fn struct_chain_nodes(a: &StructChain) -> impl Iterator<Item = (schema::StructId, *const u8)> {
        StructChain::nodes(a)
    }

    variants!(Unavailable {
        Loader(String), Driver, Start(vk::Result), Device { wanted: String, present: Vec<String> }, Validation,
    });
    implements!(Unavailable: Debug + Display + std::error::Error + Auto);
}

fn plan() {
    use vklap_replayer::plan::{Extras, Lack, Plan, QueuePlan, Refusal};

    all_fields!(Extras {
        host_query_reset: bool,
        calibrated_timestamps: bool,
        pipeline_statistics: bool,
        buffer_device_address: bool,
    });
    implements!(Extras: Copy + Debug + Default + Auto);

    all_fields!(Lack { name: String, detail: String, call: u64, place: String });
    implements!(Lack: Clone + Debug + Display + Eq + Auto);

    some_fields!(Plan { adjustments: Vec<results::Adjustment>, queues: QueuePlan, extras: Extras });
    implements!(Plan: Auto);
    let _: fn(&survey::Survey, &gpu::Instance, &gpu::Gpu) -> Result<Plan, Refusal> = Plan::new;
    let _: fn(&Plan, &gpu::Instance, &gpu::Gpu) -> ash::prelude::VkResult<ash::Device> = Plan::create_device;
    let _: fn(&Plan, schema::StructId) -> bool = Plan::keeps;
    let _: fn(&Plan, schema::Command) -> bool = Plan::runs;

    some_fields!(QueuePlan { general: u32 });
    implements!(QueuePlan: Clone + Debug + Default + Auto);
    let _: fn(&QueuePlan, vk::Device, u32) -> u32 = QueuePlan::family;
    let _: fn(&QueuePlan, vk::Device, u32, u32) -> (u32, u32) = QueuePlan::queue;
    let _: fn(&QueuePlan) -> Vec<(u32, u32)> = QueuePlan::created;

    some_fields!(Refusal { lacks: Vec<Lack> });
    implements!(Refusal: Debug + Display + std::error::Error + Auto);
}

fn survey() {
    use vklap_replayer::survey::{RecordedQueue, Survey};

    all_fields!(RecordedQueue { device: vk::Device, family: u32, index: u32, flags: vk::QueueFlags });
    implements!(RecordedQueue: Copy + Debug + Eq + Auto);

    some_fields!(Survey {
        census: trace::Census, follows_addresses: bool, mapped: FxHashSet<u64>, queues: Vec<RecordedQueue>,
    });
    implements!(Survey: Default + Auto);
    let _: fn(&trace::Trace) -> Result<Survey, ReadError> = Survey::take;
}
