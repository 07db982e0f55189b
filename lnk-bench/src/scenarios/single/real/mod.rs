//! The group `real`: coding tasks for a real model, with and without Link Code. It spends the user's money.

mod task;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lnk_testkit::Server;

use self::task::Task;
use super::Bench;
use super::with_harness::{self, NO_TOOL, REAL, Request};
use crate::harnesses::adapters::claude_code::ClaudeCode;
use crate::harnesses::adapters::{Access, Harness, Tool};
use crate::harnesses::isolated_network::IsolatedNetwork;
use crate::harnesses::mock_model::made_up_key;
use crate::harnesses::spend::{Bill, BillingProxy, Dollars, MODEL, Price, Usage, UsersKey};
use crate::results::Metric;
use crate::subjects::link_code::LinkCode;
use crate::subjects::{LINK_CODE, Subject, Workspace};

const SOLVED: Metric = Metric::new(REAL, "task solved", "%");
const TURNS: Metric = Metric::new(REAL, "turns of the model", "turns");
const INPUT: Metric = Metric::new(REAL, "tokens in, cached ones too", "tokens");
const OUTPUT: Metric = Metric::new(REAL, "tokens out", "tokens");
const COST: Metric = Metric::new(REAL, "cost", "US cents");
const TOTAL: Metric = Metric::new(REAL, "counted against --max-spend", "US cents");

const SERVER: Server = Server::Pyright;
/// The model may run it in both arms, so that the one without Link Code is not blind.
const CHECKER: &str = "pyright";
const MOST_TURNS: &str = "30";
/// The longest reply is what each request must reserve, and the harness's own limit is eight times this.
const LONGEST_REPLY: &str = "16000";

/// The estimate's guess at a task.
const USUAL_TURNS: usize = 12;
const USUAL_TURN: Usage = Usage {
    input: 0,
    cache_write: 3000,
    cache_write_for_an_hour: 0,
    cache_read: 20_000,
    output: 400,
    is_regional: false,
};

/// The user's consent to spend. The group cannot run without it.
pub(super) struct Spending {
    key: UsersKey,
    cap: Dollars,
    price: &'static Price,
}

impl Spending {
    pub(super) fn new(request: &Request) -> Result<Spending> {
        let needs = [
            (request.spend, "--spend"),
            (request.max_spend.is_some(), "--max-spend DOLLARS"),
            (UsersKey::is_set(), "your key in ANTHROPIC_API_KEY"),
        ];
        let missing: Vec<_> = needs.into_iter().filter_map(|(is_given, need)| (!is_given).then_some(need)).collect();
        let Some(cap) = request.max_spend.filter(|_| missing.is_empty()) else {
            bail!("the group real spends money, and does not start without {}", missing.join(" and "));
        };
        let has_claude_code = request.harnesses.iter().any(|harness| harness.name() == ClaudeCode.name());
        ensure!(has_claude_code, "the group real runs only Claude Code: add --harness {}", ClaudeCode.name());
        let price = Price::named(request.model.as_deref().unwrap_or(MODEL))?;
        Ok(Spending { key: UsersKey::read("the group real")?, cap, price })
    }

    /// Fails unless the user says yes.
    pub(super) fn ask(&self) -> Result<()> {
        let tasks = task::all()?.len();
        let estimate = self.price.of(&USUAL_TURN) * (2 * tasks * USUAL_TURNS) as u64;
        write!(
            std::io::stderr(),
            "The group real sends {tasks} tasks to Anthropic's {}, with and without Link Code, on your key.\n\
             The estimate is {estimate}, at a guess of {USUAL_TURNS} turns a task. It stops at {}.\nSpend it? [y/N] ",
            self.price.model,
            self.cap,
        )?;
        let mut answer = String::new();
        let is_yes =
            std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&&*answer.trim().to_lowercase());
        ensure!(is_yes, "nothing was spent, as the answer was not yes");
        Ok(())
    }
}

struct Experiment<'a> {
    installed: &'a Path,
    access: Access,
    model: &'static str,
}

