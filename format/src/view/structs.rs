//! Views of one struct, by its Rust type or by its id.
//!
//! Every view is of a struct that is [whole](crate::codec::Decoded), and that nothing changes while the view lasts.

use crate::schema::{Field, Len, Shape, StructId, Ty};
use ash::vk;
use std::{
    borrow::Cow,
    ffi::{CStr, c_char},
    iter,
    marker::PhantomData,
    ops::Deref,
    ptr::{self, NonNull},
    slice,
};

mod sealed {
    pub trait Sealed {}
}

/// The Rust type of one of the schema's structs. No other type can implement it.
pub trait Struct: sealed::Sealed {
    const STRUCT: StructId;
}

/// A decoded `T`, and all that it points to. See the [module](super) for its methods.
pub struct View<'a, T>(&'a T);

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> Deref for View<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<'a, T: Struct> View<'a, T> {
    /// # Safety
    /// `value` is whole, and nothing that it points to changes during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(value: &'a T) -> Self {
        Self(value)
    }

    /// The struct itself, for as long as the call is borrowed.
    #[inline(always)]
    pub fn get(self) -> &'a T {
        self.0
    }

    #[inline(always)]
    pub fn erase(self) -> AnyView<'a> {
        AnyView { id: T::STRUCT, at: ptr::from_ref(self.0).cast(), borrow: PhantomData }
    }

    /// The first `U` in its chain.
    #[inline]
    pub fn next<U: Struct + 'a>(self) -> Option<View<'a, U>> {
        self.erase().chain().find_map(AnyView::try_view)
    }

    /// # Safety
    /// A pointer is at `offset`, and `len` is its length.
    #[inline(always)]
    unsafe fn behind(self, offset: usize, len: Len) -> Elements<'a> {
        let base = self.erase().at;
        // SAFETY: the caller vouches for the field, and the struct is whole.
        unsafe {
            let first = *base.add(offset).cast::<*const u8>();
            match first.is_null() {
                true => Elements { first: NonNull::<u64>::dangling().as_ptr().cast(), count: 0, borrow: PhantomData },
                false => Elements { first, count: len.read(base), borrow: PhantomData },
            }
        }
    }

    /// # Safety
    /// `count` elements are at `offset`.
    #[inline(always)]
    unsafe fn within(self, offset: usize, count: usize) -> Elements<'a> {
        // SAFETY: the caller vouches for the field.
        Elements { first: unsafe { self.erase().at.add(offset) }, count, borrow: PhantomData }
    }
}

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, deprecated)]
mod generated {
    use super::{AnyView, Struct, View, Views, sealed::Sealed};
    use crate::schema::{Len, StructId, args, replacements};
    use ash::vk;
    use std::borrow::Cow;
    include!(concat!(env!("OUT_DIR"), "/views.rs"));
}

/// The elements of one field. Each method needs them to be of the type that it reads.
struct Elements<'a> {
    first: *const u8,
    count: usize,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Elements<'a> {
    #[inline(always)]
    unsafe fn slice<U>(self) -> &'a [U] {
        // SAFETY: `first` is never null, and the decoder aligns arrays for any element.
        unsafe { slice::from_raw_parts(self.first.cast(), self.count) }
    }

    #[inline(always)]
    unsafe fn views<U>(self) -> Views<'a, U> {
        // SAFETY: the caller vouches for the type.
        Views(unsafe { self.slice() }.iter())
    }

    unsafe fn any_views(self, id: StructId) -> impl ExactSizeIterator<Item = AnyView<'a>> + Clone {
        let (first, size) = (self.first, usize::from(id.info().size));
        // SAFETY: there are `count` of them, each whole.
        (0..self.count).map(move |index| unsafe { AnyView::new(id, first.add(index * size)) })
    }

    #[inline]
    unsafe fn texts(self) -> impl ExactSizeIterator<Item = Cow<'a, str>> + Clone {
        // SAFETY: each is null or ends with a zero.
        unsafe {
            let text = |&first: &*const c_char| match first.is_null() {
                true => Cow::Borrowed(""),
                false => CStr::from_ptr(first).to_string_lossy(),
            };
            self.slice().iter().map(text)
        }
    }

    unsafe fn characters(self) -> Cow<'a, str> {
        // SAFETY: the caller vouches for the type.
        let bytes: &[u8] = unsafe { self.slice() };
        String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
    }
}

