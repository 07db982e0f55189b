//! Parses the command line, runs the scenario that it names, and prints the report.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use argh::FromArgs;
use lnk_testkit::{Server, one_line};

use crate::harnesses::spend::Dollars;
use crate::harnesses::{adapters, mock_model};
use crate::results::Results;
use crate::scenarios::many::registry::Registry;
use crate::scenarios::run::Finished;
use crate::scenarios::single::{corpus, with_harness};
use crate::scenarios::{many, single};
use crate::system::{home, interrupt};
use crate::{report, subjects};

/// Measure what Link Code costs and whether it is right, beside its peers.
#[derive(FromArgs)]
#[argh(
    example = "{command_name} single --quick --group edit --language go",
    example = "{command_name} single --group loop --server gopls --edits 2000 --seed 7",
    example = "{command_name} many --agents 16",
    error_code(1, "Link Code or the bare client gave a wrong answer, or failed."),
    error_code(2, "The bench could not run, or was interrupted.")
)]
struct Arguments {
    /// print the version
    #[argh(switch)]
    version: bool,
    #[argh(subcommand)]
    command: Option<Command>,
}

#[derive(FromArgs)]
#[argh(subcommand)]
enum Command {
    Single(Single),
    Many(Many),
    Agents(Agents),
    Report(Report),
    Model(Model),
}

/// Serve the mock model on loopback until stdin closes, for an agent that you run yourself.
#[derive(FromArgs)]
#[argh(subcommand, name = "model")]
struct Model {
    /// the file in which to keep every prompt
    #[argh(positional)]
    log: PathBuf,
}

/// Measure one agent's use, in a home of the bench's own.
#[derive(FromArgs)]
#[argh(subcommand, name = "single")]
struct Single {
    /// start, edit, navigate, scale, targets, loop, corpus, install, message or real; repeatable (default: the first six)
    #[argh(option)]
    group: Vec<String>,
    /// rust, go, python, typescript, c or java; repeatable (default: all but java, or all in the group corpus)
    #[argh(option)]
    language: Vec<String>,
    /// one server, such as ty; repeatable
    #[argh(option)]
    server: Vec<String>,
    /// link-code, quiet-rule, floor (a bare LSP client), serena, agent-lsp, cclsp or gopls-mcp; repeatable (default: all)
    #[argh(option)]
    subject: Vec<String>,
    /// no peers, no installs, few samples, and one server for each language
    #[argh(switch)]
    quick: bool,
    /// how many edits the group loop makes for each server (default: 50, or 15 with --quick), or corpus for each project (default: 10)
    #[argh(option)]
    edits: Option<usize>,
    /// have the group loop edit configuration files too; only Link Code then runs in it
    #[argh(switch)]
    config_edits: bool,
    /// a project of the corpus by its name, or a folder of your own; repeatable. With no --group, it runs corpus
    #[argh(option)]
    project: Vec<String>,
    /// have the group corpus keep the results of the projects that this build has finished, with these options
    #[argh(switch)]
    resume: bool,
    /// have the group corpus also ask, after each change, for only the new errors
    #[argh(switch)]
    since: bool,
    /// have the group corpus also rename five functions and move a file in each project
    #[argh(switch)]
    refactor: bool,
    /// the seed of random edits and declarations (default: 1)
    #[argh(option, default = "1")]
    seed: u64,
    /// empty the whole machine's file cache before each cold start (Linux, as root)
    #[argh(switch)]
    drop_caches: bool,
    /// claude-code, codex or openclaw; repeatable (default: all). With no --group, it runs install and message
    #[argh(option)]
    harness: Vec<String>,
    /// how a harness reaches the mock model: provider (the default, which needs root) or local
    #[argh(option)]
    model_via: Option<String>,
    /// send the prompts that message measures to Anthropic to be counted, with your ANTHROPIC_API_KEY
    #[argh(switch)]
    count_tokens: bool,
    /// let the group real spend money, with your ANTHROPIC_API_KEY
    #[argh(switch)]
    spend: bool,
    /// the most dollars that the group real may spend
    #[argh(option)]
    max_spend: Option<Dollars>,
    /// the model of the group real (default: claude-sonnet-5-6)
    #[argh(option)]
    model: Option<String>,
    /// the folder of the lnk-link-code to measure (default: beside the bench, then PATH)
    #[argh(option)]
    programs: Option<PathBuf>,
    /// words to store with the results
    #[argh(option)]
    note: Option<String>,
}

