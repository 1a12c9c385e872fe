//! A device that can be asked questions.

use super::{
    description::Gpu,
    instance::{Instance, Unavailable},
};
use ash::vk;
use std::{borrow::Cow, ops::Deref};
use vklap_format::schema::EnumId;

/// A physical device with its instance. It reads as its [`Gpu`].
///
/// ```
/// # use vklap_replayer::gpu::{Abilities, Instance, PhysicalDevice};
/// let instance = Instance::new(false)?;
/// let device = PhysicalDevice::choose(&instance, None)?;
/// assert!(Abilities::of(&device, |_| true).feature_names().contains("robustBufferAccess"));
/// # Ok::<_, vklap_replayer::gpu::Unavailable>(())
/// ```
///
/// It cannot outlive its instance:
///
/// ```compile_fail,E0505
/// # use vklap_replayer::gpu::{Abilities, Instance, PhysicalDevice};
/// let instance = Instance::new(false)?;
/// let device = PhysicalDevice::choose(&instance, None)?;
/// drop(instance);
/// Abilities::of(&device, |_| true);
/// # Ok::<_, vklap_replayer::gpu::Unavailable>(())
/// ```
///
/// And it cannot be changed:
///
/// ```compile_fail,E0594
/// # use vklap_replayer::gpu::{Instance, PhysicalDevice};
/// let instance = Instance::new(false)?;
/// let mut device = PhysicalDevice::choose(&instance, None)?;
/// device.handle = Default::default();
/// # Ok::<_, vklap_replayer::gpu::Unavailable>(())
/// ```
#[derive(Clone)]
pub struct PhysicalDevice<'a> {
    instance: &'a Instance,
    gpu: Cow<'a, Gpu>,
}

impl Deref for PhysicalDevice<'_> {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl<'a> PhysicalDevice<'a> {
    /// In the loader's order.
    pub fn all(instance: &'a Instance) -> Vec<Self> {
        instance.gpus().into_iter().map(|gpu| Self { instance, gpu: Cow::Owned(gpu) }).collect()
    }

    /// The one that [`Instance::choose`] describes.
    pub fn choose(instance: &'a Instance, wanted: Option<&str>) -> Result<Self, Unavailable> {
        Ok(Self { instance, gpu: Cow::Owned(instance.choose(wanted)?) })
    }

    /// For a struct that owns both.
    ///
    /// # Safety
    /// `gpu` is just as `instance` gave it.
    pub(crate) unsafe fn from_parts(instance: &'a Instance, gpu: &'a Gpu) -> Self {
        Self { instance, gpu: Cow::Borrowed(gpu) }
    }

    pub fn instance(&self) -> &'a Instance {
        self.instance
    }

    /// Its description, which borrows nothing.
    pub fn into_gpu(self) -> Gpu {
        self.gpu.into_owned()
    }

    /// Whether a value or a single flag comes with something that the device offers. A driver may be passed no other.
    fn knows(&self, id: EnumId, value: i64) -> bool {
        let providers = id.info().find(value).map(|known| known.providers);
        providers.is_some_and(|providers| providers.is_empty() || providers.iter().any(|name| self.offers(name)))
    }

    fn known_flags(&self, id: EnumId, flags: u32) -> u32 {
        (0..u32::BITS).map(|bit| 1 << bit).filter(|&flag| flags & flag != 0 && self.knows(id, flag.into())).sum()
    }

    /// A format that the device does not know has no features.
    pub(crate) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        if !self.knows(EnumId::Format, format.as_raw().into()) {
            return vk::FormatProperties::default();
        }
        // SAFETY: the handle is the instance's, and the device knows the format.
        unsafe { self.instance.raw().get_physical_device_format_properties(self.handle, format) }
    }

    /// The extent of a tile in these aspects. None if no such image can be partly resident.
    pub(crate) fn tile(
        &self,
        (format, ty, samples): (vk::Format, vk::ImageType, vk::SampleCountFlags),
        usage: vk::ImageUsageFlags,
        aspects: vk::ImageAspectFlags,
    ) -> Option<vk::Extent3D> {
        let tiling = vk::ImageTiling::OPTIMAL;
        let allowed = self.image_format_properties(format, ty, tiling, usage, Default::default())?.sample_counts;
        (allowed.contains(samples) && samples.as_raw().is_power_of_two()).then_some(())?;
        let usage = vk::ImageUsageFlags::from_raw(self.known_flags(EnumId::ImageUsageFlagBits, usage.as_raw()));
        // SAFETY: the handle is the instance's, and the device makes such images.
        let all = unsafe {
            self.instance.raw().get_physical_device_sparse_image_format_properties(
                self.handle,
                format,
                ty,
                samples,
                usage,
                tiling,
            )
        };
        all.into_iter().find(|own| own.aspect_mask.intersects(aspects)).map(|own| own.image_granularity)
    }

    /// None if the device makes no such image. Flags and usages that it does not know are left out of the question.
    pub(crate) fn image_format_properties(
        &self,
        format: vk::Format,
        ty: vk::ImageType,
        tiling: vk::ImageTiling,
        usage: vk::ImageUsageFlags,
        flags: vk::ImageCreateFlags,
    ) -> Option<vk::ImageFormatProperties> {
        let usage = vk::ImageUsageFlags::from_raw(self.known_flags(EnumId::ImageUsageFlagBits, usage.as_raw()));
        let flags = vk::ImageCreateFlags::from_raw(self.known_flags(EnumId::ImageCreateFlagBits, flags.as_raw()));
        let is_valid = self.knows(EnumId::Format, format.as_raw().into())
            && self.knows(EnumId::ImageType, ty.as_raw().into())
            // VUID-vkGetPhysicalDeviceImageFormatProperties-tiling-02248
            && matches!(tiling, vk::ImageTiling::OPTIMAL | vk::ImageTiling::LINEAR)
            && !usage.is_empty();
        if !is_valid {
            return None;
        }
        // SAFETY: the handle is the instance's, and the device knows every value.
        unsafe {
            self.instance
                .raw()
                .get_physical_device_image_format_properties(self.handle, format, ty, tiling, usage, flags)
                .ok()
        }
    }
}
