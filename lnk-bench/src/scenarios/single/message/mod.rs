//! The group `message`: what a real harness sends its model, with no tool, with ours and with each peer's.

mod delivery;
mod tokens;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lnk_testkit::Server;
use serde_json::{Value, json};

use super::Bench;
use super::trial::{SMALL, Setup};
use super::with_harness::{self, MESSAGE, NO_TOOL};
use crate::harnesses::adapters::{self, Access, Chat, Harness, Tool};
use crate::harnesses::isolated_network::IsolatedNetwork;
use crate::harnesses::mock_model::{self, Call, MockModel, Prompt, Transcript};
use crate::harnesses::network::http::Server as HttpServer;
use crate::results::Metric;
use crate::subjects::link_code::LinkCode;
use crate::subjects::{LINK_CODE, Subject, Workspace};

const FIRST_TURN: Metric = Metric::new(MESSAGE, "the harness's start and a turn that loads the schemas", "ms");
const BYTES: [Metric; 2] = [
    Metric::new(MESSAGE, "prompt before the schemas are loaded", "bytes"),
    Metric::new(MESSAGE, "prompt after the schemas are loaded", "bytes"),
];
const TOKENS: [Metric; 2] = [
    Metric::new(MESSAGE, "tokens before the schemas are loaded", "tokens"),
    Metric::new(MESSAGE, "tokens after the schemas are loaded", "tokens"),
];

/// The mock model, and the network through which harnesses reach it.
struct MockSetup {
    mock_model: MockModel,
    network: IsolatedNetwork,
    /// The mock model as a model on this machine, unless it plays the providers.
    local: Option<HttpServer>,
}

/// One harness on one server.
struct Case<'a> {
    name: String,
    harness: &'static dyn Harness,
    installed: &'a Path,
    server: Server,
    mock: &'a MockSetup,
}

/// A running harness, whose model is the mock model.
struct Agent<'a> {
    chat: Box<dyn Chat>,
    mock_model: &'a MockModel,
    key: String,
}

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let mock = MockSetup::start(bench)?;
    let servers = bench.options.with_harness.servers.clone();
    for server in bench.servers().into_iter().filter(|server| servers.contains(server)) {
        for harness in bench.options.with_harness.harnesses.clone() {
            let name = format!("{}, {}", harness.name(), server.name());
            bench.run.announce(&format!("message: {name}"))?;
            match bench.harness(harness)? {
                Ok(installed) => Case { name, harness, installed: &installed, server, mock: &mock }.measure(bench)?,
                Err(why) => bench.cell(FIRST_TURN, &name, "every subject").skip(&why),
            }
        }
    }
    Ok(())
}

impl MockSetup {
    fn start(bench: &mut Bench) -> Result<MockSetup> {
        let mock_model = MockModel::logging(&bench.run.folder.join(mock_model::LOG))?;
        bench.run.results.prompt_log = Some(mock_model::LOG.into());
        if let Some(mounts) = &bench.options.with_harness.mounts {
            let network = IsolatedNetwork::playing(&mock_model, mounts, &bench.environment, &bench.run.folder)?;
            return Ok(MockSetup { mock_model, network, local: None });
        }
        let network = IsolatedNetwork::new()?;
        Ok(MockSetup { local: Some(mock_model.serve(network.bind(0)?)?), mock_model, network })
    }
}

