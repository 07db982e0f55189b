//! One adapter for each harness: how to install it, start it, and have its model call a tool.
//!
//! A new harness is one file and one row of [`ALL`].

pub(crate) mod answers;
pub(crate) mod claude_code;
mod codex;
mod openclaw;
mod program;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::harnesses::mock_model::{Call, ModelControl, Transcript};
use crate::system::environment::{Environment, proxy_variables};

pub(crate) const ALL: &[&dyn Harness] = &[&claude_code::ClaudeCode, &codex::Codex, &openclaw::OpenClaw];

/// What every harness calls the MCP server, whichever subject that is, so that the name adds alike to each prompt.
const SERVER: &str = "code";

pub(crate) trait Harness: Sync {
    fn name(&self) -> &'static str;

    /// Raised by each change to the adapter that can change a figure.
    fn adapter_version(&self) -> u32;

    /// Installs it under `folder`, and returns its version.
    fn install(&self, environment: &Environment, folder: &Path) -> Result<String>;

    /// The port on which it expects a model on this machine, if it expects one.
    fn local_port(&self) -> Option<u16> {
        None
    }

    /// Configures and starts it.
    fn start(&self, launch: &Launch) -> Result<Box<dyn Chat>>;

    /// The calls with which a model loads the schemas of these tools.
    fn load(&self, tools: &[&str]) -> Vec<Call>;

    /// The call with which a model replaces one whole line of a file.
    fn edit(&self, file: &Path, old: &str, new: &str) -> Call;

    /// The call with which a model uses one of the MCP server's tools.
    fn call(&self, tool: &str, arguments: Value) -> Call;

    /// The tool's own text, out of what the harness gave the model as its result.
    fn tool_text(&self, result: &str) -> Option<String>;
}

/// A running harness, in one conversation. Dropping it ends all its processes.
pub(crate) trait Chat: Send {
    /// Sends a message, and returns at the end of the turn.
    fn send(&mut self, message: &str) -> Result<()>;
}

/// All that one running harness is given.
pub(crate) struct Launch {
    /// Where it was installed.
    pub(crate) installed: PathBuf,
    pub(crate) home: PathBuf,
    /// For its configuration and state, which no other shares.
    pub(crate) folder: PathBuf,
    pub(crate) project: PathBuf,
    /// The MCP server that it is to use.
    pub(crate) tool: Option<Tool>,
    pub(crate) access: Access,
}

/// How a harness reaches its model.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Access {
    /// Always a made-up one.
    pub(crate) key: String,
    pub(crate) proxy: String,
    /// The model's address on this machine. With none, the harness asks for its provider by name.
    pub(crate) local: Option<std::net::SocketAddr>,
}

/// An MCP server, in the form that all three harnesses read.
#[derive(Serialize)]
pub(crate) struct Tool {
    command: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
}

impl Tool {
    /// `inherited` names the variables of this process that the server gets, besides those that `command` sets.
    pub(crate) fn new(command: &Command, inherited: &[&str]) -> Tool {
        let text = |text: &OsStr| text.to_string_lossy().into_owned();
        let inherited = inherited.iter().filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let set = command.get_envs().filter_map(|(name, value)| Some((text(name), text(value?))));
        let args = command.get_args().map(text).collect();
        Tool { command: text(command.get_program()), args, env: inherited.chain(set).collect() }
    }
}

impl Launch {
    /// The harness's command, from an empty environment.
    fn command(&self, program: &Path) -> Result<Command> {
        let temporary = self.folder.join("tmp");
        fs::create_dir_all(&temporary).with_context(|| format!("cannot create {}", temporary.display()))?;
        self.make_project_a_repository()?;
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.project).env("HOME", &self.home).env("TMPDIR", temporary);
        command.envs([("PATH", "/usr/bin:/bin"), ("LANG", "C.UTF-8"), ("DO_NOT_TRACK", "1")]);
        command.envs(proxy_variables(&self.access.proxy, "127.0.0.1"));
        Ok(command)
    }

    /// Harnesses read instructions and history up to the nearest repository, which must not be one of the user's.
    fn make_project_a_repository(&self) -> Result<()> {
        let repository = self.project.join(".git");
        for folder in ["objects", "refs"] {
            fs::create_dir_all(repository.join(folder))?;
        }
        Ok(fs::write(repository.join("HEAD"), "ref: refs/heads/main\n")?)
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.folder.join(name);
        let written = fs::create_dir_all(&self.folder).and_then(|()| fs::write(&file, text));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    }

    /// The value of a harness's table of MCP servers.
    fn servers(&self) -> Value {
        Value::Object(self.tool.iter().map(|tool| (SERVER.into(), serde_json::json!(tool))).collect())
    }

    fn local_url(&self) -> Option<String> {
        self.access.local.map(|address| format!("http://{address}"))
    }
}

/// Has the model make these calls in one turn, and returns what the harness sent back.
pub(crate) fn turn(chat: &mut dyn Chat, model: &dyn ModelControl, key: &str, calls: Vec<Call>) -> Result<Transcript> {
    let count = calls.len();
    model.queue_calls(key, calls)?;
    chat.send("Check this project.")?;
    let transcript = model.take_transcript(key)?;
    ensure!(
        transcript.results.len() == count,
        "the turn ended after {} of its {count} calls",
        transcript.results.len()
    );
    Ok(transcript)
}

/// The entries for a harness in the results' `versions`.
pub(crate) fn versions(harness: &dyn Harness, version: String) -> [(String, String); 2] {
    let name = harness.name();
    [(name.into(), version), (format!("{name} adapter"), harness.adapter_version().to_string())]
}

/// The version that npm did install.
fn installed_version(package: &Path) -> Result<String> {
    let manifest: Value = serde_json::from_slice(&fs::read(package.join("package.json"))?)?;
    Ok(manifest["version"].as_str().context("the package has no version")?.into())
}

/// The text blocks of the MCP result that begins at the first brace of `text`, and is at `pointer` in that JSON.
fn text_of_result(text: &str, pointer: &str) -> Option<String> {
    let json: Value = serde_json::Deserializer::from_str(&text[text.find('{')?..]).into_iter().next()?.ok()?;
    text_of_blocks(json.pointer(pointer)?)
}

fn text_of_blocks(result: &Value) -> Option<String> {
    let blocks = result["content"].as_array()?.iter();
    Some(blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"))
}
