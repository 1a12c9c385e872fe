//! Structs of a chain that say only what holds without them, so that a device which lacks them loses nothing.

use ash::vk;
use vklap_format::{
    schema::{Field, Shape, StructId, Ty},
    view::AnyView,
};

/// Whether a field is one small value, and that is zero.
fn is_zero(owner: AnyView, field: &Field) -> bool {
    match (field.shape, field.ty) {
        (Shape::Value, Ty::Struct(id)) if field.ty.size() <= 8 => {
            owner.nested(field, 0).is_some_and(|inner| id.info().fields.iter().all(|field| is_zero(inner, field)))
        }
        (Shape::Value, _) => owner.bits(field, 0) == Some(0),
        _ => false,
    }
}

pub fn is_neutral(any: AnyView) -> bool {
    match any.id() {
        StructId::PipelineRasterizationLineStateCreateInfo => {
            let state = any.view::<vk::PipelineRasterizationLineStateCreateInfoKHR>();
            state.line_rasterization_mode == vk::LineRasterizationModeKHR::DEFAULT && state.stippled_line_enable == 0
        }
        StructId::PipelineVertexInputDivisorStateCreateInfo => {
            let state = any.view::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>();
            state.vertex_binding_divisors().iter().all(|binding| binding.divisor == 1)
        }
        StructId::PipelineColorWriteCreateInfoEXT => {
            !any.view::<vk::PipelineColorWriteCreateInfoEXT>().color_write_enables().contains(&vk::FALSE)
        }
        StructId::PipelineRasterizationConservativeStateCreateInfoEXT => {
            let state = any.view::<vk::PipelineRasterizationConservativeStateCreateInfoEXT>();
            state.conservative_rasterization_mode == vk::ConservativeRasterizationModeEXT::DISABLED
        }
        StructId::PipelineSampleLocationsStateCreateInfoEXT => {
            any.view::<vk::PipelineSampleLocationsStateCreateInfoEXT>().sample_locations_enable == 0
        }
        StructId::MultisampledRenderToSingleSampledInfoEXT => {
            any.view::<vk::MultisampledRenderToSingleSampledInfoEXT>().multisampled_render_to_single_sampled_enable == 0
        }
        // Judged with the rest of its pipeline.
        StructId::PipelineRasterizationDepthClipStateCreateInfoEXT => true,
        // Judged by the sampler's border colour.
        StructId::SamplerCustomBorderColorCreateInfoEXT => true,
        // These mean something by being there at all.
        StructId::PipelineRenderingCreateInfo | StructId::PipelineColorBlendAdvancedStateCreateInfoEXT => false,
        StructId::DebugUtilsObjectNameInfoEXT => {
            let info = any.view::<vk::DebugUtilsObjectNameInfoEXT>();
            info.object_type == vk::ObjectType::UNKNOWN && info.object_handle == 0 && info.p_object_name.is_null()
        }
        id => {
            let mut after_chain = id.info().fields.iter().skip(2);
            after_chain.all(|field| matches!(field.shape, Shape::Pointer(_)) || is_zero(any, field))
        }
    }
}
