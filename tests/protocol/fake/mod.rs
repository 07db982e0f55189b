//! A scripted language server. Its command is `--fake-lsp STAGE SCRIPT`.
//!
//! The stage is a folder that it shares with its test. It keeps a journal there of all that it reads, and waits there
//! for *gates*: files that the test makes when it wants the fake to go on. The [`Script`] says how it behaves from the
//! start, and a line of an open document can give it an order:
//!
//! | line | what it does |
//! |---|---|
//! | `CRASH` | says so on stderr, and exits with 3 |
//! | `HANG` | never reads or writes again |
//! | `MUTE` | publishes nothing for this text |
//! | `WORK gate` | reports work and answers empty until the gate opens, then publishes |
//! | `BEHIND gate` | publishes for this version only when the next has come, and for that one when the gate opens |
//! | `COMPUTE gate` | keeps a core busy, and publishes only when the gate opens |
//! | `SEND file` | copies that file of the stage to stdout, in place of a publish |
//! | `ALSO file` | the same, before its publish |
//! | `SAY file` | copies that file of the stage to stderr |

mod language;
mod tsserver;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use lsp_server::{Message, RequestId};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::language::Files;
pub(crate) use self::language::{range, uri};
use self::tsserver::Tsserver;

pub(crate) const FLAG: &str = "--fake-lsp";

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Script {
    /// Says this on stderr and exits with 1, before it reads anything.
    fails_with: Option<String>,
    /// Answers `initialize` when this gate opens.
    starts_at: Option<String>,
    /// Reports work, and answers everything with nothing, until this gate opens.
    indexes_until: Option<String>,
    /// Requests that it sends after `initialized`. It does nothing else until each is answered.
    asks: Vec<(String, Value)>,
    /// Capabilities beyond the usual ones, or in their place.
    offers: BTreeMap<String, Value>,
    /// Results by method, in place of the right ones.
    replies: BTreeMap<String, Value>,
    /// Errors by method, less their message.
    refuses: BTreeMap<String, Value>,
    /// Methods that it never answers.
    ignores: Vec<String>,
    /// It adds a line to each open document's file before it answers a request, as a restless formatter might.
    is_restless: bool,
    /// It publishes nothing.
    is_pull_only: bool,
    /// It publishes on a document only when that is opened or changed.
    ignores_dependents: bool,
    /// It publishes no empty list for a document that is closed.
    never_clears: bool,
    /// It writes a log line to stdout before each message.
    is_noisy: bool,
    /// It and a child in a session of its own ignore signals and the end of their input.
    is_stubborn: bool,
    /// It poses as typescript-language-server, with a child that can die.
    has_tsserver: bool,
    /// It is the child that one of the last two starts.
    is_child: bool,
}

enum Event {
    Message(Message),
    Opened(String),
}

struct Fake {
    stage: PathBuf,
    script: Script,
    events: Sender<Event>,
    files: Files,
    versions: HashMap<PathBuf, i64>,
    /// The gates that it waits for, each with whether it reports that as work.
    awaited: HashMap<String, bool>,
    /// A publish that it holds back, and the gate for the next one.
    behind: Option<(Value, String)>,
    tsserver: Option<Tsserver>,
}

pub(crate) fn run(stage: &Path, script: &str) {
    let script: Script = serde_json::from_str(script).unwrap();
    if let Some(words) = &script.fails_with {
        die(words, 1);
    }
    if script.is_stubborn || script.is_child {
        (Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP | Signal::SIGPIPE).thread_block().unwrap();
    }
    if script.is_child {
        nix::unistd::setsid().unwrap();
        fs::write(stage.join("child"), process::id().to_string()).unwrap();
        hang();
    }
    let child = (script.is_stubborn || script.has_tsserver).then(|| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.arg(FLAG).arg(stage).arg(r#"{"is_child": true}"#).stdin(Stdio::null()).stdout(Stdio::null());
        let child = child.spawn().unwrap();
        wait_for(&stage.join("child"));
        child
    });
    let mut journal = start_journal(stage);
    let (events, inbox) = mpsc::channel();
    let (more, may_read) = mpsc::channel();
    let (sender, is_stubborn) = (events.clone(), script.is_stubborn);
    // It reads one message at a time, so that a hang leaves the rest unread.
    thread::spawn(move || {
        while let Ok(Some(message)) = Message::read(&mut io::stdin().lock()) {
            journal.write_all(format!("{}\n", json!(message)).as_bytes()).unwrap();
            sender.send(Event::Message(message)).unwrap();
            may_read.recv().unwrap()
        }
        if !is_stubborn {
            process::exit(0);
        }
    });
    let tsserver = child.filter(|_| script.has_tsserver).map(Tsserver);
    let (files, versions, awaited, behind) = Default::default();
    let mut fake = Fake { stage: stage.to_owned(), script, events, files, versions, awaited, behind, tsserver };
    let (mut unanswered, mut put_off) = (0, Vec::new());
    for event in inbox {
        let message = match event {
            Event::Opened(gate) => {
                fake.go_on(&gate);
                continue;
            }
            Event::Message(message) => message,
        };
        match &message {
            Message::Response(_) => unanswered -= 1,
            Message::Notification(note) if note.method == "initialized" => unanswered = fake.ask(),
            _ => put_off.push(message),
        }
        if unanswered <= 0 {
            put_off.drain(..).for_each(|message| fake.take(message));
        }
        more.send(()).unwrap();
    }
}

