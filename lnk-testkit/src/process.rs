//! Runs a child over pipes, keeps the end of its standard error, and kills its process group when dropped.

use std::io::{BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

const STDERR_LIMIT: usize = 1 << 20;
const TIME_TO_EXIT: Duration = Duration::from_secs(3);

/// A running child. Dropping it closes its input, and then kills its process group.
pub struct Process {
    child: Child,
    name: String,
    stdin: Mutex<Option<ChildStdin>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Disconnects when the child has closed its standard error.
    stderr_open: Receiver<()>,
}

impl Process {
    /// Starts `command` in a process group of its own.
    pub fn spawn(command: &mut Command) -> Result<(Process, BufReader<ChildStdout>)> {
        let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let stdout = child.stdout.take().context("the child has no standard output")?;
        let pipe = child.stderr.take().context("the child has no standard error")?;
        let stderr = Arc::new(Mutex::new(Vec::new()));
        let (open, stderr_open) = crossbeam_channel::bounded(0);
        let tail = Arc::clone(&stderr);
        thread::spawn(move || {
            keep_tail(pipe, &tail);
            drop(open);
        });
        let stdin = Mutex::new(child.stdin.take());
        Ok((Process { child, name, stdin, stderr, stderr_open }, BufReader::new(stdout)))
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Its program's file name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Lends the child's standard input to `write`, one writer at a time.
    pub fn send(&self, write: impl FnOnce(&mut ChildStdin) -> std::io::Result<()>) -> Result<()> {
        let sent = lock(&self.stdin).as_mut().is_some_and(|stdin| write(stdin).is_ok());
        if sent { Ok(()) } else { Err(self.ended()) }
    }

    /// The last megabyte or more that it has written to standard error so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&lock(&self.stderr)).into_owned()
    }

    /// Closes the child's input, which asks it to exit, and waits a little for it to do so.
    pub fn finish(&self) {
        lock(&self.stdin).take();
        let _ = self.stderr_open.recv_timeout(TIME_TO_EXIT);
    }

    /// The error for a child that went away, with the end of its standard error.
    pub fn ended(&self) -> anyhow::Error {
        self.finish();
        anyhow::anyhow!("{} ended before it answered: {}", self.name, crate::text::output_tail(&self.stderr()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.finish();
        // The child is not reaped yet, so its id still names its group and no other.
        let _ = killpg(Pid::from_raw(self.id().cast_signed()), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}

/// Locks a mutex even if it is poisoned, for values that no holder leaves half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_tail(mut pipe: impl Read, tail: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        let mut tail = lock(tail);
        tail.extend_from_slice(&buffer[..length]);
        if tail.len() > 2 * STDERR_LIMIT {
            tail.drain(..STDERR_LIMIT);
        }
    }
}
