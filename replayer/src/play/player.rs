//! The place in the trace, and the state there.

use super::{
    adjustments,
    ahead::Ahead,
    compiling, failure,
    halted::Halted,
    queues::Before,
    router::Router,
    snapshot::{ImageCopies, NoRoom, Rewind, Saved},
    submitter::Submitter,
};
use crate::{
    adapt::Live,
    device::Device,
    error::{Error, ErrorKind, Result},
    fill::{Filler, Texels, Trial},
    measure::{Cutting, LapPlan, Naming, Probe, Sites},
    os::SharedProgress,
    queue::QueueKey,
    reach,
    roster::{self, Roster},
    state::{Frames, State, structures::BuildId},
    survey::{ObjectId, RecordNumber, Span, Survey},
    timing::{Tally, Timing},
    verify::{Picture, Verifier},
};
use ash::vk;
use rustc_hash::FxHashMap;
use std::{mem, path::Path, sync::Arc, time::Instant};
use vklap_format::{
    FrameNumber, FrameRange, Nanos,
    codec::Arena,
    experiments::Experiment,
    results::{Detail, Dropped, Entry, Level, Run},
    schema::role::Role,
    trace::{Position, Record, Records, Trace},
};

pub struct Player {
    pub trace: Trace,
    /// None between laps.
    place: Option<(State, Records)>,
    /// Where laps end, unless that is the end of the trace.
    end: Option<RecordNumber>,
    /// Where measured laps begin, unless that is the start of the trace.
    rewind: Option<Rewind>,
    has_started: bool,
    router: Router,
    pub progress: Arc<SharedProgress>,
}

impl Player {
    /// `only` is what gets stamps, if not everything.
    pub fn new(
        trace: Trace,
        survey: Arc<Survey>,
        device: Arc<Device>,
        only: &[String],
        progress: Arc<SharedProgress>,
    ) -> Result<Self> {
        let naming = Naming::new(only, survey.clone());
        let queues = QueueKey::all(&survey).into_iter().map(|(key, _)| key);
        let filler = Filler::new(&device, &survey.mends, naming, progress.clone());
        let submitter = Submitter::new(device.clone(), queues, filler);
        let verifier = Verifier::new(trace.file().path(), &survey, &device);
        let router =
            Router { live: Live::new(device, survey.clone())?, survey, submitter, verifier, depth_upload: None };
        let end = router.survey.span(FrameRange::ALL).end;
        Ok(Self { trace, place: None, end, rewind: None, has_started: false, router, progress })
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.router.live.device
    }

    pub fn survey(&self) -> &Arc<Survey> {
        &self.router.survey
    }

    pub fn verifier(&mut self) -> &mut Verifier {
        &mut self.router.verifier
    }

    /// How many frames of the lap in progress have ended.
    pub fn frames_ended(&self) -> Option<u32> {
        self.place.as_ref().map(|(state, _)| state.frames_ended())
    }

    /// How many action commands the last lap measured.
    pub fn executed(&self) -> u64 {
        self.router.submitter.filler.executed().iter().sum()
    }

    /// The roster and the sites of the results, if they have a roster.
    pub fn roster(&self) -> Option<(&Roster, &Sites)> {
        let filler = &self.router.submitter.filler;
        Some((filler.roster()?, &filler.naming.sites))
    }

    /// Makes the results so far safe from a crash, and says what their laps have found.
    pub fn tally(&self) -> Result<Tally, Error> {
        self.router.submitter.timing.as_ref().map_or(Ok(Tally::default()), Timing::settle).map_err(failure::outside_lap)
    }

    pub fn pipelines(&self) -> FxHashMap<ObjectId, vk::Pipeline> {
        self.router.live.cache.pipelines()
    }

    /// With a state that follows its objects.
    pub fn start_of_laps(&self) -> (State, Position) {
        let of_trace = || (State::new(self.survey(), true), self.trace.records().position());
        self.rewind.as_ref().map_or_else(of_trace, Rewind::start)
    }

    /// Runs `act`, and says where it was if it fails.
    fn explained<T>(&mut self, act: impl FnOnce(&mut Self) -> Result<T>) -> Result<T, Error> {
        act(self).map_err(|fault| match &self.place {
            Some((_, records)) => failure::in_lap(
                fault,
                &self.trace,
                records,
                (&self.router.submitter, &self.router.survey),
                &self.progress,
            ),
            None => failure::outside_lap(fault),
        })
    }

