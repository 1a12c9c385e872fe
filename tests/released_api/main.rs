//! The public Rust items of release 0.1.0. This test only compiles: an error here is an error in a user's crate.
//!
//! Mend the crate, never these files. A later release adds lines, and changes none.

#![allow(dead_code, deprecated)]
#![allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes, clippy::type_complexity)]

use std::{
    marker::PhantomData,
    panic::{RefUnwindSafe, UnwindSafe},
};

/// All the auto traits.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

fn any<T>() -> T {
    unreachable!("nothing here is run")
}

/// Lets a type be compared with no coercion.
fn type_of<T>(_: &T) -> PhantomData<T> {
    PhantomData
}

macro_rules! implements {
    ($ty:ty: $($bounds:tt)+) => {{
        fn holds<'a, T: $($bounds)+>() {}
        holds::<$ty>();
    }};
}

/// The public fields of a struct that also has private ones.
macro_rules! some_fields {
    ($name:ident $(<$argument:tt>)? { $($field:tt: $ty:ty),* $(,)? }) => {{
        let it: $name $(<$argument>)? = crate::any();
        $(let _: std::marker::PhantomData<$ty> = crate::type_of(&it.$field);)*
    }};
}

/// A struct that users can build.
macro_rules! all_fields {
    ($name:ident $(<$argument:tt>)? { $($field:tt: $ty:ty),* $(,)? }) => {{
        some_fields!($name $(<$argument>)? { $($field: $ty),* });
        let _: $name $(<$argument>)? = $name { $($field: crate::any()),* };
    }};
}

macro_rules! wildcard {
    ($ty:ty) => {
        _
    };
}

/// Builds each variant, and matches them all.
macro_rules! variants {
    ($name:ident { $($variant:ident $(($($part:ty),*))? $({ $($field:ident: $ty:ty),* })?),* $(,)? }) => {
        match [$($name::$variant $(($(crate::any::<$part>()),*))? $({ $($field: crate::any::<$ty>()),* })?),*][0] {
            $($name::$variant $(($(wildcard!($part)),*))? $({ $($field: _),* })? => {})*
        }
    };
}

/// An enum without fields, whose variants users can cast to their numbers.
macro_rules! numbered {
    ($name:ident { $($variant:ident),* $(,)? }) => {{
        variants!($name { $($variant),* });
        const _: () = assert!(crate::counts_from_zero(&[$($name::$variant as usize),*]), "a variant has moved");
    }};
}

const fn counts_from_zero(numbers: &[usize]) -> bool {
    let mut index = 0;
    while index < numbers.len() && numbers[index] == index {
        index += 1;
    }
    index == numbers.len()
}

/// A command's arguments: what it returns, the auto traits that not all of them have, and the fields.
macro_rules! arguments {
    ($name:ident $(-> $output:ty)? $(, $auto:ident)* { $($fields:tt)* }) => {
        use args::$name;
        all_fields!($name { $($fields)* });
        implements!($name: Args<Output = ($($output)?)> + crate::Plain $(+ $auto)*);
    };
}

/// The auto traits that a pointer does not take away.
trait Plain: Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Unpin + UnwindSafe + RefUnwindSafe> Plain for T {}

mod analyzer;
mod fixtures;
mod format;
#[allow(unused_parens)]
mod generated;
mod replayer;
mod traits;
