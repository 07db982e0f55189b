//! `serve` as Link runs it, asked by the official MCP client: the real rust-analyzer under a host's own sandbox, which
//! is bubblewrap with no network.

#![allow(clippy::unwrap_used, reason = "a helper that fails is a test that fails")]

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use lnk_testkit::Watchdog;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Link's default for Rust.
const SERVERS: &str = r#"{"rust": {"command": ["rust-analyzer"], "files": ["rs"], "roots": ["Cargo.toml"],
    "settings": {"rust-analyzer": {"workspace": {"symbol": {"search": {"kind": "all_symbols"}}}}}}}"#;

#[test]
fn an_agent_mends_the_sample_and_finds_its_way_around() {
    let mut agent = Agent::start("auto", &[]);
    assert_eq!(agent.session["revision"], "2026-07-28");

    let first = agent.call("diagnostics", json!({"file_path": "src/main.rs"}));
    let error = &first["structuredContent"]["diagnostics"][0];
    assert_eq!((&error["code"], &error["line"], &error["column"]), (&json!("E0502"), &json!(9), &json!(5)), "{first}");
    assert!(text(&first).starts_with(r#"<untrusted kind="diagnostics" from="src/main.rs" id=""#), "{first}");
    assert_ne!(first["progress"], json!([]), "a cold start takes long enough for a report");

    agent.replace("src/main.rs", "cart.first();", "cart.first().copied();");
    let mended = agent.call("diagnostics", json!({"file_path": "src/main.rs"}));
    assert_eq!(text(&mended), "No problems found in src/main.rs.\nSince the last check: 0 new, 1 fixed.");

    agent.replace("src/cart.rs", "price: u32", "price: u32, _count: u32");
    let broken = agent.call("diagnostics", json!({}));
    assert_eq!(lines(&broken, "diagnostics"), ["src/main.rs:7", "src/main.rs:9"]);
    agent.replace("src/cart.rs", "price: u32, _count: u32", "price: u32");

    let definition = agent.call("definition", json!({"file_path": "src/main.rs", "line": 7, "character": 10}));
    assert_eq!(lines(&definition, "places"), ["src/cart.rs:8"]);

    // This use is found only if all of the standard library has loaded, which offline it does not by itself.
    agent.replace("src/main.rs", "println!(\"{first:?}\")", "println!(\"{first:?} {:?}\", vec![cart][0].first())");
    let uses = agent.call("references", json!({"symbol": "Cart::first"}));
    assert_eq!(lines(&uses, "places"), ["src/cart.rs:12", "src/main.rs:8", "src/main.rs:10"]);
    let in_std = agent.call("definition", json!({"symbol": "Vec", "file_path": "src/cart.rs", "line": 4}));
    let place = &in_std["structuredContent"]["places"][0];
    let path = Path::new(place["path"].as_str().unwrap());
    assert!(path.ends_with("alloc/src/vec/mod.rs") && path.exists() && place["text"].is_null(), "{in_std}");
}

#[test]
fn a_client_that_shakes_hands_is_answered_from_a_sandbox_that_runs_no_shell() {
    let shell = fs::canonicalize("/bin/sh").unwrap();
    let mut agent = Agent::start("legacy", &["--ro-bind", "/dev/null", shell.to_str().unwrap()]);
    assert_eq!(agent.session["revision"], "2025-11-25");
    assert_eq!(agent.session["tools"].as_array().unwrap().len(), 10);
    let refusal = agent.ask("diagnostics", json!({"file_path": "../outside.rs"}));
    assert!(refusal["isError"] == true && text(&refusal).contains("outside"), "{refusal}");
    let found = agent.ask("diagnostics", json!({}));
    assert_eq!(lines(&found, "diagnostics"), ["src/main.rs:9"]);
    assert!(found["structuredContent"]["complete"] == true && text(&found).starts_with("Not confirmed"), "{found}");
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

fn lines(result: &Value, key: &str) -> Vec<String> {
    let items = result["structuredContent"][key].as_array().unwrap();
    items.iter().map(|item| format!("{}:{}", item["path"].as_str().unwrap(), item["line"])).collect()
}

struct Agent {
    client: Child,
    results: BufReader<ChildStdout>,
    session: Value,
    project: TempDir,
    _watchdog: Watchdog,
}

impl Agent {
    fn start(mode: &str, more_for_sandbox: &[&str]) -> Agent {
        let watchdog = Watchdog::start();
        let python = env::var_os("LNK_TEST_PYTHON").unwrap_or_else(|| "python3".into());
        let needs = [
            ("rust-analyzer", Command::new("rust-analyzer").arg("--version").output()),
            ("bubblewrap", Command::new("bwrap").args(["--unshare-all", "--ro-bind", "/", "/", "true"]).output()),
            ("the Python package mcp", Command::new(&python).args(["-c", "import mcp"]).output()),
        ];
        for (name, trial) in needs {
            let works = trial.is_ok_and(|run| run.status.success());
            assert!(works, "{name} does not run here: use scripts/test, which installs it");
        }

        let top = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
        let project = tempfile::Builder::new().prefix("servers").tempdir().unwrap();
        fs::create_dir(project.path().join("src")).unwrap();
        for file in ["Cargo.toml", "src/main.rs", "src/cart.rs"] {
            fs::copy(top.join("examples/sample").join(file), project.path().join(file)).unwrap();
        }
        let mut client = Command::new(python);
        client.arg(top.join("tests/clients/official.py")).args([mode, env!("CARGO_BIN_EXE_lnk-link-code"), "serve"]);
        client.args(["--timeout", "270s", "--servers", SERVERS, "--files"]).arg(project.path());
        client.arg("--programs-path").arg(env::var_os("PATH").unwrap());
        for name in ["RUSTUP_HOME", "RUST_SRC_PATH"] {
            client.args(env::var(name).into_iter().map(|value| format!("--var={name}={value}")));
        }
        // An empty cargo home, so that the standard library's own dependencies are not at hand.
        client.args(["--var", "CARGO_HOME=/tmp/cargo", "--var", "CARGO_NET_OFFLINE=true", "--", "bwrap"]);
        client.args("--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp".split(' '));
        client.arg("--bind").args([project.path(), project.path()]).args(more_for_sandbox);
        let mut client = client.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let results = BufReader::new(client.stdout.take().unwrap());
        let mut agent = Agent { client, results, session: Value::Null, project, _watchdog: watchdog };
        agent.session = agent.read();
        agent
    }

    /// The result of a call, which must be confirmed.
    #[track_caller]
    fn call(&mut self, name: &str, arguments: Value) -> Value {
        let result = self.ask(name, arguments);
        assert_eq!(result["structuredContent"]["confirmed"], true, "{result}");
        result
    }

    fn ask(&mut self, name: &str, arguments: Value) -> Value {
        writeln!(self.client.stdin.as_mut().unwrap(), "{}", json!({"name": name, "arguments": arguments})).unwrap();
        self.read()
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.results.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    fn replace(&self, file: &str, old: &str, new: &str) {
        let path = self.project.path().join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{text}");
        fs::write(path, text.replace(old, new)).unwrap();
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        // Waiting closes the client's input, which ends its session.
        self.client.wait().unwrap();
    }
}