    /// Ends the lap in progress, if there is one, and leaves the device idle.
    pub fn stop(&mut self) -> Result<(), Error> {
        self.explained(|player| player.router.close_devices())?;
        self.place = None;
        Ok(())
    }

    /// Has the laps from now on measured into a new results file. If it `loops`, it plays up to the run's frames, and
    /// has the laps begin there.
    pub fn begin_results(
        &mut self,
        path: &Path,
        run: &Run,
        cutting: Option<Cutting>,
        loops: bool,
    ) -> Result<(), Error> {
        let (trace, progress, levels) = (self.trace.clone(), self.progress.clone(), &run.method.levels);
        let Submitter { device, filler, timing, .. } = &mut self.router.submitter;
        let lists_calls = levels.iter().any(|level| level.times_calls()) || !filler.naming.selection.takes_all();
        let has_roster = lists_calls || levels.contains(&Level::Pass);
        if has_roster {
            roster::find_unended(&trace, &mut filler.naming, &progress)?;
        }
        let mut naming = filler.naming.afresh();
        let begun = Timing::new(device, path, run, cutting, filler.query_pools.returns.clone());
        (*timing, self.end) = (Some(begun.map_err(failure::outside_lap)?), self.router.survey.span(run.frames).end);
        // The roster of a long trace takes about as long as playing it.
        let roster = std::thread::scope(|scope| {
            let take = || roster::take(&trace, &mut naming, run.frames, lists_calls, &progress);
            let roster = has_roster.then(|| scope.spawn(take));
            if loops && run.frames.count() > 0 {
                self.loop_over(run.frames)?;
            }
            roster.map(|roster| roster.join().expect("the roster does not panic")).transpose()
        })?;
        self.router.submitter.filler.naming = naming;
        self.router.submitter.filler.set_roster(roster);
        Ok(())
    }

    /// No lap may be in progress.
    pub fn end_results(&mut self) -> Result {
        self.end = self.survey().span(FrameRange::ALL).end;
        self.rewind.take().map_or(Ok(()), |rewind| rewind.destroy(&mut self.router))?;
        self.router.submitter.timing.take().map_or(Ok(()), Timing::finish)
    }

    /// `end` is how far it will be playing, unless that is to the end of the trace.
    fn go_to_start(&mut self, follows_objects: bool, end: Option<RecordNumber>) -> Result<(), Error> {
        self.stop()?;
        if !mem::replace(&mut self.has_started, true) {
            let end = end.unwrap_or(self.survey().edges.past_all);
            compiling::ahead(&mut self.router, &self.trace, end, &self.progress);
        }
        self.place = Some((State::new(self.survey(), follows_objects), self.trace.records()));
        self.explained(|player| player.router.clear())
    }

    /// Plays from the start of the trace to before `record`, following the objects.
    fn approach(&mut self, record: RecordNumber, end: Option<RecordNumber>) -> Result<(), Error> {
        self.go_to_start(true, end)?;
        self.explained(|player| player.play(Some(record), |_| false))
    }

    fn loop_over(&mut self, frames: FrameRange) -> Result<(), Error> {
        let (survey, trace) = (self.survey().clone(), self.trace.clone());
        // Putting contents back leaves a GPU's caches cold, which costs the next frame some microseconds.
        let is_gpu = !self.device().gpu.is_software();
        let Span { start, end, .. } = survey.span_of_laps(if is_gpu { survey.with_run_up(frames) } else { frames });
        self.approach(start, end)?;
        let (state, records) = self.place.as_ref().expect("a lap is in progress");
        let here = (state.clone(), records.position());
        let reach = reach::find((&trace, &survey), here.clone(), end, &self.progress)?;
        match self.explained(|player| Rewind::prepare(&mut player.router, here, reach))? {
            Ok(rewind) => self.rewind = Some(rewind),
            // Laps from the start of the trace then cost little more.
            Err(_) if !survey.edges.has_effects_before(start) => {}
            Err(NoRoom(reason)) => {
                let (name, shown) = (self.device().gpu.describe().name, trace.file().path().display());
                let message = format!(
                    "{name} has too little memory to save what frames {frames} of {shown} change: {reason}. \
                     Choose fewer frames, or a device with more memory."
                );
                return Err(Error::new(ErrorKind::Device, message));
            }
        }
        self.stop()
    }

