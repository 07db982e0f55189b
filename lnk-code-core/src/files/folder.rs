//! Reads files, but only beneath the files folder.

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

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{FILE_BYTES, PATH_BYTES};
use crate::lsp::uri::normalize;
use crate::position::LineIndex;
use crate::text::{fingerprint, inline_path};

const BOM: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    root: Arc<Path>,
}

/// A file's text, as an editor shows it.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) lines: LineIndex,
    pub(crate) has_bom: bool,
    pub(crate) fingerprint: u64,
}

impl Source {
    pub(crate) fn new(saved: String) -> Source {
        let has_bom = saved.starts_with(BOM);
        let lines = LineIndex::new(saved);
        Source { fingerprint: fingerprint(lines.text()), lines, has_bom }
    }

    pub(crate) fn as_saved(&self) -> String {
        [if self.has_bom { BOM } else { "" }, self.text()].concat()
    }

    pub(crate) fn text(&self) -> &str {
        self.lines.text()
    }
}

impl Folder {
    pub(crate) fn open(path: &Path) -> Result<Folder> {
        let refuse = |why: &dyn std::fmt::Display| {
            let message =
                format!("cannot use {} as the files folder: {why}. Give a project's folder", inline_path(path));
            Error::new(ErrorKind::File, message)
        };
        let root = path.canonicalize().map_err(|error| refuse(&error))?;
        root.read_dir().map_err(|error| refuse(&error))?;
        Ok(Folder { root: root.into() })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The path as answers give it: relative if it is inside, else whole.
    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The path as our own sentences give it.
    pub(crate) fn name(&self, path: &Path) -> String {
        inline_path(self.relative(path))
    }

    /// Resolves links, and refuses a path that ends up outside.
    pub(crate) fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().len() > PATH_BYTES {
            let message = format!("{} is longer than {PATH_BYTES} bytes: give a file's path", inline_path(path));
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let joined = self.root.join(path);
        match joined.canonicalize() {
            Ok(resolved) if resolved.starts_with(&self.root) => Ok(resolved),
            // Whether something exists outside is none of the caller's business, so both get one refusal.
            Err(error) if self.would_be_inside(&joined) => Err(self.unreadable(&normalize(&joined), &error)),
            _ => {
                let (path, root) = (inline_path(path), inline_path(&self.root));
                let message = format!("{path} is outside the files folder: give a path that is inside {root}");
                Err(Error::new(ErrorKind::OutsideFolder, message))
            }
        }
    }

    fn would_be_inside(&self, missing: &Path) -> bool {
        let nearest = missing.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        nearest.is_some_and(|nearest| nearest.starts_with(&self.root))
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Source> {
        self.read_text(path).map(Source::new)
    }

    pub(crate) fn read_text(&self, path: &Path) -> Result<String> {
        String::from_utf8(self.read_bytes(path)?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            Error::new(ErrorKind::File, format!("{} is not UTF-8 (line {line}): save it as UTF-8", self.name(path)))
        })
    }

    pub(crate) fn read_toml(&self, path: &Path) -> Option<toml::Table> {
        self.read_text(path).ok()?.parse().ok()
    }

    pub(crate) fn read_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        let file = match self.open_beneath(path, OFlag::empty()) {
            Ok(file) => Ok(file),
            Err(Errno::ELOOP | Errno::ENOTDIR | Errno::EXDEV) => {
                self.open_beneath(&self.resolve(path)?, OFlag::empty())
            }
            Err(errno) => Err(errno),
        };
        let file = file.map_err(|errno| self.unreadable(path, &errno.into()))?;
        let refuse = |why: &str| Err(Error::new(ErrorKind::File, format!("{} {why}", self.name(path))));
        let too_large = || refuse(&format!("is larger than {} MiB: split it, or leave it out", FILE_BYTES >> 20));
        let metadata = file.metadata().map_err(|error| self.unreadable(path, &error))?;
        if !metadata.is_file() {
            return refuse("is not a regular file: give a source file");
        }
        let Some(size) = usize::try_from(metadata.len()).ok().filter(|&size| size <= FILE_BYTES) else {
            return too_large();
        };
        let mut bytes = Vec::with_capacity(size + 1);
        file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| self.unreadable(path, &error))?;
        if bytes.len() > FILE_BYTES { too_large() } else { Ok(bytes) }
    }

    /// The first `most` paths in a folder. It is opened by handle too, so no name from outside can be among them.
    pub(super) fn list(&self, folder: &Path, most: usize) -> io::Result<Vec<PathBuf>> {
        let mut children = Vec::new();
        for entry in Dir::from_fd(self.open_beneath(folder, OFlag::O_DIRECTORY)?.into())?.into_iter().take(most + 2) {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            children.extend((name != "." && name != "..").then(|| folder.join(name)));
        }
        Ok(children)
    }

    /// Opens by handle, folder by folder, following no link, so that one swapped in after a check is refused.
    fn open_beneath(&self, path: &Path, last_kind: OFlag) -> nix::Result<File> {
        // Without O_NONBLOCK, opening a FIFO would wait for a writer.
        let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK | OFlag::O_NOCTTY;
        let mut names = path.strip_prefix(&self.root).map_err(|_| Errno::EXDEV)?.iter().peekable();
        let mut handle = open(&*self.root, flags | OFlag::O_DIRECTORY, Mode::empty())?;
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
        let (name, root) = (self.name(path), inline_path(&self.root));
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

    fn beside_a_secret() -> (tempfile::TempDir, Folder) {
        let outer = tempfile::tempdir().unwrap();
        for (folder, text) in [("files/src", "inside"), ("secret", "secret")] {
            fs::create_dir_all(outer.path().join(folder)).unwrap();
            fs::write(outer.path().join(folder).join("a"), text).unwrap();
        }
        let folder = Folder::open(&outer.path().join("files")).unwrap();
        (outer, folder)
    }

    #[test]
    fn only_paths_that_end_up_inside_are_read() {
        let (outer, folder) = beside_a_secret();
        let at = |name| folder.root().join(name);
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
        let [src, real, link] = ["src", "real", "link"].map(|name| folder.root().join(name));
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
