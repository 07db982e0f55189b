//! `hook`: reads an agent's event, asks for the session's news, and replies in the agent's format.
//!
//! It ends with 0 and in time whatever goes wrong, since an agent tells its model nothing of a hook that fails.

use std::io::{self, IsTerminal};
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lnk_code_core::StoredSession;

use crate::agents::{Agent, Event, Moment};
use crate::base::{Failure, NAME, limits, output};
use crate::protocol::Request;
use crate::render::hook as text;
use crate::service::{CallOptions, Client, Service, Session, Settings};

pub(super) fn run(agent: Agent, settings: Settings) -> Result<ExitCode, Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::new(format!("an agent runs this, with an event on stdin: see `{NAME} setup --help`")));
    }
    let reply = match within(limits::HOOK_SLACK, || Event::read(io::stdin().lock())) {
        Ok(event) => agent.reply(&event, text_for(agent, &event, settings).as_deref()),
        Err(failure) => agent.reply(&Event::default(), Some(&text::failure(&failure))),
    };
    output::print(&format!("{reply}\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// What the model is to be told, if anything.
fn text_for(agent: Agent, event: &Event, settings: Settings) -> Option<String> {
    let moment = event.moment?;
    // These two also run the hooks in Claude Code's settings, and would tell of each error twice.
    let has_own_hook = |other| StoredSession::named(&event.session_name(other)).is_ok_and(|session| session.exists());
    if agent == Agent::Claude && [Agent::Copilot, Agent::Cursor].into_iter().any(has_own_hook) {
        return None;
    }
    let name = event.session_name(agent);
    let patience = settings.timeout.unwrap_or(longest_wait(moment)).saturating_add(limits::HOOK_SLACK);
    let (own_name, folder) = (name.clone(), event.folder.clone());
    match within(patience, move || ask(&own_name, moment, folder, settings)) {
        Ok(text) => text,
        // The first check will meet the same failure.
        Err(_) if moment == Moment::Start => None,
        Err(failure) => {
            let is_new = StoredSession::named(&name).and_then(|session| session.is_new_failure(&failure.message));
            is_new.unwrap_or(!event.was_sent_back).then(|| text::failure(&failure))
        }
    }
}

fn ask(name: &str, moment: Moment, folder: Option<PathBuf>, settings: Settings) -> Result<Option<String>, Failure> {
    let folder = path::absolute(folder.unwrap_or(".".into()))
        .map_err(|error| Failure::new(format!("the agent's folder is not known: {error}")))?;
    let session = StoredSession::named(name)?;
    let root = session.workspace_root(&folder)?.join(&settings.root);
    let given_timeout = settings.timeout;
    let client = Client::new(Settings { root, ..settings }, limits::COMMAND_TIMEOUT)?;
    let client = client.in_session(Session::stored(name));
    if moment == Moment::Start {
        client.begin();
        return Ok(None);
    }
    let is_stopping = moment == Moment::Stop;
    // Only a service goes on with a check after its caller has left, so without one a short wait would be wasted.
    let wait = if is_stopping || !client.has_background_service() {
        longest_wait(moment)
    } else {
        // In a session's first moments the servers are still starting.
        limits::HOOK_TIMEOUT.max(limits::HOOK_COLD_TIMEOUT.saturating_sub(Duration::from_secs(session.age().as_secs())))
    };
    let timeout = given_timeout.unwrap_or(wait);
    let options = CallOptions { timeout: Some(timeout), max_items: Some(limits::HOOK_ERRORS), ..Default::default() };
    Ok(text::news(&client.call(&Request::News { is_stopping }, &options)?, is_stopping))
}

fn longest_wait(moment: Moment) -> Duration {
    if moment == Moment::Stop { limits::HOOK_STOP_TIMEOUT } else { limits::HOOK_COLD_TIMEOUT }
}

/// Work that is still running when this returns ends with the process.
fn within<T: Send + 'static>(
    timeout: Duration,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let (sender, receiver) = mpsc::channel();
    let spawned = thread::Builder::new().spawn(move || sender.send(work()).is_ok());
    spawned.map_err(|error| Failure::new(format!("it cannot start a thread: {error}")))?;
    receiver.recv_timeout(timeout).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => Err(Failure::new(format!("it had no answer after {timeout:?}"))),
        RecvTimeoutError::Disconnected => Err(Failure::new("it hit a bug, and wrote the details to stderr")),
    })
}
