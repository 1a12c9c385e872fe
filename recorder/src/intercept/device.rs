//! The layer's state for a device, and the turn that each of its subjects gets at a call.

use super::{
    command_buffer::CommandBuffer,
    instance::{self, Instance},
    polls,
    pools::Pools,
};
use crate::{
    boundaries::{self, Boundaries},
    captures::{self, Captures},
    driver::{Call, Driver, Registry, Submission},
    memory::Memory,
    output::{Marking, Session},
    present::Presenter,
    sanitize::{Facts, HostCopy, Sanitizer, hidden},
};
use ash::{
    prelude::VkResult,
    vk::{self, Handle},
};
use std::{ffi::CStr, sync::Arc};
use vklap_format::{
    codec::{
        Arena,
        pointers::{find, slice},
    },
    layer::{self, DispatchKey},
    schema::{Args, Output, Returned, args::*},
    trace::{Note, Record},
};

static DEVICES: Registry<Box<Device>, 16> = Registry::new();

pub struct Device {
    pub session: &'static Session,
    pub driver: Arc<Driver>,
    pub memory: Memory,
    boundaries: Boundaries,
    captures: Option<Captures>,
    facts: Facts,
    pools: Pools,
    presenter: Presenter,
}

/// What the subjects found out before a call.
#[derive(Default)]
pub struct Prepared {
    pub ends_frame: bool,
    /// The timed commands that it submits.
    pub work: u64,
    /// It is a present whose semaphores the recorder has waited for.
    has_waited: bool,
}

unsafe fn has_addresses(info: &vk::DeviceCreateInfo) -> bool {
    // SAFETY: the caller vouches for the chain.
    let flags = unsafe {
        [
            find::<vk::PhysicalDeviceVulkan12Features>(info.p_next).map(|it| it.buffer_device_address),
            find::<vk::PhysicalDeviceBufferDeviceAddressFeatures>(info.p_next).map(|it| it.buffer_device_address),
            find::<vk::PhysicalDeviceBufferDeviceAddressFeaturesEXT>(info.p_next).map(|it| it.buffer_device_address),
        ]
    };
    flags.contains(&Some(vk::TRUE))
}

/// Describes the physical device in the trace, and refuses what is hidden. Returns the extensions to add so that the
/// device can import memory, which are none if it cannot or may not.
unsafe fn admit(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
) -> VkResult<&'static [&'static CStr]> {
    let (session, driver) = (instance.session, &instance.driver);
    let available = driver.extensions(physical).unwrap_or_default();
    session.write(&Record::Note(Note::PhysicalDevice(driver.describe(physical))));
    session.note_hidden(hidden::names(&session.settings.hidden, &available));
    // SAFETY: the caller vouches for `info` and the physical device.
    let properties = unsafe {
        hidden::check_request(session, info)?;
        driver.calls.get_physical_device_properties(physical)
    };
    let is_old = driver.api_version.min(properties.api_version) < vk::API_VERSION_1_1;
    let for_import = &[vk::EXT_EXTERNAL_MEMORY_HOST_NAME, vk::KHR_EXTERNAL_MEMORY_NAME][..1 + usize::from(is_old)];
    let is_available = |&name: &&CStr| available.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    Ok(if instance.may_import && for_import.iter().all(is_available) { for_import } else { &[] })
}

/// Makes pipelines at once, so that their handles are there when the call is recorded. A driver may always decide so.
fn without_deferring(call: &Call) -> Option<Returned> {
    let args = *call.get::<CreateRayTracingPipelinesKHR>().filter(|args| !args.deferred_operation.is_null())?;
    // SAFETY: the call is valid with no operation too.
    let returned =
        unsafe { call.go_down_with(CreateRayTracingPipelinesKHR { deferred_operation: Default::default(), ..args }) };
    Some(if returned.result() == vk::Result::SUCCESS {
        vk::Result::OPERATION_NOT_DEFERRED_KHR.erase()
    } else {
        returned
    })
}

impl Device {
    /// # Safety
    /// `handle` is null, or a device, queue or command buffer whose device outlives the result.
    pub unsafe fn of<'a>(handle: impl Handle + Copy) -> Option<&'a Self> {
        // SAFETY: as for this function.
        unsafe { (*DEVICES.find((!handle.is_null()).then(|| DispatchKey::of(handle))?.0)?).as_deref() }
    }

