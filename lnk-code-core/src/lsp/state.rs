//! All that a server has said, folded into one value that callers wait on.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, bounded};
use serde_json::Value;

use super::json::{number, string};
use super::watchers::Watchers;
use super::{Problems, method, uri};
use crate::base::limits;
use crate::base::sync::Wakers;
use crate::base::text::clip;

/// Ticks order what it sends: a later message has a higher tick.
pub(crate) struct State {
    pub(super) root: Arc<Path>,
    pub(crate) settings: Value,
    pub(crate) tick: u64,
    /// When it last sent anything.
    last_heard: Instant,
    /// When it was first sent something after that.
    unanswered_since: Option<Instant>,
    /// Whether a request was among those, even one that was cancelled since.
    was_asked: bool,
    /// When it last gave a sign of work, or was given some. Replies and log lines are no such sign.
    pub(crate) last_activity: Instant,
    pub(crate) published: HashMap<PathBuf, Published>,
    published_bytes: usize,
    pub(crate) progress: HashMap<String, WorkProgress>,
    /// Work that began while the most that we follow was running.
    unfollowed_progress: usize,
    pub(crate) status: Option<Status>,
    /// The tick at which it last said that it was not quiescent.
    pub(crate) last_not_quiescent: u64,
    /// The tick at which it was last given its configuration.
    pub(super) configured: u64,
    pub(crate) notices: VecDeque<Notice>,
    /// Notifications of its own invention that it has sent, each as its method and its `type`.
    pub(crate) custom_notifications: HashSet<String>,
    /// Folders beyond its root that it asked to have watched, each with its mtime at the time.
    pub(crate) watched: HashMap<PathBuf, Option<SystemTime>>,
    pub(crate) watchers: Watchers,
    /// The version of each open document.
    versions: HashMap<PathBuf, i64>,
    /// The highest version that it was sent, of any document.
    pub(crate) newest_version: i64,
    /// Documents that were closed, and whose problems it has yet to clear, as most servers do.
    uncleared: HashSet<PathBuf>,
    /// When an adapter first found that the project had not loaded.
    pub(crate) load_failed: Option<Instant>,
    pub(crate) exit: Option<Exit>,
    pub(crate) ended_at: Option<Instant>,
    next_id: i32,
    awaited: HashMap<i32, Sender<Value>>,
    waiters: Wakers,
}

pub(crate) struct Published {
    pub(crate) tick: u64,
    pub(crate) version: Option<i64>,
    /// It came after a newer version had been sent.
    pub(crate) is_late: bool,
    /// It may only answer the closing of the document, even if that was opened again before it came.
    pub(crate) may_be_clearing: bool,
    pub(crate) problems: Arc<Problems>,
}

pub(crate) struct WorkProgress {
    pub(crate) title: String,
    pub(crate) began: u64,
    pub(crate) has_ended: bool,
    /// The last message that came with it.
    pub(crate) message: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub(crate) health: Health,
    pub(crate) is_quiescent: bool,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    Ok,
    Warning,
    Error,
}

/// A line that it logged or wanted shown.
pub(crate) struct Notice {
    pub(crate) is_error: bool,
    pub(crate) is_shown: bool,
    pub(crate) text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Died,
    /// It did what this phrase says, and was stopped for it.
    Killed(String),
    /// It was stopped through no fault of its own.
    ShutDown,
}

impl State {
    pub(crate) fn new(root: Arc<Path>, settings: Value) -> State {
        let now = Instant::now();
        State {
            root,
            settings,
            tick: 0,
            last_heard: now,
            unanswered_since: None,
            was_asked: false,
            last_activity: now,
            published: HashMap::new(),
            published_bytes: 0,
            progress: HashMap::new(),
            unfollowed_progress: 0,
            status: None,
            last_not_quiescent: 0,
            configured: 0,
            notices: VecDeque::new(),
            custom_notifications: HashSet::new(),
            watched: HashMap::new(),
            watchers: Watchers::default(),
            versions: HashMap::new(),
            newest_version: 0,
            uncleared: HashSet::new(),
            load_failed: None,
            exit: None,
            ended_at: None,
            next_id: 0,
            awaited: HashMap::new(),
            waiters: Wakers::default(),
        }
    }

