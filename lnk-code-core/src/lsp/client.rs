//! One running server: its process, the threads on its pipes, its state and its open documents.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::documents::Documents;
use super::transport::Transport;
use super::{Encoding, Exit, ServerInfo, State};
use crate::api::ServerSpec;
use crate::base::deadline::Interrupt;
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::sandbox::{Process, Usage};
use crate::vfs::ReadSet;

pub(crate) struct Client {
    /// The program, as messages name it.
    pub(crate) name: String,
    pub(crate) spec: ServerSpec,
    /// The project's root.
    pub(crate) root: Arc<Path>,
    pub(super) options: ClientOptions,
    pub(super) transport: Arc<Transport>,
    pub(super) documents: Mutex<Documents>,
    pub(super) info: OnceLock<ServerInfo>,
    process: Process,
}

pub(crate) struct ClientOptions {
    /// What the server is told when it asks for its configuration.
    pub(crate) settings: Value,
    pub(crate) encoding: Encoding,
    /// Each document that is opened is added to this.
    pub(crate) read_set: Arc<ReadSet>,
    pub(crate) language_id: Box<dyn Fn(&Path) -> String + Send + Sync>,
}

impl Client {
    pub(crate) fn attach(
        mut process: Process,
        spec: ServerSpec,
        root: Arc<Path>,
        mut options: ClientOptions,
    ) -> Result<Client> {
        let name = inline(spec.program_name());
        let transport = Transport::connect(&mut process, &name, State::new(root.clone(), options.settings.take()))?;
        Ok(Client { name, spec, root, options, transport, documents: Mutex::default(), info: OnceLock::new(), process })
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.transport.state()
    }

    /// `None` until it has answered `initialize`.
    pub(crate) fn info(&self) -> Option<&ServerInfo> {
        self.info.get()
    }

    /// Whether it announced the capability at this JSON pointer.
    pub(crate) fn offers(&self, pointer: &str) -> bool {
        self.info().is_some_and(|info| info.offers(pointer))
    }

    pub(crate) fn read_set(&self) -> &ReadSet {
        &self.options.read_set
    }

    pub(crate) fn is_open(&self, path: &Path) -> bool {
        lock(&self.documents).contains(path)
    }

    /// How it counts in this file just now.
    pub(crate) fn encoding(&self, file: &Path) -> Encoding {
        let on_disk = self.options.encoding;
        Encoding { counts_bom: on_disk.counts_bom && !self.is_open(file), ..on_disk }
    }

    /// Whether it has not yet read all that we sent.
    pub(crate) fn has_unread_input(&self) -> bool {
        self.transport.has_unread_input()
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        self.process.usage()
    }

    /// Since when it has said nothing although it owes an answer. A server that reports work in progress owes none.
    pub(crate) fn silent_since(&self) -> Option<Instant> {
        let state = self.state();
        let owes_answer = state.owes_reply() || self.has_unread_input();
        (owes_answer && !state.is_working() && state.exit.is_none()).then(|| state.silent_since())
    }

    /// Kills the whole process tree, and wakes all who wait on it.
    pub(crate) fn stop(&self, exit: Exit) {
        self.transport.end(exit);
        self.process.kill();
    }

    /// What a call that waited on this server is told, once it has ended.
    pub(crate) fn exit_reason(&self) -> Interrupt {
        let Some((fault, stderr)) = self.fault() else { return Interrupt::Stale };
        let reason = format!("{} {fault}: ask again to start it anew", self.name);
        Interrupt::Crashed(Gap::new(GapKind::Retry, reason).quoting(stderr))
    }

    /// If it has ended by its own fault: what it did, as a phrase, and the end of its stderr.
    pub(crate) fn fault(&self) -> Option<(String, String)> {
        let exit = self.state().exit.clone()?;
        let fault = match exit {
            Exit::ShutDown => return None,
            Exit::Killed(fault) => fault,
            Exit::Died => match self.process.exit_status() {
                Some(status) => format!("crashed ({status})"),
                None => "crashed".to_owned(),
            },
        };
        self.process.kill();
        Some((fault, self.transport.last_stderr()))
    }

    /// The first line that it logged.
    pub(crate) fn first_notice(&self) -> String {
        self.state().notices.front().map(|notice| notice.text.clone()).unwrap_or_default()
    }

    pub(crate) fn stderr(&self) -> String {
        self.transport.stderr()
    }

    /// For progress reports and deadlines.
    pub(crate) fn activity(&self) -> String {
        match (self.info(), self.state().current_work()) {
            (None, _) => format!("{} was still loading", self.name),
            // A longer title is a whole command line, which says nothing to the reader.
            (Some(_), Some(work)) if (1..limits::WORK_TITLE_BYTES).contains(&work.len()) => {
                format!("{} was still working ({})", self.name, inline(work))
            }
            (Some(_), _) => format!("{} was still working", self.name),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.stop(Exit::ShutDown);
    }
}
