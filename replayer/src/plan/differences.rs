//! Notes where the replay's device differs from the program's in ways that the trace can live with.

use super::{
    built_in,
    enabled::{Enabled, promotions},
    findings::Findings,
    support::best_name,
};
use crate::{
    gpu::Abilities,
    survey::{Need, Survey},
};
use vklap_format::schema::rules;

const NOT_ENABLED: &str = "Not enabled, since the device lacks them and the trace can do without";

pub(super) fn note_extensions(survey: &Survey, enabled: &Enabled, findings: &mut Findings) {
    for name in survey.extensions.iter().filter(|name| !built_in::replaces(name)) {
        match promotions(name).find(|name| enabled.provides(name)) {
            Some(same) if same == name => {}
            Some(newer) => {
                findings.note("extensions", "Used under another name", format!("{name} ({})", best_name(&[newer])))
            }
            None => findings.note("extensions", NOT_ENABLED, name),
        }
    }
}

pub(super) fn note_features(survey: &Survey, enabled: &Enabled, findings: &mut Findings) {
    for &feature in survey.features.iter().filter(|&&feature| !enabled.has(feature) && built_in::passes_on(feature)) {
        let opening = match rules::is_unseen(feature.0) {
            true => "The device lacks these, so output may differ if shaders rely on them",
            false => NOT_ENABLED,
        };
        findings.note("features", opening, feature);
    }
}

pub(super) fn note_subgroup_size(survey: &Survey, abilities: &Abilities, findings: &mut Findings) {
    let sizes = [&survey.recorded, abilities].map(|abilities| abilities.property("subgroupSize", 0));
    let uses_subgroups =
        survey.uses.needs.keys().any(|need| matches!(need, Need::Property("subgroupSupportedStages", _)));
    if let [Some(recorded), Some(own)] = sizes
        && uses_subgroups
        && recorded != own
    {
        findings.note("shaders", "Subgroups have another size, so output may differ", format!("{own}, not {recorded}"));
    }
}
