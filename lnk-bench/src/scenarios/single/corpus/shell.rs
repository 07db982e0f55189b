//! Runs the corpus's scripts, in a home folder that keeps what they download from one run to the next.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::system::environment::{Environment, output};
use crate::system::machine;

const HELPERS: &str = include_str!("helpers.sh");
const GIT_CONFIGURATION: &str = "[user]\nname = lnk-bench\nemail = lnk-bench\n[gc]\nauto = 0\n";

/// Dropping it stops whatever still runs in that home.
pub(super) struct Shell<'a> {
    environment: &'a Environment,
    home: PathBuf,
    /// The working folder.
    pub(super) root: PathBuf,
}

impl<'a> Shell<'a> {
    pub(super) fn new(environment: &'a Environment, home: PathBuf, root: PathBuf) -> Result<Shell<'a>> {
        fs::create_dir_all(&home)?;
        fs::write(home.join("compile.py"), include_str!("compile.py"))?;
        fs::write(home.join(".gitconfig"), GIT_CONFIGURATION)?;
        Ok(Shell { environment, home, root })
    }

    /// A program that sees the same home and packages as the scripts.
    pub(super) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        self.at_home(self.environment.command(program))
    }

    pub(super) fn script(&self, script: &str) -> Command {
        let mut command = self.program("bash");
        command.arg("-c").arg(format!("{HELPERS}{script}"));
        command
    }

    /// Gives what the script printed. Failure is an error.
    pub(super) fn run(&self, script: &str) -> Result<String> {
        output(&mut self.script(script))
    }

    /// Runs a script that may reach the package registries.
    pub(super) fn install(&self, script: &str) -> Result<()> {
        // Some installers say on stdout why they failed.
        let script = format!("{HELPERS}exec >&2\n{script}");
        output(self.at_home(self.environment.online("bash")).arg("-c").arg(script)).map(drop)
    }

    /// The one name of a file in the project, however a tool reached it. `None` if it lies outside.
    pub(super) fn relative(&self, path: &str) -> Option<String> {
        let path = self.root.join(path);
        let real = path.canonicalize().unwrap_or(path);
        real.strip_prefix(&self.root).ok().and_then(Path::to_str).map(str::to_owned)
    }

    fn at_home(&self, mut command: Command) -> Command {
        command.env("HOME", &self.home).env_remove("GOPATH").current_dir(&self.root);
        command
    }
}

impl Drop for Shell<'_> {
    fn drop(&mut self) {
        machine::stop(&machine::processes_in_home(&self.home));
    }
}

/// One word of a script.
pub(super) fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}
