//! Runs `cargo check` through the server, and learns how it ended.
//!
//! Once cargo has printed one message, the server ignores its exit status: a build script that panics, or a cargo
//! that is killed, ends like a clean run. So cargo runs under a few lines of shell that add a last message, which the
//! server passes on as progress.

use serde_json::{Value, json};

use super::super::settings;
use crate::base::deadline::Outcome;
use crate::lsp::Connection;

/// Splitting at quotes, backslashes and white space leaves stderr fit to stand in a JSON string.
const REPORT_EXIT: &str = concat!(
    "exec 3>&1; said=$(\"$@\" 2>&1 >&3); status=$?; set -f; IFS='\"\\\n\r\t\u{1b}'; set -- $said; IFS=' '; printf '\\n",
    r#"{"reason":"compiler-artifact","package_id":"","manifest_path":"","features":[],"filenames":[],"fresh":false,"#,
    r#""profile":{"opt_level":"0","debuginfo":0,"debug_assertions":false,"overflow_checks":false,"test":false},"#,
    r#""target":{"kind":["lib"],"crate_types":["lib"],"src_path":"","name":"cargo exited %s: %s"}}\n' "$status" "$*""#,
);

#[derive(Debug, PartialEq)]
pub(super) enum CargoExit {
    Exited {
        status: u8,
        stderr: String,
    },
    /// The run ended with no word from the shell.
    Unknown,
    /// The sandbox runs no shell, or the shell finds no cargo.
    NeverBegan,
}

/// Sets the command that the server runs, from what the user's settings ask of it.
pub(super) fn configure(options: &mut Value, extra_arguments: Vec<String>, has_shell: bool) {
    let mut command = settings::words(&options["check"]["overrideCommand"]);
    if command.is_empty() && has_shell {
        command = [cargo_command(options), extra_arguments.clone(), settings::extra_arguments(options)].concat();
    }
    let extra_arguments = [extra_arguments, settings::words(&options["check"]["extraArgs"])].concat();
    if has_shell {
        command.splice(..0, ["/bin/sh", "-c", REPORT_EXIT, "sh"].map(str::to_owned));
    }
    options["check"]["overrideCommand"] = if command.is_empty() { Value::Null } else { json!(command) };
    options["check"]["extraArgs"] = json!(extra_arguments);
}

/// The command that the server would have built.
fn cargo_command(options: &Value) -> Vec<String> {
    let own = ["--workspace", "--quiet", "--keep-going", "--color=never", "--message-format=json"];
    let mut command: Vec<String> =
        ["cargo", settings::subcommand(options)].into_iter().chain(own).map(str::to_owned).collect();
    command.extend([settings::selection(options), settings::platforms(options)].concat());
    command.extend(options["cargo"]["targetDir"].as_str().map(|folder| format!("--target-dir={folder}")));
    command
}

/// Waits for the run that began after `since`. A reload ends the wait too, since it may swallow the run.
pub(super) fn wait(server: Connection<'_>, since: u64, has_shell: bool) -> Outcome<CargoExit> {
    server.wait_until(|state| {
        let runs = state.progress.iter().filter(|(token, work)| token.contains("/flycheck/") && work.began > since);
        let runs: Vec<_> = runs.map(|(_, work)| work).collect();
        let could_not_spawn =
            state.status.as_ref().is_some_and(|status| status.message.contains("Failed to run the following command"));
        match runs.first() {
            _ if state.last_not_quiescent > since => Some(CargoExit::Unknown),
            Some(run) => runs.iter().all(|run| run.has_ended).then(|| read_exit(&run.message)),
            None => (has_shell && could_not_spawn).then_some(CargoExit::NeverBegan),
        }
    })
}

fn read_exit(message: &str) -> CargoExit {
    let report = message.strip_prefix("cargo exited ").and_then(|rest| rest.split_once(": "));
    match report.and_then(|(status, stderr)| Some((status.parse().ok()?, stderr))) {
        Some((126 | 127, _)) => CargoExit::NeverBegan,
        Some((status, stderr)) => CargoExit::Exited { status, stderr: stderr.trim_end_matches(" (lib)").to_owned() },
        None => CargoExit::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lsp::json::string;

    #[test]
    fn the_shell_passes_stdout_on_and_reports_any_stderr_as_json() {
        let failing = r#"echo out; printf '"a\\b"\t* %%s $HOME\nnext' >&2; exit 101"#;
        let output = std::process::Command::new("/bin/sh")
            .args(["-c", REPORT_EXIT, "sh", "sh", "-c", failing])
            .output()
            .unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let report: Value = serde_json::from_str(stdout.strip_prefix("out\n").unwrap()).unwrap();
        let CargoExit::Exited { status: 101, stderr } = read_exit(string(&report["target"]["name"])) else {
            panic!("{report}")
        };
        assert_eq!(stderr.split_whitespace().collect::<Vec<_>>(), ["a", "b", "*", "%s", "$HOME", "next"]);
    }
}
