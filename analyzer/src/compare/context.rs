//! What a comparison says beside its findings: of which frames it speaks, what else changed, and why.

use super::{
    account::Account,
    change::{Change, Kind, Unit},
    change_test::{ChangeTest, FALSE_ALARMS, Rules},
    inference::Confidence,
    scope::Focus,
    series::Series,
    shader_edits::ShaderEdit,
    work::Work,
    yardstick::Yardstick,
};
use crate::{
    laps::{self, FramedLap},
    measured::Measured,
    text::counted,
};
use serde::Serialize;
use vklap_format::FrameNumber;

#[derive(Debug, Serialize)]
pub struct Context {
    /// What the verdict leads with. Serialised, it is `frame` or `total`.
    #[serde(rename = "lead", serialize_with = "as_word")]
    pub unit: Unit,
    /// The frames that all but `total` and `outside` describe.
    pub focus: Focus,
    #[serde(skip)]
    pub total: Option<Change>,
    /// The sum of the other frames, where both runs have any. It does not decide the verdict.
    pub outside: Option<Change>,
    pub blame: Option<Account>,
    /// The time that `added` and `removed` come to together.
    pub net_added_ns: i64,
    pub work: Work,
    pub yardstick: Option<Yardstick>,
    /// The verdict is inconclusive, and the machine's speed moved enough to be the reason.
    #[serde(skip)]
    pub blames_machine: bool,
    pub looks: u32,
    pub shader_edits: Vec<ShaderEdit>,
}

fn as_word<S: serde::Serializer>(unit: &Unit, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(unit.pick("frame", "total"))
}

/// The change in the sum of the `wanted` frames of each side, and whether it is surely a slowdown.
pub fn sum_of_frames(
    runs: [&Measured; 2],
    rules: Rules,
    name: &str,
    wanted: impl Fn(usize, FrameNumber) -> bool,
) -> Option<(Change, bool)> {
    let [base, new] = [0, 1].map(|side| {
        let laps = FramedLap::all(&laps::barest(runs[side]));
        Series::of_frames(runs[side], &laps, |frame| wanted(side, frame)).0.map(Series::by_mean)
    });
    let test = ChangeTest::new(runs, rules, 0.0, Vec::new());
    let judgement = test.run(&base?, &new?, None, &Confidence::new(FALSE_ALARMS * rules.share()));
    let is_slower = judgement.direction.is_some() && judgement.change > 0.0;
    Some((Change::new(Kind::Frame, "", name.into(), &judgement), is_slower))
}

impl Context {
    /// What the `frame` or the total did, then the `reason` for the verdict.
    pub fn headline(&self, frame: Option<&Change>, reason: String) -> String {
        let reason = self.yardstick.filter(|_| self.blames_machine).map_or(reason, |yardstick| {
            format!("The machine's speed moved, which may make or hide a change: {}.", yardstick.course())
        });
        let Focus { base, new } = self.focus;
        let frames =
            if base == new { base.to_string() } else { format!("{base} of the base and {new} of the new run") };
        match (self.unit, frame.zip(self.total.as_ref())) {
            (_, None) => reason,
            (Unit::Frame, Some((frame, _))) => {
                format!("The frame, over frames {frames}, went {}. {reason}", frame.course())
            }
            (_, Some((_, total))) => format!("The total went {}. {reason}", total.course()),
        }
    }

    pub fn setting(&self) -> Vec<String> {
        let total = self.total.as_ref().map(|total| match self.unit {
            Unit::Frame => format!("All measured frames together went {}.", total.course()),
            _ => "The program never presents and its submissions differ, so times are of the whole run.".into(),
        });
        let looks = format!(
            "Laps were added to make the verdict sure. The test allows for {}.",
            counted(self.looks as usize, "look")
        );
        let yardstick = self.yardstick.filter(|_| !self.blames_machine).map(Yardstick::note);
        total.into_iter().chain(yardstick).chain((self.looks > 0).then_some(looks)).collect()
    }
}
