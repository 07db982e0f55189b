//! Deno (`deno lsp`). `textDocument/diagnostic` blocks until it is answered for the files as they are.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::packages;
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, Navigator, Reaction, WINDOW, concerns, is_source, marks,
};
use crate::lsp::json::{items, string};
use crate::lsp::{Client, Connection, Encoding, Initialization, Pending, Problem, Problems};
use crate::vfs::{Change, Snapshot};

pub(super) const PROGRAM: &str = "deno";
const CONFIGS: [&str; 2] = ["deno.json", "deno.jsonc"];
const LOCK: &str = "deno.lock";

/// The codes by which it says that a dependency was never fetched.
const NOT_FETCHED: [&str; 5] = ["no-cache", "no-cache-jsr", "no-cache-npm", "not-installed-jsr", "not-installed-npm"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &[PROGRAM],
    server_name: Some("deno-language-server"),
    arguments: &[],
    encoding: Encoding::PROTOCOL,
    fits: |info| info.offers("/diagnosticProvider"),
    create,
};

struct Deno {
    /// It takes its defaults for a configuration that it cannot read, and says nothing.
    broken_config: Option<Gap>,
    /// What the configuration excludes, which it answers about as if it were clean.
    excluded: Vec<String>,
}

/// The configuration of a Deno project in this folder. A package for Node may have one only to publish with.
pub(super) fn config_in(files: &Snapshot, folder: &Path) -> Option<PathBuf> {
    let has = |name: &str| files.has_file(&folder.join(name));
    let name = CONFIGS.into_iter().find(|name| has(name))?;
    (!has(packages::MANIFEST) || (has(LOCK) && !has("tsconfig.json"))).then(|| folder.join(name))
}

/// The gap for a file of a Deno project that another server was given.
pub(super) fn missing() -> Gap {
    Gap::new(GapKind::Install, "it is in a Deno project, which only `deno lsp` can check")
        .run("npm install --global deno")
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let path = config_in(start.files, start.root);
    let config = path.as_ref().and_then(|path| start.files.read_json(path));
    let broken_config = path.filter(|_| config.is_none()).map(|path| {
        Gap::new(GapKind::Configuration, format!("{} is not valid JSON: fix it first", start.files.name(&path)))
    });
    let config = config.unwrap_or_default();
    let is_linted = config.get("lint").is_some()
        || config["tasks"].to_string().contains("deno lint")
        || marks::find(start.files, start.root, &[".github/workflows/*:deno lint".to_owned()]).is_some();
    let excluded = items(&config["exclude"]).iter().map(|pattern| string(pattern).to_owned()).collect();
    let options = json!({"enable": true, "lint": is_linted});
    let initialization = Initialization { settings: json!({"deno": options}), options, ..Initialization::default() };
    Ok((Box::new(Deno { broken_config, excluded }), initialization))
}

impl Adapter for Deno {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let name = file_name(&change.path);
        let is_configuration = CONFIGS.contains(&name) || [LOCK, packages::MANIFEST, "import_map.json"].contains(&name);
        if (is_configuration || change.is_package) && concerns(client, change) {
            Reaction::Restart
        } else if is_source(client, change) || extension(&change.path) == "json" {
            Reaction::Sync
        } else {
            Reaction::Ignore
        }
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(cause) = &self.broken_config {
            check.fail(cause.clone());
            return Ok(());
        }
        let (excluded, files): (Vec<PathBuf>, _) =
            check.files().iter().cloned().partition(|file| self.excludes(&server.client.root, file));
        for file in excluded {
            check.left_out_by_configuration(&file, PROGRAM);
        }
        let mut is_unfetched = false;
        let start = |file: &Path| {
            let open = server.open(file)?;
            Ok((server.pull_diagnostics(file), open))
        };
        check.pipeline(&files, WINDOW, start, |file, (pending, _open): (Pending<'_>, _)| {
            let report = pending.wait()?;
            let Some(problems) = Problems::read_report(&report) else {
                check.pulled(file, &report);
                return Ok(());
            };
            is_unfetched |= problems.items.iter().any(|it| NOT_FETCHED.contains(&string(&it.code)));
            check.checked(file, problems.items.into_iter().map(as_the_command_has_it).collect::<Problems>());
            Ok(())
        })?;
        if is_unfetched {
            for file in &files {
                check.checked(file, Problems::default());
            }
            let command = server.files.command_in(&server.client.root, "deno check .");
            check.fail(Gap::new(GapKind::Install, "the project's dependencies are not all fetched").run(command));
        }
        Ok(())
    }
}

impl Navigator for Deno {}

impl Deno {
    fn excludes(&self, root: &Path, file: &Path) -> bool {
        let relative = file.strip_prefix(root).unwrap_or(file);
        let has = |pattern: &str| relative.ancestors().any(|path| packages::matches(pattern, path));
        let last = self.excluded.iter().rfind(|pattern| has(pattern.trim_start_matches('!')));
        last.is_some_and(|pattern| !pattern.starts_with('!')) || super::components::is_component(file)
    }
}

/// Whatever `deno lint` finds fails it.
fn as_the_command_has_it(problem: Problem) -> Problem {
    let is_lint = problem.source.as_deref() == Some("deno-lint");
    Problem { severity: if is_lint { Severity::Error } else { problem.severity }, ..problem }
}
