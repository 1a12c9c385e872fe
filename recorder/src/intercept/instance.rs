//! The layer's state for an instance.

use crate::{
    driver::{Call, InstanceDriver, Registry},
    os::pages::CAN_SHARE,
    output::{Session, Settings, Tracking},
    panics,
};
use ash::vk::{self, Handle};
use std::{
    env,
    ffi::{CStr, c_char},
    sync::Arc,
};
use vklap_format::{
    codec::pointers::{self, slice},
    layer::{self, DispatchKey},
    schema::{Args, Output, Returned, args::*},
};

static INSTANCES: Registry<Box<Instance>, 16> = Registry::new();

/// What a Vulkan 1.0 instance needs before its devices can import memory. The loader provides both.
const FOR_IMPORT: [&CStr; 2] =
    [vk::KHR_GET_PHYSICAL_DEVICE_PROPERTIES2_NAME, vk::KHR_EXTERNAL_MEMORY_CAPABILITIES_NAME];

pub struct Instance {
    pub session: &'static Session,
    pub driver: Arc<InstanceDriver>,
    pub may_import: bool,
}

/// `names` and those of `more` that are not among them.
///
/// # Safety
/// `names` are C strings.
pub unsafe fn with_added(names: &[*const c_char], more: &[&CStr]) -> Vec<*const c_char> {
    // SAFETY: as for this function.
    let is_new = |more: &&&CStr| names.iter().all(|&name| unsafe { CStr::from_ptr(name) } != **more);
    names.iter().copied().chain(more.iter().filter(is_new).map(|more| more.as_ptr())).collect()
}

/// A validation layer below would report the recorder's imports as the program's mistakes.
unsafe fn is_validated(info: &vk::InstanceCreateInfo) -> bool {
    // SAFETY: the caller vouches for `info`.
    let asked = unsafe {
        slice(info.pp_enabled_layer_names, info.enabled_layer_count).iter().map(|&name| pointers::text(name))
    };
    let set = ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"].into_iter().filter_map(|name| env::var(name).ok());
    asked.map(String::from).chain(set).any(|layers| layers.contains("validation"))
}

impl Instance {
    /// # Safety
    /// `handle` is null, or an instance or physical device that outlives the result.
    pub unsafe fn of<'a>(handle: impl Handle + Copy) -> Option<&'a Self> {
        // SAFETY: as for this function.
        unsafe { (*INSTANCES.find((!handle.is_null()).then(|| DispatchKey::of(handle))?.0)?).as_deref() }
    }

    /// Does the program's `vkCreateInstance`.
    ///
    /// # Safety
    /// `call` is the loader's.
    pub unsafe fn create(call: &CreateInstance) -> Returned {
        let failed = vk::Result::ERROR_INITIALIZATION_FAILED.erase();
        // SAFETY: the call is valid, and what is substituted lives through it.
        unsafe {
            let mut info = *call.p_create_info;
            let Some(link) = layer::take_instance_link(&info) else { return failed };
            let create = (link.get_instance_proc_addr)(vk::Instance::null(), c"vkCreateInstance".as_ptr());
            let Some(create) = create else { return failed };

            let api_version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
            let decided = panics::catch(|| Settings::read().tracking == Some(Tracking::Import) || !is_validated(&info));
            let may_import = CAN_SHARE && decided.unwrap_or(false);
            let more = if may_import && api_version < vk::API_VERSION_1_1 { &FOR_IMPORT[..] } else { &[] };
            let extensions = with_added(slice(info.pp_enabled_extension_names, info.enabled_extension_count), more);
            (info.pp_enabled_extension_names, info.enabled_extension_count) =
                (extensions.as_ptr(), extensions.len() as u32);
            let result = CreateInstance { p_create_info: &mut info, ..*call }.call(create);
            if result == vk::Result::SUCCESS {
                let handle = *call.p_instance;
                let driver = Arc::new(InstanceDriver::load(handle, link, api_version));
                let instance = Self { session: Session::get(), driver, may_import };
                if decided.is_none() {
                    instance.session.fail_after_panic();
                }
                INSTANCES.insert(DispatchKey::of(handle).0, Box::new(instance));
            }
            result.erase()
        }
    }

    /// Takes the state out of reach, if the call destroys the instance.
    pub fn forget(call: &Call) -> Option<Box<Self>> {
        // SAFETY: the program is done with the instance. Its key is free for reuse as soon as the call goes down.
        unsafe { INSTANCES.remove(DispatchKey::of(call.get::<DestroyInstance>()?.instance).0) }
    }
}