    /// Plays to before `record`, and lets `act` look at what the device holds there. It may leave that in any state.
    pub fn look_at<T>(&mut self, record: RecordNumber, act: impl FnOnce(Halted) -> Result<T>) -> Result<T, Error> {
        roster::find_unended(&self.trace, &mut self.router.submitter.filler.naming, &self.progress)?;
        self.router.verifier.notes_writes = true;
        self.approach(record, Some(record))?;
        let seen = self.explained(|player| act(Halted::new(&mut player.router)?))?;
        self.stop().map(|()| seen)
    }

    /// Has what these builds read be kept, for [`Halted`].
    pub fn keep_inputs(&mut self, builds: impl Iterator<Item = BuildId>) {
        self.router.submitter.filler.translating.wanted = builds.collect();
    }

    /// Plays from the start through `frame`. Returns the targets of each probe, and the first image that the frame presents.
    pub fn capture(
        &mut self,
        frame: FrameNumber,
        probes: Vec<Probe>,
    ) -> Result<(Vec<Vec<Texels>>, Option<Picture>), Error> {
        let end = self.survey().span(FrameRange { first: frame, last: frame }).end;
        self.go_to_start(false, end)?;
        (self.router.submitter.filler.probes, self.router.verifier.keeps) = (probes, Some(frame));
        let captured = self.play_probed(end)?;
        self.router.verifier.keeps = None;
        Ok((captured, self.router.verifier.kept.take()))
    }

    /// A lap that is not measured, and that none may follow that is. Returns the targets of each probe.
    pub fn probe_lap(&mut self, probes: Vec<Probe>) -> Result<Vec<Vec<Texels>>, Error> {
        if !self.device().plan.changes.copies_images() {
            // The images that laps keep cannot be copied, and nothing of weight comes before the frames.
            self.explained(|player| player.rewind.take().map_or(Ok(()), |it| it.destroy(&mut player.router)))?;
            self.device().plan.changes.begin_copying_images();
        }
        self.begin_lap(None)?;
        self.router.submitter.filler.probes = probes;
        self.play_probed(self.end)
    }

    fn play_probed(&mut self, end: Option<RecordNumber>) -> Result<Vec<Vec<Texels>>, Error> {
        let captured = self.explained(|player| {
            player.play(end, |_| false)?;
            player.router.submitter.wait_for_all()?;
            player.router.submitter.filler.take_captured(&mut player.router.live)
        })?;
        self.stop().map(|()| captured)
    }

    /// Has the laps from now on be of one frame, and ready for [experiments](Self::try_out). The first call comes before
    /// any lap.
    pub fn prepare_trials(&mut self, frame: FrameNumber) -> Result<(), Error> {
        let frames = FrameRange { first: frame, last: frame };
        self.stop()?;
        self.end_results().map_err(failure::outside_lap)?;
        self.router.live.cache.recipes.get_or_insert_default();
        self.end = self.survey().span(frames).end;
        self.loop_over(frames)
    }

    /// One lap, as in [`Trial::begin_lap`] and [`Trial::end_lap`].
    pub fn try_out(&mut self, trial: &mut Trial, aim: Option<(usize, Experiment)>) -> Result<Option<Nanos>, Error> {
        self.begin_lap(None)?;
        trial.begin_lap(aim);
        self.router.submitter.filler.trial = Some(mem::take(trial));
        let began = Instant::now();
        self.finish_lap()?;
        let Submitter { device, filler, .. } = &mut self.router.submitter;
        *trial = filler.trial.take().unwrap_or_default();
        trial.end_lap(device, &filler.query_pools, began.elapsed()).map_err(failure::outside_lap)
    }

    /// Goes to where laps begin. `plan` is how the lap is measured, if there is a results file.
    pub fn begin_lap(&mut self, plan: Option<LapPlan>) -> Result<(), Error> {
        self.stop()?;
        match &self.rewind {
            Some(rewind) => self.place = Some((rewind.state.clone(), self.trace.records_from(rewind.position)?)),
            None => self.go_to_start(self.device().plan.changes.allows_snapshots && plan.is_none(), self.end)?,
        }
        self.explained(|Self { trace, rewind, router, .. }| {
            rewind.iter().try_for_each(|rewind| rewind.go_back(router, trace.commands()))?;
            let Submitter { device, timing, .. } = &mut router.submitter;
            timing.as_mut().zip(plan).map_or(Ok(()), |(timing, plan)| timing.begin_lap(device, plan))
        })
    }

