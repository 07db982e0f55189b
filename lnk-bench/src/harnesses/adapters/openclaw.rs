//! OpenClaw, as its gateway with the Chat Completions endpoint on.

use std::net::SocketAddr;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lnk_testkit::one_line;
use serde_json::{Value, json};

use super::program::Program;
use super::{Chat, Harness, Launch, SERVER, installed_version, text_of_result};
use crate::harnesses::mock_model::Call;
use crate::harnesses::network::upstream::ANTHROPIC;
use crate::harnesses::network::{http, mounts};
use crate::harnesses::spend::MODEL;
use crate::system::environment::{Environment, output};
use crate::system::packages;

const VERSION: &str = "2026.9.6";
/// What the bench installs where the user's own is too old.
const NODE: &str = "24.16.0";
const OLLAMA_PORT: u16 = 11434;

pub(super) struct OpenClaw;

impl Harness for OpenClaw {
    fn name(&self) -> &'static str {
        "openclaw"
    }

    fn adapter_version(&self) -> u32 {
        1
    }

    fn install(&self, environment: &Environment, folder: &Path) -> Result<String> {
        let node = install_node(environment, &folder.join("node"))?;
        // npm leaves out the optional packages that its own Node is too old for.
        let path =
            env::join_paths([folder.join("node/bin")].into_iter().chain(env::split_paths(&environment.search_path())))?;
        output(packages::npm_command(environment, folder, "openclaw", VERSION)?.env("PATH", path))?;
        Ok(format!("{}, on Node {node}", installed_version(&folder.join("node_modules/openclaw"))?))
    }

    fn local_port(&self) -> Option<u16> {
        Some(OLLAMA_PORT)
    }

    fn start(&self, launch: &Launch) -> Result<Box<dyn Chat>> {
        let (provider, api, url, model) = match launch.local_url() {
            Some(url) => ("ollama", "ollama", url, "stand-in"),
            None => ("anthropic", "anthropic-messages", format!("https://{ANTHROPIC}"), MODEL),
        };
        let (key, address) = (&launch.access.key, http::bind(0)?.local_addr()?);
        // With a smaller window it would stop to summarise a long run of edits.
        let models = [json!({"id": model, "name": model, "contextWindow": 1_000_000})];
        let config = json!({
            "models": {
                "catalogRefresh": {"enabled": false},
                "providers": {provider: {"baseUrl": url, "api": api, "apiKey": key, "models": models}},
            },
            "agents": {"defaults": {
                "model": format!("{provider}/{model}"), "workspace": launch.project.to_string_lossy(),
                "skipBootstrap": true, "heartbeat": {"every": "0m"},
            }},
            "gateway": {
                "mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": key},
                "http": {"endpoints": {"chatCompletions": {"enabled": true}}},
            },
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": launch.folder.join("openclaw.log").to_string_lossy()},
            "update": {"checkOnStart": false},
            "mcp": {"servers": launch.servers()},
        });
        let mut command = launch.command(&launch.installed.join("node/bin/node"))?;
        command.arg(launch.installed.join("node_modules/.bin/openclaw"));
        command.args(["gateway", "run", "--port", &address.port().to_string()]);
        command.env("OPENCLAW_CONFIG_PATH", launch.write("openclaw.json", &config.to_string())?);
        command.env("OPENCLAW_HOME", &launch.folder).env("OPENCLAW_STATE_DIR", launch.folder.join("state"));
        command.envs([("NODE_USE_ENV_PROXY", "1"), ("NO_COLOR", "1")]);
        command.envs(mounts::certificate_file().map(|file| ("NODE_EXTRA_CA_CERTS", file)));
        let program = Program::spawn(&mut command)?;
        program.wait_for_line(|line| line.contains("[gateway] ready").then_some(()))?;
        Ok(Box::new(Running { program, address, key: key.clone() }))
    }

    fn load(&self, tools: &[&str]) -> Vec<Call> {
        tools.iter().map(|tool| Call { name: "tool_describe".into(), input: json!({"id": full_name(tool)}) }).collect()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Call {
        let input = json!({"path": file.to_string_lossy(), "edits": [{"oldText": old, "newText": new}]});
        Call { name: "edit".into(), input }
    }

    fn call(&self, tool: &str, arguments: Value) -> Call {
        Call { name: "tool_call".into(), input: json!({"id": full_name(tool), "args": arguments}) }
    }

    fn tool_text(&self, result: &str) -> Option<String> {
        text_of_result(result, "/result")
    }
}

fn full_name(tool: &str) -> String {
    format!("{SERVER}__{tool}")
}

/// Puts a Node that is new enough at `folder/bin/node`, and returns its version.
fn install_node(environment: &Environment, folder: &Path) -> Result<String> {
    let users = environment.find("node").and_then(|node| Ok((environment.version_of(&node)?, node)));
    if let Some((_, node)) = users.ok().filter(|(version, _)| is_new_enough(version)) {
        fs::create_dir_all(folder.join("bin"))?;
        std::os::unix::fs::symlink(node, folder.join("bin/node"))?;
    } else {
        let micromamba = environment.find("micromamba");
        let mut install = environment.online(micromamba.context("OpenClaw needs Node 24.16 or 26.1, or newer")?);
        install.args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        output(
            install.arg(folder).arg(format!("nodejs={NODE}")).env("MAMBA_ROOT_PREFIX", environment.folder("mamba")?),
        )?;
    }
    Ok(environment.version_of(&folder.join("bin/node"))?.trim_start_matches('v').into())
}

fn is_new_enough(version: &str) -> bool {
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    matches!(numbers[..], [24, (16..), _] | [26, (1..), _] | [(27..), _, _])
}

struct Running {
    program: Program,
    address: SocketAddr,
    key: String,
}

impl Chat for Running {
    fn send(&mut self, message: &str) -> Result<()> {
        self.program.skip_lines();
        // One `user` is one conversation.
        let turn = json!({"model": "openclaw", "user": "bench", "messages": [{"role": "user", "content": message}]});
        let response = http::post(self.address, "/v1/chat/completions", &self.key, &turn)?;
        let words = one_line(&String::from_utf8_lossy(response.body()), 500);
        ensure!(response.status().is_success(), "the turn failed: {words}");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn node_25_is_not_new_enough() {
        let versions = ["v20.20.2", "v24.15.9", "v24.16.0", "v25.9.0", "v26.0.0", "v26.1.0", "v28.0.0", "unknown"];
        assert_eq!(versions.map(super::is_new_enough), [false, false, true, false, false, true, true, false]);
    }
}
