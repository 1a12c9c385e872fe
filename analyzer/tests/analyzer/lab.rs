use crate::synthetic::*;
use std::fs;
use tempfile::TempDir;
use vklap_analyzer::lab::{self, Budget, Job, Overview, Row, Status};
use vklap_format::Nanos;

const LAB: &str = r#"[defaults]
laps = 3
frame_budget = "16.5 ms"

[[trace]]
name = "café"
file = "mes traces/café 1.vklap"
frames = "2-9"
timing = "pass"
threshold = 2
budgets = { "step-4" = "200µs" }

[[trace]]
name = "two"
file = "two.vklap"
laps = 7
devices = [0, "NVIDIA H200"]
"#;

fn read_in(folder: &TempDir, bytes: impl AsRef<[u8]>) -> Result<Vec<Job>, String> {
    fs::write(folder.path().join("LAB.toml"), bytes).unwrap();
    lab::read(&folder.path().join("LAB.toml"), &[]).map_err(|error| error.to_string())
}

#[test]
fn a_trace_takes_its_own_settings_before_the_defaults() {
    let folder = TempDir::new().unwrap();
    let jobs = read_in(&folder, LAB).unwrap();
    assert_eq!(jobs.iter().map(|job| &job.identity.stem).collect::<Vec<_>>(), ["café", "two@0", "two@NVIDIA-H200"]);
    assert_eq!(jobs[0].file, folder.path().join("mes traces/café 1.vklap"));
    assert_eq!(jobs[0].options, ["--frames=2-9", "--laps=3", "--timing=pass"]);
    assert_eq!(jobs[2].options, ["--device=NVIDIA H200", "--laps=7"]);
    assert_eq!([jobs[0].threshold, jobs[1].threshold], [2.0, 5.0]);
    let frame = Budget { label: None, limit_ns: Nanos(16_500_000) };
    assert_eq!(jobs[0].budgets, [frame, Budget { label: Some("step-4".into()), limit_ns: Nanos(200_000) }]);
}

#[test]
fn a_lab_reads_the_same_as_windows_saves_it() {
    let (folder, windows) = (TempDir::new().unwrap(), format!("\u{feff}{}", LAB.replace('\n', "\r\n")));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = read_in(&folder, LAB).unwrap();
    assert_eq!(read_in(&folder, &windows).unwrap(), plain);
    assert_eq!(read_in(&folder, utf16).unwrap(), plain);
    assert!(read_in(&folder, b"[[trace]]\nname = \"caf\xe9\"").unwrap_err().contains("line 2: this is not UTF-8"));
}

#[test]
fn a_mistake_is_told_with_its_line_and_its_cure() {
    let cases = [
        ("threshold", "treshold", "line 10: unknown key \"treshold\". Did you mean \"threshold\"?"),
        ("laps = 7", "lasp = 7", "line 16: unknown key \"lasp\". Did you mean \"laps\"?"),
        ("file = \"two", "fiel = \"two", "line 15: unknown key \"fiel\". Did you mean \"file\"?"),
        ("[[trace]]", "[[traces]]", "line 5: unknown key \"traces\". Did you mean \"trace\"?"),
        ("[defaults]", "", "Settings go under [defaults]"),
        ("\"pass\"", "\"passes\"", "line 9: unknown value \"passes\". Did you mean \"pass\"?"),
        ("\"200µs\"", "200", "line 11: a budget is a time with its unit"),
        ("\"2-9\"", "30", "line 8: frames are a range in quotes"),
        ("= 2\n", "= -2\n", "line 10: a threshold is a percentage"),
        ("laps = 7", "laps = 0", "line 16"),
        ("name = \"two\"", "", "line 13: this [[trace]] needs a name"),
        ("\"two\"", "\"../two\"", "line 14: a name becomes a file name"),
        ("\"café\"", "\"TWO@0\"", "line 14: two@0.laps would be written twice"),
        (LAB, "", "names no trace"),
    ];
    for (right, wrong, expected) in cases {
        let error = read_in(&TempDir::new().unwrap(), LAB.replacen(right, wrong, 1)).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

fn job(budgets: &str) -> Job {
    read_in(&TempDir::new().unwrap(), format!("[[trace]]\nname = 'a'\nfile = 'a'\n{budgets}")).unwrap().remove(0)
}

#[test]
fn a_budget_holds_up_to_its_limit_and_needs_its_label() {
    let judged = |budgets| {
        let row =
            Row::judged(&job(budgets), Recipe::ladder(3, 2).build(|_| 4000), TempDir::new().unwrap().path(), None);
        (row.exit, row.faults().join(" "))
    };
    assert_eq!(judged("frame_budget = '20us'\nbudgets.step-4 = '4us'"), (0, String::new()));
    assert_eq!(judged("budgets.step-4 = '3us'"), (1, "\"step-4\" takes 4.00 µs, over its budget of 3.00 µs.".into()));
    assert_eq!(judged("frame_budget = '19us'").0, 1);
    let (exit, fault) = judged("budgets.step4 = '1s'");
    assert!(exit == 1 && fault.ends_with("was not timed. Did you mean \"step-4\"?"), "{fault}");
}

#[test]
fn machines_merge_by_device_and_each_finds_its_own_baseline() {
    let (folder, job) = (TempDir::new().unwrap(), job(""));
    let (merged, mut shards) = (folder.path().join("merged"), Vec::new());
    let results = |device: &str, time: u64| {
        let mut results = Recipe::ladder(3, 5).build(|_| time);
        results.run.device.name = device.into();
        results
    };
    for (device, time) in [("Fast GPU", 10_000), ("Slow GPU", 90_000)] {
        let shard = folder.path().join(device);
        let rows = vec![Row::judged(&job, results(device, time), &shard, None)];
        results(device, time).write(&shard.join("a.laps")).unwrap();
        shards.push((shard, Overview { shard: None, jobs: vec![job.identity.clone()], rows }));
    }
    let overview = lab::merge(&shards, &merged).unwrap();
    assert_eq!(overview.rows.iter().map(|row| &row.identity.stem).collect::<Vec<_>>(), ["a@Fast-GPU", "a@Slow-GPU"]);
    assert!(merged.join("reports/a@Slow-GPU/index.html").exists());
    let tonight =
        |device| Row::judged(&job, results(device, 50_000), &folder.path().join("tonight"), Some(&merged)).status;
    assert_eq!(["Fast GPU", "Slow GPU", "New GPU"].map(tonight), [Status::Regressed, Status::Passed, Status::Passed]);
}
