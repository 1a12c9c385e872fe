//! The laps of one results file.

use super::{
    open::{check_validation, nothing_to_verify},
    options::Options,
    portraits,
};
use crate::{
    error::{self, Error},
    measure::{self, Cutting, LapPlan, Purpose},
    play::{
        Player, outside_lap,
        self_test::{self, Yardstick},
    },
    queue::QueueKey,
    verify::Verifier,
};
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    hash::BuildHasher,
    path::Path,
    time::{Duration, Instant, SystemTime},
};
use vklap_format::{
    FrameRange,
    results::{Detail, Level, Method, Run, TraceSummary},
    schema::{Spelling, role::Work},
};

/// Of the yardstick, after one lap.
const MOST_READINGS: usize = 4;

/// Its paths are `OsString`s, which travel to a worker though they are not UTF-8.
#[derive(Clone, Serialize, Deserialize)]
pub struct SeriesPlan {
    /// What the self-test found, where the user chose no level.
    pub stamps_in_passes: bool,
    /// Equal for series whose laps alternate.
    pub alternation: u64,
    /// Whether there is more than one lap, and so a use in saving where they begin.
    pub loops: bool,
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
    frames: FrameRange,
    wants_screenshots: bool,
    /// Its frames are only some of those that were recorded.
    is_excerpt: bool,
    /// How many outputs of earlier frames were verified.
    verified_before: u64,
    /// False once a lap has found nothing to verify.
    has_output: bool,
    has_lapped: bool,
    /// Made when it is first needed.
    yardstick: Option<Yardstick>,
    /// What the laps have taken, and the yardstick's readings.
    spent: [Duration; 2],
}

