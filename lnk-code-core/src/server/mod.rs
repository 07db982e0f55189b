//! One running server: its process, the threads on its pipes, its state and its open documents.
//!
//! Nothing here knows any server by name.

mod documents;
mod handshake;
mod link;
mod pipes;
mod requests;
mod state;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde_json::Value;

use self::documents::Documents;
pub(crate) use self::documents::Hold;
pub(crate) use self::handshake::{Handshake, Identity, workspace_folder};
pub(crate) use self::link::{Link, Pending, Wait};
use self::pipes::Pipes;
pub(crate) use self::state::{Ending, Health, State, Status};
use crate::answer::Gap;
use crate::call::{Call, Stop};
use crate::error::Result;
use crate::files::{Folder, Strays};
use crate::limits;
use crate::lsp::types::string;
use crate::sandbox::Process;
use crate::spec::ServerSpec;
use crate::sync::lock;
use crate::text::inline;

pub(crate) struct Server {
    /// The program, as messages name it.
    pub(crate) name: String,
    pub(crate) spec: ServerSpec,
    pub(crate) root: Arc<Path>,
    pub(crate) folder: Folder,
    strays: Strays,
    process: Process,
    pipes: Arc<Pipes>,
    documents: Mutex<Documents>,
    identity: OnceLock<Identity>,
}

impl Server {
    /// `settings` are what the server is told when it asks for its configuration.
    pub(crate) fn attach(
        mut process: Process,
        spec: ServerSpec,
        root: Arc<Path>,
        folder: Folder,
        strays: Strays,
        settings: Value,
    ) -> Result<Server> {
        let name = inline(spec.program_name());
        let pipes = Pipes::connect(&mut process, &name, State::new(root.clone(), settings))?;
        let (documents, identity) = Default::default();
        Ok(Server { name, spec, root, folder, strays, process, pipes, documents, identity })
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.pipes.state()
    }

    /// `None` until it has answered `initialize`.
    pub(crate) fn identity(&self) -> Option<&Identity> {
        self.identity.get()
    }

    /// The version that it gave in its `initialize` reply, or else in its first words.
    pub(crate) fn version(&self) -> Option<String> {
        let is_version = |word: &&str| {
            word.trim_start_matches('v').split('.').take(2).filter(|part| part.parse::<u32>().is_ok()).count() == 2
        };
        let first_words = self.state().notices.front().map(|notice| notice.text.clone()).unwrap_or_default();
        let version = self.identity()?.version();
        // Some give a JSON object that describes their build.
        let build = serde_json::from_str::<Value>(version).unwrap_or_default();
        let said = [string(&build["Version"]), version, &first_words];
        said.iter().find_map(|text| text.split_whitespace().find(is_version)).map(str::to_owned)
    }

    /// Whether it advertised the capability at this JSON pointer.
    pub(crate) fn offers(&self, pointer: &str) -> bool {
        self.identity().is_some_and(|identity| identity.offers(pointer))
    }

    pub(crate) fn is_open(&self, path: &Path) -> bool {
        lock(&self.documents).contains(path)
    }

    /// Whether something that its launch captured has changed since.
    pub(crate) fn is_stale(&self) -> bool {
        self.process.is_stale()
    }

    /// Whether it has not yet read all that we sent.
    pub(crate) fn has_unread_input(&self) -> bool {
        self.pipes.has_unread_input()
    }

    /// Whether some process of it is known to be running, or waiting for the disk.
    pub(crate) fn is_computing(&self) -> bool {
        self.process.is_busy() == Some(true)
    }

    /// Tells a hung server from a slow one when a call runs out of time, and stops it if it is hung: it owes us
    /// something, reports no work, was silent for half the call, and is not even computing. One that seems to be at
    /// work is given far longer.
    pub(crate) fn diagnose(&self, stop: Stop, call: &Call) -> Stop {
        if !matches!(stop, Stop::Deadline(_)) {
            return stop;
        }
        let state = self.state();
        let (silent_since, is_working) = (state.silent_since(), state.is_working());
        let owes = state.awaits_reply() || self.has_unread_input();
        drop(state);
        let is_hung = if silent_since.elapsed() > limits::ORPHANED_WORK {
            owes || is_working
        } else {
            owes && !is_working && silent_since <= call.midpoint() && self.process.is_busy() == Some(false)
        };
        if is_hung && self.identity().is_some() {
            self.end(Ending::Faulty("did not answer within the deadline and was stopped".to_owned()));
            return self.last_words();
        }
        stop
    }

    /// Kills the whole process tree, and wakes all who wait on it.
    pub(crate) fn end(&self, ending: Ending) {
        self.pipes.end(ending);
        self.process.kill();
    }

    /// What a call that waited on this server is told, once it has ended.
    pub(crate) fn last_words(&self) -> Stop {
        match self.fault() {
            Some((what, stderr)) => {
                Stop::Crashed(Gap::new(format!("{} {what}: ask again to start it anew", self.name)).quoting(stderr))
            }
            None => Stop::Overtaken,
        }
    }

    /// If it has ended by its own fault: what it did, as a phrase, and the end of its stderr.
    pub(crate) fn fault(&self) -> Option<(String, String)> {
        let ending = self.state().ending.clone()?;
        let what = match ending {
            Ending::Retired => return None,
            Ending::Faulty(fault) => fault,
            Ending::Exited => {
                self.process.exit_status().map_or_else(|| "crashed".to_owned(), |status| format!("crashed ({status})"))
            }
        };
        self.process.kill();
        Some((what, self.pipes.last_stderr()))
    }

    pub(crate) fn stderr(&self) -> String {
        self.pipes.stderr()
    }

    /// For progress reports and deadlines.
    pub(crate) fn doing(&self) -> String {
        match (self.identity(), self.state().current_work()) {
            (None, _) => format!("{} was still loading", self.name),
            // A longer title is a whole command line, which says nothing to the reader.
            (Some(_), Some(work)) if (1..limits::WORK_TITLE_BYTES).contains(&work.len()) => {
                format!("{} was still working ({})", self.name, inline(work))
            }
            (Some(_), _) => format!("{} was still working", self.name),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end(Ending::Retired);
    }
}
