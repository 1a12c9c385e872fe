//! Says what a device lacks, and where the trace uses it.

use super::findings::Unmet;
use crate::{gpu::Gpu, survey::Survey};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lack {
    /// A feature, extension, format or limit, by its name in Vulkan.
    pub name: String,
    /// How it is needed, where the name does not say all: ` of 1024, not 256`.
    pub detail: String,
    /// The first call that needs it, as `vklap dump` numbers them.
    pub call: u64,
    /// Like `pipeline "marks", call 41`.
    pub place: String,
}

/// What programs mostly use only where it is offered.
const DISPENSABLE: [&str; 2] = ["VK_EXT_descriptor_buffer", "sparseBinding"];

#[derive(Debug)]
pub struct Refusal {
    trace: String,
    device: String,
    /// In the order of the trace.
    pub lacks: Vec<Lack>,
}

impl Refusal {
    pub(super) fn new(survey: &Survey, gpu: &Gpu, mut found: Vec<Unmet>) -> Self {
        found.sort();
        let mut lacks = Vec::<Lack>::new();
        for Unmet { place, name, detail } in found {
            if !lacks.iter().any(|lack| lack.name == name && lack.detail == detail) {
                lacks.push(Lack { name, detail, call: place.call, place: survey.describe(place) });
            }
        }
        Self { trace: survey.name.clone(), device: gpu.name(), lacks }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{} ({})", self.name, self.detail, self.place)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { trace, device, lacks } = self;
        if let [only] = &lacks[..] {
            write!(f, "{trace} needs {only}, which {device} lacks. ")?;
        } else {
            writeln!(f, "{trace} needs {} things that {device} lacks:", lacks.len())?;
            lacks.iter().try_for_each(|lack| writeln!(f, "  {lack}"))?;
        }
        if let Some(name) = DISPENSABLE.into_iter().find(|name| lacks.iter().any(|lack| lack.name == *name)) {
            write!(f, "The program may take another path under \"vklap record --hide {name}\". ")?;
        }
        f.write_str("See \"vklap devices\".")
    }
}

impl std::error::Error for Refusal {}
