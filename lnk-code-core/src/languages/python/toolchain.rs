//! What a Python server needs of a virtual environment in the sandbox, beyond what the table can say.

use std::path::Path;

use super::venv;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::inline_path;
use crate::extension::toolchain::Launch;
use crate::sandbox::prefix;

pub(super) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let search = launch.search;
    let activated = || search.variables.folder("VIRTUAL_ENV").filter(|folder| folder.join("pyvenv.cfg").is_file());
    let Some(environment) = venv::find(search.root, search.files.root()).or_else(activated) else { return Ok(()) };
    launch.allow_program(&environment.join("bin/python"));
    launch.prepend_to_path(environment.join("bin"));
    launch.policy.set("VIRTUAL_ENV", &environment);
    if launch.program.ends_with("pyright-langserver") {
        check_interpreter(launch, &environment)?;
    }
    Ok(())
}

/// pyright finds packages by running the interpreter. If it cannot, it says nothing of that, calls every import
/// missing, and misses real errors.
fn check_interpreter(launch: &Launch<'_>, environment: &Path) -> Result<()> {
    let files = launch.search.files;
    let (interpreter, name) = (environment.join("bin/python"), files.name(environment));
    let refuse = |why: String| Err(Error::new(ErrorKind::Sandbox, format!("the virtual environment {name} {why}")));
    if !interpreter.exists() {
        return refuse("has lost its interpreter: make the environment anew, or remove it".into());
    }
    // An interpreter that was copied into the environment still takes its library from where it came.
    let settings = files.read_text(&environment.join("pyvenv.cfg")).unwrap_or_default();
    let home = settings.lines().find_map(|line| line.strip_prefix("home = ")).filter(|_| !interpreter.is_symlink());
    let original = home.map(|home| Path::new(home).join("python3")).filter(|original| original.exists());
    match [interpreter].iter().chain(&original).find_map(|program| launch.policy.first_hidden(program)) {
        Some(hidden) => refuse(format!(
            "needs {}, which the sandbox hides: put that interpreter first on PATH, or add {} to `read` in your \
             configuration",
            inline_path(&hidden),
            inline_path(prefix(&hidden).filter(|_| !hidden.is_symlink()).unwrap_or(&hidden))
        )),
        None => Ok(()),
    }
}
