//! typescript-language-server, over TypeScript 5. Pushed diagnostics can be stale, so we call tsserver's
//! `syntacticDiagnosticsSync` and `semanticDiagnosticsSync` for each file, through the server.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};

use serde_json::{Value, json};

use super::compiler::Compiler;
use super::components::plugin;
use super::projects::{self, Inspection, Projects, Server};
use super::{check, components, incremental, toolchain, tsconfig};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::line_index::LineBreaks;
use crate::base::path::{extension, normalize};
use crate::base::sync::lock;
use crate::extension::toolchain::Invocation;
use crate::extension::{Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction};
use crate::lsp::json::{items, number, string};
use crate::lsp::{Client, Connection, Encoding, Initialization, Pending, Problem};
use crate::vfs::{Change, Input};

const ASK_TSSERVER: &str = "typescript.tsserverRequest";

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["typescript-language-server"],
    server_name: None,
    arguments: &[],
    encoding: Encoding { line_breaks: LineBreaks::WithSeparators, counts_bom: false },
    fits: |info| info.offers_command(ASK_TSSERVER),
    create,
};

/// Editor plugins, such as Next.js's, add problems from this code up, which the compiler never gives.
const FIRST_PLUGIN_CODE: u32 = 70_000;

struct Tsserver {
    projects: Projects,
    /// Tells tsserver of components before its first project. `None` if it does not have our plugin.
    plugin: Option<Once>,
    /// For each tsconfig, the errors in those that it extends, which tsserver keeps to itself.
    base_errors: Mutex<HashMap<PathBuf, Vec<(PathBuf, Problem)>>>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let mut options = json!({
        "disableAutomaticTypingAcquisition": true,
        // tsserver's own watcher is seconds late, and its syntax server gives half answers while a project loads.
        "tsserver": {"useClientFileWatcher": true, "useSyntaxServer": "never"},
    });
    let own = toolchain::own_typescript(start.files, start.root).filter(|package| toolchain::has_tsserver(package));
    if let Some(package) = &own {
        options["tsserver"]["path"] = package.join("lib/tsserver.js").to_string_lossy().into();
    }
    let plugin = plugin::install(start).map(|option| {
        options["plugins"] = option;
        Once::new()
    });
    // A framework's plugin gives tsserver other text than the files have, so the two are not combined.
    if plugin.is_none()
        && let Some(option) = incremental::install(start)
    {
        options["plugins"] = option;
    }
    let served = own.and_then(|it| it.canonicalize().ok()).or_else(|| toolchain::typescript_of(&start.runner.program));
    let compiler = served.as_ref().map(|package| Compiler::new(Invocation::new(&package.join("bin/tsc"))));
    let adapter = Tsserver { projects: Projects::new(start, compiler, served), plugin, base_errors: Mutex::default() };
    Ok((Box::new(adapter), Initialization { options, ..Initialization::default() }))
}

impl Adapter for Tsserver {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        if self.projects.has_lost_untyped_module(change) {
            Reaction::Restart
        } else {
            projects::reaction(client, change)
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(server, changes);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        check::check(self, server, check)
    }

    fn checks_unsaved_text(&self) -> bool {
        true
    }
}

impl Navigator for Tsserver {
    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        if components::is_component(file) {
            let place = self.projects.layout.around(server.files, file);
            if let Some(cause) = plugin::why_unread(server.files, &place, file, self.plugin.is_some()) {
                return Ok(Loaded::No(cause));
            } else if self.config_of(server, file)?.is_none() {
                return Ok(Loaded::No(check::outside_every_config()));
            }
        }
        self.load_project(server, file)
    }

    /// When tsserver dies, the server lives on and answers everything with nothing.
    fn validate_since(&self, server: Connection<'_>, _: u64) -> Outcome<()> {
        body(server, ask(server, "status", json!({}))).map(drop)
    }
}

impl Server for Tsserver {
    fn projects(&self) -> &Projects {
        &self.projects
    }

    fn find_config(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        let mut configured = None;
        if let Some(plugin) = &self.plugin {
            plugin.call_once(|| configured = Some(ask(server, "configure", plugin::configuration())));
        }
        configured.map(Pending::wait).transpose()?;
        let find = || {
            let arguments = json!({"file": file.to_string_lossy(), "needFileNameList": false});
            let info = body(server, ask(server, "projectInfo", arguments))?;
            if info["languageServiceDisabled"] == true {
                return Err(server.kill("gave up on a project with too much JavaScript (exclude some in its tsconfig)"));
            }
            Ok(Some(normalize(Path::new(string(&info["configFileName"])))).filter(|path| extension(path) == "json"))
        };
        // For a closed file it names any loaded project that has it, even one that only imports it.
        let place = self.projects.layout.around(server.files, file);
        let is_own = |config: &PathBuf| place.nearest().is_some_and(|nearest| nearest.parent() == config.parent());
        match unless_refused(find())?.flatten() {
            Some(config) if is_own(&config) => Ok(Some(config)),
            _ => server.open(file).map_err(Into::into).and_then(|_open| find()),
        }
    }

