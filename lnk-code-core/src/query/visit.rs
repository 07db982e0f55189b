//! A stay at one project's server, from its being ready to its vouching for what it said.

use std::cell::RefCell;
use std::path::Path;

use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::view::View;
use crate::call::{Outcome, Stop};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Project;
use crate::lsp::types::{document, merge};
use crate::pool::Session;
use crate::server::{Hold, Link};

pub(super) struct Visit<'a> {
    pub(super) inquiry: &'a Inquiry<'a>,
    pub(super) project: &'a Project,
    pub(super) session: &'a Session,
    pub(super) link: Link<'a>,
    pub(super) holds: RefCell<Vec<Hold<'a>>>,
}

impl Inquiry<'_> {
    /// Opens `file`, since some servers load no project until a file is open, and waits until answers are whole.
    pub(super) fn visit<T>(
        &self,
        project: &Project,
        file: &Path,
        stay: impl FnOnce(&Visit<'_>) -> Outcome<T>,
    ) -> Outcome<T> {
        let lease = self.workspace.pool.lease(self.folder, &self.workspace.tree, project, self.call)?;
        let session = lease.slot.session(self.call)?;
        let link = Link { server: &session.server, call: self.call };
        let holds = RefCell::new(vec![link.open(file)?]);
        session.dialect.ready(link)?.into_iter().for_each(|gap| self.gap(gap));
        self.is_assumed.set(self.is_assumed.get() || session.known.is_quiet_rule());
        let since = link.look(|state| state.tick)?;
        let outcome = stay(&Visit { inquiry: self, project, session: &session, link, holds });
        if !matches!(outcome, Err(Stop::Deadline(_) | Stop::Crashed(_))) {
            session.dialect.vouch(link, since)?;
            lease.slot.note_answer();
        }
        outcome
    }
}

impl Visit<'_> {
    /// Positions depend on whether the file is open, so a view serves only for the request at hand.
    pub(super) fn view(&self, file: &Path) -> Result<View> {
        let known = self.session.known;
        Ok(View::new(self.inquiry.source(file)?, known.breaks, known.counts_bom && !self.link.server.is_open(file)))
    }

    pub(super) fn offers(&self, provider: &str) -> bool {
        self.link.server.offers(&format!("/{provider}"))
    }

    /// A server that lacks a feature must not seem to have found nothing.
    pub(super) fn require(&self, provider: &str, feature: &str) -> Result<()> {
        if self.offers(provider) && (provider != "codeActionProvider" || self.session.known.has_fixes) {
            return Ok(());
        }
        let way_out = match provider {
            "implementationProvider" | "callHierarchyProvider" | "renameProvider" => "use references",
            "codeActionProvider" => "make the edit yourself",
            "hoverProvider" => "use definition, with context",
            _ => "search the text",
        };
        Err(Error::new(
            ErrorKind::Unsupported,
            format!("{} does not offer {feature}: {way_out}", self.link.server.name),
        ))
    }

    /// Runs `work` with the file open if this server answers only about open files, and leaves it as it was.
    pub(super) fn with_document<T>(&self, file: &Path, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let was_open = self.link.server.is_open(file);
        let open = (was_open || self.session.known.needs_open).then(|| self.link.open(file)).transpose()?;
        let outcome = work();
        if open.is_some_and(|_| !was_open) {
            self.link.release(file);
        }
        outcome
    }

    /// Sends a request about the position at `offset`, with `more` merged into its parameters.
    pub(super) fn ask_at(&self, method: &'static str, file: &Path, offset: usize, more: Value) -> Outcome<Value> {
        self.with_document(file, || {
            let mut params = json!({"textDocument": document(file), "position": self.view(file)?.position(offset)});
            merge(&mut params, &more);
            self.link.request(method, params)
        })
    }
}
