//! A made-up user, with a home folder, a bench home and stand-ins for the programs that the bench runs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use lnk_testkit::Watchdog;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BENCH: &str = env!("CARGO_BIN_EXE_lnk-bench");

pub(crate) struct User {
    pub(crate) home: PathBuf,
    /// `LNK_BENCH_ROOT`, which does not exist at first.
    pub(crate) root: PathBuf,
    /// The bench and the stand-ins.
    pub(crate) bin: PathBuf,
    _folder: TempDir,
    _watchdog: Watchdog,
}

impl User {
    pub(crate) fn new() -> User {
        let folder = tempfile::Builder::new().prefix("bench").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let [home, root, bin] = ["home", "root", "bin"].map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&bin).unwrap();
        // The bench looks for Link Code beside itself first.
        fs::hard_link(BENCH, bin.join("lnk-bench")).unwrap();
        for name in ["lnk-link-code", "lnk", "gopls", "npm"] {
            symlink(fixture("stand-ins").join(name), bin.join(name)).unwrap();
        }
        User { home, root, bin, _folder: folder, _watchdog: Watchdog::start() }
    }

    /// The bench, with these words as its arguments.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(self.bin.join("lnk-bench"));
        command.args(words.split_whitespace()).current_dir(&self.home).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", self.bin.display()));
        command.env("HOME", &self.home).env("LNK_BENCH_ROOT", &self.root).env("USERS_SECRET", "canary");
        command
    }

    pub(crate) fn run(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words))
    }

    /// Starts the bench, and returns it with the id of its Link Code, once that hangs in a call.
    pub(crate) fn hang(&self, words: &str) -> (Running, u32) {
        let pipe = self.bin.join("hang");
        mkfifo(&pipe, Mode::S_IRWXU).unwrap();
        let bench = Running::start(&mut self.command(words));
        let (sender, tool) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            let id = fs::read_to_string(&pipe).unwrap();
            fs::remove_file(pipe).unwrap();
            sender.send(id.trim().parse().unwrap())
        });
        (bench, tool.recv_timeout(Duration::from_secs(60)).expect("the bench never called its tool"))
    }

    /// The variables that the stand-in for Link Code last had.
    pub(crate) fn tools_environment(&self) -> Vec<String> {
        fs::read_to_string(self.bin.join("environment")).unwrap().lines().map(String::from).collect()
    }
}

impl Drop for User {
    /// A test that fails must not leave its agents running.
    fn drop(&mut self) {
        for line in self.run("agents").stdout.lines().skip(1) {
            self.run(&format!("agents delete {}", line.split_whitespace().next().unwrap_or_default()));
        }
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Outcome {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn check_refusal(&self, words: &str) {
        assert!(self.code == Some(2) && self.stderr.contains(words), "no refusal with {words:?}: {self:#?}");
    }

    /// The folder in which the run stored its results.
    #[track_caller]
    pub(crate) fn folder(&self) -> PathBuf {
        let folder = self.stderr.lines().find_map(|line| line.strip_prefix("Results are in "));
        folder.unwrap_or_else(|| panic!("the run stored nothing: {self:#?}")).into()
    }

    #[track_caller]
    pub(crate) fn results(&self) -> Value {
        serde_json::from_slice(&fs::read(self.folder().join("results.json")).unwrap()).unwrap()
    }

    pub(crate) fn cells(&self) -> Vec<Value> {
        self.results()["cells"].as_array().unwrap().clone()
    }
}

/// A child of the test, which ends with it.
pub(crate) struct Running(pub(crate) Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Running {
        Running(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Signals only this process, and returns its exit code.
    pub(crate) fn end_with(mut self, signal: Signal) -> Option<i32> {
        kill(Pid::from_raw(self.0.id().cast_signed()), signal).unwrap();
        self.0.wait().unwrap().code()
    }

    pub(crate) fn is_running(&self) -> bool {
        is_running(self.0.id())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A process that has died but has not been reaped is not running.
pub(crate) fn is_running(id: u32) -> bool {
    use sysinfo::{ProcessStatus, ProcessesToUpdate, System};
    let (id, mut system) = (sysinfo::Pid::from_u32(id), System::new());
    system.refresh_processes(ProcessesToUpdate::Some(&[id]), true);
    system.process(id).is_some_and(|process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead))
}

pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The lines of a text, with the padding between columns taken out.
pub(crate) fn rows(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/bench").join(name)
}

/// The `lnk-link-code` that was built with these tests.
pub(crate) fn link_code() -> PathBuf {
    let program = Path::new(BENCH).with_file_name("lnk-link-code");
    assert!(program.exists(), "lnk-link-code is not built: run `cargo build -p lnk-code-cli`");
    program
}
