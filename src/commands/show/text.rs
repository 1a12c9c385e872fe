//! A frame or a call as lines for the terminal.

use serde_json::Value;
use std::path::Path;
use vklap_analyzer::text::{counted, inert, number, percent, shortened};
use vklap_format::FrameNumber;
use vklap_replayer::{
    Difference, Seen,
    inspect::{Attachment, Call, Descriptor, Frame, Listed, Resource},
};

/// Of one binding. `--json` has all.
const MOST_ELEMENTS: usize = 8;
const LONGEST_STATE: usize = 1000;

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty()).map(|part| inert(&part))).join(", ")
}

fn what(Listed { id, pipeline, object, size, .. }: &Listed) -> String {
    joined([Some(id.clone()), object.clone(), pipeline.clone(), Some(size.clone())])
}

fn resource(Resource { handle, name, format, texels, bytes, .. }: &Resource) -> String {
    let counts = texels
        .iter()
        .flat_map(|it| [(it.depth, "slice"), (it.levels, "level"), (it.layers, "layer"), (it.samples, "sample")]);
    let own = [
        Some(name.as_ref().map_or(handle.clone(), |name| format!("\"{name}\""))),
        texels.map(|texels| format!("{}x{}", texels.width, texels.height)),
        format.map(|format| format.trim_start_matches("VK_FORMAT_").into()),
        bytes.map(|bytes| format!("{} bytes from {}", number(bytes.size), number(bytes.offset))),
    ];
    joined(own.into_iter().chain(counts.map(|(count, noun)| (count > 1).then(|| counted(count as usize, noun)))))
}

fn attachment(one: &Attachment) -> String {
    format!("{}: {}", one.role, resource(&one.resource))
}

/// What is set in a description: all but zeros, nulls and empty lists.
fn fields(value: &Value) -> String {
    let is_set = |text: &String| !["", "0", "0.0", "null", "{}", "[]"].contains(&&**text);
    let part = |value: &Value| match value {
        Value::Object(_) => format!("{{{}}}", fields(value)),
        _ => fields(value),
    };
    match value {
        Value::Object(all) => {
            joined(all.iter().map(|(name, it)| Some(part(it)).filter(is_set).map(|it| format!("{name}: {it}"))))
        }
        Value::Array(all) => format!("[{}]", joined(all.iter().map(|it| Some(part(it))))),
        Value::String(text) => inert(text),
        other => other.to_string(),
    }
}

fn descriptors(binding: &[Descriptor]) -> impl Iterator<Item = String> {
    let line = |one: &Descriptor| {
        let element = if binding.len() > 1 { format!("[{}]", one.element) } else { String::new() };
        let ty = one.ty.trim_start_matches("VK_DESCRIPTOR_TYPE_").replace('_', " ").to_lowercase();
        let parts = [Some(one.variable.clone()), Some(ty), one.resource.as_ref().map(resource)];
        format!("set {}, binding {}{element}: {}", one.set, one.binding, joined(parts))
    };
    let more = binding.len().checked_sub(MOST_ELEMENTS + 1).map(|more| format!("and {} more", number(more as u64 + 1)));
    binding.iter().take(MOST_ELEMENTS).map(line).chain(more)
}

pub fn frame(frame: FrameNumber, Frame { passes, calls, .. }: &Frame) -> Vec<String> {
    let passes_text =
        if passes.len() == 1 { "1 pass".into() } else { format!("{} passes", number(passes.len() as u64)) };
    let mut lines = vec![format!("Frame {frame}: {passes_text}, {}", counted(calls.len(), "call"))];
    let line =
        |call: &Listed| format!("{:>8}  {}{}", call.call.0, if call.pass.is_some() { "  " } else { "" }, what(call));
    let mut rest = &calls[..];
    for pass in passes {
        lines.extend(
            rest.split_off(..pass.calls_before.saturating_sub(calls.len() - rest.len()))
                .into_iter()
                .flatten()
                .map(line),
        );
        let title = joined([Some(pass.begin.id.clone()), pass.begin.object.clone(), Some(pass.name.clone())]);
        lines.push(format!("{:>8}  {title}", pass.begin.call.0));
    }
    lines.extend(rest.iter().map(line));
    lines
}

pub fn call(call: &Call) -> Vec<String> {
    let mut lines = vec![format!("Call {} of frame {}: {}", call.listed.call, call.listed.frame, what(&call.listed))];
    let mut section = |heading: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("\n{heading}")));
        lines.extend(items.iter().map(|item| format!("  {item}")));
    };
    let state = |name: &str, value| {
        Some(fields(value))
            .filter(|it| !["", "0", "null"].contains(&&**it))
            .map(|it| format!("{name}: {}", shortened(&it, LONGEST_STATE)))
    };
    section(
        "Arguments",
        call.args
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| format!("{name}: {}", shortened(&fields(it), LONGEST_STATE)))
            .collect(),
    );
    let shaders = call.shaders.iter().map(|it| {
        format!(
            "{} {}: {}",
            it.stage,
            it.hash,
            joined([Some(it.entry_point.clone()), it.name.clone(), it.source.clone()])
        )
    });
    section("Shaders", shaders.collect());
    section("Attachments", call.attachments.iter().map(attachment).collect());
    section(
        "Descriptors",
        call.descriptors.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding)).flat_map(descriptors).collect(),
    );
    let words: Vec<_> = call.push_constants.as_bytes().chunks(8).map(String::from_utf8_lossy).collect();
    section("Push constants", words.chunks(8).map(|line| line.join(" ")).collect());
    let inputs = call.vertex_inputs.iter().map(|it| {
        format!(
            "{}: {}",
            it.binding.map_or("indices".into(), |binding| format!("binding {binding}")),
            resource(&it.resource)
        )
    });
    section("Vertex inputs", inputs.collect());
    let fixed =
        call.pipeline_state.iter().filter_map(Value::as_object).flatten().filter(|(name, _)| name.ends_with("State"));
    section("Pipeline state that is not zero", fixed.filter_map(|(name, value)| state(name, value)).collect());
    section(
        "Dynamic state that is not zero",
        call.dynamic_state.iter().filter_map(|(name, value)| state(name, value)).collect(),
    );
    lines
}

/// Like `12 pixels (0.3%) changed, within 4x4 at 10, 20`.
pub fn difference(&Difference { width, height, changed_pixels, area, .. }: &Difference) -> String {
    let Some([x, y, across, down]) = area else { return "no pixel changed".into() };
    let share = percent(changed_pixels as f64 / (f64::from(width) * f64::from(height)));
    format!("{} ({share}) changed, within {across}x{down} at {x}, {y}", counted(changed_pixels as usize, "pixel"))
}

pub fn pictures(seen: &Seen, folder: &Path) -> Vec<String> {
    let heading =
        seen.difference.as_ref().map_or("\nPictures".into(), |found| format!("\nPictures: {}", difference(found)));
    let files = seen.files.iter().map(|name| format!("  {}", inert(&folder.join(name).to_string_lossy())));
    (!seen.files.is_empty()).then_some(heading).into_iter().chain(files).collect()
}
