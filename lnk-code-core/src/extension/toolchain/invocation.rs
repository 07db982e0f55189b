//! One run of a command, and what it printed.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus};
use std::time::Instant;

use crossbeam_channel::bounded;

use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::file_name;
use crate::base::text::inline;
use crate::sandbox::Process;

#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// The program's full path, and its arguments.
    pub(super) words: Vec<OsString>,
    /// By default, the project's root.
    pub(super) folder: Option<PathBuf>,
    pub(super) variables: Vec<(OsString, OsString)>,
    pub(super) dropped_variables: Vec<OsString>,
    input: Vec<u8>,
    is_quick: bool,
    /// Whether what it prints depends on the text of the sources.
    pub(super) is_check: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    program: String,
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Invocation {
    pub(crate) fn new(program: &Path) -> Invocation {
        Invocation {
            words: vec![program.into()],
            folder: None,
            variables: Vec::new(),
            dropped_variables: Vec::new(),
            input: Vec::new(),
            is_quick: false,
            is_check: true,
        }
    }

    pub(crate) fn arguments(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Invocation {
        self.words.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub(crate) fn in_folder(self, folder: &Path) -> Invocation {
        Invocation { folder: Some(folder.to_owned()), ..self }
    }

    /// Under a host's sandbox this needs `/usr/bin/env`, which the host may forbid. Prefer an argument.
    pub(crate) fn variable(mut self, name: &str, value: impl Into<OsString>) -> Invocation {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Leaves out a variable that the built-in sandbox would set.
    pub(crate) fn without_variable(mut self, name: &str) -> Invocation {
        self.dropped_variables.push(name.into());
        self
    }

    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Invocation {
        Invocation { input: input.into(), ..self }
    }

    /// For a question about the set-up. It gets a time limit, since no watchdog runs before a tool has started.
    pub(crate) fn quick(self) -> Invocation {
        Invocation { is_quick: true, ..self.about_setup() }
    }

    /// For a question about the set-up that may take long, such as which files a project has.
    pub(crate) fn about_setup(self) -> Invocation {
        Invocation { is_check: false, ..self }
    }

    /// Feeds the process, and reads it until it and all that it started have ended.
    pub(super) fn collect(
        &self,
        process: &Process,
        (mut stdin, stdout, stderr): (ChildStdin, ChildStdout, ChildStderr),
        deadline: &Deadline,
    ) -> Outcome<Output> {
        let program = inline(file_name(Path::new(&self.words[0])));
        let stopped = |kind, what: &str| Interrupt::Crashed(Gap::new(kind, format!("{program} {what}")));
        let (stdout_tx, stdout_rx) = bounded(1);
        let (stderr_tx, stderr_rx) = bounded(1);
        std::thread::scope(|scope| {
            if self.input.is_empty() {
                drop(stdin);
            } else {
                scope.spawn(move || stdin.write_all(&self.input));
            }
            scope.spawn(move || stdout_tx.send(read_bounded(stdout, process)));
            scope.spawn(move || stderr_tx.send(read_bounded(stderr, process)));
            let alarm = self.is_quick.then(|| Instant::now() + limits::QUICK_COMMAND);
            let receive = |from| match deadline.receive(from, alarm, || format!("{program} was still running"))? {
                Some(Some(text)) => Ok(text),
                Some(None) => Err(stopped(GapKind::Limit, "printed more than can be kept: ask about less")),
                None => Err(stopped(GapKind::Retry, "did not answer in time: ask again")),
            };
            let outcome = receive(&stdout_rx).and_then(|stdout| {
                let stderr = receive(&stderr_rx)?;
                let status =
                    process.exit_status().ok_or_else(|| stopped(GapKind::Retry, "was cut short: ask again"))?;
                Ok(Output { program: program.clone(), status, stdout, stderr })
            });
            // This ends the threads too.
            process.kill();
            outcome
        })
    }
}

/// `None` if there is too much. The process is then killed, so that its other stream ends too.
fn read_bounded(pipe: impl Read, process: &Process) -> Option<String> {
    let mut bytes = Vec::new();
    let _ = pipe.take(limits::COMMAND_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes);
    if bytes.len() > limits::COMMAND_OUTPUT_BYTES {
        process.kill();
        return None;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Output {
    /// Whether it exited by itself, with one of these codes.
    pub(crate) fn exited_with(&self, codes: &[i32]) -> bool {
        self.status.code().is_some_and(|code| codes.contains(&code))
    }

    /// The gap for an exit status that was not expected, or for output that cannot be read.
    pub(crate) fn failure(&self) -> Gap {
        let reason = format!("{} failed ({}): fix what it says", self.program, self.status);
        Gap::new(GapKind::Tool, reason).quoting(if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr })
    }
}
