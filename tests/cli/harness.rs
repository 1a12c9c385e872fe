//! Runs the built binary in a folder of its own, on a chosen driver.
//!
//! ```text
//! let lab = Lab::new();
//! let program = lab.record("scene.vklap", "scene --frames 5");
//! lab.vklap("replay scene.vklap -o scene.laps").on(Driver::SwiftShader).succeeds();
//! lab.vklap("info missing.vklap").exits(3).says("missing.vklap");
//! ```

use clap::ValueEnum;
use std::{
    env,
    ffi::OsStr,
    fmt, fs,
    io::{BufRead, BufReader, Read, Seek},
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{OnceLock, mpsc},
    thread,
    time::Duration,
};
use tempfile::TempDir;
use vklap_fixtures::{Fixture, Report};

pub const VKLAP: &str = env!("CARGO_BIN_EXE_vklap");
/// Far longer than any test needs: it turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);
/// Where `scripts/test` installs Mesa 26, with a loader and a validation layer of its age.
const MESA_26: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/mesa26");
const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Lavapipe,
    /// Lavapipe with Vulkan 1.4, mesh shaders, shader objects and host image copies.
    Mesa26,
    SwiftShader,
}

impl Driver {
    pub fn manifest(self) -> PathBuf {
        let (path, package) = match self {
            Self::Lavapipe => {
                (format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH), "mesa-vulkan-drivers")
            }
            Self::Mesa26 => {
                (format!("{MESA_26}/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH), "it with scripts/test")
            }
            Self::SwiftShader => ("/usr/lib/chromium/vk_swiftshader_icd.json".into(), "chromium-common"),
        };
        assert!(Path::new(&path).exists(), "{path} is missing: install {package}");
        path.into()
    }

    /// The folder with the manifest of a validation layer that knows this driver.
    fn layers(self) -> PathBuf {
        Path::new(if self == Self::Mesa26 { MESA_26 } else { "/usr" }).join("share/vulkan/explicit_layer.d")
    }
}

/// The arguments for a short run of each fixture that ends by itself. The hidden cases have tests of their own.
pub fn every_fixture() -> impl Iterator<Item = String> {
    let is_listed = |fixture: &&Fixture| fixture.to_possible_value().is_some_and(|name| !name.is_hide_set());
    let names = Fixture::value_variants().iter().filter(is_listed).map(Fixture::to_string);
    names.filter(|name| name != "crash").map(|name| {
        let options = match name.as_str() {
            "scene" => "--frames 2",
            "draws" => "--frames 2 --count 40 --threads 4",
            "bottlenecks" => "--frames 2 --count 20",
            "mapped" => "--frames 6 --mib 1",
            "misaligned" | "straddle" => "--mib 1",
            "draw-ladder" | "dispatch-ladder" => "--frames 2 --scale 1",
            "crowd" | "crowd-shuffled" | "crowd-culled" => "--frames 2 --count 12 --scale 1",
            "subpass-costs" | "query-costs" | "conditional-costs" | "feedback-costs" => "--frames 2 --scale 1",
            _ => "",
        };
        format!("{name} {options}")
    })
}

/// A temporary folder, which is the working folder of everything run in it.
pub struct Lab {
    folder: TempDir,
    display: OnceLock<Display>,
}

impl Lab {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), display: OnceLock::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Compiles GLSL to `NAME.spv`, with a macro of that name defined.
    pub fn compile(&self, source: &str, name: &str, stage: &str, options: &[&str]) {
        fs::write(self.path("source.glsl"), source).unwrap();
        let (defined, output) = (format!("-D{name}=1"), format!("{name}.spv"));
        let compiler = self.command("glslangValidator").args(["--target-env", "vulkan1.2", "-S", stage, "source.glsl"]);
        compiler.args([&defined, "-o", &output]).args(options).succeeds();
    }

    /// Any program, on lavapipe, with no display and none of the caller's Vulkan settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Run<'_> {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if ["VK_", "VKLAP_", "DISPLAY", "WAYLAND_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.folder.path()).env("XDG_RUNTIME_DIR", self.folder.path()).env("NODEVICE_SELECT", "1");
        // Otherwise replays of different tests would take turns on the device.
        command.env("VKLAP_LOCK_DIR", self.folder.path());
        Run { lab: self, command, layers: Vec::new(), driver: Driver::Lavapipe }.on(Driver::Lavapipe)
    }

    /// `vklap` with these arguments, split at spaces.
    pub fn vklap(&self, arguments: &str) -> Run<'_> {
        self.command(VKLAP).args(arguments.split_whitespace())
    }

    /// `vklap record OPTIONS -- vklap fixture FIXTURE`.
    pub fn recording(&self, options: &str, fixture: &str) -> Run<'_> {
        self.vklap(&format!("record {options} --")).args([VKLAP, "fixture"]).args(fixture.split_whitespace())
    }

    /// Records a fixture with digests on lavapipe, and gives what it printed.
    pub fn record(&self, trace: &str, fixture: &str) -> Report {
        self.recording(&format!("--digests -o {trace}"), fixture).succeeds().report()
    }
}

