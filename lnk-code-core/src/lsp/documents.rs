//! The documents that are open in a server. They always hold what the snapshot holds, and their number is bounded.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde_json::json;

use super::proto::document;
use super::{Client, Connection, method, uri};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::line_index::LineBreaks;
use crate::base::sync::lock;
use crate::vfs::{Input, Source};

/// One counter for all documents and servers, so that a version rises across edits, reopening and restarts.
static NEXT_VERSION: AtomicI64 = AtomicI64::new(1);

#[derive(Default)]
pub(super) struct Documents {
    open: HashMap<PathBuf, Document>,
    holds: HashMap<PathBuf, usize>,
    uses: u64,
}

struct Document {
    fingerprint: u64,
    last_use: u64,
    sent: Sent,
}

/// The last text that a server was given for a document.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sent {
    pub(crate) version: i64,
    /// The state's tick when it was sent.
    pub(crate) tick: u64,
}

/// Keeps a document open until it is dropped.
pub(crate) struct OpenDocument<'a> {
    client: &'a Client,
    pub(crate) path: PathBuf,
    pub(crate) sent: Sent,
}

impl Drop for OpenDocument<'_> {
    fn drop(&mut self) {
        let mut documents = lock(&self.client.documents);
        match documents.holds.get_mut(&self.path) {
            Some(holds @ 2..) => *holds -= 1,
            _ => drop(documents.holds.remove(&self.path)),
        }
    }
}

impl Documents {
    pub(super) fn contains(&self, path: &Path) -> bool {
        self.open.contains_key(path)
    }

    fn least_recently_used(&self) -> Option<PathBuf> {
        let unheld = self.open.iter().filter(|(path, _)| !self.holds.contains_key(*path));
        unheld.min_by_key(|(_, document)| document.last_use).map(|(path, _)| path.clone())
    }
}

