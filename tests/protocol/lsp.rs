//! The client's side of the Language Server Protocol, and how a server is launched.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::Tool;
use crate::fake::{frame, framed, notification, range};
use crate::scene::{BINARY, NO_SANDBOX, PATIENCE, Scene, assert_says, bubblewrap, check, lack_of_bubblewrap, until};

cases![
    #[ignore]
    a_server_in_its_own_pid_namespace_survives_thirty_idle_seconds unless lack_of_bubblewrap,
    a_server_that_offers_no_pulls_is_sent_none,
    a_server_that_offers_pulls_and_rejects_them_is_heard_by_its_pushes,
    a_server_that_only_answers_pulls_is_pulled,
    a_pulled_problem_is_not_lost_beside_a_pushed_one_on_its_line,
    a_file_of_another_language_is_told_of_if_the_server_watches_it,
    a_dependent_is_checked_again_although_the_server_does_not_offer_to,
    a_server_that_blocks_on_its_own_requests_is_answered,
    settings_are_sent_once_and_only_if_there_are_some,
    framing_holds_through_wide_characters_and_log_lines,
    stray_replies_and_unknown_notifications_do_no_harm,
    what_is_not_the_protocol_is_a_gap_and_the_server_is_replaced,
    versions_rise_across_edits_reopening_and_restarts,
    a_file_is_opened_once_then_changed_and_saved,
    a_server_that_wants_no_saves_is_sent_none,
    a_server_that_counts_columns_its_own_way_is_refused,
    a_cancelled_request_is_sent_again_unless_the_server_says_not_to,
    a_version_that_was_never_sent_does_not_hide_later_publishes,
    a_refusal_is_an_error_with_the_servers_words,
    a_feature_that_is_not_offered_is_not_an_empty_answer,
    a_reply_that_is_no_list_of_places_is_not_an_empty_answer,
    a_server_that_fails_as_it_starts_is_an_error_with_its_stderr,
    a_server_that_is_not_installed_is_named,
    a_shim_whose_interpreter_lives_elsewhere_starts_in_the_built_in_sandbox unless lack_of_bubblewrap,
];

fn at_first_name() -> Value {
    json!({"file_path": "a.fk", "line": 1, "character": 5})
}

fn a_server_in_its_own_pid_namespace_survives_thirty_idle_seconds() {
    let scene = Scene::new(&[("a.fk", "ERROR here")]);
    let mut tool = Tool::start(scene.command(PATIENCE, &[], &bubblewrap(&scene)));
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    // A server that is given a process id looks for it, and quits when it finds none.
    assert_eq!(scene.received("initialize")[0].get("processId"), Some(&Value::Null));
    sleep(Duration::from_secs(30));
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    assert_eq!(scene.starts(), 1);
}

fn a_server_that_offers_no_pulls_is_sent_none() {
    for script in [json!({}), json!({"ignores": ["textDocument/diagnostic", "workspace/diagnostic"]})] {
        let scene = Scene::new(&[("a.fk", "ERROR pushed")]).scripted(script);
        scene.serve().diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
        assert!(scene.received("textDocument/diagnostic").is_empty());
    }
}

fn a_server_that_offers_pulls_and_rejects_them_is_heard_by_its_pushes() {
    let script =
        json!({"offers": {"diagnosticProvider": {}}, "refuses": {"textDocument/diagnostic": {"code": -32601}}});
    let scene = Scene::new(&[("a.fk", "ERROR pushed"), ("b.fk", "")]).scripted(script);
    scene.serve().diagnostics(".").assert_lists(&["a.fk:1:1"]);
}

fn a_server_that_only_answers_pulls_is_pulled() {
    let script = json!({"offers": {"diagnosticProvider": {}}, "is_pull_only": true});
    let scene = Scene::new(&[("a.fk", "ERROR pulled")]).scripted(script);
    scene.serve().diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
    // Some servers refuse a null where the protocol has an optional key.
    assert_eq!(scene.received("textDocument/diagnostic")[0].as_object().unwrap().len(), 1);
}

fn a_pulled_problem_is_not_lost_beside_a_pushed_one_on_its_line() {
    let pulled = json!({"kind": "full", "items": [{"range": range(0, 0, 5), "severity": 1, "message": "pulled"}]});
    let script = json!({"offers": {"diagnosticProvider": {}}, "replies": {"textDocument/diagnostic": pulled}});
    let scene = Scene::new(&[("a.fk", "ERROR pushed")]).scripted(script);
    assert_eq!(check(&scene.workspace(scene.pool()), "a.fk", PATIENCE), "a.fk:1:1: pulled\na.fk:1:1: pushed");
}

