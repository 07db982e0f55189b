//! What a Python tool needs of the project's environment in the sandbox, beyond what the table can say.

use std::path::{Path, PathBuf};

use super::environment::{Environment, conda_environments};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::resolve_links;
use crate::base::text::{inline, inline_path};
use crate::extension::toolchain::Launch;
use crate::sandbox::prefix;

pub(super) fn prepare(launch: &mut Launch<'_>) -> Result<()> {
    let search = launch.search;
    let Some(environment) = Environment::find(search) else { return Ok(()) };
    launch.allow_program(&environment.interpreter());
    launch.prepend_to_path(environment.folder.join("bin"));
    // An interpreter that was copied into the environment still takes its library from where it came.
    let home = environment.setting(search.files, "home").map(PathBuf::from);
    if home.is_some() {
        launch.policy.set("VIRTUAL_ENV", &environment.folder);
    } else {
        launch.policy.environment.remove(std::ffi::OsStr::new("VIRTUAL_ENV"));
        launch.policy.set("CONDA_PREFIX", &environment.folder);
    }
    let base = home.map(|home| home.join("python3")).filter(|base| base.exists());
    let interpreters: Vec<PathBuf> = [environment.interpreter()].into_iter().chain(base).collect();
    // The table lists the other places where the user keeps interpreters.
    for conda in conda_environments(&search.variables) {
        let is_from_there =
            |program: &PathBuf| resolve_links(program).is_some_and(|(real, _)| prefix(&real) == Some(&conda));
        if interpreters.iter().any(is_from_there) {
            for name in ["bin/python", "bin/python3"] {
                launch.allow_program(&conda.join(name));
            }
        }
    }
    if launch.program.ends_with("ruff") { Ok(()) } else { check_interpreters(launch, &environment, &interpreters) }
}

/// A type checker that cannot reach the interpreter says nothing of that, calls every import missing, and misses real
/// errors.
fn check_interpreters(launch: &Launch<'_>, environment: &Environment, interpreters: &[PathBuf]) -> Result<()> {
    let name = launch.search.files.name(&environment.folder);
    let refuse = |why: String| Error::new(ErrorKind::Sandbox, format!("the environment {name} {why}"));
    let interpreter = environment.interpreter();
    if interpreter.is_symlink() && !interpreter.exists() {
        return Err(refuse("has lost its interpreter: make the environment anew, or remove it".into()));
    }
    let Some(hidden) = interpreters.iter().find_map(|program| launch.policy.first_hidden(program)) else {
        return Ok(());
    };
    let installation: &Path = prefix(&hidden).filter(|_| !hidden.is_symlink()).unwrap_or(&hidden);
    let command =
        format!("lnk-link-code allow {}", shlex::try_quote(&installation.to_string_lossy()).unwrap_or_default());
    let why = format!("needs {}, which the sandbox hides. Run `{}`", inline_path(&hidden), inline(&command));
    Err(refuse(why).with_fix(command))
}
