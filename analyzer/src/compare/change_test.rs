//! Decides whether one call, label or frame changed. A change needs both confidence and size.

use super::{
    inference::{Confidence, Design, Estimate},
    series::Series,
};
use crate::{laps, measured::Measured, stats::median};
use vklap_format::results::Device;

/// The chance that a comparison of equal runs finds any regression. All of its tests share it.
pub const FALSE_ALARMS: f64 = 0.02;
/// The ways in which each thing is tested: by its fastest, median and mean execution, and against the other calls.
pub const READINGS: f64 = 4.0;
/// The longest calls tell how fast the machine was in each lap.
pub const REFERENCES: usize = 32;
const FEWEST_REFERENCES: usize = 3;
/// Load slows some work more than other work. A change may be the machine's up to this power of the yardstick's.
const MACHINE_REACH: f64 = 2.0;
/// Among many calls, the fit's error moves some by this many blurs. A smaller change counts only if the frame moved
/// by `IN_FRAME` of it.
const BLURS: f64 = 3.0;
const IN_FRAME: f64 = 0.75;

/// What a comparison's tests go by, apart from the laps.
#[derive(Clone, Copy)]
pub struct Rules {
    /// As a share.
    pub threshold: f64,
    /// The logarithm of how much slower the machine was for the new run, if the laps do not cancel that.
    pub machine: f64,
    /// As in [`Details::looks`](vklap_format::results::Details::looks).
    pub looks: u32,
    /// The frames are mere submissions, so both runs' times are spread over as many as the base has.
    pub by_total: bool,
}

impl Rules {
    pub fn has_machine_moved(self) -> bool {
        self.machine.abs() > self.threshold.ln_1p()
    }

    /// The part of its chances of error that this look may spend. Those of all looks add up to 1.
    pub fn share(self) -> f64 {
        let look = f64::from(self.looks);
        if self.looks == 0 { 1.0 } else { 1.0 / (look * (look + 1.0)) }
    }
}

/// The standard deviation between two separate runs of one trace: of all its calls together, and of one against the
/// others. A driver that renders on the CPU shares it with everything else on the machine.
fn drift(device: &Device) -> [f64; 2] {
    if laps::is_software(device) { [0.15, 0.04] } else { [0.01, 0.005] }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Slower,
    Faster,
}

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    /// None unless the change is both sure and large enough.
    pub direction: Option<Direction>,
    /// It would be surely slower, had the machine's speed not moved.
    pub is_doubted: bool,
    pub base: f64,
    pub change: f64,
    /// The 95% interval of the change, uncorrected.
    pub interval: Option<[f64; 2]>,
    /// The smallest change that would have been sure.
    pub detectable: Option<f64>,
    /// The data rule out a slowdown as large as the threshold.
    pub cleared: bool,
}

impl Judgement {
    pub fn lost(&self) -> f64 {
        self.base * self.change
    }

    /// Whether its interval leaves out zero, which is much less than being sure.
    pub fn is_likely(&self) -> bool {
        self.interval.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }
}

/// A long call that both runs have: the logarithm of its time in each lap, less that of its usual time in the base.
pub struct Reference([Vec<f64>; 2]);

impl Reference {
    pub fn new(base: &Series, new: &Series) -> Self {
        let usual = median(logarithms(&base.typical));
        Self([base, new].map(|side| logarithms(&side.typical).into_iter().map(|lap| lap - usual).collect()))
    }
}

fn logarithms(laps: &[f64]) -> Vec<f64> {
    // A fitted cost may be 0 in one lap, which would outweigh all others.
    let least = (median(laps.iter().copied()) / 10.0).max(1e-3);
    laps.iter().map(|lap| lap.max(least).ln()).collect()
}

/// How slow the machine was in each lap of each run, going by the references.
type Speed = [Vec<f64>; 2];

pub struct ChangeTest {
    rules: Rules,
    /// A change in one execution below this is within the clock's grain.
    grain: f64,
    /// A change in a frame below this matters to nobody.
    trifle: f64,
    /// What the frame has likely lost, which no error of the fit can feign: that only moves time between calls.
    pub frame_loss: f64,
    absolute: Design,
    relative: Design,
    references: Vec<Reference>,
    speed: Option<Speed>,
    two_sided_95: Confidence,
    /// For ruling a slowdown out.
    clearing: Confidence,
}

impl ChangeTest {
    /// `total` is the base's time in a frame.
    pub fn new(runs: [&Measured; 2], rules: Rules, total: f64, references: Vec<Reference>) -> Self {
        let [base, new] = runs.map(|results| &results.run);
        let design = |part: usize, persistent| match base.alternation == new.alternation {
            true => Design::Alternated,
            false => Design::Separate { persistent, drift: drift(&base.device)[part].max(drift(&new.device)[part]) },
        };
        // What a pair costs depends on where its queries lie in memory, which stays the same in all laps of a replay. Half or
        // more of an isolated floor is barriers, which do not vary so.
        let grain = |run: &vklap_format::results::Run| {
            let share = if run.method.levels.contains(&vklap_format::results::Level::Isolated) { 0.5 } else { 1.0 };
            (run.method.floor.0 as f64 * share).max(run.device.timestamp_period.into())
        };
        let mut test = Self {
            rules,
            grain: grain(base).max(grain(new)),
            trifle: total * rules.threshold / 100.0,
            frame_loss: 0.0,
            absolute: design(0, 0.5),
            relative: design(1, 0.1),
            references,
            speed: None,
            two_sided_95: Confidence::new(0.025),
            clearing: Confidence::new(0.025 * rules.share()),
        };
        test.speed = test.speed_without(&[]);
        test
    }

