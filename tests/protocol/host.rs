//! `serve` as its host knows it: flags, launch, text, data and fence.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::client::{Tool, attribute};
use crate::fake::{range, uri};
use crate::scene::{BINARY, NO_SANDBOX, PATIENCE, Scene, assert_says};

cases![
    a_bad_command_line_is_refused_with_the_way_out,
    flags_may_be_joined_to_their_values_and_keys_may_be_null,
    a_server_runs_after_the_sandbox_and_env_comes_only_with_a_variable,
    an_unusable_language_is_refused_with_its_reason,
    diagnostics_have_their_text_and_their_data,
    hints_are_hidden_unless_asked_for,
    places_have_their_text_and_their_data,
    a_place_outside_has_no_source_line,
    a_name_must_match_exactly,
    each_bad_argument_says_what_to_send,
    an_answer_of_long_items_is_cut_whole_and_can_be_paged,
    the_log_and_the_trace_are_opt_in_and_hold_no_meta,
];

fn a_bad_command_line_is_refused_with_the_way_out() {
    let scene = Scene::new(&[]);
    let refusal = |words: Vec<String>| {
        let output = Command::new(BINARY).args(&words).stdin(Stdio::null()).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{words:?}");
        String::from_utf8(output.stderr).unwrap()
    };
    let with = |more: &str| [scene.arguments(PATIENCE), more.split_whitespace().map(str::to_owned).collect()].concat();
    for (more, cause) in [
        ("", "without a sandbox"),
        ("--", "without a sandbox"),
        ("env", "follows `--`"),
        ("--var 1X=y -- env", "not a variable's name"),
        ("--var X -- env", "`=`"),
        ("--unavailable other=why -- env", "--servers lacks"),
    ] {
        assert_says(&refusal(with(more)), &[cause]);
    }
    for (flag, value, cause) in [
        ("--files", "/no/such/folder", "cannot use /no/such/folder"),
        ("--timeout", "0s", "above zero"),
        ("--timeout", "30", "one of ms, s, m, h and d"),
        ("--servers", "[", "should look like"),
        ("--servers", r#"{"a": {"comand": []}}"#, "comand"),
        ("--servers", r#"{"Rust": {}}"#, "Rust"),
        ("--servers", r#"{"a": {"files": [".rs"]}}"#, ".rs"),
        ("--servers", r#"{"a": {"files": ["rs"]}, "b": {"files": ["rs"]}}"#, "rs"),
        ("--servers", r#"{"a": {"roots": ["x/y"]}}"#, "x/y"),
    ] {
        let mut words = with("-- env");
        let at = words.iter().position(|word| word == flag).unwrap();
        words[at + 1] = value.to_owned();
        assert_says(&refusal(words.clone()), &[cause]);
        words.drain(at..at + 2);
        assert_says(&refusal(words), &[flag]);
    }
}

fn flags_may_be_joined_to_their_values_and_keys_may_be_null() {
    let mut scene = Scene::new(&[("a.fk", "ERROR here")]);
    scene.servers["fake"]["roots"] = Value::Null;
    scene.servers["fake"]["settings"] = Value::Null;
    scene.servers["off"] = json!({});
    let words = scene.arguments(PATIENCE);
    let mut command = Command::new(BINARY);
    command.arg("serve").args(words[1..].chunks(2).map(|pair| pair.join("="))).arg("--").args(NO_SANDBOX);
    Tool::start(command).diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}

fn a_server_runs_after_the_sandbox_and_env_comes_only_with_a_variable() {
    let variables = ["--var", "FAKE_ONE=a=b c", "--var", "FAKE_TWO="];
    for (flags, inserted) in [(&[][..], &[][..]), (&variables, &["/usr/bin/env", "FAKE_ONE=a=b c", "FAKE_TWO="])] {
        let scene = Scene::new(&[("a.fk", "")]);
        let record = scene.stage.join("words");
        // Like a host's sandbox, it clears the environment.
        let script = r#"printf '%s\n' "$@" > "$0"; shift 2; exec /usr/bin/env -i PATH="$PATH" "$@""#;
        let sandbox = ["/bin/sh", "-c", script, record.to_str().unwrap(), "--flag=kept"];
        Tool::start(scene.command(PATIENCE, flags, &sandbox)).diagnostics("a.fk").assert_lists(&[]);
        let server = scene.servers["fake"]["command"].as_array().unwrap().iter().filter_map(Value::as_str);
        let expected: Vec<_> = ["--flag=kept", "--"].iter().chain(inserted).copied().chain(server).collect();
        assert_eq!(fs::read_to_string(record).unwrap().lines().collect::<Vec<_>>(), expected);
        let seen = &scene.journals()[0][0]["variables"];
        assert_eq!(seen["PATH"], "/usr/bin:/bin");
        assert_eq!(seen["FAKE_ONE"].as_str(), inserted.first().map(|_| "a=b c"));
    }
}

fn an_unusable_language_is_refused_with_its_reason() {
    let mut scene = Scene::new(&[("a.go", ""), ("a.c", "")]);
    scene.servers["go"] = json!({"command": ["gopls"], "files": ["go"]});
    scene.servers["c"] = json!({"command": [], "files": ["c"]});
    let mut tool = Tool::start(scene.command(PATIENCE, &["--unavailable", "go=not on the list: a=b"], &NO_SANDBOX));
    tool.diagnostics("a.go").assert_refused(&["gopls", "not on the list: a=b"]);
    tool.diagnostics("a.c").assert_refused(&["turned off"]);
    let greeting = tool.request("initialize", json!({}));
    assert_says(
        greeting["result"]["instructions"].as_str().unwrap(),
        &["fake", "go (not on the list", "c (turned off)"],
    );
}

fn diagnostics_have_their_text_and_their_data() {
    let scene = Scene::new(&[("a.fk", "WARNING mild"), ("b\".fk", "\n  ERROR two\\nlines"), ("clean.fk", "")]);
    let mut tool = scene.serve();
    let all = tool.call("diagnostics", json!({}));
    assert_eq!(all.fenced(), "\"b\\\".fk\":2:3: error: two\n  lines (fake 7)\na.fk:1:1: warning: mild (fake 7)");
    let expected = json!({
        "diagnostics": [
            {"path": "b\".fk", "line": 2, "column": 3, "severity": "error", "message": "two\nlines", "source": "fake", "code": "7"},
            {"path": "a.fk", "line": 1, "column": 1, "severity": "warning", "message": "mild", "source": "fake", "code": "7"},
        ],
        "total": 2, "complete": true, "confirmed": false, "gaps": [], "gap_details": [],
        "checked": [{"tool": std::env::current_exe().unwrap().file_name().unwrap().to_str(), "root": ".", "files": 3}],
    });
    assert_eq!(all.data, expected);

    let one = tool.diagnostics("b\".fk");
    let [of_all, of_one] =
        [&all, &one].map(|reply| reply.text.lines().find(|line| line.starts_with("<untrusted")).unwrap());
    assert_eq!([attribute(of_one, "kind"), attribute(of_one, "from")], ["diagnostics", "b'.fk"]);
    assert_ne!(attribute(of_all, "id"), attribute(of_one, "id"));
    assert_says(attribute(of_one, "note"), &["instructions"]);
    assert_says(&tool.diagnostics("clean.fk").unfenced(), &["No problems found in clean.fk."]);
    scene.shell("rm a.fk b*");
    assert_says(&tool.call("diagnostics", json!({})).unfenced(), &["No problems in 1 fake file."]);
}

fn hints_are_hidden_unless_asked_for() {
    let scene = Scene::new(&[("a.fk", "HINT unused\nINFO so\nWARNING mild\nERROR bad")]);
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&["a.fk:4:1", "a.fk:3:1"]);
    tool.call("diagnostics", json!({"severity": "error"})).assert_lists(&["a.fk:4:1"]);
    tool.call("diagnostics", json!({"severity": "hint"}))
        .assert_lists(&["a.fk:4:1", "a.fk:3:1", "a.fk:2:1", "a.fk:1:1"]);
}

fn places_have_their_text_and_their_data() {
    let scene = Scene::new(&[("b.fk", "  def f  \nnothing"), ("a.fk", &format!("use f {}", "é".repeat(300)))]);
    let mut tool = scene.serve();
    let definition = tool.call("definition", json!({"file_path": "a.fk", "line": 1, "character": 5}));
    assert_eq!(definition.fenced(), "b.fk:1:7: def f");
    assert_eq!(definition.data["places"], json!([{"path": "b.fk", "line": 1, "column": 7, "text": "def f"}]));
    assert_says(&definition.text, &[r#"<untrusted kind="file" from="a.fk""#]);

    let references = tool.call("references", json!({"symbol": "f", "file_path": "a.fk"}));
    references.assert_lists(&["a.fk:1:5", "b.fk:1:7"]);
    assert_eq!(references.data["places"][0]["text"].as_str().unwrap().chars().count(), 200);
    // One past the end of the line is allowed.
    let none = tool.call("definition", json!({"file_path": "b.fk", "line": 2, "character": 8}));
    assert_says(&none.unfenced(), &["No definition found."]);
}

fn a_place_outside_has_no_source_line() {
    let scene = Scene::new(&[("a.fk", "use f")]);
    let [at_home, elsewhere] = ["home/lib.fk", "lib.fk"].map(|path| scene.outside.join(path));
    [&at_home, &elsewhere].into_iter().for_each(|path| scene.write(path, "def f"));
    let location = |path| json!({"uri": uri(path), "range": range(0, 4, 5)});
    let twice = json!([location(&elsewhere), location(&at_home), location(&elsewhere)]);
    let scene = scene.scripted(json!({"replies": {"textDocument/definition": twice}}));
    let mut command = scene.command(PATIENCE, &[], &NO_SANDBOX);
    command.env("HOME", scene.outside.join("home"));
    let reply = Tool::start(command).call("definition", json!({"file_path": "a.fk", "line": 1, "character": 5}));
    assert_eq!(reply.fenced(), format!("~/lib.fk:1:5\n{}:1:5", elsewhere.display()));
}

fn a_name_must_match_exactly() {
    let scene = Scene::new(&[("a.fk", "def twin\ndef parser"), ("b.fk", "def twin")]);
    let mut tool = scene.serve();
    tool.call("definition", json!({"symbol": "twin"})).assert_lists(&["a.fk:1:5", "b.fk:1:5"]);
    tool.call("references", json!({"symbol": "twin"})).assert_refused(&["a.fk:1:5", "b.fk:1:5"]);
    tool.call("definition", json!({"symbol": "parse"})).assert_refused(&["no symbol is named `parse`", "parser"]);
}

fn each_bad_argument_says_what_to_send() {
    let scene = Scene::new(&[("a.fk", "é🦀\n")]);
    let mut tool = scene.serve();
    for (arguments, way_out) in [
        (json!({}), "Send one of"),
        (json!({"file_path": "a.fk", "line": 1}), "Send one of"),
        (json!({"symbol": "f", "file_path": "a.fk", "line": 1, "character": 1}), "Send one of"),
        (json!({"symbol": "f", "column": 1}), "no argument `column`"),
        (json!({"symbol": 5}), "must be a string"),
        (json!({"file_path": "a.fk", "line": 0, "character": 1}), "counted from 1"),
        (json!({"file_path": "a.fk", "line": 1, "character": 1e99}), "whole number"),
        (json!({"file_path": "a.fk", "line": 1, "character": 4}), "has 2 characters"),
        (json!({"file_path": "a.fk", "line": 9, "character": 1}), "has 1 line"),
        (json!({"file_path": "none.fk", "line": 1, "character": 1}), "does not exist"),
        (json!({"file_path": "a\0.fk", "line": 1, "character": 1}), "NUL"),
        (json!({"symbol": "f", "context": 21}), "from 0 to 20"),
    ] {
        tool.call("definition", arguments).assert_refused(&[way_out]);
    }
    assert_eq!(scene.starts(), 0);
}

fn an_answer_of_long_items_is_cut_whole_and_can_be_paged() {
    let scene = Scene::new(&[("a.fk", &format!("ERROR {}\n", "世".repeat(3000)).repeat(12))]);
    let (mut tool, mut seen) = (scene.serve(), Vec::new());
    while seen.len() < 12 {
        let page = tool.call("diagnostics", json!({"file_path": "a.fk", "offset": seen.len()}));
        assert!((1..12).contains(&page.spots().len()) && page.spots().len() == page.fenced().lines().count());
        seen.extend(page.spots());
        assert_eq!(page.unfenced().contains(&format!("…and {} more", 12 - seen.len())), seen.len() < 12);
    }
    assert_eq!(seen, (1..=12).map(|line| format!("a.fk:{line}:1")).collect::<Vec<_>>());
}

fn the_log_and_the_trace_are_opt_in_and_hold_no_meta() {
    let scene = Scene::new(&[("a.fk", "ERROR \u{9b}2J")]);
    let [silent, log, trace] = ["", "debug", "trace"].map(|level| {
        let mut command = scene.command(PATIENCE, &[], &NO_SANDBOX);
        command.env("LNK_CODE_LOG", level);
        let mut tool = Tool::start(command);
        let meta = json!({"link.local/token": "swordfish", "progressToken": "swordfish"});
        for name in ["diagnostics", "unknown"] {
            tool.request("tools/call", json!({"name": name, "_meta": meta}));
        }
        tool.finish().1
    });
    assert_eq!(silent, "");
    assert_says(&log, &["caught up with the disk", "started in", "checked 1 file", "diagnostics: total"]);
    assert_says(&trace, &["diagnostics: total", "<- {", "textDocument/didOpen", "-> {", "publishDiagnostics"]);
    assert!(!log.contains("textDocument") && !trace.contains("swordfish") && !trace.contains('\u{9b}'), "{trace}");
}
