//! The user's file and the project's.

use serde_json::json;

use crate::servers::TY;
use crate::support::{User, errors};

const FILE: &str = "~/.config/lnk-code/config.toml";

/// Checks the refusal of a file, as it is and as an editor on Windows would save it.
#[track_caller]
fn check_refused(text: &str, expected: &str) {
    let user = User::new("");
    for saved in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        user.configure(saved);
        user.run("mcp").exits(2).says(&format!("{FILE}:{expected}"));
    }
}

#[test]
fn an_unknown_key_is_refused_with_its_line_and_the_nearest_key() {
    check_refused("\ndedline = '1m'", "2: `dedline` is not a known key: the nearest is `deadline`");
    check_refused("[language.go]\n", "1: `language` is not a known key: the nearest is `languages`");
    check_refused("[languages.go]\n\ncmd = []", "3: `cmd` is not a known key: the nearest is `command`");
    check_refused("[languages.pyhton]\nroots = []", "1: `pyhton` is not a built-in language (the nearest is `python`)");
}

#[test]
fn a_wrong_value_is_refused_with_its_line() {
    check_refused("\n\ndeadline = 'soon'", "3: `soon` is not a deadline");
    check_refused("deadline = '1M'", "1: `1M` is not a deadline");
    check_refused("deadline = '0s'", "1: `0s` is not a deadline");
    check_refused("\ndeadline = 30", "2: this value does not fit its key");
    check_refused("sandbox = 'off'", "1: `off` is not a sandbox: choose auto, bubblewrap, landlock or none");
    check_refused("read = [\n'/usr',\n'../common']", "3: `../common` is not a full path");
    check_refused("exclude = ['[z-a]']", "1: `[z-a]` is not a valid pattern");
    check_refused("[languages.go]\ncommand = 'gopls'", "2: this value does not fit its key");
    check_refused("[languages.go]\ndialect = 'loud'", "2: this value does not fit its key");
    check_refused("\n[languages.go]\nfiles = ['.go']", "2: go: \".go\" is not an extension");
    check_refused("[languages.go.variables]\n1A = ''", "2: \"1A\" is not a variable's name");
    check_refused("languages.c.files = ['x']\nlanguages.go.files = ['x']", "2: both c and go serve .x files");
    check_refused("\n[languages", "2: this is not valid TOML");
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let user = User::new("");
    user.run("mcp --config ../missing.toml").exits(2).says("../missing.toml cannot be read").says("No such file");
    user.run("mcp --config /dev/zero").exits(2).says("larger than 1 MiB");
    user.configure(b"\xff\xfe#\0");
    user.run("mcp").exits(2).says("is not UTF-8");
    user.run("mcp --config /dev/null").exits(0);
}

#[test]
fn a_file_in_the_project_can_name_no_command_and_grant_nothing() {
    let hostile = "sandbox = 'none'\nlanguages.python.command = ['sh', '-c', ': > ../ran']";
    let mut user = User::new("//- a.py\n//- ~/link.toml -> project/lnk-code/config.toml\n//- out.toml -> ../real.toml");
    for file in ["lnk-code/config.toml", "~/real.toml"] {
        user.write(file, hostile);
    }
    for file in ["lnk-code/config.toml", "../link.toml", "out.toml"] {
        user.run(&format!("diagnostics --config {file}")).exits(2).says("a project may not widen its own sandbox");
    }
    user.write(".lnk-code.toml", hostile);
    user.run("diagnostics").exits(2).says(".lnk-code.toml:").says("is not a known key");
    user.shell("ln -sf ../real.toml .lnk-code.toml");
    user.run("diagnostics").exits(2).says("outside the workspace root");
    user.set("XDG_CONFIG_HOME", user.project.clone());
    user.run("diagnostics").exits(2).says("a project may not widen its own sandbox");
    assert!(!user.path("~/ran").exists());

    user.shell("rm .lnk-code.toml");
    user.run("diagnostics --config ../real.toml");
    assert!(user.path("~/ran").exists());
}

#[test]
fn a_language_is_added_with_its_variables_and_grants_and_takes_over_an_extension() {
    let user = User::new("//- sub/build.zig\n//- sub/a.h\n//- ~/granted\nthe granted file");
    user.write("~/tools/zls", "#!/bin/sh\necho \"$1, $GREETING, $PWD, $(cat ../../granted)\" >&2");
    user.configure(
        "\u{feff}read = ['~/granted']\r\n[languages.zig]\r\ncommand = ['~/tools/zls', 'argument']\r\n\
         files = ['zig', 'h']\r\nroots = ['build.zig']\r\nvariables.GREETING = 'hello'\r\n",
    );
    user.run("diagnostics sub/a.h").exits(2).says("argument, hello, ~/project/sub, the granted file");
}

#[test]
fn a_language_is_turned_off() {
    let user = User::new("//- a.py");
    user.configure("languages.python.enabled = false");
    user.run("diagnostics a.py").exits(2).says("no language server for python: it is turned off");
}

#[test]
fn a_flag_overrides_the_files_deadline_and_sandbox() {
    let user = User::new("//- a.py");
    let silent = "languages.python.command = ['sh', '-c', 'exec tail -f /dev/null']";
    user.configure(format!("deadline = '200ms'\nsandbox = 'none'\n{silent}"));
    user.run("doctor").exits(2).says("none: servers run unconfined").says("200ms");
    user.run("doctor --timeout 300ms --sandbox auto").exits(2).says("with seccomp").says("300ms");
}

#[test]
fn settings_reach_the_server_and_the_quiet_rule_is_not_confirmed() {
    let user = TY.user();
    user.run("diagnostics").exits(1);
    let start = "[languages.python]\ncommand = ['ty', 'server']";
    user.configure(format!("{start}\nsettings.ty.configuration.rules.invalid-argument-type = 'ignore'"));
    user.run("diagnostics").exits(0);
    user.configure(format!("{start}\ndialect = 'quiet'"));
    assert_eq!(user.run("diagnostics main.py --json").data()["confirmed"], false);
}

#[test]
fn excluded_paths_are_left_out_from_the_next_call_on_and_the_answer_says_so() {
    let user = TY.user();
    user.write_all("//- fixtures/broken.py\nundefined\n//- old.py\nundefined\n//- Gemfile\n//- stray.rb");
    let client = user.mcp("--exclude old.py");
    let ask = |arguments| client.call("diagnostics", arguments).unwrap();
    assert_eq!(ask(json!({})).data["complete"], false);

    user.write(".lnk-code.toml", "\u{feff}exclude = [\r\n  'fixtures/',\r\n  '*.rb',\r\n  'Gemfile',\r\n]");
    let answer = ask(json!({}));
    assert_eq!(errors(&answer.data), ["main.py:2"]);
    assert!(answer.text.contains("left out"), "{}", answer.text);
    assert_eq!(errors(&ask(json!({"file_path": "fixtures/broken.py"})).data), ["fixtures/broken.py:1"]);

    user.write(".lnk-code.toml", "exclude = 'fixtures/'");
    let answer = ask(json!({}));
    assert!(answer.is_error && answer.text.contains(".lnk-code.toml:1: "), "{}", answer.text);
}
