//! The ways in which a replay differs from the program, in words.

use super::router::Router;
use vklap_format::results::Adjustment;

/// The most that an adjustment lists.
const NAMED_LABELS: usize = 8;

/// What the plan foresaw, and what the last lap had to adjust.
pub fn all(router: &Router) -> Vec<Adjustment> {
    let Router { survey, live, submitter, .. } = router;
    let counted = [
        ("addresses", live.relocation.count(), "Device addresses relocated"),
        ("memory", live.memory.shifted_buffers, "Buffers moved to suit the device's alignment or memory types"),
        (
            "memory",
            live.memory.heaps.spilled,
            "Blocks that are in other memory for lack of room, which may change times",
        ),
        ("memory", live.memory.repitched_images, "Linear images whose rows were moved to the device's pitch"),
        (
            "memory",
            live.sparse.own_tails,
            "Sparse images whose mip tails this device lays out otherwise, and keeps resident",
        ),
        (
            "queues",
            submitter.queues.scheduler.dropped_waits,
            "Semaphore waits dropped because the trace lacks their signal",
        ),
    ];
    let counted =
        counted.into_iter().filter(|row| row.1 > 0).map(|(topic, count, text)| (topic, format!("{text}: {count}.")));
    let pools =
        live.descriptors.overflowed.then(|| ("descriptors", "Descriptor pools that ran out were extended.".into()));
    let lost = "Output may differ: some instances name no acceleration structure of the trace, and are left out.";
    let lost = submitter.filler.translating.has_lost_structures.then(|| ("rays", lost.into()));
    let inside = "Records that a batch may write itself are translated among its calls. The times of command buffers, labels and frames include that.";
    let inside = submitter.filler.translating.has_interrupted.then(|| ("timing", inside.into()));
    let counters = survey.labels.counters();
    let labels = (!counters.is_empty()).then(|| {
        ("labels", format!("Labels that count frames are pooled, with # for the number: {}.", counters.join(", ")))
    });
    let unended: Vec<_> = submitter.filler.naming.unended.all().take(NAMED_LABELS).collect();
    let unended = (!unended.is_empty()).then(|| {
        (
            "labels",
            format!("Labels that the program never ends are ended where the next begins: {}.", unended.join(", ")),
        )
    });
    let own = counted
        .chain(pools)
        .chain(lost)
        .chain(inside)
        .chain(labels)
        .chain(unended)
        .map(|(topic, text)| Adjustment { topic: topic.into(), text });
    let was_refused = live.device.plan.changes.keeps_addresses && live.relocation.count() > 0;
    let doubts = survey.mends.warnings().filter(|_| was_refused);
    live.device.plan.adjustments.iter().cloned().chain(own).chain(doubts).collect()
}
