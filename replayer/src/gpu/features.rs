//! Features by name. `timelineSemaphore` is one feature, whether it is in its own struct or in Vulkan 1.2's.

use std::{ffi::c_void, fmt};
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
    /// `at` is a `holder`.
    pub unsafe fn set_in(holder: StructId, at: *const u8) -> impl Iterator<Item = Self> {
        // SAFETY: the field is a boolean of that struct.
        let is_set = move |field: &Field| unsafe { *at.add(field.offset.into()).cast::<u32>() != 0 };
        Self::members(holder).filter(move |(_, field)| is_set(field)).map(|(feature, _)| feature)
    }
}

/// Zeroed structs that are known only from the schema, linked into a `pNext` chain.
#[derive(Default)]
pub struct StructChain(Vec<(StructId, Vec<u64>)>);

impl StructChain {
    /// The struct of this kind, which is added if it is not there yet.
    pub fn entry(&mut self, id: StructId) -> *mut u8 {
        let index = self.0.iter().position(|node| node.0 == id).unwrap_or_else(|| {
            let mut words = vec![0; usize::from(id.info().size).div_ceil(8)];
            words[0] = id.info().stype.expect("chained structs have a type").as_raw() as u64;
            words[1] = self.head() as u64;
            self.0.push((id, words));
            self.0.len() - 1
        });
        self.0[index].1.as_mut_ptr().cast()
    }

    pub fn head(&mut self) -> *mut c_void {
        self.0.last_mut().map_or(std::ptr::null_mut(), |node| node.1.as_mut_ptr().cast())
    }

    pub fn nodes(&self) -> impl Iterator<Item = (StructId, *const u8)> {
        self.0.iter().map(|(id, words)| (*id, words.as_ptr().cast()))
    }
}
