//! Chooses a path to this program that will still be there next month.
//!
//! `npx`, `uvx` and `cargo run` start it from a folder that they may empty at any time, and a missing hook is a silent one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use super::files::folder_in;
use super::{Locations, disk};
use crate::base::{Failure, NAME, escape};

pub(crate) struct Program {
    /// What the agents are to run.
    pub(crate) command: String,
    /// This program's file, if it must first be copied to `command`.
    original: Option<PathBuf>,
}

impl Program {
    pub(crate) fn choose(locations: &Locations) -> Result<Program, Failure> {
        let running = env::current_exe()
            .and_then(fs::canonicalize)
            .map_err(|error| Failure::new(format!("cannot find this program's own file: {error}")))?;
        // A package manager's link on PATH outlives the versioned folder that it leads to.
        let linked = on_path(NAME)
            .find(|path| path.canonicalize().is_ok_and(|real| real == running) && will_last(path, &locations.home));
        let (path, original) = match linked {
            // A project's files are shared with people whose paths differ.
            Some(_) if locations.is_for_project() => (NAME.into(), None),
            Some(link) => (link, None),
            None if will_last(&running, &locations.home) => (running, None),
            None => (copy_path(locations), Some(running)),
        };
        let command = path.into_os_string().into_string().map_err(|path| {
            Failure::new(format!("the path {path:?} is not UTF-8, so no agent can name it: install {NAME} elsewhere"))
        })?;
        Ok(Program { command, original })
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.original.is_some()
    }

    /// Makes the copy, if one is needed.
    pub(crate) fn install(&self) -> Result<(), Failure> {
        let Some(original) = &self.original else { return Ok(()) };
        copy(original, Path::new(&self.command)).map_err(|error| {
            let target = escape::path(&self.command);
            Failure::new(format!("cannot copy this program to {target}: {error}. Install it, and run `setup` again"))
        })
    }

    /// Deletes the copy, if there is one that none of the user's agents runs any more.
    pub(crate) fn remove_unused_copy(locations: &Locations) -> Result<(), Failure> {
        let copy = copy_path(locations);
        if locations.is_for_project() || !copy.exists() || super::is_registered(&copy.to_string_lossy(), locations) {
            return Ok(());
        }
        disk::delete(&copy, locations.top())
            .map_err(|error| Failure::new(format!("cannot delete {}: {error}", escape::path(&copy))))
    }
}

pub(super) fn is_ours(program: &str) -> bool {
    Path::new(program).ends_with(NAME)
}

pub(super) fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(name)).filter(|path| path.is_absolute() && path.is_file())
}

fn will_last(path: &Path, home: &Path) -> bool {
    let is_temporary = path.starts_with(env::temp_dir()) && !path.starts_with(home);
    // We know our own entries by the program's name.
    path.ends_with(NAME) && !is_temporary && !path.ancestors().any(is_disposable)
}

/// A cache, a build folder, or a project's own packages.
fn is_disposable(folder: &Path) -> bool {
    let is_global = folder.ancestors().any(|above| above.ends_with("lib/node_modules"));
    let is_local_packages = folder.ends_with("node_modules") && !is_global;
    let is_marked = ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists());
    is_local_packages || is_marked || folder.ends_with(".cache") || folder.ends_with("Library/Caches")
}

fn copy_path(locations: &Locations) -> PathBuf {
    folder_in("XDG_DATA_HOME").unwrap_or(locations.home.join(".local/share")).join("lnk-code").join(NAME)
}

/// By a rename, since an earlier copy may be running.
fn copy(original: &Path, target: &Path) -> io::Result<()> {
    let mut file = disk::temporary_beside(target)?;
    io::copy(&mut File::open(original)?, file.as_file_mut())?;
    file.as_file().set_permissions(original.metadata()?.permissions())?;
    file.persist(target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_program_lasts_and_a_cached_or_built_one_does_not() {
        let home = tempfile::tempdir().unwrap();
        for (folder, mark) in [("target", "CACHEDIR.TAG"), ("app/.venv", "pyvenv.cfg")] {
            disk::write(&home.path().join(folder).join(mark), "").unwrap();
        }
        let lasts = |folder: &str| will_last(&home.path().join(folder).join(NAME), home.path());
        for folder in [".cargo/bin", "/usr/local/bin", "/usr/lib/node_modules/a/node_modules/b/bin"] {
            assert!(lasts(folder), "{folder}");
        }
        for folder in [".npm/_npx/1/node_modules/a/bin", ".cache/uv/1/bin", "target/debug", "app/.venv/bin"] {
            assert!(!lasts(folder), "{folder}");
        }
        assert!(!will_last(&env::temp_dir().join(NAME), home.path()));
    }
}