    /// Does the program's `vkCreateDevice`.
    ///
    /// # Safety
    /// `call` is the loader's.
    pub unsafe fn create(instance: &Instance, call: &CreateDevice) -> Returned {
        let (failed, physical, session) =
            (vk::Result::ERROR_INITIALIZATION_FAILED.erase(), call.physical_device, instance.session);
        // SAFETY: the call is valid, and what is substituted lives through it.
        unsafe {
            let mut info = *call.p_create_info;
            let Some(link) = layer::take_device_link(&info) else { return failed };
            let create = (link.get_instance_proc_addr)(instance.driver.calls.handle(), c"vkCreateDevice".as_ptr());
            let (Some(create), next_lookup) = (create, link.second) else { return failed };

            let for_import = match session.guard(|| admit(instance, physical, &info)) {
                Some(Ok(extensions)) => extensions,
                Some(Err(refusal)) => return refusal.erase(),
                None => &[],
            };
            let asked = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
            let is_asked = |name: &CStr| asked.iter().any(|&asked| CStr::from_ptr(asked) == name);
            let (mut extensions, arena) = (instance::with_added(asked, for_import), Arena::new());
            let supplies_marks = boundaries::is_supplied(&instance.driver, physical);
            if supplies_marks {
                extensions.retain(|&name| CStr::from_ptr(name) != vk::EXT_FRAME_BOUNDARY_NAME);
                boundaries::remove_feature(&mut info.p_next, &arena);
            }
            (info.pp_enabled_extension_names, info.enabled_extension_count) =
                (extensions.as_ptr(), extensions.len() as u32);
            let can_capture = captures::enable(&instance.driver, physical, &mut info, &arena);
            let result = CreateDevice { p_create_info: &mut info, ..*call }.call(create);
            if result != vk::Result::SUCCESS {
                return result.erase();
            }

            if is_asked(vk::KHR_SWAPCHAIN_NAME) || is_asked(vk::EXT_FRAME_BOUNDARY_NAME) {
                session.expect_marks(Marking::Possible);
            }
            let handle = *call.p_device;
            let withheld: &[_] = if is_asked(vk::EXT_EXTERNAL_MEMORY_HOST_NAME) {
                &[]
            } else {
                &[c"vkGetMemoryHostPointerPropertiesEXT"]
            };
            let driver = Arc::new(Driver::load(instance.driver.clone(), physical, handle, next_lookup, withheld));
            let version = driver.instance.api_version.min(driver.properties.api_version);
            let has_view_usage = version >= vk::API_VERSION_1_1 || is_asked(vk::KHR_MAINTENANCE2_NAME);
            let device = Self {
                session,
                memory: Memory::new(session, &driver, !for_import.is_empty(), has_addresses(&info)),
                boundaries: Boundaries::new(supplies_marks && is_asked(vk::EXT_FRAME_BOUNDARY_NAME)),
                captures: can_capture.then(|| Captures { session, driver: driver.clone() }),
                facts: Facts::default(),
                pools: Pools::default(),
                presenter: Presenter::new(session, driver.clone(), layer::device_loader_data(&info), has_view_usage),
                driver,
            };
            DEVICES.insert(DispatchKey::of(handle).0, Box::new(device));
            result.erase()
        }
    }

    /// Takes the state out of reach. It must be kept until the driver is done with the imported pages.
    pub fn forget(call: &Call) -> Option<Box<Self>> {
        // SAFETY: the program is done with the device. Its key is free for reuse as soon as the call goes down.
        let device = unsafe { DEVICES.remove(DispatchKey::of(call.get::<DestroyDevice>()?.device).0) }?;
        device.pools.clear();
        device.memory.close();
        Some(device)
    }

    pub fn before(&self, call: &Call) -> Prepared {
        self.pools.before(call);
        self.facts.before(call);
        self.memory.before(call);
        let submission = Submission::of(call);
        let mut prepared = Prepared {
            ends_frame: self.boundaries.ends_frame(call, submission.as_ref()),
            work: 0,
            has_waited: self.presenter.before(call),
        };
        if let Some(submission) = submission {
            self.memory.submit(submission, |handle| {
                // SAFETY: nobody records into a command buffer while it is submitted.
                let buffer = unsafe { CommandBuffer::finished(handle) }?;
                prepared.work += buffer.work();
                Some(buffer.effects())
            });
        }
        prepared
    }

    pub fn sanitizer(&self, call: &Call) -> Sanitizer<'_> {
        // SAFETY: the thread that begins a command buffer has it to itself.
        let begun =
            call.get::<BeginCommandBuffer>().and_then(|call| unsafe { CommandBuffer::find(call.command_buffer) });
        let host_copy = HostCopy::of(call, self.session, &self.driver, &self.memory);
        Sanitizer::for_call(&self.facts, begun.is_some_and(|buffer| buffer.is_secondary()), host_copy)
    }

    /// Runs the call, if it is one that cannot go down as it is.
    pub fn substitute(&self, call: &Call, prepared: &Prepared) -> Option<Returned> {
        let with_memory = |call: &Call| self.memory.substitute(call).unwrap_or_else(|| call.go_down());
        (self.captures.as_ref().and_then(|captures| captures.substitute(call, with_memory)))
            .or_else(|| self.memory.substitute(call))
            .or_else(|| self.boundaries.substitute(call))
            .or_else(|| without_deferring(call))
            .or_else(|| self.present(call, prepared))
            .or_else(|| self.presenter.substitute(call))
    }

    /// Runs a present without the semaphores that have been waited for, and without a mark of the layer's.
    fn present(&self, call: &Call, prepared: &Prepared) -> Option<Returned> {
        let (args, arena) = (*call.get::<QueuePresentKHR>()?, Arena::new());
        // SAFETY: the call is valid, and the copies live through it.
        unsafe {
            let mut info = *args.p_present_info;
            if prepared.has_waited {
                info.wait_semaphore_count = 0;
            }
            self.boundaries.remove_mark(&mut info.p_next, &arena);
            Some(call.go_down_with(QueuePresentKHR { p_present_info: &mut info, ..args }))
        }
    }

    /// The call has not failed, and is in the trace.
    pub fn after(&self, call: &Call, returned: Returned) {
        self.pools.after(call, |handle, level| {
            // SAFETY: the device is boxed, and `forget` drops its command buffers first.
            let device = unsafe { &*(self as *const Self) };
            CommandBuffer::new(device.session, &device.driver, &device.facts, handle, level)
        });
        self.facts.after(self.session, call);
        polls::note_available(self.session, &self.driver, call, returned);
        self.memory.after(call, returned);
        self.presenter.after(call);
    }
}
