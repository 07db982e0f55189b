//! `doctor`.

use crate::servers::TY;
use crate::support::{User, back_ends};

#[test]
fn a_working_server_is_shown_with_its_path_version_root_and_proof() {
    for back_end in back_ends() {
        let user = TY.user();
        let version = user.finish(user.command("ty").arg("--version")).stdout;
        let outcome = user.run(&format!("doctor {back_end}"));
        outcome.exits(0).says(if back_end.ends_with("landlock") { "Landlock (ABI" } else { "bubblewrap (/" });
        outcome.says("~/.config/lnk-code/config.toml").says("python: works\n  root        .\n").says("/ty server\n");
        outcome.says(version.split_whitespace().nth(1).unwrap()).says("confirmed by the server's own signal");
    }
}

#[test]
fn a_missing_server_comes_with_the_command_that_installs_it() {
    let user = User::new("//- app/build.gradle\n//- app/A.kt\n//- Gemfile\n//- script.rb")
        .without_system_program("kotlin-language-server");
    let outcome = user.run("doctor");
    outcome.exits(2).says("kotlin: has a problem\n  root        app\n").says("`brew install kotlin-language-server`");
    outcome.says("no language server for ruby").says("2 problems found");
}

#[test]
fn what_a_failing_server_says_is_shown_as_text() {
    let user = User::new("//- a.py\n//- ~/server\n#!/bin/sh\nprintf 'no \\033[2Jlicence\\npython: works\\n' >&2");
    user.configure("languages.python.command = ['~/server']");
    let outcome = user.run("doctor");
    assert!(!outcome.exits(2).says("no [2Jlicence\n").stdout.contains("\npython: works"));
}