struct Attempt {
    /// How the harness's turn ended.
    ending: Result<()>,
    is_solved: bool,
}

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    bench.run.announce("real")?;
    let installed = match bench.harness(&ClaudeCode)?.and_then(|installed| ready(bench).map(|()| installed)) {
        Ok(installed) => installed,
        Err(why) => {
            bench.cell(SOLVED, "every task", "every subject").skip(&why.context("nothing was spent"));
            return Ok(());
        }
    };
    let Spending { key, cap, price } =
        bench.options.with_harness.spending.take().context("the user has not agreed to spend")?;
    bench.run.results.versions.insert("model".into(), price.model.into());
    let (network, proxy_key) = (IsolatedNetwork::new()?, made_up_key()?);
    let billing = BillingProxy::open(network.bind(0)?, key, proxy_key.clone(), cap)?;
    let access = Access { key: proxy_key, proxy: network.proxy.url(), local: Some(billing.address()) };
    let experiment = Experiment { installed: &installed, access, model: price.model };
    let outcome = network.inside(|| experiment.all(bench, &billing));
    // Even a run that was interrupted says what it spent.
    bench.cell(TOTAL, "every task", "every subject").add(billing.committed().cents());
    network.record(ClaudeCode.name(), &mut bench.run.results);
    bench.run.results.add_hosts(billing.hosts().take("running the group real"));
    outcome
}

/// Finds what is missing before any money goes.
fn ready(bench: &mut Bench) -> Result<()> {
    let version = bench.environment.server_version(SERVER)?;
    bench.run.results.versions.insert(SERVER.name().into(), version);
    if let Some(why) = bench.install(&LinkCode { quiet: false })? {
        bail!("{LINK_CODE}: {why}");
    }
    task::try_checker(&bench.environment)
}

impl Experiment<'_> {
    fn all(&self, bench: &mut Bench, billing: &BillingProxy) -> Result<()> {
        let (mut arms, mut stopped) = ([NO_TOOL, LINK_CODE], None);
        for task in task::all()? {
            for arm in arms {
                if stopped.is_none() {
                    bench.run.announce(&format!("real: {}, {arm}", task.name))?;
                    let attempt = self.one(bench, &task, arm)?;
                    let bill = billing.bill();
                    stopped = bill.stop.as_ref().map(ToString::to_string);
                    if stopped.is_none() {
                        record(bench, &task.name, arm, attempt, &bill);
                    }
                }
                if let Some(why) = &stopped {
                    bench.cell(SOLVED, &task.name, arm).skip(&anyhow!("{why}"));
                }
            }
            // Whichever goes second may find the first's prompt cached.
            arms.reverse();
        }
        Ok(())
    }

    fn one(&self, bench: &Bench, task: &Task, arm: &str) -> Result<Attempt> {
        let (environment, folder) = (&bench.environment, bench.environment.new_folder()?);
        let workspace = Workspace { server: SERVER, root: folder.join("project"), scratch: folder.join("scratch") };
        task.write(&workspace.root)?;
        let mut tool = None;
        if arm == LINK_CODE {
            tool = Some(Tool::new(&LinkCode { quiet: false }.prepare(environment, &workspace)?, &[]));
        }
        let launch = with_harness::launch(environment, self.installed, &workspace, tool, self.access.clone())?;
        let mut command = ClaudeCode::command(&launch, &[CHECKER])?;
        command.args(["--model", self.model, "--max-turns", MOST_TURNS]).env("PATH", environment.search_path());
        // The harness's own errands would go to a small model, whose price the bench does not know.
        command.env("ANTHROPIC_DEFAULT_HAIKU_MODEL", self.model).env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", LONGEST_REPLY);
        // With an address other than Anthropic's it would load every schema at once, unlike a user's.
        command.env("ENABLE_TOOL_SEARCH", "true");
        let prompt = format!("{} The only command you may run is `{CHECKER}`.", task.prompt);
        let ending = ClaudeCode::run(&mut command).and_then(|mut chat| chat.send(&prompt));
        Ok(Attempt { ending, is_solved: task.is_solved(environment, &workspace.root)? })
    }
}

fn record(bench: &mut Bench, task: &str, arm: &str, attempt: Attempt, bill: &Bill) {
    let solved = bench.cell(SOLVED, task, arm);
    if let Err(why) = &attempt.ending {
        solved.skip(why);
    }
    // A model that ran out of turns has had its try, and leaving it out would flatter its arm.
    if bill.turns > 0 {
        solved.add(if attempt.is_solved { 100.0 } else { 0.0 });
    }
    let (turns, usage) = (bill.turns as f64, &bill.usage);
    for (metric, figure) in
        [(TURNS, turns), (INPUT, usage.all_input() as f64), (OUTPUT, usage.output as f64), (COST, bill.cost.cents())]
    {
        bench.cell(metric, task, arm).add(figure);
    }
}
