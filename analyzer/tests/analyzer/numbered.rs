//! Call numbers and sizes for synthetic results.

use vklap_format::{CallNumber, results::*};

/// In frame `f`, the call at place `p` from 0 has the number `1000 f + p` and `f`×1×1 groups.
pub fn numbered(mut results: Results) -> Detailed {
    let calls = results.sites.iter_mut().filter(|site| site.kind == SiteKind::Call);
    calls.for_each(|site| site.size = "1x1x1 groups".into());
    let mut details = Details::default();
    details.sizes.extend((1..=results.run.frames.last.0).map(|frame| {
        let mut size = Size::default();
        (size.text, size.groups) = (format!("{frame}x1x1 groups"), frame.into());
        size
    }));
    let lap = results.laps.iter().find(|lap| lap.summary.level.times_calls()).unwrap();
    for sample in lap.samples.iter().filter(|sample| results.sites[sample.site.index()].kind == SiteKind::Call) {
        let frame = lap.executions[sample.execution.index()].frame;
        let call = CallNumber(u64::from(frame.0) * 1000 + u64::from(sample.site.0));
        details.runs.push(CallRun::new(frame, sample.site, call, SizeId(frame.0 - 1), 0));
    }
    let mut whole = Detailed::from(results);
    whole.details = details;
    whole
}