impl Case<'_> {
    fn measure(&self, bench: &mut Bench) -> Result<()> {
        let mut subjects = vec![None];
        for subject in bench.options.subjects.clone() {
            if subject.runs_on(self.server) && (subject.is_peer() || subject.name() == LINK_CODE) {
                match bench.record_install(subject.name(), |bench| bench.install(subject))?.0? {
                    None => subjects.push(Some(subject)),
                    Some(why) => bench.cell(FIRST_TURN, &self.name, subject.name()).skip(&anyhow::anyhow!(why)),
                }
            }
        }
        for subject in subjects {
            let name = subject.map_or(NO_TOOL, Subject::name);
            bench.run.tick(name)?;
            let prompts = self.mock.network.inside(|| self.run_conversation(bench, subject));
            self.mock.network.record(self.harness.name(), &mut bench.run.results);
            match prompts {
                Ok(prompts) => tokens::count(bench, TOKENS, (&self.name, name), &prompts),
                Err(why) => bench.cell(FIRST_TURN, &self.name, name).fail(&why),
            }
        }
        Ok(())
    }

    /// Returns the prompts before and after the schemas were loaded.
    fn run_conversation(&self, bench: &mut Bench, subject: Option<&'static dyn Subject>) -> Result<[Prompt; 2]> {
        let name = subject.map_or(NO_TOOL, Subject::name);
        let shape = if name == LINK_CODE { delivery::SHAPE } else { SMALL };
        let Setup { workspace, project, .. } =
            bench.setup(subject.unwrap_or(&LinkCode { quiet: false }), self.server, shape)?;
        let (tap, mut tool, mut schemas) = (workspace.scratch.join("sent.jsonl"), None, Vec::new());
        if let Some(subject) = subject {
            let mut command = subject.prepare(&bench.environment, &workspace)?;
            let plain = Tool::new(&command, &[]);
            tool = Some(if name == LINK_CODE { plain.tapped(&tap)? } else { plain });
            let session = subject.start(&mut command, &workspace)?;
            let list = session.client().context("it is no MCP server")?.request("tools/list", json!({}))?;
            schemas = list["tools"].as_array().context("it lists no tools")?.clone();
        }

        let start = Instant::now();
        let mut agent = self.start(bench, &workspace, name, tool)?;
        let names: Vec<_> = schemas.iter().filter_map(|schema| schema["name"].as_str()).collect();
        let transcript = agent.turn(if names.is_empty() { Vec::new() } else { self.harness.load(&names) })?;
        let time = start.elapsed();
        let (before, after) =
            transcript.prompts.first().zip(transcript.prompts.last()).context("the harness sent no prompt")?;
        check_loaded(&schemas, after)?;
        bench.cell(FIRST_TURN, &self.name, name).add_time(time);
        for (metric, prompt) in BYTES.into_iter().zip([before, after]) {
            bench.cell(metric, &self.name, name).add(prompt.bytes as f64);
        }
        if name == LINK_CODE {
            delivery::measure(bench, self, &mut agent, project, &tap);
        }
        Ok([before.clone(), after.clone()])
    }

    fn start(&self, bench: &Bench, workspace: &Workspace, subject: &str, tool: Option<Tool>) -> Result<Agent<'_>> {
        let MockSetup { mock_model, network, local } = self.mock;
        let key = mock_model.register_agent(&format!("{}, {subject}", self.name))?;
        let access =
            Access { key: key.clone(), proxy: network.proxy.url(), local: local.as_ref().map(|local| local.address) };
        let chat =
            self.harness.start(&with_harness::launch(&bench.environment, self.installed, workspace, tool, access)?)?;
        Ok(Agent { chat, mock_model, key })
    }
}

impl Agent<'_> {
    fn turn(&mut self, calls: Vec<Call>) -> Result<Transcript> {
        adapters::turn(self.chat.as_mut(), self.mock_model, &self.key, calls)
    }
}

/// A prompt that lacks a schema would make its tool look cheap.
fn check_loaded(schemas: &[Value], prompt: &Prompt) -> Result<()> {
    let prompt = prompt.body.to_string();
    for schema in schemas {
        // Harnesses escape and shorten descriptions, so look for the plain words that one begins with.
        let description = schema["description"].as_str().unwrap_or_default().trim_start();
        let words: String =
            description.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == ' ').take(60).collect();
        ensure!(prompt.contains(words.trim_end()), "the schema of the tool {} did not reach the model", schema["name"]);
    }
    Ok(())
}
