//! Where each agent keeps its settings, and which of its hooks we use.

use std::env;
use std::path::{Path, PathBuf};

use super::program;
use crate::agents::{Agent, Moment};
use crate::base::Failure;

pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) content: Content,
}

/// What we keep in a file.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Json { server: bool, hooks: bool },
    TomlServer,
    OpencodePlugin,
}

const SERVER: Content = Content::Json { server: true, hooks: false };
const HOOKS: Content = Content::Json { server: false, hooks: true };
const SERVER_AND_HOOKS: Content = Content::Json { server: true, hooks: true };

impl Content {
    pub(super) fn subject(self) -> &'static str {
        match self {
            Content::Json { server: true, hooks: true } => "the MCP server and the hooks",
            Content::Json { server: true, .. } | Content::TomlServer => "the MCP server",
            Content::Json { .. } => "the hooks",
            Content::OpencodePlugin => "the plugin",
        }
    }
}

/// The user's own files, or those of one project.
pub(crate) struct Locations {
    pub(super) home: PathBuf,
    project: Option<PathBuf>,
}

impl Locations {
    /// The project is the working folder.
    pub(crate) fn new(for_project: bool) -> Result<Locations, Failure> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.ok_or_else(|| Failure::new("there is no home folder: set HOME"))?;
        let project = for_project.then(env::current_dir).transpose();
        let project = project.map_err(|error| Failure::new(format!("the working folder cannot be read: {error}")))?;
        Ok(Locations { home, project })
    }

    pub(crate) fn is_installed(&self, agent: Agent) -> bool {
        self.user_folder(agent).is_dir() || program::on_path(agent.name()).next().is_some()
    }

    pub(super) fn is_for_project(&self) -> bool {
        self.project.is_some()
    }

    pub(super) fn top(&self) -> &Path {
        self.project.as_ref().unwrap_or(&self.home)
    }

    pub(super) fn files(&self, agent: Agent) -> Vec<File> {
        let folder = match &self.project {
            Some(project) if agent == Agent::Copilot => project.join(".github"),
            Some(project) => project.join(format!(".{}", agent.name())),
            None => self.user_folder(agent),
        };
        let file = |name: &str, content| File { path: folder.join(name), content };
        match agent {
            Agent::Claude => {
                let path = match &self.project {
                    Some(project) => project.join(".mcp.json"),
                    None => folder_in("CLAUDE_CONFIG_DIR").unwrap_or(self.home.clone()).join(".claude.json"),
                };
                vec![File { path, content: SERVER }, file("settings.json", HOOKS)]
            }
            Agent::Codex => vec![file("config.toml", Content::TomlServer), file("hooks.json", HOOKS)],
            Agent::Gemini => vec![file("settings.json", SERVER_AND_HOOKS)],
            Agent::Copilot => {
                let servers = if self.is_for_project() { "mcp.json" } else { "mcp-config.json" };
                vec![file(servers, SERVER), file("hooks/link-code.json", HOOKS)]
            }
            Agent::Cursor => vec![file("mcp.json", SERVER), file("hooks.json", HOOKS)],
            Agent::Opencode => {
                let commented = self.project.as_ref().unwrap_or(&folder).join("opencode.jsonc");
                let path = if commented.exists() { commented } else { commented.with_extension("json") };
                vec![File { path, content: SERVER }, file("plugins/link-code.js", Content::OpencodePlugin)]
            }
        }
    }

    /// A user's file may be a link into their dotfiles. A project must not choose a file outside itself for us to edit.
    pub(super) fn check_link(&self, file: &Path) -> Result<(), Failure> {
        let Some(project) = &self.project else { return Ok(()) };
        let nearest = file.ancestors().find(|path| path.symlink_metadata().is_ok());
        if nearest.and_then(|path| path.canonicalize().ok()).is_some_and(|real| real.starts_with(project)) {
            return Ok(());
        }
        Err(Failure::new("a link leads from it out of the project. Remove the link, or leave out --project"))
    }

    fn user_folder(&self, agent: Agent) -> PathBuf {
        let home = &self.home;
        match agent {
            Agent::Claude => folder_in("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
            Agent::Codex => folder_in("CODEX_HOME").unwrap_or(home.join(".codex")),
            Agent::Gemini => folder_in("GEMINI_CLI_HOME").unwrap_or(home.clone()).join(".gemini"),
            Agent::Copilot => folder_in("COPILOT_HOME").unwrap_or(home.join(".copilot")),
            Agent::Cursor => home.join(".cursor"),
            Agent::Opencode => folder_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode"),
        }
    }
}

pub(super) fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// The agent's name for each moment. None gets a matcher, since any tool may write a file.
pub(super) fn hook_events(agent: Agent) -> Vec<(&'static str, Moment)> {
    let names = match agent {
        // Unlike PostToolUse, this comes once for parallel calls, and after a command that failed.
        Agent::Claude => ["SessionStart", "PostToolBatch", "Stop"],
        Agent::Codex => ["SessionStart", "PostToolUse", "Stop"],
        Agent::Gemini => ["SessionStart", "AfterTool", "AfterAgent"],
        Agent::Copilot => ["sessionStart", "postToolUse", "agentStop"],
        Agent::Cursor => ["sessionStart", "postToolUse", "stop"],
        Agent::Opencode => return Vec::new(),
    };
    names.into_iter().zip([Moment::Start, Moment::AfterTool, Moment::Stop]).collect()
}

/// What the user must still do before the agent uses what we wrote.
pub(crate) fn next_step(agent: Agent, locations: &Locations) -> Option<&'static str> {
    match (agent, locations.is_for_project()) {
        (Agent::Codex, false) => Some("Codex skips the hooks until you trust them: start it, and type /hooks."),
        (Agent::Codex, true) => {
            Some("Codex skips the hooks until you trust them: start it here, trust the project, and type /hooks.")
        }
        (Agent::Opencode, _) | (_, false) => None,
        (_, true) => Some("Start it here, and say yes if it asks whether to trust the folder or the MCP server."),
    }
}
