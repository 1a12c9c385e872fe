//! What a replay asks of a device, where the registry's providers do not say it all. `schema/policy.txt` has the rules.
//!
//! These serve vklap's own crates and may change in any release.

use super::{Command, EnumId, StructId};

/// What a command, a struct or a value needs of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// It never reaches a driver, or is only a hint that can be left out.
    Nothing,
    /// One of its providers.
    Provider,
    /// That, and this feature.
    Feature(&'static str),
}

#[allow(clippy::all)]
mod generated {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

impl Needs {
    pub fn of_command(command: Command) -> Self {
        generated::command_needs(command)
    }

    pub fn of_struct(id: StructId) -> Self {
        generated::struct_needs(id)
    }

    /// Of a value of an enum, or of one flag.
    pub fn of_value(id: EnumId, value: i64) -> Self {
        generated::value_needs((id, value))
    }
}

/// What takes the place of a value or of one flag where a device lacks it. Zero leaves a flag out.
pub fn stand_in(id: EnumId, value: i64) -> Option<i64> {
    generated::stand_in((id, value))
}

/// Whether a struct ties an object to a window, another process, a device group or a debugger.
pub fn is_never_replayed(id: StructId) -> bool {
    generated::never_replayed(id)
}

/// Whether a struct shares an allocation with another process or API.
pub fn shares_memory(id: StructId) -> bool {
    generated::shares_memory(id)
}

/// Whether every replay does a device extension's work without the driver, or leaves it undone.
pub fn is_built_in(extension: &str) -> bool {
    generated::built_in(extension)
}

/// Whether no replay enables a feature.
pub fn is_never_enabled(feature: &str) -> bool {
    generated::never_enabled(feature)
}

/// Whether a feature changes what shaders or draws do, though no call shows its use.
pub fn is_unseen(feature: &str) -> bool {
    generated::unseen(feature)
}

/// The name of a member of a feature struct, which is its own unless a later, different feature took that.
pub fn feature_name(owner: &str, member: &'static str) -> &'static str {
    generated::rename((owner, member)).unwrap_or(member)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk;

    #[test]
    fn a_dynamic_state_and_its_command_need_the_same_feature() {
        let feature = Needs::Feature("extendedDynamicState3PolygonMode");
        assert_eq!(Needs::of_value(EnumId::DynamicState, vk::DynamicState::POLYGON_MODE_EXT.as_raw().into()), feature);
        assert_eq!(Needs::of_command(Command::CmdSetPolygonModeEXT), feature);
        assert_eq!(Needs::of_command(Command::CmdSetViewport), Needs::Provider);
    }

    #[test]
    fn a_stage_and_its_wide_twin_have_the_same_stand_in() {
        use vk::PipelineStageFlags as Stage;
        for id in [EnumId::PipelineStageFlagBits, EnumId::PipelineStageFlagBits2] {
            assert_eq!(
                stand_in(id, Stage::GEOMETRY_SHADER.as_raw().into()),
                Some(Stage::VERTEX_SHADER.as_raw().into())
            );
            assert_eq!(stand_in(id, Stage::FRAGMENT_SHADER.as_raw().into()), None);
        }
    }

    #[test]
    fn of_the_features_with_layout_in_their_names_only_those_of_shaders_are_unseen() {
        let features = ["scalarBlockLayout", "unifiedImageLayoutsVideo", "dynamicPipelineLayout"];
        assert_eq!(features.map(is_unseen), [true, false, false]);
    }
}
