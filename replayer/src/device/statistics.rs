//! What the driver says of the code that it compiled.

use super::Device;
use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};

fn value(statistic: &vk::PipelineExecutableStatisticKHR, name: &str) -> f64 {
    // SAFETY: the format says which member the driver wrote.
    unsafe {
        match statistic.format {
            Format::BOOL32 => statistic.value.b32.into(),
            // NVIDIA 580 gives 2^36 bytes for the simplest shader, so the upper half is not part of the size.
            Format::UINT64 if name == "Local Memory Size" => (statistic.value.u64 as u32).into(),
            Format::INT64 => statistic.value.i64 as f64,
            Format::UINT64 => statistic.value.u64 as f64,
            _ => statistic.value.f64,
        }
    }
}

/// Those of one stage, by name. Where it was compiled in several ways, each name starts with the driver's for that way.
/// What the driver fails to tell is left out.
///
/// # Safety
/// `pipeline` is the device's, and the plan captures statistics.
pub unsafe fn statistics(device: &Device, pipeline: vk::Pipeline, stage: vk::ShaderStageFlags) -> Vec<(String, f64)> {
    // SAFETY: the instance outlives the device, and nothing is done to it.
    let driver = ash::khr::pipeline_executable_properties::Device::new(unsafe { device.instance.raw() }, &device.raw);
    // SAFETY: the caller's promise.
    let all = unsafe { driver.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline)) };
    let own: Vec<_> = (0..).zip(all.unwrap_or_default()).filter(|(_, it)| it.stages.contains(stage)).collect();
    let mut found = Vec::new();
    for (index, executable) in &own {
        let way = executable.name_as_c_str().ok().filter(|_| own.len() > 1);
        let way = way.map(|name| format!("{}: ", name.to_string_lossy())).unwrap_or_default();
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(*index);
        // SAFETY: as above, and the pipeline has that executable.
        for statistic in unsafe { driver.get_pipeline_executable_statistics(&info) }.unwrap_or_default() {
            let name = statistic.name_as_c_str().unwrap_or_default().to_string_lossy();
            found.push((format!("{way}{name}"), value(&statistic, &name)));
        }
    }
    found
}