    fn ask_problems<'a>(&self, server: Connection<'a>, file: &Path, config: Option<&Path>) -> Vec<Pending<'a>> {
        let arguments = in_project(file, config);
        ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"].map(|it| ask(server, it, arguments.clone())).into()
    }

    fn read_problems(&self, server: Connection<'_>, replies: Vec<Pending<'_>>) -> Outcome<Vec<Problem>> {
        let bodies = replies.into_iter().map(|reply| body(server, reply)).collect::<Outcome<Vec<_>>>()?;
        let is_the_compilers = |it: &&Value| it["source"].is_null() && number(&it["code"]) < FIRST_PLUGIN_CODE;
        Ok(bodies.iter().flat_map(items).filter(is_the_compilers).map(read_problem).collect())
    }

    fn inspect(&self, server: Connection<'_>, config: &Path, anchor: &Path) -> Outcome<Inspection> {
        let mut arguments = in_project(anchor, Some(config));
        arguments["needFileNameList"] = true.into();
        let listing = ask(server, "projectInfo", arguments);
        let placed = ask(server, "semanticDiagnosticsSync", in_project(config, Some(config)));
        let unplaced =
            ask(server, "compilerOptionsDiagnostics-full", json!({"projectFileName": config.to_string_lossy()}));

        let mut inspection = self.inspect_bases(server, config)?;
        let listing = body(server, listing)?;
        let files = items(&listing["fileNames"]).iter().map(|name| PathBuf::from(string(name)));
        let is_configuration = |file: &PathBuf| {
            extension(file) == "json" && server.client.read_set().get(file) == Some(Input::Configuration)
        };
        inspection.files = Arc::new(files.filter(|file| !is_configuration(file)).collect());
        let problems = self.read_problems(server, vec![placed, unplaced])?;
        inspection.problems.splice(..0, problems.into_iter().map(|problem| (config.to_owned(), problem)));
        Ok(inspection)
    }
}

impl Tsserver {
    fn inspect_bases(&self, server: Connection<'_>, config: &Path) -> Outcome<Inspection> {
        if let Some(problems) = lock(&self.base_errors).get(config) {
            return Ok(Inspection { problems: problems.clone(), ..Inspection::default() });
        }
        let mut problems = Vec::new();
        let bases = tsconfig::with_bases(server.files, config);
        if bases.len() > 1 {
            let read = self.projects.compiler.as_ref().map(|it| self.projects.read_config(server, it, config));
            let Some(Ok(program)) = read.transpose()? else { return Ok(without_command(server, &bases)) };
            let is_kept_back = |(file, problem): &&(PathBuf, Problem)| file != config || problem.code == 5083;
            problems.extend(program.problems.iter().filter(is_kept_back).cloned());
        }
        lock(&self.base_errors).insert(config.to_owned(), problems.clone());
        Ok(Inspection { problems, ..Inspection::default() })
    }
}

/// What can be said of a configuration and its bases where a host's sandbox forbids the compiler.
fn without_command(server: Connection<'_>, chain: &[PathBuf]) -> Inspection {
    let unreadable = chain.iter().filter(|base| server.files.read_configuration(base).is_err());
    let error = |base| Problem::read(&json!({"code": 5083, "message": format!("Cannot read file '{base}'.")}));
    Inspection {
        problems: unreadable.map(|base| (chain[0].clone(), error(server.files.name(base)))).collect(),
        note: Some("tsc could not be run as a command, so the options of base tsconfigs were not checked.".to_owned()),
        ..Inspection::default()
    }
}

fn in_project(file: &Path, config: Option<&Path>) -> Value {
    let mut arguments = json!({"file": file.to_string_lossy()});
    if let Some(config) = config {
        arguments["projectFileName"] = config.to_string_lossy().into();
    }
    arguments
}

fn ask<'a>(server: Connection<'a>, command: &str, arguments: Value) -> Pending<'a> {
    server.send_command(ASK_TSSERVER, json!([command, arguments]))
}

fn body(server: Connection<'_>, pending: Pending<'_>) -> Outcome<Value> {
    let mut reply = pending.wait()?;
    if reply["type"] != "response" {
        return Err(server.kill("lost its tsserver"));
    }
    Ok(reply["body"].take())
}

/// tsserver counts lines and UTF-16 columns from 1.
fn read_problem(diagnostic: &Value) -> Problem {
    let position = |at: &Value| json!({"line": number(&at["line"]).saturating_sub(1), "character": number(&at["offset"]).saturating_sub(1)});
    let severity = match string(&diagnostic["category"]) {
        "warning" => 2,
        "message" => 3,
        "suggestion" => 4,
        _ => 1,
    };
    Problem::read(&json!({
        "range": {"start": position(&diagnostic["start"]), "end": position(&diagnostic["end"])},
        "severity": severity,
        "message": diagnostic.get("text").unwrap_or(&diagnostic["message"]),
        "code": diagnostic["code"],
        "source": "typescript",
    }))
}
