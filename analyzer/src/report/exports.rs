//! Files for other tools: spreadsheets, and github-action-benchmark.

use super::{Run, run::Shown};
use crate::{
    stats::Distribution,
    text::{inert, spreadsheet},
};
use serde_json::json;
use std::io::{self, Write};

/// A chart for each of more labels than this helps nobody.
const CHARTED_LABELS: usize = 100;

pub fn calls_csv(runs: &[Run], file: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    let header = "trace device id path command pipeline object size note share count total_ns mean_ns median_ns min_ns \
                  max_ns p25_ns p75_ns p95_ns p99_ns spread ci95_low_ns ci95_high_ns vertices primitives \
                  vertex_invocations fragment_invocations compute_invocations";
    csv.write_record(header.split(' '))?;
    for Run { summary, .. } in runs {
        for call in &summary.calls {
            let [pipeline, object] = [&call.pipeline, &call.object].map(|name| name.as_deref().unwrap_or(""));
            let texts =
                [&summary.trace, &summary.device, &call.id, &call.path, &call.command, pipeline, object, &call.size];
            let t = &call.time;
            let times =
                [t.total_ns, t.mean_ns, t.median_ns, t.min_ns, t.max_ns, t.p25_ns, t.p75_ns, t.p95_ns, t.p99_ns];
            let interval = t.ci95_ns.map_or([None; 2], |ends| ends.map(Some));
            let counters = call.counters.map_or([None; 5], |c| {
                [c.vertices, c.primitives, c.vertex_invocations, c.fragment_invocations, c.compute_invocations]
                    .map(Some)
            });
            csv.serialize((
                texts.map(spreadsheet),
                call.mark(),
                call.share,
                t.count,
                times,
                t.spread,
                interval,
                counters,
            ))?;
        }
    }
    csv.flush()
}

/// The `customSmallerIsBetter` format: each run's frame and labels, and the total of a compute run.
pub fn benchmark(runs: &[Shown], file: impl Write) -> io::Result<()> {
    let mut entries = Vec::new();
    for Shown { name, summary, account, .. } in runs {
        let prefix = if runs.len() > 1 { format!("{name}: ") } else { String::new() };
        let entry = |what: &str, time: &Distribution| {
            json!({
                "name": inert(&format!("{prefix}{what}")),
                "unit": "ns",
                "value": time.median_ns,
                "range": format!("± {}", time.p75_ns.0.saturating_sub(time.p25_ns.0) / 2),
                "extra": inert(&format!("{} on {}, {}", summary.trace, summary.device, summary.driver)),
            })
        };
        entries.push(entry("frame", &summary.frame));
        let labels = summary.labels.iter().take(CHARTED_LABELS);
        entries.extend(labels.map(|label| entry(&format!("label {}", label.path), &label.time)));
        entries.extend(account.compute.then(|| entry("total", &account.total)));
    }
    Ok(serde_json::to_writer_pretty(file, &entries)?)
}