    pub(crate) fn is_working(&self) -> bool {
        self.current_work().is_some()
            || self.unfollowed_progress > 0
            || self.status.as_ref().is_some_and(|status| !status.is_quiescent)
    }

    pub(super) fn current_work(&self) -> Option<&str> {
        self.progress.values().filter(|work| !work.has_ended).max_by_key(|work| work.began).map(|work| &*work.title)
    }

    /// What was last published for a file. Silence about a file reads as no problems.
    pub(crate) fn problems(&self, path: &Path) -> Arc<Problems> {
        self.published.get(path).map(|published| published.problems.clone()).unwrap_or_default()
    }

    /// The folders that it asked to have watched, and whose listing has changed since.
    pub(crate) fn changed_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.watched.iter().filter(|(folder, mtime)| modified(folder) != **mtime).map(|(folder, _)| folder)
    }

    pub(crate) fn note_load_failure(&mut self) {
        self.load_failed.get_or_insert_with(Instant::now);
    }

    pub(crate) fn forget_load_failure(&mut self) {
        self.load_failed = None;
        self.notices.clear();
    }

    /// Whether it has said nothing since it was last sent something.
    pub(crate) fn has_been_silent(&self) -> bool {
        self.unanswered_since.is_some()
    }

    /// Time in which it had nothing to answer does not count.
    pub(super) fn silent_since(&self) -> Instant {
        self.unanswered_since.unwrap_or(self.last_heard)
    }

    pub(super) fn note_sent_notification(&mut self) {
        self.last_activity = Instant::now();
        self.unanswered_since.get_or_insert(self.last_activity);
    }

    pub(super) fn note_sent(&mut self, path: &Path, version: i64) {
        self.versions.insert(path.to_owned(), version);
        self.newest_version = version;
    }

    pub(super) fn note_closed(&mut self, path: &Path) {
        self.versions.remove(path);
        self.uncleared.insert(path.to_owned());
    }

    pub(super) fn owes_reply(&self) -> bool {
        self.was_asked || !self.awaited.is_empty()
    }

    /// A fresh request id, and where its reply will come. The channel closes if the server ends first.
    pub(super) fn expect_reply(&mut self) -> (i32, Receiver<Value>) {
        let (sender, receiver) = bounded(1);
        self.next_id = self.next_id.checked_add(1).unwrap_or(1);
        self.unanswered_since.get_or_insert_with(Instant::now);
        self.was_asked = true;
        if self.exit.is_none() {
            self.awaited.insert(self.next_id, sender);
        }
        (self.next_id, receiver)
    }

    /// Whether the reply was still to come.
    pub(super) fn give_up_on(&mut self, id: i32) -> bool {
        self.awaited.remove(&id).is_some()
    }

    /// A channel that closes at the next change of state.
    pub(super) fn next_change(&mut self) -> Receiver<()> {
        self.waiters.register()
    }

    pub(super) fn end(&mut self, exit: Exit) {
        self.exit.get_or_insert(exit);
        self.ended_at.get_or_insert_with(Instant::now);
        self.awaited.clear();
        self.waiters.wake_all();
    }

    pub(super) fn take_reply(&mut self, message: Value) {
        self.note_message();
        let id = message["id"].as_i64().and_then(|id| i32::try_from(id).ok());
        if let Some(waiter) = id.and_then(|id| self.awaited.remove(&id)) {
            let _ = waiter.send(message);
        }
    }

    pub(super) fn note_answered(&mut self, method: &str) {
        self.advance(true);
        if method == method::CONFIGURATION {
            self.configured = self.tick;
        }
    }

    pub(super) fn note_watched(&mut self, folder: PathBuf) {
        if self.watched.len() < limits::WATCHED_FOLDERS && !folder.starts_with(&self.root) {
            self.watched.entry(folder).or_insert_with_key(|folder| modified(folder));
        }
    }

    pub(crate) fn take_notification(&mut self, method: &str, params: &Value) {
        self.advance(matches!(method, method::PUBLISH | method::PROGRESS | method::STATUS));
        match method {
            method::PUBLISH => self.take_publish(params),
            method::PROGRESS => self.take_progress(params),
            method::STATUS => self.take_status(params),
            method::LOG | method::SHOW_MESSAGE => self.take_notice(params, method == method::SHOW_MESSAGE),
            _ if self.custom_notifications.len() < limits::NOTICES => {
                self.custom_notifications
                    .insert(clip(&format!("{method} {}", string(&params["type"])), limits::LINE_CHARS));
            }
            _ => {}
        }
    }

    fn note_message(&mut self) {
        self.last_heard = Instant::now();
        self.unanswered_since = None;
        self.was_asked = false;
    }

    fn advance(&mut self, is_sign_of_work: bool) {
        self.tick += 1;
        self.note_message();
        if is_sign_of_work {
            self.last_activity = self.last_heard;
        }
        self.waiters.wake_all();
    }

    fn take_publish(&mut self, params: &Value) {
        let Some(path) = uri::to_path(string(&params["uri"])) else { return };
        // Some servers write an empty list as null.
        let Some(diagnostics @ (Value::Array(_) | Value::Null)) = params.get("diagnostics") else {
            return self.end(Exit::Killed("published diagnostics that are not a list".to_owned()));
        };
        let version = params["version"].as_i64().filter(|version| (1..=self.newest_version).contains(version));
        let is_older_than = |newer: Option<i64>| version.zip(newer).is_some_and(|(version, newer)| version < newer);
        if is_older_than(self.published.get(&path).and_then(|known| known.version)) {
            return;
        }
        let is_late = is_older_than(self.versions.get(&path).copied());
        let problems = Arc::new(Problems::read(diagnostics));
        let may_be_clearing = version.is_none() && problems.items.is_empty() && self.uncleared.remove(&path);
        let entry_bytes = path.as_os_str().len() + size_of::<(PathBuf, Published, Problems)>();
        self.published_bytes += entry_bytes + problems.bytes();
        let published = Published { tick: self.tick, version, is_late, may_be_clearing, problems };
        if let Some(replaced) = self.published.insert(path, published) {
            self.published_bytes -= entry_bytes + replaced.problems.bytes();
        }
        if self.published_bytes > limits::PUBLISHED_BYTES {
            self.published = HashMap::new();
            self.published_bytes = 0;
            let most = limits::PUBLISHED_BYTES >> 20;
            self.end(Exit::Killed(format!("published more than {most} MiB of diagnostics")));
        }
    }

    fn take_progress(&mut self, params: &Value) {
        let token = params["token"].as_str().map_or_else(|| params["token"].to_string(), str::to_owned);
        let token = clip(&token, limits::LINE_CHARS);
        let value = &params["value"];
        let kind = string(&value["kind"]);
        if kind == "begin" {
            if self.progress.len() >= limits::PROGRESS_TOKENS {
                self.progress.retain(|_, work| !work.has_ended);
            }
            if self.progress.len() >= limits::PROGRESS_TOKENS && !self.progress.contains_key(&token) {
                self.unfollowed_progress += 1;
                return;
            }
            let title = clip(string(&value["title"]), limits::LINE_CHARS);
            self.progress.insert(
                token.clone(),
                WorkProgress { title, began: self.tick, has_ended: false, message: String::new() },
            );
        }
        match self.progress.get_mut(&token) {
            Some(work) => {
                work.has_ended |= kind == "end";
                if let Some(message) = value["message"].as_str() {
                    work.message = clip(message, limits::STATUS_CHARS);
                }
            }
            None if kind == "end" => self.unfollowed_progress = self.unfollowed_progress.saturating_sub(1),
            None => {}
        }
    }

    fn take_status(&mut self, params: &Value) {
        let health = match string(&params["health"]) {
            "warning" => Health::Warning,
            "error" => Health::Error,
            _ => Health::Ok,
        };
        let is_quiescent = params["quiescent"] != false;
        if !is_quiescent {
            self.last_not_quiescent = self.tick;
        }
        let message = clip(string(&params["message"]), limits::STATUS_CHARS);
        self.status = Some(Status { health, is_quiescent, message });
    }

    fn take_notice(&mut self, params: &Value, is_shown: bool) {
        if self.notices.len() == limits::NOTICES {
            // Chatter must not push out an error before an adapter has seen it.
            let oldest = self.notices.iter().position(|notice| !notice.is_error);
            self.notices.remove(oldest.unwrap_or_default());
        }
        let text = clip(string(&params["message"]), limits::MESSAGE_CHARS);
        self.notices.push_back(Notice { is_error: number(&params["type"]) == 1, is_shown, text });
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().and_then(|metadata| metadata.modified()).ok()
}
