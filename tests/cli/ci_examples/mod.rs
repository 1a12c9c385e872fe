//! The steps of `examples/ci`, run as scripts.

mod runner;

use crate::harness::Lab;
use runner::{EXAMPLES, GitHub, Log, Occasion, gitlab, shell, write_script};
use serde_json::json;
use std::fs;

const FAST: &str = "dispatch-ladder --count 1 --scale 1";
const SLOW: &str = "dispatch-ladder --count 16 --scale 1";
const ORDINARY: Occasion = Occasion { accepts: false, lost_shard: None };

/// A repository with a lab of two traces.
fn repository() -> Lab {
    let lab = Lab::new();
    fs::create_dir(lab.path("repo")).unwrap();
    let defaults = "[defaults]\nlaps = 6\nframes = '2-4'\ntiming = 'frame'\n";
    let traces = ["a", "b"].map(|name| format!("[[trace]]\nname = '{name}'\nfile = '{name}.vklap'\n"));
    fs::write(lab.path("repo/LAB.toml"), defaults.to_owned() + &traces.concat()).unwrap();
    ["repo/a.vklap", "repo/b.vklap"].into_iter().for_each(|trace| _ = lab.record(trace, &format!("{FAST} --frames 3")));
    lab
}

/// `overview` is the folder that each night's merge is found in.
fn live_through_nights(lab: &Lab, overview: &str, mut night: impl FnMut(Occasion) -> Log) {
    let rows = || {
        let rows = lab.json(&format!("{overview}/suite.json"))["rows"].take();
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| json!([row["status"], row["verdict"].is_string()])))
    };
    night(ORDINARY).ends(true, "There is no baseline");
    assert_eq!(rows(), [json!(["passed", false]), json!(["passed", false])]);
    night(ORDINARY).ends(true, "2 passed");
    assert_eq!(rows(), [json!(["passed", true]), json!(["passed", true])]);
    night(Occasion { lost_shard: Some(2), ..ORDINARY }).ends(false, "1 passed, 1 missing");

    lab.record("repo/b.vklap", &format!("{SLOW} --frames 3"));
    // Neither a night that lacked the trace nor one that failed has become the baseline.
    (0..2).for_each(|_| night(ORDINARY).ends(false, "1 passed, 1 regressed"));
    night(Occasion { accepts: true, ..ORDINARY }).ends(true, "2 passed");
    night(ORDINARY).ends(true, "2 passed");
    assert_eq!(rows(), [json!(["passed", true]), json!(["passed", true])]);
}

#[test]
fn github_nights_fail_from_a_slowdown_until_it_is_accepted() {
    let lab = repository();
    let mut github = GitHub::new(&lab, "github-nightly.yml");
    live_through_nights(&lab, "runner-0/night", |occasion| github.run(occasion));
    assert!(lab.read("step-summary.md").contains("2 passed"));
}

#[test]
fn a_github_night_does_without_an_expired_or_foreign_baseline_but_not_without_one_that_is_there() {
    let lab = repository();
    let mut github = GitHub::new(&lab, "github-nightly.yml");
    github.run(ORDINARY).ends(true, "2 passed");
    for change in ["/expired", "/workflow_run/head_branch", "/workflow_run/head_repository_id"] {
        github.artifacts.iter_mut().for_each(|artifact| *artifact.pointer_mut(change).unwrap() = true.into());
        github.run(ORDINARY).ends(true, "::warning::There is no baseline");
    }
    fs::write(lab.path("offline"), "").unwrap();
    github.run(ORDINARY).ends(false, "there is nothing to merge");
}

#[test]
fn gitlab_pipelines_fail_from_a_slowdown_until_it_is_accepted() {
    let lab = repository();
    live_through_nights(&lab, "kept/night", |occasion| gitlab(&lab, occasion));
    assert!(lab.read("kept/night/junit.xml").contains(r#"tests="2" failures="0" errors="0""#));
}

#[test]
fn a_pull_request_gets_a_verdict_on_a_program_that_never_ends() {
    let lab = Lab::new();
    write_script(&lab, "bin/make", r#"[ "$1" = -C ]; cp "$2/source" "$2/program""#);
    for (folder, count) in [("repo-base", 1), ("repo", 16)] {
        let program = format!("exec vklap fixture dispatch-ladder --frames 1000000 --count {count} --scale 1");
        write_script(&lab, &format!("{folder}/source"), &program);
    }
    let mut github = GitHub::new(&lab, "github-pull-request.yml");
    github.run(ORDINARY).ends(false, "Verdict: regressed");
    assert!(lab.read("step-summary.md").contains("regressed") && lab.path("runs/1/verdict/compare.svg").exists());
    // The last verdict is not shown for a change that could not be run.
    write_script(&lab, "repo/source", "exit 9");
    github.run(ORDINARY).ends(false, "nothing was recorded");
    assert!(lab.read("step-summary.md").is_empty() && !lab.path("runs/2/verdict").exists());
}

/// Runs the tasks one by one from a copy of the script, but for those in `$LOST`, and fails if any does.
const SBATCH: &str = r#"
[[ " $* " = *" --wait "* && " $* " = *" --exclusive "* ]]
while [[ $1 = --* ]]; do
    [[ $1 != --array=1-* ]] || count=${1#--array=1-}
    shift
done
cp "$1" spooled
status=${STATUS-0}
for task in $(seq "$count"); do
    [[ ${LOST-} != *$task* ]] && SLURM_ARRAY_TASK_ID=$task ./spooled "${@:2}" || status=1
done
exit "$status""#;

#[test]
fn a_slurm_task_that_never_ran_is_not_made_up_for_by_an_earlier_night() {
    let lab = repository();
    write_script(&lab, "bin/sbatch", SBATCH);
    let night = |arguments: &str| shell(&lab, "repo", &format!("'{EXAMPLES}/slurm.sh' LAB.toml {arguments}"));
    night("'first night' 2").succeeds().says("2 passed");
    let next = || night("next 2 --baseline 'first night/night'");
    next().succeeds().says("2 passed");
    next().env("LOST", "2").exits(3).says("1 passed, 1 missing");
    next().env("STATUS", "1").exits(1).says("2 passed");
    next().env("LOST", "1 2").exits(3).says("there is nothing to merge");
    assert!(lab.read("repo/next/night/junit.xml").contains(r#"errors="2""#));

    lab.record("repo/b.vklap", &format!("{SLOW} --frames 3"));
    next().exits(1).says("1 regressed");
    night("accepted 2 --baseline next/night").succeeds().says("2 passed");
    night("next none").exits(2).says("usage");
}

#[test]
fn the_example_lab_judges_both_its_budgets() {
    let lab = Lab::new();
    fs::create_dir(lab.path("traces"))
        .and_then(|()| fs::copy(format!("{EXAMPLES}/LAB.toml"), lab.path("LAB.toml")))
        .unwrap();
    lab.record("traces/cube.vklap", &format!("{FAST} --frames 24"));
    lab.record("traces/ladder.vklap", &format!("{FAST} --frames 4"));
    // Whether they are kept depends on the machine.
    assert!(lab.vklap("suite LAB.toml -o night").finish().says("--frames last:20 is frames").code <= 1);
    let rows = lab.json("night/suite.json")["rows"].take();
    assert!([0, 1].into_iter().all(|row| rows[row]["budgets"][0]["median_ns"].is_u64()), "{rows}");
}
