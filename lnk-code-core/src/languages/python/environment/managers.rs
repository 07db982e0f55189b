//! Where uv, Poetry, PDM, Hatch, Pipenv, conda and pyenv keep a project's environment.
//!
//! The folders come from the user's own settings. At most, a project picks one of the environments that are in them.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use sha2::{Digest, Sha256};

use super::entries;
use crate::base::path::{file_name, normalize};
use crate::extension::toolchain::{ToolSearch, Variables, newest_first};
use crate::sandbox::prefix;

const POETRY: [&str; 2] = ["$POETRY_VIRTUALENVS_PATH", "$HOME/Library/Caches/pypoetry/virtualenvs"];
const POETRY_SETTINGS: [&str; 2] =
    ["$XDG_CONFIG_HOME/pypoetry/config.toml", "$HOME/Library/Application Support/pypoetry/config.toml"];
const PDM: [&str; 2] = ["$XDG_DATA_HOME/pdm/venvs", "$HOME/Library/Application Support/pdm/venvs"];
const HATCH: [&str; 2] = ["$HATCH_DATA_DIR/env/virtual", "$HOME/Library/Application Support/hatch/env/virtual"];
const CONDA: [&str; 6] =
    ["$MAMBA_ROOT_PREFIX", "$HOME/miniconda*", "$HOME/anaconda*", "$HOME/miniforge*", "$HOME/mambaforge", "/opt/conda"];

pub(super) fn chosen_for_uv(search: &ToolSearch<'_>, project: &Path) -> Option<PathBuf> {
    let chosen = search.variables.get("UV_PROJECT_ENVIRONMENT")?;
    search.files.exists(&project.join("uv.lock")).then(|| normalize(&project.join(chosen)))
}

/// The places outside the project where its environment may be, best first.
pub(super) fn kept_elsewhere(search: &ToolSearch<'_>, project: &Path) -> Vec<PathBuf> {
    let mut places = Vec::new();
    if search.files.exists(&project.join("pyproject.toml")) {
        places.extend(pdm(search, project));
        places.extend(poetry(search, project));
        places.extend(hatch(search, project));
    }
    places.extend(pipenv(search, project));
    places.extend(conda(search, project));
    places.extend(pyenv(search, project));
    places
}

/// Every environment of the user's conda, mamba or micromamba.
pub(in super::super) fn conda_environments(variables: &Variables) -> Vec<PathBuf> {
    let lists = variables.paths("$HOME/.conda/environments.txt");
    let listed: String = lists.iter().flat_map(fs::read_to_string).collect();
    let mut all: Vec<PathBuf> = listed.lines().map(PathBuf::from).collect();
    for base in CONDA.iter().flat_map(|template| variables.paths(template)) {
        all.extend(entries(&base.join("envs")));
        all.push(base);
    }
    all.retain(|folder| folder.is_absolute() && folder.join("conda-meta").is_dir());
    all
}

/// `NAME-HASH-pyX.Y`. `envs.toml` has the version that `poetry env use` chose.
fn poetry(search: &ToolSearch<'_>, project: &Path) -> Vec<PathBuf> {
    let read = |file: &Path| fs::read_to_string(file).ok()?.parse::<toml::Table>().ok();
    let mut stores = Vec::new();
    for settings in paths(search, &POETRY_SETTINGS).iter().filter_map(|file| read(file)) {
        let own = settings.get("virtualenvs").and_then(|table| table.get("path")?.as_str());
        stores.extend(own.map(PathBuf::from));
        stores.extend(settings.get("cache-dir").and_then(|cache| Some(Path::new(cache.as_str()?).join("virtualenvs"))));
    }
    stores.extend(paths(search, &POETRY));
    let mark = format!("-{}-py", hash(project));
    let mut found = Vec::new();
    for store in stores.iter().filter(|store| store.is_absolute() && search.files.exists(store)) {
        let uses = search.files.exists(&store.join("envs.toml")).then(|| read(&store.join("envs.toml"))).flatten();
        let is_in_use = |folder: &PathBuf| {
            let Some((name, version)) = file_name(folder).rsplit_once("-py") else { return false };
            uses.as_ref().and_then(|uses| uses.get(name)?.get("minor")?.as_str()) == Some(version)
        };
        let own = newest_first(store, "").into_iter().filter(|folder| file_name(folder).contains(&mark));
        let (in_use, others): (Vec<_>, Vec<_>) = own.partition(is_in_use);
        found.extend(in_use.into_iter().chain(others));
    }
    found
}

