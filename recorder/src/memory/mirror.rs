//! The program's view of one allocation, and how its writes are told from the device's.
//!
//! A page of the view is either *shared* with the device or *private*, a shadow. A private page has a baseline:
//! where the view differs from that the program wrote, and where the device's memory does the device wrote. That
//! is exact to the byte. Of a shared page only the fact that the program wrote it is known, which costs nothing
//! when the device writes.

use super::{
    diff::{Runs, changed, joined, overlap, shifted},
    occupants::within,
    progress::TransferId,
};
use crate::os::{
    pages::{self, Baseline, Live, PAGE, Pages},
    watch::Watched,
};
use rangemap::{RangeMap, RangeSet};
use std::{io, ops::Range};

/// Unchanged bytes between two changes that are cheaper to record than a second write is.
pub const CHEAP_GAP: usize = 32;

/// The bytes of an allocation that may not hold the same in a replay, and must not be recorded by accident.
pub struct Hazards<'a> {
    /// What the work in flight may write at any place, such as storage buffers.
    pub shaded: &'a RangeSet<usize>,
    /// What the work in flight does write.
    pub transferred: &'a RangeMap<usize, TransferId>,
    /// Optimally tiled images.
    pub opaque: &'a RangeSet<usize>,
    /// The parts of those that a buffer or linear image is bound to as well.
    pub aliased: &'a RangeSet<usize>,
    /// Writes are recorded in whole words of this size.
    pub word: usize,
}

impl Hazards<'_> {
    pub fn in_flight(&self, range: &Range<usize>) -> bool {
        self.shaded.overlaps(range) || self.transferred.overlaps(range)
    }

    /// The whole words that `run` touches, up to `end`.
    pub fn words(&self, run: Range<usize>, end: usize) -> Range<usize> {
        run.start / self.word * self.word..run.end.next_multiple_of(self.word).min(end)
    }

    /// The parts of a written page that may be the program's work.
    fn of_the_program(&self, page: Range<usize>) -> Vec<Range<usize>> {
        // The program wrote something here. Where nothing would be left, it knows better than the recorder.
        let unless_empty = |rest: Vec<_>, all| if rest.is_empty() { all } else { rest };
        let parts = unless_empty(self.transferred.gaps(&page).collect(), vec![page.clone()]);
        let readable = parts.iter().flat_map(|part| self.opaque.gaps(part).chain(within(self.aliased, part)));
        unless_empty(readable.collect::<RangeSet<_>>().into_iter().collect(), parts.clone())
    }
}

/// What one collection found.
#[derive(Default)]
pub struct Found {
    /// Bytes to be read from the baseline.
    pub exact: Runs,
    /// Bytes to be read from the view.
    pub whole: Runs,
    /// Whether `whole` includes bytes that the device may be writing.
    pub contested: bool,
}

pub struct Mirror {
    view: Watched,
    /// `None` once every page is private.
    spare: Option<Pages>,
    device: Live,
    private: RangeSet<usize>,
    baseline: Baseline,
}

impl Mirror {
    /// Every page is private. `device` must hold zeros.
    pub fn shadow(view: Watched, device: Live) -> io::Result<Self> {
        let private = RangeSet::from_iter(std::iter::once(0..device.len()));
        Ok(Self { view, spare: None, device, private, baseline: Baseline::zeroed(device.len())? })
    }

    /// Every page starts out shared.
    pub fn shared(view: Watched, spare: Pages, device: Live) -> io::Result<Self> {
        Ok(Self {
            view,
            spare: Some(spare),
            device,
            private: RangeSet::new(),
            baseline: Baseline::zeroed(device.len())?,
        })
    }

    pub fn view(&self) -> Live {
        self.view.pages.live()
    }

    pub fn is_side_by_side(&self) -> bool {
        self.view.is_side_by_side()
    }

    pub fn baseline(&mut self) -> &mut Baseline {
        &mut self.baseline
    }

