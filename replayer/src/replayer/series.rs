//! The laps of one results file.

use super::{
    open::{check_validation, nothing_to_verify},
    options::Options,
};
use crate::{
    error::Error,
    measure::LapPlan,
    play::{Player, outside_lap, self_test},
    queue::QueueKey,
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, hash::BuildHasher, path::Path, time::SystemTime};
use vklap_format::{
    FrameRange,
    results::{Level, Method, Run, TraceSummary},
    schema::{Spelling, role::Work},
};

/// Its paths are `OsString`s, which travel to a worker though they are not UTF-8.
#[derive(Clone, Serialize, Deserialize)]
pub struct SeriesPlan {
    /// Coarsest first.
    pub levels: Vec<Level>,
    /// Why the finest was chosen, if it was by test.
    pub reason: Option<String>,
    /// Equal for series whose laps alternate.
    pub alternation: u64,
    pub results: OsString,
    pub screenshots: Option<OsString>,
    /// Where the picture of a difference goes.
    pub difference: OsString,
}

impl SeriesPlan {
    pub fn new_alternation() -> u64 {
        std::hash::RandomState::new().hash_one(std::process::id())
    }

    pub fn difference_beside(output: &Path) -> OsString {
        output.with_extension("difference.png").into()
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Lapped {
    pub dropped: u64,
    /// In the last lap that verified.
    pub verified: u64,
}

pub struct Series<'a> {
    player: &'a mut Player,
    options: &'a Options,
    wants_screenshots: bool,
    has_lapped: bool,
}

fn describe_run(player: &Player, frames: FrameRange, method: Method, alternation: u64) -> Run {
    let (trace, survey) = (&player.trace, player.survey());
    let summary = TraceSummary {
        file: trace.file().path().file_name().unwrap_or_default().to_string_lossy().into(),
        id: trace.file().id().0,
        program: trace.origin().program.clone(),
        recorded_on: survey.census.devices.first().map(|device| device.name.clone()).unwrap_or_default(),
        frames: survey.census.frames(),
        complete: trace.is_complete(),
    };
    Run {
        tool_version: env!("CARGO_PKG_VERSION").into(),
        started_unix: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
        alternation,
        trace: summary,
        device: player.device().gpu.describe(),
        method,
        frames,
        queues: QueueKey::all(survey).into_iter().map(|(_, name)| name).collect(),
        command_names: Spelling::all().map(|spelling| spelling.name().into()).collect(),
    }
}

impl<'a> Series<'a> {
    /// The level that gives true times for single calls on this device, and why.
    pub fn choose_level(player: &mut Player) -> Result<(Level, String), Error> {
        player.stop()?;
        let is_draw = |(spelling, _): (Spelling, u64)| spelling.command().role().work().is_some_and(Work::is_draw);
        self_test::choose_level(player.device(), player.survey().census.commands().any(is_draw)).map_err(outside_lap)
    }

    pub fn begin(
        player: &'a mut Player,
        options: &'a Options,
        frames: FrameRange,
        plan: SeriesPlan,
    ) -> Result<Self, Error> {
        let SeriesPlan { levels, reason, alternation, results, screenshots, difference } = plan;
        player.stop()?;
        let floor =
            self_test::floor(player.device(), levels.last().copied().unwrap_or(Level::Frame)).map_err(outside_lap)?;
        let method = Method { levels, reason, warmup: options.warmup, only: options.only.clone(), floor };
        player
            .begin_results(results.as_ref(), &describe_run(player, frames, method, alternation))
            .map_err(outside_lap)?;
        let (verifier, wants_screenshots) = (player.verifier(), screenshots.is_some());
        (verifier.screenshots, verifier.screenshots_taken) = (screenshots.map(|folder| (folder.into(), frames)), 0);
        verifier.difference = Some(difference.into());
        Ok(Self { player, options, wants_screenshots, has_lapped: false })
    }

    pub fn lap(&mut self, plan: LapPlan) -> Result<Lapped, Error> {
        let verifier = self.player.verifier();
        verifier.is_active = plan.inspects && self.options.verify;
        if verifier.is_active {
            verifier.verified = 0;
        }
        self.player.begin_lap(Some(plan))?;
        let dropped = self.player.finish_lap()?.total();
        self.player.verifier().screenshots = None;
        let (verified, path) = (self.player.verifier().verified, self.player.trace.file().path());
        check_validation(self.player.device(), path)?;
        if self.options.verify && verified == 0 {
            return Err(nothing_to_verify(path));
        }
        if !std::mem::replace(&mut self.has_lapped, true) {
            self.player.write_adjustments().map_err(outside_lap)?;
        }
        Ok(Lapped { dropped, verified })
    }

    /// Completes the file, and returns warnings.
    pub fn end(self) -> Result<Vec<String>, Error> {
        self.player.end_results().map_err(outside_lap)?;
        self.player.verifier().difference = None;
        let lacks_screenshots = self.wants_screenshots && self.player.verifier().screenshots_taken == 0;
        let (shown, mut warnings) = (self.player.trace.file().path().display(), Vec::new());
        if lacks_screenshots {
            warnings.push(format!("{shown} presents no image in these frames, so there are no screenshots"));
        }
        if !self.options.only.is_empty() && self.player.executed() == 0 {
            warnings.push(format!("--only matches no timed command or label of {shown}"));
        }
        Ok(warnings)
    }
}
