//! Frames that are alike, with the few others among them.

use super::work::FrameWork;
use std::ops::Range;

/// A stretch has at least this many frames that are alike.
const FEWEST: usize = 3;
/// It goes on past this many frames of any kind,
const ANY: usize = 4;
/// and past this many that do its work but take far longer.
const HEAVIER: usize = 15;

/// Chains of frames that are each like one shortly before. So a scene may drift, and kinds of frames may alternate.
fn chains(frames: &[FrameWork]) -> Vec<Range<usize>> {
    // By frame: where its chain starts, and how many frames it has so far.
    let (mut ends, mut chains) = (Vec::<(usize, usize)>::new(), Vec::<Range<usize>>::new());
    for (at, frame) in frames.iter().enumerate() {
        let mut before = (at.saturating_sub(HEAVIER + 1)..at).rev();
        let link = before.find(|&earlier| frames[earlier].is_like(frame)).filter(|&earlier| {
            let between = &frames[earlier + 1..at];
            between.len() <= ANY
                || between
                    .iter()
                    .all(|other| other.shaded.is_some() && other.does_the_same(frame) && other.time > frame.time)
        });
        let (mut start, count) = link.map_or((at, 1), |earlier| (ends[earlier].0, ends[earlier].1 + 1));
        ends.push((start, count));
        if count >= FEWEST {
            while let Some(overlapped) = chains.pop_if(|last| last.end > start) {
                start = start.min(overlapped.start);
            }
            chains.push(start..at + 1);
        }
    }
    chains
}

/// The frame of median time.
pub fn usual(frames: &[FrameWork]) -> &FrameWork {
    let mut sorted: Vec<_> = frames.iter().collect();
    sorted.select_nth_unstable_by_key((frames.len() - 1) / 2, |frame| frame.time).1
}

fn is_loading(frames: &[FrameWork]) -> bool {
    let most =
        |holds: &dyn Fn(&FrameWork) -> bool| frames.iter().filter(|frame| holds(frame)).count() * 2 > frames.len();
    let buffers = usual(frames).buffers;
    most(&|frame| match frame.shaded {
        Some(shaded) => shaded == 0 || frame.only_transfers || (frame.resources > 0 && frame.transfers * 2 > shaded),
        None => frame.resources > 0 && frame.buffers != buffers,
    })
}

/// Whether the first of many frames makes and fills resources, as none soon after it does.
fn sets_up(frames: &[FrameWork]) -> bool {
    let less = |other: &FrameWork| other.transfers + 1 < frames[0].transfers && other.resources < frames[0].resources;
    frames.len() > 2 * ANY && frames[1..].iter().take(HEAVIER).all(less)
}

/// The steady stretches, in order.
pub fn steady(frames: &[FrameWork]) -> Vec<Range<usize>> {
    let mut stretches = chains(frames);
    stretches.retain(|stretch| !is_loading(&frames[stretch.clone()]));
    let limits: Vec<_> = stretches.iter().skip(1).map(|next| next.start).chain([frames.len()]).collect();
    let mut taken = 0;
    for (stretch, limit) in stretches.iter_mut().zip(limits) {
        let usual = usual(&frames[stretch.clone()]);
        // A hitch may be a stretch's first or last frame. Where calls were not timed, only its time tells.
        let belongs = |at: &usize| {
            let (frame, is_end) = (&frames[*at], *at == 0 || *at + 1 == frames.len());
            frame.includes(usual) || (frame.shaded.is_none() && is_end && frame.takes_as_long(usual))
        };
        stretch.start -= (taken..stretch.start).rev().take(ANY).take_while(belongs).count();
        let is_next = |at: &usize| frames.get(limit).is_some_and(|next| next.does_the_same(&frames[*at]));
        stretch.end += (stretch.end..limit).take(ANY).take_while(|at| belongs(at) && !is_next(at)).count();
        // A scene's first frames may still load it.
        stretch.start += frames[stretch.clone()].iter().take_while(|frame| frame.uploads_more(usual)).count();
        stretch.start += usize::from(sets_up(&frames[stretch.clone()]));
        taken = stretch.end;
    }
    stretches
}
