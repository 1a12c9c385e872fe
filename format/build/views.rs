//! The methods of `View`: one for each field that cannot be read safely in place.

use crate::{
    layout,
    parse::{Line, Schema},
    thunks::{snake_case, value_type},
};

/// The Rust type of a struct or of a command's arguments, with any lifetime left open. ash lacks the newest structs.
fn rust_type(line: &Line) -> Option<String> {
    match line.get("ash") {
        _ if line.first == "command" => Some(format!("args::{}", line.short_name())),
        _ if line.second.starts_with("Vklap") => Some(format!("replacements::{}<'_>", line.short_name())),
        ash => Some(format!("vk::{}", ash?.replace("'static", "'_"))),
    }
}

/// Whether a reference to the struct shows all of it.
fn is_plain(schema: &Schema, line: &Line) -> bool {
    line.parts.iter().all(|field| {
        let is_followed = (layout::is_pointer(field) && !field.has("omit")) || field.second == "char";
        !is_followed && schema.find_struct(field.second).is_none_or(|inner| is_plain(schema, inner))
    })
}

/// `ppEnabledLayerNames` as `enabled_layer_names`.
fn method_name(field: &Line) -> String {
    let name = snake_case(field.first);
    name.strip_prefix("p_").or(name.strip_prefix("pp_")).unwrap_or(&name).into()
}

/// What the method for a field returns, and its body.
fn accessor(schema: &Schema, owner: &Line, field: &Line, offset: usize) -> Option<(String, String)> {
    let inner = schema.find_struct(field.second);
    let (count, is_single) =
        (layout::dimension(field), field.get("len").map_or(field.get("dim").is_none(), |len| len == "1"));
    let place = match (field.get("len"), field.second) {
        (Some(len), _) => format!("self.behind({offset},{})", layout::length(schema, owner, len)),
        _ if field.has("omit") => return None,
        (None, "string" | "char") => format!("self.within({offset},{count})"),
        (None, _) => inner.map(|_| format!("self.within({offset},{count})"))?,
    };
    let element = if field.second == "void" { "u8".into() } else { value_type(schema, field.second) };
    let (one, many, read) = match inner {
        None if field.second == "char" => return Some(("Cow<'a,str>".into(), format!("{place}.characters()"))),
        None if field.second == "string" => {
            ("Cow<'a,str>".into(), "impl ExactSizeIterator<Item=Cow<'a,str>>+Clone".into(), "texts()".into())
        }
        Some(inner) if rust_type(inner).is_none() => {
            let read = format!("any_views(StructId::{})", inner.struct_id());
            ("AnyView<'a>".into(), "impl ExactSizeIterator<Item=AnyView<'a>>+Clone".into(), read)
        }
        Some(inner) if !is_plain(schema, inner) => {
            (format!("View<'a,{element}>"), format!("Views<'a,{element}>"), "views()".into())
        }
        _ if is_single => (format!("&'a {element}"), String::new(), "slice().iter()".into()),
        _ => (String::new(), format!("&'a [{element}]"), "slice()".to_owned()),
    };
    Some(match (is_single, field.get("len")) {
        (false, _) => (many, format!("{place}.{read}")),
        (true, Some(_)) => (format!("Option<{one}>"), format!("{place}.{read}.next()")),
        (true, None) => (one, format!("{place}.{read}.next().unwrap_unchecked()")),
    })
}

pub fn views(schema: &Schema) -> String {
    let mut code = String::new();
    for line in schema.all(&["struct", "union", "command"]) {
        let Some(ty) = rust_type(line) else { continue };
        code += &format!(
            "impl Sealed for {ty}{{}} impl Struct for {ty}{{const STRUCT:StructId=StructId::{};}}\n",
            line.struct_id()
        );
        let method = |(field, &offset): (&Line, &usize)| {
            let (returns, body) = accessor(schema, line, field, offset)?;
            Some(format!("#[inline] pub fn {}(self)->{returns}{{unsafe{{{body}}}}}\n", method_name(field)))
        };
        let methods: String = line.parts.iter().zip(&layout::layout(schema, line).offsets).filter_map(method).collect();
        if !methods.is_empty() && line.first != "union" {
            code += &format!("impl<'a> View<'a,{ty}>{{{methods}}}\n");
        }
    }
    // Arrays are read as ash's types, so those must have the sizes that were decoded.
    let size = |line: &Line| {
        line.get("ash")?;
        let (ty, size) = (value_type(schema, line.second), layout::measure(schema, line.second).0);
        Some(format!("assert!(size_of::<{ty}>()=={size});\n"))
    };
    let sizes: String = schema.all(&["enum", "handle", "struct", "union"]).into_iter().filter_map(size).collect();
    code + &format!("const _:()={{{sizes}}};")
}
