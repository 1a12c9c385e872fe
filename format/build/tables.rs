//! The enums and static tables that `src/schema` includes.

use crate::{
    layout::{self, Plan},
    parse::{Line, Schema},
};

fn joined<T>(items: impl IntoIterator<Item = T>, each: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| each(item) + ",").collect()
}

fn table(name: &str, ty: &str, lines: &[&Line], row: impl Fn(&Line) -> String) -> String {
    format!(
        "pub static {name}:[{ty};{}]=[{}];\n",
        lines.len(),
        joined(lines, |line| format!("{ty}{{{}}}\n", row(line)))
    )
}

/// An enum that indexes `table`. A released one converts to the current one, which may grow.
fn index_enum(
    schema: &Schema,
    [name, table, info]: [&str; 3],
    lines: &[&Line],
    variant: impl Fn(&Line) -> String,
) -> String {
    let all = joined(lines, |line| format!("Self::{}", variant(line)));
    let before = match schema.is_released {
        true => format!(
            "impl From<{name}> for crate::current::schema::{name}{{fn from(id:{name})->Self{{[{all}][id as usize]}}}}"
        ),
        false => "#[non_exhaustive]".into(),
    };
    let variants = joined(lines, |line| variant(line));
    format!(
        "{before} #[derive(Clone,Copy,Debug,PartialEq,Eq,PartialOrd,Ord,Hash)] #[repr(u16)] pub enum {name}{{{variants}}}
        impl {name}{{ pub const COUNT:usize={}; pub const ALL:&[Self]=&[{all}];
        #[inline] pub fn info(self)->&'static {info}{{&{table}[self as usize]}} }}\n",
        lines.len()
    )
}

fn field(schema: &Schema, owner: &Line, field: &Line, offset: usize) -> String {
    let shape = match layout::pointer(schema, owner, field, offset) {
        Some(pointer) => format!("Pointer({pointer})"),
        None if field.has("chain") => "Chain".into(),
        None if field.has("omit") => "Omitted".into(),
        None => field.get("dim").map_or("Value".into(), |dim| format!("Array({dim})")),
    };
    format!(
        "Field{{name:{:?},offset:{offset},ty:{},shape:Shape::{shape}}}",
        field.first,
        layout::ty(schema, field.second)
    )
}

fn structs(schema: &Schema) -> String {
    let lines = schema.all(&["struct", "union", "command"]);
    let rows = table("STRUCTS", "StructInfo", &lines, |line| {
        let (layout, plan) = (layout::layout(schema, line), Plan::of(schema, line));
        let stype = line.get("stype").map_or("None".into(), |s| format!("Some(vk::StructureType::from_raw({s}))"));
        let extends = line.list("extends").into_iter().filter_map(|base| schema.find(base));
        format!(
            "name:{:?},size:{},stype:{stype},is_union:{},conditional:{},providers:&{:?},extends:&[{}],fields:&[{}],\
             steps:&[{}],marks:&[{}],least_bytes:{}",
            line.second,
            layout.size,
            line.first == "union",
            line.has("conditional"),
            line.list("from"),
            joined(extends, |base| format!("StructId::{}", base.short_name())),
            joined(line.parts.iter().zip(&layout.offsets), |(part, &offset)| field(schema, line, part, offset)),
            plan.steps().join(","),
            plan.marks.join(","),
            plan.least_bytes(),
        )
    });
    let typed = lines.iter().filter_map(|line| Some((line.get("stype")?, line.short_name())));
    let arms = joined(typed, |(stype, name)| format!("{stype}=>Self::{name}"));
    let lookup = format!(
        "impl StructId{{pub fn of(stype:vk::StructureType)->Option<Self>{{Some(match stype.as_raw(){{{arms}_=>return None}})}}}}"
    );
    rows + &index_enum(schema, ["StructId", "STRUCTS", "StructInfo"], &lines, |line| line.struct_id()) + &lookup
}

/// `Wait.Fences` as `Role::Wait(Awaited::Fences)`.
fn role(command: &Line) -> String {
    let (mut ty, mut code, mut depth) = ("role::Role", String::new(), 0);
    for variant in command.get("role").expect("every command has a role").split('.') {
        code += &format!("{}{ty}::{variant}", if depth > 0 { "(" } else { "" });
        depth += 1;
        ty = match variant {
            "Create" | "Destroy" => "HandleKind",
            "Memory" => "role::MemoryCall",
            "Descriptors" => "role::DescriptorCall",
            "Swapchain" => "role::SwapchainCall",
            "Wait" => "role::Awaited",
            "Poll" => "role::Polled",
            "Cmd" => "role::Cmd",
            "Action" => "role::Work",
            "SetState" => "role::Setting",
            _ => "role::Edge",
        };
    }
    let reason = command.get("reason").map(|reason| format!("({:?})", reason.replace('~', " ")));
    code + &reason.unwrap_or_default() + &")".repeat(depth - 1)
}

fn roles(commands: &[&Line]) -> String {
    format!(
        "static ROLES:[role::Role;Command::COUNT]=[{}];
        impl Command{{ #[doc(hidden)] #[inline] pub fn role(self)->role::Role{{ROLES[self as usize]}} }}\n",
        joined(commands, |command| role(command))
    )
}

fn commands(schema: &Schema) -> String {
    let lines = schema.all(&["command"]);
    let rows = table("COMMANDS", "CommandInfo", &lines, |line| {
        format!(
            "name:{:?},args:StructId::{},returns:{},scope:Scope::{},timed:{},only_sets_state:{}",
            line.second,
            line.struct_id(),
            layout::ty(schema, line.get("returns").unwrap_or("void")),
            crate::thunks::scope(line),
            line.has("timed"),
            line.get("tasks") == Some("state") && line.get("renderpass") == Some("both"),
        )
    });
    let spellings = table("SPELLINGS", "SpellingInfo", &schema.all(&["spelling"]), |line| {
        let command = &line.get("of").unwrap_or_default()[2..];
        format!("name:{0:?},c_name:c{0:?},command:Command::{command},providers:&{1:?}", line.second, line.list("from"))
    });
    rows + &spellings
        + &roles(&lines)
        + &index_enum(schema, ["Command", "COMMANDS", "CommandInfo"], &lines, |line| line.short_name().into())
}

fn enums(schema: &Schema) -> String {
    let lines = schema.all(&["enum"]);
    let rows = table("ENUMS", "EnumInfo", &lines, |line| {
        let values = joined(&line.parts, |value| {
            format!("Enumerant{{name:{:?},value:{},providers:&{:?}}}", value.first, value.second, value.list("from"))
        });
        format!("name:{:?},is_flags:{},is_wide:{},values:&[{values}]", line.second, line.has("flags"), line.has("wide"))
    });
    rows + &index_enum(schema, ["EnumId", "ENUMS", "EnumInfo"], &lines, |line| line.short_name().into())
}

fn handles(schema: &Schema) -> String {
    let lines = schema.all(&["handle"]);
    let rows = table("HANDLES", "HandleInfo", &lines, |line| {
        let (object, dispatchable) = (line.get("object").unwrap_or_default(), line.has("dispatchable"));
        format!("name:{:?},object_type:vk::ObjectType::from_raw({object}),dispatchable:{dispatchable}", line.second)
    });
    rows + &index_enum(schema, ["HandleKind", "HANDLES", "HandleInfo"], &lines, |line| line.short_name().into())
}

fn extensions(schema: &Schema) -> String {
    let extensions = table("EXTENSIONS", "Extension", &schema.all(&["extension"]), |line| {
        format!(
            "name:{:?},is_instance:{},promoted_to:{:?},depends:{:?},hidden:{:?}",
            line.second,
            line.get("type") == Some("instance"),
            line.get("promotedto"),
            line.get("depends"),
            line.get("hidden").map(|reason| reason.replace('~', " ")),
        )
    });
    extensions
        + &table("HIDDEN_FEATURES", "HiddenFeatures", &schema.all(&["hidden-features"]), |line| {
            let [stype, count, from] = ["stype", "count", "from"].map(|key| line.get(key).unwrap_or_default());
            format!(
                "name:{:?},stype:vk::StructureType::from_raw({stype}),count:{count},extension:{from:?}",
                line.second
            )
        })
}

fn formats(schema: &Schema) -> String {
    table("FORMATS", "FormatInfo", &schema.all(&["format"]), |line| {
        let components = joined(line.list("components"), |component| {
            let parts: Vec<_> = component.split(':').collect();
            format!("Component{{name:'{}',bits:{},numeric:{:?}}}", parts[0], parts[1].parse().unwrap_or(0u8), parts[2])
        });
        let planes = joined(&line.parts, |plane| {
            let [width, height] = ["widthDivisor", "heightDivisor"].map(|key| plane.get(key).unwrap_or("1"));
            format!("Plane{{format:vk::Format::from_raw({}),divisor:[{width},{height}]}}", plane.second)
        });
        format!(
            "name:{:?},format:vk::Format::from_raw({}),block_bytes:{},block_extent:[{}],packed:{},compressed:{},\
             components:&[{components}],planes:&[{planes}]",
            line.second,
            line.get("value").unwrap_or_default(),
            line.get("blockSize").unwrap_or_default(),
            line.get("blockExtent").unwrap_or("1,1,1"),
            line.get("packed").is_some(),
            line.get("compressed").is_some(),
        )
    })
}

fn spirv(schema: &Schema, name: &str, kind: &str) -> String {
    let enable = |line: &Line| {
        let get = |key| line.get(key).unwrap_or_default();
        match line.get("version").or(line.get("extension")) {
            Some(provider) => format!("Enable::Provider({provider:?})"),
            None if line.get("feature").is_some() => {
                format!("Enable::Feature{{owner:{:?},name:{:?}}}", get("struct"), get("feature"))
            }
            None => format!(
                "Enable::Property{{owner:{:?},name:{:?},value:{:?}}}",
                get("property"),
                get("member"),
                get("value")
            ),
        }
    };
    table(name, "SpirvNeed", &schema.all(&[kind]), |line| {
        format!("name:{:?},any_of:&[{}]", line.second, joined(&line.parts, enable))
    })
}

pub fn all(schema: &Schema) -> String {
    let version = format!("pub const REGISTRY_VERSION:u32={};\n", schema.all(&["registry"])[0].second);
    let spirv =
        spirv(schema, "SPIRV_EXTENSIONS", "spirvextension") + &spirv(schema, "SPIRV_CAPABILITIES", "spirvcapability");
    [
        version,
        structs(schema),
        commands(schema),
        enums(schema),
        handles(schema),
        extensions(schema),
        formats(schema),
        spirv,
    ]
    .concat()
}
