//! The tools under test: Link Code, the bare client and the peers. A new one is one file and one row of [`ALL`].

mod agent_lsp;
pub(crate) mod bare_client;
mod cclsp;
mod gopls_mcp;
pub(crate) mod link_code;
mod serena;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lnk_testkit::{Findings, McpClient, Occurrence, Place, Question, Server, one_line};
use serde_json::Value;

use crate::system::environment::Environment;

pub(crate) const LINK_CODE: &str = "link-code";
pub(crate) const QUIET_RULE: &str = "quiet-rule";
/// The bare client's name in flags and in stored results.
pub(crate) const BARE_CLIENT: &str = "floor";
pub(crate) const SERENA: &str = "serena";
pub(crate) const AGENT_LSP: &str = "agent-lsp";
pub(crate) const CCLSP: &str = "cclsp";
pub(crate) const GOPLS_MCP: &str = "gopls-mcp";

pub(crate) const ALL: &[&dyn Subject] = &[
    &link_code::LinkCode { quiet: false },
    &link_code::LinkCode { quiet: true },
    &bare_client::BareClient,
    &serena::Serena,
    &agent_lsp::AgentLsp,
    &cclsp::Cclsp,
    &gopls_mcp::GoplsMcp,
];

/// A peer that takes longer than this over a generated project has hung.
const PEER_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) trait Subject: Sync {
    fn name(&self) -> &'static str;

    fn is_peer(&self) -> bool {
        true
    }

    /// Whether it is measured on this server. Peers are run on each language's usual one.
    fn runs_on(&self, server: Server) -> bool {
        !matches!(server, Server::Ty | Server::Tsc)
    }

    fn offers(&self, ability: Ability) -> bool {
        ability != Ability::WholeProject
    }

    /// Makes it ready to run, and returns its version.
    fn install(&self, environment: &Environment) -> Result<String>;

    /// Writes its configuration, and returns the command that starts it. This is not timed.
    fn prepare(&self, environment: &Environment, workspace: &Workspace) -> Result<Command>;

    /// Runs that command, and returns once `initialize` is answered.
    fn start(&self, command: &mut Command, workspace: &Workspace) -> Result<Box<dyn Session>>;
}

/// What not every subject has a tool for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ability {
    WholeProject,
    Definition,
}

/// A running subject. Each method makes the calls that an agent would, in the subject's best mode.
pub(crate) trait Session {
    fn process_id(&self) -> u32;

    /// The MCP connection, which all but the bare client have.
    fn client(&self) -> Option<&McpClient>;

    fn errors(&mut self, question: Question) -> Result<Findings>;

    fn definition(&mut self, _used: &Occurrence) -> Result<Findings> {
        bail!("it has no tool for definitions")
    }

    fn references(&mut self, declared: &Occurrence) -> Result<Findings>;
}

/// One subject's project and private folder.
#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub(crate) server: Server,
    /// The project.
    pub(crate) root: PathBuf,
    /// For its configuration and caches, so that no subject warms another's.
    pub(crate) scratch: PathBuf,
}

impl Workspace {
    pub(crate) fn command(&self, environment: &Environment, program: &Path) -> Result<Command> {
        let mut command = environment.command(program);
        command.current_dir(&self.root).env("XDG_CACHE_HOME", self.scratch.join("cache"));
        command.env("XDG_CONFIG_HOME", self.scratch.join("config"));
        self.write("config/go/telemetry/mode", "off")?;
        // OpenClaw keeps GOPATH and GOPROXY from an MCP server, so they are in Go's own settings too.
        let go = command.get_envs().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GO"));
        let go = go.filter_map(|(name, value)| Some(format!("{}={}\n", name.display(), value?.display())));
        self.write("config/go/env", go.collect::<String>())?;
        Ok(command)
    }

    /// Writes a file in the scratch folder.
    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf> {
        let file = self.scratch.join(name);
        let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    }

    fn absolute(&self, path: &str) -> String {
        self.root.join(path).to_string_lossy().into_owned()
    }

    /// A place from a peer's text, whose lines count from `first_line`.
    fn place(&self, path: &str, line: &str, first_line: u32) -> Option<Place> {
        let path = Path::new(path);
        let line = line.parse::<u32>().ok()?.checked_add(1 - first_line)?;
        Some(Place::new(path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy(), line))
    }

    /// The server's command, with its program's full path.
    fn server_command(&self, environment: &Environment) -> Result<Vec<String>> {
        let program = environment.find(self.server.program())?.to_string_lossy().into_owned();
        Ok(std::iter::once(program).chain(self.server.command()[1..].iter().map(|&word| word.into())).collect())
    }
}

/// A running peer. What each makes of its answers is in its own file.
struct Peer {
    client: McpClient,
    workspace: Workspace,
}

impl Peer {
    fn start(command: &mut Command, workspace: &Workspace) -> Result<Peer> {
        let mut client = McpClient::spawn(command)?;
        client.set_timeout(if workspace.server == Server::Jdtls { 4 * PEER_TIMEOUT } else { PEER_TIMEOUT });
        Ok(Peer { client, workspace: workspace.clone() })
    }

    fn text(&self, tool: &str, arguments: Value) -> Result<String> {
        let result = self.client.call(tool, arguments)?;
        ensure!(!result.is_error, "{tool} failed: {}", one_line(&result.text, 300));
        Ok(result.text)
    }
}

fn one_file(question: Question<'_>) -> Result<&str> {
    question.file.context("it has no tool for the whole project")
}
