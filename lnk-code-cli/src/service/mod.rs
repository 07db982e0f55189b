//! What answers a `Request`. A front end sees only the trait, and so does not know where the servers run.

pub(crate) mod background;
mod client;
mod from_core;
mod local;
mod reloading;
mod settings;

use std::sync::Arc;
use std::time::Duration;

use lnk_code_core::Cancel;

pub(crate) use self::background::Session;
pub(crate) use self::client::Client;
pub(crate) use self::local::LocalService;
pub(crate) use self::reloading::ReloadingClient;
pub(crate) use self::settings::Settings;
use crate::base::Failure;
use crate::protocol::{Progress, Request, Response};

/// One client's access to one workspace. Calls block, and may come from many threads at once.
pub(crate) trait Service: Sync {
    fn call(&self, request: &Request, options: &CallOptions) -> Result<Response, Failure>;
}

/// What the front end chooses for one call, as opposed to the tool's arguments.
#[derive(Clone, Default)]
pub(crate) struct CallOptions {
    pub(crate) cancel: Option<Cancel>,
    pub(crate) on_progress: Option<OnProgress>,
    /// How many items a page may have. `None` for the core's default.
    pub(crate) max_items: Option<usize>,
    /// `None` for that of the configuration.
    pub(crate) timeout: Option<Duration>,
}

/// Is called only while its call runs, possibly from several threads.
pub(crate) type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;
