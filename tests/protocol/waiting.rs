//! An empty or old answer is never passed off as the whole truth.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use lnk_code_core::{Cancel, Options, Position, Target};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::client::Tool;
use crate::fake::{frame, notification};
use crate::scene::{NO_SANDBOX, PAST_THE_QUIET_RULE, PATIENCE, SHORT, Scene, assert_says, check, until};

cases![
    ten_seconds_of_work_with_empty_answers_meanwhile_are_waited_out,
    indexing_is_waited_for_as_long_as_it_takes_and_no_longer,
    an_error_that_comes_after_the_deadline_is_in_the_next_answer,
    a_deadline_gives_what_is_known_so_far,
    a_slow_start_outlives_the_call_that_began_it,
    mcp_answers_while_a_server_loads,
    a_publish_for_an_older_version_is_not_shown_as_current,
    a_clean_older_version_does_not_make_the_newer_one_clean,
    the_clearing_of_a_closed_document_does_not_answer_for_its_reopening,
    silence_from_a_living_server_counts_in_the_end,
    silence_from_a_server_that_computes_does_not_count,
    a_pull_that_fails_is_not_a_clean_file,
    a_server_whose_child_died_is_not_believed,
    a_project_that_did_not_load_is_a_gap,
    a_call_that_waits_for_rust_analyzers_settings_does_not_hold_another_past_its_deadline,
];

fn ten_seconds_of_work_with_empty_answers_meanwhile_are_waited_out() {
    let scene = Scene::new(&[("a.fk", "WORK done\nERROR found late\ndef late")]);
    let mut tool = scene.serve();
    let diagnostics = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    scene.await_message("textDocument/didOpen");
    let references = tool.begin("references", json!({"file_path": "a.fk", "line": 3, "character": 5}));
    sleep(Duration::from_secs(10));
    scene.open_gate("done");
    tool.reply(diagnostics).assert_lists(&["a.fk:2:1"]);
    tool.reply(references).assert_lists(&["a.fk:2:13", "a.fk:3:5"]);
}

fn indexing_is_waited_for_as_long_as_it_takes_and_no_longer() {
    let begin = || {
        let scene = Scene::new(&[("a.fk", "def f"), ("b.fk", "use f")]).scripted(json!({"indexes_until": "done"}));
        let mut tool = scene.serve();
        let id = tool.begin("references", json!({"symbol": "f"}));
        scene.await_message("initialized");
        (scene, tool, id)
    };
    let (quick, slow) = (begin(), begin());
    for ((scene, mut tool, id), seconds) in [(quick, 1), (slow, 7)] {
        sleep(Duration::from_secs(seconds));
        scene.open_gate("done");
        tool.reply(id).assert_lists(&["a.fk:1:5", "b.fk:1:5"]);
    }
}

fn an_error_that_comes_after_the_deadline_is_in_the_next_answer() {
    let scene = Scene::new(&[("a.fk", "WORK done\nERROR late")]);
    let workspace = scene.workspace(scene.pool());
    until("the work to show", || {
        let answer = check(&workspace, "a.fk", SHORT);
        assert_says(&answer, &["gap: a.fk was not checked", "deadline of 2s"]);
        answer.contains("still working (Indexing)")
    });
    scene.open_gate("done");
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "a.fk:2:1: late");
    assert_eq!(scene.starts(), 1);
}

fn a_deadline_gives_what_is_known_so_far() {
    let scene = Scene::new(&[]);
    let begin = frame(notification("$/progress", json!({"token": 1, "value": {"kind": "begin", "title": "Linking"}})));
    scene.send_on("a.fk", begin + &scene.publish("a.fk", json!([{"message": "early"}])));
    let workspace = scene.workspace(scene.pool());
    until("the early error", || {
        let answer = check(&workspace, "a.fk", SHORT);
        assert_says(&answer, &["gap: "]);
        answer.ends_with("a.fk:1:1: early")
    });
}

