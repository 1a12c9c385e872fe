//! The commands that create buffers, images and shaders, bind them, and open them to shaders.

use super::{
    allocator::Allocator,
    effects::Span,
    import::HANDLE_TYPE,
    occupants::Layout,
    roads::{Made, Roads},
    sparse,
    tracker::{Described, Tracker},
};
use crate::{
    driver::{
        Call, Driver,
        texels::{self, ImageShape},
    },
    output::Session,
    panics::lock,
};
use ash::vk::{self, Handle};
use std::sync::{Mutex, atomic::Ordering::Relaxed};
use vklap_format::{
    codec::pointers::{self, slice},
    schema::{Command, Returned, args::*},
    trace::{Footprint, Note, Record, Resource, SubresourceLayout},
};

pub fn before(allocator: &Allocator, tracker: &Mutex<Tracker>, call: &Call) {
    if let Some(call) = call.get::<DestroyBuffer>() {
        lock(tracker).remove_resource(Resource::Buffer(call.buffer.as_raw()));
    } else if let Some(call) = call.get::<DestroyImage>() {
        lock(&allocator.unmarked).remove(call.image);
        lock(tracker).remove_resource(Resource::Image(call.image.as_raw()));
    } else if matches!(
        call.command(),
        Command::DestroyShaderModule | Command::DestroyPipeline | Command::DestroyShaderEXT
    ) {
        lock(tracker).shaders.before(call);
    }
}

/// Runs the call, if imported or moved memory makes a difference to it.
pub fn substitute(allocator: &Allocator, call: &Call) -> Option<Returned> {
    let importer = allocator.importer.as_ref();
    // SAFETY: the call is valid, and each substituted struct lives through it.
    unsafe {
        let needs = match call.command() {
            Command::CreateBuffer => {
                let args = *call.args::<CreateBuffer>();
                let mut info =
                    Some(*args.p_create_info).filter(|info| importer.is_some_and(|it| it.marks_buffer(info)))?;
                let mark = vk::ExternalMemoryBufferCreateInfo {
                    p_next: info.p_next,
                    handle_types: HANDLE_TYPE,
                    ..Default::default()
                };
                info.p_next = (&raw const mark).cast();
                return Some(call.go_down_with(CreateBuffer { p_create_info: &mut info, ..args }));
            }
            Command::CreateImage => {
                let args = *call.args::<CreateImage>();
                let mut info =
                    Some(*args.p_create_info).filter(|info| importer.is_some_and(|it| it.marks_image(info)))?;
                let mark = vk::ExternalMemoryImageCreateInfo {
                    p_next: info.p_next,
                    handle_types: HANDLE_TYPE,
                    ..Default::default()
                };
                info.p_next = (&raw const mark).cast();
                return Some(call.go_down_with(CreateImage { p_create_info: &mut info, ..args }));
            }
            Command::GetImageMemoryRequirements => call.args::<GetImageMemoryRequirements>().p_memory_requirements,
            Command::GetImageMemoryRequirements2 => {
                &raw mut (*call.args::<GetImageMemoryRequirements2>().p_memory_requirements).memory_requirements
            }
            Command::GetDeviceImageMemoryRequirements => {
                &raw mut (*call.args::<GetDeviceImageMemoryRequirements>().p_memory_requirements).memory_requirements
            }
            Command::GetBufferMemoryRequirements => call.args::<GetBufferMemoryRequirements>().p_memory_requirements,
            Command::GetBufferMemoryRequirements2 => {
                &raw mut (*call.args::<GetBufferMemoryRequirements2>().p_memory_requirements).memory_requirements
            }
            Command::GetDeviceBufferMemoryRequirements => {
                &raw mut (*call.args::<GetDeviceBufferMemoryRequirements>().p_memory_requirements).memory_requirements
            }
            _ => return None,
        };
        let returned = call.go_down();
        (*needs).memory_type_bits = allocator.placement.offered((*needs).memory_type_bits);
        Some(returned)
    }
}

