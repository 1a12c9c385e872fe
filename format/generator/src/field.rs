//! Turns one struct member or command parameter into a schema line.

use crate::{
    Result,
    policy::Policy,
    registry::{Registry, Xml, child_text, name_of},
};

pub struct Field<'a> {
    /// A registry type or one of the schema's scalars.
    pub base: &'a str,
    pub line: String,
}

/// Xlib's `unsigned long`, which is as wide as a pointer.
const WORDS: [&str; 3] = ["Window", "VisualID", "RROutput"];
/// Win32's pointers, which are written without a star.
const HOST_ADDRESSES: [&str; 5] = ["HANDLE", "HINSTANCE", "HMONITOR", "HWND", "LPCWSTR"];

fn scalar(c_type: &str) -> Option<&'static str> {
    Some(match c_type {
        "char" => "char",
        "void" => "void",
        "uint8_t" => "u8",
        "uint16_t" => "u16",
        "uint32_t" | "VkSampleMask" | "VkFlags" | "xcb_window_t" | "xcb_visualid_t" | "DWORD" => "u32",
        "VkBool32" => "bool32",
        "int" | "int32_t" => "i32",
        "uint64_t" | "VkDeviceSize" | "VkFlags64" => "u64",
        _ if WORDS.contains(&c_type) => "u64",
        "VkDeviceAddress" => "address",
        "int64_t" => "i64",
        "size_t" => "usize",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}

/// The schema's name for a C type; none for what only the host process can interpret.
pub fn base_type<'a>(registry: &Registry<'a>, c_type: &'a str) -> Option<&'a str> {
    let name = registry.resolve(c_type);
    scalar(name).or_else(|| match registry.category(name) {
        "bitmask" => registry.bits_of(name).or_else(|| scalar(child_text(registry.types[name], "type")?)),
        "struct" | "union" | "enum" | "handle" => Some(name).filter(|&name| name != "VkAllocationCallbacks"),
        _ => None,
    })
}

/// The C declaration without its comment.
fn declaration(node: Xml) -> String {
    node.children().filter(|part| !part.has_tag_name("comment")).filter_map(|part| part.text()).collect()
}

/// The number of elements in a fixed array, all dimensions together.
fn dimension(registry: &Registry, declaration: &str) -> Result<Option<usize>> {
    let mut product = None;
    for part in declaration.split('[').skip(1).filter_map(|part| part.split(']').next()) {
        let size: usize = registry.constants.get(registry.resolve(part)).unwrap_or(&part).parse()?;
        product = Some(product.unwrap_or(1) * size);
    }
    Ok(product)
}

pub fn describe<'a>(registry: &Registry<'a>, policy: &Policy, owner: &str, node: Xml<'a>) -> Result<Field<'a>> {
    let (name, text) = (name_of(node), declaration(node));
    let key = format!("{owner}.{name}");
    let field = |base: &'a str, shape: String| Ok(Field { base, line: format!("  {name} {base}{shape}\n") });
    let unclassified = |why| Err(format!("{key} {why}: classify it in policy.txt").into());
    let (stars, dimension) = (text.matches('*').count(), dimension(registry, &text)?);
    let out = if text.trim_start().starts_with("const") { "" } else { " out" };

    if name == "pNext" {
        return field("void", " chain".into());
    } else if let Some(replacement) = policy.replaced.get(key.as_str()) {
        return field(replacement, format!(" len={}", node.attribute("len").unwrap_or("1")));
    }
    let c_type = child_text(node, "type").unwrap_or_default();
    let base = base_type(registry, c_type);
    let Some(mut base) = base.filter(|_| !policy.omitted.contains(key.as_str())) else {
        let is_address = stars > 0 || text.contains("PFN_") || HOST_ADDRESSES.contains(&c_type);
        return if is_address { field("void", " omit".into()) } else { unclassified("has an unknown type") };
    };
    if text.contains(':') {
        return unclassified("is a bit field");
    }
    let lower = name.to_lowercase();
    if base == "u32" && (lower.ends_with("queuefamilyindex") || lower.ends_with("queuefamilyindices")) {
        base = "family";
    }
    match (stars, dimension) {
        (0, None) if WORDS.contains(&c_type) => return field(base, " word".into()),
        (0, None) => return field(base, String::new()),
        // C passes an array parameter by address.
        (0, Some(length)) if node.has_tag_name("param") => return field(base, format!(" len={length}")),
        (0, Some(length)) => return field(base, format!(" dim={length}")),
        _ => {}
    }

    let vouched = policy.followed.contains(key.as_str()) || policy.conditional.contains(owner);
    let given = policy.lengths.get(key.as_str()).copied();
    let length = given.or(node.attribute("len")).unwrap_or("1");
    if node.has_attribute("noautovalidity") && !vouched {
        return unclassified("may hold junk");
    } else if node.has_attribute("altlen") && given.is_none() {
        return unclassified("has a formula for a length");
    } else if base == "void" && (length == "1" || !(out.is_empty() || policy.followed.contains(key.as_str()))) {
        return unclassified("is untyped");
    }
    let stride = node.attribute("stride").map(|stride| format!(" stride={stride}")).unwrap_or_default();
    match (stars, length.split_once(',')) {
        (1, None) if length == "null-terminated" => field("string", String::new()),
        (1, None) => field(base, format!(" len={length}{stride}{out}")),
        (2, Some((count, "null-terminated"))) => field("string", format!(" len={count}")),
        _ => unclassified("points to pointers"),
    }
}
