//! Safe, read-only views of decoded calls.
//!
//! A [`View`] derefs to ash's struct, or to one of [`args`](crate::schema::args), for plain fields. Every other field
//! has a method, named as the field without its `p_` or `pp_`. A struct is *plain* if it holds no pointer and no text.
//!
//! | Field | Its method gives |
//! |---|---|
//! | A pointer to one | `Option<&U>` if `U` is plain, else `Option<View<U>>` |
//! | An array | `&[U]` if `U` is plain, else [`Views<U>`](Views). Null is empty. |
//! | A struct in place | `&U` if `U` is plain, else `View<U>` |
//! | Text | `Cow<str>`. Null is empty. |
//! | Untyped data | `&[u8]` |
//! | `pNext` | See [`View::next`]. |
//!
//! A struct that is newer than ash comes as an [`AnyView`].
//!
//! ```
//! use vklap_format::{codec::Decoded, schema::args};
//!
//! fn entry_points(call: &Decoded) -> Vec<String> {
//!     let pipelines = call.view::<args::CreateComputePipelines>().create_infos();
//!     pipelines.map(|pipeline| pipeline.stage().name().into_owned()).collect()
//! }
//! ```
//!
//! No count can be written through a view:
//!
//! ```compile_fail,E0594
//! # use vklap_format::{codec::Decoded, schema::args};
//! fn raise(call: &mut Decoded) {
//!     let mut view = call.view::<args::CreateComputePipelines>();
//!     view.create_info_count += 1;
//! }
//! ```
//!
//! No view can be made of a changed copy:
//!
//! ```compile_fail,E0624
//! # use vklap_format::{schema::args, view::View};
//! fn forge(copy: &args::CreateComputePipelines) -> View<'_, args::CreateComputePipelines> {
//!     unsafe { View::new(copy) }
//! }
//! ```
//!
//! No other type can pass for a command's arguments, though it may implement `Args`:
//!
//! ```compile_fail,E0277
//! # use vklap_format::{codec::Decoded, schema::Args};
//! fn view_as<Mine: Args>(call: &Decoded) {
//!     call.view::<Mine>();
//! }
//! ```
//!
//! ```compile_fail,E0277
//! # use vklap_format::{schema::StructId, view::Struct};
//! struct Mine([u64; 99]);
//!
//! impl Struct for Mine {
//!     const STRUCT: StructId = StructId::CmdDrawArgs;
//! }
//! ```
//!
//! And no view outlasts its memory:
//!
//! ```compile_fail,E0502
//! # use vklap_format::{codec::{Arena, Verbatim, decode}, schema::{Command, args}};
//! let mut arena = Arena::new();
//! let call = decode(Command::CmdDraw, &[0; 16], &arena, &mut Verbatim).unwrap();
//! let draw = call.view::<args::CmdDraw>();
//! arena.reset();
//! assert_eq!(draw.vertex_count, 0);
//! ```

mod observer;
mod structs;
#[cfg(test)]
mod tests;

pub use observer::Observer;
pub use structs::{AnyView, Struct, View, Views};
