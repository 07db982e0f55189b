//! Reads files, but only beneath the workspace root.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::Mode;

use super::overlay::{Content, Overlay};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{FILE_BYTES, PATH_BYTES};
use crate::base::path::normalize;
use crate::base::text::inline_path;

/// The workspace root, with links resolved.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Root {
    path: Arc<Path>,
    /// The folder whose configuration files may be read, and that tools may read whole: this one, or one above it.
    reach: Arc<Path>,
    /// For a view: what it links to in the project, which tools may read too.
    shared: Arc<[PathBuf]>,
    /// Texts that are read in place of the disk's.
    unsaved: Arc<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Root {
    pub(crate) fn open(path: &Path) -> Result<Root> {
        let refuse = |why: &dyn std::fmt::Display| {
            let message =
                format!("cannot use {} as the workspace root: {why}. Give a project's folder", inline_path(path));
            Error::new(ErrorKind::File, message)
        };
        let root = path.canonicalize().map_err(|error| refuse(&error))?;
        root.read_dir().map_err(|error| refuse(&error))?;
        let path: Arc<Path> = root.into();
        Ok(Root { reach: path.clone(), path, shared: Arc::default(), unsaved: Arc::default() })
    }

    /// Extends the reach to the repository that encloses the root, unless that is the home folder or above.
    pub(crate) fn reaching_its_repository(self, user: &Environment) -> Root {
        match self.repository().filter(|top| !user.contains_home(top)) {
            Some(top) => Root { reach: top.into(), ..self },
            None => self,
        }
    }

    /// Reads all that is in reach. Never quote what it reads.
    pub(crate) fn reach(&self) -> Root {
        Root { path: self.reach.clone(), ..self.clone() }
    }

    /// This root at `place`, in a view whose top is `top`.
    pub(super) fn in_view(top: &Path, place: &Path, mut shared: Vec<PathBuf>) -> Root {
        shared.sort();
        Root { path: place.into(), reach: top.into(), shared: shared.into(), unsaved: Arc::default() }
    }

    /// This root with an overlay's texts. `None` unless it only edits files that exist.
    pub(crate) fn with_unsaved(&self, overlay: &Overlay) -> Option<Root> {
        let mut unsaved = BTreeMap::new();
        for (path, content) in overlay {
            let Some(Content::Bytes(bytes)) = content.as_ref().filter(|_| path.is_file()) else { return None };
            unsaved.insert(path.clone(), bytes.clone());
        }
        Some(Root { unsaved: unsaved.into(), ..self.clone() })
    }

    /// The files whose text here is not what the disk has. A tool knows it only from an open document.
    pub(crate) fn unsaved_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.unsaved.keys()
    }

    pub(crate) fn has_unsaved_files(&self) -> bool {
        !self.unsaved.is_empty()
    }

    pub(crate) fn shared(&self) -> &[PathBuf] {
        &self.shared
    }

    /// Reads a file anywhere in reach, or in what a view shares. Never quote it.
    pub(super) fn read_in_reach(&self, path: &Path) -> Result<String> {
        if !self.shared.is_empty()
            && let Ok(real) = path.canonicalize()
            && let Some(folder) = self.shared.iter().find(|shared| real.starts_with(shared))
        {
            return Root { path: folder.as_path().into(), ..self.clone() }.read_text(&real);
        }
        self.reach().read_text(path)
    }

    /// `folder` and the folders above it, as far as they are in reach.
    pub(crate) fn ancestors_in_reach<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|above| above.starts_with(&self.reach))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The top of the git repository that this is in.
    pub(crate) fn repository(&self) -> Option<&Path> {
        self.path.ancestors().find(|above| above.join(".git").exists())
    }

    /// `folder` and the folders above it, up to the root.
    pub(crate) fn ancestors<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|above| above.starts_with(&self.path))
    }

    /// The path as answers give it: relative if it is inside, else whole.
    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.path).unwrap_or(path)
    }

    /// The path as our own sentences give it.
    pub(crate) fn name(&self, path: &Path) -> String {
        inline_path(self.relative(path))
    }

    /// A shell line, to be run in the root, that runs `command` in `folder`.
    pub(crate) fn command_in(&self, folder: &Path, command: &str) -> String {
        if folder == &*self.path {
            return command.to_owned();
        }
        let folder = Path::new(".").join(self.relative(folder)).to_string_lossy().into_owned();
        format!("(cd {} && {command})", shlex::try_quote(&folder).unwrap_or_default())
    }

    /// Resolves links, and refuses a path that ends up outside.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().len() > PATH_BYTES {
            let message = format!("{} is longer than {PATH_BYTES} bytes: give a file's path", inline_path(path));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let joined = self.path.join(path);
        match joined.canonicalize() {
            Ok(resolved) if resolved.starts_with(&self.path) => Ok(resolved),
            // Whether something exists outside is none of the caller's business, so both get one refusal.
            Err(error) if self.would_be_inside(&joined) => Err(self.unreadable(&normalize(&joined), &error)),
            _ => {
                let (path, root) = (inline_path(path), inline_path(&self.path));
                let message = format!("{path} is outside the workspace root: give a path that is inside {root}");
                Err(Error::new(ErrorKind::OutsideFolder, message))
            }
        }
    }

    fn would_be_inside(&self, missing: &Path) -> bool {
        let nearest = missing.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        nearest.is_some_and(|nearest| nearest.starts_with(&self.path))
    }

    pub(crate) fn read_text(&self, path: &Path) -> Result<String> {
        String::from_utf8(self.read_bytes(path)?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            Error::new(ErrorKind::File, format!("{} is not UTF-8 (line {line}): save it as UTF-8", self.name(path)))
        })
    }

    pub(crate) fn read_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        if let Some(bytes) = self.unsaved.get(path) {
            return Ok(bytes.clone());
        }
        let (file, size) = self.open_file(path)?;
        let mut bytes = Vec::new();
        if size <= FILE_BYTES as u64 {
            bytes.reserve(size as usize + 1);
            file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| self.unreadable(path, &error))?;
        }
        if size.max(bytes.len() as u64) > FILE_BYTES as u64 {
            let (name, most) = (self.name(path), FILE_BYTES >> 20);
            return Err(Error::new(
                ErrorKind::File,
                format!("{name} is larger than {most} MiB: split it, or leave it out"),
            ));
        }
        Ok(bytes)
    }

    /// A regular file, and its size.
    pub(super) fn open_file(&self, path: &Path) -> Result<(File, u64)> {
        let file = match self.open_beneath(path, OFlag::empty()) {
            Err(Errno::ELOOP | Errno::ENOTDIR | Errno::EXDEV) => {
                self.open_beneath(&self.resolve(path)?, OFlag::empty())
            }
            other => other,
        };
        let file = file.map_err(|errno| self.unreadable(path, &errno.into()))?;
        let metadata = file.metadata().map_err(|error| self.unreadable(path, &error))?;
        if !metadata.is_file() {
            let message = format!("{} is not a regular file: give a source file", self.name(path));
            return Err(Error::new(ErrorKind::File, message));
        }
        Ok((file, metadata.len()))
    }

    /// The first `most` paths in a folder. It is opened by handle too, so no name from outside can be among them.
    pub(crate) fn list(&self, folder: &Path, most: usize) -> io::Result<Vec<PathBuf>> {
        let mut children = Vec::new();
        for entry in Dir::from_fd(self.open_beneath(folder, OFlag::O_DIRECTORY)?.into())?.into_iter().take(most + 2) {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." {
                children.push(folder.join(name));
            }
        }
        Ok(children)
    }

    /// Opens by handle, folder by folder, following no link, so that one swapped in after a check is refused.
    fn open_beneath(&self, path: &Path, last_kind: OFlag) -> nix::Result<File> {
        // Without O_NONBLOCK, opening a FIFO would wait for a writer.
        let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK | OFlag::O_NOCTTY;
        let mut names = path.strip_prefix(&self.path).map_err(|_| Errno::EXDEV)?.iter().peekable();
        let mut handle = open(&*self.path, flags | OFlag::O_DIRECTORY, Mode::empty())?;
        while let Some(name) = names.next() {
            if name == ".." {
                return Err(Errno::EXDEV);
            }
            let kind = if names.peek().is_some() { OFlag::O_DIRECTORY } else { last_kind };
            handle = openat(&handle, name, flags | kind, Mode::empty())?;
        }
        Ok(handle.into())
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> Error {
        let (name, root) = (self.name(path), inline_path(&self.path));
        let message = match error.kind() {
            io::ErrorKind::NotFound => format!("{name} does not exist: give a path relative to {root}"),
            _ => format!("cannot read {name}: {error}"),
        };
        Error::new(ErrorKind::File, message)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    fn beside_a_secret() -> (tempfile::TempDir, Root) {
        let outer = tempfile::tempdir().unwrap();
        for (folder, text) in [("files/src", "inside"), ("secret", "secret")] {
            fs::create_dir_all(outer.path().join(folder)).unwrap();
            fs::write(outer.path().join(folder).join("a"), text).unwrap();
        }
        let folder = Root::open(&outer.path().join("files")).unwrap();
        (outer, folder)
    }

    #[test]
    fn only_paths_that_end_up_inside_are_read() {
        let (outer, folder) = beside_a_secret();
        let at = |name| folder.path().join(name);
        symlink(at("src/a"), at("in")).unwrap();
        symlink(outer.path().join("secret"), at("out")).unwrap();
        symlink("loop", at("loop")).unwrap();
        nix::unistd::mkfifo(&at("fifo"), Mode::S_IRWXU).unwrap();
        let read = |name| folder.read_text(&at(name)).map_err(|error| error.kind());
        assert_eq!(["in", "../files/src/a"].map(read), [(); 2].map(|()| Ok("inside".to_owned())));
        assert_eq!(["out/a", "../secret/a", "out/none"].map(read), [(); 3].map(|()| Err(ErrorKind::OutsideFolder)));
        assert_eq!(["loop", "fifo", "src", "none"].map(read), [(); 4].map(|()| Err(ErrorKind::File)));
    }

    #[test]
    fn a_link_swapped_in_during_the_read_never_leads_outside() {
        let (outer, folder) = beside_a_secret();
        let [src, real, link] = ["src", "real", "link"].map(|name| folder.path().join(name));
        symlink(outer.path().join("secret"), &link).unwrap();
        let done = AtomicBool::new(false);
        let (mut inside, mut refused, mut leaked) = (0, 0, 0);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    for (from, to) in [(&src, &real), (&link, &src), (&src, &link), (&real, &src)] {
                        fs::rename(from, to).unwrap();
                    }
                }
            });
            while inside < 200 || refused < 200 {
                match folder.resolve(Path::new("src/a")).and_then(|path| folder.read_text(&path)).as_deref() {
                    Ok("inside") => inside += 1,
                    Ok(_) => leaked += 1,
                    Err(_) => refused += 1,
                }
            }
            done.store(true, Ordering::Relaxed);
        });
        assert_eq!(leaked, 0);
    }
}
