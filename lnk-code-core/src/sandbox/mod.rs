//! Starts a server inside a sandbox, and makes sure that nothing of it outlives the tool.
//!
//! The built-in sandbox has two halves. `plan` works out a `Policy` from the language's entry in servers.toml: what is
//! readable, what is writable, and the environment. A back end in `linux/` enforces it, and knows no language.

mod cache;
mod cargo;
mod eviction;
mod launcher;
mod plan;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a back end reads all of it"))]
mod policy;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a back end makes trials"))]
mod process;
mod python;
mod reaper;
mod script;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod os;
#[cfg(not(target_os = "linux"))]
#[path = "other.rs"]
mod os;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

pub use self::eviction::CacheUsage;
pub(crate) use self::launcher::Launcher;
use self::policy::Policy;
use self::process::Streams;
pub(crate) use self::process::{Process, unread_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::text::{inline, inline_path};

/// What confines the language servers.
///
/// ```
/// # use lnk_code_core::Sandbox;
/// let sandbox = Sandbox::built_in().read("/srv/shared-crates");
/// ```
#[derive(Clone, Debug)]
pub struct Sandbox {
    kind: Kind,
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
enum Kind {
    Prefix { program: OsString, arguments: Vec<OsString> },
    BuiltIn(Choice),
    Unconfined,
}

/// The back end that was asked for, and the one that was found to work.
#[derive(Clone, Debug)]
struct Choice {
    wanted: Wanted,
    working: Arc<OnceLock<os::BackEnd>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    Best,
    Bubblewrap,
    Landlock,
}

impl Choice {
    /// A failure is not remembered, so that following its advice takes effect at the next call.
    fn back_end(&self) -> Result<&os::BackEnd> {
        if let Some(back_end) = self.working.get() {
            return Ok(back_end);
        }
        let back_end = os::BackEnd::choose(self.wanted)?;
        Ok(self.working.get_or_init(|| back_end))
    }

    fn start(&self, policy: &Policy, command: &[OsString], streams: Streams) -> Result<Process> {
        if self.working.get().is_none()
            && let Some((back_end, process)) = os::BackEnd::start_untried(self.wanted, policy, command, streams)
        {
            self.working.get_or_init(|| back_end);
            return Ok(process);
        }
        self.back_end()?.start(policy, command, streams)
    }
}

/// How to go on where no sandbox works.
const OPT_OUT: &str = "To run servers with no sandbox, which lets the project's build scripts do all that you can, \
                       pass `--sandbox none`";

impl Sandbox {
    /// This crate's sandbox: no network, a read-only project, a private cache, and only the toolchain besides.
    ///
    /// It uses bubblewrap where a trial run works, else Landlock. If neither does, starting a server is an error.
    pub fn built_in() -> Sandbox {
        Sandbox::wanting(Wanted::Best)
    }

    /// The [built-in](Self::built_in) sandbox, on bubblewrap or not at all.
    pub fn bubblewrap() -> Sandbox {
        Sandbox::wanting(Wanted::Bubblewrap)
    }

    /// The [built-in](Self::built_in) sandbox, on Landlock or not at all.
    pub fn landlock() -> Sandbox {
        Sandbox::wanting(Wanted::Landlock)
    }

    /// A host's own sandbox: each server runs as `PREFIX... -- SERVER...`.
    pub fn command(prefix: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Sandbox> {
        let mut words = prefix.into_iter().map(Into::into);
        let Some(program) = words.next().filter(|program| !program.is_empty()) else {
            let message = "the sandbox's command is empty: give one, such as `lnk-link-code sandbox run`";
            return Err(Error::new(ErrorKind::Sandbox, message));
        };
        Ok(Sandbox::of(Kind::Prefix { program, arguments: words.collect() }))
    }

    /// No sandbox. Servers, and the build scripts and macros that they run, can do all that the user can.
    pub fn unconfined() -> Sandbox {
        Sandbox::of(Kind::Unconfined)
    }

    fn wanting(wanted: Wanted) -> Sandbox {
        Sandbox::of(Kind::BuiltIn(Choice { wanted, working: Arc::default() }))
    }

    fn of(kind: Kind) -> Sandbox {
        Sandbox { kind, read: Vec::new(), write: Vec::new() }
    }

    /// Lets servers in the built-in sandbox read this file or folder too, such as a sibling path dependency.
    #[must_use]
    pub fn read(mut self, path: impl AsRef<Path>) -> Sandbox {
        self.read.extend(std::path::absolute(path));
        self
    }

    /// Lets servers in the built-in sandbox read and write this file or folder too.
    #[must_use]
    pub fn write(mut self, path: impl AsRef<Path>) -> Sandbox {
        self.write.extend(std::path::absolute(path));
        self
    }

    /// Names the sandbox in use, for people. The built-in one is tried out first, and the error says why it fails.
    pub fn describe(&self) -> Result<String> {
        Ok(match &self.kind {
            Kind::Prefix { program, .. } => format!("the command {}", program.display()),
            Kind::BuiltIn(choice) => choice.back_end()?.to_string(),
            Kind::Unconfined => "none: servers run unconfined".to_owned(),
        })
    }

    /// Runs a command as a server of the project in `folder` would be run, on this process's standard streams.
    ///
    /// A known server gets its toolchain. Leading words of the form `/usr/bin/env NAME=VALUE...` set variables.
    pub fn run(&self, command: &[String], folder: impl AsRef<Path>) -> Result<ExitStatus> {
        launcher::run(self, command, folder.as_ref())
    }

    /// Refuses a files folder that would show servers everything: the home folder, or one above it.
    pub fn check_folder(folder: impl AsRef<Path>) -> Result<()> {
        match folder.as_ref().canonicalize() {
            Ok(folder) if policy::holds_home(&folder) => {
                let message = format!(
                    "{} is too wide for a files folder, as servers could read all your files: \
                     start in a project's folder, or name one with --files",
                    inline_path(&folder)
                );
                Err(Error::new(ErrorKind::InvalidArgument, message))
            }
            _ => Ok(()),
        }
    }
}

/// Reads the names that users write: `auto`, `bubblewrap`, `landlock` and `none`.
impl FromStr for Sandbox {
    type Err = Error;

    fn from_str(name: &str) -> Result<Sandbox> {
        match name {
            "auto" => Ok(Sandbox::built_in()),
            "bubblewrap" => Ok(Sandbox::bubblewrap()),
            "landlock" => Ok(Sandbox::landlock()),
            "none" => Ok(Sandbox::unconfined()),
            _ => {
                let message = format!("`{}` is not a sandbox: choose auto, bubblewrap, landlock or none", inline(name));
                Err(Error::new(ErrorKind::Configuration, message))
            }
        }
    }
}
