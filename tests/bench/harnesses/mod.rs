//! The bench with harnesses. Each test has a network of only loopback, a scripted harness and made-up keys.

#![cfg(target_os = "linux")]

mod install;
mod many;
mod message;
mod real;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use lnk_testkit::require_program;
use nix::sched::{CloneFlags, unshare};
use serde_json::Value;

use crate::support::{Outcome, Running, User, fixture, link_code};

const KEY: &str = "made-up-key-of-the-user";
const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

/// Runs the test in a network namespace of its own, for a user whose installers give the scripted harness.
fn offline(test: impl FnOnce(&User) + Send) {
    const LOOPBACK_UP: &str = "import fcntl, socket, struct; \
        fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))";
    let _watchdog = lnk_testkit::Watchdog::start();
    let in_namespace = || {
        unshare(CloneFlags::CLONE_NEWNET).expect("a network namespace needs root: use `scripts/test bench`");
        assert!(Command::new("/usr/bin/python3").args(["-c", LOOPBACK_UP]).status().unwrap().success());
        let user = User::new();
        for (name, file) in [("npm", "npm.py"), ("node", "node"), ("cargo", "cargo")] {
            link(&user, name, &fixture("scripted").join(file));
        }
        test(&user);
    };
    std::thread::scope(|scope| scope.spawn(in_namespace).join()).unwrap();
}

/// As [`offline`], with the real Link Code and the real gopls.
fn offline_with_link_code(test: impl FnOnce(&User) + Send) {
    let (link_code, gopls, go) = (link_code(), require_program("gopls"), require_program("go"));
    offline(|user| {
        [("lnk-link-code", link_code), ("gopls", gopls), ("go", go)].iter().for_each(|(name, to)| link(user, name, to));
        test(user);
    });
}

fn link(user: &User, name: &str, to: &Path) {
    let _ = fs::remove_file(user.bin.join(name));
    symlink(to, user.bin.join(name)).unwrap();
}

/// Runs the bench as a user who is not root.
fn without_root(user: &User, words: &str) -> Outcome {
    let bench = user.command(words);
    let mut command = Command::new("unshare");
    command.args(["--map-user=1000", "--map-group=1000"]).arg(bench.get_program()).args(bench.get_args());
    Outcome::of(command.env_clear().envs(bench.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

/// What each scripted harness found as it started.
fn harnesses(user: &User) -> Vec<Value> {
    lines(&user.bin.join("harnesses.jsonl"))
}

fn lines(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The cells of the metric whose name begins so.
fn cells(outcome: &Outcome, metric: &str, subject: &str) -> Vec<Value> {
    let is_wanted = |cell: &Value| cell["metric"].as_str().unwrap().starts_with(metric) && cell["subject"] == subject;
    outcome.cells().into_iter().filter(is_wanted).collect()
}

fn samples(outcome: &Outcome, metric: &str, subject: &str) -> Vec<f64> {
    let of = |cell: Value| serde_json::from_value::<Vec<f64>>(cell["samples"].clone()).unwrap();
    cells(outcome, metric, subject).into_iter().flat_map(of).collect()
}

/// Each as `who: host outcome`, sorted.
fn hosts(outcome: &Outcome) -> Vec<String> {
    let results = outcome.results();
    let line = |host: &Value| format!("{}: {} {}", host["by"], host["host"], host["outcome"]).replace('"', "");
    let mut hosts: Vec<_> = results["hosts"].as_array().into_iter().flatten().map(line).collect();
    hosts.sort();
    hosts
}

/// Fails if the text is in what the run printed or stored, or in what a harness was given.
#[track_caller]
fn check_absent(text: &str, user: &User, outcome: &Outcome) {
    assert!(!outcome.stdout.contains(text) && !outcome.stderr.contains(text), "{outcome:#?}");
    let files = walkdir::WalkDir::new(&user.root).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.chain([user.bin.join("harnesses.jsonl")]).filter(|file| file.is_file()) {
        assert!(!fs::read_to_string(&file).unwrap().contains(text), "{} holds {text}", file.display());
    }
}

/// The mock provider, which the bench reaches as it would through a user's proxy.
struct Mock {
    url: String,
    folder: PathBuf,
    _running: Running,
}

impl Mock {
    fn start(user: &User, mood: &str) -> Mock {
        let mut command = Command::new("/usr/bin/python3");
        command.arg(fixture("scripted/provider.py")).arg(&user.bin).arg(mood).stdout(Stdio::piped());
        let mut running = Running(command.spawn().unwrap());
        let port = BufReader::new(running.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Mock { url: format!("http://127.0.0.1:{port}"), folder: user.bin.clone(), _running: running }
    }

    /// The bench, with the user's key and trust in the mock.
    fn command(&self, user: &User, words: &str) -> Command {
        let mut command = user.command(words);
        command.env("ANTHROPIC_API_KEY", KEY).env("HTTPS_PROXY", &self.url);
        command.env("SSL_CERT_FILE", self.folder.join("mock.pem"));
        command
    }

    fn requests(&self) -> Vec<Value> {
        lines(&self.folder.join("requests.jsonl"))
    }
}

/// Runs the command with this on its standard input.
fn answering(answer: &str, command: &mut Command) -> Outcome {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(answer.as_bytes()).unwrap();
    drop(writer);
    Outcome::of(command.stdin(reader))
}
