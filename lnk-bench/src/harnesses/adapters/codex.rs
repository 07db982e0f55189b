//! Codex, as `codex app-server`. Its default model uses every tool from a script.

use std::path::Path;

use anyhow::{Result, ensure};
use lnk_testkit::one_line;
use serde_json::{Value, json};

use super::program::Program;
use super::{Chat, Harness, Launch, SERVER, installed_version, text_of_result};
use crate::harnesses::mock_model::Call;
use crate::system::environment::Environment;
use crate::system::packages;

const VERSION: &str = "0.177.3";
/// Otherwise a script that waits 30 s for a server's start returns early, and the model must ask for the rest.
const WAIT_LONGER: &str = "\"yield_time_ms\": 300000";

pub(super) struct Codex;

impl Harness for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn adapter_version(&self) -> u32 {
        1
    }

    fn install(&self, environment: &Environment, folder: &Path) -> Result<String> {
        installed_version(&packages::npm(environment, folder, "@openai/codex", VERSION)?)
    }

    fn start(&self, launch: &Launch) -> Result<Box<dyn Chat>> {
        let mut config = json!({
            "approval_policy": "never", "sandbox_mode": "workspace-write", "mcp_servers": launch.servers(),
            "check_for_update_on_startup": false, "analytics": {"enabled": false},
            "cli_auth_credentials_store": "file",
            // Each of these waits for a service other than the model.
            "features": {"api_key_model_discovery": false, "apps": false, "plugins": false},
        });
        if let Some(server) = config["mcp_servers"].get_mut(SERVER) {
            // So that the first prompt waits for it.
            (server["required"], server["startup_timeout_sec"]) = (true.into(), 120.into());
        }
        if let Some(url) = launch.local_url() {
            config["model_provider"] = "stand-in".into();
            config["model_providers"]["stand-in"] =
                json!({"name": "stand-in", "base_url": format!("{url}/v1"), "requires_openai_auth": true});
        }
        launch.write("config.toml", &toml::to_string(&toml::Value::try_from(config)?)?)?;
        launch.write("auth.json", &json!({"OPENAI_API_KEY": launch.access.key}).to_string())?;
        let mut command = launch.command(&program(&launch.installed)?)?;
        command.arg("app-server").env("CODEX_HOME", &launch.folder);

        let mut codex = Running { program: Program::spawn(&mut command)?, thread: Value::Null, requests: 0 };
        codex.request(
            "initialize",
            json!({"clientInfo": {"name": "lnk-bench", "version": env!("CARGO_PKG_VERSION")}}),
        )?;
        codex.program.send(&json!({"method": "initialized"}))?;
        codex.thread = codex.request("thread/start", json!({}))?["result"]["thread"]["id"].clone();
        Ok(Box::new(codex))
    }

    fn load(&self, tools: &[&str]) -> Vec<Call> {
        let ours = format!("ALL_TOOLS.filter(tool => tool.name.startsWith(\"mcp__{SERVER}__\"))");
        // Whatever a script asks for, its output is cut at 48 KB.
        const AT_ONCE: usize = 12;
        let options = format!("{WAIT_LONGER}, \"max_output_tokens\": 12000");
        let some = |first| script(&options, &format!("{ours}.slice({first}, {})", first + AT_ONCE));
        (0..tools.len()).step_by(AT_ONCE).map(some).collect()
    }

    fn edit(&self, file: &Path, old: &str, new: &str) -> Call {
        let patch = format!("*** Begin Patch\n*** Update File: {}\n@@\n-{old}\n+{new}\n*** End Patch", file.display());
        script(WAIT_LONGER, &format!("await tools.apply_patch({})", Value::from(patch)))
    }

    fn call(&self, tool: &str, arguments: Value) -> Call {
        script(WAIT_LONGER, &format!("await tools.mcp__{SERVER}__{tool}({arguments})"))
    }

    fn tool_text(&self, result: &str) -> Option<String> {
        text_of_result(result, "")
    }
}

fn script(options: &str, value: &str) -> Call {
    Call { name: "exec".into(), input: format!("// @exec: {{{options}}}\ntext({value})").into() }
}

/// The program itself, which needs no Node.
fn program(installed: &Path) -> Result<std::path::PathBuf> {
    let files = walkdir::WalkDir::new(installed.join("node_modules/@openai")).into_iter().flatten();
    let program = files.map(walkdir::DirEntry::into_path).find(|file| file.ends_with("bin/codex"));
    program.ok_or_else(|| anyhow::anyhow!("Codex has no build for this kind of machine"))
}

struct Running {
    program: Program,
    thread: Value,
    requests: u64,
}

impl Running {
    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.program.send(&json!({"id": self.requests, "method": method, "params": params}))?;
        let reply = self.program.wait_for(|line| line["id"] == self.requests && line["method"].is_null())?;
        ensure!(reply["error"].is_null(), "Codex refused {method}: {}", one_line(&reply["error"].to_string(), 500));
        Ok(reply)
    }
}

impl Chat for Running {
    fn send(&mut self, message: &str) -> Result<()> {
        self.request("turn/start", json!({"threadId": self.thread, "input": [{"type": "text", "text": message}]}))?;
        let turn = &self.program.wait_for(|line| line["method"] == "turn/completed")?["params"]["turn"];
        ensure!(turn["status"] == "completed", "the turn failed: {}", one_line(&turn["error"].to_string(), 500));
        Ok(())
    }
}
