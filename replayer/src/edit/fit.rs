//! Whether a shader can take another's place. It may use only what the original does, since only that is known to be in
//! the pipeline's layout and to have been written.

use crate::{
    inspect::ShaderCode,
    spirv::{self, Interface, Module},
};
use ::spirv::Capability::{self, *};
use ash::vk;

/// Every device has these, with no feature enabled.
const ALWAYS: [Capability; 10] = [
    Matrix,
    Shader,
    InputAttachment,
    Sampled1D,
    Image1D,
    SampledBuffer,
    ImageBuffer,
    ImageQuery,
    DerivativeControl,
    StorageImageExtendedFormats,
];

fn interface_faults(old: &Interface, new: &Interface, is_last_stage: bool) -> Vec<String> {
    let mut faults = Vec::new();
    for (place, (kind, _)) in &new.descriptors {
        let at = format!("set {}, binding {}", place.set, place.number);
        faults.extend(match old.descriptors.get(place) {
            None => Some(format!("it uses {at}, and the original does not")),
            Some((own, _)) if own.name != kind.name => Some(format!("{at} is a {}, not a {}", own.name, kind.name)),
            Some((own, _)) => {
                (kind.bytes > own.bytes).then(|| format!("{at} has {} bytes, not {}", own.bytes, kind.bytes))
            }
        });
    }
    if new.pushed_bytes > old.pushed_bytes {
        faults.push(format!(
            "it reads {} bytes of push constants, and the original {}",
            new.pushed_bytes, old.pushed_bytes
        ));
    }
    let extra = new.inputs.keys().filter(|place| !old.inputs.contains_key(place));
    faults.extend(
        extra.map(|(location, _)| format!("it reads an input at location {location}, and the original does not")),
    );
    let lacking = old.outputs.keys().filter(|place| !is_last_stage && !new.outputs.contains_key(place));
    faults.extend(lacking.map(|(location, _)| format!("it lacks the output at location {location}")));
    for (side, own, theirs) in [("input", &old.inputs, &new.inputs), ("output", &old.outputs, &new.outputs)] {
        let both = own.iter().filter_map(|(place, own)| Some((place.0, &own.name, &theirs.get(place)?.name)));
        let unlike = both.filter(|(_, own, theirs)| own != theirs);
        faults
            .extend(unlike.map(|(at, own, theirs)| format!("the {side} at location {at} is a {own}, not a {theirs}")));
    }
    faults
}

/// The entry point of `words` that stands for the original's, or every reason why none can. `all` are the trace's shaders.
pub fn entry_point(original: &ShaderCode, words: &[u32], all: &[Module]) -> Result<String, String> {
    let module = Module::parse(words).ok_or("it is not SPIR-V")?;
    rspirv::dr::load_words(words).map_err(|error| format!("it is damaged: {error}"))?;
    let (model, shader) = (original.model(), &original.shader);
    let entries: Vec<_> = spirv::entry_points(words).filter(|entry| entry.0 == model).map(|entry| entry.1).collect();
    let entry = match &entries[..] {
        [only] => only,
        [] => return Err(format!("it is no {} shader", shader.stage)),
        _ => entries
            .iter()
            .find(|&name| *name == shader.entry_point)
            .ok_or(format!("none of its entry points is \"{}\"", shader.entry_point))?,
    };
    let old = original.interface().ok_or("the trace has no SPIR-V of the original")?;
    let new = Interface::of(words, model, entry).unwrap_or_default();
    let mut faults = interface_faults(&old, &new, original.stage == vk::ShaderStageFlags::FRAGMENT);
    let newest = all.iter().map(|known| known.minor_version).max().unwrap_or(0);
    if module.minor_version > newest {
        faults.push(format!("it is SPIR-V 1.{}, and the program has none newer than 1.{newest}", module.minor_version));
    }
    let is_enabled = |it: &Capability| ALWAYS.contains(it) || all.iter().any(|known| known.capabilities.contains(it));
    let unknown = module.capabilities.iter().filter(|it| !is_enabled(it));
    faults.extend(unknown.map(|it| format!("it needs the capability {it:?}, which no shader of the program has")));
    if faults.is_empty() { Ok(entry.clone()) } else { Err(faults.join("; ")) }
}
