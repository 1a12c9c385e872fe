//! `vklap try`.

use super::{compare, info, replay, show};
use crate::{
    console,
    exit::{Exit, Failure, Outcome},
    os::tools,
};
use serde::Serialize;
use std::{
    fs,
    io::Cursor,
    path::{Path, PathBuf},
};
use vklap_analyzer::{
    Compact,
    compare::{Assessment, Change, DEFAULT_THRESHOLD, Options, Verdict},
    output::Folder,
    text::{counted, time},
};
use vklap_format::{
    FrameNumber, FrameRange,
    os::{Staged, files},
};
use vklap_replayer::{
    Camera, Edits, Job, Seen,
    inspect::{Inspector, ShaderCode},
};

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("edits").required(true).multiple(true))]
pub struct Args {
    #[arg(value_name = "FILE.vklap")]
    trace: PathBuf,
    /// The folder for the edited trace, both results, their comparison and the pictures
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Leave out the commands, labels, pipelines, shader hashes or call ids that match; may be repeated
    #[arg(long, value_name = "GLOB", group = "edits")]
    skip: Vec<String>,
    /// Replace a shader by SPIR-V, or by GLSL if glslangValidator or glslc is installed; may be repeated
    #[arg(long, value_name = "HASH=FILE", group = "edits", value_parser = replacement)]
    shader: Vec<(String, PathBuf)>,
    /// The smallest change that counts in the verdict
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_THRESHOLD, value_parser = compare::percentage)]
    threshold: f64,
    #[command(flatten)]
    choosing: replay::Choosing,
    #[command(flatten)]
    options: replay::Options,
}

fn replacement(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(hash, file)| !hash.is_empty() && !file.is_empty());
    parts
        .map(|(hash, file)| (hash.into(), file.into()))
        .ok_or("give the start of a shader's hash and a file, like dc46d46d=blur.frag")
}

/// `try.json`.
#[derive(Serialize)]
struct Tried<'a> {
    /// How often the skipped calls run in the measured frames.
    skipped: usize,
    /// `frame`, or `run` where the program's submissions differ.
    per: &'static str,
    /// In one of those, with its interval. Negative for a loss.
    saved_ns: Option<i64>,
    ci95_ns: Option<[i64; 2]>,
    picture_frame: FrameNumber,
    pictures: &'a Seen,
}

/// The SPIR-V in a file, or that of the GLSL in it. `folder` can be written to.
fn read_shader(file: &Path, original: &ShaderCode, folder: &Path) -> Outcome<Vec<u32>> {
    let refusal = |reason: &dyn std::fmt::Display| Failure::new(Exit::Input, format!("{}: {reason}", file.display()));
    let mut bytes = fs::read(file).map_err(|error| refusal(&error))?;
    if !bytes.starts_with(&SPIRV_MAGIC) && file.extension().is_none_or(|ending| ending != "spv") {
        // It is never published.
        let draft = Staged::new(&folder.join("shader.spv")).map_err(|error| Failure::unwritable(folder, error))?;
        let compiled = tools::compile(file, original, draft.path());
        let lack = "it is not SPIR-V, and neither glslangValidator nor glslc is on PATH to compile it";
        compiled.unwrap_or(Err(lack.into())).map_err(|reason| refusal(&reason))?;
        bytes = fs::read(draft.path()).map_err(|error| refusal(&error))?;
    }
    ash::util::read_spv(&mut Cursor::new(bytes)).map_err(|error| refusal(&format_args!("it is not SPIR-V: {error}")))
}

/// What the edit saves, and the interval of that.
fn saving(change: &Change) -> (i64, Option<[i64; 2]>) {
    let saved = |share: f64| -(share * change.base_ns.0 as f64).round() as i64;
    (-change.lost_ns, change.ci95.map(|[low, high]| [high, low].map(saved)))
}

