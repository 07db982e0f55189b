//! A running server and all that it started, as the tool sees them.

use std::io::{self, PipeReader, Read};
use std::ops::Add;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::thread;

use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use super::{os, reaper};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;
use crate::base::text::inline_path;

/// How long a status may lag behind the end of the server's output.
const STATUS_LAG_MS: u16 = 500;
/// How long killed processes get to go. Only one that is stuck in the kernel takes longer.
const KILL_LIMIT_MS: u16 = 2_000;
/// How long a trial of the sandbox may take. It needs a few milliseconds.
pub(super) const TRIAL_LIMIT_MS: u16 = 20_000;
/// How often [`Process::wait`] calls back.
const TICK_MS: u16 = 50;

/// A process tree under its [reaper]. Dropping it ends the tree.
#[derive(Debug)]
pub(crate) struct Process {
    reaper: Pid,
    state: Mutex<State>,
}

/// What a process tree uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// Whether some thread is running, or waiting for the disk.
    pub(crate) is_running: bool,
    /// Processor time so far, in hundredths of a second.
    pub(crate) processor_ticks: u64,
    pub(crate) memory_bytes: u64,
}

impl Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage {
            is_running: self.is_running || other.is_running,
            processor_ticks: self.processor_ticks + other.processor_ticks,
            memory_bytes: self.memory_bytes + other.memory_bytes,
        }
    }
}

#[derive(Debug)]
struct State {
    child: Child,
    /// The reaper writes the server's wait status here, and closes it when the tree is gone.
    report: PipeReader,
    status: Option<ExitStatus>,
    is_gone: bool,
}

/// Where a process's input and output lead. Its errors are always piped, so that a failed start stays quiet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Streams {
    Piped,
    Inherited,
}