/// Journals are numbered in the order of the starts. The first line says how this one was started.
fn start_journal(stage: &Path) -> File {
    let mut journal = (0..).find_map(|number| File::create_new(stage.join(format!("journal-{number}"))).ok()).unwrap();
    let variables: BTreeMap<_, _> =
        std::env::vars().filter(|(name, _)| name == "PATH" || name.starts_with("FAKE")).collect();
    let start = json!({"pid": process::id(), "cwd": std::env::current_dir().unwrap(), "variables": variables});
    journal.write_all(format!("{start}\n").as_bytes()).unwrap();
    journal
}

impl Fake {
    /// Returns how many answers it waits for.
    fn ask(&self) -> i64 {
        // Ids may be strings.
        let requests = self.script.asks.iter().enumerate();
        requests
            .map(|(index, (method, params))| {
                self.send([json!({"id": format!("ask-{index}"), "method": method, "params": params})])
            })
            .count() as i64
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Request(request) => self.answer(request.id, &request.method, &request.params),
            Message::Notification(note) => self.heed(&note.method, &note.params),
            Message::Response(_) => {}
        }
    }

    fn answer(&mut self, id: RequestId, method: &str, params: &Value) {
        if self.script.ignores.iter().any(|ignored| ignored == method) {
            return;
        }
        for (path, text) in self.files.open.iter().filter(|_| self.script.is_restless) {
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let result = match method {
            _ if self.script.refuses.contains_key(method) => None,
            _ if self.script.replies.contains_key(method) => Some(self.script.replies[method].clone()),
            "initialize" => Some(self.initialize(params)),
            "workspace/executeCommand" => self.tsserver.as_mut().map(|child| child.answer(&self.files, params)),
            "textDocument/diagnostic" if !self.script.offers.contains_key("diagnosticProvider") => None,
            "textDocument/diagnostic" if !self.awaited.is_empty() => Some(json!({"kind": "full", "items": []})),
            _ if !self.awaited.is_empty() || self.tsserver.as_mut().is_some_and(Tsserver::is_dead) => Some(json!([])),
            _ => self.files.answer(method, params),
        };
        let mut error = self.script.refuses.get(method).cloned().unwrap_or_else(|| json!({"code": -32601}));
        error["message"] = "the fake will not".into();
        self.send([match result {
            Some(result) => json!({"id": id, "result": result}),
            None => json!({"id": id, "error": error}),
        }]);
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.script.starts_at.iter().for_each(|gate| wait_for(&self.stage.join(gate)));
        self.files = Files::under(&language::path(&params["rootUri"]));
        if let Some(gate) = self.script.indexes_until.clone() {
            self.wait_in_background(&gate, true);
        }
        let mut capabilities = json!({"textDocumentSync": {"openClose": true, "change": 1, "save": {}}});
        for feature in ["definition", "references", "documentSymbol", "workspaceSymbol", "hover", "rename"] {
            capabilities[format!("{feature}Provider")] = true.into();
        }
        if self.tsserver.is_some() {
            capabilities["executeCommandProvider"] = json!({"commands": [tsserver::COMMAND]});
        }
        self.script.offers.iter().for_each(|(name, offer)| capabilities[name] = offer.clone());
        json!({"capabilities": capabilities, "serverInfo": {"name": "fake", "version": "1.0"}})
    }

    fn heed(&mut self, method: &str, params: &Value) {
        let document = &params["textDocument"];
        match method {
            "textDocument/didOpen" | "textDocument/didChange" => {
                let (path, version) = (language::path(&document["uri"]), document["version"].as_i64().unwrap());
                if self.files.open.contains_key(&path) != method.ends_with("didChange") {
                    die("fake: a document was opened twice, or changed while closed", 4);
                }
                if self.versions.insert(path.clone(), version) >= Some(version) {
                    die("fake: a version did not rise", 4);
                }
                let text = document.get("text").unwrap_or(&params["contentChanges"][0]["text"]).as_str().unwrap();
                self.files.open.insert(path.clone(), text.to_owned());
                if let Some((publish, gate)) = self.behind.take() {
                    self.send([publish]);
                    self.wait_in_background(&gate, false);
                }
                text.lines().for_each(|line| self.obey(&path, line));
                self.publish(Some(&path));
            }
            "textDocument/didClose" => {
                if self.files.open.remove(&language::path(&document["uri"])).is_none() {
                    die("fake: a document was closed twice", 4);
                }
                if !self.script.never_clears {
                    self.clear(&language::path(&document["uri"]));
                }
            }
            "workspace/didChangeWatchedFiles" => {
                let changes = params["changes"].as_array().unwrap();
                changes.iter().for_each(|change| self.files.load(&language::path(&change["uri"])));
                self.publish(None);
            }
            _ => {}
        }
    }

    fn obey(&mut self, path: &Path, line: &str) {
        let (order, word) = line.split_once(' ').unwrap_or((line, ""));
        let file = || File::open(self.stage.join(word)).unwrap();
        match order {
            "CRASH" => die("fake: crashed on purpose", 3),
            "HANG" => hang(),
            "SEND" | "ALSO" => drop(io::copy(&mut file(), &mut io::stdout()).and_then(|_| io::stdout().flush())),
            "SAY" => drop(io::copy(&mut file(), &mut io::stderr())),
            "BEHIND" => self.behind = Some((self.report(path), word.to_owned())),
            "WORK" => {
                self.wait_in_background(word, true);
                self.clear(path);
            }
            "COMPUTE" => {
                // The thread that is busy also reports the end, so the fake is never idle with its answer owed.
                self.awaited.insert(word.to_owned(), false);
                let (events, file, gate) = (self.events.clone(), self.stage.join(word), word.to_owned());
                thread::spawn(move || {
                    while !file.exists() {}
                    events.send(Event::Opened(gate)).unwrap();
                });
            }
            _ => {}
        }
    }

    fn wait_in_background(&mut self, gate: &str, is_work: bool) {
        self.awaited.insert(gate.to_owned(), is_work);
        if is_work {
            self.send([notification(
                "$/progress",
                json!({"token": gate, "value": {"kind": "begin", "title": "Indexing"}}),
            )]);
        }
        let (events, file, gate) = (self.events.clone(), self.stage.join(gate), gate.to_owned());
        thread::spawn(move || {
            wait_for(&file);
            events.send(Event::Opened(gate)).unwrap();
        });
    }

    fn go_on(&mut self, gate: &str) {
        let is_work = self.awaited.remove(gate);
        self.publish(None);
        if is_work == Some(true) {
            self.send([notification("$/progress", json!({"token": gate, "value": {"kind": "end"}}))]);
        }
    }

    /// Publishes for one open document and those that use others, or for all.
    fn publish(&self, changed: Option<&Path>) {
        if self.script.is_pull_only || !self.awaited.is_empty() {
            return;
        }
        let is_due = |(path, text): &(&PathBuf, &String)| {
            !text.lines().any(|line| ["MUTE", "SEND ", "BEHIND "].iter().any(|order| line.starts_with(order)))
                && (changed == Some(path)
                    || (!self.script.ignores_dependents && (changed.is_none() || text.contains("use "))))
        };
        self.send(self.files.open.iter().filter(is_due).map(|(path, _)| self.report(path)));
    }

    fn clear(&self, path: &Path) {
        self.send([notification("textDocument/publishDiagnostics", json!({"uri": uri(path), "diagnostics": []}))]);
    }

    fn report(&self, path: &Path) -> Value {
        let params =
            json!({"uri": uri(path), "version": self.versions[path], "diagnostics": self.files.problems(path)});
        notification("textDocument/publishDiagnostics", params)
    }

    fn send(&self, messages: impl IntoIterator<Item = Value>) {
        let noise = if self.script.is_noisy { "[info] a log line,\u{a0}on the wrong stream 🦀\n" } else { "" };
        let frames: String = messages.into_iter().map(|message| noise.to_owned() + &frame(message)).collect();
        let _ = io::stdout().write_all(frames.as_bytes()).and_then(|()| io::stdout().flush());
    }
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({"method": method, "params": params})
}

pub(crate) fn frame(mut message: Value) -> String {
    message["jsonrpc"] = "2.0".into();
    framed(&message.to_string())
}

pub(crate) fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn wait_for(file: &Path) {
    while !file.exists() {
        thread::sleep(Duration::from_millis(20));
    }
}

fn hang() -> ! {
    loop {
        thread::park();
    }
}

fn die(words: &str, status: i32) -> ! {
    let _ = writeln!(io::stderr(), "{words}");
    process::exit(status)
}
