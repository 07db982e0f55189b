//! The workspace of `mcp` and the terminal commands: the built-in languages, in the built-in sandbox.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lnk_code_core::{Options, Sandbox, ServerPool, ServerSpec, Workspace};

use crate::failure::Failure;

/// What the user chose on the command line.
pub(crate) struct Flags {
    pub(crate) files: Option<PathBuf>,
    pub(crate) sandbox: Option<Sandbox>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) exclude: Vec<String>,
}

pub(crate) struct Setup {
    pub(crate) workspace: Workspace,
    pub(crate) options: Options,
    pub(crate) specs: Vec<ServerSpec>,
}

impl Setup {
    /// `patience` is the deadline unless the user set one.
    pub(crate) fn new(flags: Flags, patience: Duration) -> Result<Setup, Failure> {
        let folder = flags.files.as_deref().unwrap_or(Path::new("."));
        Sandbox::check_folder(folder)?;
        let specs = ServerSpec::built_in();
        let sandbox = flags.sandbox.unwrap_or_else(Sandbox::built_in);
        let workspace = ServerPool::builder().sandbox(sandbox).servers(specs.clone()).build()?.workspace(folder)?;
        let options = Options::default().deadline(flags.timeout.unwrap_or(patience)).exclude(&flags.exclude)?;
        Ok(Setup { workspace, options, specs })
    }
}
