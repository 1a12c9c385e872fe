//! Seeing all of a call without knowing its command.

use super::structs::AnyView;
use crate::schema::{EnumId, HandleKind};

/// Is shown what goes into a call, by [`decode_observed`](crate::codec::decode_observed). Outputs are not shown, but
/// they can be reached from the structs that point to them.
pub trait Observer {
    /// Not called for null.
    #[inline(always)]
    fn handle(&mut self, _kind: HandleKind, _handle: u64) {}

    /// A value of an enum, or a set of flags.
    #[inline(always)]
    fn enumerant(&mut self, _id: EnumId, _value: i64) {}

    /// A struct, after its own handles and enumerants and all that it points to. The arguments come last. Plain structs
    /// inside others, like `VkExtent3D`, are not shown. A chain's node is shown without the nodes that follow it.
    #[inline(always)]
    fn structure(&mut self, _view: AnyView<'_>) {}
}
