//! A private copy of the project. Maven writes beside each `pom.xml`, and cannot be told otherwise.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::POM;
use crate::base::path::extension;
use crate::vfs::Snapshot;

/// What Maven reads in the folders above a module.
const ABOVE: [&str; 4] = [POM, ".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"];

pub(crate) struct Copy {
    /// A new folder, in which no tool has had the chance to plant a link.
    folder: TempDir,
    /// The folder that it stands for.
    original: PathBuf,
}

impl Copy {
    pub(super) fn new(files: &Snapshot, root: &Path, scratch: &Path) -> io::Result<Copy> {
        let reach = files.reach();
        let copy = Copy { folder: tempfile::tempdir_in(scratch)?, original: reach.path().to_owned() };
        let above = files.ancestors_in_reach(root).skip(1).flat_map(|folder| ABOVE.map(|name| folder.join(name)));
        for file in files.files(root, |_, _| true).into_iter().chain(above) {
            let Ok(bytes) = reach.read_bytes(&file) else { continue };
            let path = copy.of(&file);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, bytes)?;
        }
        fs::create_dir_all(copy.of(root))?;
        // Several common plugins fail if they cannot read the commit.
        let git = reach.path().join(".git");
        if git.is_dir() {
            symlink(&git, copy.of(&git))?;
        }
        Ok(copy)
    }

    /// Where a path of the project is in the copy.
    pub(crate) fn of(&self, path: &Path) -> PathBuf {
        self.folder.path().join(path.strip_prefix(&self.original).unwrap_or(Path::new("")))
    }

    /// Where a path of the copy is in the project.
    pub(super) fn original(&self, path: &Path) -> Option<PathBuf> {
        Some(self.original.join(path.strip_prefix(self.folder.path()).ok()?))
    }

    /// Whether this is a real path in the copy. A build may have left links that lead out of it.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.folder.path()) && path.canonicalize().is_ok_and(|real| real == path)
    }

    /// The files with this extension under one of its folders.
    pub(crate) fn files(&self, folder: &Path, wanted: &str) -> Vec<PathBuf> {
        if !self.holds(folder) {
            return Vec::new();
        }
        let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        entries.map(ignore::DirEntry::into_path).filter(|path| extension(path) == wanted).collect()
    }

    /// The lines of one of its files.
    pub(super) fn lines(&self, file: &Path) -> Option<Vec<String>> {
        let text = fs::read_to_string(Some(file).filter(|file| self.holds(file) && file.is_file())?).ok()?;
        Some(text.lines().map(str::to_owned).collect())
    }
}
