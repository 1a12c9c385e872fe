//! Features by name. `timelineSemaphore` is one feature, whether it is in its own struct or in Vulkan 1.2's.

use std::fmt;
use vklap_format::schema::{Field, StructId, Ty, rules};
use vklap_format_released::schema as released;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub &'static str);

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Feature {
    /// The structs that gather the features of a whole core version after 1.0.
    pub(crate) const CORE_HOLDERS: [StructId; 4] = [
        StructId::PhysicalDeviceVulkan11Features,
        StructId::PhysicalDeviceVulkan12Features,
        StructId::PhysicalDeviceVulkan13Features,
        StructId::PhysicalDeviceVulkan14Features,
    ];

    /// A member of the struct named `owner`. Two NVIDIA structs use the names of later, different features.
    pub fn of(owner: &str, member: &'static str) -> Self {
        Self(rules::feature_name(owner, member))
    }

    pub(crate) fn are_in(id: StructId) -> bool {
        id == StructId::PhysicalDeviceFeatures || id.info().extends.contains(&StructId::PhysicalDeviceFeatures2)
    }

    /// The features in a struct, and their fields.
    pub(crate) fn fields(holder: StructId) -> impl Iterator<Item = (Self, &'static Field)> {
        let info = holder.info();
        info.fields.iter().filter(|field| field.ty == Ty::Bool32).map(|field| (Self::of(info.name, field.name), field))
    }

    /// # Safety
    /// `at` is a `holder` for as long as the iterator is used.
    pub(crate) unsafe fn on_in(holder: StructId, at: *const u8) -> impl Iterator<Item = Self> {
        // SAFETY: the field is a boolean of that struct.
        let is_set = move |field: &Field| unsafe { *at.add(field.offset.into()).cast::<u32>() != 0 };
        Self::fields(holder).filter(move |(_, field)| is_set(field)).map(|(feature, _)| feature)
    }
}

/// With the released schema's types.
impl Feature {
    pub fn is_holder(id: released::StructId) -> bool {
        Self::are_in(id.into())
    }

    /// The features in a struct, and their fields.
    pub fn members(holder: released::StructId) -> impl Iterator<Item = (Self, &'static released::Field)> {
        Self::fields(holder.into())
            .filter_map(move |(feature, field)| Some((feature, holder.info().field(field.name)?)))
    }

    /// # Safety
    /// `at` is a `holder` for as long as the iterator is used.
    pub unsafe fn set_in(holder: released::StructId, at: *const u8) -> impl Iterator<Item = Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::on_in(holder.into(), at) }
    }
}