    /// The whole pages of `range` that are still shared.
    pub fn shared_pages(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let page = pages::system_page();
        let whole = range.start / page * page..range.end.next_multiple_of(page);
        if self.spare.is_some() { self.private.gaps(&whole).collect() } else { Vec::new() }
    }

    /// Finds the program's writes and passes those in private pages on to the device. Then makes `detach` private,
    /// which must be shared pages that the device is not writing.
    pub fn collect(&mut self, hazards: &Hazards, detach: &[Range<usize>]) -> Found {
        let (mut found, all) = (Found::default(), 0..self.device.len());
        // Taken before the scan, so that a write which the scan misses shows as a difference.
        for range in detach.iter().map(|range| overlap(range, &all)) {
            self.device.read(range.start, self.baseline.get(range));
        }
        for written in self.view.take_written() {
            self.note_written(overlap(&written, &all), pages::system_page(), hazards, &mut found);
        }
        for range in detach {
            if self.spare.as_ref().is_some_and(|spare| self.view.pages.detach(range.clone(), spare).is_ok()) {
                self.view.renew(range.clone());
                self.private.insert(range.clone());
                for page in pages::split(overlap(range, &all)) {
                    self.push(page, hazards, &mut found.exact);
                }
            }
        }
        found
    }

    /// The program has written somewhere in each page of `page_size` in `written`.
    fn note_written(&mut self, written: Range<usize>, page_size: usize, hazards: &Hazards, found: &mut Found) {
        for page in pages::split_by(page_size, written) {
            if self.private.contains(&page.start) {
                pages::split(page).for_each(|part| self.push(part, hazards, &mut found.exact));
            } else {
                found.contested |= hazards.shaded.overlaps(&page);
                hazards.of_the_program(page).into_iter().for_each(|part| found.whole.push(part, 0));
            }
        }
    }

    fn push(&mut self, page: Range<usize>, hazards: &Hazards, runs: &mut Runs) {
        let (view, old) = (self.view(), self.baseline.get(page.clone()));
        if view.equals(page.start, old) {
            return;
        }
        let new = &mut [0; PAGE][..page.len()];
        view.read(page.start, new);
        // Where nothing else writes the page, its changes go in few, long runs.
        let gap = if hazards.in_flight(&page) || hazards.opaque.overlaps(&page) { 0 } else { CHEAP_GAP };
        for run in joined(changed(old, new), gap) {
            self.device.write(page.start + run.start, &new[run.clone()]);
            runs.push(hazards.words(shifted(run, page.start), page.end), 0);
        }
        old.copy_from_slice(new);
    }

    /// Shows the program what the device wrote in `range`, and tells `on_change` where.
    pub fn pull(&mut self, range: &Range<usize>, on_change: &mut impl FnMut(Range<usize>)) {
        let view = self.view();
        let range = overlap(range, &(0..self.device.len()));
        let mut buffer = [0; PAGE];
        for page in self.private.overlapping(&range).flat_map(|private| pages::split(overlap(private, &range))) {
            let (old, new) = (self.baseline.get(page.clone()), &mut buffer[..page.len()]);
            self.device.read(page.start, new);
            if new == old {
                continue;
            }
            // Only changed bytes: the program may be writing their neighbours right now.
            for run in changed(old, new) {
                view.write(page.start + run.start, &new[run.clone()]);
                on_change(shifted(run, page.start));
            }
            old.copy_from_slice(new);
        }
    }

