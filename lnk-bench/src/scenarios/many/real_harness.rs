//! Runs the agents of `many` in a real harness, against one mock model in the bench's process.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use lnk_testkit::{Findings, Question, output_tail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use super::runner::Conversation;
use crate::harnesses::adapters::{self, Access, Chat, Harness, Launch, Tool, answers};
use crate::harnesses::isolated_network::IsolatedNetwork;
use crate::harnesses::mock_model::{MockModel, RemoteMockModel};
use crate::harnesses::network::InstallProxy;
use crate::harnesses::network::http::{self, Server};
use crate::results::Results;
use crate::subjects::Workspace;
use crate::system::environment::Environment;
use crate::system::home::Home;
use crate::system::interrupt;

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

/// The mock model and the network that all of a run's agents share, in the bench's process.
pub(super) struct MockSetup {
    harness: &'static dyn Harness,
    pub(super) network: IsolatedNetwork,
    mock_model: MockModel,
    model: Server,
    /// The machine's own port, while the mock model has that of the harnesses' namespace.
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
pub(crate) struct HarnessRecord {
    home: Option<PathBuf>,
    access: Access,
}

impl MockSetup {
    pub(super) fn start(harness: &'static dyn Harness) -> Result<MockSetup> {
        let listener = match http::bind(harness.local_port().unwrap_or(0)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(
                "port {} is busy, and the mock model needs it for {}: stop Ollama first, or whatever else has its port",
                harness.local_port().unwrap_or(0),
                harness.name(),
            ),
            listener => listener.context("the mock model cannot listen on 127.0.0.1")?,
        };
        let (network, mock_model) = (IsolatedNetwork::new()?, MockModel::default());
        let (listener, held) = if network.is_sealed() {
            (network.bind(listener.local_addr()?.port())?, Some(listener))
        } else {
            (listener, None)
        };
        Ok(MockSetup { harness, model: mock_model.serve(listener)?, network, mock_model, _held: held })
    }

    pub(super) fn install(&self, home: &Home, holds_agents: bool, results: &mut Results) -> Result<Installed> {
        let (name, mut environment) = (self.harness.name(), Environment::isolated(home, None)?);
        let (folder, watch) = (environment.folder(name)?, InstallProxy::begin(&mut environment)?);
        let version = self.harness.install(&environment, &folder);
        results.add_hosts(watch.end(&mut environment, name));
        let version = version.with_context(|| format!("{name} could not be installed"))?;
        results.versions.extend(adapters::versions(self.harness, version));
        Ok(Installed { folder, agents_home: holds_agents.then(|| home.path().into()) })
    }

    pub(super) fn register(&self, installed: &Installed, agent: &str) -> Result<HarnessRecord> {
        let (key, proxy) = (self.mock_model.register_agent(agent)?, self.network.proxy.url());
        Ok(HarnessRecord {
            home: installed.agents_home.clone(),
            access: Access { key, proxy, local: Some(self.model.address) },
        })
    }

    pub(super) fn record(&self, results: &mut Results) {
        self.network.record(self.harness.name(), results);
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

/// A running harness, in an agent's process.
struct DrivenHarness {
    harness: &'static dyn Harness,
    chat: Box<dyn Chat>,
    model: RemoteMockModel,
    key: String,
}

/// Starts the harness inside an agent's process.
pub(super) fn start(
    harness: &'static dyn Harness,
    real_harness: HarnessRecord,
    tool: &Command,
    workspace: &Workspace,
) -> Result<Box<dyn Conversation>> {
    let (model, key) = (
        RemoteMockModel(real_harness.access.local.context("the record names no model")?),
        real_harness.access.key.clone(),
    );
    let folder = workspace.scratch.join("harness");
    let launch = Launch {
        installed: workspace.scratch.join(PROGRAMS),
        home: real_harness.home.unwrap_or_else(|| folder.clone()),
        folder,
        project: workspace.root.clone(),
        tool: Some(Tool::new(tool, FOR_THE_TOOL)),
        access: real_harness.access,
    };
    Ok(Box::new(DrivenHarness { harness, chat: harness.start(&launch)?, model, key }))
}

impl Conversation for DrivenHarness {
    fn ask(&mut self, question: Question) -> Result<Findings> {
        let mut arguments = json!({"severity": "error"});
        if let Some(file) = question.file {
            arguments["file_path"] = file.into();
        }
        let calls = vec![self.harness.call("diagnostics", arguments)];
        let result = adapters::turn(self.chat.as_mut(), &self.model, &self.key, calls)?.results.concat();
        answers::errors(
            &self.harness.tool_text(&result).with_context(|| format!("the model got: {}", output_tail(&result)))?,
        )
    }
}
