//! A minimal LSP connection: one caller, no limits, no recovery.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use lnk_testkit::{Change, ChangeKind, Language, Place, Process, one_line};
use lsp_server::{Message, Notification, Request, RequestId, Response, ResponseError};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const LONGEST_SILENCE: Duration = Duration::from_secs(180);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct Connection {
    pub(super) process: Process,
    pub(super) root: PathBuf,
    pub(super) state: ServerState,
    language: Language,
    settings: Value,
    messages: Receiver<Message>,
    /// The version of each open document.
    open: HashMap<String, i32>,
    /// Numbers both requests and document versions.
    counter: i32,
}

/// What the server has said.
#[derive(Default)]
pub(super) struct ServerState {
    replies: HashMap<RequestId, Result<Value, ResponseError>>,
    /// The errors last pushed for each file.
    pub(super) pushed: HashMap<String, BTreeSet<Place>>,
    /// The document version of each file's last versioned push.
    pub(super) pushed_version: HashMap<String, i32>,
    /// Every other notification, until a check clears the list.
    pub(super) notifications: Vec<Notification>,
    /// rust-analyzer's latest `experimental/serverStatus`: whether it has finished loading.
    pub(super) quiescent: bool,
}

impl Connection {
    pub(super) fn spawn(command: &mut Command, root: &Path, language: Language, settings: Value) -> Result<Connection> {
        let (process, mut stdout) = Process::spawn(command)?;
        let (sender, messages) = crossbeam_channel::unbounded();
        thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut stdout)
                && sender.send(message).is_ok()
            {}
        });
        let (root, state, open) = (root.to_owned(), ServerState::default(), HashMap::new());
        Ok(Connection { process, root, state, language, settings, messages, open, counter: 0 })
    }

    pub(super) fn notify(&self, method: &str, params: Value) -> Result<()> {
        self.send(Notification { method: method.into(), params }.into())
    }

    pub(super) fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.begin(method, params)?;
        self.result(&id)
    }

    /// Sends a request without waiting, so that many can be in flight.
    pub(super) fn begin(&mut self, method: &str, params: Value) -> Result<RequestId> {
        self.counter += 1;
        let id = RequestId::from(self.counter);
        self.send(Request { id: id.clone(), method: method.into(), params }.into())?;
        Ok(id)
    }

    pub(super) fn result(&mut self, id: &RequestId) -> Result<Value> {
        self.reply(id)?.or_else(|error| bail!("{} refused: {}", self.process.name(), one_line(&error.message, 300)))
    }

    pub(super) fn reply(&mut self, id: &RequestId) -> Result<Result<Value, ResponseError>> {
        loop {
            if let Some(reply) = self.state.replies.remove(id) {
                return Ok(reply);
            }
            self.receive()?;
        }
    }

    pub(super) fn wait_until(&mut self, done: impl Fn(&ServerState) -> bool) -> Result<()> {
        while !done(&self.state) {
            self.receive()?;
        }
        Ok(())
    }

    pub(super) fn notify_changes(&self, changes: &[Change]) -> Result<()> {
        let event = |change: &Change| json!({"uri": self.uri(&change.path), "type": change.kind as u8});
        let events: Vec<_> = changes.iter().map(event).collect();
        if events.is_empty() {
            Ok(())
        } else {
            self.notify("workspace/didChangeWatchedFiles", json!({"changes": events}))
        }
    }

    /// Keeps the documents that are open the same as the disk.
    pub(super) fn refresh(&mut self, changes: &[Change]) -> Result<()> {
        for change in changes {
            if change.kind == ChangeKind::Deleted {
                self.close(&change.path)?;
            } else if self.open.contains_key(&change.path) {
                let (version, text) = self.next_version(&change.path)?;
                let document = json!({"uri": self.uri(&change.path), "version": version});
                self.notify(
                    "textDocument/didChange",
                    json!({"textDocument": document, "contentChanges": [{"text": text}]}),
                )?;
            }
        }
        Ok(())
    }

    /// Opens a file unless it is open, and returns its version.
    pub(super) fn open(&mut self, path: &str) -> Result<i32> {
        if let Some(&version) = self.open.get(path) {
            return Ok(version);
        }
        let (version, text) = self.next_version(path)?;
        let document =
            json!({"uri": self.uri(path), "languageId": self.language.name(), "version": version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}))?;
        Ok(version)
    }

    pub(super) fn close(&mut self, path: &str) -> Result<()> {
        if self.open.remove(path).is_none() {
            Ok(())
        } else {
            self.notify("textDocument/didClose", self.document(path))
        }
    }

    pub(super) fn document(&self, path: &str) -> Value {
        json!({"textDocument": {"uri": self.uri(path)}})
    }

    pub(super) fn folder(&self) -> Value {
        json!({"uri": uri(&self.root), "name": "project"})
    }

    pub(super) fn uri(&self, path: &str) -> String {
        uri(&self.root.join(path))
    }

    /// The path that a URI names, relative to the root if it is inside.
    pub(super) fn path(&self, uri: &Value) -> String {
        let path =
            percent_decode_str(uri.as_str().unwrap_or_default().trim_start_matches("file://")).decode_utf8_lossy();
        let path = Path::new(path.as_ref());
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    fn next_version(&mut self, path: &str) -> Result<(i32, String)> {
        self.counter += 1;
        self.open.insert(path.to_owned(), self.counter);
        Ok((self.counter, std::fs::read_to_string(self.root.join(path))?))
    }

    fn send(&self, message: Message) -> Result<()> {
        let mut frame = Vec::new();
        message.write(&mut frame)?;
        self.process.send(|stdin| std::io::Write::write_all(stdin, &frame))
    }

    fn receive(&mut self) -> Result<()> {
        match self.messages.recv_timeout(LONGEST_SILENCE) {
            Ok(Message::Response(response)) => {
                self.state.replies.insert(response.id, response.response_result);
            }
            Ok(Message::Request(request)) => {
                self.send(Response::new_ok(request.id.clone(), self.answer(&request)).into())?
            }
            Ok(Message::Notification(notification)) => self.record(notification),
            Err(RecvTimeoutError::Timeout) => bail!("{} said nothing for {LONGEST_SILENCE:?}", self.process.name()),
            Err(RecvTimeoutError::Disconnected) => return Err(self.process.ended()),
        }
        Ok(())
    }

    fn answer(&self, request: &Request) -> Value {
        if request.method != "workspace/configuration" {
            return Value::Null;
        }
        let section = |item: &Value| {
            let mut settings = &self.settings;
            for name in item["section"].as_str().unwrap_or_default().split_terminator('.') {
                settings = &settings[name];
            }
            settings.clone()
        };
        list(&request.params["items"]).map(section).collect()
    }

    fn record(&mut self, notification: Notification) {
        let params = &notification.params;
        if notification.method == "textDocument/publishDiagnostics" {
            let path = self.path(&params["uri"]);
            if let Some(version) = params["version"].as_i64().and_then(|version| i32::try_from(version).ok()) {
                self.state.pushed_version.insert(path.clone(), version);
            }
            self.state.pushed.insert(path.clone(), errors(&path, &params["diagnostics"]).collect());
            return;
        }
        if notification.method == "experimental/serverStatus" {
            self.state.quiescent = params["quiescent"] == true;
        }
        self.state.notifications.push(notification);
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}

pub(super) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The line, counted from 1, on which an LSP range starts.
pub(super) fn first_line(range: &Value) -> Option<u32> {
    u32::try_from(range["start"]["line"].as_u64()?).ok()?.checked_add(1)
}

/// The errors among a list of LSP diagnostics.
pub(super) fn errors(path: &str, diagnostics: &Value) -> impl Iterator<Item = Place> {
    let errors = list(diagnostics).filter(|diagnostic| diagnostic["severity"].as_u64().unwrap_or(1) == 1);
    errors.filter_map(move |error| Some(Place::new(path, first_line(&error["range"])?)))
}