impl<'a> Connection<'a> {
    /// Opens a file unless it is open.
    pub(crate) fn open(&self, path: &Path) -> Result<OpenDocument<'a>> {
        self.hold(&mut lock(&self.client.documents), path)
    }

    /// Opens a file for as long as the server runs.
    pub(crate) fn keep_open(&self, path: &Path) -> Result<()> {
        let _open = self.open(path)?;
        *lock(&self.client.documents).holds.entry(path.to_owned()).or_default() += 1;
        Ok(())
    }

    /// Opens a file afresh, so that the server keeps nothing of what it knew.
    pub(crate) fn reopen(&self, path: &Path) -> Result<OpenDocument<'a>> {
        let mut documents = lock(&self.client.documents);
        let source = self.read_document(path)?;
        self.send_close(&mut documents, path);
        self.send_open(&mut documents, path, source.text(), source.fingerprint);
        self.hold(&mut documents, path)
    }

    /// Brings an open document up to date with the disk, or closes it if its file can no longer be read.
    pub(crate) fn refresh(&self, path: &Path) {
        let mut documents = lock(&self.client.documents);
        if let Some(source) = self.send_if_changed(&mut documents, path) {
            self.save(path, source.text());
        }
    }

    /// Like [`refresh`](Self::refresh), without saying that it was saved.
    pub(crate) fn refresh_unsaved(&self, path: &Path) {
        self.send_if_changed(&mut lock(&self.client.documents), path);
    }

    /// Says that a document is as it is on disk, which is when many servers run their slower checks.
    pub(crate) fn save(&self, path: &Path, text: &str) {
        // A server that lists what it wants to hear of, and leaves saves out, is not to be sent any.
        if self.client.offers("/textDocumentSync/openClose") && !self.client.offers("/textDocumentSync/save") {
            return;
        }
        let mut params = json!({"textDocument": document(path)});
        if self.client.offers("/textDocumentSync/save/includeText") {
            params["text"] = text.into();
        }
        self.notify(method::SAVE, params);
    }

    /// Closes a document unless it is held.
    pub(crate) fn close(&self, path: &Path) {
        let mut documents = lock(&self.client.documents);
        if !documents.holds.contains_key(path) {
            self.send_close(&mut documents, path);
        }
    }

    /// Closes every document that is not held.
    pub(crate) fn close_all(&self) {
        let open: Vec<PathBuf> = lock(&self.client.documents).open.keys().cloned().collect();
        for path in open {
            self.close(&path);
        }
    }

    /// Empties and closes a deleted file, for a server that would otherwise learn of it only in the background.
    pub(crate) fn erase(&self, path: &Path) {
        let mut documents = lock(&self.client.documents);
        if documents.contains(path) {
            self.send_change(&mut documents, path, "", 0);
        } else {
            self.send_open(&mut documents, path, "", 0);
        }
        self.send_close(&mut documents, path);
    }

    fn hold(&self, documents: &mut Documents, path: &Path) -> Result<OpenDocument<'a>> {
        documents.uses += 1;
        let sent = match documents.open.get_mut(path) {
            Some(document) => {
                document.last_use = documents.uses;
                document.sent
            }
            None => {
                let source = self.read_document(path)?;
                self.send_open(documents, path, source.text(), source.fingerprint)
            }
        };
        *documents.holds.entry(path.to_owned()).or_default() += 1;
        Ok(OpenDocument { client: self.client, path: path.to_owned(), sent })
    }

    /// A server goes by the text that it was sent, so it must hear of every change to this file from now on.
    fn read_document(&self, path: &Path) -> Result<Arc<Source>> {
        self.client.options.read_set.add(path, Input::Source, self.files);
        self.files.read_latest(path)
    }

    fn send_if_changed(&self, documents: &mut Documents, path: &Path) -> Option<Arc<Source>> {
        let known = documents.open.get(path)?;
        match self.read_document(path) {
            Ok(source) if source.fingerprint == known.fingerprint => {}
            Ok(source) => {
                self.send_change(documents, path, source.text(), source.fingerprint);
                return Some(source);
            }
            Err(_) => self.send_close(documents, path),
        }
        None
    }

    fn send_open(&self, documents: &mut Documents, path: &Path, text: &str, fingerprint: u64) -> Sent {
        while documents.open.len() >= limits::OPEN_DOCUMENTS
            && let Some(oldest) = documents.least_recently_used()
        {
            self.send_close(documents, &oldest);
        }
        let sent = self.record(documents, path, fingerprint);
        let (uri, language) = (uri::from_path(path), (self.client.options.language_id)(path));
        let text = self.with_plain_line_ends(text);
        let item = json!({"uri": uri, "languageId": language, "version": sent.version, "text": text});
        self.notify(method::OPEN, json!({"textDocument": item}));
        sent
    }

    fn send_change(&self, documents: &mut Documents, path: &Path, text: &str, fingerprint: u64) {
        let item = json!({"uri": uri::from_path(path), "version": self.record(documents, path, fingerprint).version});
        self.notify(
            method::CHANGE,
            json!({"textDocument": item, "contentChanges": [{"text": self.with_plain_line_ends(text)}]}),
        );
    }

    /// A lone CR ends a line, but a server may overlook that in the positions that it is sent. LF moves nothing.
    fn with_plain_line_ends<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let has_lone_cr = || text.match_indices('\r').any(|(at, _)| !text[at..].starts_with("\r\n"));
        if self.client.options.encoding.line_breaks != LineBreaks::Protocol || !has_lone_cr() {
            return text.into();
        }
        text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
    }

    fn send_close(&self, documents: &mut Documents, path: &Path) {
        if documents.open.remove(path).is_some() {
            self.client.state().note_closed(path);
            self.notify(method::CLOSE, json!({"textDocument": document(path)}));
        }
    }

    fn record(&self, documents: &mut Documents, path: &Path, fingerprint: u64) -> Sent {
        let mut state = self.client.state();
        let sent = Sent { version: NEXT_VERSION.fetch_add(1, Ordering::Relaxed), tick: state.tick };
        state.note_sent(path, sent.version);
        documents.open.insert(path.to_owned(), Document { fingerprint, last_use: documents.uses, sent });
        sent
    }
}
