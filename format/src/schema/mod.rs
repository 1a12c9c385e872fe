//! The Vulkan API as tables, built from `schema/vulkan.schema`.
//!
//! A command's parameters are described as one more struct, so everything that walks structs walks calls too.
//! *Providers* are the core versions (`VK_VERSION_1_2`) and extensions of which any one offers an item.

mod command;
#[doc(hidden)]
pub mod depends;
mod layout;
mod registry;
pub(crate) mod replacements;
#[doc(hidden)]
pub mod role;
#[cfg(not(released))]
#[doc(hidden)]
pub mod rules;

pub use command::*;
pub use generated::*;
pub use layout::*;
pub use registry::*;

#[allow(clippy::all, non_camel_case_types)]
mod generated {
    use super::{command::*, layout::*, registry::*, role};
    use ash::vk;
    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}

/// Each command's arguments as a C struct: `args::CmdDraw` for `vkCmdDraw`.
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod args {
    use super::*;
    use ash::vk;
    use std::{
        ffi::{c_char, c_void},
        mem::transmute,
    };
    include!(concat!(env!("OUT_DIR"), "/args.rs"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk;
    use std::mem::offset_of;

    #[test]
    #[allow(deprecated)]
    fn layouts_are_those_of_ash() {
        let ash: &[(StructId, usize, &[usize])] = include!(concat!(env!("OUT_DIR"), "/ash_layouts.rs"));
        assert!(ash.len() > 600, "only {} structs were matched with ash's", ash.len());
        for &(id, size, offsets) in ash {
            let ours: Vec<_> = id.info().fields.iter().map(|field| usize::from(field.offset)).collect();
            assert_eq!((usize::from(id.info().size), &*ours), (size, offsets), "{id:?}");
        }
    }

    #[test]
    fn each_core_version_has_all_its_commands() {
        let count = |version| SPELLINGS.iter().filter(|spelling| spelling.providers.contains(&version)).count();
        let versions = ["VK_VERSION_1_0", "VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3", "VK_VERSION_1_4"];
        assert_eq!(versions.map(count), [137, 28, 13, 37, 19]);
    }

    #[test]
    fn work_is_timed_and_bookkeeping_is_not() {
        use Command::*;
        let work =
            [CmdDraw, CmdDispatchIndirect, CmdCopyImage2, CmdFillBuffer, CmdClearAttachments, CmdDrawMeshTasksEXT];
        assert!(work.iter().all(|command| command.info().timed));
        assert!([CmdBeginRenderPass, CmdWriteTimestamp, CmdBindPipeline].iter().all(|command| !command.info().timed));
    }
}
