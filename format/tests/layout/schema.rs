//! A line for each command, spelling, struct, enum and handle.

use vklap_format::current::schema::*;

pub fn lines() -> Vec<String> {
    let commands = Command::ALL.iter().map(|&command| {
        let CommandInfo { name, args, returns, scope, timed, .. } = command.info();
        let (number, returns, timed) = (command as usize, type_name(*returns), mark(*timed, " timed"));
        format!("Command::{command:?} {number} {name} args={args:?} returns={returns} scope={scope:?}{timed}")
    });
    let spellings = Spelling::all().map(|spelling| format!("{} spells {:?}", spelling.name(), spelling.command()));
    let structs = StructId::ALL.iter().map(|&id| {
        let info = id.info();
        let stype = info.stype.map(|stype| format!(" sType={}", stype.as_raw())).unwrap_or_default();
        let marks = [mark(info.is_union, " union"), mark(info.conditional, " conditional")].concat();
        let steps: String = info.steps.iter().map(|&it| format!(" {}", step(info, it))).collect();
        format!("StructId::{id:?} {} {}{stype}{marks}:{steps}", id as usize, info.name)
    });
    let enums = EnumId::ALL
        .iter()
        .map(|&id| format!("EnumId::{id:?} {} {} bytes={}", id as usize, id.info().name, Ty::Enum(id).size()));
    let handles =
        HandleKind::ALL.iter().map(|&kind| format!("HandleKind::{kind:?} {} {}", kind as usize, kind.info().name));
    commands.chain(spellings).chain(structs).chain(enums).chain(handles).collect()
}

fn mark(holds: bool, word: &str) -> &str {
    if holds { word } else { "" }
}

fn type_name(ty: Ty) -> String {
    match ty {
        Ty::Enum(id) => id.info().name.into(),
        Ty::Handle(kind) => kind.info().name.into(),
        Ty::Struct(id) => id.info().name.into(),
        _ => format!("{ty:?}").to_lowercase(),
    }
}

fn field_at(owner: &StructInfo, offset: u16) -> &'static Field {
    owner.fields.iter().rfind(|field| field.offset <= offset).expect("the first field is at 0")
}

fn step(owner: &StructInfo, step: Step) -> String {
    let name = |offset| field_at(owner, offset).name;
    match step {
        Step::Bytes { offset, len } => {
            let starts = field_at(owner, offset).offset..offset + len;
            let fields = owner.fields.iter().filter(|field| starts.contains(&field.offset)).map(|field| {
                let count = if let Shape::Array(count) = field.shape { format!("[{count}]") } else { String::new() };
                format!("{}:{}{count}", field.name, type_name(field.ty))
            });
            format!("{len}({})", fields.collect::<Vec<_>>().join(" "))
        }
        Step::Text { offset, capacity } => format!("{}:text[{capacity}]", name(offset)),
        Step::String { offset } => format!("{}:string", name(offset)),
        Step::Nested { offset, id, count } => format!("{}:{}[{count}]", name(offset), id.info().name),
        Step::Pointer(Pointer { offset, element, flat, len, stride, out, .. }) => {
            let stride = stride.map(|offset| format!(",stride={}", name(offset))).unwrap_or_default();
            let (len, marks) = (length(owner, len), [mark(flat, ",flat"), mark(out, ",out")].concat());
            format!("{}:*{}[{len}{stride}{marks}]", name(offset), type_name(element))
        }
        Step::Chain => "chain".into(),
    }
}

fn length(owner: &StructInfo, len: Len) -> String {
    match len {
        Len::Fixed(count) => count.to_string(),
        Len::Field { offset, divisor: 1, .. } => field_at(owner, offset).name.into(),
        Len::Field { offset, divisor, .. } => format!("{}/{divisor}", field_at(owner, offset).name),
        Len::Behind { pointer, offset, .. } => match field_at(owner, pointer) {
            Field { name, ty: Ty::Struct(id), .. } => format!("{name}->{}", field_at(id.info(), offset).name),
            Field { name, .. } => format!("*{name}"),
        },
    }
}
