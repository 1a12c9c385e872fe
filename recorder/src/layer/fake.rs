//! For tests: a loader above the layer, and below it a driver that only notes its calls.

use super::{device_function, instance_function};
use ash::vk::{self, Handle};
use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, c_char, c_void},
    ptr,
};
use vklap_format::{
    layer::{self, Interceptor},
    schema::{Args, Command, Function, Output, Returned, Spelling, args::*},
};

/// A dispatchable object starts with its dispatch key.
static INSTANCE: usize = 0x1000;
static DEVICE: usize = 0x2000;

thread_local! {
    static CALLS: RefCell<Vec<Command>> = RefCell::default();
    pub static MEMORY_TYPE_COUNT: Cell<u32> = const { Cell::new(1) };
}

/// How often the driver has got this command.
pub fn calls_of(command: Command) -> usize {
    CALLS.with_borrow(|calls| calls.iter().filter(|&&call| call == command).count())
}

fn handle<H: Handle>(object: &'static usize) -> H {
    H::from_raw(ptr::from_ref(object) as u64)
}

struct Driver;

impl Interceptor for Driver {
    unsafe fn intercept<A: Args>(spelling: Spelling, args: &mut A) -> A::Output {
        // SAFETY: the arguments are valid.
        unsafe { answer(spelling.command(), args) };
        A::Output::restore(Returned(0))
    }
}

unsafe fn answer(command: Command, args: &dyn std::any::Any) {
    CALLS.with_borrow_mut(|calls| calls.push(command));
    // SAFETY: the caller vouches for the room for each output.
    unsafe {
        if let Some(call) = args.downcast_ref::<CreateInstance>() {
            call.p_instance.write(handle(&INSTANCE));
        } else if let Some(call) = args.downcast_ref::<CreateDevice>() {
            call.p_device.write(handle(&DEVICE));
        } else if let Some(call) = args.downcast_ref::<AllocateCommandBuffers>() {
            call.p_command_buffers.write(handle(&DEVICE));
        } else if let Some(call) = args.downcast_ref::<GetPhysicalDeviceProperties>() {
            call.p_properties.write(Default::default());
        } else if let Some(call) = args.downcast_ref::<GetPhysicalDeviceFeatures>() {
            call.p_features.write(Default::default());
        } else if let Some(call) = args.downcast_ref::<GetPhysicalDeviceMemoryProperties>() {
            let memory_type_count = MEMORY_TYPE_COUNT.get();
            call.p_memory_properties
                .write(vk::PhysicalDeviceMemoryProperties { memory_type_count, ..Default::default() });
        }
    }
}

unsafe extern "system" fn driver_function<H>(_: H, name: *const c_char) -> Option<Function> {
    // SAFETY: the layer passes a C string.
    Spelling::named(unsafe { CStr::from_ptr(name) }.to_str().ok()?).map(layer::entry_point::<Driver>)
}

/// `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`, with `VK_LAYER_LINK_INFO`.
#[repr(C)]
struct LinkInfo {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: u32,
    link: *const [*const (); 3],
}

impl LinkInfo {
    fn new(s_type: vk::StructureType, link: &[*const (); 3]) -> Self {
        Self { s_type, p_next: ptr::null(), function: 0, link }
    }
}

fn address(function: Option<Function>) -> *const c_void {
    function.map_or(ptr::null(), |function| function as _)
}

pub fn create_instance() -> ash::Instance {
    let link = [ptr::null(), driver_function::<vk::Instance> as _, ptr::null()];
    let mut node = LinkInfo::new(vk::StructureType::LOADER_INSTANCE_CREATE_INFO, &link);
    let mut info = vk::InstanceCreateInfo { p_next: (&raw mut node).cast(), ..Default::default() };
    let mut instance = vk::Instance::null();
    // SAFETY: these are the calls that a loader makes.
    unsafe {
        let create = instance_function(instance, c"vkCreateInstance".as_ptr()).unwrap();
        let args = CreateInstance { p_create_info: &mut info, p_allocator: ptr::null_mut(), p_instance: &mut instance };
        assert_eq!(args.call(create), vk::Result::SUCCESS);
        ash::Instance::load_with(|name| address(instance_function(instance, name.as_ptr())), instance)
    }
}

pub fn create_device(instance: &ash::Instance) -> ash::Device {
    let link = [ptr::null(), driver_function::<vk::Instance> as _, driver_function::<vk::Device> as _];
    let mut node = LinkInfo::new(vk::StructureType::LOADER_DEVICE_CREATE_INFO, &link);
    let info = vk::DeviceCreateInfo { p_next: (&raw mut node).cast(), ..Default::default() };
    let mut device = vk::Device::null();
    // SAFETY: these are the calls that a loader makes.
    unsafe {
        (instance.fp_v1_0().create_device)(handle(&INSTANCE), &info, ptr::null(), &mut device).result().unwrap();
        ash::Device::load_with(|name| address(device_function(device, name.as_ptr())), device)
    }
}
