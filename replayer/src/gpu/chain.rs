//! `pNext` chains that are built from the schema.

use std::ffi::c_void;
use vklap_format::schema::StructId;
use vklap_format_released::schema as released;

/// Zeroed structs that are known only from the schema, linked into a `pNext` chain.
#[derive(Default)]
pub struct StructChain(Vec<(StructId, Vec<u64>)>);

impl StructChain {
    /// The struct of this kind, which is added if it is not there yet.
    ///
    /// # Panics
    /// If it has no `sType`.
    pub(crate) fn node(&mut self, id: StructId) -> *mut u8 {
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

    pub(crate) fn structs(&self) -> impl Iterator<Item = (StructId, *const u8)> {
        self.0.iter().map(|(id, words)| (*id, words.as_ptr().cast()))
    }
}

/// With the released schema's types.
impl StructChain {
    /// The struct of this kind, which is added if it is not there yet.
    ///
    /// # Panics
    /// If it has no `sType`.
    pub fn entry(&mut self, id: released::StructId) -> *mut u8 {
        self.node(id.into())
    }

    pub fn nodes(&self) -> impl Iterator<Item = (released::StructId, *const u8)> {
        self.structs().filter_map(|(id, at)| Some((released::StructId::of_current(id)?, at)))
    }
}
