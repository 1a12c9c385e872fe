//! Hashes of what a call does. No handle goes into them, so another recording of the program has the same.

use super::identity::{Prints, hash};
use crate::{adapt::render_pass::Opening, error::Result};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;
use vklap_format::{
    codec::{self, Arena, DecodeHooks, Decoded, Verbatim},
    results::Size,
    schema::{Command, HandleKind, args, role::Work},
    trace::BlockCall,
};

/// So many calls' arguments are remembered, since frames repeat most of them.
pub const REMEMBERED: usize = 1 << 16;

/// What stands for each object: for a render pass a hash of its description, and else how many of its kind came before.
#[derive(Default)]
pub struct Objects {
    tokens: FxHashMap<(HandleKind, u64), u64>,
    counts: FxHashMap<HandleKind, u64>,
    /// The prints of calls that bind them, by a hash of the arguments, until a handle changes its meaning.
    bindings: FxHashMap<u64, u64>,
}

impl Objects {
    pub const KINDS: [HandleKind; 4] =
        [HandleKind::Buffer, HandleKind::ImageView, HandleKind::DescriptorSet, HandleKind::RenderPass];

    /// `call` was decoded with these as its hooks.
    pub fn add(&mut self, call: &Decoded) -> Result {
        let Some((kind, made)) = call.outputs() else { return Ok(()) };
        for &handle in made {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            let token =
                if kind == HandleKind::RenderPass { XxHash3_64::oneshot(&call.encode_inputs()?) } else { *count };
            if self.tokens.insert((kind, handle), token).is_some() {
                self.bindings.clear();
            }
        }
        Ok(())
    }
}

impl DecodeHooks for Objects {
    fn handle(&mut self, kind: HandleKind, recorded: u64) -> u64 {
        self.tokens.get(&(kind, recorded)).copied().unwrap_or(0)
    }
}

/// Of the last call that bound each sort of input. That is most often the one that differs from draw to draw.
#[derive(Default)]
pub struct Inputs {
    vertices: u64,
    indices: u64,
    descriptors: u64,
    pub constants: u64,
}

impl Inputs {
    pub fn bind(&mut self, call: BlockCall, objects: &mut Objects, arena: &Arena) -> Result {
        let command = call.spelling.command();
        let print = match command {
            Command::CmdPushConstants => {
                let decoded = codec::decode(command, call.payload, arena, &mut Verbatim)?;
                self.constants = XxHash3_64::oneshot(decoded.view::<args::CmdPushConstants>().values());
                return Ok(());
            }
            // Addresses differ from recording to recording, and offsets in a ring from frame to frame.
            Command::CmdBindDescriptorBuffersEXT
            | Command::CmdSetDescriptorBufferOffsetsEXT
            | Command::CmdSetDescriptorBufferOffsets2EXT => {
                return Ok(());
            }
            Command::CmdPushConstants2 => &mut self.constants,
            Command::CmdBindVertexBuffers | Command::CmdBindVertexBuffers2 => &mut self.vertices,
            Command::CmdBindIndexBuffer | Command::CmdBindIndexBuffer2 => &mut self.indices,
            _ => &mut self.descriptors,
        };
        let key = XxHash3_64::oneshot_with_seed(command as u64, call.payload);
        if let Some(&known) = objects.bindings.get(&key) {
            *print = known;
            return Ok(());
        }
        *print = XxHash3_64::oneshot(&codec::decode(command, call.payload, arena, objects)?.encode_inputs()?);
        if objects.bindings.len() >= REMEMBERED {
            objects.bindings.clear();
        }
        objects.bindings.insert(key, *print);
        Ok(())
    }

    /// `target` is the print of its pass.
    pub fn prints(&self, action: &Action, work: Work, target: u64) -> Prints {
        let indices = if action.is_indexed { self.indices } else { 0 };
        let geometry = hash([action.first, self.vertices, indices]);
        match work {
            Work::Draw | Work::MeshDraw => [target, action.amount, geometry, self.descriptors, self.constants],
            Work::Dispatch | Work::Trace => [0, action.amount, action.first, self.constants, self.descriptors],
            // Their objects often take turns from frame to frame.
            Work::Build | Work::WriteImage | Work::WriteBuffer | Work::WriteAttachments => {
                [target, action.amount, 0, 0, 0]
            }
        }
    }
}

/// What an action's own arguments say.
#[derive(Clone, Copy)]
pub struct Action {
    /// Without its instances, of which culling leaves now more and now fewer.
    amount: u64,
    /// Where in its buffers it starts.
    first: u64,
    is_indexed: bool,
}

impl Action {
    pub fn new(call: &Decoded, size: &Size) -> Self {
        let of_indices = |count: u32, first: u32, offset: i32| (count, hash([first.into(), offset as u64]), true);
        macro_rules! indirect {
            ($($ty:ident),*) => { None$(.or(call.try_view::<args::$ty>().map(|a| (0, a.offset, false))))* };
        }
        let direct = match call.command() {
            Command::CmdDraw => {
                call.try_view::<args::CmdDraw>().map(|a| (a.vertex_count, a.first_vertex.into(), false))
            }
            Command::CmdDrawIndexed => call
                .try_view::<args::CmdDrawIndexed>()
                .map(|a| of_indices(a.index_count, a.first_index, a.vertex_offset)),
            Command::CmdDrawMultiEXT => {
                let first = call.view::<args::CmdDrawMultiEXT>().vertex_info().first().copied();
                first.map(|draw| (draw.vertex_count, draw.first_vertex.into(), false))
            }
            Command::CmdDrawMultiIndexedEXT => {
                let first = call.view::<args::CmdDrawMultiIndexedEXT>().index_info().first().copied();
                first.map(|draw| of_indices(draw.index_count, draw.first_index, draw.vertex_offset))
            }
            _ => indirect!(
                CmdDrawIndirect,
                CmdDrawIndexedIndirect,
                CmdDrawIndirectCount,
                CmdDrawIndexedIndirectCount,
                CmdDrawMeshTasksIndirectEXT,
                CmdDrawMeshTasksIndirectCountEXT,
                CmdDispatchIndirect
            ),
        };
        match direct {
            Some((count, first, is_indexed)) => Self { amount: count.into(), first, is_indexed },
            None => Self { amount: XxHash3_64::oneshot(size.text.as_bytes()), first: 0, is_indexed: false },
        }
    }
}

/// Its area and its prints. `call` was decoded with [`Objects`] as its hooks.
pub fn of_pass(call: &Decoded) -> Result<(vk::Extent2D, Prints)> {
    let Opening { area, pass, .. } = Opening::of(call)?;
    let (mut described, mut views) = (pass.as_raw(), 0);
    if let Some(info) = call.try_view::<args::CmdBeginRendering>().and_then(|args| args.rendering_info()) {
        for attachment in info.color_attachments().map(Some).chain([info.depth_attachment()]) {
            described = hash([described, attachment.map_or(0, |attachment| attachment.load_op.as_raw() as u64 + 1)]);
            views = hash([views, attachment.map_or(0, |attachment| attachment.image_view.as_raw())]);
        }
    }
    Ok((area, [described, hash([area.width.into(), area.height.into()]), views, 0, 0]))
}