fn conclusion(
    Tried { per, saved_ns, ci95_ns, picture_frame, pictures, .. }: &Tried,
    (base_ns, is_sure): (i64, bool),
    folder: &Path,
) -> String {
    let time = |nanos: i64| time(nanos as f64);
    let gain = match (*saved_ns, *ci95_ns) {
        (None, _) => "No work is left to time.".into(),
        (Some(saved), Some([low, high])) if high < 0 && is_sure => {
            format!("The edit costs {} a {per} (95%: {} to {}).", time(-saved), time(-high), time(-low))
        }
        (Some(saved), Some([low, high])) if low > 0 && is_sure => {
            format!("The edit saves {} a {per} (95%: {} to {}).", time(saved), time(low), time(high))
        }
        (_, Some([low, high])) if low > -base_ns => {
            format!("No change is sure: the edit saves {} to {} a {per} (95%).", time(low), time(high))
        }
        _ => "The laps are too few or too noisy to tell what the edit saves. Give more --laps.".into(),
    };
    let Some(found) = &pictures.difference else {
        return format!("{gain}\nThere is no picture to compare, so whether the output changed is not known.");
    };
    let what = if pictures.is_presented { "the presented image" } else { "the last pass" };
    let marked = pictures.files.iter().find(|name| name.ends_with(".changed.png")).filter(|_| found.area.is_some());
    let see = marked.map(|name| format!(" See {}.", folder.join(name).display())).unwrap_or_default();
    format!("{gain}\nIn {what} of frame {picture_frame}, {}.{see}", show::difference(found))
}

pub fn run(Args { trace, output, skip, shader, threshold, choosing, options }: Args) -> Outcome {
    let (original, edited_path) = (Inspector::open(&trace)?, output.join("edited.vklap"));
    if files::is_same(&trace, &edited_path) {
        return Err(Failure::new(
            Exit::Usage,
            format!("{} would be replaced; give -o another folder", trace.display()),
        ));
    }
    info::warn_if_incomplete(original.trace());
    let (folder, base) = (Folder::create(&output)?, choosing.job(trace, output.join("base.laps"))?);
    let mut settings = options.settings(&base, false)?;
    let (is_chosen, frames) = (settings.frames.is_some(), original.frames(settings.frames.unwrap_or(FrameRange::ALL))?);
    // The edited trace is whole, and so may have one more frame.
    settings.frames = (is_chosen || !original.trace().is_complete()).then_some(frames);

    let mut edits = Edits::new(&original)?;
    let skipped = edits.skip(frames, &skip)?;
    for (name, file) in &shader {
        edits.replace(name, read_shader(file, edits.shader(name)?, &output)?, file)?;
    }
    edits.write(&edited_path)?;
    if skipped > 0 {
        console::note(format_args!("leaving out {} in {}", counted(skipped, "call"), super::frames::title(frames)));
    }

    let new = Job { trace: edited_path, output: output.join("new.laps"), ..base.clone() };
    let jobs = [base, new];
    replay::replay(&jobs, &settings, replay::Sharing { no_pictures: true, no_shader_code: false }, |_| Ok(()))?;
    let mut choices = Options::new(threshold);
    choices.frames = is_chosen.then_some(frames);
    let runs = [Compact::read(&jobs[0].output)?, Compact::read(&jobs[1].output)?];
    let assessment =
        Assessment::compact(&runs[0], &runs[1], &choices).map_err(|error| Failure::new(Exit::Input, error))?;
    assessment.write(&output)?;
    assessment.comparison.warnings.iter().for_each(console::warn);
    console::print(assessment.terminal())?;

    let (edited, job) = (Inspector::open(&jobs[1].trace)?, Job { output: output.clone(), ..jobs[0].clone() });
    let (pictures, picture_frame) = replay::supervised("comparing pictures", |worker, report| {
        Camera::new(&job, &settings, worker, report).edit(&original, &edited, frames)
    })?;
    let (per, change) = if assessment.leads_with_total() {
        ("run", &assessment.total)
    } else {
        ("frame", &assessment.comparison.frame)
    };
    let ((saved_ns, interval), base_ns) =
        (change.as_ref().map(saving).unzip(), change.as_ref().map_or(0, |it| it.base_ns.0));
    let tried = Tried { skipped, per, saved_ns, ci95_ns: interval.flatten(), picture_frame, pictures: &pictures };
    folder.json("try.json", &tried)?;
    let is_sure = assessment.comparison.verdict != Verdict::Inconclusive;
    console::print(conclusion(&tried, (base_ns as i64, is_sure), &output)).map(|()| Exit::Done)
}
