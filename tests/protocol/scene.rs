//! One test's workspace root, its fake's stage, and the ways to ask about them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use lnk_code_core::{Options, Sandbox, Scope, ServerPool, ServerPoolBuilder, ServerSpec, Workspace};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Tool;
use crate::fake;

/// Longer than anything takes, however loaded the machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// For a call that is meant to run out of time.
pub(crate) const SHORT: Duration = Duration::from_secs(2);

/// Longer than the quiet rule ever waits.
pub(crate) const PAST_THE_QUIET_RULE: Duration = Duration::from_secs(4);

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_lnk-link-code");

/// It runs what follows its `--`, and confines nothing.
pub(crate) const NO_SANDBOX: [&str; 1] = ["/usr/bin/env"];

pub(crate) struct Scene {
    _outer: TempDir,
    /// Holds the other two, and whatever must be outside the workspace root.
    pub(crate) outside: PathBuf,
    pub(crate) files: PathBuf,
    pub(crate) stage: PathBuf,
    /// The value of `--servers`.
    pub(crate) servers: Value,
}

impl Scene {
    pub(crate) fn new(files: &[(&str, &str)]) -> Scene {
        let outer = tempfile::tempdir().unwrap();
        let outside = outer.path().canonicalize().unwrap();
        let [folder, stage] = ["files", "stage"].map(|name| outside.join(name));
        [&folder, &stage].map(fs::create_dir).into_iter().for_each(Result::unwrap);
        let scene = Scene { _outer: outer, outside, files: folder, stage, servers: json!({}) };
        files.iter().for_each(|(path, text)| scene.write(path, text));
        scene.scripted(json!({}))
    }

    /// Has the fake follow this [`fake::Script`].
    pub(crate) fn scripted(self, script: Value) -> Scene {
        self.with_language("fake", "fk", script)
    }

    pub(crate) fn with_language(mut self, name: &str, extension: &str, script: Value) -> Scene {
        let mut command = json!([std::env::current_exe().unwrap(), fake::FLAG, self.stage, script.to_string()]);
        if script["has_tsserver"] == true {
            command.as_array_mut().unwrap().push("typescript-language-server".into());
        }
        self.servers[name] = json!({"command": command, "files": [extension], "roots": ["fake.toml"]});
        self
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.files.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Runs a line of shell in the workspace root.
    pub(crate) fn shell(&self, line: &str) {
        assert!(Command::new("sh").args(["-ec", line]).current_dir(&self.files).status().unwrap().success(), "{line}");
    }

    pub(crate) fn uri(&self, path: &str) -> String {
        fake::uri(&self.files.join(path))
    }

    pub(crate) fn open_gate(&self, gate: &str) {
        fs::write(self.stage.join(gate), "").unwrap();
    }

    /// Has the fake write these bytes to its stdout when it is given `file`.
    pub(crate) fn send_on(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.stage.join(file), bytes).unwrap();
        self.write(file, format!("SEND {file}\n"));
    }

    /// A frame that publishes these diagnostics for `file`.
    pub(crate) fn publish(&self, file: &str, diagnostics: Value) -> String {
        let params = json!({"uri": self.uri(file), "diagnostics": diagnostics});
        fake::frame(fake::notification("textDocument/publishDiagnostics", params))
    }

    /// The arguments of `serve`, up to but not including `--`.
    pub(crate) fn arguments(&self, timeout: Duration) -> Vec<String> {
        let (files, timeout) = (self.files.to_str().unwrap(), format!("{}ms", timeout.as_millis()));
        let servers = self.servers.to_string();
        ["serve", "--files", files, "--programs-path", "/usr/bin:/bin", "--timeout", &timeout, "--servers", &servers]
            .map(str::to_owned)
            .into()
    }

    pub(crate) fn command(&self, timeout: Duration, flags: &[&str], sandbox: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(self.arguments(timeout)).args(flags).arg("--").args(sandbox).env_clear().current_dir("/");
        command
    }

    pub(crate) fn serve(&self) -> Tool {
        Tool::start(self.command(PATIENCE, &[], &NO_SANDBOX))
    }

    /// Serves under the shell's `ulimit` with these arguments.
    pub(crate) fn serve_within(&self, limit: &str) -> Tool {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!(r#"ulimit {limit} && exec "$@""#), "sh", BINARY]);
        command.args(self.arguments(PATIENCE)).arg("--").args(NO_SANDBOX);
        Tool::start(command)
    }

    /// The library lets each call have its own deadline, and sets what `serve` has no flag for.
    pub(crate) fn pool(&self) -> ServerPoolBuilder {
        let specs = ServerSpec::from_json(&self.servers.to_string()).unwrap();
        ServerPool::builder().servers(specs).sandbox(Sandbox::command(NO_SANDBOX).unwrap())
    }

    pub(crate) fn workspace(&self, pool: ServerPoolBuilder) -> Workspace {
        pool.build().unwrap().workspace(&self.files).unwrap()
    }

    /// What each fake that was started has read, in the order of the starts. The first line describes the start.
    pub(crate) fn journals(&self) -> Vec<Vec<Value>> {
        let texts = (0..).map_while(|number| fs::read(self.stage.join(format!("journal-{number}"))).ok());
        let whole_lines = |text: Vec<u8>| text.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect();
        texts.map(whole_lines).collect()
    }

    pub(crate) fn starts(&self) -> usize {
        self.journals().len()
    }

    /// The parameters of each message with this method that any fake has read.
    pub(crate) fn received(&self, method: &str) -> Vec<Value> {
        let messages = self.journals().into_iter().flatten();
        messages.filter(|message| message["method"] == method).map(|mut message| message["params"].take()).collect()
    }

    pub(crate) fn await_message(&self, method: &str) {
        until(method, || !self.received(method).is_empty());
    }

    /// The command line of each living process that names this scene's stage: the tool, reapers, sandboxes, fakes.
    pub(crate) fn processes(&self) -> Vec<String> {
        let lines = fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
        let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
        lines.filter(|line| line.contains(self.stage.to_str().unwrap())).collect()
    }

    pub(crate) fn running_fakes(&self) -> usize {
        self.processes().iter().filter(|line| line.split('\0').nth(1) == Some(fake::FLAG)).count()
    }
}

/// The library's answer about a path, as one line for each gap and each problem.
pub(crate) fn check(workspace: &Workspace, path: &str, deadline: Duration) -> String {
    let answer = match workspace.diagnostics(&Scope::path(path), &Options::default().deadline(deadline)) {
        Ok(answer) => answer,
        Err(error) => return format!("error: {error}"),
    };
    let (completeness, found) = answer.parts();
    let gaps = completeness.gaps().iter().map(|gap| format!("gap: {gap}"));
    let problems = found.page.items.iter().map(|it| format!("{}:{}: {}", it.path.display(), it.position, it.message));
    gaps.chain(problems).collect::<Vec<_>>().join("\n")
}

#[track_caller]
pub(crate) fn until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{}", text.chars().take(3000).collect::<String>());
    }
}

/// Bubblewrap with a PID namespace and no network, as a host might run it, but with the scene writable.
pub(crate) fn bubblewrap(scene: &Scene) -> Vec<&str> {
    let stage = scene.stage.to_str().unwrap();
    vec!["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", stage, stage]
}

/// Why bubblewrap cannot be used here, if it cannot.
pub(crate) fn lack_of_bubblewrap() -> Option<&'static str> {
    let trial = Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).output();
    (!trial.is_ok_and(|trial| trial.status.success())).then_some("bubblewrap does not run here")
}