fn a_file_of_another_language_is_told_of_if_the_server_watches_it() {
    let options = json!({"watchers": [{"globPattern": "**/*.ts"}]});
    let registration = json!({"id": "1", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
    let script = json!({"asks": [["client/registerCapability", {"registrations": [registration]}]]});
    let scene = Scene::new(&[("a.fk", "ERROR old"), ("dep.ts", ""), ("other.py", "")]).scripted(script);
    let workspace = scene.workspace(scene.pool());
    check(&workspace, "a.fk", PATIENCE);
    scene.write("dep.ts", "changed");
    scene.write("other.py", "changed");
    check(&workspace, "a.fk", PATIENCE);
    let told = json!(scene.received("workspace/didChangeWatchedFiles")).to_string();
    assert!(told.contains("/dep.ts") && !told.contains("/other.py"), "{told}");
}

fn a_dependent_is_checked_again_although_the_server_does_not_offer_to() {
    let scene = Scene::new(&[("a.fk", "use f"), ("dep.fk", "def f")]).scripted(json!({"ignores_dependents": true}));
    let workspace = scene.workspace(scene.pool());
    assert_eq!(check(&workspace, ".", PATIENCE), "");
    scene.write("dep.fk", "def g");
    assert_says(&check(&workspace, "a.fk", PATIENCE), &["a.fk:1:5: "]);
    scene.write("a.fk", "use h");
    scene.write("dep.fk", "def h");
    assert_eq!(check(&workspace, ".", PATIENCE), "");
}

fn a_server_that_blocks_on_its_own_requests_is_answered() {
    let scene = Scene::new(&[("a.fk", "ERROR kept")]);
    let edit = json!({"changes": {scene.uri("a.fk"): [{"range": range(0, 0, 5), "newText": "edited"}]}});
    let sections = json!([{"section": "fake.lint"}, {"section": "fake.lint.level.none"}, {"section": "other"}, {}]);
    let settings = json!({"fake": {"lint": {"level": 2}}});
    let exchanges = [
        ("client/registerCapability", json!({"registrations": [{"id": "1", "method": "x"}]}), json!(null)),
        ("workspace/configuration", json!({"items": sections}), json!([{"level": 2}, null, null, settings])),
        ("window/workDoneProgress/create", json!({"token": "t"}), json!(null)),
        ("window/showMessageRequest", json!({"type": 1, "message": "m", "actions": [{"title": "Yes"}]}), json!(null)),
        ("window/showDocument", json!({"uri": scene.uri("a.fk")}), json!({"success": false})),
        ("workspace/diagnostic/refresh", json!({}), json!(null)),
    ];
    let mut asks: Vec<_> = exchanges.iter().map(|(method, params, _)| json!([method, params])).collect();
    asks.extend([json!(["workspace/applyEdit", {"edit": edit}]), json!(["fake/unheardOf", {}])]);
    let mut scene = scene.scripted(json!({"asks": asks}));
    scene.servers["fake"]["settings"] = settings;
    scene.serve().diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);

    let journal = scene.journals().remove(0);
    let answer = |index: usize| journal.iter().find(|message| message["id"] == format!("ask-{index}")).unwrap();
    for (index, (method, _, expected)) in exchanges.iter().enumerate() {
        assert_eq!(answer(index).get("result"), Some(expected), "{method}");
    }
    assert_eq!(answer(exchanges.len())["result"]["applied"], false);
    assert_eq!(answer(exchanges.len() + 1)["error"]["code"], -32601);
    assert_eq!(fs::read_to_string(scene.files.join("a.fk")).unwrap(), "ERROR kept");
}

fn settings_are_sent_once_and_only_if_there_are_some() {
    let some = json!({"fake": {"strict": true}});
    for (settings, sent) in [(json!({}), vec![]), (some.clone(), vec![json!({"settings": some})])] {
        let mut scene = Scene::new(&[("a.fk", "")]);
        scene.servers["fake"]["settings"] = settings;
        scene.serve().diagnostics("a.fk").assert_lists(&[]);
        assert_eq!(scene.received("workspace/didChangeConfiguration"), sent);
        assert_eq!(scene.received("initialize")[0].get("initializationOptions"), None);
    }
}

fn framing_holds_through_wide_characters_and_log_lines() {
    let scene = Scene::new(&[("a.fk", "ERROR a\u{a0}🦀 b\nERROR 世界")]).scripted(json!({"is_noisy": true}));
    let reply = scene.serve().diagnostics("a.fk");
    reply.assert_lists(&["a.fk:1:1", "a.fk:2:1"]);
    assert_says(&reply.fenced(), &["a\u{a0}🦀 b", "世界"]);
}

fn stray_replies_and_unknown_notifications_do_no_harm() {
    let scene = Scene::new(&[]);
    let strays = [
        json!({"id": 999, "result": 1}),
        json!({"id": null, "error": {"code": -32700, "message": "what?"}}),
        json!({"id": 1e30}),
        notification("$/unheardOf", json!([1])),
        notification("$/progress", json!(null)),
        notification("textDocument/publishDiagnostics", json!({"uri": 5})),
    ];
    scene.send_on("a.fk", strays.map(frame).concat() + &scene.publish("a.fk", json!([{"message": "still here"}])));
    scene.serve().diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}

fn what_is_not_the_protocol_is_a_gap_and_the_server_is_replaced() {
    let scene = Scene::new(&[("good.fk", "ERROR here")]);
    let mut tool = scene.serve();
    for (bytes, cause) in [(framed("{not json"), "not JSON"), (scene.publish("a.fk", json!("none")), "not a list")] {
        scene.send_on("a.fk", bytes);
        tool.diagnostics("a.fk").assert_gap(&[cause]);
        tool.diagnostics("good.fk").assert_lists(&["good.fk:1:1"]);
    }
}

fn versions_rise_across_edits_reopening_and_restarts() {
    let scene = Scene::new(&[("b.fk", "")]);
    let mut tool = scene.serve();
    for step in ["echo 1 > a.fk", "echo 2 > a.fk", "rm a.fk", "echo 3 > a.fk", "echo CRASH > a.fk", "echo 4 > a.fk"] {
        scene.shell(step);
        assert_eq!(tool.diagnostics(".").is_complete(), !step.contains("CRASH"), "{step}");
    }
    let documents = scene.journals().into_iter().flatten().map(|message| message["params"]["textDocument"].clone());
    let of_a = documents.filter(|document| document["uri"].as_str().is_some_and(|uri| uri.ends_with("a.fk")));
    let versions: Vec<_> = of_a.filter_map(|document| document["version"].as_i64()).collect();
    assert!(versions.len() == 5 && versions.is_sorted_by(|a, b| a < b), "{versions:?}");
}

fn a_file_is_opened_once_then_changed_and_saved() {
    let scene = Scene::new(&[("a.fk", "one"), ("b.fk", "")]);
    let mut tool = scene.serve();
    for text in [None, None, Some("two")] {
        text.into_iter().for_each(|text| scene.write("a.fk", text));
        tool.diagnostics("a.fk").assert_lists(&[]);
    }
    let journal = scene.journals().remove(0);
    let methods = journal.iter().filter_map(|message| message["method"].as_str()?.strip_prefix("textDocument/did"));
    assert_eq!(methods.collect::<Vec<_>>(), ["Open", "Change", "Save"]);
    assert_eq!(scene.received("textDocument/didOpen")[0]["textDocument"]["languageId"], "fake");
}

fn a_server_that_wants_no_saves_is_sent_none() {
    for (sync, saves) in [(json!({"openClose": true, "change": 1}), 0), (json!(1), 1)] {
        let scene = Scene::new(&[("a.fk", "")]).scripted(json!({"offers": {"textDocumentSync": sync}}));
        let mut tool = scene.serve();
        tool.diagnostics("a.fk").assert_lists(&[]);
        scene.write("a.fk", "ERROR now");
        tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
        assert_eq!(scene.received("textDocument/didSave").len(), saves);
    }
}

fn a_server_that_counts_columns_its_own_way_is_refused() {
    let scene = Scene::new(&[("a.fk", "")]).scripted(json!({"offers": {"positionEncoding": "utf-8"}}));
    scene.serve().diagnostics("a.fk").assert_refused(&["count columns in utf-8, not utf-16"]);
}

fn a_cancelled_request_is_sent_again_unless_the_server_says_not_to() {
    let cancelling = |is_wanted: bool| {
        let error = json!({"code": -32802, "data": {"retriggerRequest": is_wanted}});
        Scene::new(&[("a.fk", "def f")]).scripted(json!({"refuses": {"textDocument/references": error}}))
    };
    let scene = cancelling(false);
    scene.serve().call("references", at_first_name()).assert_refused(&["refused textDocument/references"]);
    assert_eq!(scene.received("textDocument/references").len(), 1);

    let scene = cancelling(true);
    let mut tool = scene.serve();
    let call = tool.begin("references", at_first_name());
    until("many more requests", || scene.received("textDocument/references").len() > 15);
    assert!(!tool.has_replied(call));
}

fn a_version_that_was_never_sent_does_not_hide_later_publishes() {
    let scene = Scene::new(&[]);
    let wild = json!({"uri": scene.uri("a.fk"), "version": i32::MAX, "diagnostics": []});
    scene.send_on("a.fk", frame(notification("textDocument/publishDiagnostics", wild)));
    let mut tool = scene.serve();
    tool.diagnostics("a.fk").assert_lists(&[]);
    scene.write("a.fk", "ERROR now");
    tool.diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}

fn a_refusal_is_an_error_with_the_servers_words() {
    let script = json!({"refuses": {"textDocument/references": {"code": -32603}}});
    let scene = Scene::new(&[("a.fk", "def f")]).scripted(script);
    let reply = scene.serve().call("references", at_first_name());
    reply.assert_refused(&["refused textDocument/references"]);
    assert_eq!(reply.fenced(), "the fake will not");
}

fn a_feature_that_is_not_offered_is_not_an_empty_answer() {
    let scene = Scene::new(&[("a.fk", "def f")]).scripted(json!({"offers": {"referencesProvider": false}}));
    scene.serve().call("references", at_first_name()).assert_refused(&["does not offer references"]);
}

fn a_reply_that_is_no_list_of_places_is_not_an_empty_answer() {
    for reply in [json!("soon"), json!([{"file": "a.fk"}])] {
        let scene = Scene::new(&[("a.fk", "def f")]).scripted(json!({"replies": {"textDocument/references": reply}}));
        let reply = scene.serve().call("references", at_first_name());
        assert!(!reply.is_complete(), "{}", reply.text);
    }
}

fn a_server_that_fails_as_it_starts_is_an_error_with_its_stderr() {
    let scene = Scene::new(&[("a.fk", "def f")]).scripted(json!({"fails_with": "no licence for this machine"}));
    let mut tool = scene.serve();
    for reply in [tool.diagnostics("a.fk"), tool.call("definition", at_first_name())] {
        reply.assert_refused(&["exit status: 1", r#"<untrusted kind="output""#]);
        assert_eq!(reply.fenced(), "no licence for this machine");
    }
}

fn a_server_that_is_not_installed_is_named() {
    let mut scene = Scene::new(&[("a.fk", "")]);
    scene.servers["fake"]["command"] = json!(["no-such-server"]);
    let mut tool = Tool::start(scene.command(PATIENCE, &[], &NO_SANDBOX));
    tool.diagnostics("a.fk").assert_refused(&["no language server for fake", "no-such-server"]);
}

fn a_shim_whose_interpreter_lives_elsewhere_starts_in_the_built_in_sandbox() {
    let mut scene = Scene::new(&[("a.fk", "ERROR here")]);
    let (interpreter, shim) = (scene.outside.join("runtime/bin/interpreter"), scene.outside.join("tools/shim"));
    scene.shell("mkdir -p ../runtime/bin ../tools; cp /bin/sh ../runtime/bin/interpreter");
    // A child writes it: a descriptor of this process could be open in another test's fork when it is run.
    scene.shell(&format!(r#"printf '#!%s\nexec "$@"\n' '{}' > ../tools/shim"#, interpreter.display()));
    fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)).unwrap();
    scene.servers["fake"]["command"].as_array_mut().unwrap().insert(0, json!(shim));
    let fake = std::env::current_exe().unwrap();
    let grants = ["--read", fake.to_str().unwrap(), "--write", scene.stage.to_str().unwrap()];
    let mut command = scene.command(PATIENCE, &[], &[&[BINARY, "sandbox", "run"][..], &grants].concat());
    command.env("HOME", scene.outside.join("home"));
    Tool::start(command).diagnostics("a.fk").assert_lists(&["a.fk:1:1"]);
}
