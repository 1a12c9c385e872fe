//! A render pass that is recorded in pieces.

use super::{
    emit::{Emitter, StateCall},
    feedback,
};
use crate::{
    adapt::render_pass::{self, Opening, Piece},
    error::Result,
};
use ash::vk::{self, Handle};
use vklap_format::{codec::Arena, schema::args, trace::BlockCall};

pub struct Split<'a> {
    begin: BlockCall<'a>,
    opening: Opening,
    is_open: bool,
    subpass: usize,
    /// Under multiview no state survives the start of a pass, so these calls are repeated in each piece.
    state: Option<Vec<StateCall<'a>>>,
}

fn next_subpass(out: &Emitter) {
    // SAFETY: a pass is open, and has a further subpass.
    unsafe { out.translator.device.raw.cmd_next_subpass(out.buffer, vk::SubpassContents::INLINE) }
}

impl<'a> Split<'a> {
    /// Begins the first piece of the pass that `begin` begins.
    pub fn begin(out: &mut Emitter<'a>, begin: BlockCall<'a>, arena: &Arena) -> Result<Self> {
        let opening = Opening::of(&out.decode(begin, arena)?)?;
        let state = out.descriptions.passes.is_multiview(&opening).then(Vec::new);
        let mut split = Self { begin, opening, is_open: false, subpass: 0, state };
        split.open(out, Piece::First, arena)?;
        Ok(split)
    }

    /// Begins a piece unless one is open.
    pub fn open(&mut self, out: &mut Emitter<'a>, piece: Piece, arena: &Arena) -> Result {
        if std::mem::replace(&mut self.is_open, true) {
            return Ok(());
        }
        if piece != Piece::First {
            out.fence();
        }
        out.is_fenced = false;
        let mut begin = out.decode(self.begin, arena)?;
        render_pass::inline_contents(&mut begin);
        out.descriptions.passes.rewrite_opening(&mut begin, piece)?;
        out.emit(&mut begin)?;
        (0..self.subpass).for_each(|_| next_subpass(out));
        out.repeat(self.state.iter().flatten().copied(), arena)?;
        feedback::switch(out, true)
    }

    /// Ends the piece that is open, if one is.
    pub fn close(&mut self, out: &mut Emitter) -> Result {
        if !std::mem::take(&mut self.is_open) {
            return Ok(());
        }
        feedback::switch(out, false)?;
        (self.subpass + 1..out.descriptions.passes.subpasses(&self.opening)).for_each(|_| next_subpass(out));
        let (device, command_buffer) = (out.translator.device, out.buffer);
        // SAFETY: a pass of that kind is open, in its last subpass.
        unsafe {
            if self.opening.pass.is_null() {
                device.call(args::CmdEndRendering { command_buffer })
            } else {
                device.call(args::CmdEndRenderPass { command_buffer })
            }
        }
    }

    pub fn next_subpass(&mut self, out: &Emitter) {
        self.subpass += 1;
        // Under multiview no state survives the start of a subpass either.
        self.state.iter_mut().for_each(Vec::clear);
        if self.is_open {
            next_subpass(out);
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Unless a piece is open and keeps its state.
    pub fn must_see_calls(&self) -> bool {
        !self.is_open || self.state.is_some()
    }

    pub fn set_state(&mut self, out: &mut Emitter<'a>, call: BlockCall<'a>, arena: &Arena) -> Result {
        self.state.iter_mut().for_each(|state| state.push(out.keep(call)));
        if self.is_open || self.state.is_none() { out.replay(call, arena) } else { Ok(()) }
    }
}
