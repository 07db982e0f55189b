//! An agent's own process, and the bench's end of the pipes to it.
//!
//! The bench writes a line with a number of edits. The agent makes them, and answers with a line of JSON.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, anyhow};

use super::harness::{Conversation, Runner};
use super::registry::Agent;
use crate::edit_loop::Stepper;
use crate::environment::Environment;
use crate::project::Project;
use crate::results::Cell;
use crate::server::Server;
use crate::subject::link_code::LinkCode;
use crate::subject::{Site, Subject};
use crate::text::last_words;

const LOG: &str = "log";
const MODULES: usize = 6;

/// The bench's hold on a running agent. Dropping it leaves the agent running.
pub(super) struct Service {
    pub(super) agent: Agent,
    process: Child,
    orders: ChildStdin,
    reports: BufReader<ChildStdout>,
}

impl Service {
    pub(super) fn spawn(agent: Agent, environment: &Environment) -> Result<Service> {
        let mut command = environment.command(std::env::current_exe()?);
        command.args(["agents", "run"]).arg(&agent.folder).current_dir(&agent.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(agent.folder.join(LOG))?);
        let mut process = command.spawn().with_context(|| format!("cannot start {}", agent.name))?;
        let (orders, reports) = process.stdin.take().zip(process.stdout.take()).context("the agent has no pipes")?;
        Ok(Service { agent, process, orders, reports: BufReader::new(reports) })
    }

    pub(super) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Sets the agent to work, and returns at once.
    pub(super) fn order(&mut self, edits: usize) -> Result<()> {
        writeln!(self.orders, "{edits}").map_err(|_| self.ended())
    }

    /// Waits for the answers to the last order.
    pub(super) fn report(&mut self) -> Result<Cell> {
        let mut line = String::new();
        self.reports.read_line(&mut line)?;
        serde_json::from_str(&line).map_err(|_| self.ended())
    }

    fn ended(&mut self) -> anyhow::Error {
        // Its pipes close only as it exits, and its log is whole once it has.
        let _ = self.process.wait();
        let log = std::fs::read_to_string(self.agent.folder.join(LOG)).unwrap_or_default();
        anyhow!("{} ended: {}", self.agent.name, last_words(&log))
    }
}

/// The body of an agent's process. Like any service, it goes on when whoever started it has gone.
pub(crate) fn serve(folder: &Path) -> Result<()> {
    let agent = Agent { name: folder.file_name().unwrap_or_default().display().to_string(), folder: folder.to_owned() };
    let record = agent.record()?;
    nix::unistd::setsid().context("an agent is started by `lnk-bench many`, and not from a shell")?;
    let _running = agent.embody()?;
    let server = Server::named(&record.server)?;
    let mut project = Project::generate(folder.join("project"), server.language(), MODULES)?;
    let site = Site { server, root: project.root().to_owned(), scratch: folder.to_owned() };
    let tool = LinkCode { quiet: false }.prepare(&Environment::users(record.link_code.parent())?, &site)?;
    let mut conversation = Runner::named(&record.harness)?.start(record.seat, tool, &site)?;
    let mut stepper = Stepper::new(record.seed);
    for order in std::io::stdin().lines().map_while(Result::ok) {
        let report = work(order.parse()?, &mut stepper, &mut project, conversation.as_mut())?;
        let _ = writeln!(std::io::stdout(), "{}", serde_json::to_string(&report)?);
    }
    loop {
        std::thread::park();
    }
}

fn work(edits: usize, stepper: &mut Stepper, project: &mut Project, harness: &mut dyn Conversation) -> Result<Cell> {
    (0..edits).try_for_each(|_| stepper.step(project, |question| harness.ask(question)))?;
    let mut report = Cell::default();
    report.add_tally(&std::mem::take(&mut stepper.tally));
    Ok(report)
}