    /// None where too few references remain, or where they changed themselves.
    fn speed_without(&self, own: &[usize]) -> Option<Speed> {
        let others: Vec<_> =
            (0..self.references.len()).filter(|at| !own.contains(at)).map(|at| &self.references[at].0).collect();
        others.get(FEWEST_REFERENCES - 1)?;
        let speed = [0, 1].map(|side| {
            (0..others[0][side].len())
                .map(|lap| median(others.iter().map(|other| other[side][lap])))
                .collect::<Vec<_>>()
        });
        let [base, new] = speed.clone();
        (!self.two_sided_95.shows(self.absolute.estimate(base, new))).then_some(speed)
    }

    /// The estimate once the laps' noise that all calls share is taken out. `own` are the references inside it.
    fn against_others(&self, base: &Series, new: &Series, own: &[usize]) -> Option<Estimate> {
        let apart = if own.is_empty() { None } else { self.speed_without(own) };
        let speed = if own.is_empty() { &self.speed } else { &apart }.as_ref()?;
        let net = |side: &Series, speed: &[f64]| {
            logarithms(&side.typical).iter().zip(speed).map(|(lap, all)| lap - all).collect()
        };
        Some(self.relative.estimate(net(base, &speed[0]), net(new, &speed[1])))
    }

    /// `own` is none for what cannot be set against other calls, like the whole frame.
    pub fn run(&self, base: &Series, new: &Series, own: Option<&[usize]>, confidence: &Confidence) -> Judgement {
        let Rules { threshold, machine, .. } = self.rules;
        let blur = base.blur.hypot(new.blur);
        // Each reading comes with how much of its shift may be the machine's.
        let read = |laps: fn(&Series) -> &Vec<f64>| {
            // A cost that was fitted as 0 is only too small to see, and a ratio to it would mean nothing.
            let least =
                blur.min(f64::max(median(laps(base).iter().copied()), median(laps(new).iter().copied())) / 10.0);
            let [base, new] = [base, new].map(|side| Vec::from_iter(laps(side).iter().map(|lap| lap.max(least))));
            let estimate = self.absolute.estimate(logarithms(&base), logarithms(&new));
            (estimate, (machine * estimate.shift.signum()).max(0.0) * MACHINE_REACH)
        };
        let (typical, mean) = (read(|side| &side.typical), read(|side| &side.mean));
        let relative = own.and_then(|own| self.against_others(base, new, own));
        let relative = relative.map(|estimate| (Estimate { level: typical.0.level, ..estimate }, machine.abs()));
        let large = |estimate: Estimate| {
            let (change, least) = (estimate.shift.exp_m1().abs(), self.grain * base.readings.min(new.readings));
            let moved = change * estimate.level.exp();
            let is_real = moved > blur * BLURS || self.frame_loss * estimate.shift.signum() >= moved * IN_FRAME;
            change >= threshold && moved > self.trifle.max(least) && is_real
        };
        // Against the others, a call that stood still while they sped up looks slower. Its own time must agree.
        let agreeing = relative.filter(|(estimate, _)| typical.0.shift / estimate.shift >= 0.5);
        let allows = |by: Estimate, other: Estimate| (other.shift - by.shift).abs() <= self.two_sided_95.margin(by);
        // The fastest execution may be of one light frame. It speaks for the rest only if the median allows it.
        let best = Some(read(|side| &side.best))
            .filter(|&(best, _)| allows(typical.0, best) || typical.0.shift / best.shift >= 0.5);
        let shows = |estimate| confidence.shows(estimate) && large(estimate);
        let is_sure = |(estimate, doubt): &(Estimate, f64)| shows(estimate.beyond(*doubt));
        // A slowdown by any reading outweighs a gain by another. The mean goes first, since means add up.
        let sure = [Some(mean), Some(typical), agreeing].into_iter().flatten().filter(is_sure);
        let sure = sure.min_by_key(|(estimate, _)| estimate.shift < 0.0).or(best.filter(is_sure)).map(|sure| sure.0);
        let sharpest = |readings: &[Option<(Estimate, f64)>]| {
            readings.iter().flatten().min_by(|a, b| a.0.error.total_cmp(&b.0.error)).unwrap_or(&typical).0
        };
        let sharper = sure.unwrap_or(sharpest(&[Some(typical), Some(mean)]));
        // Where most executions read 0, the median is sharp and says nothing.
        let is_empty = sharper.level < mean.0.level - std::f64::consts::LN_10;
        let is_mean_blurred = mean.0.error > sharper.error * 2.0 && allows(mean.0, sharper) && !is_empty;
        let estimate = if sure.is_some() || is_mean_blurred { sharper } else { mean.0 };
        let margin = self.two_sided_95.margin(estimate);
        let interval = [-margin, margin].map(|end| (estimate.shift + end).exp_m1());
        let detectable = confidence.margin(sharpest(&[Some(typical), Some(mean), relative, best])) + machine.abs();
        let slower = || [typical.0, mean.0].into_iter().filter(|estimate| estimate.shift > 0.0);
        let suspect = slower().any(|estimate| large(estimate) && self.two_sided_95.shows(estimate));
        let most = (sharper.shift + self.clearing.margin(sharper) + machine.abs()).exp_m1();
        Judgement {
            direction: sure.map(|sure| if sure.shift > 0.0 { Direction::Slower } else { Direction::Faster }),
            is_doubted: sure.is_none() && slower().any(shows),
            base: estimate.level.exp(),
            change: estimate.shift.exp_m1(),
            interval: interval[1].is_finite().then_some(interval),
            detectable: detectable.is_finite().then_some(detectable.exp_m1()).filter(|least| least.is_finite()),
            cleared: !suspect
                && !self.rules.has_machine_moved()
                && most < threshold.max(self.grain * base.readings / sharper.level.exp()),
        }
    }
}
