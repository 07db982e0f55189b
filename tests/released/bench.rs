//! The bench as version 0.1.0 released it: its library, its flags and its stored results.

#[macro_use]
#[path = "implements.rs"]
mod implements;
#[path = "shape.rs"]
mod shape;

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::fs;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Result;
use lnk_bench::{
    EditLoop, Findings, Language, McpClient, Mismatch, Place, Project, Question, Server, Tally, ToolResult,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::{User, rows};

pub(crate) const RESULTS: &str = include_str!("results.json");
const RESULTS_WITH_HARNESSES: &str = include_str!("results-with-harnesses.json");

implements!(Send + Sync + Unpin + UnwindSafe + RefUnwindSafe:
    EditLoop, Findings, Language, McpClient, Mismatch, Place, Project, Question, Server, Tally, ToolResult);
implements!(Clone + Debug: EditLoop, Findings, Language, Mismatch, Place, Question, Server, Tally, ToolResult);
implements!(Debug: Project);
implements!(Copy: EditLoop, Language, Question, Server);
implements!(Eq: Language, Server);
implements!(Ord + DeserializeOwned: Place);
implements!(Default: Findings, Tally);
implements!(Display: Mismatch, Place, Tally);

#[allow(dead_code, clippy::type_complexity, reason = "the compiler is the check, and each type is written out")]
fn library<P: AsRef<Path>, Ask: FnMut(Question) -> Result<Findings>>() {
    let _: fn() -> ExitCode = lnk_bench::main;

    let _: &'static [Server] = Server::ALL;
    let _: fn(&str) -> Result<Server> = Server::named;
    let _: fn(Server) -> &'static str = Server::name;
    let _: fn(Server) -> Language = Server::language;
    let _: fn(Server) -> &'static str = Server::program;
    let _: fn(Server, bool) -> String = Server::spec;
    let _: fn(Language) -> &'static str = Language::name;

    let _: fn(P, Language, usize) -> Result<Project> = Project::generate;
    let _: fn(&Project) -> &Path = Project::root;
    let _: fn(&Project) -> Vec<String> = Project::sources;
    let _: fn(&Project, Option<&str>) -> BTreeSet<Place> = Project::errors;
    let _: fn(Place) -> (String, u32) = |it| (it.path, it.line);

    let _: fn(u64, usize) -> EditLoop = EditLoop::new;
    let _: fn(EditLoop, &mut Project, Ask) -> Result<Tally> = EditLoop::run;
    let _: fn(Question<'_>) -> Option<&str> = |it| it.file;
    let _: fn(Findings) -> (BTreeSet<Place>, bool, bool, String) = |it| (it.places, it.complete, it.confirmed, it.text);
    let _: fn(Tally) -> (Vec<Duration>, Vec<Mismatch>, Vec<Mismatch>, usize) =
        |it| (it.right, it.wrong, it.incomplete, it.unconfirmed);

    let _: fn(&mut Command) -> Result<McpClient> = McpClient::spawn;
    let _: fn(&mut McpClient, Duration) = McpClient::set_timeout;
    let _: fn(&McpClient, &str, Value) -> Result<Value> = McpClient::request;
    let _: fn(&McpClient, &str, Value) -> Result<ToolResult> = McpClient::call;
    let _: fn(&McpClient) -> &Value = McpClient::handshake;
    let _: fn(&McpClient) -> u32 = McpClient::id;
    let _: fn(&McpClient) -> String = McpClient::stderr;
    let _: fn(&McpClient, Option<&str>) -> Result<Findings> = McpClient::errors;
    let _: fn(ToolResult) -> (String, Value, bool) = |it| (it.text, it.data, it.is_error);
}

#[test]
fn a_dependent_may_name_the_feature_cli() {
    let manifest: toml::Table = include_str!("../../lnk-bench/Cargo.toml").parse().unwrap();
    assert!(manifest["features"].get("cli").is_some());
}

#[test]
fn servers_and_languages_keep_their_names() {
    for (server, name, language, language_name) in [
        (Server::RustAnalyzer, "rust-analyzer", Language::Rust, "rust"),
        (Server::Gopls, "gopls", Language::Go, "go"),
        (Server::Pyright, "pyright", Language::Python, "python"),
        (Server::Ty, "ty", Language::Python, "python"),
        (Server::TypescriptLanguageServer, "typescript-language-server", Language::TypeScript, "typescript"),
        (Server::Tsc, "tsc", Language::TypeScript, "typescript"),
        (Server::Clangd, "clangd", Language::C, "c"),
        (Server::Jdtls, "jdtls", Language::Java, "java"),
    ] {
        assert_eq!((Server::named(name).unwrap(), server.name()), (server, name));
        assert_eq!((server.language(), language.name()), (language, language_name));
    }
}

/// With `--help` at its end a command is parsed, and not run.
#[test]
fn every_flag_is_taken() {
    let user = User::new();
    for words in [
        "--version",
        "single --group a --group b --language a --language b --server a --server b --subject a --subject b",
        "single --quick --edits 1 --seed 1 --drop-caches --programs a --note a",
        "single --harness a --harness b --model-via a --count-tokens --spend --max-spend 1.5 --model a",
        "many --harness a --agents 1 --language a --server a --edits 1 --seed 1 --prefix a --keep --programs a --note a",
        "agents",
        "agents delete a",
        "agents run a",
        "agents tap a b c",
        "report --page a b c",
    ] {
        assert_eq!(user.run(&format!("{words} --help")).code, Some(0), "{words}");
        assert_eq!(user.run(&format!("{words} --no-such-flag --help")).code, Some(2), "{words}");
    }
}

/// The error for an unknown name lists the known ones.
#[test]
fn every_name_that_a_flag_took_is_known() {
    let user = User::new();
    for (flag, names) in [
        ("single --group", "start edit navigate scale targets loop install message real"),
        ("single --subject", "link-code quiet-rule floor serena agent-lsp cclsp gopls-mcp"),
        ("single --harness", "claude-code codex openclaw"),
        ("single --group message --model-via", "provider local"),
        ("many --harness", "script claude-code codex openclaw"),
    ] {
        let error = user.run(&format!("{flag} unknown")).stderr;
        for name in names.split(' ') {
            assert!(error.split([' ', ',', '\n']).any(|word| word == name), "{flag} {name}: {error}");
        }
    }
}

#[test]
fn results_of_format_1_still_open() {
    let user = User::new();
    fs::write(user.home.join("old.json"), RESULTS).unwrap();
    let rows = rows(&user.run("report old.json").stdout);
    for row in
        ["edit: edit to clean (ms)", "gopls serena 2590 2596 3 0 0", "gopls cclsp 1.22 1.66 29 1 0", "serena 2.1.0"]
    {
        assert!(rows.iter().any(|it| it == row), "no {row:?} in {rows:#?}");
    }
}

/// A key that is no longer read gets its default in silence. So each value is changed in turn, and must show.
#[test]
fn every_key_of_format_1_is_read() {
    let user = User::new();
    let report = |results: &Value| {
        fs::write(user.home.join("old.json"), results.to_string()).unwrap();
        user.run("report old.json")
    };
    let stored: Value = serde_json::from_str(RESULTS_WITH_HARNESSES).unwrap();
    let original = report(&stored);
    assert_eq!(original.code, Some(0), "{original:#?}");
    let keys = "format run command started seconds note versions/lnk-bench caches_dropped interrupted harnesses_sealed \
        prompt_log machine/name machine/cpu machine/cores machine/memory_mb machine/kernel machine/load \
        hosts/0/by hosts/0/host hosts/0/outcome hosts/0/times \
        cells/0/group cells/0/metric cells/0/case cells/0/subject cells/0/unit cells/0/samples/0 cells/0/wrong \
        cells/0/incomplete cells/0/problem cells/0/failed cells/0/examples/0";
    for key in keys.split(' ') {
        let mut changed = stored.clone();
        let value = changed.pointer_mut(&format!("/{key}")).unwrap();
        *value = match &*value {
            Value::Bool(flag) => (!flag).into(),
            Value::Number(_) => 123_456.into(),
            _ => "changed".into(),
        };
        assert_ne!(report(&changed).stdout, original.stdout, "{key} makes no difference");
    }
}

/// Programs read these files, and `report` pairs the cells of two runs by their names.
#[test]
fn a_new_run_is_stored_under_the_released_keys_and_names() {
    let user = User::new();
    let new = user.run("single --quick --group edit --server gopls --subject link-code --note a").results();
    let mut released: Value = serde_json::from_str(RESULTS).unwrap();
    released["versions"] = serde_json::json!({"lnk-bench": "", "gopls": ""});
    released["cells"] = [released["cells"][1].take()].into();
    shape::check(&released, &new).unwrap();
    let cells = new["cells"].as_array().unwrap();
    for metric in ["edit to error", "edit to clean", "edit to a break in another file", "edit to whole-project answer"]
    {
        let names = |cell: &Value| ["group", "metric", "case", "subject", "unit"].map(|key| cell[key].clone());
        assert!(cells.iter().any(|cell| names(cell) == ["edit", metric, "gopls", "link-code", "ms"]), "{metric}");
    }
}