/// Measure 1, 2, 4 and more agents at once, as services in your own home.
#[derive(FromArgs)]
#[argh(subcommand, name = "many")]
struct Many {
    /// what runs each agent: script, claude-code, codex or openclaw (default: script)
    #[argh(option, default = "String::from(\"script\")")]
    harness: String,
    /// the most agents at once (default: 8)
    #[argh(option, default = "8")]
    agents: usize,
    /// the language of their projects (default: go)
    #[argh(option)]
    language: Option<String>,
    /// their server, such as ty
    #[argh(option)]
    server: Option<String>,
    /// how many edits each agent makes at each size (default: 50)
    #[argh(option, default = "50")]
    edits: usize,
    /// the seed of the first agent's edits (default: 1)
    #[argh(option, default = "1")]
    seed: u64,
    /// how the agents' names begin (default: bench-many)
    #[argh(option, default = "String::from(\"bench-many\")")]
    prefix: String,
    /// leave the agents running at the end
    #[argh(switch)]
    keep: bool,
    /// the folder of the lnk-link-code to measure; the agents then run in the bench's own home
    #[argh(option)]
    programs: Option<PathBuf>,
    /// words to store with the results
    #[argh(option)]
    note: Option<String>,
}

/// List the agents that `many` has left, or delete one.
#[derive(FromArgs)]
#[argh(subcommand, name = "agents")]
struct Agents {
    #[argh(subcommand)]
    action: Option<AgentsAction>,
}

#[derive(FromArgs)]
#[argh(subcommand)]
enum AgentsAction {
    Delete(Delete),
    Run(RunAgent),
    Tap(Tap),
}

/// Stop an agent and remove its folder.
#[derive(FromArgs)]
#[argh(subcommand, name = "delete")]
struct Delete {
    /// its name, as `lnk-bench agents` lists it
    #[argh(positional)]
    name: String,
}

/// Be an agent. `many` runs this; you need not.
#[derive(FromArgs)]
#[argh(subcommand, name = "run")]
struct RunAgent {
    /// the agent's folder
    #[argh(positional)]
    folder: PathBuf,
}

/// Run an MCP server, and copy what it sends to a file. `single` runs this; you need not.
#[derive(FromArgs)]
#[argh(subcommand, name = "tap")]
struct Tap {
    /// the file
    #[argh(positional)]
    file: PathBuf,
    /// the server's command
    #[argh(positional)]
    command: Vec<String>,
}

/// Print a stored run again (default: the newest), or compare two.
#[derive(FromArgs)]
#[argh(subcommand, name = "report")]
struct Report {
    /// write all the runs as one Markdown page to this file, with its plots in a folder beside it
    #[argh(option)]
    page: Option<PathBuf>,
    /// each a run's name, its folder or its results.json
    #[argh(positional)]
    runs: Vec<PathBuf>,
}

