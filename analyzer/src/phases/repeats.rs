//! A pattern of submissions that comes again and again.

use super::work::{FrameWork, Tally};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, collections::BTreeSet, ops::Range};
use vklap_format::FrameNumber;

/// Every period up to this is tried, and as many of the commonest distances between equal submissions.
const TRIED: usize = 32;
/// The shortest period wins that fits this nearly as well as the best.
const NEARLY: f64 = 0.9;

/// The share of the submissions with shaders that come again `period` later, and the longest range that all do.
fn fit(frames: &[FrameWork], kinds: &[usize], period: usize) -> (f64, Range<usize>) {
    let (mut counted, mut matched, mut start, mut longest, mut shades) = (0, 0, 0, 0..0, false);
    for at in 0..kinds.len() - period {
        counted += usize::from(frames[at].shades());
        if kinds[at] != kinds[at + period] {
            (start, shades) = (at + 1, false);
            continue;
        }
        matched += usize::from(frames[at].shades());
        shades |= frames[at].shades();
        if shades && at + 1 - start > longest.len() {
            longest = start..at + 1;
        }
    }
    (matched as f64 / counted.max(1) as f64, longest)
}

/// The repeats of a pattern of several submissions. There are none if most submissions are the same, or none repeat.
pub fn find(frames: &[FrameWork], awaited: &BTreeSet<FrameNumber>) -> Vec<Range<usize>> {
    // The program may wait at an empty submission.
    let is_awaited = |at: usize| {
        let next = awaited.range(frames[at].frame..).next();
        next.is_some_and(|&wait| frames.get(at + 1).is_none_or(|later| wait < later.frame))
    };
    let (mut seen, mut distances, mut kinds) = (FxHashMap::default(), FxHashMap::<_, usize>::default(), Vec::new());
    for (at, frame) in frames.iter().enumerate() {
        let key = match frame.shaded {
            Some(_) => (Some(&frame.tally), 0, false),
            None => (None, frame.buffers, is_awaited(at)),
        };
        let (kind, last) = seen.entry(key).or_insert((at, at));
        *distances.entry(at - std::mem::replace(last, at)).or_default() += 1;
        kinds.push(*kind);
    }
    let mut distances: Vec<_> = distances.into_iter().collect();
    distances.sort_unstable_by_key(|&(distance, count)| (Reverse(count), distance));
    let periods: BTreeSet<_> = distances.iter().take(TRIED).map(|&(distance, _)| distance).chain(1..=TRIED).collect();
    let fits = periods.range(1..frames.len() / 2 + 1).map(|&period| (period, fit(frames, &kinds, period)));
    let fits: Vec<_> = fits.filter(|(period, (_, range))| range.len() >= *period).collect();
    let best = fits.iter().map(|(_, (share, _))| *share).fold(0.0, f64::max);
    let Some(&(period @ 2.., (_, ref range))) = fits.iter().find(|(_, (share, _))| *share >= best * NEARLY) else {
        return Vec::new();
    };
    // Where the range holds a part of a repeat too, a repeat ends at a wait.
    let mut starts = range.start..=range.start + range.len() % period;
    let start = starts.find(|start| is_awaited(start + period - 1)).unwrap_or(range.start);
    let (pattern, mut work) = (&kinds[start..start + period], Tally::default());
    if pattern.iter().all(|&kind| kind == pattern[0]) {
        return Vec::new();
    }
    frames[start..start + period].iter().filter(|frame| frame.shades()).for_each(|frame| work.extend(&frame.tally));

    let (mut repeats, mut at, mut other) = (Vec::new(), 0, None::<(usize, Tally)>);
    while at < frames.len() {
        if kinds[at..].starts_with(pattern) {
            repeats.push(at..at + period);
            (at, other) = (at + period, None);
            continue;
        }
        // The same work may be split into other submissions, or have more with it.
        if frames[at].shaded.is_some_and(|shaded| shaded > 0) {
            let (first, so_far) = other.get_or_insert((at, Tally::default()));
            so_far.extend(&frames[at].tally);
            if so_far.shared(&work) == work.total() {
                repeats.push(*first..at + 1);
                other = None;
            }
        }
        at += 1;
    }
    repeats
}
