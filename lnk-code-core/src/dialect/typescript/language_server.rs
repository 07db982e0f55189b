//! typescript-language-server, over TypeScript 5. Its pushes prove nothing, so tsserver itself is asked, through it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Projects;
use crate::call::{Outcome, unless_refused};
use crate::dialect::check::WINDOW;
use crate::dialect::{Check, Cover, Dialect, Known, Reaction, quiet};
use crate::files::Change;
use crate::lsp::types::{Problem, Problems, items, number, string};
use crate::lsp::uri;
use crate::position::Breaks;
use crate::server::{Handshake, Hold, Link, Pending, Server};
use crate::sync::lock;

const ASK_TSSERVER: &str = "typescript.tsserverRequest";

pub(in crate::dialect) const KNOWN: Known = Known {
    programs: &["typescript-language-server"],
    fits: |identity| identity.offers_command(ASK_TSSERVER),
    create: |_| {
        let options = json!({
            "disableAutomaticTypingAcquisition": true,
            // tsserver's own watcher is seconds late, and its syntax server gives half answers while a project loads.
            "tsserver": {"useClientFileWatcher": true, "useSyntaxServer": "never"},
        });
        (Box::<LanguageServer>::default(), Handshake { options, ..Handshake::default() })
    },
    breaks: Breaks::EcmaScript,
    symbol_cap: usize::MAX,
    ..quiet::KNOWN
};

#[derive(Default)]
struct LanguageServer {
    projects: Projects,
}

impl Dialect for LanguageServer {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        super::reaction(server, change)
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(link, changes);
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut anchors = BTreeMap::new();
        let start = |file: &Path| {
            let open = match self.config_of(link, file)? {
                Some(config) => {
                    if !anchors.contains_key(&config) {
                        anchors.insert(config.clone(), link.open(&self.projects.anchor(&config, file))?);
                    }
                    check.is_one_file.then(|| link.open(file)).transpose()?
                }
                None => Some(link.open(file)?),
            };
            Ok((ask_problems(link, file), open))
        };
        check.each_file(WINDOW, start, |file, (pending, _open): (_, Option<Hold<'_>>)| {
            let problems = match unless_refused(read_problems(link, pending))? {
                Some(problems) => problems,
                // It was in its project only through an import that is now gone.
                None => link
                    .open(file)
                    .map_err(Into::into)
                    .and_then(|_open| read_problems(link, ask_problems(link, file)))?,
            };
            check.checked(file, problems);
            Ok(())
        })?;
        for config in anchors.keys() {
            let config_name = config.to_string_lossy();
            let pending =
                ask(link, "semanticDiagnosticsSync", json!({"file": config_name, "projectFileName": config_name}));
            if let Some(problems) = unless_refused(read_problems(link, [pending]))? {
                check.configuration(config, problems.into());
            }
        }
        Ok(())
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        Ok(self.projects.cover(self.config_of(link, file)?, file))
    }

    /// When tsserver dies, the server lives on and answers everything with nothing.
    fn vouch(&self, link: Link<'_>, _: u64) -> Outcome<()> {
        body(link, ask(link, "status", json!({}))).map(drop)
    }
}

impl LanguageServer {
    fn config_of(&self, link: Link<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        if let Some(config) = lock(&self.projects.configs).get(file) {
            return Ok(config.clone());
        }
        let project =
            || body(link, ask(link, "projectInfo", json!({"file": file.to_string_lossy(), "needFileNameList": false})));
        let info = match unless_refused(project())? {
            Some(info) => info,
            // No project that is loaded has it. Opening it loads the one that does.
            None => link.open(file).map_err(Into::into).and_then(|_open| project())?,
        };
        if info["languageServiceDisabled"] == true {
            return Err(link.condemn("gave up on a project with too much JavaScript (exclude some in its tsconfig)"));
        }
        let config = Some(uri::normalize(Path::new(string(&info["configFileName"]))))
            .filter(|path| path.extension().is_some_and(|e| e == "json"));
        lock(&self.projects.configs).extend(config.clone().map(|config| (file.to_owned(), Some(config))));
        Ok(config)
    }
}

fn ask<'a>(link: Link<'a>, command: &str, arguments: Value) -> Pending<'a> {
    link.send_command(ASK_TSSERVER, json!([command, arguments]))
}

fn body(link: Link<'_>, pending: Pending<'_>) -> Outcome<Value> {
    let mut reply = pending.wait()?;
    if reply["type"] != "response" {
        return Err(link.condemn("lost its tsserver"));
    }
    Ok(reply["body"].take())
}

fn ask_problems<'a>(link: Link<'a>, file: &Path) -> [Pending<'a>; 2] {
    ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]
        .map(|command| ask(link, command, json!({"file": file.to_string_lossy()})))
}

fn read_problems<const N: usize>(link: Link<'_>, pending: [Pending<'_>; N]) -> Outcome<Problems> {
    let bodies = pending.into_iter().map(|pending| body(link, pending)).collect::<Outcome<Vec<_>>>()?;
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