impl Process {
    /// Starts `command`. `confine` runs in the server's process just before exec, so it may not allocate or lock.
    pub(crate) fn start(
        mut command: Command,
        streams: Streams,
        mut confine: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<Process> {
        let program = inline_path(command.get_program().as_ref());
        let failed = |error: io::Error| {
            let why = match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
                    ". Check it, and its interpreter if it is a script"
                }
                _ => "",
            };
            Error::new(ErrorKind::Server, format!("{program} could not be started: {error}{why}"))
        };
        if streams == Streams::Piped {
            command.stdin(Stdio::piped()).stdout(Stdio::piped());
        }
        command.stderr(Stdio::piped());
        let (report, report_writer) = io::pipe().map_err(failed)?;
        let tool = getpid();
        // SAFETY: the hook runs between fork and exec, where `split` must be called. `confine` is fit to run there.
        unsafe { command.pre_exec(move || reaper::split(tool, report_writer.as_raw_fd()).and_then(|()| confine())) };
        let child = command.spawn().map_err(failed)?;
        Ok(Process {
            reaper: Pid::from_raw(child.id().cast_signed()),
            state: Mutex::new(State { child, report, status: None, is_gone: false }),
        })
    }

    /// Waits until the whole tree is gone, passing on what it writes to stderr. `tick` is called often meanwhile.
    pub(crate) fn wait(&self, tick: Option<&dyn Fn()>) -> Option<ExitStatus> {
        let mut state = self.state();
        let stderr = state.child.stderr.take();
        thread::scope(|scope| {
            let pass_on = || stderr.map(|mut stderr| io::copy(&mut stderr, &mut io::stderr()));
            let _ = thread::Builder::new().spawn_scoped(scope, pass_on);
            while !state.is_gone {
                state.read_report(tick.map_or(PollTimeout::NONE, |_| TICK_MS.into()));
                if let Some(tick) = tick {
                    tick();
                }
            }
        });
        state.status
    }

    /// Runs a short trial to its end. If it fails, gives what it said.
    pub(super) fn succeed(self) -> Result<(), String> {
        self.state().read_report(TRIAL_LIMIT_MS.into());
        self.kill();
        match self.exit_status() {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(format!("a trial run failed ({status}) {}", self.into_stderr())),
            None => Err("a trial run hung".into()),
        }
    }

    /// Lets a process that is failing finish, and gives the start of its stderr.
    pub(super) fn into_stderr(self) -> String {
        self.exit_status();
        self.kill();
        let mut said = String::new();
        if let Some(stderr) = self.state().child.stderr.take() {
            let _ = stderr.take(1024).read_to_string(&mut said);
        }
        said.trim().to_owned()
    }

    /// The server's standard streams, once.
    pub(crate) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let child = &mut self.state().child;
        Some((child.stdin.take()?, child.stdout.take()?, child.stderr.take()?))
    }

    /// Ends the whole tree, and returns when it is gone.
    pub(crate) fn kill(&self) {
        let mut state = self.state();
        if !state.is_gone {
            // Until it is waited for, the id cannot pass to another process. A stopped reaper must be woken too.
            let _ = kill(self.reaper, Signal::SIGTERM);
            let _ = kill(self.reaper, Signal::SIGCONT);
        }
        while state.read_report(KILL_LIMIT_MS.into()) {}
    }

    /// How the server ended, if it did so by itself. Meant for when its output has closed.
    pub(crate) fn exit_status(&self) -> Option<ExitStatus> {
        let mut state = self.state();
        if state.status.is_none() {
            state.read_report(STATUS_LAG_MS.into());
        }
        state.status
    }

    /// `None` where that cannot be told.
    pub(crate) fn usage(&self) -> Option<Usage> {
        os::usage(self.reaper)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl State {
    /// Takes the reaper's next word, and says whether another may follow.
    fn read_report(&mut self, limit: PollTimeout) -> bool {
        if self.is_gone || !is_readable(self.report.as_fd(), limit) {
            return false;
        }
        let mut status = [0; size_of::<libc::c_int>()];
        if self.report.read_exact(&mut status).is_ok() {
            self.status = Some(ExitStatus::from_raw(libc::c_int::from_ne_bytes(status)));
        } else {
            self.is_gone = true;
            // A reaper that was killed took the server with it, and had no chance to say so.
            let killed = self.child.wait().ok().filter(|status| !status.success());
            self.status = self.status.or(killed);
        }
        !self.is_gone
    }
}

pub(super) fn is_readable(pipe: BorrowedFd, limit: PollTimeout) -> bool {
    loop {
        match poll(&mut [PollFd::new(pipe, PollFlags::POLLIN)], limit) {
            Err(Errno::EINTR) => {}
            ready => return ready == Ok(1),
        }
    }
}

/// How many bytes written to `pipe` its reader has not yet taken. Zero where that cannot be told.
pub(crate) fn unread_bytes(pipe: BorrowedFd) -> usize {
    let mut count: libc::c_int = 0;
    // SAFETY: FIONREAD writes one int, and the descriptor is open for as long as it is borrowed.
    unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &raw mut count) };
    usize::try_from(count).unwrap_or(0)
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::path::Path;

    use super::*;

    /// Starts a grandchild that left its session and ignores signals, and prints its id.
    const STUBBORN: &str = r#"(setsid sh -c 'trap "" TERM HUP INT; echo $$; exec tail -f /dev/null' &)"#;

    fn start(script: &str) -> (Process, ChildStdin, BufReader<ChildStdout>) {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        let mut process = Process::start(command, Streams::Piped, || Ok(())).unwrap();
        let (stdin, stdout, _) = process.take_pipes().unwrap();
        (process, stdin, BufReader::new(stdout))
    }

    fn line(stdout: &mut impl BufRead) -> String {
        stdout.lines().next().unwrap().unwrap()
    }

    #[test]
    fn a_kill_reaches_a_grandchild_that_left_the_session() {
        let (process, _stdin, mut stdout) = start(&format!("{STUBBORN}; read -r line"));
        let grandchild = Path::new("/proc").join(line(&mut stdout));
        assert!(grandchild.exists());
        process.kill();
        assert!(!grandchild.exists());
        assert_eq!(process.exit_status(), None);
        process.kill();
    }

    #[test]
    fn a_server_that_exits_takes_its_children_along_and_leaves_its_status() {
        let (process, stdin, mut stdout) = start(&format!("{STUBBORN}; read -r line; exit 7"));
        line(&mut stdout);
        drop(stdin);
        // The grandchild holds the pipe too, so this ends only when it has.
        assert_eq!(stdout.read_to_end(&mut Vec::new()).unwrap(), 0);
        assert_eq!(process.exit_status().unwrap().code(), Some(7));
    }

    #[test]
    fn a_server_outlives_the_thread_that_started_it() {
        let (_process, mut stdin, mut stdout) = std::thread::spawn(|| start("cat")).join().unwrap();
        writeln!(stdin, "still here").unwrap();
        assert_eq!(line(&mut stdout), "still here");
    }

    #[test]
    fn a_spinning_server_is_busy_and_leaves_its_input_unread() {
        let (process, mut stdin, mut stdout) = start("echo ready; while :; do :; done");
        line(&mut stdout);
        stdin.write_all(b"12345").unwrap();
        assert!(process.usage().unwrap().is_running);
        assert_eq!(unread_bytes(stdin.as_fd()), 5);
    }

    #[test]
    fn a_missing_program_is_an_error() {
        let error = Process::start(Command::new("/no/such/program"), Streams::Piped, || Ok(())).unwrap_err();
        assert!(error.message().contains("/no/such/program could not be started"), "{error}");
    }
}
