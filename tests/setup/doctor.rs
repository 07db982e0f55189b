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
    assert!(outcome.stdout.ends_with("Run in ~/project:\n\n  brew install kotlin-language-server\n"), "{outcome:?}");
}

#[test]
fn it_has_the_gaps_of_diagnostics_and_pasting_its_lines_closes_them() {
    let user = TY.user();
    user.write_all("//- a/Gemfile\n//- a/x.rb\n//- b/composer.json\n//- b/x.php");
    let outcome = user.run("doctor");
    let (_, settings) = outcome.exits(2).stdout.split_once("Put in .lnk-code.toml:\n").unwrap();
    user.write(".lnk-code.toml", settings);
    user.run("doctor").exits(0);

    // The tool itself works, and only one of its files is a gap.
    user.write_all("//- odd.txt\n//- plain.txt");
    let checker = "{ command = ['sh', '-c', 'echo odd.txt: unreadable >&2'], files = ['txt'] }";
    user.configure(format!("languages.python.command = ['ty', 'server']\ncheckers.mine = {checker}"));
    user.run("doctor").exits(2).says("mine: works").says("odd.txt was not checked");
}

#[test]
fn each_checker_is_shown_with_the_reason_that_it_runs() {
    let user = User::new("//- a.sh\n#!/bin/sh\n//- .github/workflows/ci.yml\nrun: shellcheck a.sh").with_servers();
    user.run("doctor").exits(0).says("shellcheck: works").says(".github/workflows/ci.yml has `shellcheck`");
    user.write(".lnk-code.toml", "languages.shell.checkers = ['shellcheck']");
    user.run("doctor").exits(0).says(".lnk-code.toml chooses it");
}

#[test]
fn what_a_failing_server_says_is_shown_as_text() {
    let user = User::new("//- a.py\n//- ~/server\n#!/bin/sh\nprintf 'no \\033[2Jlicence\\npython: works\\n' >&2");
    user.configure("languages.python.command = ['~/server']");
    let outcome = user.run("doctor");
    assert!(!outcome.exits(2).says("no [2Jlicence\n").stdout.contains("\npython: works"));
}