fn describe_run(player: &Player, frames: FrameRange, method: Method, alternation: u64) -> Run {
    let (trace, survey) = (&player.trace, player.survey());
    let summary = TraceSummary {
        file: trace.file().path().file_name().unwrap_or_default().to_string_lossy().into(),
        id: trace.file().id().0,
        program: trace.origin().program.clone(),
        recorded_on: survey.contents.devices.first().map(|device| device.name.clone()).unwrap_or_default(),
        frames: survey.contents.frames(),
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

fn has_draws(player: &Player) -> bool {
    player.survey().contents.commands().any(|(spelling, _)| spelling.command().role().work().is_some_and(Work::is_draw))
}

/// Why the default has the levels that it has.
fn default_reason(player: &Player, stamps_in_passes: bool) -> String {
    let tested = match stamps_in_passes {
        _ if !has_draws(player) => "",
        true => "; stamps inside a render pass read true on a known ladder of draws",
        false if self_test::works_by_tiles(player.device()) => {
            "; the device works by tiles, so no stamp is inside a pass"
        }
        false => "; stamps inside a render pass read wrong on a known ladder of draws",
    };
    format!("costly calls are cut out, and the rest are fitted to stretches between random cuts{tested}")
}

impl<'a> Series<'a> {
    /// Whether stamps inside a pass read true on this device. A trace without draws has no use for them.
    pub fn self_test(player: &mut Player) -> Result<bool, Error> {
        player.stop()?;
        Ok(has_draws(player) && self_test::stamps_work_in_passes(player.device()).map_err(outside_lap)?)
    }

    pub fn begin(
        player: &'a mut Player,
        options: &'a Options,
        frames: FrameRange,
        plan: SeriesPlan,
    ) -> Result<Self, Error> {
        let SeriesPlan { stamps_in_passes, alternation, loops, results, screenshots, difference } = plan;
        player.stop()?;
        let (levels, is_default) = (measure::levels(options.level), options.level.is_none());
        let reason = is_default.then(|| default_reason(player, stamps_in_passes));
        let cutting = is_default.then(|| Cutting { stamps_in_passes, ..Cutting::default() });
        let floor =
            self_test::floor(player.device(), levels.last().copied().unwrap_or(Level::Frame)).map_err(outside_lap)?;
        let method = Method { levels, reason, warmup: options.warmup, only: options.only.clone(), floor };
        let (verifier, wants_screenshots) = (player.verifier(), screenshots.is_some());
        (verifier.screenshots, verifier.screenshots_taken) = (screenshots.map(|folder| (folder.into(), frames)), 0);
        verifier.difference = Some(difference.into());
        // What comes before the frames is played once, and verified then.
        (verifier.is_active, verifier.verified) = (options.verify, 0);
        player.begin_results(results.as_ref(), &describe_run(player, frames, method, alternation), cutting, loops)?;
        let census = &player.survey().contents;
        let is_excerpt = frames.count() < census.frames() || census.excerpt().is_some();
        let (verified_before, has_lapped, has_output) = (player.verifier().verified, false, true);
        Ok(Self {
            player,
            options,
            frames,
            wants_screenshots,
            is_excerpt,
            verified_before,
            has_output,
            has_lapped,
            yardstick: None,
            spent: Default::default(),
        })
    }

    pub fn lap(&mut self, plan: LapPlan) -> Result<Lapped, Error> {
        let verifier = self.player.verifier();
        verifier.is_active = plan.inspects && self.options.verify;
        if verifier.is_active {
            verifier.verified = 0;
        }
        let began = Instant::now();
        self.player.begin_lap(Some(plan))?;
        let dropped = self.player.finish_lap()?.total();
        self.spent[0] += began.elapsed();
        // One lap gives no verdict, and so has no use for it.
        if self.options.laps > 1 && matches!(plan.purpose, Purpose::Measure(_)) {
            self.read_yardstick().map_err(outside_lap)?;
        }
        self.player.verifier().screenshots = None;
        let Verifier { verified, is_active, .. } = *self.player.verifier();
        let path = self.player.trace.file().path();
        check_validation(self.player.device(), path)?;
        self.has_output &= !is_active || verified > 0;
        if !self.has_output && !self.is_excerpt {
            return Err(nothing_to_verify(path));
        }
        if !std::mem::replace(&mut self.has_lapped, true) {
            self.player.write_adjustments().map_err(outside_lap)?;
        }
        Ok(Lapped { dropped, verified })
    }

    /// At least once in a series, and otherwise as often as its share of the time allows.
    fn read_yardstick(&mut self) -> error::Result {
        if self.yardstick.is_none() && self_test::has_timestamps(self.player.device()) {
            self.yardstick = Some(Yardstick::new(self.player.device())?);
        }
        let Some(yardstick) = &self.yardstick else { return Ok(()) };
        for _ in 0..MOST_READINGS {
            if self.spent[1] > self.spent[0].mul_f64(yardstick.share_of_time()) {
                break;
            }
            let began = Instant::now();
            yardstick.time()?.map_or(Ok(()), |time| self.player.write_detail(Detail::Yardstick(time)))?;
            self.spent[1] += began.elapsed();
        }
        Ok(())
    }

    /// Notes that the laps from now on end with a chance to stop.
    pub fn announce_look(&self) -> Result<(), Error> {
        self.player.write_detail(Detail::Look).map_err(outside_lap)
    }

    /// What the shaders that have been timed are.
    pub fn add_shaders(&self, keeps_code: bool) -> Result<(), Error> {
        portraits::add_shaders(self.player, self.frames, keeps_code)
    }

    /// No lap may follow.
    pub fn add_thumbnails(&mut self) -> Result<(), Error> {
        self.player.verifier().is_active = false;
        portraits::add_thumbnails(self.player, self.frames)?;
        check_validation(self.player.device(), self.player.trace.file().path())
    }

    /// Completes the file, and returns warnings.
    pub fn end(self) -> Result<Vec<String>, Error> {
        self.yardstick.map_or(Ok(()), Yardstick::destroy).map_err(outside_lap)?;
        self.player.end_results().map_err(outside_lap)?;
        self.player.verifier().difference = None;
        let lacks_screenshots = self.wants_screenshots && self.player.verifier().screenshots_taken == 0;
        let (shown, mut warnings) = (self.player.trace.file().path().display(), Vec::new());
        if lacks_screenshots {
            warnings.push(format!("{shown} presents no image in these frames, so there are no screenshots"));
        }
        if !self.has_output {
            let before = match self.verified_before {
                0 => String::new(),
                count => format!("; earlier frames gave {count}, and no difference"),
            };
            warnings.push(format!("these frames of {shown} give the host no new output, so none was verified{before}"));
        }
        if !self.options.only.is_empty() && self.player.executed() == 0 {
            warnings.push(format!("--only matches no timed command, label, pipeline or id of {shown}"));
        }
        Ok(warnings)
    }
}
