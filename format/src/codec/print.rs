//! Decoded calls as JSON. Handles, addresses and untyped data are hexadecimal strings; enums go by name.

use super::{decoded::Decoded, pointers};
use crate::schema::{Command, EnumInfo, Field, Returned, Scope, Shape, StructId, Ty};
use std::slice;

/// Appends the arguments as one JSON object, without a `vkCmd*` call's command buffer. Arrays of plain numbers and
/// bytes are cut after `most_bytes` and end in `...`.
pub fn print_args(call: &Decoded, most_bytes: usize, out: &mut Vec<u8>) {
    let info = call.command().info();
    let fields = &info.args.info().fields[usize::from(info.scope == Scope::CommandBuffer)..];
    // SAFETY: decoded arguments are whole.
    unsafe { Printer { out, most_bytes }.object(fields, call.as_ptr(), true) }
}

/// Appends what `command` returned as one JSON value.
pub fn print_returned(command: Command, returned: Returned, out: &mut Vec<u8>) {
    match command.info().returns {
        Ty::Void => out.extend_from_slice(b"null"),
        // SAFETY: results are scalars of at most eight bytes, whose low bytes come first.
        ty => unsafe { Printer { out, most_bytes: 0 }.value(ty, (&raw const returned.0).cast()) },
    }
}

#[cfg(test)]
pub(super) unsafe fn print_struct(id: StructId, base: *const u8) -> String {
    let mut out = Vec::new();
    // SAFETY: the caller vouches for `base`.
    unsafe { Printer { out: &mut out, most_bytes: usize::MAX }.value(Ty::Struct(id), base) };
    String::from_utf8(out).expect("JSON is UTF-8")
}

const DIGITS: &[u8; 16] = b"0123456789abcdef";

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    most_bytes: usize,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Ends a list whose items each left a comma behind.
    fn close(&mut self, separator: u8, bracket: u8) {
        self.out.pop_if(|last| *last == separator);
        self.out.push(bracket);
    }

    fn integer(&mut self, value: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(value));
    }

    fn json(&mut self, value: &(impl serde::Serialize + ?Sized)) {
        serde_json::to_writer(&mut *self.out, value).expect("writing to memory cannot fail");
    }

    fn float<F: serde::Serialize + Into<f64> + Copy>(&mut self, value: F) {
        if value.into().is_finite() { self.json(&value) } else { self.json(&value.into().to_string()) }
    }

    fn hex(&mut self, value: u64) {
        self.put("0x");
        let digits = (67 - (value | 1).leading_zeros()) / 4;
        self.out.extend((0..digits).rev().map(|digit| DIGITS[(value >> (4 * digit) & 15) as usize]));
    }

    fn enumerant(&mut self, info: &EnumInfo, value: i64) {
        match info.find(value) {
            Some(known) => ["\"", known.name, "\""].into_iter().for_each(|part| self.put(part)),
            None if !info.is_flags || value == 0 => self.integer(value),
            None => {
                self.put("\"");
                let mut rest = value as u64;
                while rest != 0 {
                    let bit = 1 << rest.trailing_zeros();
                    match info.find(bit as i64) {
                        Some(known) => self.put(known.name),
                        None => self.hex(bit),
                    }
                    self.put("|");
                    rest ^= bit;
                }
                self.close(b'|', b'"');
            }
        }
    }

    /// `at` holds a whole value of type `ty`.
    unsafe fn value(&mut self, ty: Ty, at: *const u8) {
        // SAFETY: the caller vouches for `at`.
        unsafe {
            match ty {
                Ty::Void | Ty::Char | Ty::U8 => self.integer(*at),
                Ty::U16 => self.integer(*at.cast::<u16>()),
                Ty::U32 | Ty::Bool32 | Ty::Family => self.integer(*at.cast::<u32>()),
                Ty::I32 => self.integer(*at.cast::<i32>()),
                Ty::U64 | Ty::Usize => self.integer(*at.cast::<u64>()),
                Ty::I64 => self.integer(*at.cast::<i64>()),
                Ty::F32 => self.float(*at.cast::<f32>()),
                Ty::F64 => self.float(*at.cast::<f64>()),
                Ty::Handle(_) | Ty::String if *at.cast::<u64>() == 0 => self.put("null"),
                Ty::Handle(_) | Ty::Address => {
                    self.put("\"");
                    self.hex(*at.cast());
                    self.put("\"");
                }
                Ty::String => self.json(&pointers::text(*at.cast())),
                Ty::Enum(id) if id.info().is_wide => self.enumerant(id.info(), *at.cast()),
                Ty::Enum(id) if id.info().is_flags => self.enumerant(id.info(), (*at.cast::<u32>()).into()),
                Ty::Enum(id) => self.enumerant(id.info(), (*at.cast::<i32>()).into()),
                Ty::Struct(id) => self.object(id.info().fields, at, true),
            }
        }
    }

    /// `first` holds `count` whole values of type `ty`.
    unsafe fn array(&mut self, ty: Ty, first: *const u8, count: usize) {
        let is_plain = matches!(ty, Ty::Void | Ty::U8 | Ty::U32);
        let shown = if is_plain { count.min(self.most_bytes / ty.size()) } else { count };
        // SAFETY: the caller vouches for the elements; a decoded char array holds a zero.
        unsafe {
            match ty {
                Ty::Char => self.json(&pointers::text(first.cast())),
                Ty::Void | Ty::U8 => {
                    self.put("\"");
                    let pair = |&byte: &u8| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
                    self.out.extend(slice::from_raw_parts(first, shown).iter().flat_map(pair));
                    self.put(if shown < count { "...\"" } else { "\"" });
                }
                _ => {
                    self.put("[");
                    for index in 0..shown {
                        self.value(ty, first.add(index * ty.size()));
                        self.put(",");
                    }
                    self.put(if shown < count { "\"...\"" } else { "" });
                    self.close(b',', b']');
                }
            }
        }
    }

    /// `base` is a whole struct with these fields. A chain is shown as a list, on its head alone.
    unsafe fn object(&mut self, fields: &[Field], base: *const u8, is_head: bool) {
        self.put("{");
        for field in fields {
            // SAFETY: the caller vouches for `base`, and a chain holds known structs.
            unsafe {
                let at = base.add(field.offset.into());
                let target = || *at.cast::<*const u8>();
                match field.shape {
                    Shape::Omitted => continue,
                    Shape::Chain if !is_head || target().is_null() => continue,
                    Shape::Value if field.name == "sType" && is_head => continue,
                    _ => ["\"", field.name, "\":"].into_iter().for_each(|part| self.put(part)),
                }
                match field.shape {
                    Shape::Value if field.name == "sType" => {
                        self.json(&StructId::of(*at.cast()).map(|id| id.info().name))
                    }
                    Shape::Value | Shape::Omitted => self.value(field.ty, at),
                    Shape::Array(count) => self.array(field.ty, at, count.into()),
                    Shape::Pointer(_) if target().is_null() => self.put("null"),
                    Shape::Pointer(pointer) => match pointer.len {
                        crate::schema::Len::Fixed(1) => self.value(field.ty, target()),
                        len => self.array(field.ty, target(), len.read(base)),
                    },
                    Shape::Chain => {
                        self.put("[");
                        for node in pointers::chain(target().cast()) {
                            self.object(
                                StructId::of((*node).s_type).map_or(&[], |id| id.info().fields),
                                node.cast(),
                                false,
                            );
                            self.put(",");
                        }
                        self.close(b',', b']');
                    }
                }
            }
            self.put(",");
        }
        self.close(b',', b'}');
    }
}
