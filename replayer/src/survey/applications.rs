//! What the program called itself when it made the device that does its work.

use crate::gpu::Application;
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim},
    schema::{Command, args},
    trace::{Record, Trace},
};

/// By recorded handle, each with its index in `all`.
#[derive(Default)]
pub struct Applications {
    /// Each with the commands that were recorded on its devices.
    all: Vec<(Application, u64)>,
    instances: FxHashMap<vk::Instance, usize>,
    physical_devices: FxHashMap<vk::PhysicalDevice, usize>,
    devices: FxHashMap<vk::Device, usize>,
}

impl Applications {
    /// A call that has not failed.
    pub fn call(&mut self, call: &Decoded) -> Option<()> {
        match call.command() {
            Command::CreateInstance => {
                let args = call.view::<args::CreateInstance>();
                let named = args.create_info()?.application_info().map(Application::of);
                self.instances.insert(*args.instance()?, self.all.len());
                self.all.push((named.unwrap_or_default(), 0));
            }
            Command::DestroyInstance => {
                let index = self.instances.remove(&call.view::<args::DestroyInstance>().instance)?;
                self.physical_devices.retain(|_, owner| *owner != index);
            }
            Command::EnumeratePhysicalDevices => {
                let args = call.view::<args::EnumeratePhysicalDevices>();
                let index = *self.instances.get(&args.instance)?;
                self.physical_devices.extend(args.physical_devices().iter().map(|&physical| (physical, index)));
            }
            Command::CreateDevice => {
                let args = call.view::<args::CreateDevice>();
                let index = self.physical_devices.get(&args.physical_device).or(self.instances.values().max());
                self.devices.insert(*args.device().filter(|device| !device.is_null())?, *index?);
            }
            _ => {}
        }
        Some(())
    }

    pub fn count(&mut self, device: vk::Device, commands: u64) {
        if let Some(&index) = self.devices.get(&device) {
            self.all[index].1 += commands;
        }
    }

    pub fn into_busiest(self) -> Application {
        let busiest = self.all.into_iter().rev().max_by_key(|&(_, commands)| commands);
        busiest.map_or_else(Application::vklap, |(application, _)| application)
    }
}

/// That of the trace's first call, which is known long before a survey ends, and is nearly always the same.
pub fn first_application(trace: &Trace) -> Application {
    let (mut applications, mut records, arena) = (Applications::default(), trace.records(), Arena::new());
    while let Ok(Some(record)) = records.read() {
        let Record::Call(call) = record else { continue };
        // The survey reports damage.
        if let Ok(call) = codec::decode(call.header.spelling.command(), call.payload, &arena, &mut Verbatim) {
            applications.call(&call);
        }
        break;
    }
    applications.into_busiest()
}
