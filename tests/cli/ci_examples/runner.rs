//! Stand-ins for the runners of GitHub and GitLab: they run the steps of an example file, and know only what those use.

use crate::harness::{Finished, Lab, Run, VKLAP};
use serde_json::{Value, json};
use std::{env, fs, os::unix::fs::PermissionsExt, path::Path};
use yaml_rust2::{Yaml, YamlLoader};

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/ci");

/// Lists `artifacts.json`, and downloads from `runs/`.
const GH: &str = r#"
case "$1 $2" in
"api repos/me/game/actions/artifacts?name=baseline&"*)
    jq '{artifacts: map(select(.name == "baseline"))}' "$LAB/artifacts.json" | jq -r "$4" ;;
"run download")
    [ "$4 $6" = "--name --dir" ] && [ ! -e "$LAB/offline" ]
    jq -e "any(.workflow_run.id == $3 and .name == \"$5\" and (.expired | not))" "$LAB/artifacts.json"
    cp -r "$LAB/runs/$3/$5/." "$7" ;;
*) exit 1 ;;
esac"#;

pub fn example(name: &str) -> Yaml {
    YamlLoader::load_from_str(&fs::read_to_string(format!("{EXAMPLES}/{name}")).unwrap()).unwrap().remove(0)
}

pub fn write_script(lab: &Lab, name: &str, script: &str) {
    let path = lab.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("#!/bin/bash\nset -e\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// `script` in `folder`, with the lab's `bin` and vklap on the path.
pub fn shell<'a>(lab: &'a Lab, folder: &str, script: &str) -> Run<'a> {
    let (mocks, vklap) = (lab.path("bin"), Path::new(VKLAP).parent().unwrap());
    let path = format!("{}:{}:{}", mocks.display(), vklap.display(), env::var("PATH").unwrap());
    let mut run = lab.command("bash").args(["-e", "-c", script]).env("PATH", path).env("LAB", lab.path(""));
    fs::create_dir_all(lab.path(folder)).unwrap();
    run.command.current_dir(lab.path(folder));
    run.disguised_unchecked("paced")
}

fn text(value: &Yaml) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value:?} is no text"))
}

/// What is out of the ordinary in one run.
#[derive(Clone, Copy, Default)]
pub struct Occasion {
    pub accepts: bool,
    /// A shard whose runner cannot check the repository out.
    pub lost_shard: Option<i64>,
}

/// The steps that were scripts, as they ended.
#[derive(Default)]
pub struct Log {
    steps: Vec<Finished>,
    has_failed: bool,
}

impl Log {
    fn add(&mut self, run: Run) -> bool {
        self.steps.push(run.finish());
        let passed = self.steps.last().unwrap().code == 0;
        self.has_failed |= !passed;
        passed
    }

    /// Asserts whether the whole run passed, and that a step said `text`.
    #[track_caller]
    pub fn ends(&self, passes: bool, text: &str) {
        let log: String = self.steps.iter().flat_map(|step| [&*step.stdout, &*step.stderr]).collect();
        assert!(self.has_failed != passes && log.contains(text), "{text:?} is not how this ends:\n{log}");
    }
}

/// Self-hosted runners, each of which keeps its folder from one run to the next. The code is in `repo/`, and that of a
/// pull request's base in `repo-base/`.
pub struct GitHub<'a> {
    lab: &'a Lab,
    workflow: Yaml,
    run: u32,
    pub artifacts: Vec<Value>,
}

impl<'a> GitHub<'a> {
    pub fn new(lab: &'a Lab, file: &str) -> Self {
        write_script(lab, "bin/gh", GH);
        Self { lab, workflow: example(file), run: 0, artifacts: Vec::new() }
    }

    pub fn run(&mut self, occasion: Occasion) -> Log {
        self.run += 1;
        let mut log = Log::default();
        fs::write(self.lab.path("step-summary.md"), "").unwrap();
        for job in self.workflow["jobs"].clone().into_hash().unwrap().values() {
            assert!(job["timeout-minutes"].as_i64().is_some(), "a job without a limit holds its runner for six hours");
            if job["needs"].is_badvalue() || holds(&job["if"], !log.has_failed, occasion) {
                let matrix = job["strategy"]["matrix"]["shard"].clone().into_vec().unwrap_or(vec![Yaml::Integer(0)]);
                matrix.iter().for_each(|it| self.job(job, (it.as_i64().unwrap(), matrix.len()), occasion, &mut log));
            }
        }
        log
    }

