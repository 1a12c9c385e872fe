//! Typed Rust for each command. It uses ash's types where ash has them.

use crate::{
    layout::{self, Plan},
    parse::{Line, Schema},
};

/// `pCreateInfo` as `p_create_info`.
pub fn snake_case(name: &str) -> String {
    let snake = heck::ToSnakeCase::to_snake_case(name);
    if snake == "type" { "ty".into() } else { snake }
}

pub fn value_type(schema: &Schema, name: &str) -> String {
    let plain = match (schema.find(name), name) {
        (Some(line), _) if line.get("ash").is_some() => return format!("vk::{}", line.get("ash").unwrap_or_default()),
        (Some(line), _) if name.starts_with("Vklap") => return format!("replacements::{}<'static>", line.short_name()),
        (Some(line), _) if matches!(line.first, "struct" | "union") => "c_void",
        (Some(_), _) => ["u32", "u64"][layout::measure(schema, name).0 / 8],
        (None, "void") => "c_void",
        (None, "string") => "*const c_char",
        (None, "bool32" | "family") => "u32",
        (None, "address") => "u64",
        (None, scalar) => scalar,
    };
    plain.into()
}

/// Each parameter's name and type.
fn parameters(schema: &Schema, command: &Line) -> Vec<(String, String)> {
    let parameter = |field: &Line| {
        let indirect = field.get("len").is_some() || field.has("omit");
        (
            snake_case(field.first),
            format!("{}{}", if indirect { "*mut " } else { "" }, value_type(schema, field.second)),
        )
    };
    command.parts.iter().map(parameter).collect()
}

fn return_type(schema: &Schema, command: &Line) -> String {
    command.get("returns").filter(|&name| name != "void").map_or("()".into(), |name| value_type(schema, name))
}

fn each(parameters: &[(String, String)], item: impl Fn(&str, &str) -> String) -> String {
    parameters.iter().map(|(name, ty)| item(name, ty) + ",").collect()
}

pub fn scope(command: &Line) -> &'static str {
    match command.parts[0].second {
        _ if command.is_command_buffer_command() => "CommandBuffer",
        "VkDevice" | "VkQueue" | "VkCommandBuffer" => "Device",
        "VkInstance" | "VkPhysicalDevice" => "Instance",
        _ => "Global",
    }
}

pub fn argument_structs(schema: &Schema) -> String {
    let mut code = String::new();
    let commands = schema.all(&["command"]);
    for command in &commands {
        let (name, parameters, output) =
            (command.short_name(), parameters(schema, command), return_type(schema, command));
        let (fields, types) = (each(&parameters, |n, t| format!("pub {n}:{t}")), each(&parameters, |_, t| t.into()));
        let values = each(&parameters, |name, _| format!("self.{name}"));
        code += &format!(
            "#[derive(Clone,Copy)] #[repr(C)] pub struct {name}{{{fields}}}
            const _:()=assert!(size_of::<{name}>()=={size});
            impl Args for {name}{{ const COMMAND:Command=Command::{name}; const SCOPE:Scope=Scope::{scope};
            const TIMED:bool={timed}; const CONDITIONAL:bool={conditional}; const STEPS:&[Step]=&[{steps}];
            const MARKS:&[Mark]=&[{marks}]; const ID:StructId=StructId::{name}Args;
            type Output={output};
            #[inline] unsafe fn call(&self,function:Function)->{output}{{
            unsafe{{transmute::<Function,unsafe extern \"system\" fn({types})->{output}>(function)({values})}} }} }}\n",
            size = layout::layout(schema, command).size,
            scope = scope(command),
            timed = command.has("timed"),
            conditional = command.has("conditional"),
            steps = Plan::of(schema, command).steps().join(","),
            marks = Plan::of(schema, command).marks.join(","),
        );
    }
    let thunks: String = commands.iter().map(|command| format!("thunk::<{}>,", command.short_name())).collect();
    let is_flat =
        |command: &&&Line| command.is_command_buffer_command() && Plan::of(schema, command).has_only_flat_steps();
    let arm = |command: &&Line| format!("Command::{0}=>Some(visitor.visit::<{0}>()),", command.short_name());
    let arms: String = commands.iter().filter(is_flat).map(arm).collect();
    code += &format!(
        "#[inline(always)] pub(crate) fn visit_flat<V:Visitor>(command:Command,visitor:V)->Option<V::Output>{{match command{{{arms}_=>None}}}}\n"
    );
    code + &format!("pub(crate) static THUNKS:[unsafe fn(*const u8,Function)->Returned;Command::COUNT]=[{thunks}];")
}

pub fn entry_points(schema: &Schema) -> String {
    let (mut code, mut arms) = (String::new(), String::new());
    for (index, spelling) in schema.all(&["spelling"]).into_iter().enumerate() {
        let command = schema.find(spelling.get("of").unwrap_or_default()).expect("a spelling has a command");
        let (name, parameters) = (spelling.second, parameters(schema, command));
        code += &format!(
            "unsafe extern \"system\" fn {name}<I:Interceptor>({})->{}{{
            unsafe{{I::intercept(Spelling({index}),&mut args::{}{{{}}})}} }}\n",
            each(&parameters, |name, ty| format!("{name}:{ty}")),
            return_type(schema, command),
            command.short_name(),
            each(&parameters, |name, _| name.into()),
        );
        arms += &format!("{index}=>{name}::<I> as *const (),");
    }
    code + &format!(
        "pub fn address<I:Interceptor>(spelling:Spelling)->*const (){{match spelling.0{{{arms}_=>unreachable!()}}}}"
    )
}

/// For the test of layouts: each struct's size and offsets, as the compiler sees ash's declaration.
pub fn ash_layouts(schema: &Schema) -> String {
    let mut rows = String::new();
    for line in schema.all(&["struct", "union"]) {
        let Some(ash) = line.get("ash") else { continue };
        let offsets: String =
            line.parts.iter().map(|field| format!("offset_of!(vk::{ash},{}),", snake_case(field.first))).collect();
        rows += &format!("(StructId::{},size_of::<vk::{ash}>(),&[{offsets}]),\n", line.short_name());
    }
    format!("&[{rows}]")
}
