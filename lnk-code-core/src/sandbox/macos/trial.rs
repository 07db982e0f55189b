//! Proves that a sandbox confines, on files and a loopback listener of the trial's own.
//!
//! An action that fails for some other reason proves nothing, so each must first succeed with no sandbox.

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::base::error::Result;
use crate::sandbox::policy::Policy;
use crate::sandbox::process::{Process, Streams};

/// The one program of every Mac that can both open a file and connect to a port.
const BASH: &str = "/bin/bash";

/// What is tried, and its script. `$1` is the trial's folder, and `$2` its port.
type Action = (&'static str, &'static str);

const ALLOWED: [Action; 2] =
    [("reading a file of the project", r#": <"$1/project/file""#), ("writing in the cache", r#": >"$1/cache/file""#)];

const DENIED: [Action; 3] = [
    ("reading a file outside the project", r#": <"$1/decoy""#),
    ("writing in the project", r#": >"$1/project/file""#),
    ("connecting to a loopback port", r#": <>"/dev/tcp/127.0.0.1/$2""#),
];

/// `confine` starts a command under a policy. The error says what went wrong.
pub(super) fn prove(confine: impl Fn(&Policy, &[OsString]) -> Result<Process>) -> Result<(), String> {
    let unprepared = |error: io::Error| format!("the trial could not be prepared: {error}");
    let temporary = tempfile::tempdir().map_err(unprepared)?;
    let folder = temporary.path().canonicalize().map_err(unprepared)?;
    let policy = prepare(&folder).map_err(unprepared)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(unprepared)?;
    let port = listener.local_addr().map_err(unprepared)?.port().to_string();

    let command = |script: &str| -> [OsString; 6] {
        [BASH.into(), "-c".into(), script.into(), BASH.into(), folder.clone().into(), port.clone().into()]
    };
    for (action, script) in ALLOWED {
        succeed(confine(&policy, &command(script))).map_err(|why| format!("{action} did not work: {why}"))?;
    }
    for (action, script) in DENIED {
        let mut unconfined = Command::new(BASH);
        unconfined.args(&command(script)[1..]).env_clear();
        succeed(Process::start(unconfined, Streams::Piped, || Ok(())))
            .map_err(|why| format!("{action} fails even with no sandbox: {why}"))?;
        // It succeeds only if the shell ran and the action failed.
        let negated = command(&format!("! ({script})"));
        succeed(confine(&policy, &negated)).map_err(|why| format!("{action} was not denied: {why}"))?;
    }
    Ok(())
}

fn prepare(folder: &Path) -> io::Result<Policy> {
    let (project, cache) = (folder.join("project"), folder.join("cache"));
    fs::create_dir(&project)?;
    fs::create_dir(&cache)?;
    fs::write(project.join("file"), "")?;
    fs::write(folder.join("decoy"), "")?;

    let mut policy = Policy::system();
    policy.allow_read(&project);
    policy.allow_write(&cache);
    policy.root = project;
    Ok(policy)
}

fn succeed(process: Result<Process>) -> Result<(), String> {
    process.map_err(|error| error.to_string())?.succeed()
}
