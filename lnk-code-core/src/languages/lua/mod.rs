//! Lua, by lua-language-server. With `--preview` it takes a pull, and publishes the file's problems before it replies.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::{Value, json};

use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::normalize;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, Language, LanguageEntry, Navigator, Reaction, is_source,
};
use crate::lsp::json::items;
use crate::lsp::{Client, Connection, Encoding, Initialization, Problem, Problems};
use crate::vfs::{Change, ChangeKind};

pub(super) struct Lua(pub(super) LanguageEntry);

impl Language for Lua {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[AdapterKind {
            programs: &["lua-language-server"],
            server_name: Some("sumneko.lua"),
            fits: |info| info.offers("/diagnosticProvider"),
            arguments: &["--preview"],
            encoding: Encoding::PROTOCOL,
            create,
        }]
    }
}

struct Server {
    /// What its own `--check` passes over. An open file is checked all the same.
    ignored: Gitignore,
    /// Whether a warning is an error, as it is to `--check`.
    is_strict: bool,
    /// The server only mentions a broken configuration, and goes on without it.
    fault: Option<Gap>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let file =
        [".luarc.json", ".luarc.jsonc"].map(|it| start.root.join(it)).into_iter().find(|it| start.files.exists(it));
    let parsed = file.as_ref().and_then(|file| start.files.read_json(file));
    let mut fault = file
        .as_ref()
        .filter(|_| parsed.is_none())
        .map(|file| Gap::new(GapKind::Configuration, format!("{} is not valid JSON: fix it", start.files.name(file))));
    let configuration = parsed.unwrap_or_default();
    let list = |key| items(setting(&configuration, key)).iter().filter_map(Value::as_str);

    let mut ignored = GitignoreBuilder::new(start.root);
    let submodules = start.files.read_text(&start.root.join(".gitmodules")).unwrap_or_default();
    let submodules = submodules.lines().filter_map(|line| line.trim().strip_prefix("path = "));
    let submodules = submodules.filter(|_| setting(&configuration, "workspace.ignoreSubmodules") != false);
    let all = (setting(&configuration, "diagnostics.enable") == false).then_some("*");
    for pattern in list("workspace.ignoreDir").chain(submodules).chain(all) {
        let _ = ignored.add_line(None, pattern);
    }
    // Without a library, each name that it declares is a false warning. The server brings those under `${3rd}`.
    let libraries: Vec<PathBuf> = list("workspace.library")
        .filter(|it| !it.starts_with("${3rd}"))
        .map(|it| normalize(&start.root.join(it)))
        .collect();
    fault = fault.or_else(|| libraries.iter().find_map(|path| start.runner.hidden(path, "a library")));
    let is_strict = file.is_some() && libraries.iter().all(|path| start.files.exists(path));

    // A check of the whole workspace in the background would publish over what we asked for.
    let settings = json!({"Lua": {"diagnostics": {"workspaceDelay": -1}, "workspace": {"checkThirdParty": "Disable"}}});
    let server = Server { ignored: ignored.build().unwrap_or_else(|_| Gitignore::empty()), is_strict, fault };
    Ok((Box::new(server), Initialization { settings, ..Initialization::default() }))
}

/// A key may be written with dots or as nested objects, and with or without `Lua`.
fn setting<'a>(configuration: &'a Value, key: &str) -> &'a Value {
    let keys = [key.to_owned(), format!("Lua.{key}")];
    let find =
        |key: &String| configuration.get(key).or_else(|| configuration.pointer(&format!("/{}", key.replace('.', "/"))));
    keys.iter().find_map(find).unwrap_or(&Value::Null)
}

impl Adapter for Server {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        if is_source(client, change) && change.path.starts_with(&client.root) {
            Reaction::Sync
        } else {
            Reaction::Ignore
        }
    }

    /// It watches the disk by itself, with no sign of when it has caught up. What is sent as a document counts at once.
    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.ready(server)?;
        for change in changes {
            if change.kind == ChangeKind::Deleted {
                server.erase(&change.path);
            } else if !self.is_ignored(&change.path) {
                server.refresh_unsaved(&change.path);
                let _ = server.open(&change.path);
            } else {
                server.close(&change.path);
            }
        }
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(fault) = self.ready(server)? {
            check.fail(fault);
            return Ok(());
        }
        let (ignored, files): (Vec<PathBuf>, _) = check.files().iter().cloned().partition(|file| self.is_ignored(file));
        for file in &ignored {
            check.left_out_by_configuration(file, "lua-language-server");
        }
        let start = |file: &Path| Ok((server.open(file)?, server.pull_diagnostics(file)));
        check.pipeline(&files, 1, start, |file, (_open, pending)| {
            pending.wait()?;
            let published = server.read_state(|state| state.problems(file))?;
            check.checked(file, published.items.iter().map(|problem| self.graded(problem)).collect::<Problems>());
            Ok(())
        })
    }
}

impl Navigator for Server {
    /// A pull waits until the workspace is loaded, even for a file that does not exist.
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        server.pull_diagnostics(&server.client.root.join(".none")).wait()?;
        Ok(self.fault.clone())
    }
}

impl Server {
    fn is_ignored(&self, file: &Path) -> bool {
        file.starts_with(self.ignored.path()) && self.ignored.matched_path_or_any_parents(file, false).is_ignore()
    }

    fn graded(&self, problem: &Problem) -> Problem {
        let fails = self.is_strict && problem.severity == Severity::Warning;
        Problem { severity: if fails { Severity::Error } else { problem.severity }, ..problem.clone() }
    }
}
