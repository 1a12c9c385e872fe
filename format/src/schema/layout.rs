//! How structs lie in memory, and the steps that carry them to and from a file.

use super::{EnumId, HandleKind, StructId};
use ash::vk;

/// The type of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    /// An untyped byte, or no result.
    Void,
    Char,
    U8,
    U16,
    U32,
    I32,
    F32,
    Bool32,
    /// A queue family index.
    Family,
    U64,
    I64,
    F64,
    Usize,
    /// A `VkDeviceAddress`.
    Address,
    /// A pointer to text that ends with a zero.
    String,
    Enum(EnumId),
    Handle(HandleKind),
    Struct(StructId),
}

impl Ty {
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Void | Self::Char | Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Bool32 | Self::Family => 4,
            Self::Usize | Self::String => size_of::<usize>(),
            #[cfg(target_pointer_width = "32")]
            Self::Handle(kind) if kind.info().dispatchable => size_of::<usize>(),
            Self::U64 | Self::I64 | Self::F64 | Self::Address | Self::Handle(_) => 8,
            Self::Enum(id) => 4 << usize::from(id.info().is_wide),
            Self::Struct(id) => id.info().size.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Value,
    /// Elements in place.
    Array(u16),
    Pointer(Pointer),
    /// `pNext`.
    Chain,
    /// A host address or callback: never recorded, null when decoded.
    Omitted,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub offset: u16,
    pub element: Ty,
    /// Of one element.
    pub size: u16,
    /// Whether elements are the same in memory and in the file, and so are copied together.
    pub flat: bool,
    pub len: Len,
    /// The offset of the field that gives the distance between elements. Decoded elements are always adjacent.
    pub stride: Option<u16>,
    /// Whether the call writes there.
    pub out: bool,
}

/// Where the number of elements behind a pointer is found.
#[derive(Clone, Copy, Debug)]
pub enum Len {
    Fixed(u16),
    /// In a field of 4 or 8 bytes, divided and rounded up.
    Field {
        offset: u16,
        wide: bool,
        divisor: u8,
    },
    /// In what an earlier field points to.
    Behind {
        pointer: u16,
        offset: u16,
        wide: bool,
    },
}

impl Len {
    /// # Safety
    /// `owner` is the struct that this length belongs to, and its earlier pointers are valid or null.
    #[inline(always)]
    pub unsafe fn read(self, owner: *const u8) -> usize {
        // SAFETY: the offsets are those of fields of these widths.
        unsafe {
            let count = |at: *const u8, wide| if wide { *at.cast::<usize>() } else { *at.cast::<u32>() as usize };
            match self {
                Self::Fixed(len) => len.into(),
                Self::Field { offset, wide, divisor: 1 } => count(owner.add(offset.into()), wide),
                Self::Field { offset, wide, divisor } => count(owner.add(offset.into()), wide).div_ceil(divisor.into()),
                Self::Behind { pointer, offset, wide } => match *owner.add(pointer.into()).cast::<*const u8>() {
                    target if target.is_null() => 0,
                    target => count(target.add(offset.into()), wide),
                },
            }
        }
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub offset: u16,
    pub ty: Ty,
    pub shape: Shape,
}

/// One part of a struct's form in a file. All `Bytes` come first.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Adjacent plain fields.
    Bytes {
        offset: u16,
        len: u16,
    },
    /// The same, where the last is a `size_t` or a dispatchable handle. Zeros make it 64 bits wide.
    #[cfg(target_pointer_width = "32")]
    Widened {
        offset: u16,
        len: u16,
    },
    /// A `char` array, up to its first zero.
    Text {
        offset: u16,
        capacity: u16,
    },
    String {
        offset: u16,
    },
    /// Structs in place that are more than plain fields.
    Nested {
        offset: u16,
        id: StructId,
        count: u16,
    },
    Pointer(Pointer),
    Chain,
}

/// A handle, enum or queue family among a struct's plain fields.
#[derive(Debug)]
pub struct Mark {
    pub offset: u16,
    pub ty: Ty,
}

#[derive(Debug)]
pub struct StructInfo {
    pub name: &'static str,
    pub size: u16,
    pub stype: Option<vk::StructureType>,
    pub is_union: bool,
    /// Whether it needs [`EncodeHooks::prepare`](crate::codec::EncodeHooks::prepare) before it is safe to walk.
    pub conditional: bool,
    pub providers: &'static [&'static str],
    /// The structs in whose chains it may be.
    pub extends: &'static [StructId],
    pub fields: &'static [Field],
    pub steps: &'static [Step],
    pub marks: &'static [Mark],
    /// The least that it takes in a file.
    pub least_bytes: u16,
}

impl StructInfo {
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}
