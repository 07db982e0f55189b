//! What a Python server needs of a virtual environment, beyond what servers.toml can say.

use std::path::{Path, PathBuf};

use super::policy::{Policy, prefix};
use crate::catalog::Search;
use crate::error::{Error, ErrorKind, Result};
use crate::text::inline_path;

/// The project's environment, else the one that the user has activated.
pub(super) fn environment(search: &Search) -> Option<PathBuf> {
    let is_usable = |folder: &PathBuf| search.uses("python3") && folder.join("pyvenv.cfg").is_file();
    search.environment().or_else(|| search.variables.folder("VIRTUAL_ENV").filter(is_usable))
}

/// A server that cannot run the interpreter says nothing of it, calls every import missing, and misses real errors.
pub(super) fn check_interpreter(policy: &Policy, search: &Search, environment: &Path) -> Result<()> {
    let (interpreter, name) = (environment.join("bin/python"), search.files.name(environment));
    let refuse = |why: String| Err(Error::new(ErrorKind::Sandbox, format!("the virtual environment {name} {why}")));
    if !interpreter.exists() {
        return refuse("has lost its interpreter: make the environment anew, or remove it".into());
    }
    // An interpreter that was copied into the environment still takes its library from where it came.
    let settings = search.files.read_text(&environment.join("pyvenv.cfg")).unwrap_or_default();
    let home = settings.lines().find_map(|line| line.strip_prefix("home = ")).filter(|_| !interpreter.is_symlink());
    let original = home.map(|home| Path::new(home).join("python3")).filter(|original| original.exists());
    match [interpreter].iter().chain(&original).find_map(|program| policy.first_hidden(program)) {
        Some(hidden) => refuse(format!(
            "needs {}, which the sandbox hides: put that interpreter first on PATH, or add {} to `read` in your \
             configuration",
            inline_path(&hidden),
            inline_path(prefix(&hidden).filter(|_| !hidden.is_symlink()).unwrap_or(&hidden))
        )),
        None => Ok(()),
    }
}
