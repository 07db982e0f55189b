//! An agent's own process, and the bench's end of the pipes to it.
//!
//! The bench writes a line with a number of edits. The agent makes them, and answers with a line of JSON.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, anyhow};
use lnk_testkit::{Project, Server, Stepper, output_tail};

use super::registry::Agent;
use super::runner::{Conversation, Runner};
use crate::results::Cell;
use crate::subjects::link_code::LinkCode;
use crate::subjects::{Subject, Workspace};
use crate::system::environment::Environment;

const LOG: &str = "log";
const MODULES: usize = 6;

/// The bench's hold on a running agent. Dropping it leaves the agent running.
pub(super) struct Service {
    pub(super) agent: Agent,
    process: Child,
    requests: ChildStdin,
    reports: BufReader<ChildStdout>,
}

impl Service {
    pub(super) fn spawn(agent: Agent, environment: &Environment) -> Result<Service> {
        let mut command = environment.command(std::env::current_exe()?);
        command.args(["agents", "run"]).arg(&agent.folder).current_dir(&agent.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(agent.folder.join(LOG))?);
        let mut process = command.spawn().with_context(|| format!("cannot start {}", agent.name))?;
        let (requests, reports) = process.stdin.take().zip(process.stdout.take()).context("the agent has no pipes")?;
        Ok(Service { agent, process, requests, reports: BufReader::new(reports) })
    }

    pub(super) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Sets the agent to work, and returns at once.
    pub(super) fn request_edits(&mut self, edits: usize) -> Result<()> {
        writeln!(self.requests, "{edits}").map_err(|_| self.ended())
    }

    /// Waits for the answers to the last request.
    pub(super) fn read_results(&mut self) -> Result<Cell> {
        let mut line = String::new();
        self.reports.read_line(&mut line)?;
        serde_json::from_str(&line).map_err(|_| self.ended())
    }

    fn ended(&mut self) -> anyhow::Error {
        // Its pipes close only as it exits, and its log is whole once it has.
        let _ = self.process.wait();
        let log = std::fs::read_to_string(self.agent.folder.join(LOG)).unwrap_or_default();
        anyhow!("{} ended: {}", self.agent.name, output_tail(&log))
    }
}

/// The body of an agent's process. Like any service, it goes on when whoever started it has gone.
pub(crate) fn serve(folder: &Path) -> Result<()> {
    let agent = Agent { name: folder.file_name().unwrap_or_default().display().to_string(), folder: folder.to_owned() };
    let record = agent.record()?;
    nix::unistd::setsid().context("an agent is started by `lnk-bench many`, and not from a shell")?;
    let _running = agent.mark_running()?;
    let server = Server::named(&record.server)?;
    let mut project = Project::generate(folder.join("project"), server.language(), MODULES)?;
    let workspace = Workspace { server, root: project.root().to_owned(), scratch: folder.to_owned() };
    let tool = LinkCode { quiet: false }.prepare(&Environment::users(record.link_code.parent())?, &workspace)?;
    let mut conversation = Runner::named(&record.harness)?.start(record.real_harness, tool, &workspace)?;
    let mut stepper = Stepper::new(record.seed);
    for request in std::io::stdin().lines().map_while(Result::ok) {
        let report = work(request.parse()?, &mut stepper, &mut project, conversation.as_mut())?;
        let _ = writeln!(std::io::stdout(), "{}", serde_json::to_string(&report)?);
    }
    loop {
        std::thread::park();
    }
}

fn work(edits: usize, stepper: &mut Stepper, project: &mut Project, harness: &mut dyn Conversation) -> Result<Cell> {
    for _ in 0..edits {
        stepper.step(project, |question| harness.ask(question))?;
    }
    let mut report = Cell::default();
    report.add_tally(&std::mem::take(&mut stepper.tally));
    Ok(report)
}