pub fn after(session: &Session, allocator: &Allocator, tracker: &Mutex<Tracker>, call: &Call, returned: Returned) {
    let driver = &*allocator.driver;
    let (buffer, image) =
        (|it: vk::Buffer| Resource::Buffer(it.as_raw()), |it: vk::Image| Resource::Image(it.as_raw()));
    let tracker = || lock(tracker);
    let made = Made::by(call);
    if !made.is_empty() {
        tracker().shaders.add(made);
    }
    // SAFETY: the call is valid, and has succeeded.
    unsafe {
        if let Some(call) = call.get::<CreateBuffer>() {
            let described = describe_buffer(&*call.p_create_info);
            allocator.has_sparse.fetch_or(described.is_sparse, Relaxed);
            tracker().add_resource(buffer(*call.p_buffer), described);
        } else if let Some(call) = call.get::<CreateImage>() {
            let footprint = footprint(driver, *call.p_image, &*call.p_create_info);
            let described = describe_image(&*call.p_create_info, footprint.size);
            if described.is_sparse {
                allocator.has_sparse.store(true, Relaxed);
            } else if allocator.importer.as_ref().is_some_and(|importer| !importer.marks_image(&*call.p_create_info)) {
                lock(&allocator.unmarked).add(*call.p_image, described.layout, described.size);
            }
            tracker().add_resource(image(*call.p_image), described);
            session.write(&Record::Note(Note::Footprint(footprint)));
            if (*call.p_create_info).flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY) {
                sparse::note_tiles(session, driver, *call.p_image);
            }
        } else if let Some(call) = call.get::<CreateAccelerationStructureKHR>() {
            let vk::AccelerationStructureCreateInfoKHR { buffer, offset, size, .. } = *call.p_create_info;
            tracker().add_volatile(Span { buffer, offset, size });
        } else if let Some(call) = call.get::<BindBufferMemory>() {
            tracker().bind(buffer(call.buffer), call.memory, call.memory_offset, None);
        } else if let Some(call) = call.get::<BindImageMemory>() {
            lock(&allocator.unmarked).remove(call.image);
            tracker().bind(image(call.image), call.memory, call.memory_offset, None);
        } else if let Some(call) = call.get::<BindBufferMemory2>() {
            for bind in slice(call.p_bind_infos, call.bind_info_count) {
                tracker().bind(buffer(bind.buffer), bind.memory, bind.memory_offset, None);
            }
        } else if let Some(call) = call.get::<BindImageMemory2>() {
            for bind in slice(call.p_bind_infos, call.bind_info_count) {
                lock(&allocator.unmarked).remove(bind.image);
                tracker().bind(image(bind.image), bind.memory, bind.memory_offset, plane_size(driver, bind));
            }
        } else if let Some(call) = call.get::<GetBufferDeviceAddress>() {
            tracker().add_address((*call.p_info).buffer, returned.0);
        } else if let Some(call) = call.get::<CreateBufferView>() {
            let (view, mut tracker) = (&*call.p_create_info, tracker());
            if tracker.described(buffer(view.buffer)).is_some_and(|buffer| buffer.has_storage_texels) {
                tracker.shade(Span { buffer: view.buffer, offset: view.offset, size: view.range }, Roads::BINDINGS);
            }
        }
    }
}

unsafe fn describe_buffer(info: &vk::BufferCreateInfo) -> Described {
    // SAFETY: the caller vouches for the chain.
    let wide = unsafe { pointers::find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) };
    let usage = wide.map_or(info.usage, |wide| vk::BufferUsageFlags::from_raw(wide.usage.as_raw() as u32));
    let has_storage_texels = usage.contains(vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER);
    Described {
        size: info.size,
        layout: Layout::Linear,
        is_always_shaded: false,
        shape: None,
        has_storage_texels,
        is_readable: true,
        is_sparse: info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING),
    }
}

fn describe_image(info: &vk::ImageCreateInfo, size: u64) -> Described {
    use vk::ImageUsageFlags as U;
    let is_linear = info.tiling == vk::ImageTiling::LINEAR;
    let is_read_only = (U::TRANSFER_SRC | U::SAMPLED | U::INPUT_ATTACHMENT).contains(info.usage);
    Described {
        size,
        layout: if is_linear { Layout::Linear } else { Layout::Opaque },
        is_always_shaded: is_linear && !is_read_only,
        shape: Some(ImageShape { format: info.format, layers: info.array_layers }),
        has_storage_texels: false,
        is_readable: info.usage.intersects(U::TRANSFER_SRC | U::SAMPLED | U::STORAGE | U::INPUT_ATTACHMENT),
        is_sparse: info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING),
    }
}

/// `image` was just created from `info`.
unsafe fn footprint(driver: &Driver, image: vk::Image, info: &vk::ImageCreateInfo) -> Footprint {
    let is_disjoint = info.flags.contains(vk::ImageCreateFlags::DISJOINT);
    // SAFETY: the image is not disjoint.
    let size = if is_disjoint { 0 } else { unsafe { driver.calls.get_image_memory_requirements(image) }.size };
    let mut subresources = Vec::new();
    for aspect_mask in texels::aspects(info.format).into_iter().filter(|_| info.tiling == vk::ImageTiling::LINEAR) {
        for (mip_level, array_layer) in
            (0..info.mip_levels).flat_map(|level| (0..info.array_layers).map(move |layer| (level, layer)))
        {
            let subresource = vk::ImageSubresource { aspect_mask, mip_level, array_layer };
            // SAFETY: the image is linear and has this subresource.
            let vk::SubresourceLayout { offset, row_pitch, depth_pitch, .. } =
                unsafe { driver.calls.get_image_subresource_layout(image, subresource) };
            let aspect = aspect_mask.as_raw();
            subresources.push(SubresourceLayout { aspect, mip_level, array_layer, offset, row_pitch, depth_pitch });
        }
    }
    Footprint { device: driver.calls.handle().as_raw(), image: image.as_raw(), size, subresources }
}

/// The size of the plane that `bind` is for, if it is for one.
unsafe fn plane_size(driver: &Driver, bind: &vk::BindImageMemoryInfo) -> Option<u64> {
    // SAFETY: the caller vouches for the chain, and a program that binds planes has the query.
    unsafe {
        let aspect = pointers::find::<vk::BindImagePlaneMemoryInfo>(bind.p_next)?.plane_aspect;
        let mut plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(aspect);
        let mut info = vk::ImageMemoryRequirementsInfo2::default().image(bind.image).push_next(&mut plane);
        let mut needs = vk::MemoryRequirements2::default();
        let (p_info, p_memory_requirements) = ((&raw mut info).cast(), &raw mut needs);
        driver.functions.call(GetImageMemoryRequirements2 {
            device: driver.calls.handle(),
            p_info,
            p_memory_requirements,
        })?;
        Some(needs.memory_requirements.size)
    }
}
