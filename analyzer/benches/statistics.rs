//! Times the whole summary of ten million samples, beside pandas on the same numbers.
//!
//!     cargo bench -p vklap-analyzer --bench statistics [-- --keep FILE.laps]

#[path = "../tests/analyzer/synthetic.rs"]
mod synthetic;

use std::{
    fs,
    io::{BufWriter, Write},
    process::Command,
    time::Instant,
};
use synthetic::{Recipe, dispatch};
use vklap_analyzer::{stats::median, summary::Summary};
use vklap_format::results::{Level, SiteKind};

const ROUNDS: usize = 7;

fn main() -> std::io::Result<()> {
    let calls =
        (0..1000).map(|call| dispatch(&format!("stage-{}>part-{}", call / 100, call / 20), call % 40)).collect();
    let recipe = Recipe { levels: vec![Level::Frame, Level::Call], ..Recipe::new(calls, 1000, 10) };
    let mut random = fastrand::Rng::with_seed(1);
    let mut results = recipe.build(|at| (2000.0 * (1 + at.call % 97) as f64 * (random.f64() * 0.5).exp()) as u64);
    results.laps.iter_mut().for_each(|lap| lap.samples.shrink_to_fit());
    if let Some(path) = std::env::args().skip_while(|argument| argument != "--keep").nth(1) {
        results.write(path.as_ref())?;
    }

    let table = tempfile::NamedTempFile::new()?;
    let mut rows = BufWriter::new(table.as_file());
    for lap in &results.laps {
        for sample in lap.samples.iter().filter(|sample| results.sites[sample.site.index()].kind == SiteKind::Call) {
            let site = &results.sites[sample.site.index()];
            let (frame, pipeline) =
                (lap.executions[sample.execution.index()].frame.0, site.pipeline.map_or(0, |id| id.0));
            let keys = [sample.site.0, pipeline, site.path.0, lap.summary.number, frame].map(u64::from);
            keys.into_iter().chain([sample.duration.0]).try_for_each(|value| rows.write_all(&value.to_le_bytes()))?;
        }
    }
    rows.flush()?;

    let pools =
        [1, 2].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start"));
    let (mut times, mut medians) = ([Vec::new(), Vec::new()], 0);
    for _ in 0..ROUNDS {
        for (pool, times) in pools.iter().zip(&mut times) {
            let start = Instant::now();
            let summary = pool.install(|| Summary::new(&results, 30));
            times.push(start.elapsed().as_secs_f64());
            medians = summary.calls.iter().map(|call| call.time.median_ns.0).sum();
        }
    }
    let [one, two] = times.map(median);
    println!("vklap, whole summary, 1 thread:  {one:.3} s");
    println!("vklap, whole summary, 2 threads: {two:.3} s, {:.2}x", one / two);
    let status = fs::read_to_string("/proc/self/status")?;
    println!(
        "peak memory: {}",
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim()
    );

    let pandas = Command::new("python3").arg("-c").arg(include_str!("statistics.py")).arg(table.path()).output()?;
    assert!(pandas.status.success(), "python3 needs pandas: {}", String::from_utf8_lossy(&pandas.stderr));
    let (by_call, everything, their_medians): (f64, f64, u64) = serde_json::from_slice(&pandas.stdout)?;
    assert_eq!(medians, their_medians, "pandas finds the same medians");
    println!("pandas, calls alone:             {by_call:.3} s, {:.1}x the 2 threads", by_call / two);
    println!("pandas, with the other groups:   {everything:.3} s, {:.1}x the 2 threads", everything / two);
    Ok(())
}
