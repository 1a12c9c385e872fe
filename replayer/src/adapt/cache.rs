//! Immutable objects: samplers, layouts, render passes, shaders and pipelines.
//!
//! Each is made once for all laps and found again by a hash of its description, so that no later lap compiles
//! anything, and a command buffer can still be recorded after the program has destroyed its layouts. A device limits
//! only how many samplers there are. At that limit those that the program has destroyed go, with all that names them.

use super::{descriptions::Descriptions, recipes::Recipes, retired::Remains, rewrite};
use crate::{
    device::Device,
    error::Result,
    survey::{ObjectId, RecordNumber},
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use twox_hash::XxHash3_128;
use vklap_format::{
    codec::{self, Arena, Decoded, pointers},
    schema::{Command, HandleKind, args},
    view::Observer,
};

/// A kind and a live handle.
type Object = (HandleKind, u64);

/// How many of the program's objects each stands for.
pub type Holders = FxHashMap<Object, u32>;

/// The inputs of a call that makes immutable objects.
pub struct Description {
    inputs: Vec<u8>,
    hash: u128,
}

struct Cached {
    object: Object,
    /// Of its description, which holds the live handles of the objects that it `names`.
    hash: u128,
    names: Vec<Object>,
    /// It names an object that is gone, so it is found no more.
    is_stale: bool,
    /// The first of the program's objects that it stood for.
    id: Option<ObjectId>,
}

#[derive(Default)]
pub struct ObjectCache {
    pub descriptions: Descriptions,
    /// None unless variants will be made.
    pub recipes: Option<Recipes>,
    by_hash: FxHashMap<u128, Vec<u64>>,
    /// In the order that they were made.
    all: Vec<Cached>,
    holders: Holders,
    samplers: u32,
    /// Whether the program has let go of a sampler since the last eviction.
    has_spare_samplers: bool,
}

/// The program may have been told to compile later, or found the pipeline in its cache. The replay compiles now.
fn insist_on_compiling(call: &mut Decoded, added: vk::PipelineCreateFlags) {
    let optional =
        vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE;
    let insist = |flags: &mut vk::PipelineCreateFlags, chain| {
        *flags = *flags & !optional | added;
        // SAFETY: the chain is decoded.
        if let Some(wide) = unsafe { pointers::find_mut::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) } {
            let [optional, added] =
                [optional, added].map(|it| vk::PipelineCreateFlags2KHR::from_raw(it.as_raw().into()));
            wide.flags = wide.flags & !optional | added;
        }
    };
    macro_rules! each {
        ($args:ty) => {{
            let args = *call.view::<$args>();
            // SAFETY: the array is decoded.
            unsafe { pointers::slice_mut(args.p_create_infos, args.create_info_count) }
                .iter_mut()
                .for_each(|info| insist(&mut info.flags, info.p_next))
        }};
    }
    match call.command() {
        Command::CreateGraphicsPipelines => each!(args::CreateGraphicsPipelines),
        Command::CreateComputePipelines => each!(args::CreateComputePipelines),
        Command::CreateRayTracingPipelinesKHR => each!(args::CreateRayTracingPipelinesKHR),
        _ => {}
    }
}

impl Description {
    /// `call` is translated.
    pub fn take(device: &Device, call: &mut Decoded) -> Result<Self> {
        let added = device.plan.changes.captures_statistics.then_some(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR);
        insist_on_compiling(call, added.unwrap_or_default());
        let inputs = call.encode_inputs()?;
        Ok(Self { hash: XxHash3_128::oneshot(&inputs) ^ call.command() as u128, inputs })
    }

    /// Equal for equal calls.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    fn names(&self, command: Command) -> Result<Vec<Object>> {
        struct Names(Vec<Object>);
        impl Observer for Names {
            fn handle(&mut self, kind: HandleKind, live: u64) {
                self.0.push((kind, live));
            }
        }
        let mut names = Names(Vec::new());
        codec::decode_observed(command, &self.inputs, &Arena::new(), &mut names)?;
        Ok(names.0)
    }
}

impl ObjectCache {
    pub fn find(&self, description: &Description) -> Option<&[u64]> {
        self.by_hash.get(&description.hash).map(Vec::as_slice)
    }

    /// The pipelines that are there, each under the first of the program's that it stood for.
    pub fn pipelines(&self) -> FxHashMap<ObjectId, vk::Pipeline> {
        let pipelines =
            self.all.iter().filter(|cached| cached.object.0 == HandleKind::Pipeline && cached.object.1 != 0);
        pipelines.filter_map(|cached| Some((cached.id?, Handle::from_raw(cached.object.1)))).collect()
    }

