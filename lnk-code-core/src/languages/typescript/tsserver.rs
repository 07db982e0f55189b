//! typescript-language-server, over TypeScript 5. Pushed diagnostics can be stale, so we call tsserver's
//! `syntacticDiagnosticsSync` and `semanticDiagnosticsSync` for each file, through the server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::projects::{self, Projects};
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::line_index::LineBreaks;
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::extension::{Adapter, AdapterKind, Check, Loaded, Navigator, Reaction, WINDOW};
use crate::lsp::json::{items, number, string};
use crate::lsp::{Client, Connection, Encoding, Initialization, OpenDocument, Pending, Problem, Problems};
use crate::vfs::Change;

const ASK_TSSERVER: &str = "typescript.tsserverRequest";

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["typescript-language-server"],
    server_name: None,
    arguments: &[],
    encoding: Encoding { line_breaks: LineBreaks::WithSeparators, counts_bom: false },
    fits: |info| info.offers_command(ASK_TSSERVER),
    create: |_| {
        let options = json!({
            "disableAutomaticTypingAcquisition": true,
            // tsserver's own watcher is seconds late, and its syntax server gives half answers while a project loads.
            "tsserver": {"useClientFileWatcher": true, "useSyntaxServer": "never"},
        });
        Ok((Box::<Tsserver>::default(), Initialization { options, ..Initialization::default() }))
    },
};

#[derive(Default)]
struct Tsserver {
    projects: Projects,
}

impl Adapter for Tsserver {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        projects::reaction(client, change)
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(server, changes);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut anchors = BTreeMap::new();
        let start = |file: &Path| {
            let open = match self.config_of(server, file)? {
                Some(config) => {
                    if !anchors.contains_key(&config) {
                        anchors.insert(config.clone(), server.open(&self.projects.anchor(&config, file))?);
                    }
                    check.is_named().then(|| server.open(file)).transpose()?
                }
                None => Some(server.open(file)?),
            };
            Ok((ask_problems(server, file), open))
        };
        check.pipeline(check.files(), WINDOW, start, |file, (pending, _open): (_, Option<OpenDocument<'_>>)| {
            let problems = match unless_refused(read_problems(server, pending))? {
                Some(problems) => problems,
                // It was in its project only through an import that is now gone.
                None => server
                    .open(file)
                    .map_err(Into::into)
                    .and_then(|_open| read_problems(server, ask_problems(server, file)))?,
            };
            check.checked(file, problems);
            Ok(())
        })?;
        for config in anchors.keys() {
            let config_name = config.to_string_lossy();
            let pending =
                ask(server, "semanticDiagnosticsSync", json!({"file": config_name, "projectFileName": config_name}));
            if let Some(problems) = unless_refused(read_problems(server, [pending]))? {
                check.configuration(server.files, config, problems.into());
            }
        }
        Ok(())
    }
}

impl Navigator for Tsserver {
    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        Ok(self.projects.load(self.config_of(server, file)?, file))
    }

    /// When tsserver dies, the server lives on and answers everything with nothing.
    fn validate_since(&self, server: Connection<'_>, _: u64) -> Outcome<()> {
        body(server, ask(server, "status", json!({}))).map(drop)
    }
}

impl Tsserver {
    fn config_of(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        if let Some(config) = lock(&self.projects.configs).get(file) {
            return Ok(config.clone());
        }
        let project = || {
            body(server, ask(server, "projectInfo", json!({"file": file.to_string_lossy(), "needFileNameList": false})))
        };
        let info = match unless_refused(project())? {
            Some(info) => info,
            // No project that is loaded has it. Opening it loads the one that does.
            None => server.open(file).map_err(Into::into).and_then(|_open| project())?,
        };
        if info["languageServiceDisabled"] == true {
            return Err(server.kill("gave up on a project with too much JavaScript (exclude some in its tsconfig)"));
        }
        let config = Some(normalize(Path::new(string(&info["configFileName"]))))
            .filter(|path| path.extension().is_some_and(|e| e == "json"));
        lock(&self.projects.configs).extend(config.clone().map(|config| (file.to_owned(), Some(config))));
        Ok(config)
    }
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

fn ask_problems<'a>(server: Connection<'a>, file: &Path) -> [Pending<'a>; 2] {
    ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]
        .map(|command| ask(server, command, json!({"file": file.to_string_lossy()})))
}

fn read_problems<const N: usize>(server: Connection<'_>, pending: [Pending<'_>; N]) -> Outcome<Problems> {
    let bodies = pending.into_iter().map(|pending| body(server, pending)).collect::<Outcome<Vec<_>>>()?;
    Ok(bodies.iter().flat_map(items).map(read_problem).collect())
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
        "message": diagnostic["text"],
        "code": diagnostic["code"],
        "source": "typescript",
    }))
}
