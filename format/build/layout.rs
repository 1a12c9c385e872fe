//! C layout on the target, and the steps that carry a struct to and from the file.

use crate::parse::{Line, Schema};

pub struct Layout {
    pub size: usize,
    pub align: usize,
    pub offsets: Vec<usize>,
}

pub fn is_pointer(field: &Line) -> bool {
    field.get("len").is_some() || field.has("chain") || field.has("omit") || field.second == "string"
}

pub fn dimension(field: &Line) -> usize {
    field.get("dim").map_or(1, |dim| dim.parse().expect("a dimension is a number"))
}

/// Whether a value is as wide as a pointer in memory, whatever it takes in a file.
fn is_word(schema: &Schema, ty: &str) -> bool {
    matches!(ty, "usize" | "string") || schema.find(ty).is_some_and(|line| line.has("dispatchable"))
}

fn is_widened(schema: &Schema, ty: &str) -> bool {
    schema.abi.is_32_bit() && is_word(schema, ty)
}

/// The size and alignment of one value.
pub fn measure(schema: &Schema, ty: &str) -> (usize, usize) {
    let size = match (schema.find(ty), ty) {
        _ if is_word(schema, ty) => schema.abi.word,
        (Some(line), _) if line.first == "enum" => 4 << usize::from(line.has("wide")),
        (Some(line), _) if line.first == "handle" => 8,
        (Some(line), _) => {
            let layout = layout(schema, line);
            return (layout.size, layout.align);
        }
        (None, "char" | "void" | "u8") => 1,
        (None, "u16") => 2,
        (None, "u32" | "i32" | "f32" | "bool32" | "family") => 4,
        (None, "u64" | "i64" | "f64" | "address") => 8,
        (None, _) => panic!("the schema lacks {ty}"),
    };
    (size, size.min(schema.abi.wide_align))
}

pub fn layout(schema: &Schema, owner: &Line) -> Layout {
    let mut layout = Layout { size: 0, align: 1, offsets: Vec::new() };
    for field in &owner.parts {
        let (size, align) = measure(schema, if is_pointer(field) { "usize" } else { field.second });
        let offset = if owner.first == "union" { 0 } else { layout.size.next_multiple_of(align) };
        layout.offsets.push(offset);
        layout.size = layout.size.max(offset + size * dimension(field));
        layout.align = layout.align.max(align);
    }
    layout.size = layout.size.next_multiple_of(layout.align);
    layout
}

/// A `Ty` expression.
pub fn ty(schema: &Schema, name: &str) -> String {
    match schema.find(name) {
        Some(line) if line.first == "enum" => format!("Ty::Enum(EnumId::{})", line.short_name()),
        Some(line) if line.first == "handle" => format!("Ty::Handle(HandleKind::{})", line.short_name()),
        Some(line) => format!("Ty::Struct(StructId::{})", line.short_name()),
        None => format!("Ty::{}{}", name[..1].to_uppercase(), &name[1..]),
    }
}

fn sibling<'a>(schema: &Schema, owner: &'a Line<'a>, name: &str) -> (&'a Line<'a>, usize) {
    let index = owner.parts.iter().position(|field| field.first == name).expect("a length names a field");
    (&owner.parts[index], layout(schema, owner).offsets[index])
}

/// A `Len` expression.
pub fn length(schema: &Schema, owner: &Line, formula: &str) -> String {
    if formula.parse::<u32>().is_ok() {
        return format!("Len::Fixed({formula})");
    }
    let is_wide = |field: &Line| measure(schema, field.second).0 == 8;
    let (formula, divisor) = formula.split_once('/').unwrap_or((formula, "1"));
    let (name, inner) = formula.split_once("->").map_or((formula, None), |(name, inner)| (name, Some(inner)));
    let (field, offset) = sibling(schema, owner, name);
    if !is_pointer(field) {
        return format!("Len::Field{{offset:{offset},wide:{},divisor:{divisor}}}", is_wide(field));
    }
    let (count, within) = match inner {
        Some(inner) => sibling(schema, schema.find(field.second).expect("an arrow follows a struct"), inner),
        None => (field, 0),
    };
    format!("Len::Behind{{pointer:{offset},offset:{within},wide:{}}}", is_wide(count))
}

