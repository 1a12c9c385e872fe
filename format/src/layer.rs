//! What every Vulkan layer needs: the loader's structs, which ash lacks, and an entry point for each command.

use crate::schema::{Args, Function, Spelling};
use ash::vk;
use std::ffi::c_void;

/// Receives every call that comes through an [`entry_point`].
pub trait Interceptor {
    /// # Safety
    /// `args` are as the program passed them. An implementation must not unwind.
    unsafe fn intercept<A: Args>(spelling: Spelling, args: &mut A) -> A::Output;
}

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, non_snake_case)]
mod generated {
    use super::Interceptor;
    use crate::schema::{Spelling, args, replacements};
    use ash::vk;
    use std::ffi::{c_char, c_void};
    include!(concat!(env!("OUT_DIR"), "/entry_points.rs"));
}

/// A function with the command's own signature that hands its calls to `I`.
pub fn entry_point<I: Interceptor>(spelling: Spelling) -> Function {
    // SAFETY: the address is a function's, and Vulkan passes functions around under this one type.
    unsafe { std::mem::transmute::<*const (), Function>(generated::address::<I>(spelling)) }
}

/// The loader's table pointer at the start of a dispatchable object. A device shares it with its queues and
/// command buffers, and an instance with its physical devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DispatchKey(pub usize);

impl DispatchKey {
    /// # Safety
    /// `handle` is a live dispatchable handle.
    #[inline]
    pub unsafe fn of(handle: impl vk::Handle) -> Self {
        // SAFETY: the loader requires this word at the start of every dispatchable object.
        Self(unsafe { *(handle.as_raw() as *const usize) })
    }
}

/// `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Negotiation {
    pub s_type: u32,
    pub p_next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`: the way to the next layer down.
#[repr(C)]
pub struct Link<Second> {
    next: *const Self,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub second: Second,
}

/// Its `second` is the next `GetPhysicalDeviceProcAddr`.
pub type InstanceLink = Link<Option<vk::PFN_vkGetInstanceProcAddr>>;
/// Its `second` is the next `vkGetDeviceProcAddr`.
pub type DeviceLink = Link<vk::PFN_vkGetDeviceProcAddr>;
/// Gives a queue or command buffer that a layer made for itself the device's [`DispatchKey`].
pub type SetDeviceLoaderData = unsafe extern "system" fn(vk::Device, *mut c_void) -> vk::Result;

/// `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderNode {
    s_type: vk::StructureType,
    p_next: *mut LoaderNode,
    function: u32,
    value: *const c_void,
}

const LINK_INFO: u32 = 0;
const DATA_CALLBACK: u32 = 1;

unsafe fn find<'a>(chain: *const c_void, s_type: vk::StructureType, function: u32) -> Option<&'a mut LoaderNode> {
    let mut node = chain.cast::<LoaderNode>().cast_mut();
    // SAFETY: every node starts with sType and pNext; the rest is read only in the loader's own, writable nodes.
    unsafe {
        while !node.is_null() && ((*node).s_type != s_type || (*node).function != function) {
            node = (*node).p_next;
        }
        node.as_mut()
    }
}

unsafe fn advance<'a, Second>(chain: *const c_void, s_type: vk::StructureType) -> Option<&'a Link<Second>> {
    // SAFETY: a link-info node of this type points to a link of this type.
    unsafe {
        let node = find(chain, s_type, LINK_INFO)?;
        let link = node.value.cast::<Link<Second>>().as_ref()?;
        node.value = link.next.cast();
        Some(link)
    }
}

/// Takes this layer's link, and leaves the next layer's in its place.
///
/// # Safety
/// `info` is what the loader passed to this layer's `vkCreateInstance`.
pub unsafe fn take_instance_link<'a>(info: &vk::InstanceCreateInfo<'a>) -> Option<&'a InstanceLink> {
    // SAFETY: the caller vouches for the chain.
    unsafe { advance(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO) }
}

/// The same for a device.
///
/// # Safety
/// `info` is what the loader passed to this layer's `vkCreateDevice`.
pub unsafe fn take_device_link<'a>(info: &vk::DeviceCreateInfo<'a>) -> Option<&'a DeviceLink> {
    // SAFETY: the caller vouches for the chain.
    unsafe { advance(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO) }
}

/// # Safety
/// `info` is what the loader passed to this layer's `vkCreateDevice`.
pub unsafe fn device_loader_data(info: &vk::DeviceCreateInfo) -> Option<SetDeviceLoaderData> {
    // SAFETY: a data-callback node holds a function of this type, or null.
    unsafe {
        let node = find(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO, DATA_CALLBACK)?;
        std::mem::transmute::<*const c_void, Option<SetDeviceLoaderData>>(node.value)
    }
}
