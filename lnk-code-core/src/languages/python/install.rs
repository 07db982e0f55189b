//! The commands that install a project's dependencies and its tools. Each is run in the workspace root.

use std::path::Path;

use super::environment::Environment;
use super::manifest::{Manager, Manifest, normalized};
use crate::base::error::{Error, ErrorKind};
use crate::base::text::inline;
use crate::extension::toolchain::ToolSearch;
use crate::vfs::Snapshot;

pub(super) fn dependencies(files: &Snapshot, manifest: &Manifest, environment: Option<&Environment>) -> String {
    let command = match manifest.manager(files) {
        Manager::Uv => "uv sync".to_owned(),
        Manager::Poetry => "poetry install".to_owned(),
        Manager::Pdm => "pdm install".to_owned(),
        Manager::Hatch => "hatch run python --version".to_owned(),
        Manager::Pipenv => "pipenv install --dev".to_owned(),
        Manager::Pixi => "pixi install".to_owned(),
        Manager::Conda => "conda env update --file environment.yml".to_owned(),
        Manager::Pip => pip(files, &manifest.folder, environment, &manifest.pip_arguments(files)),
    };
    files.command_in(&manifest.folder, &command)
}

/// Installs one package in the project's environment.
pub(super) fn package(files: &Snapshot, environment: Option<&Environment>, name: &str) -> String {
    pip(files, files.root(), environment, name)
}

/// One cause for every tool of a project that has no environment yet, so that it is one gap.
pub(super) fn no_environment(files: &Snapshot, manifest: &Manifest) -> Error {
    let command = dependencies(files, manifest, None);
    let message = format!("the project's dependencies are not installed. Run `{}`", inline(&command));
    Error::new(ErrorKind::NoServer, message).with_fix(command)
}

/// Why a tool is missing, if it would come with an environment that was never made.
pub(super) fn awaited_environment(search: &ToolSearch<'_>, tool: &str) -> Option<Error> {
    let manifest = Manifest::nearest(search.files, search.root)?;
    let comes_with_it = manifest.declares(&normalized(tool)) && manifest.manager(search.files) != Manager::Pip;
    (comes_with_it && Environment::find(search).is_none()).then(|| no_environment(search.files, &manifest))
}

/// `folder` is where it runs.
fn pip(files: &Snapshot, folder: &Path, environment: Option<&Environment>, arguments: &str) -> String {
    let Some(environment) = environment else {
        return format!("python3 -m venv .venv && .venv/bin/python -m pip install {arguments}");
    };
    let interpreter = environment.interpreter();
    let interpreter = interpreter.strip_prefix(folder).unwrap_or(&interpreter).to_string_lossy();
    let interpreter = shlex::try_quote(&interpreter).unwrap_or_default();
    // An environment that uv made has no pip.
    if environment.setting(files, "uv").is_some() {
        format!("uv pip install --python {interpreter} {arguments}")
    } else {
        format!("{interpreter} -m pip install {arguments}")
    }
}
