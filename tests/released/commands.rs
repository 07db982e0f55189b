//! Every command, flag and exit code of `lnk-link-code` 0.1.0.

use std::fs;

use serde_json::json;

use super::{command, run, run_for_json, scene};
use crate::client::Tool;
use crate::scene::{NO_SANDBOX, PATIENCE};

cases![
    each_command_has_help_and_the_version_is_printed,
    each_question_takes_its_own_flags,
    each_command_that_opens_a_project_takes_the_shared_flags,
    exit_codes_tell_clean_from_errors_from_failure,
    serve_takes_its_flags_and_every_key_of_a_server,
    sandbox_run_and_cache_take_their_flags,
];

fn each_command_has_help_and_the_version_is_printed() {
    let scene = scene();
    for flag in ["--version", "-V"] {
        assert_eq!(run(&scene, flag, 0), format!("lnk-link-code {}\n", env!("CARGO_PKG_VERSION")));
    }
    run(&scene, "help", 0);
    let commands = ",diagnostics,definition,references,implementations,callers,symbols,hover,rename,fixes,mcp,serve,\
        doctor,sandbox,sandbox run,cache,cache clear";
    for name in commands.split(',') {
        for flag in ["--help", "-h"] {
            assert!(run(&scene, &format!("{name} {flag}"), 0).contains(name));
        }
    }
}

/// Each row has a part of the JSON that shows that the flag had its effect.
fn each_question_takes_its_own_flags() {
    let scene = scene();
    for (words, status, pointer, expected) in [
        ("diagnostics b.fk --severity hint", 0, "/diagnostics/0/severity", json!("hint")),
        ("diagnostics --severity=hint --offset=1", 1, "/diagnostics/0/path", json!("b.fk")),
        ("definition b.fk:1:5 --context 1", 0, "/places/0/context/0/line", json!(1)),
        ("definition total --in b.fk --offset 1", 0, "/places", json!([])),
        ("references total --in b.fk:1 --offset 1 --context 1", 0, "/places/0/context/1/text", json!("HINT there")),
        ("implementations total --in a.fk --offset 0 --context 1", 0, "/places/0/context/1/line", json!(2)),
        ("callers total --in a.fk --depth 2 --offset 0 --context 1", 0, "/places/0/context/0/line", json!(1)),
        ("symbols tot", 0, "/symbols/0/name", json!("total")),
        ("symbols --in a.fk --offset 1", 0, "/symbols/0/name", json!("total")),
        ("hover total --in a.fk", 0, "/text", json!("of the cart")),
        ("fixes a.fk:3 --offset 1", 0, "/fixes", json!([])),
    ] {
        let data = run_for_json(&scene, &format!("{words} --json"), status);
        assert_eq!(data.pointer(pointer), Some(&expected), "{words}\n{data:#}");
    }
    assert!(run(&scene, "rename total sum --in a.fk", 0).contains("\n-use total\n+use sum\n"));
}

fn each_command_that_opens_a_project_takes_the_shared_flags() {
    let scene = scene();
    // With any of the flags ignored, there is no project, no server, no time, a sandbox in the way, or an error.
    let config = fs::read_to_string(scene.outside.join("home/.config/lnk-code/config.toml")).unwrap();
    fs::write(scene.outside.join("other.toml"), config.replace("sandbox = 'none'", "deadline = '1ms'")).unwrap();
    fs::remove_dir_all(scene.outside.join("home/.config")).unwrap();
    scene.write("c.fk", "ERROR too\n");
    let flags = "--files files --config other.toml --timeout 2m --sandbox none --exclude a.fk --exclude c.fk";
    let with_flags = |words: &str| {
        let mut command = command(&scene, &format!("{words} {flags}"));
        command.current_dir(&scene.outside);
        command
    };
    let questions = ["definition", "references", "implementations", "callers", "hover"];
    let questions = questions.map(|name| format!("{name} b.fk:1:5"));
    let others = ["diagnostics", "symbols tot", "rename b.fk:1:5 sum", "fixes a.fk:3", "doctor"];
    for words in questions.iter().map(String::as_str).chain(others) {
        let output = with_flags(words).output().unwrap();
        assert!(output.status.success(), "{words}\n{output:#?}");
    }
    let response = Tool::start(with_flags("mcp")).request("tools/call", json!({"name": "diagnostics"}));
    let data = &response["result"]["_meta"]["lnk-code/answer"];
    assert_eq!((&data["complete"], &data["total"]), (&json!(true), &json!(0)), "{response}");
}

fn exit_codes_tell_clean_from_errors_from_failure() {
    let scene = scene();
    run(&scene, "diagnostics b.fk", 0);
    run(&scene, "diagnostics a.fk", 1);
    run(&scene, "diagnostics missing.fk", 2);
    run(&scene, "diagnostics --no-such-flag", 2);
    scene.write("b.fk", b"\xff");
    assert_eq!(run_for_json(&scene, "diagnostics --exclude a.fk --json", 2)["complete"], false);
}

fn serve_takes_its_flags_and_every_key_of_a_server() {
    let mut scene = scene();
    scene.servers["fake"]["settings"] = json!({"fake": {"level": 3}});
    scene.servers["fake"]["dialect"] = "quiet".into();
    scene.servers["off"] = json!({"command": null, "files": null, "roots": null, "settings": null, "dialect": "auto"});
    scene.servers["other"] = json!({"command": ["other"], "files": ["other"]});
    scene.write("c.other", "");
    let flags = ["--unavailable", "other=no licence", "--unavailable=off=old", "--var", "FAKE_A=1", "--var=FAKE_B=2"];
    let mut tool = Tool::start(scene.command(PATIENCE, &flags, &NO_SANDBOX));
    tool.diagnostics("a.fk").assert_lists(&["a.fk:3:1"]);
    tool.diagnostics("c.other").assert_refused(&["no licence"]);
    assert_eq!(scene.journals()[0][0]["variables"], json!({"FAKE_A": "1", "FAKE_B": "2", "PATH": "/usr/bin:/bin"}));
}

fn sandbox_run_and_cache_take_their_flags() {
    let scene = scene();
    scene.write("script", "exit 7");
    run(&scene, "sandbox run --read a.fk --read b.fk --write a.fk --write b.fk --sandbox none -- sh script", 7);
    run(&scene, "cache", 0);
    run(&scene, "cache clear", 0);
}