    /// Plays until this many frames have ended.
    pub fn play_until(&mut self, frames: u32) -> Result<(), Error> {
        let has_ended = |state: &State| state.frames_ended() >= frames && state.frames().current != FrameNumber::NONE;
        self.explained(|player| player.play(player.end, has_ended))
    }

    /// Plays the rest of the lap, and ends it. Returns the samples that it dropped.
    pub fn finish_lap(&mut self) -> Result<Dropped, Error> {
        let dropped = self.explained(|player| {
            player.play(player.end, |_| false)?;
            player.router.close_devices()?;
            let Submitter { timing, filler, .. } = &mut player.router.submitter;
            filler.end_lap();
            timing.as_mut().map_or(Ok(Dropped::default()), |timing| timing.end_lap(filler.executed()))
        })?;
        self.place = None;
        Ok(dropped)
    }

    /// Plays to before `end`, or until `is_there`.
    fn play(&mut self, end: Option<RecordNumber>, is_there: impl Fn(&State) -> bool) -> Result {
        let Self { trace, place: Some((state, records)), router, progress, .. } = self else { return Ok(()) };
        let (first, end, mut arena) = (state.next_record, end.unwrap_or(router.survey.edges.past_all), Arena::new());
        let (mut ahead, commands) = (Ahead::begin(router, trace.commands())?, trace.commands());
        while state.next_record < end && !is_there(state) {
            let Some((record, chunk)) = records.read_with_chunk().map_err(Error::from)? else { break };
            let before = Before::of(state, commands);
            if let Some(timing) = &mut router.submitter.timing {
                let role =
                    if let Record::Call(call) = &record { Some(call.header.spelling.command().role()) } else { None };
                let Frames { current, awaited } = before.moment.frames;
                timing.note_cpu_times(
                    trace,
                    &record,
                    if matches!(role, Some(Role::Wait(_))) { awaited } else { current },
                )?;
            }
            ahead.play(router, before, &record, &arena)?;
            state.apply_from(&router.survey, commands, (&record, chunk), &arena)?;
            arena.reset();
            progress.set_progress(state.next_record.0 - first.0, end.0 - first.0);
        }
        ahead.finish(router)?;
        router.submitter.frames = state.frames();
        Ok(())
    }

    /// None unless a lap is in progress that follows its objects.
    pub fn save(&mut self) -> Result<Option<(Saved, ImageCopies)>, Error> {
        self.explained(|Self { place, router, .. }| match place {
            Some((state, records)) if state.objects.is_some() => {
                Saved::take(router, state, records.position()).map(Some)
            }
            _ => Ok(None),
        })
    }

    pub fn restore(&mut self, saved: &Saved, images: &ImageCopies) -> Result<(), Error> {
        self.stop()?;
        self.place = Some((saved.state.clone(), self.trace.records_from(saved.position)?));
        self.explained(|Self { trace, router, .. }| saved.restore(router, trace.commands(), images))
    }

    pub fn discard(&mut self, images: ImageCopies) {
        images.destroy(&mut self.router.live);
    }

    /// Into the results, after a lap.
    pub fn write_adjustments(&self) -> Result {
        let mut all = adjustments::all(&self.router).into_iter().map(Entry::Adjustment);
        self.router.submitter.timing.as_ref().map_or(Ok(()), |timing| all.try_for_each(|entry| timing.write(entry)))
    }

    /// Adds to the results, if there are any.
    pub fn write_detail(&self, detail: Detail) -> Result {
        self.router.submitter.timing.as_ref().map_or(Ok(()), |timing| timing.write_detail(detail))
    }

    /// Destroys the device, and returns what is left of it: its instance has counted the validation errors.
    pub fn destroy(mut self) -> Result<Arc<Device>, Error> {
        let stopped = self.stop().and_then(|()| self.end_results().map_err(failure::outside_lap));
        if let Err(error) = stopped {
            // The device may be lost, or still be running.
            mem::forget(self);
            return Err(error);
        }
        let device = self.device().clone();
        self.router.submitter.destroy();
        self.router.live.destroy().map_err(failure::outside_lap)?;
        device.destroy();
        Ok(device)
    }
}
