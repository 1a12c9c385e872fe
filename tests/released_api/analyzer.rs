//! The released items of `vklap-analyzer`, with a function for each module.

use crate::Auto;
use serde::{Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, fmt::Debug, fmt::Display, fs::File, io, path::Path, path::PathBuf, str::FromStr};
use vklap_analyzer::{compare, output, stats, summary};
use vklap_format::{FrameNumber, Nanos, results};

fn compare() {
    use vklap_analyzer::compare::{Blame, Change, Compared, Comparison, DEFAULT_THRESHOLD, Kind, Verdict};

    all_fields!(Blame { id: String, path: String, name: String, lost_ns: i64 });
    implements!(Blame: Clone + Debug + Serialize + Auto);
    let _: fn(&Blame) -> String = Blame::note;

    all_fields!(Change {
        path: String, change: f64, kind: Kind, name: String, base_ns: Nanos, new_ns: Nanos, lost_ns: i64,
        ci95: Option<[f64; 2]>, detectable: Option<f64>, shader_changed: bool, calls: Vec<Blame>,
    });
    implements!(Change: Clone + Debug + Serialize + Auto);
    let _: fn(&Change) -> String = Change::title;

    all_fields!(Compared { trace: String, device: String, driver: String, frames: u32, laps: usize });
    implements!(Compared: Debug + Serialize + Auto);

    all_fields!(Comparison {
        verdict: Verdict, threshold: f64, alternated: bool, detectable: Option<f64>, base: Compared, new: Compared,
        warnings: Vec<String>, frame: Option<Change>, regressions: Vec<Change>, improvements: Vec<Change>,
        added: Vec<Blame>, removed: Vec<Blame>, calls: Vec<Change>,
    });
    implements!(Comparison: Debug + Serialize + Auto);
    let _: fn(&Comparison) -> String = Comparison::title;
    let _: fn(&Comparison) -> String = Comparison::headline;
    let _: fn(&Comparison) -> Vec<String> = Comparison::setting;
    const _: [&str; 3] = Comparison::FILES;
    let _: fn(&results::Results, &results::Results, f64) -> Comparison = Comparison::new;
    let _: fn(&Comparison) -> &[String] = Comparison::differences;
    let _: fn(&Comparison) -> String = Comparison::terminal;
    let _: fn(&Comparison, &Path) -> Result<(), output::WriteError> = Comparison::write;

    const _: f64 = DEFAULT_THRESHOLD;

    numbered!(Kind { Call, Label, Frame, Added });
    implements!(Kind: Copy + Debug + Eq + Serialize + Auto);

    numbered!(Verdict { Regressed, Improved, Unchanged, Inconclusive });
    implements!(Verdict: Copy + Debug + DeserializeOwned + Eq + Serialize + Auto);
    let _: fn(Verdict) -> &'static str = Verdict::name;
}

fn history() {
    use vklap_analyzer::history::{History, Nights, Point, Step, Trend};

    all_fields!(History { trends: Vec<Trend> });
    implements!(History: Debug + Serialize + Auto);
    let _: fn(Nights, f64) -> History = History::new;
    let _: fn(&History) -> String = History::title;
    let _: fn(&History) -> Vec<String> = History::notes;
    let _: fn(&History) -> String = History::terminal;
    let _: fn(&History, &Path) -> Result<(), output::WriteError> = History::write;

    implements!(Nights: Default + Auto);
    let _: fn(&mut Nights, &str, &str, &summary::Summary) = Nights::add;

    all_fields!(Point { started_unix: u64, median_ns: Nanos, driver: String, source: String });
    implements!(Point: Clone + Debug + Serialize + Auto);

    all_fields!(Step { index: usize, started_unix: u64, before_ns: Nanos, after_ns: Nanos, change: f64 });
    implements!(Step: Debug + Serialize + Auto);

    all_fields!(Trend { trace: String, device: String, path: Option<String>, points: Vec<Point>, changes: Vec<Step> });
    implements!(Trend: Debug + Serialize + Auto);
    let _: fn(&Trend) -> String = Trend::title;
}