    /// Makes the call that `description` was taken from, which is the program's if it has a `record`.
    pub fn create(
        &mut self,
        device: &Device,
        (call, record): (&mut Decoded, Option<RecordNumber>),
        description: &Description,
    ) -> Result {
        self.prepare(device, call, description)?;
        device.forward(device.handle(), call)?;
        self.add(device, (call, record), description)
    }

    /// What [`create`](Self::create) does before the call.
    pub fn prepare(&mut self, device: &Device, call: &mut Decoded, &Description { hash, .. }: &Description) -> Result {
        if device.plan.changes.makes_modules {
            // SAFETY: the call is translated.
            for module in unsafe { rewrite::make_modules(device, call) }? {
                let object = (HandleKind::ShaderModule, module.as_raw());
                self.all.push(Cached { object, hash, names: Vec::new(), is_stale: false, id: None });
            }
        }
        Ok(())
    }

    /// And what it does after it.
    pub fn add(
        &mut self,
        device: &Device,
        (call, record): (&Decoded, Option<RecordNumber>),
        description: &Description,
    ) -> Result {
        let (hash, names) = (description.hash, description.names(call.command())?);
        let (kind, made) = call.outputs().expect("the call creates objects");
        self.all.extend((0..).zip(made).map(|(element, &live)| Cached {
            object: (kind, live),
            hash,
            names: names.clone(),
            is_stale: false,
            id: record.map(|call| ObjectId { call, element }),
        }));
        self.by_hash.insert(hash, made.into());
        self.samplers += u32::from(kind == HandleKind::Sampler);
        self.recipes.iter_mut().for_each(|recipes| recipes.add(call, &description.inputs));
        self.descriptions.add(device, call)
    }

    pub fn hold(&mut self, kind: HandleKind, live: u64) {
        *self.holders.entry((kind, live)).or_default() += 1;
    }

    pub fn release(&mut self, kind: HandleKind, live: u64) {
        self.holders.entry((kind, live)).and_modify(|holders| *holders = holders.saturating_sub(1));
        self.has_spare_samplers |= kind == HandleKind::Sampler;
    }

    /// Holds all that is held once more, so that no lap can lose it.
    pub fn pin(&mut self) -> Holders {
        self.holders.values_mut().filter(|holders| **holders > 0).for_each(|holders| *holders += 1);
        self.holders.clone()
    }

    pub fn set_holders(&mut self, holders: &Holders) {
        self.holders.clone_from(holders);
        self.has_spare_samplers = true;
    }

    pub fn release_all(&mut self) {
        self.holders.clear();
        self.has_spare_samplers = true;
    }

    /// Whether one more would pass the device's limit.
    pub fn is_full_of_samplers(&self, device: &Device) -> bool {
        self.samplers >= device.gpu.properties.limits.max_sampler_allocation_count
    }

    /// If it is, gives up the samplers that the program no longer has.
    pub fn make_room_for_sampler(&mut self, device: &Device) -> Vec<Remains> {
        if !self.is_full_of_samplers(device) || !std::mem::take(&mut self.has_spare_samplers) {
            return Vec::new();
        }
        let (mut stale, mut evicted) = (FxHashSet::default(), Vec::new());
        self.all.retain_mut(|cached| {
            let (kind, live) = cached.object;
            let is_held = self.holders.get(&cached.object).is_some_and(|&holders| holders > 0);
            // The driver may give the handle to another object, and then a description that holds it means that one.
            let goes_stale =
                (kind == HandleKind::Sampler && !is_held) || cached.names.iter().any(|name| stale.contains(name));
            if goes_stale && !std::mem::replace(&mut cached.is_stale, true) {
                self.by_hash.remove(&cached.hash);
            }
            stale.extend(cached.is_stale.then_some(cached.object));
            // A command buffer may use a pipeline layout that the program has destroyed.
            let stays = !cached.is_stale || is_held || kind == HandleKind::PipelineLayout;
            if !stays {
                self.samplers -= u32::from(kind == HandleKind::Sampler);
                self.holders.remove(&cached.object);
                evicted.push(Remains::Object(kind, live));
            }
            stays
        });
        evicted.reverse();
        evicted
    }

    /// The device must be idle.
    pub fn destroy(self, device: &Device) -> Result {
        self.descriptions.passes.destroy(device);
        // SAFETY: each was made here, and nothing runs that could use it.
        self.all
            .iter()
            .rev()
            .try_for_each(|&Cached { object: (kind, live), .. }| unsafe { device.destroy_object(kind, live) })
    }
}
