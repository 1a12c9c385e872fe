//! Render passes while a command buffer is filled: their stamps, and their pieces at the `isolated` level.

use super::{Filler, Filling};
use crate::{
    adapt::aligned_copies::Stale,
    commands::{
        full_barrier,
        recordings::Recording,
        split::{Contents, Opening, Piece},
    },
    error::{Result, unknown},
    timing::Mark,
};
use ash::vk::{self, Handle};
use vklap_format::{
    codec::{Arena, Decoded},
    results::{Level, SiteId, SiteKind},
    schema::{HandleKind, args},
    trace::BlockCall,
};

/// The render pass that the calls are in.
pub(super) struct Pass<'a> {
    pub opening: Opening,
    pub subpass: usize,
    /// The next end only suspends it.
    suspends: bool,
    pub site: Option<SiteId>,
    /// Its own span: at the `pass` level, or at `isolated` when it is timed whole.
    span: Option<(SiteId, Mark)>,
    pub is_timed_whole: bool,
    pub split: Option<Split<'a>>,
}

pub(super) struct Split<'a> {
    begin: BlockCall<'a>,
    pub is_open: bool,
    /// Under multiview no state survives the start of a pass, so these calls are repeated in each piece.
    pub state: Option<Vec<(BlockCall<'a>, &'a Recording)>>,
}

impl<'a> Filling<'a> {
    pub(super) fn begin_pass(&mut self, call: BlockCall<'a>, decoded: &mut Decoded, arena: &Arena) -> Result {
        let opening = Opening::take(decoded)?;
        let suspends = opening.flags.contains(vk::RenderingFlags::SUSPENDING);
        if let Some(pass) = &mut self.pass {
            pass.suspends = suspends;
            return Ok(());
        }
        // The pass's own dependency may be all that orders it after a write.
        self.stale = self.stale.max(Stale::Written);
        self.refresh_aligned_copies();
        self.stale = Stale::Written;
        let Filler { stamper, translator, passes, kept, device, .. } = &mut self.with;
        let views = passes.views(kept, &opening, 0)?;
        let details = || {
            let name = |kind| translator.last_name(kind).filter(|_| !opening.pass.is_null());
            let named = name(HandleKind::RenderPass).or_else(|| name(HandleKind::Framebuffer));
            (named, format!("{}x{}", opening.area.width, opening.area.height))
        };
        let site = (stamper.level() >= Some(Level::Pass))
            .then(|| stamper.site(stamper.key(SiteKind::Pass, call.spelling, None), None, details));
        let mut pass = Pass { opening, subpass: 0, suspends, site, span: None, is_timed_whole: false, split: None };
        match (stamper.level(), site) {
            (Some(Level::Pass), Some(site)) if stamper.selects(call.spelling) => {
                pass.span = Some((site, stamper.mark()?))
            }
            (Some(Level::Isolated), _) => {
                let contents = Contents::ahead(self.walk.clone(), &opening)?;
                let splits = contents.timed > 0 && passes.can_split(device, kept, &opening, &contents)?;
                pass.is_timed_whole = contents.timed > 0 && !splits;
                if splits && !stamper.is_counting() {
                    pass.split = Some(Split {
                        begin: call,
                        is_open: false,
                        state: passes.is_multiview(&opening).then(Vec::new),
                    });
                    self.pass = Some(pass);
                    self.open_piece(Piece::First, arena)?;
                    return self.close_piece();
                }
                if pass.is_timed_whole && !stamper.is_counting() && stamper.may_select_within() {
                    let whole = stamper.site(stamper.key(SiteKind::WholePass, call.spelling, None), site, details);
                    pass.span = Some((whole, self.begin_isolation()?));
                }
            }
            _ => {}
        }
        (self.pass, self.is_fenced) = (Some(pass), false);
        self.with.stamper.set_views(Some(views));
        self.emit(decoded)
    }

    pub(super) fn end_pass(&mut self, decoded: &mut Decoded, arena: &Arena) -> Result {
        if self.pass.as_ref().ok_or_else(|| unknown("a render pass"))?.suspends {
            return Ok(());
        }
        self.close_piece()?;
        self.open_piece(Piece::Last, arena)?;
        self.emit(decoded)?;
        self.with.stamper.set_views(None);
        match self.pass.take() {
            Some(Pass { span: Some((site, mark)), is_timed_whole: true, .. }) => self.end_isolation(site, mark),
            Some(Pass { span: Some((site, mark)), .. }) => self.with.stamper.close(site, mark),
            _ => Ok(()),
        }
    }

    /// In a split pass, begins a piece unless one is open.
    #[inline(always)]
    pub(super) fn open_piece(&mut self, piece: Piece, arena: &Arena) -> Result {
        match &self.pass {
            Some(Pass { split: Some(Split { is_open: false, begin, .. }), .. }) => {
                self.begin_piece(*begin, piece, arena)
            }
            _ => Ok(()),
        }
    }

    fn begin_piece(&mut self, begin: BlockCall<'a>, piece: Piece, arena: &Arena) -> Result {
        if piece != Piece::First && !self.is_fenced {
            full_barrier(self.with.device, self.buffer);
        }
        self.is_fenced = false;
        let decoded = &mut self.decode(begin, arena)?;
        self.with.passes.rewrite_opening(decoded, piece)?;
        self.emit(decoded)?;
        let Some(Pass { split: Some(split), .. }) = &mut self.pass else { return Ok(()) };
        split.is_open = true;
        let layouts = self.with.translator.layouts;
        for (call, recording) in split.state.clone().unwrap_or_default() {
            self.with.translator.layouts = recording.layouts.as_deref();
            let decoded = &mut self.decode(call, arena)?;
            self.emit(decoded)?;
        }
        self.with.translator.layouts = layouts;
        Ok(())
    }

    /// In a split pass, ends the piece that is open.
    pub(super) fn close_piece(&mut self) -> Result {
        let Some(Pass { split: Some(Split { is_open: is_open @ true, .. }), opening, .. }) = &mut self.pass else {
            return Ok(());
        };
        *is_open = false;
        let (device, command_buffer) = (self.with.device, self.buffer);
        // SAFETY: a pass of that kind, with one subpass, is open.
        unsafe {
            if opening.pass.is_null() {
                device.call(args::CmdEndRendering { command_buffer })
            } else {
                device.call(args::CmdEndRenderPass { command_buffer })
            }
        }
    }
}