fn a_slow_start_outlives_the_call_that_began_it() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]).scripted(json!({"starts_at": "go"}));
    let workspace = scene.workspace(scene.pool());
    assert_says(&check(&workspace, "a.fk", SHORT), &["gap: ", "still loading"]);
    let target = Target::position("a.fk", Position::new(1, 1).unwrap());
    let answer = workspace.definition(&target, &Options::default().deadline(SHORT)).unwrap();
    assert_says(answer.complete().unwrap_err()[0].message(), &["still loading"]);
    scene.open_gate("go");
    assert_eq!(check(&workspace, "a.fk", PATIENCE), "a.fk:1:1: here");
    assert_eq!(scene.starts(), 1);
}

fn mcp_answers_while_a_server_loads() {
    let scene = Scene::new(&[("a.fk", "")]).scripted(json!({"starts_at": "never"}));
    let mut tool = Tool::start(scene.command(SHORT, &[], &NO_SANDBOX));
    let call = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    scene.await_message("initialize");
    assert!(tool.request("tools/list", json!({}))["result"]["tools"].is_array());
    tool.reply(call).assert_gap(&["still loading", "ask again"]);
    assert_eq!(scene.running_fakes(), 1);
}

/// The fake publishes for `old` only once it has been given `new`, and says no more until the gate opens.
fn fall_behind(old: &str, new: &str) -> (Scene, Tool) {
    let scene = Scene::new(&[("a.fk", &format!("BEHIND caught-up\n{old}"))]);
    let mut tool = scene.serve();
    tool.diagnostics("a.fk");
    scene.write("a.fk", new);
    (scene, tool)
}

fn a_publish_for_an_older_version_is_not_shown_as_current() {
    let (scene, mut tool) = fall_behind("ERROR old", "\n\nERROR new");
    let behind = tool.diagnostics("a.fk");
    behind.assert_gap(&["older text"]);
    assert!(behind.spots().is_empty());
    scene.open_gate("caught-up");
    until("the newer publish", || tool.diagnostics("a.fk").is_complete());
    tool.diagnostics("a.fk").assert_lists(&["a.fk:3:1"]);
}

fn a_clean_older_version_does_not_make_the_newer_one_clean() {
    let (_scene, mut tool) = fall_behind("", "ERROR new");
    tool.diagnostics("a.fk").assert_gap(&["older text"]);
}

fn the_clearing_of_a_closed_document_does_not_answer_for_its_reopening() {
    // This fake clears a closed document only as it is opened again.
    let scene = Scene::new(&[("a.fk", "ERROR one")]).scripted(json!({"never_clears": true}));
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    fs::remove_file(scene.files.join("a.fk")).unwrap();
    scene.write("b.fk", "");
    tool.diagnostics("b.fk").assert_lists(&[]);
    fs::write(scene.stage.join("clearing"), scene.publish("a.fk", json!([]))).unwrap();
    scene.write("a.fk", "ALSO clearing\nCOMPUTE done\nERROR two");
    let call = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    sleep(PAST_THE_QUIET_RULE);
    scene.open_gate("done");
    tool.reply(call).assert_lists(&["a.fk:3:1"]);
}

fn silence_from_a_living_server_counts_in_the_end() {
    let scene = Scene::new(&[("a.fk", "MUTE")]);
    let reply = scene.serve().diagnostics("a.fk");
    reply.assert_lists(&[]);
    assert_eq!(reply.data["confirmed"], false);
    assert_says(&reply.text, &["No problems found in a.fk.", "quiet"]);
}

fn silence_from_a_server_that_computes_does_not_count() {
    let scene = Scene::new(&[("a.fk", "COMPUTE done\nERROR hard to find")]);
    let mut tool = scene.serve();
    let call = tool.begin("diagnostics", json!({"file_path": "a.fk"}));
    scene.await_message("textDocument/didOpen");
    sleep(PAST_THE_QUIET_RULE);
    scene.open_gate("done");
    tool.reply(call).assert_lists(&["a.fk:2:1"]);
}

