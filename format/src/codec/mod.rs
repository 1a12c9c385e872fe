//! Calls to bytes and back, driven by the schema's steps.
//!
//! A struct is written as its plain fields without padding, then what it points to. A pointer is a byte, 0 or 1,
//! and then its elements, whose number follows from the fields. A chain is `1, sType, struct` for each node, then 0.

mod decode;
mod decoded;
mod encode;
mod hooks;
pub mod pointers;
mod print;
mod short;
#[cfg(test)]
mod tests;

pub use crate::schema::replacements::{DescriptorInfo, Geometry, HostData, TemplateData};
pub use bumpalo::Bump as Arena;
pub use decode::{decode, decode_and_call, decode_observed};
pub use decoded::Decoded;
pub(crate) use encode::append;
pub use encode::{Outputs, encode};
pub use hooks::{DecodeHooks, EncodeHooks, Keep, Verbatim};
pub use print::{print_args, print_returned};
pub(crate) use short::{encode_short, short_room};
