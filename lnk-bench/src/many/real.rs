//! A real harness under `many`: the bench's side, with the stand-in, and each agent's.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use super::harness::Conversation;
use crate::edit_loop::Question;
use crate::environment::Environment;
use crate::findings::Findings;
use crate::harness::{self, Access, Chat, Harness, Launch, Tool, told};
use crate::home::Home;
use crate::interrupt;
use crate::network::http::{self, Server};
use crate::network::{Enclosure, InstallWatch};
use crate::results::Results;
use crate::stand_in::{Remote, StandIn};
use crate::subject::Site;
use crate::text::last_words;

/// What Link Code needs of an agent's variables to find its servers. They are written to the harness's
/// configuration, so the rest, which may hold secrets, are not.
const FOR_THE_TOOL: &[&str] = &[
    "CARGO_HOME",
    "CARGO_NET_OFFLINE",
    "GOMODCACHE",
    "GOPATH",
    "GOPROXY",
    "GOROOT",
    "GOTOOLCHAIN",
    "HOME",
    "JAVA_HOME",
    "PATH",
    "RUSTUP_HOME",
    "RUST_SRC_PATH",
    "TMPDIR",
];

/// The bench's side.
pub(super) struct Stage {
    harness: &'static dyn Harness,
    pub(super) enclosure: Enclosure,
    stand_in: StandIn,
    model: Server,
    /// The machine's own port, while the stand-in has that of the harnesses' namespace.
    _held: Option<TcpListener>,
}

/// Where a harness was installed.
pub(super) struct Installed {
    folder: PathBuf,
    /// The bench's home, if the agents live in it.
    agents_home: Option<PathBuf>,
}

/// What an agent's record says of its harness.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Seat {
    home: Option<PathBuf>,
    access: Access,
}

impl Stage {
    pub(super) fn set(harness: &'static dyn Harness) -> Result<Stage> {
        let listener = match http::bind(harness.local_port().unwrap_or(0)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(
                "port {} is busy, and the stand-in needs it for {}: stop Ollama first, or whatever else has its port",
                harness.local_port().unwrap_or(0),
                harness.name(),
            ),
            listener => listener.context("the stand-in cannot listen on 127.0.0.1")?,
        };
        let (enclosure, stand_in) = (Enclosure::new()?, StandIn::default());
        let (listener, held) = match enclosure.is_sealed() {
            true => (enclosure.bind(listener.local_addr()?.port())?, Some(listener)),
            false => (listener, None),
        };
        Ok(Stage { harness, model: stand_in.serve(listener)?, enclosure, stand_in, _held: held })
    }

    pub(super) fn install(&self, home: &Home, holds_agents: bool, results: &mut Results) -> Result<Installed> {
        let (name, mut environment) = (self.harness.name(), Environment::isolated(home, None)?);
        let (folder, watch) = (environment.folder(name)?, InstallWatch::begin(&mut environment)?);
        let version = self.harness.install(&environment, &folder);
        results.add_hosts(watch.end(&mut environment, name));
        let version = version.with_context(|| format!("{name} could not be installed"))?;
        results.versions.extend(harness::versions(self.harness, version));
        Ok(Installed { folder, agents_home: holds_agents.then(|| home.path().into()) })
    }

    pub(super) fn seat(&self, installed: &Installed, agent: &str) -> Result<Seat> {
        let (key, proxy) = (self.stand_in.admit(agent)?, self.enclosure.proxy.url());
        Ok(Seat { home: installed.agents_home.clone(), access: Access { key, proxy, local: Some(self.model.address) } })
    }

    pub(super) fn record(&self, results: &mut Results) {
        self.enclosure.record(self.harness.name(), results);
    }
}

const PROGRAMS: &str = "programs";

impl Installed {
    /// Gives an agent its own names for the files, since a later run stops every program in the bench's home.
    pub(super) fn share_with(&self, agent: &Path) -> Result<()> {
        for entry in WalkDir::new(&self.folder) {
            interrupt::check()?;
            let entry = entry?;
            let (from, to) = (entry.path(), agent.join(PROGRAMS).join(entry.path().strip_prefix(&self.folder)?));
            let shared = if entry.file_type().is_dir() {
                fs::create_dir(&to)
            } else if entry.file_type().is_symlink() {
                std::os::unix::fs::symlink(fs::read_link(from)?, &to)
            } else {
                fs::hard_link(from, &to).or_else(|_| fs::copy(from, &to).map(drop))
            };
            shared.with_context(|| format!("cannot create {}", to.display()))?;
        }
        Ok(())
    }
}

/// An agent's side.
struct Driven {
    harness: &'static dyn Harness,
    chat: Box<dyn Chat>,
    model: Remote,
    key: String,
}

/// Starts the harness inside an agent's process.
pub(super) fn start(
    harness: &'static dyn Harness,
    seat: Seat,
    tool: &Command,
    site: &Site,
) -> Result<Box<dyn Conversation>> {
    let (model, key) = (Remote(seat.access.local.context("the record names no model")?), seat.access.key.clone());
    let folder = site.scratch.join("harness");
    let launch = Launch {
        installed: site.scratch.join(PROGRAMS),
        home: seat.home.unwrap_or_else(|| folder.clone()),
        folder,
        project: site.root.clone(),
        tool: Some(Tool::new(tool, FOR_THE_TOOL)),
        access: seat.access,
    };
    Ok(Box::new(Driven { harness, chat: harness.start(&launch)?, model, key }))
}

impl Conversation for Driven {
    fn ask(&mut self, question: Question) -> Result<Findings> {
        let mut arguments = json!({"severity": "error"});
        question.file.into_iter().for_each(|file| arguments["file_path"] = file.into());
        let calls = vec![self.harness.call("diagnostics", arguments)];
        let result = harness::turn(self.chat.as_mut(), &self.model, &self.key, calls)?.results.concat();
        told::errors(&self.harness.unwrap(&result).with_context(|| format!("the model got: {}", last_words(&result)))?)
    }
}
