//! Starts a process inside a sandbox, and makes sure that nothing of it outlives the tool.
//!
//! A [`Policy`] says what is readable, what is writable, and the environment. A back end in `linux/` or `macos/`
//! enforces it. Nothing here knows a language: `extension/toolchain` works the policy out.

mod cache;
mod cache_gc;
mod cache_home;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, unused_imports, reason = "only its tests run on Linux"))]
mod macos;
mod policy;
mod process;
mod reaper;
mod shebang;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

pub(crate) use self::cache::{Cache, short_hash};
pub use self::cache_gc::CacheUsage;
#[cfg(target_os = "linux")]
use self::linux as os;
#[cfg(not(target_os = "linux"))]
use self::macos as os;
pub(crate) use self::os::memory_limit;
pub(crate) use self::policy::{Installations, Policy, prefix};
pub(crate) use self::process::{Process, Streams, Usage, unread_bytes};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{inline, inline_path};

/// What confines the language servers.
///
/// ```
/// # use lnk_code_core::Sandbox;
/// let sandbox = Sandbox::built_in().read("/srv/shared-crates");
/// ```
#[derive(Clone, Debug)]
pub struct Sandbox {
    pub(crate) kind: SandboxKind,
    pub(crate) read: Vec<PathBuf>,
    pub(crate) write: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum SandboxKind {
    Prefix { program: OsString, arguments: Vec<OsString> },
    BuiltIn(BackendChoice),
    Unconfined,
}

/// The back end that was asked for, and the one that was found to work.
#[derive(Clone, Debug)]
pub(crate) struct BackendChoice {
    wanted: Wanted,
    working: Arc<OnceLock<os::Backend>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    Best,
    Bubblewrap,
    Landlock,
}

impl BackendChoice {
    /// A failure is not remembered, so that following its advice takes effect at the next call.
    fn backend(&self) -> Result<&os::Backend> {
        if let Some(backend) = self.working.get() {
            return Ok(backend);
        }
        let backend = os::Backend::choose(self.wanted)?;
        Ok(self.working.get_or_init(|| backend))
    }

    pub(crate) fn start(&self, policy: &Policy, command: &[OsString], streams: Streams) -> Result<Process> {
        if self.working.get().is_none()
            && let Some((backend, process)) = os::Backend::start_untried(self.wanted, policy, command, streams)
        {
            self.working.get_or_init(|| backend);
            return Ok(process);
        }
        self.backend()?.start(policy, command, streams)
    }
}

/// How to go on where no sandbox works.
const OPT_OUT: &str = "To run servers with no sandbox, which lets the project's build scripts do all that you can, \
                       pass `--sandbox none`";

impl Sandbox {
    /// This crate's sandbox: no network, a read-only project, a private cache, and only the toolchain besides.
    ///
    /// On Linux it uses bubblewrap where a trial run works, else Landlock. On macOS it uses Seatbelt. If no trial
    /// passes, starting a server is an error.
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
        Ok(Sandbox::of(SandboxKind::Prefix { program, arguments: words.collect() }))
    }

    /// No sandbox. Servers, and the build scripts and macros that they run, can do all that the user can.
    pub fn unconfined() -> Sandbox {
        Sandbox::of(SandboxKind::Unconfined)
    }

    fn wanting(wanted: Wanted) -> Sandbox {
        Sandbox::of(SandboxKind::BuiltIn(BackendChoice { wanted, working: Arc::default() }))
    }

    fn of(kind: SandboxKind) -> Sandbox {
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
            SandboxKind::Prefix { program, .. } => format!("the command {}", program.display()),
            SandboxKind::BuiltIn(choice) => choice.backend()?.to_string(),
            SandboxKind::Unconfined => "none: servers run unconfined".to_owned(),
        })
    }

    /// The name that [parses](FromStr) to this kind of built-in sandbox. `None` for a host's, and for no sandbox.
    pub fn built_in_name(&self) -> Option<&'static str> {
        let SandboxKind::BuiltIn(choice) = &self.kind else { return None };
        Some(match choice.wanted {
            Wanted::Best => "auto",
            Wanted::Bubblewrap => "bubblewrap",
            Wanted::Landlock => "landlock",
        })
    }

    /// Refuses a workspace root that would show servers everything: the home folder, or one above it.
    pub fn check_folder(folder: impl AsRef<Path>) -> Result<()> {
        check_root(folder.as_ref(), &Environment::current())
    }
}

/// See [`Sandbox::check_folder`].
pub(crate) fn check_root(folder: &Path, environment: &Environment) -> Result<()> {
    let Some(folder) = folder.canonicalize().ok().filter(|folder| environment.contains_home(folder)) else {
        return Ok(());
    };
    let message = format!(
        "{} is too wide for a workspace root, as servers could read all your files: \
         start in a project's folder, or name one with --files",
        inline_path(&folder)
    );
    Err(Error::new(ErrorKind::InvalidArgument, message))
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