/// A `Pointer` expression.
pub fn pointer(schema: &Schema, owner: &Line, field: &Line, offset: usize) -> Option<String> {
    let len = length(schema, owner, field.get("len")?);
    let stride = field.get("stride").map(|name| sibling(schema, owner, name).1);
    let (element, size) = (ty(schema, field.second), measure(schema, field.second).0);
    let flat = match schema.find_struct(field.second) {
        Some(element) => Plan::of(schema, element).is_flat(size),
        None => field.second != "string" && !is_widened(schema, field.second),
    };
    let out = field.has("out");
    Some(format!(
        "Pointer{{offset:{offset},element:{element},size:{size},flat:{flat},len:{len},stride:{stride:?},out:{out}}}"
    ))
}

/// Plain fields that are adjacent in memory.
#[derive(PartialEq)]
struct Run {
    offset: usize,
    len: usize,
    /// It ends with a 32-bit word, which zeros make 64 bits wide in a file.
    is_widened: bool,
}

/// How the walker treats one struct: runs of plain bytes first, since they hold the counts, then all the rest.
#[derive(Default)]
pub struct Plan {
    runs: Vec<Run>,
    rest: Vec<String>,
    /// `Mark` expressions: the values among the runs that a replay may translate.
    pub marks: Vec<String>,
}

impl Plan {
    pub fn of(schema: &Schema, owner: &Line) -> Self {
        let mut plan = Self::default();
        plan.add(schema, owner, 0);
        plan
    }

    pub fn steps(&self) -> Vec<String> {
        let of_run = |Run { offset, len, is_widened }: &Run| {
            format!("Step::{}{{offset:{offset},len:{len}}}", if *is_widened { "Widened" } else { "Bytes" })
        };
        self.runs.iter().map(of_run).chain(self.rest.iter().cloned()).collect()
    }

    /// The least that the struct takes in a file.
    pub fn least_bytes(&self) -> usize {
        self.runs.iter().map(|run| run.len).sum::<usize>() + self.rest.len()
    }

    /// Whether it is a few plain fields and arrays, which the codec can unroll.
    pub fn has_only_flat_steps(&self) -> bool {
        self.runs.len() + self.rest.len() <= 8
            && self.marks.len() <= 8
            && self.rest.iter().all(|step| step.contains("flat:true"))
    }

    fn is_flat(&self, size: usize) -> bool {
        self.rest.is_empty() && self.runs == [Run { offset: 0, len: size, is_widened: false }]
    }

    fn add_run(&mut self, offset: usize, len: usize, is_widened: bool) {
        match self.runs.last_mut() {
            Some(last) if last.offset + last.len == offset && !last.is_widened => {
                *last = Run { offset: last.offset, len: last.len + len, is_widened }
            }
            _ => self.runs.push(Run { offset, len, is_widened }),
        }
    }

    fn add(&mut self, schema: &Schema, owner: &Line, base: usize) {
        let layout = layout(schema, owner);
        if owner.first == "union" {
            return self.add_run(base, layout.size, false);
        }
        // A struct's sType follows from the schema, and a command's buffer from the block that it is in.
        let implied = usize::from(owner.get("stype").is_some() || owner.is_command_buffer_command());
        for (field, offset) in owner.parts.iter().zip(&layout.offsets).skip(implied) {
            let (offset, count) = (base + offset, dimension(field));
            if let Some(pointer) = pointer(schema, owner, field, offset) {
                self.rest.push(format!("Step::Pointer({pointer})"));
            } else if field.has("chain") {
                self.rest.push("Step::Chain".into());
            } else if field.has("omit") {
                continue;
            } else if field.second == "string" {
                self.rest.push(format!("Step::String{{offset:{offset}}}"));
            } else if field.second == "char" {
                self.rest.push(format!("Step::Text{{offset:{offset},capacity:{count}}}"));
            } else if let Some(inner) = schema.find_struct(field.second) {
                if count == 1 && Self::of(schema, inner).rest.is_empty() {
                    self.add(schema, inner, offset);
                } else {
                    self.rest.push(format!(
                        "Step::Nested{{offset:{offset},id:StructId::{},count:{count}}}",
                        inner.short_name()
                    ));
                }
            } else {
                let size = measure(schema, field.second).0;
                (0..count).for_each(|i| self.add_run(offset + i * size, size, is_widened(schema, field.second)));
                if schema.find(field.second).is_some() || field.second == "family" {
                    let ty = ty(schema, field.second);
                    self.marks.extend((0..count).map(|i| format!("Mark{{offset:{},ty:{ty}}}", offset + i * size)));
                }
            }
        }
    }
}
