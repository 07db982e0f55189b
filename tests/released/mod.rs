//! The interface that version 0.1.0 released. These tests allow additions, and fail on a removal or a change.
//!
//! Never edit this folder to make a test pass: its files stand for the programs that users have written and the files
//! that they have stored. No test here pins the wording of a message, a description or the help.
//!
//! | file | holds | runs in |
//! |---|---|---|
//! | `core.rs` | the public API of `lnk-code-core` | that crate's test `released` |
//! | `commands.rs` | every command, flag and exit code | the test `protocol`, which has the fake server |
//! | `tools.rs` | the tools' schemas, and the keys of their answers | `protocol` |
//! | `configuration.rs` | format 1 of `config.toml` and `.lnk-code.toml` | `protocol` |
//! | `bench.rs` | the API and flags of `lnk-bench`, and format 1 of its results | the test `bench` |

pub(crate) mod commands;
pub(crate) mod configuration;
mod shape;
pub(crate) mod tools;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::fake::range;
use crate::scene::{BINARY, Scene};

/// A project, and a fake server with something to say to every tool. The user's configuration names that server.
fn scene() -> Scene {
    let scene = Scene::new(&[
        ("fake.toml", ""),
        ("a.fk", "def cart\n  def total of the cart\nERROR here\n"),
        ("b.fk", "use total\nHINT there\n"),
    ]);
    let (a, b) = (scene.uri("a.fk"), scene.uri("b.fk"));
    let (cart, total) = (range(0, 4, 8), range(1, 6, 11));
    let both_lines = json!({"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 23}});
    let outer = json!({"name": "cart", "kind": 5, "uri": a, "range": both_lines, "selectionRange": cart});
    let inner = json!({"name": "total", "kind": 12, "uri": a, "range": range(1, 2, 23), "selectionRange": total});
    let mut outline = outer.clone();
    outline["children"] = json!([inner]);
    let fix = json!({"changes": {&a: [{"range": range(2, 0, 5), "newText": "fine"}]}});
    let scene = scene.scripted(json!({
        "offers": {
            "diagnosticProvider": {"interFileDependencies": true, "workspaceDiagnostics": false},
            "implementationProvider": true, "callHierarchyProvider": true, "codeActionProvider": true,
        },
        "replies": {
            "textDocument/implementation": [{"uri": b, "range": range(0, 4, 9)}],
            "textDocument/prepareCallHierarchy": [inner],
            "callHierarchy/incomingCalls": [{"from": outer, "fromRanges": [range(1, 19, 23)]}],
            "textDocument/codeAction": [{"title": "Make it fine", "kind": "quickfix", "edit": fix}],
            "textDocument/documentSymbol": [outline],
        },
    }));
    let command = &scene.servers["fake"]["command"];
    configure(&scene, &format!("sandbox = 'none'\n[languages.fake]\ncommand = {command}\nfiles = ['fk']"));
    scene
}

/// Writes the user's `config.toml`, where it is found with no flag.
fn configure(scene: &Scene, text: &str) {
    let folder = scene.outside.join("home/.config/lnk-code");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("config.toml"), text).unwrap();
}

/// The binary with these arguments, in the scene's project and with a home folder of the scene's own.
fn command(scene: &Scene, words: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(words.split_whitespace()).current_dir(&scene.files);
    command.env_clear().env("HOME", scene.outside.join("home")).env("PATH", "/usr/bin:/bin");
    command
}

/// The standard output of a command that must exit with `status`.
#[track_caller]
fn run(scene: &Scene, words: &str, status: i32) -> String {
    let output = command(scene, words).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{words}\n{output:#?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn run_for_json(scene: &Scene, words: &str, status: i32) -> Value {
    serde_json::from_str(&run(scene, words, status)).unwrap()
}