/// Runs the `lnk-bench` command with this process's arguments.
pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "lnk-bench: {}", one_line(&format!("{error:#}"), 4000));
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode> {
    let words =
        std::env::args_os().skip(1).map(|word| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8")));
    let words = words.collect::<Result<Vec<_>>>()?;
    let arguments = match Arguments::from_args(&["lnk-bench"], &words.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(arguments) => arguments,
        Err(help) if help.status.is_ok() => return report::print(&help.output).map(|()| ExitCode::SUCCESS),
        Err(refusal) => bail!("{} (see `lnk-bench --help`)", refusal.output),
    };
    match arguments.command {
        _ if arguments.version => report::print(concat!("lnk-bench ", env!("CARGO_PKG_VERSION"), "\n"))?,
        Some(Command::Single(single)) => return measure(single::run, single.options()?),
        Some(Command::Many(many)) => return measure(many::run, many.options()?),
        Some(Command::Agents(agents)) => agents.run()?,
        Some(Command::Report(report)) => report.run()?,
        Some(Command::Model(model)) => {
            return mock_model::serve_until_end_of_input(&model.log).map(|()| ExitCode::SUCCESS);
        }
        None => bail!("name a command: single, many, agents, report or model (see `lnk-bench --help`)"),
    }
    Ok(ExitCode::SUCCESS)
}

fn measure<O>(run: fn(O) -> Result<Finished>, options: O) -> Result<ExitCode> {
    interrupt::listen()?;
    let Finished { results, folder, outcome } = run(options)?;
    report::write(&folder.join("report.md"), std::slice::from_ref(&results), report::Audience::Owner)?;
    if !results.interrupted {
        report::print(&report::text(&results))?;
    }
    let _ = writeln!(std::io::stderr(), "Results are in {}", folder.display());
    outcome?;
    let mut ours = results
        .cells
        .iter()
        .filter(|cell| [subjects::LINK_CODE, subjects::BARE_CLIENT].contains(&cell.subject.as_str()));
    Ok(ExitCode::from(u8::from(ours.any(|cell| cell.wrong > 0 || cell.failed))))
}

impl Single {
    fn options(self) -> Result<single::Options> {
        let Single { quick, config_edits, seed, drop_caches, .. } = self;
        let mut groups = choose("group", &self.group, single::GROUPS.iter(), |group| group.name)?;
        if self.group.is_empty() {
            if !self.project.is_empty() {
                groups.retain(|group| group.name == corpus::GROUP);
            } else if self.harness.is_empty() {
                groups.retain(|group| group.name != corpus::GROUP && !with_harness::GROUPS.contains(&group.name));
            } else {
                groups.retain(|group| [with_harness::INSTALL, with_harness::MESSAGE].contains(&group.name));
            }
        }
        let mut subjects = choose("subject", &self.subject, subjects::ALL.iter().copied(), |subject| subject.name())?;
        if quick {
            let peer = subjects.iter().find(|subject| subject.is_peer() && !self.subject.is_empty());
            if let Some(peer) = peer {
                bail!("--quick runs no peer: leave it out to measure {}", peer.name());
            }
            subjects.retain(|subject| !subject.is_peer());
        }
        let mut servers = servers(&self.language, &self.server, quick)?;
        let edits = self.edits.unwrap_or(if quick { 15 } else { 50 });
        ensure!(edits > 0, "--edits must be 1 or more");
        let names: Vec<_> = groups.iter().map(|group| group.name).collect();
        ensure!(
            !config_edits || names.contains(&"loop"),
            "--config-edits is for the group loop: add --group loop, or leave it out"
        );
        let corpus = self.corpus_options(names.contains(&corpus::GROUP))?;
        let uses_harness = |name| with_harness::GROUPS.contains(name);
        ensure!(
            self.harness.is_empty() || names.iter().any(uses_harness),
            "--harness is for the groups install, message and real: add one with --group, or leave it out"
        );
        // A prompt hardly depends on the server, and every peer runs on this one.
        let for_harnesses =
            if self.language.is_empty() && self.server.is_empty() { vec![Server::Gopls] } else { servers.clone() };
        if names.iter().all(uses_harness) {
            servers.retain(|server| names.contains(&with_harness::MESSAGE) && for_harnesses.contains(server));
        }
        let harnesses = choose("harness", &self.harness, adapters::ALL.iter().copied(), |harness| harness.name())?;
        let Single { programs, note, model_via, count_tokens, spend, max_spend, model, .. } = self;
        let request = with_harness::Request {
            groups: &names,
            quick,
            harnesses,
            servers: for_harnesses,
            model_via,
            count_tokens,
            spend,
            max_spend,
            model,
        };
        let with_harness = request.into_options()?;
        Ok(single::Options {
            groups,
            servers,
            subjects,
            quick,
            edits,
            config_edits,
            seed,
            drop_caches,
            programs,
            note,
            corpus,
            with_harness,
        })
    }

    fn corpus_options(&self, is_chosen: bool) -> Result<corpus::Options> {
        let Single { resume, since, refactor, .. } = *self;
        ensure!(
            is_chosen || (self.project.is_empty() && !resume && !since && !refactor),
            "--project, --resume, --since and --refactor are for the group corpus: add --group corpus"
        );
        ensure!(!is_chosen || !self.quick, "--quick installs nothing: choose a few projects with --project instead");
        let projects = corpus::choose(&self.project, &self.language)?;
        Ok(corpus::Options { projects, changes: self.edits.unwrap_or(10), since, refactor, resume })
    }
}

impl Many {
    fn options(self) -> Result<many::Options> {
        let Many { agents, edits, seed, prefix, keep, programs, note, .. } = self;
        ensure!(agents > 0 && edits > 0, "--agents and --edits must be 1 or more");
        let server = match (&self.language, &self.server) {
            (None, None) => Server::Gopls,
            (language, server) => match servers(language.as_slice(), server.as_slice(), true)?[..] {
                [server] => server,
                _ => bail!("that server is not for that language: give only --server or --language"),
            },
        };
        let harness = many::runner::Runner::named(&self.harness)?;
        Ok(many::Options { harness, server, agents, edits, seed, prefix, keep, programs, note })
    }
}

impl Agents {
    fn run(self) -> Result<()> {
        match &self.action {
            Some(AgentsAction::Run(RunAgent { folder })) => return many::service::serve(folder),
            Some(AgentsAction::Tap(Tap { file, command })) => return adapters::answers::tap(file, command),
            _ => {}
        }
        let mut agents = Registry::users()?.agents()?;
        agents.extend(Registry::within(&home::location()?).agents()?);
        let Some(AgentsAction::Delete(Delete { name })) = self.action else {
            return report::print(&report::agents(&agents));
        };
        let agent = agents.iter().find(|agent| agent.name == name);
        agent.with_context(|| format!("no agent is named {name:?}: `lnk-bench agents` lists them"))?.delete()
    }
}

impl Report {
    fn run(mut self) -> Result<()> {
        if self.runs.is_empty() {
            self.runs.push(Results::latest()?);
        }
        let runs = self.runs.iter().map(|run| Results::open(run)).collect::<Result<Vec<_>>>()?;
        match (self.page, runs.as_slice()) {
            (Some(page), runs) => report::write(&page, runs, report::Audience::Public),
            (None, [run]) => report::print(&report::text(run)),
            (None, [before, after]) => report::print(&report::comparison(before, after)),
            (None, _) => bail!("name one run to print or two to compare, or pass --page to join more"),
        }
    }
}

/// The items that are named, in their own order, or all if none is.
fn choose<T: Copy>(
    kind: &str,
    names: &[String],
    items: impl Iterator<Item = T> + Clone,
    name: impl Fn(T) -> &'static str,
) -> Result<Vec<T>> {
    let mut known: Vec<_> = items.clone().map(&name).collect();
    known.dedup();
    if let Some(unknown) = names.iter().find(|asked| !known.contains(&asked.as_str())) {
        bail!("no {kind} is named {unknown:?}: choose from {}", known.join(", "));
    }
    Ok(items.filter(|&item| names.is_empty() || names.iter().any(|asked| asked == name(item))).collect())
}

/// The servers that are named, and those of the languages that are.
fn servers(languages: &[String], names: &[String], one_each: bool) -> Result<Vec<Server>> {
    let mut servers = choose("language", languages, Server::ALL.iter().copied(), |server| server.language().name())?;
    if one_each {
        servers.dedup_by_key(|server| server.language());
    }
    if languages.is_empty() {
        // jdtls takes many times longer to start than any other, so it runs only on request.
        servers.retain(|&server| names.is_empty() && server != Server::Jdtls);
    }
    let named = names.iter().map(|name| Server::named(name)).collect::<Result<Vec<_>>>()?;
    if one_each {
        servers.retain(|server| named.iter().all(|named| named.language() != server.language()));
    }
    Ok(Server::ALL.iter().copied().filter(|server| servers.contains(server) || named.contains(server)).collect())
}