    /// Undoes whatever the device left in the private pages of `range`.
    pub fn restore(&mut self, range: &Range<usize>) {
        for page in self.private.overlapping(range).flat_map(|private| pages::split(overlap(private, range))) {
            let known = self.baseline.get(page.clone());
            if !self.device.equals(page.start, known) {
                self.device.write(page.start, known);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::{pages::Views, watch::Watcher};

    const SIZE: usize = 6 * PAGE;
    /// The device writes the first half of this page, and the program the rest of it and all others.
    const CONTESTED: usize = 2 * PAGE;

    /// A replay runs the device's writes later than the recording did, and must still end with the same bytes.
    fn run(mut mirror: Mirror, device: Live, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut truth, mut replay, mut late) = (vec![0; SIZE], vec![0; SIZE], Vec::<(usize, Vec<u8>)>::new());
        let (page, half) = (CONTESTED..CONTESTED + PAGE, CONTESTED..CONTESTED + PAGE / 2);
        let (none, transferred) = (RangeSet::new(), RangeMap::new());
        let hazards = |shaded| Hazards { shaded, transferred: &transferred, opaque: &none, aliased: &none, word: 4 };
        let shaded = RangeSet::from_iter([page.clone()]);
        let detach = mirror.shared_pages(&page);
        mirror.collect(&hazards(&none), &detach);

        for _ in 0..400 {
            let at = random.usize(..SIZE / 16) * 16;
            // Few values, so that both sides often write what is already there.
            let bytes: Vec<_> = (0..random.usize(1..=16)).map(|_| random.u8(..3)).collect();
            let at = if random.bool() { CONTESTED + at % PAGE } else { at };
            truth[at..at + bytes.len()].copy_from_slice(&bytes);
            if half.contains(&at) {
                device.write(at, &bytes);
                late.push((at, bytes));
            } else {
                mirror.view().write(at, &bytes);
            }
            if random.u8(..4) == 0 {
                let found = mirror.collect(&hazards(&shaded), &[]);
                assert!(found.exact.0.iter().chain(&found.whole.0).all(|run| overlap(run, &half).is_empty()));
                found
                    .exact
                    .0
                    .into_iter()
                    .for_each(|run| replay[run.clone()].copy_from_slice(mirror.baseline().get(run)));
                found.whole.0.into_iter().for_each(|run| mirror.view().read(run.start, &mut replay[run]));
                assert!(device.equals(0, &truth));
                if random.bool() {
                    late.drain(..).for_each(|(at, bytes)| replay[at..at + bytes.len()].copy_from_slice(&bytes));
                    mirror.pull(&page, &mut |run| assert_eq!(overlap(&run, &half), run));
                    assert!(replay == truth && mirror.view().equals(0, &truth));
                }
            }
        }
    }

    #[test]
    fn program_and_device_can_write_one_page_under_each_method() {
        let watcher = Watcher::open().expect("watching pages needs Linux 6.7, and userfaultfd to be allowed");
        for (seed, watcher) in (0..20).zip([None, Some(&watcher)].into_iter().cycle()) {
            let watch = |pages| {
                let view = Watched::new(pages, watcher);
                assert_eq!(view.is_watched(), watcher.is_some());
                view
            };
            let device = Pages::private(SIZE).unwrap();
            let view = watch(Pages::private(SIZE).unwrap());
            run(Mirror::shadow(view, device.live()).unwrap(), device.live(), seed);

            let Views { program, device, spare } = Views::new(SIZE).unwrap();
            let view = watch(program);
            run(Mirror::shared(view, spare, device.live()).unwrap(), device.live(), seed);
        }
    }

    #[test]
    fn a_large_page_that_the_program_wrote_is_recorded_without_what_the_device_is_writing() {
        const LARGE: usize = 16 * PAGE;
        let Views { program, device, spare } = Views::new(LARGE).unwrap();
        let mut mirror = Mirror::shared(Watched::new(program, None), spare, device.live()).unwrap();
        let (none, opaque) = (RangeSet::new(), RangeSet::from_iter(std::iter::once(PAGE..LARGE - 8)));
        let hazards =
            Hazards { shaded: &none, transferred: &RangeMap::new(), opaque: &opaque, aliased: &none, word: 4 };
        let mut found = Found::default();
        mirror.note_written(0..LARGE, LARGE, &hazards, &mut found);
        assert_eq!(found.whole.0, [0..PAGE, LARGE - 8..LARGE]);
    }
}