/// `.pdm-python` names the interpreter.
fn pdm(search: &ToolSearch<'_>, project: &Path) -> Option<PathBuf> {
    let interpreter = search.files.read_configuration(&project.join(".pdm-python")).ok()?;
    let folder = normalize(prefix(&project.join(interpreter.trim()))?);
    let is_in_store = paths(search, &PDM).iter().any(|store| folder.parent() == Some(store));
    let is_its_own = is_in_store && file_name(&folder).starts_with(&format!("{}-", file_name(project)));
    (is_its_own || folder.starts_with(project)).then_some(folder)
}

/// `NAME/HASH/NAME` is the default environment. Hatch's template checks types in one named `types`.
fn hatch(search: &ToolSearch<'_>, project: &Path) -> Vec<PathBuf> {
    // Hatch folds the case of a path on macOS.
    let folded = PathBuf::from(project.to_string_lossy().to_lowercase());
    let hash = hash(if cfg!(target_os = "macos") { &folded } else { project });
    let stores = paths(search, &HATCH).into_iter().filter(|store| search.files.exists(store));
    let named = stores.flat_map(|store| entries(&store)).filter(|named| named.join(&hash).is_dir());
    named.flat_map(|named| ["types", file_name(&named)].map(|name| named.join(&hash).join(name))).collect()
}

/// `FOLDER-HASH`, where the hash is of the Pipfile's path.
fn pipenv(search: &ToolSearch<'_>, project: &Path) -> Option<PathBuf> {
    let pipfile = Some(project.join("Pipfile")).filter(|file| search.files.exists(file))?;
    let store = search.variables.folder("WORKON_HOME").filter(|store| search.files.exists(store))?;
    let mark = format!("-{}", hash(&pipfile));
    entries(&store).find(|folder| file_name(folder).contains(&mark))
}

/// `environment.yml` gives its name.
fn conda(search: &ToolSearch<'_>, project: &Path) -> Option<PathBuf> {
    let read = |name| search.files.read_configuration(&project.join(name)).ok();
    let text = read("environment.yml").or_else(|| read("environment.yaml"))?;
    let name = text.lines().find_map(|line| line.strip_prefix("name:"))?.split_whitespace().next()?;
    for list in search.variables.paths("$HOME/.conda/environments.txt") {
        search.files.exists(&list);
    }
    let is_named = |folder: &PathBuf| folder.ends_with(Path::new("envs").join(name.trim_matches(['"', '\''])));
    conda_environments(&search.variables).into_iter().find(is_named)
}

/// `.python-version` may name an environment of pyenv-virtualenv.
fn pyenv(search: &ToolSearch<'_>, project: &Path) -> Option<PathBuf> {
    let text = search.files.read_configuration(&project.join(".python-version")).ok()?;
    let name = text.split_whitespace().next()?;
    entries(&search.variables.folder("PYENV_ROOT")?.join("versions")).find(|folder| file_name(folder) == name)
}

fn paths(search: &ToolSearch<'_>, templates: &[&str]) -> Vec<PathBuf> {
    templates.iter().flat_map(|template| search.variables.paths(template)).collect()
}

/// How Poetry, Hatch and Pipenv tell one project's environment from another's.
fn hash(path: &Path) -> String {
    URL_SAFE.encode(&Sha256::digest(path.as_os_str().as_bytes())[..6])
}
