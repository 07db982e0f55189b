//! Runs a harness's process, and exchanges lines of JSON with it.

use std::io::{BufRead, Write};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use lnk_testkit::Process;
use serde_json::Value;

use crate::system::interrupt;
use crate::system::machine::{self, Processes};

/// A start or a turn that takes longer than this has hung.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Program {
    process: Process,
    lines: Receiver<String>,
}

impl Program {
    pub(super) fn spawn(command: &mut Command) -> Result<Program> {
        interrupt::check()?;
        let (process, stdout) = Process::spawn(command)?;
        let (sender, lines) = crossbeam_channel::unbounded();
        thread::spawn(move || {
            for line in stdout.split(b'\n').map_while(Result::ok) {
                if sender.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                    break;
                }
            }
        });
        Ok(Program { process, lines })
    }

    pub(super) fn send(&self, message: &Value) -> Result<()> {
        self.process.send(|stdin| stdin.write_all(format!("{message}\n").as_bytes()))
    }

    /// Reads lines until `pick` takes something from one.
    pub(super) fn wait_for_line<T>(&self, pick: impl Fn(&str) -> Option<T>) -> Result<T> {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.lines.recv_deadline(deadline).map(|line| pick(&line)) {
                Ok(Some(picked)) => return Ok(picked),
                Ok(None) => {}
                Err(RecvTimeoutError::Timeout) => bail!("{} did not answer within {TIMEOUT:?}", self.process.name()),
                Err(RecvTimeoutError::Disconnected) => return Err(self.process.ended()),
            }
        }
    }

    /// The next line of JSON that is `wanted`.
    pub(super) fn wait_for(&self, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        self.wait_for_line(|line| serde_json::from_str(line).ok().filter(&wanted))
    }

    /// Forgets what it has printed so far.
    pub(super) fn skip_lines(&self) {
        while self.lines.try_recv().is_ok() {}
    }
}

impl Drop for Program {
    /// A harness puts some of its children in groups of their own.
    fn drop(&mut self) {
        machine::stop(&Processes::list().tree(self.process.id()));
    }
}
