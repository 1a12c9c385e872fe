//! What partly resident images ask of a device.

use super::{
    context::Context,
    needs::{ImageKind, Need},
};
use ash::vk::{self, SampleCountFlags as Samples};
use rustc_hash::FxHashMap;
use vklap_format::{
    schema::{StructId, args},
    trace::Tiles,
    view::AnyView,
};

#[derive(Default)]
pub struct Sparse {
    /// Until the note of its tiles has come.
    made: FxHashMap<vk::Image, ImageKind>,
}

impl Sparse {
    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        let args = (any.id() == StructId::CreateImageArgs).then(|| any.view::<args::CreateImage>())?;
        let info = args.create_info().filter(|info| info.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY))?;
        let is_flat = info.image_type == vk::ImageType::TYPE_2D;
        context.feature_if(true, if is_flat { "sparseResidencyImage2D" } else { "sparseResidencyImage3D" });
        context.feature_if(info.samples == Samples::TYPE_2, "sparseResidency2Samples");
        context.feature_if(info.samples == Samples::TYPE_4, "sparseResidency4Samples");
        context.feature_if(info.samples == Samples::TYPE_8, "sparseResidency8Samples");
        context.feature_if(info.samples == Samples::TYPE_16, "sparseResidency16Samples");
        self.made.insert(*args.image()?, ImageKind::of(&info)).map(drop)
    }

    pub fn tiles(&self, context: &mut Context, image: vk::Image, tiles: Tiles) {
        if let Some(&kind) = self.made.get(&image).filter(|_| tiles.aspects != vk::ImageAspectFlags::METADATA) {
            context.need(Need::Tile(kind, tiles.aspects, tiles.extent));
        }
    }
}