fn lab() {
    use vklap_analyzer::lab::{Budget, Checked, Identity, Job, LabError, Overview, Row, Shard, Status, merge, read};

    all_fields!(Budget { label: Option<String>, limit_ns: Nanos });
    implements!(Budget: Clone + Debug + DeserializeOwned + PartialEq + Serialize + Auto);

    all_fields!(Checked { budget: Budget, median_ns: Option<Nanos>, kept: bool, note: String });
    implements!(Checked: Clone + Debug + DeserializeOwned + Serialize + Auto);

    all_fields!(Identity { name: String, device: Option<String>, stem: String });
    implements!(Identity: Clone + Debug + DeserializeOwned + Eq + Serialize + Auto);
    let _: fn(&Identity, &Path) -> PathBuf = Identity::results;
    let _: fn(&Identity, &Path) -> PathBuf = Identity::report;

    all_fields!(Job { identity: Identity, file: PathBuf, options: Vec<String>, threshold: f64, budgets: Vec<Budget> });
    implements!(Job: Clone + Debug + PartialEq + Auto);

    all_fields!(LabError { path: PathBuf, line: Option<usize>, reason: String });
    implements!(LabError: Debug + Display + std::error::Error + Auto);

    all_fields!(Overview { shard: Option<Shard>, jobs: Vec<Identity>, rows: Vec<Row> });
    implements!(Overview: Debug + Default + DeserializeOwned + Serialize + Auto);
    let _: fn(&Path) -> Result<Overview, LabError> = Overview::read;
    let _: fn(&Overview, &Path) -> Result<(), output::WriteError> = Overview::save;
    let _: fn(&Overview, &Path) -> Result<(), output::WriteError> = Overview::write;
    let _: fn(&Overview) -> String = Overview::terminal;
    let _: fn(&Overview) -> u8 = Overview::exit;
    let _: fn(&Overview) -> String = Overview::title;
    let _: fn(&Overview) -> Vec<String> = Overview::faults;

    all_fields!(Row {
        identity: Identity, status: Status, exit: u8, error: Option<String>, ran_on: Option<String>, started_unix: u64,
        seconds: f64, frame_median_ns: Option<Nanos>, frame_p95_ns: Option<Nanos>, budgets: Vec<Checked>,
        verdict: Option<compare::Verdict>, frame_change: Option<f64>, comparison: Option<String>,
        warnings: Vec<String>, fingerprint: Option<String>,
    });
    implements!(Row: Clone + Debug + DeserializeOwned + Serialize + Auto);
    fn _row_failed<P: ToString>() {
        let _: fn(&Identity, u8, P) -> Row = Row::failed;
    }
    let _: fn(&Job, results::Results, &Path, Option<&Path>) -> Row = Row::judged;
    let _: fn(&Row) -> Vec<&str> = Row::faults;

    implements!(Shard: Copy + Debug + DeserializeOwned + Display + Eq + FromStr<Err = &'static str> + Serialize + Auto);
    let _: fn(Shard, usize) -> bool = Shard::holds;

    numbered!(Status { Passed, Regressed, OverBudget, Failed, Missing });
    implements!(Status: Copy + Debug + DeserializeOwned + Ord + Serialize + Auto);
    let _: fn(Status) -> &'static str = Status::name;

    let _: fn(&[(PathBuf, Overview)], &Path) -> Result<Overview, output::WriteError> = merge;
    let _: fn(&Path, &[String]) -> Result<Vec<Job>, LabError> = read;
}

fn output<'a>() {
    use vklap_analyzer::output::{Folder, SCHEMA, WriteError};

    implements!(Folder<'a>: Auto);
    let _: fn(&'a Path) -> Result<Folder<'a>, WriteError> = Folder::create;
    fn _folder_stream<'a, P: FnOnce(&mut io::BufWriter<File>) -> io::Result<()>>() {
        let _: fn(&Folder<'a>, &str, P) -> Result<(), WriteError> = Folder::stream;
    }
    let _: fn(&Folder<'a>, &str, &str) -> Result<(), WriteError> = Folder::text;
    fn _folder_json<'a, P: Serialize>() {
        let _: fn(&Folder<'a>, &str, &P) -> Result<(), WriteError> = Folder::json;
    }

    const _: u32 = SCHEMA;

    all_fields!(WriteError { path: PathBuf, cause: io::Error });
    implements!(WriteError: Debug + Display + std::error::Error + Send + Sync + Unpin);
}

fn report<'a>() {
    use vklap_analyzer::report::{Report, Run, SideBySide};

    implements!(Report<'a>: Auto);
    let _: fn(&'a [(String, results::Results)], usize) -> Report<'a> = Report::new;
    let _: for<'s> fn(&'s Report<'a>) -> &'s [Run<'a>] = Report::runs;
    let _: fn(&Report<'a>) -> String = Report::terminal;
    let _: fn(&Report<'a>, &Path) -> Result<(), output::WriteError> = Report::write;

    all_fields!(Run<'a> { name: String, results: &'a results::Results, summary: summary::Summary });
    implements!(Run<'a>: Auto);

    all_fields!(SideBySide { runs: Vec<String>, calls: Vec<_> });
    implements!(SideBySide: Debug + Serialize + Auto);
    // A row's type has no public name.
    let row = &crate::any::<SideBySide>().calls[0];
    let _: (&String, &String, &Vec<Option<Nanos>>) = (&row.path, &row.name, &row.median_ns);
}

fn stats() {
    use vklap_analyzer::stats::{
        Block, Distribution, Grouped, mean_and_variance, median, quantile, ratio, sum, t_critical,
    };

    implements!(Block: Auto);
    fn _block_new<P: Iterator<Item = (usize, u64)> + Clone>() {
        let _: fn(usize, usize, P) -> Block = Block::new;
    }

    all_fields!(Distribution {
        count: u64, total_ns: Nanos, mean_ns: Nanos, median_ns: Nanos, min_ns: Nanos, max_ns: Nanos, p25_ns: Nanos,
        p75_ns: Nanos, p95_ns: Nanos, p99_ns: Nanos, spread: f64, ci95_ns: Option<[Nanos; 2]>,
    });
    implements!(Distribution: Clone + Debug + Default + PartialEq + Serialize + Auto);
    let _: fn(&mut [u64], &[usize]) -> Distribution = Distribution::over_laps;
    fn _distribution_of_laps<Lap: IntoIterator<Item = u64>, P: IntoIterator<Item = Lap>>() {
        let _: fn(P) -> Distribution = Distribution::of_laps::<Lap>;
    }
    let _: fn(&Distribution) -> Option<f64> = Distribution::margin;

    implements!(Grouped: Auto);
    let _: fn(usize, Vec<Block>) -> Grouped = Grouped::new;
    let _: fn(usize, &[Vec<(usize, u64)>]) -> Grouped = Grouped::from_pairs;
    let _: fn(&Grouped, &[usize], &mut Vec<u64>, &mut Vec<usize>) = Grouped::gather;
    let _: fn(&Grouped, &[usize]) -> Distribution = Grouped::pooled;
    fn _grouped_map<T: Send, P: Fn(&mut [u64], &[usize]) -> T + Sync>() {
        let _: fn(&Grouped, P) -> Vec<T> = Grouped::map::<T>;
    }
    let _: fn(&Grouped) -> Vec<Distribution> = Grouped::each;

    let _: fn(&[f64]) -> (f64, f64) = mean_and_variance;
    fn _median<P: IntoIterator<Item = f64>>() {
        let _: fn(P) -> f64 = median;
    }
    let _: fn(&mut [u64], f64) -> f64 = quantile;
    let _: fn(f64, f64) -> f64 = ratio;
    fn _sum<P: IntoIterator<Item = u64>>() {
        let _: fn(P) -> u64 = sum;
    }
    let _: fn(f64, f64) -> f64 = t_critical;
}

fn summary() {
    use vklap_analyzer::summary::{
        Call, CallCounters, Cause, Cost, DEFAULT_WINDOW, FrameTime, Group, Hitch, Label, Pace, Queue, Summary,
    };

    all_fields!(Call {
        id: String, command: String, path: String, name: String, pipeline: Option<String>, object: Option<String>,
        size: String, time: stats::Distribution, share: f64, per_frame_ns: Nanos, near_floor: bool, whole_pass: bool,
        counters: Option<CallCounters>, site: results::SiteId,
    });
    implements!(Call: Debug + Serialize + Auto);
    let _: fn(&Call) -> String = Call::title;
    let _: fn(&Call) -> &'static str = Call::mark;

    all_fields!(CallCounters {
        vertices: u64,
        primitives: u64,
        vertex_invocations: u64,
        fragment_invocations: u64,
        compute_invocations: u64,
    });
    implements!(CallCounters: Copy + Debug + From<&'a results::Counters> + Serialize + Auto);

    all_fields!(Cause { id: String, path: String, name: String, extra_ns: Nanos });
    implements!(Cause: Debug + Serialize + Auto);

    all_fields!(Cost {
        floor_ns: Nanos, true_total_ns: Nanos, sum_of_calls_ns: Option<Nanos>, calls_over_total: Option<f64>,
        overlap_removed: Option<f64>, dropped: results::Dropped, clock_calibrated: bool, clock_uncertainty_ns: Nanos,
    });
    implements!(Cost: Debug + Serialize + Auto);

    const _: usize = DEFAULT_WINDOW;

    all_fields!(FrameTime {
        frame: FrameNumber,
        median_ns: Nanos,
        min_ns: Nanos,
        max_ns: Nanos,
        moving_average_ns: Nanos,
    });
    implements!(FrameTime: Debug + Serialize + Auto);

    all_fields!(Group { name: String, shaders: Vec<String>, time: stats::Distribution, share: f64 });
    implements!(Group: Debug + Serialize + Auto);

    all_fields!(Hitch { frame: FrameNumber, median_ns: Nanos, usual_ns: Nanos, causes: Vec<Cause> });
    implements!(Hitch: Debug + Serialize + Auto);
    let _: fn(&Hitch) -> String = Hitch::note;

    all_fields!(Label {
        path: String, depth: usize, time: stats::Distribution, share: f64, per_frame_ns: Nanos,
        exclusive: stats::Distribution, region: Option<stats::Distribution>, id: results::PathId,
    });
    implements!(Label: Debug + Serialize + Auto);

    all_fields!(Pace { gpu_busy: f64, replayer_waiting: f64, set_by_replayer: bool });
    implements!(Pace: Debug + Serialize + Auto);

    all_fields!(Queue {
        name: String,
        time: stats::Distribution,
        share: f64,
        submissions: stats::Distribution,
        command_buffers: stats::Distribution,
    });
    implements!(Queue: Debug + Serialize + Auto);

    all_fields!(Summary {
        trace: String, program: String, device: String, driver: String, recorded_on: String, started_unix: u64,
        complete: bool, frames: u32, frames_with_work: usize, laps: usize, levels: Vec<results::Level>,
        executed: BTreeMap<String, u64>, frame: stats::Distribution, labels: Vec<Label>, calls: Vec<Call>,
        commands: Vec<Group>, pipelines: Vec<Group>, passes: Vec<Call>, barriers: Vec<Call>,
        command_buffers: Vec<Call>, queues: Vec<Queue>, cpu: Vec<Group>, window: usize, frame_times: Vec<FrameTime>,
        typical_frame: Option<FrameNumber>, worst_frame: Option<FrameNumber>, hitches: Vec<Hitch>, cost: Cost,
        pace: Option<Pace>, adjustments: Vec<results::Adjustment>, warnings: Vec<String>, method: results::Method,
    });
    implements!(Summary: Debug + Serialize + Auto);
    let _: fn(&Summary) -> String = Summary::title;
    let _: fn(&Summary) -> String = Summary::headline;
    let _: fn(&Summary) -> &'static str = Summary::why_no_calls;
    let _: fn(&Summary) -> Vec<String> = Summary::setting;
    let _: fn(&Summary) -> Vec<String> = Summary::cost_notes;
    let _: fn(&Summary) -> String = Summary::clock_note;
    let _: fn(&Summary) -> Vec<String> = Summary::adjustment_notes;
    let _: fn(&results::Results, usize) -> Summary = Summary::new;
}

fn text() {
    use vklap_analyzer::text::{
        change, counted, date, fitted, inert, likeliest, markdown, markup, nanos, number, percent, shortened,
        spreadsheet, time,
    };

    let _: fn(f64) -> String = change;
    let _: fn(usize, &str) -> String = counted;
    let _: fn(u64) -> String = date;
    fn _fitted<P: Fn(char) -> f64>() {
        let _: fn(&str, f64, P) -> String = fitted;
    }
    let _: fn(&str) -> String = inert;
    fn _likeliest<'a, P: Iterator<Item = &'a str>>() {
        let _: fn(&str, P) -> Option<&'a str> = likeliest;
    }
    let _: fn(&str) -> String = markdown;
    let _: fn(&str) -> String = markup;
    let _: fn(Nanos) -> String = nanos;
    let _: fn(u64) -> String = number;
    let _: fn(f64) -> String = percent;
    let _: fn(&str, usize) -> String = shortened;
    let _: fn(&str) -> String = spreadsheet;
    let _: fn(f64) -> String = time;
}
