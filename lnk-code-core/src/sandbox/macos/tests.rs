//! The profile's text, the trial's verdicts and the reaper, none of which needs a Mac.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{ForkResult, fork, getpid, pause};

use super::profile::Profile;
use super::{Backend, lifetime as os, trial};
use crate::base::error::Result;
use crate::sandbox::Wanted;
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams};

#[allow(clippy::duplicate_mod, reason = "this copy has macOS's `os`")]
#[path = "../reaper.rs"]
mod reaper;

/// The rules that follow the fixed ones, and the definitions.
fn granted(policy: &Policy) -> (String, Vec<OsString>) {
    let mut arguments = Profile::new(policy).into_arguments();
    let definitions = arguments.split_off(2);
    assert_eq!(arguments[0], "-p");
    (arguments[1].to_str().unwrap().strip_prefix(include_str!("base.sb")).unwrap().to_owned(), definitions)
}

#[test]
fn a_profile_grants_what_the_policy_does_with_the_denials_last() {
    let mut policy = Policy::default();
    policy.read.extend(["/project".into(), "/project/inside".into()]);
    policy.sought.push("/manifest".into());
    policy.write.insert("/cache".into());
    let (rules, definitions) = granted(&policy);
    let expected = [
        r#"(allow file-read* file-map-executable (subpath (param "PATH_0")))"#,
        r#"(allow file-read* file-map-executable (subpath (param "PATH_1")))"#,
        r#"(allow file-read* file-map-executable file-write* (subpath (param "PATH_2")))"#,
        r#"(deny file-write-unlink (literal (param "PATH_2")))"#,
    ];
    assert_eq!(rules.lines().collect::<Vec<_>>(), expected);
    assert_eq!(definitions, ["-DPATH_0=/project", "-DPATH_1=/manifest", "-DPATH_2=/cache"]);
}

#[test]
fn a_file_name_cannot_add_a_rule() {
    let name = b"/a\"))\n(allow default)\\\xff";
    let mut policy = Policy::default();
    policy.read.insert(OsStr::from_bytes(name).into());
    let (rules, definitions) = granted(&policy);
    assert_eq!(rules, "(allow file-read* file-map-executable (subpath (param \"PATH_0\")))\n");
    assert_eq!(definitions[0].as_bytes().strip_prefix(b"-DPATH_0=").unwrap(), name);
}

#[test]
fn the_fixed_rules_deny_by_default_and_allow_no_network() {
    let rules: String = include_str!("base.sb").lines().filter(|line| !line.starts_with(';')).collect();
    assert!(rules.starts_with("(version 1)(deny default)"));
    assert_eq!(rules.matches('(').count(), rules.matches(')').count());
    for forbidden in ["network", "socket", "lsopen", "appleevent", "(allow default", "(allow mach-lookup)"] {
        assert!(!rules.contains(forbidden), "{forbidden}");
    }
}

/// Stands in for a sandbox that stops just the scripts that hold one of these texts.
fn denying(texts: &[&str]) -> impl Fn(&Policy, &[OsString]) -> Result<Process> {
    move |_, words| {
        let script = words[2].to_str().unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        if texts.iter().any(|text| script.contains(text)) {
            // The actions then name a folder and a port that do not exist.
            command = Command::new(&words[0]);
            command.args(["-c", script, "bash", "/no/such/folder", ""]);
        }
        Process::start(command, Streams::Piped, || Ok(()))
    }
}

#[test]
fn the_trial_names_what_a_sandbox_lets_through() {
    let (read, write, connect) = ("decoy", r#">"$1/project"#, "/dev/tcp");
    assert_eq!(trial::prove(denying(&[read, write, connect])), Ok(()));
    for (denied, verdict) in [
        ([write, connect], "reading a file outside the project was not denied"),
        ([read, connect], "writing in the project was not denied"),
        ([read, write], "connecting to a loopback port was not denied"),
        (["$1", "$2"], "reading a file of the project did not work"),
    ] {
        let why = trial::prove(denying(&denied)).unwrap_err();
        assert!(why.starts_with(verdict), "{why}");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn the_system_s_real_sandbox_passes_the_trial() {
    let backend = crate::sandbox::os::Backend::choose(Wanted::Best).unwrap();
    assert_eq!(trial::prove(|policy, command| backend.start(policy, command, Streams::Piped)), Ok(()));
}

#[test]
fn a_sandbox_exec_that_is_missing_or_fails_is_refused() {
    for program in ["/no/such/sandbox-exec", "/usr/bin/false"] {
        let error = Backend::tried(Path::new(program)).unwrap_err();
        assert!(error.message().contains("Seatbelt did not pass its trial"), "{error}");
    }
    assert!(Backend::choose(Wanted::Landlock).unwrap_err().message().contains("need Linux"));
}

#[test]
fn a_server_and_its_children_end_when_the_tool_is_killed() {
    let (_report, report_writer) = std::io::pipe().unwrap();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "trap '' TERM HUP; sleep 600 & echo ready; wait; echo outlived"]).stdout(Stdio::piped());
    // SAFETY: the hook runs in a child with one thread, and allocates nothing. That child plays the tool: it never
    // returns, so it needs no descriptor. Its own child calls `split`.
    unsafe {
        command.pre_exec(move || {
            let tool = getpid();
            if let ForkResult::Child = fork()? {
                return reaper::split(tool, report_writer.as_raw_fd());
            }
            reaper::close_each_from(0);
            loop {
                pause();
            }
        })
    };
    let mut tool = command.spawn().unwrap();
    let mut output = BufReader::new(tool.stdout.take().unwrap());
    assert_eq!(output.by_ref().lines().next().unwrap().unwrap(), "ready");
    tool.kill().unwrap();
    tool.wait().unwrap();
    // Both the server and its child hold the pipe, so this ends only when they have.
    assert_eq!(std::io::read_to_string(output).unwrap(), "");
}