/// A command that has not run yet.
pub struct Run<'a> {
    lab: &'a Lab,
    pub command: Command,
    layers: Vec<&'static str>,
    driver: Driver,
}

impl Run<'_> {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Call it before choosing layers.
    pub fn on(mut self, driver: Driver) -> Self {
        self.driver = driver;
        if driver == Driver::Mesa26 {
            self =
                self.env("LD_LIBRARY_PATH", format!("{MESA_26}/lib")).env("XDG_DATA_DIRS", format!("{MESA_26}/share"));
        }
        self.env("VK_ICD_FILENAMES", driver.manifest()).env("VK_DRIVER_FILES", driver.manifest())
    }

    /// With an X server, which lasts as long as the lab.
    pub fn with_display(self) -> Self {
        let name = self.lab.display.get_or_init(Display::start).name.clone();
        self.env("DISPLAY", name)
    }

    /// Under the validation layer with synchronization checks. Any error that it prints fails the test.
    pub fn validated(mut self) -> Self {
        let manifest = self.driver.layers().join("VkLayer_khronos_validation.json");
        assert!(manifest.exists(), "{} is missing: run scripts/test", manifest.display());
        self.layers.retain(|layer| *layer != VALIDATION);
        self.layers.insert(0, VALIDATION);
        self.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
    }

    /// With the driver in disguise (`fixtures/README.md` lists the settings), below the validation layer, which then
    /// checks the pretended rules.
    pub fn disguised(self, settings: &str) -> Self {
        self.disguised_unchecked(settings).validated()
    }

    /// The same without the validation layer, for devices that stop.
    pub fn disguised_unchecked(mut self, settings: &str) -> Self {
        let library = env::current_exe().unwrap().with_file_name("libvklap_disguise.so");
        assert!(library.exists(), "{} was not built", library.display());
        let manifest = serde_json::json!({ "file_format_version": "1.1.0", "layer": {
            "name": vklap_disguise::NAME, "type": "GLOBAL", "library_path": library,
            "api_version": "1.4.0", "implementation_version": "1", "description": "",
        } });
        let folder = self.lab.path("layers");
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join("disguise.json"), manifest.to_string()))
            .unwrap();
        self.layers.push(vklap_disguise::NAME);
        // Some loaders stack layers in the order that they find them.
        let folders = env::join_paths([self.driver.layers(), folder]).unwrap();
        self.env("VK_LAYER_PATH", folders).env(vklap_disguise::SETTINGS, settings)
    }

    /// Runs it to its end, whatever its status.
    pub fn finish(mut self) -> Finished {
        if !self.layers.is_empty() {
            self.command.env("VK_INSTANCE_LAYERS", self.layers.join(":"));
        }
        let mut outputs = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.command
            .stdin(Stdio::null())
            .stdout(outputs[0].try_clone().unwrap())
            .stderr(outputs[1].try_clone().unwrap());
        let command = format!("{:?}", self.command);
        let mut child = self.command.process_group(0).spawn().unwrap_or_else(|error| panic!("{command}: {error}"));
        let (group, (ended, ending)) = (child.id() as i32, mpsc::channel());
        thread::spawn(move || ended.send(child.wait().unwrap()));
        let status = ending.recv_timeout(PATIENCE).unwrap_or_else(|_| {
            // SAFETY: no memory is involved, and the group holds only what this test started.
            unsafe { libc::kill(-group, libc::SIGKILL) };
            panic!("{command} hangs")
        });
        let [stdout, stderr] = outputs.each_mut().map(|file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        let finished = Finished { command, code, stdout, stderr };
        let invalid = self.layers.contains(&VALIDATION) && finished.stdout.contains("Validation Error");
        assert!(!invalid, "validation failed: {finished}");
        finished
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Finished {
        let finished = self.finish();
        assert_eq!(finished.code, code, "{finished}");
        finished
    }

    #[track_caller]
    pub fn succeeds(self) -> Finished {
        self.exits(0)
    }
}

pub struct Finished {
    command: String,
    /// The exit status, or 128 + the signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "{text:?} is not said by {self}");
        self
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// The last report that a fixture printed, which must have the right checksum.
    #[track_caller]
    pub fn report(&self) -> Report {
        let report = self.stdout.lines().rev().find_map(|line| serde_json::from_str::<Report>(line).ok());
        let report = report.unwrap_or_else(|| panic!("no report from {self}"));
        assert_eq!(report.checksum, report.expected, "{self}");
        report
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}\nexit {}\n-- stdout\n{:.4000}\n-- stderr\n{:.4000}",
            self.command, self.code, self.stdout, self.stderr
        )
    }
}

/// An Xvfb server.
struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Self {
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "640x640x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb is missing: install xvfb");
        // It prints the number that it chose once it is ready.
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { server, name: format!(":{}", number.trim()) }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SAFETY: no memory is involved, and the process is our child. SIGTERM lets it remove its socket.
        unsafe { libc::kill(self.server.id() as i32, libc::SIGTERM) };
        let _ = self.server.wait();
    }
}
