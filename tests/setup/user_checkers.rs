//! A command of the user's own as a checker.

use serde_json::json;

use crate::support::{User, errors};

/// The checker `mine` takes `.txt` files, and runs the project's `check`.
fn user(keys: &str) -> User {
    let user = User::new("//- a.txt\né bad\n//- dir/b c.txt\nfine");
    user.configure(format!("deadline = '5m'\n[checkers.mine]\ncommand = ['sh', 'check']\nfiles = ['txt']\n{keys}"));
    user.write(".lnk-code.toml", "exclude = ['check']");
    user
}

#[test]
fn lines_are_problems_and_are_errors_if_the_command_fails() {
    let user = user("");
    user.write("check", r#"! grep -Hn bad "$@" | sed 's/:é/:3:/' | grep ."#);
    let client = user.mcp("");
    let ask = || client.call("diagnostics", json!({})).unwrap().data;
    let answer = ask();
    let problem =
        json!({"path": "a.txt", "line": 1, "column": 3, "severity": "error", "message": "bad", "source": "mine"});
    assert_eq!((&answer["diagnostics"], &answer["checked"][0]["files"]), (&json!([problem]), &json!(2)));
    user.write("a.txt", "");
    user.write("dir/b c.txt", "\nbad");
    assert_eq!(errors(&ask()), ["dir/b c.txt:2"]);
    user.write("check", "echo 'a.txt:1:1: only a remark'");
    assert_eq!(ask()["diagnostics"][0]["severity"], "warning");
    user.run("doctor").exits(0).says("mine: works").says("your configuration names it");
}

#[test]
fn what_cannot_be_read_or_was_not_expected_is_a_gap() {
    let user = user("ignore_lines = ['All good']");
    for (script, says) in [
        ("echo 'a.txt(1,1): bad'", "is not `file:line:column: message`"),
        ("echo 'a.txt: cannot be parsed' >&2", "a.txt was not checked"),
        ("exit 1", "failed (exit status: 1)"),
        ("echo 'a.txt:1:1: bad'; exit 2", "failed (exit status: 2)"),
        ("kill -9 $$", "failed"),
        ("echo '/etc/passwd:1:1: bad'; exit 1", "outside the workspace root"),
    ] {
        user.write("check", script);
        user.run("diagnostics").exits(2).says(says);
    }
    user.write("check", "echo 'All good!'; echo loading >&2");
    user.run("diagnostics").exits(0);
}

#[test]
fn a_real_linter_is_read_by_its_sarif_and_only_where_its_mark_is() {
    lnk_testkit::require_program("ruff");
    let user = User::new("//- ty.toml\n//- a b.py\nx = 'é🦀'; import os").with_servers();
    let command = ["ruff", "check", "--no-cache", "--select", "F401", "--output-format", "sarif"];
    let keys = "files = ['py']\nformat = 'sarif'\nmarks = ['.lint']";
    user.configure(format!(
        "languages.python.command = ['ty', 'server']\n[checkers.imports]\ncommand = {command:?}\n{keys}"
    ));
    user.run("diagnostics").exits(0);
    user.write(".lint", "");
    let found = &user.run("diagnostics --json").exits(1).data()["diagnostics"][0];
    assert_eq!(
        (&found["path"], &found["code"], &found["source"]),
        (&json!("a b.py"), &json!("F401"), &json!("imports"))
    );
}

#[test]
fn a_wrong_entry_or_a_missing_program_is_named() {
    let user = User::new("//- a.txt");
    for (entry, says) in [
        ("mine = { files = ['txt'] }", "config.toml:1: the checker `mine` needs `command` and `files`"),
        ("mine = { command = ['x'], files = ['.txt'] }", "is not an extension"),
        ("mine = { command = ['x'], files = ['txt'], format = 'xml' }", "does not fit its key"),
        ("shellcheck = { command = ['x'], files = ['sh'] }", "use another name"),
        ("mine = { command = ['no-such'], files = ['txt'] }", "no-such was not found"),
    ] {
        user.configure(format!("checkers.{entry}"));
        user.run("diagnostics").exits(2).says(says);
    }
    user.write(".lnk-code.toml", "checkers.mine = { command = ['sh'], files = ['txt'] }");
    user.run("diagnostics").exits(2).says("`checkers` is not a known key");
}
