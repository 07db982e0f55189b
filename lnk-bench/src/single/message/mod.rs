//! The group `message`: what a real harness sends its model, with no tool, with ours and with each peer's.

mod delivery;
mod tokens;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::harnessed::{self, MESSAGE, NO_TOOL};
use super::rig::{SMALL, Setup};
use crate::harness::{self, Access, Chat, Harness, Tool};
use crate::network::Enclosure;
use crate::network::http::Server as HttpServer;
use crate::results::Metric;
use crate::server::Server;
use crate::stand_in::{self, Call, Heard, Prompt, StandIn};
use crate::subject::link_code::LinkCode;
use crate::subject::{LINK_CODE, Site, Subject};

const FIRST_TURN: Metric = Metric::new(MESSAGE, "the harness's start and a turn that loads the schemas", "ms");
const BYTES: [Metric; 2] = [
    Metric::new(MESSAGE, "prompt before the schemas are loaded", "bytes"),
    Metric::new(MESSAGE, "prompt after the schemas are loaded", "bytes"),
];
const TOKENS: [Metric; 2] = [
    Metric::new(MESSAGE, "tokens before the schemas are loaded", "tokens"),
    Metric::new(MESSAGE, "tokens after the schemas are loaded", "tokens"),
];

/// The stand-in, and the way to it.
struct Stage {
    stand_in: StandIn,
    enclosure: Enclosure,
    /// The stand-in as a model on this machine, unless it plays the providers.
    local: Option<HttpServer>,
}

/// One harness on one server.
struct Case<'a> {
    name: String,
    harness: &'static dyn Harness,
    installed: &'a Path,
    server: Server,
    stage: &'a Stage,
}

/// A running harness, whose model is the stand-in.
struct Agent<'a> {
    chat: Box<dyn Chat>,
    stand_in: &'a StandIn,
    key: String,
}

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let stage = Stage::set(bench)?;
    let servers = bench.options.harnessed.servers.clone();
    for server in bench.servers().into_iter().filter(|server| servers.contains(server)) {
        for harness in bench.options.harnessed.harnesses.clone() {
            let name = format!("{}, {}", harness.name(), server.name());
            bench.run.announce(&format!("message: {name}"))?;
            match bench.harness(harness)? {
                Ok(installed) => Case { name, harness, installed: &installed, server, stage: &stage }.measure(bench)?,
                Err(why) => bench.cell(FIRST_TURN, &name, "every subject").skip(&why),
            }
        }
    }
    Ok(())
}

impl Stage {
    fn set(bench: &mut Bench) -> Result<Stage> {
        let stand_in = StandIn::logging(&bench.run.folder.join(stand_in::LOG))?;
        bench.run.results.prompt_log = Some(stand_in::LOG.into());
        if let Some(mounts) = &bench.options.harnessed.mounts {
            let enclosure = Enclosure::playing(&stand_in, mounts, &bench.environment, &bench.run.folder)?;
            return Ok(Stage { stand_in, enclosure, local: None });
        }
        let enclosure = Enclosure::new()?;
        Ok(Stage { local: Some(stand_in.serve(enclosure.bind(0)?)?), stand_in, enclosure })
    }
}

impl Case<'_> {
    fn measure(&self, bench: &mut Bench) -> Result<()> {
        let mut subjects = vec![None];
        for subject in bench.options.subjects.clone() {
            if subject.runs_on(self.server) && (subject.is_peer() || subject.name() == LINK_CODE) {
                match bench.watching(subject.name(), |bench| bench.install(subject))?.0? {
                    None => subjects.push(Some(subject)),
                    Some(why) => bench.cell(FIRST_TURN, &self.name, subject.name()).skip(&anyhow::anyhow!(why)),
                }
            }
        }
        for subject in subjects {
            let name = subject.map_or(NO_TOOL, Subject::name);
            bench.run.tick(name)?;
            let prompts = self.stage.enclosure.inside(|| self.converse(bench, subject));
            self.stage.enclosure.record(self.harness.name(), &mut bench.run.results);
            match prompts {
                Ok(prompts) => tokens::count(bench, TOKENS, (&self.name, name), &prompts),
                Err(why) => bench.cell(FIRST_TURN, &self.name, name).fail(&why),
            }
        }
        Ok(())
    }

    /// Returns the prompts before and after the schemas were loaded.
    fn converse(&self, bench: &mut Bench, subject: Option<&'static dyn Subject>) -> Result<[Prompt; 2]> {
        let name = subject.map_or(NO_TOOL, Subject::name);
        let shape = if name == LINK_CODE { delivery::SHAPE } else { SMALL };
        let Setup { site, project, .. } =
            bench.setup(subject.unwrap_or(&LinkCode { quiet: false }), self.server, shape)?;
        let (tap, mut tool, mut schemas) = (site.scratch.join("sent.jsonl"), None, Vec::new());
        if let Some(subject) = subject {
            let mut command = subject.prepare(&bench.environment, &site)?;
            let plain = Tool::new(&command, &[]);
            tool = Some(if name == LINK_CODE { plain.tapped(&tap)? } else { plain });
            let session = subject.start(&mut command, &site)?;
            let list = session.client().context("it is no MCP server")?.request("tools/list", json!({}))?;
            schemas = list["tools"].as_array().context("it lists no tools")?.clone();
        }

        let start = Instant::now();
        let mut agent = self.start(bench, &site, name, tool)?;
        let names: Vec<_> = schemas.iter().filter_map(|schema| schema["name"].as_str()).collect();
        let heard = agent.turn(if names.is_empty() { Vec::new() } else { self.harness.load(&names) })?;
        let time = start.elapsed();
        let (before, after) = heard.prompts.first().zip(heard.prompts.last()).context("the harness sent no prompt")?;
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

    fn start(&self, bench: &Bench, site: &Site, subject: &str, tool: Option<Tool>) -> Result<Agent<'_>> {
        let Stage { stand_in, enclosure, local } = self.stage;
        let key = stand_in.admit(&format!("{}, {subject}", self.name))?;
        let access =
            Access { key: key.clone(), proxy: enclosure.proxy.url(), local: local.as_ref().map(|local| local.address) };
        let chat = self.harness.start(&harnessed::launch(&bench.environment, self.installed, site, tool, access)?)?;
        Ok(Agent { chat, stand_in, key })
    }
}

impl Agent<'_> {
    fn turn(&mut self, calls: Vec<Call>) -> Result<Heard> {
        harness::turn(self.chat.as_mut(), self.stand_in, &self.key, calls)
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
