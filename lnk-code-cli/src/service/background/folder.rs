//! The user's private folder of sockets, one for each running service.
//!
//! It follows from the home folder alone, since clients differ in `TMPDIR` and `XDG_RUNTIME_DIR`. A sandboxed command
//! can write in the project and in `/tmp`, so a socket there could be anyone's.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use nix::libc;
use nix::unistd::geteuid;

use super::connection::{Connection, Wait};
use super::identity::FileId;
use super::messages::Reply;
use super::peer;
use crate::base::{escape, limits};

const SOCKET_SUFFIX: &str = ".sock";

pub(super) struct Folder {
    path: PathBuf,
    handle: File,
}

impl Folder {
    /// Makes it if need be, unless that would be in the project.
    pub(super) fn create(project: &Path) -> io::Result<Folder> {
        let path = location()?;
        let nearest_existing = path.ancestors().find_map(|folder| folder.canonicalize().ok());
        if nearest_existing.is_some_and(|real| real.starts_with(project)) {
            return Err(about(&path, io::Error::other("it is inside the project")));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(|error| about(&path, error))?;
        Folder::open()
    }

    pub(super) fn open() -> io::Result<Folder> {
        let path = location()?;
        let handle = OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(&path);
        let handle = handle.map_err(|error| about(&path, error))?;
        let metadata = handle.metadata()?;
        if metadata.uid() != geteuid().as_raw() || metadata.mode() & 0o077 != 0 {
            return Err(about(&path, io::Error::other("it is not yours alone: remove it")));
        }
        Ok(Folder { path, handle })
    }

    /// The names of the services that have a socket, whether or not they still run.
    pub(super) fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let file = entry?.file_name();
            names.extend(file.to_str().and_then(|file| file.strip_suffix(SOCKET_SUFFIX)).map(str::to_owned));
        }
        Ok(names)
    }

    /// A connection to a service that is confined as this process is, and has greeted it. `None` if none is running.
    pub(super) fn connect(&self, name: &str, wait: &Wait) -> io::Result<Option<Connection>> {
        let Some(stream) = self.dial(name)? else { return Ok(None) };
        let mut connection = Connection::new(stream);
        // The greeting comes first, so that a service that has just ended is not taken for a stranger.
        let greeting = connection.receive_reply(wait)?;
        peer::check(connection.stream())?;
        match greeting {
            Reply::Greeting(greeted) if greeted == name => Ok(Some(connection)),
            _ => Err(io::Error::other("something else listens on its socket")),
        }
    }

    /// Takes this name, and clears away the sockets of services that were killed. `None` if a service has it.
    pub(super) fn listen(&self, name: &str) -> io::Result<Option<(UnixListener, FileId)>> {
        self.while_locked(|| {
            for other in self.names()? {
                if matches!(self.dial(&other), Ok(None)) {
                    fs::remove_file(self.socket(&other))?;
                } else if other == name {
                    return Ok(None);
                }
            }
            let listener = UnixListener::bind(self.socket(name))?;
            Ok(Some((listener, FileId::of(&self.socket(name))?)))
        })
    }

    /// Whether clients still find this socket by its name.
    pub(super) fn has_socket(&self, name: &str, socket: FileId) -> bool {
        FileId::of(&self.path.join(format!("{name}{SOCKET_SUFFIX}"))).is_ok_and(|found| found == socket)
    }

    /// Only for a service that still listens, whose name nobody can take meanwhile.
    pub(super) fn remove_socket(&self, name: &str, socket: FileId) {
        if self.has_socket(name, socket) {
            let _ = fs::remove_file(self.socket(name));
        }
    }

    /// Where services write their stderr. Opening it also shows whether this process may write here at all.
    pub(super) fn open_log(&self) -> io::Result<File> {
        let path = self.path.join("log");
        let log = OpenOptions::new().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
        let log = log.map_err(|error| about(&path, error))?;
        if log.metadata()?.len() > limits::SERVICE_LOG_BYTES {
            log.set_len(0)?;
        }
        Ok(log)
    }

    /// Any other error, such as a sandbox's refusal, does not show that no service is running.
    fn dial(&self, name: &str) -> io::Result<Option<UnixStream>> {
        match UnixStream::connect(self.socket(name)) {
            Ok(stream) => Ok(Some(stream)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
            Err(error) => Err(io::Error::new(error.kind(), format!("cannot connect to it: {error}"))),
        }
    }

    /// The lock is on the folder itself, so there is no lock file to lose.
    fn while_locked<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.handle.lock()?;
        let result = work();
        self.handle.unlock()?;
        result
    }

    /// An address holds about 100 bytes. On Linux this one is short however deep the home folder is.
    fn socket(&self, name: &str) -> PathBuf {
        let folder = if cfg!(target_os = "linux") {
            PathBuf::from(format!("/proc/self/fd/{}", self.handle.as_raw_fd()))
        } else {
            self.path.clone()
        };
        folder.join(format!("{name}{SOCKET_SUFFIX}"))
    }
}

fn location() -> io::Result<PathBuf> {
    match std::env::home_dir().filter(|home| home.is_absolute()) {
        Some(home) => Ok(home.join(".local/state/lnk-code/services")),
        None => Err(io::Error::other("there is no home folder: set HOME")),
    }
}

fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot use {}: {error}", escape::path(path)))
}
