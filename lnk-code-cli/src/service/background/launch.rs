//! Starts a service as a plain child, so that it is confined as its first client is.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::{io, thread};

use lnk_code_core::{Config, ServiceConfig};

use super::connection::{Connection, Wait};
use super::fleet::Fleet;
use super::folder::Folder;
use super::identity::Identity;
use super::messages::Launch;
use crate::base::limits;

/// Returns when a service with this identity listens, and says whether it is the one that this call started.
pub(super) fn launch(
    folder: &Folder,
    identity: &Identity,
    config: &Config,
    service: &ServiceConfig,
    wait: &Wait,
) -> io::Result<bool> {
    let log = folder.open_log()?;
    Fleet::open()?.make_room()?;
    let (ours, theirs) = UnixStream::pair()?;
    // It keeps none of our streams, since an agent waits for those to close.
    let mut child = Command::new(&identity.program)
        .args(arguments(identity, config)?)
        .env_clear()
        .envs(&service.variables)
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(OwnedFd::from(theirs))
        .stderr(log)
        .spawn()?;
    let report = Connection::new(ours).receive(limits::SERVICE_ORDER_BYTES, wait);
    // If this process lives on, it must not keep a zombie.
    thread::Builder::new().spawn(move || child.wait())?;
    match report? {
        Launch::Listening => Ok(true),
        Launch::AlreadyRunning => Ok(false),
        Launch::Failed(reason) => Err(io::Error::other(format!("it did not start: {reason}"))),
    }
}

/// The service reads the configuration itself, and refuses to run if that gives it another name.
fn arguments(identity: &Identity, config: &Config) -> io::Result<Vec<OsString>> {
    Ok(vec![
        "service".into(),
        "run".into(),
        identity.name().into(),
        "--files".into(),
        config.folder().into(),
        "--config".into(),
        path::absolute(config.file().unwrap_or(Path::new("/dev/null")))?.into(),
        "--sandbox".into(),
        config.confinement().built_in_name().unwrap_or_default().into(),
    ])
}