/// The structs of an array.
pub struct Views<'a, T>(slice::Iter<'a, T>);

impl<'a, T> Views<'a, T> {
    /// Those that are left, for their plain fields.
    #[inline]
    pub fn as_slice(&self) -> &'a [T] {
        self.0.as_slice()
    }
}

impl<T> Clone for Views<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Views<'_, T> {
    fn default() -> Self {
        Self([].iter())
    }
}

impl<'a, T> Iterator for Views<'a, T> {
    type Item = View<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(View)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.0.nth(n).map(View)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> DoubleEndedIterator for Views<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back().map(View)
    }
}

impl<T> ExactSizeIterator for Views<'_, T> {}

/// A decoded struct whose type is known only at run time.
#[derive(Clone, Copy)]
pub struct AnyView<'a> {
    id: StructId,
    at: *const u8,
    borrow: PhantomData<&'a ()>,
}

impl<'a> AnyView<'a> {
    /// # Safety
    /// `at` is a whole `id`, and neither it nor what it points to changes during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(id: StructId, at: *const u8) -> Self {
        Self { id, at, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn id(self) -> StructId {
        self.id
    }

    #[inline(always)]
    pub fn try_view<T: Struct>(self) -> Option<View<'a, T>> {
        // SAFETY: `T` is the Rust type of this struct.
        (self.id == T::STRUCT).then(|| View(unsafe { &*self.at.cast() }))
    }

    /// # Panics
    /// If it is not a `T`.
    #[inline(always)]
    #[track_caller]
    pub fn view<T: Struct>(self) -> View<'a, T> {
        self.try_view().expect("a struct is viewed as its own type")
    }

    /// The nodes of its chain, if it has one.
    #[inline]
    pub fn chain(self) -> impl Iterator<Item = Self> {
        let head = self.id.info().stype.map(|_| self.at.cast::<vk::BaseInStructure>());
        // SAFETY: a struct with an sType starts like this one, and so does each node, which is what its sType says.
        unsafe {
            let nodes = iter::successors(head, |&node| Some((*node).p_next).filter(|next| !next.is_null()));
            nodes.skip(1).filter_map(|node| Some(Self::new(StructId::of((*node).s_type)?, node.cast())))
        }
    }

    /// Where an element of one of its own fields is, unless the field is a pointer.
    #[inline]
    fn element(self, field: &Field, index: usize) -> Option<*const u8> {
        // Anyone can make a `Field`, so only the schema's own are believed.
        self.id.info().fields.as_ptr_range().contains(&ptr::from_ref(field)).then_some(())?;
        let count = match field.shape {
            Shape::Value if field.ty != Ty::String => 1,
            Shape::Array(count) => count.into(),
            _ => 0,
        };
        (index < count).then(|| self.at.wrapping_add(usize::from(field.offset) + index * field.ty.size()))
    }

    /// The bits of a number, enum or handle, extended with zeros. `index` is 0 unless the field is an array in place.
    /// None for any other field, and for one that is not among `self.id().info().fields`.
    #[inline]
    pub fn bits(self, field: &Field, index: usize) -> Option<u64> {
        let at = self.element(field, index).filter(|_| !matches!(field.ty, Ty::Struct(_)))?;
        // SAFETY: a scalar of this size is there.
        Some(unsafe {
            match field.ty.size() {
                1 => (*at).into(),
                2 => (*at.cast::<u16>()).into(),
                4 => (*at.cast::<u32>()).into(),
                _ => *at.cast(),
            }
        })
    }

    /// The same, as the number that it stands for.
    pub fn number(self, field: &Field, index: usize) -> Option<f64> {
        let bits = self.bits(field, index)?;
        Some(match field.ty {
            Ty::F32 => f32::from_bits(bits as u32).into(),
            Ty::F64 => f64::from_bits(bits),
            Ty::I32 => (bits as i32).into(),
            Ty::Enum(id) if !id.info().is_flags => (bits as i32).into(),
            Ty::I64 => bits as i64 as f64,
            _ => bits as f64,
        })
    }

    /// The same, for a struct in place.
    pub fn nested(self, field: &Field, index: usize) -> Option<Self> {
        let Ty::Struct(id) = field.ty else { return None };
        Some(Self { id, at: self.element(field, index)?, borrow: PhantomData })
    }
}
