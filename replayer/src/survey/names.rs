//! The program's names for the objects that a message may mention.

use super::context::{Context, Key};
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{HandleKind, StructId},
    view::AnyView,
};

#[derive(Default)]
pub struct Names {
    /// Like `pipeline "marks"`, by call and element.
    pub given: FxHashMap<(u64, u32), String>,
    /// What the calls that first need something created: its call, element and kind.
    cited: FxHashMap<Key, (u64, u32, HandleKind)>,
}

/// `VkImageView` as `image view`.
fn in_words(kind: HandleKind) -> String {
    let letters = kind.info().name[2..].trim_end_matches("EXT").trim_end_matches("KHR").chars();
    let spaced: String = letters.flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    spaced.trim().to_lowercase()
}

impl Names {
    pub fn created(&mut self, context: &Context, kind: HandleKind, handles: &[u64]) {
        for (element, &handle) in (0..).zip(handles) {
            match context.is_cited {
                true => self.cited.insert((context.device, handle), (context.place.call, element, kind)),
                false => self.cited.remove(&(context.device, handle)),
            };
        }
    }

    fn give(&mut self, object: Key, name: &str) {
        if let Some(&(call, element, kind)) = self.cited.get(&object) {
            self.given.insert((call, element), format!("{} {name:?}", in_words(kind)));
        }
    }

    #[inline]
    pub fn see(&mut self, context: &Context, any: AnyView) {
        match any.id() {
            StructId::DebugUtilsObjectNameInfoEXT => {
                let info = any.view::<vk::DebugUtilsObjectNameInfoEXT>();
                self.give((context.device, info.object_handle), &info.object_name());
            }
            StructId::DebugMarkerObjectNameInfoEXT => {
                let info = any.view::<vk::DebugMarkerObjectNameInfoEXT>();
                self.give((context.device, info.object), &info.object_name());
            }
            _ => {}
        }
    }
}
