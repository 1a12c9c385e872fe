//! Reads a results file, and follows every index in it as a report does.
#![no_main]

use std::hint::black_box;
use vklap_format::{container::FileKind, results::Detailed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = vklap_fuzz::file_of(FileKind::Results, &[], input);
    let Ok(Detailed { results, details, .. }) = Detailed::read(file.path()) else { return };
    for run in &details.runs {
        black_box((&results.sites[run.site.index()], &details.sizes[run.size.index()]));
    }
    details.identities.iter().for_each(|identity| _ = black_box(&results.sites[identity.site.index()]));
    for site in &results.sites {
        black_box(results.labels(site.path));
        black_box(site.pipeline.map(|pipeline| &results.pipelines[pipeline.index()]));
        black_box(site.pass.map(|pass| &results.sites[pass.index()]));
    }
    for lap in &results.laps {
        for sample in &lap.samples {
            let execution = &lap.executions[sample.execution.index()];
            black_box((&results.sites[sample.site.index()], &results.run.queues[execution.queue.index()]));
        }
    }
});