    fn job(&mut self, job: &Yaml, (shard, shards): (i64, usize), occasion: Occasion, log: &mut Log) {
        let (lab, folder, mut is_well) = (self.lab, format!("runner-{shard}"), true);
        let filled = |value: &Yaml| {
            (text(value).replace("${{ matrix.shard }}", &shard.to_string()))
                .replace("${{ strategy.job-total }}", &shards.to_string())
        };
        for step in job["steps"].as_vec().unwrap() {
            if !holds(&step["if"], is_well, occasion) {
                continue;
            }
            let (with, stored) = (&step["with"], format!("$LAB/runs/{}", self.run));
            let script = match step["uses"].as_str() {
                None => filled(&step["run"]),
                Some("actions/checkout@v4") if occasion.lost_shard == Some(shard) => "false".into(),
                Some("actions/checkout@v4") => {
                    let from = if with["ref"].is_badvalue() { "repo" } else { "repo-base" };
                    let to = with["path"].as_str().unwrap_or(".");
                    format!("mkdir -p {to}; rm -rf {to}/*; cp -r $LAB/{from}/. {to}")
                }
                Some("actions/upload-artifact@v4") => {
                    let (name, path) = (filled(&with["name"]), text(&with["path"]));
                    self.artifacts.push(json!({
                        "name": name, "expired": false, "created_at": format!("2030-01-{:02}T02:00:00Z", self.run),
                        "workflow_run": { "id": self.run, "head_branch": "main", "repository_id": 1, "head_repository_id": 1 },
                    }));
                    let files = if path.contains('*') { path.into() } else { format!("{path}/*") };
                    format!("for it in {files}; do [ ! -e $it ] || {{ mkdir -p {stored}/{name}; cp -r $it $_; }}; done")
                }
                Some("actions/download-artifact@v4") => {
                    let (pattern, path) = (text(&with["pattern"]), text(&with["path"]));
                    format!("mkdir -p {path}; for it in {stored}/{pattern}; do [ ! -e $it ] || cp -r $it {path}; done")
                }
                Some(other) => panic!("{other} is not known here"),
            };
            fs::write(lab.path("artifacts.json"), json!(self.artifacts).to_string()).unwrap();
            let run = shell(lab, &folder, &script).env("GITHUB_REPOSITORY", "me/game").env("GITHUB_REF_NAME", "main");
            is_well &= log.add(run.env("GITHUB_STEP_SUMMARY", lab.path("step-summary.md")));
        }
    }
}

fn holds(condition: &Yaml, is_well: bool, occasion: Occasion) -> bool {
    match condition.as_str() {
        None => is_well,
        Some("${{ !cancelled() }}") => true,
        Some("${{ !inputs.accept }}") => is_well && !occasion.accepts,
        Some(other) => panic!("{other} is not known here"),
    }
}

/// One pipeline. Each job has a clean checkout of `repo/`. The cache is in `cache/`, and the artifacts in `kept/`.
pub fn gitlab(lab: &Lab, occasion: Occasion) -> Log {
    let mut log = Log::default();
    let carry = |paths: &Yaml, from: &str, to: &str| {
        for path in paths.as_vec().unwrap().iter().map(text).filter(|path| lab.path(from).join(path).exists()) {
            shell(lab, to, &format!("cp -r $LAB/{from}/{path} .")).succeeds();
        }
    };
    shell(lab, "", "rm -rf kept; mkdir kept").succeeds();
    for job in example("gitlab-ci.yml").as_hash().unwrap().values() {
        // Only these two are in every pipeline, and a list of stages would replace the project's or be replaced.
        assert!(matches!(job["stage"].as_str(), Some(".pre" | ".post")), "{job:?}");
        if log.has_failed && job["rules"][0]["when"].as_str() != Some("always") {
            continue;
        }
        let (nodes, cache) = (job["parallel"].as_i64().unwrap_or(1), &job["cache"]);
        for node in (1..=nodes).filter(|&node| nodes == 1 || occasion.lost_shard != Some(node)) {
            let needed = if job["needs"][0].is_badvalue() { "" } else { "cp -r kept/. job" };
            shell(lab, "", &format!("rm -rf job; cp -r repo job; {needed}")).succeeds();
            if text(&cache["policy"]) == "pull" {
                carry(&cache["paths"], "cache", "job");
            }
            let script = Vec::from_iter(job["script"].as_vec().unwrap().iter().map(text)).join("\n");
            let run = shell(lab, "job", &script).env("VKLAP_ACCEPT", occasion.accepts.to_string());
            let passed = log.add(run.env("CI_NODE_INDEX", node.to_string()).env("CI_NODE_TOTAL", nodes.to_string()));
            if passed && text(&cache["policy"]) == "push" {
                carry(&cache["paths"], "job", "cache");
            }
            if passed || job["artifacts"]["when"].as_str() == Some("always") {
                carry(&job["artifacts"]["paths"], "job", "kept");
            }
        }
    }
    log
}