fn a_pull_that_fails_is_not_a_clean_file() {
    let failures = [("refuses", json!({"code": -32603})), ("replies", json!({"kind": "unchanged", "resultId": "1"}))];
    for (how, with) in failures {
        let script =
            json!({"is_pull_only": true, "offers": {"diagnosticProvider": {}}, how: {"textDocument/diagnostic": with}});
        let scene = Scene::new(&[("a.fk", "ERROR unseen")]).scripted(script);
        scene.serve().diagnostics("a.fk").assert_gap(&["a.fk was not checked"]);
    }
}

fn a_server_whose_child_died_is_not_believed() {
    let scene = Scene::new(&[("a.fk", "def f\nERROR f")]).scripted(json!({"has_tsserver": true}));
    let mut tool = scene.serve();
    let questions = [
        ("diagnostics", json!({"file_path": "a.fk"}), &["a.fk:2:1"][..]),
        ("references", json!({"file_path": "a.fk", "line": 1, "character": 5}), &["a.fk:1:5", "a.fk:2:7"]),
    ];
    for (question, arguments, right) in questions {
        tool.call(question, arguments.clone()).assert_lists(right);
        let child = fs::read_to_string(scene.stage.join("child")).unwrap();
        fs::remove_file(scene.stage.join("child")).unwrap();
        kill(Pid::from_raw(child.parse().unwrap()), Signal::SIGKILL).unwrap();
        until("the child's death", || fs::read_to_string(format!("/proc/{child}/stat")).unwrap().contains(") Z"));
        tool.call(question, arguments.clone()).assert_gap(&["lost its tsserver"]);
        tool.call(question, arguments).assert_lists(right);
    }
}

fn a_project_that_did_not_load_is_a_gap() {
    let scene = Scene::new(&[]);
    let status = json!({"health": "error", "quiescent": true, "message": "no such manifest"});
    scene.send_on("a.fk", frame(notification("experimental/serverStatus", status)) + &scene.publish("a.fk", json!([])));
    let reply = scene.serve().diagnostics("a.fk");
    reply.assert_gap(&["did not load"]);
    assert_says(&reply.fenced(), &["no such manifest"]);
}

fn a_call_that_waits_for_rust_analyzers_settings_does_not_hold_another_past_its_deadline() {
    let capabilities =
        json!({"textDocumentSync": 1, "referencesProvider": true, "experimental": {"openCargoToml": true}});
    let scene = Scene::new(&[("Cargo.toml", "")]).scripted(json!({"replies": {
        "initialize": {"capabilities": capabilities, "serverInfo": {"name": "rust-analyzer"}},
        "textDocument/formatting": [{"range": crate::fake::range(0, 0, 0), "newText": "links: /a\nlibrary: /b"}],
    }}));
    // This makes each call send new settings, which the fake never asks for.
    let message = "Failed to read Cargo metadata with dependencies for sysroot";
    let status = json!({"health": "warning", "quiescent": true, "message": message});
    scene.send_on("a.fk", frame(notification("experimental/serverStatus", status)));
    let (workspace, cancel) = (scene.workspace(scene.pool()), Cancel::new());
    let ask = |options: Options| {
        let position = Position::new(1, 1).unwrap();
        workspace.references(&Target::position("a.fk", position), &options)
    };
    std::thread::scope(|scope| {
        let patient = scope.spawn(|| ask(Options::default().deadline(PATIENCE / 2).cancel(&cancel)));
        scene.await_message("workspace/didChangeConfiguration");
        let brief = scope.spawn(|| ask(Options::default().deadline(SHORT)));
        until("the brief call's end", || brief.is_finished());
        assert!(!patient.is_finished(), "the brief call was held until the patient one gave up");
        cancel.cancel();
        assert_says(brief.join().unwrap().unwrap().complete().unwrap_err()[0].message(), &["deadline"]);
    });
}
