//! Features by name. `timelineSemaphore` is one feature, whether it is in its own struct or in Vulkan 1.2's.

use std::fmt;
use vklap_format::schema::{Field, StructId, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub &'static str);

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Feature {
    /// Two NVIDIA structs use the names of later, different features.
    pub fn of(owner: &str, member: &'static str) -> Self {
        Self(match (owner.ends_with("NV"), member) {
            (true, "meshShader") => "meshShaderNV",
            (true, "taskShader") => "taskShaderNV",
            (true, "cooperativeMatrix") => "cooperativeMatrixNV",
            (true, "cooperativeMatrixRobustBufferAccess") => "cooperativeMatrixRobustBufferAccessNV",
            _ => member,
        })
    }

    pub fn is_holder(id: StructId) -> bool {
        id == StructId::PhysicalDeviceFeatures || id.info().extends.contains(&StructId::PhysicalDeviceFeatures2)
    }

    /// The features in a struct, and their fields.
    pub fn members(holder: StructId) -> impl Iterator<Item = (Self, &'static Field)> {
        let info = holder.info();
        info.fields.iter().filter(|field| field.ty == Ty::Bool32).map(|field| (Self::of(info.name, field.name), field))
    }

    /// # Safety
    /// `at` is a `holder` for as long as the iterator is used.
    pub unsafe fn set_in(holder: StructId, at: *const u8) -> impl Iterator<Item = Self> {
        // SAFETY: the field is a boolean of that struct.
        let is_set = move |field: &Field| unsafe { *at.add(field.offset.into()).cast::<u32>() != 0 };
        Self::members(holder).filter(move |(_, field)| is_set(field)).map(|(feature, _)| feature)
    }
}
