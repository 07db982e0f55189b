//! The client of a process that lives long. It follows the user's configuration file, so that a gap's fix, such as
//! `allow PATH`, counts at an agent's next call.

use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use lnk_code_core::Config;

use super::{CallOptions, Client, Service, Session, Settings};
use crate::base::{Failure, lock};
use crate::protocol::{Request, Response};

pub(crate) struct ReloadingClient {
    settings: Settings,
    default_timeout: Duration,
    began: SystemTime,
    current: Mutex<Loaded>,
}

struct Loaded {
    /// Taken before the client read the file.
    stamp: Option<Stamp>,
    client: Arc<Client>,
}

/// A file's inode, its size, and when it was last written.
type Stamp = (u64, u64, SystemTime);

impl ReloadingClient {
    /// It has a session of its own, unless the settings name one.
    pub(crate) fn new(settings: Settings, default_timeout: Duration) -> Result<ReloadingClient, Failure> {
        let current = Mutex::new(load(&settings, default_timeout, None)?);
        Ok(ReloadingClient { settings, default_timeout, began: SystemTime::now(), current })
    }

    /// A call that is running keeps the client that it has.
    pub(crate) fn client(&self) -> Result<Arc<Client>, Failure> {
        let mut current = lock(&self.current);
        if stamp(&self.settings).is_some_and(|now| current.stamp != Some(now)) {
            *current = load(&self.settings, self.default_timeout, Some(self.began))?;
            current.client.begin();
        }
        Ok(current.client.clone())
    }
}

impl Service for ReloadingClient {
    fn call(&self, request: &Request, options: &CallOptions) -> Result<Response, Failure> {
        self.client()?.call(request, options)
    }
}

fn load(settings: &Settings, default_timeout: Duration, began: Option<SystemTime>) -> Result<Loaded, Failure> {
    let stamp = stamp(settings);
    let mut client = Client::new(settings.clone(), default_timeout)?;
    if settings.session.is_none() {
        client = client.in_session(Session::private(began));
    }
    Ok(Loaded { stamp, client: Arc::new(client) })
}

/// `None` if the file is gone, as a temporary one may be, or is a pipe, which can be read only once.
fn stamp(settings: &Settings) -> Option<Stamp> {
    let file = settings.config_file.clone().or_else(Config::usual_file)?;
    let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.ino(), metadata.len(), metadata.modified().ok()?))
}
