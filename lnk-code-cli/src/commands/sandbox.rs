//! `sandbox run`: runs any command in the built-in sandbox.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use crate::args::SandboxRun;
use crate::base::{Exit, Failure};

pub(super) fn run(args: SandboxRun) -> Result<ExitCode, Failure> {
    let mut sandbox = args.sandbox;
    for path in &args.read {
        sandbox = sandbox.read(path);
    }
    for path in &args.write {
        sandbox = sandbox.write(path);
    }
    let status = sandbox.run(&args.command, ".")?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    match code.map(u8::try_from) {
        Some(Ok(code)) => Ok(ExitCode::from(code)),
        _ => Ok(Exit::Failed.into()),
    }
}
