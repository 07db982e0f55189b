//! The bench against real servers and the real Link Code.

use std::path::{Path, PathBuf};
use std::process::Command;

use lnk_testkit::{McpClient, Project, Server, Watchdog, require_program};
use serde_json::Value;

use crate::support::{BENCH, Outcome, link_code};

/// The folder of Link Code, for a test that needs this server too.
fn programs_with(server: Server) -> PathBuf {
    require_program(server.program());
    link_code().parent().unwrap().to_owned()
}

/// Runs the bench, and returns its cells once it is sure that each has right answers, and that none of ours is wrong.
fn measure(words: &str, programs: Option<&Path>) -> Vec<Value> {
    let _watchdog = Watchdog::start();
    let root = tempfile::Builder::new().prefix("bench").tempdir().unwrap();
    let mut bench = Command::new(BENCH);
    bench.args(words.split(' ')).env("LNK_BENCH_ROOT", root.path());
    if let Some(folder) = programs {
        bench.arg("--programs").arg(folder);
    }
    let outcome = Outcome::of(&mut bench);
    assert_eq!(outcome.code, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    // The quiet rule is allowed its wrong answers: they are what the dialects are for.
    let cells: Vec<_> = outcome.cells().into_iter().filter(|cell| cell["subject"] != "quiet-rule").collect();
    let is_measured =
        |cell: &Value| cell["samples"][0].is_number() && cell["problem"].is_null() && cell["incomplete"] == 0;
    assert!(!cells.is_empty() && cells.iter().all(is_measured), "{}", outcome.stdout);
    cells
}

/// The errors that are known by construction are the ones that the server itself finds.
fn check_truth(server: Server) {
    require_program(server.program());
    let cells = measure(&format!("single --group loop --subject floor --edits 30 --server {}", server.name()), None);
    assert_eq!(cells[0]["samples"].as_array().unwrap().len(), 30);
}

macro_rules! truth_tests {
    ($($name:ident: $server:ident,)*) => {
        $(#[test] fn $name() { check_truth(Server::$server) })*
    };
}

truth_tests! {
    rust_analyzer_agrees_with_the_truth: RustAnalyzer,
    gopls_agrees_with_the_truth: Gopls,
    pyright_agrees_with_the_truth: Pyright,
    ty_agrees_with_the_truth: Ty,
    typescript_5_agrees_with_the_truth: TypescriptLanguageServer,
    typescript_7_agrees_with_the_truth: Tsc,
    clangd_agrees_with_the_truth: Clangd,
}

#[test]
fn a_quick_run_measures_link_code_beside_the_bare_client() {
    let programs = programs_with(Server::Gopls);
    let words = "single --quick --language go --group start --group edit --group navigate --group scale --group loop";
    let cells = measure(words, Some(&programs));
    for group in ["start", "edit", "navigate", "scale", "loop"] {
        for subject in ["link-code", "floor"] {
            assert!(
                cells.iter().any(|cell| cell["group"] == group && cell["subject"] == subject),
                "{group}, {subject}"
            );
        }
    }
}

#[test]
fn link_codes_own_share_is_read_from_its_log() {
    let programs = programs_with(Server::Ty);
    let cells = measure("single --group edit --server ty --subject link-code", Some(&programs));
    assert!(cells.iter().any(|cell| cell["metric"] == "the tool's own share of a call"));
}

#[test]
fn many_agents_get_right_answers_at_once() {
    let programs = programs_with(Server::Ty);
    let cells = measure("many --server ty --agents 4 --edits 10", Some(&programs));
    let latencies = cells.iter().filter(|cell| cell["unit"] == "ms");
    assert_eq!(latencies.map(|cell| cell["samples"].as_array().unwrap().len()).collect::<Vec<_>>(), [10, 20, 40]);
}

#[test]
fn threads_that_share_a_client_each_get_their_own_answer() {
    let programs = programs_with(Server::Gopls);
    let _watchdog = Watchdog::start();
    let folder = tempfile::Builder::new().prefix("bench").tempdir().unwrap();
    let project = Project::generate(folder.path().join("project"), Server::Gopls.language(), 8).unwrap();
    let mut command = Command::new(programs.join("lnk-link-code"));
    command.arg("mcp").current_dir(project.root());
    command.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, folder.path().join(name))));
    let client = &McpClient::spawn(&mut command).unwrap();
    std::thread::scope(|scope| {
        for file in project.sources() {
            scope.spawn(move || {
                let answer = client.errors(Some(&file)).unwrap();
                assert!(answer.text.contains(&file), "asked about {file}: {answer:?}");
            });
        }
    });
}
