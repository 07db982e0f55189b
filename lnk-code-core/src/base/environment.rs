//! The environment variables as a value, so that nothing else reads the process's own.
//!
//! Only a declared variable can be read: one of [`GENERAL`], or one that the table of languages names. So it is known
//! which variables can change an answer, and processes that agree on those can share their servers.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The variables that belong to no one toolchain.
pub(crate) const GENERAL: [&str; 6] =
    ["HOME", "NPM_CONFIG_PREFIX", "PATH", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

#[derive(Clone, Default)]
pub(crate) struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl Environment {
    pub(crate) fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Environment {
        Environment(Arc::new(variables.into_iter().collect()))
    }

    /// This process's variables, as they are now.
    pub(crate) fn current() -> Environment {
        // Without `HOME`, the user database still knows the home folder.
        let home = std::env::home_dir().map(|home| ("HOME".into(), home.into()));
        Environment::new(std::env::vars_os().chain(home))
    }

    /// One of the [`GENERAL`] variables. An empty value counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.get_declared(name, &BTreeSet::new())
    }

    /// Like [`get`](Self::get), but it may be one of `declared` too.
    pub(crate) fn get_declared(&self, name: &str, declared: &BTreeSet<String>) -> Option<&OsStr> {
        let is_declared = GENERAL.contains(&name) || declared.contains(name);
        debug_assert!(is_declared, "name {name} in its toolchain in languages.toml, or in environment::GENERAL");
        self.0.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| is_declared && !value.is_empty())
    }

    /// Only for a tool outside the built-in sandbox, which inherits them all.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.folder("HOME")
    }

    /// The folder in an `XDG_` variable, or else `default` under the home folder.
    pub(crate) fn xdg_folder(&self, name: &str, default: &str) -> Option<PathBuf> {
        match self.folder(name) {
            Some(folder) => Some(folder.to_owned()),
            None => Some(self.home()?.join(default)),
        }
    }

    /// Whether this real path is the home folder, or one above it.
    pub(crate) fn contains_home(&self, real: &Path) -> bool {
        let home = self.home().and_then(|home| home.canonicalize().ok());
        real.parent().is_none() || home.is_some_and(|home| home.starts_with(real))
    }

    /// A relative path would lead into the project, so it counts as unset.
    fn folder(&self, name: &str) -> Option<&Path> {
        self.get(name).map(Path::new).filter(|path| path.is_absolute())
    }
}

/// The values may be secret.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
