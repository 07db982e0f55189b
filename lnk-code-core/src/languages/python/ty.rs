//! ty. A pull blocks until it is answered for the files as they are, and `workspace/diagnostic` covers the project.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::json;

use super::{is_python_package, venv};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction, is_configuration, is_source,
};
use crate::lsp::json::{items, string};
use crate::lsp::{Client, Connection, Encoding, Initialization, Problems, method, uri};
use crate::vfs::{Change, ChangeKind};

const CONFIGURATION: &[&str] = &["ty.toml", "pyproject.toml", ".gitignore", ".ignore"];

/// The folders that it leaves out unless told otherwise, among those that we enter.
const LEFT_OUT: &[&str] = &[
    "**/dist/",
    "**/venv/",
    "**/.venv/",
    "**/_build/",
    "**/buck-out/",
    "**/.eggs/",
    "**/.direnv/",
    "**/__pypackages__/",
];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["ty"],
    server_name: Some("ty"),
    fits: |info| info.offers("/diagnosticProvider"),
    arguments: &[],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
    create,
};

/// It gives an empty report for a file that its configuration leaves out, so we have to know which those are.
struct Ty {
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
    /// What its walk passes over although git does not.
    unwalked: Vec<Gitignore>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let (top, configuration) = configuration(start);
    let patterns = |key| {
        let listed = configuration.get("src")?.get(key)?.as_array()?.iter().filter_map(toml::Value::as_str);
        Some(listed.map(anchored).collect::<Vec<_>>())
    };
    let matcher = |patterns: Vec<String>| {
        let mut builder = GitignoreBuilder::new(&top);
        patterns.iter().try_for_each(|pattern| builder.add_line(None, pattern).map(drop)).ok()?;
        builder.build().ok()
    };
    let excluded = LEFT_OUT.iter().map(|&pattern| pattern.to_owned()).chain(patterns("exclude").unwrap_or_default());
    let (include, exclude) = (patterns("include").and_then(matcher), matcher(excluded.collect()));
    let adapter = Ty { include, exclude, unwalked: unwalked(start) };

    let mut settings = json!({"ty": {"diagnosticMode": "workspace"}});
    let names_python = configuration.get("environment").is_some_and(|environment| environment.get("python").is_some());
    if let Some(environment) = venv::find(start.root, start.files.root()).filter(|_| !names_python) {
        settings["ty"]["configuration"] = json!({"environment": {"python": environment.to_string_lossy()}});
    }
    Ok((Box::new(adapter), Initialization { settings, ..Initialization::default() }))
}

/// The nearest configuration at or above the root, and the folder that it is in.
fn configuration(start: &AdapterStart<'_>) -> (PathBuf, toml::Table) {
    for folder in start.files.ancestors(start.root) {
        let read = |name| start.files.read_toml(&folder.join(name));
        let in_manifest = || read("pyproject.toml")?.get("tool")?.get("ty")?.as_table().cloned();
        if let Some(configuration) = read("ty.toml").or_else(in_manifest) {
            return (folder.to_owned(), configuration);
        }
    }
    (start.root.to_owned(), toml::Table::new())
}

/// It heeds `.ignore` files, and in a `.gitignore` takes `{a,b}` for a choice.
fn unwalked(start: &AdapterStart<'_>) -> Vec<Gitignore> {
    let files = start.files.files(start.files.root(), |file, _| matches!(file_name(file), ".ignore" | ".gitignore"));
    let rules = |file: &PathBuf| {
        let text = start.files.fork().read_text(file).ok()?;
        let mut builder = GitignoreBuilder::new(file.parent()?);
        for line in text.lines().filter(|line| file_name(file) == ".ignore" || line.contains('{')) {
            // It passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        builder.build().ok().filter(|rules| !rules.is_empty())
    };
    files.iter().filter_map(rules).collect()
}

/// Its patterns are those of a `.gitignore`, but always relative to the root.
fn anchored(pattern: &str) -> String {
    let (negation, path) = pattern.strip_prefix('!').map_or(("", pattern), |path| ("!", path));
    format!("{negation}/{}", if path == "." { "**" } else { path.trim_start_matches("./") })
}

impl Ty {
    fn is_unwalked(&self, file: &Path) -> bool {
        let mut above = self.unwalked.iter().filter(|rules| file.starts_with(rules.path()));
        above.any(|rules| rules.matched_path_or_any_parents(file, false).is_ignore())
    }

    fn leaves_out(&self, client: &Client, file: &Path) -> bool {
        let matches = |patterns: &Gitignore| patterns.matched_path_or_any_parents(file, false).is_ignore();
        !file.starts_with(&client.root)
            || self.include.as_ref().is_some_and(|include| !matches(include))
            || self.exclude.as_ref().is_some_and(matches)
    }
}

impl Adapter for Ty {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        // It goes by the mtime, so it would miss an edit that kept it.
        let is_source = is_source(client, change);
        if is_python_package(client, change)
            || is_configuration(client, change, CONFIGURATION)
            || (is_source && change.kept_mtime())
        {
            Reaction::Restart
        } else if is_source {
            Reaction::Sync
        } else {
            Reaction::Ignore
        }
    }

    /// It remembers whether a folder exists until it is told of that folder itself.
    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        let mut folders = BTreeMap::new();
        for change in changes.iter().filter(|change| change.kind != ChangeKind::Changed) {
            let above = change.path.ancestors().skip(1).take_while(|folder| !server.client.root.starts_with(folder));
            for folder in above.filter(|folder| change.kind == ChangeKind::Created || !folder.exists()) {
                folders.entry(folder).or_insert_with(|| change.clone()).path = folder.to_owned();
            }
        }
        server.notify_changes(&folders.into_values().chain(changes.iter().cloned()).collect::<Vec<_>>());
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let (mut files, mut singly) = (Vec::new(), Vec::new());
        for file in check.files() {
            if !matches!(extension(file), "py" | "pyi") {
                let cause = Gap::new(GapKind::Configuration, "ty reads only .py and .pyi files: rename it");
                check.not_checked(file, cause.or_exclude());
            } else if self.leaves_out(server.client, file) {
                check.left_out_by_configuration(file, "ty");
            } else if check.is_named() || self.is_unwalked(file) || server.files.matches_ignore_rule(file) {
                // It passes over what an ignore rule matches, unless that is open.
                singly.push(file);
            } else {
                files.push(file);
            }
        }
        for file in singly {
            check.yield_if_superseded()?;
            if let Some(_open) = check.or_not_checked(file, server.open(file))? {
                check.pulled(file, &server.pull_diagnostics(file).wait()?);
            }
        }
        if !files.is_empty() {
            // It holds the request open while there is no news. A result that it never gave is news.
            let unknown = json!({"uri": uri::from_path(&server.client.root.join(".no-such-file.py")), "value": "0"});
            let reply = server.request(method::PULL_WORKSPACE, json!({"previousResultIds": [unknown]}))?;
            if !reply["items"].is_array() {
                return Err(server.kill("sent no report on the project"));
            }
            let reports = items(&reply["items"]).iter();
            let mut reports: HashMap<_, _> =
                reports.filter_map(|report| Some((uri::to_path(string(&report["uri"]))?, report))).collect();
            for file in files {
                match reports.remove(file) {
                    Some(report) => check.pulled(file, report),
                    None => check.checked(file, Problems::default()),
                }
            }
        }
        for manifest in CONFIGURATION.iter().map(|name| server.client.root.join(name)) {
            check.configuration(server.files, &manifest, server.read_state(|state| state.problems(&manifest))?);
        }
        if let Some(failure) = self.ready(server)? {
            check.fail(failure);
        }
        Ok(())
    }
}

impl Navigator for Ty {
    fn ready(&self, server: Connection<'_>) -> Outcome<Option<Gap>> {
        server.read_state(|state| {
            let error = state.notices.iter().find(|notice| notice.is_error && notice.is_shown)?;
            let gap =
                Gap::new(GapKind::Configuration, "ty could not load the project as it is configured: fix the cause");
            Some(gap.quoting(format!("{}\n{}", error.text, server.client.stderr())))
        })
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        Ok(if self.leaves_out(server.client, file) {
            Loaded::No(Gap::new(GapKind::Configuration, "the project's configuration tells ty to leave it out"))
        } else if self.is_unwalked(file) || server.files.matches_ignore_rule(file) {
            Loaded::No(Gap::new(
                GapKind::Configuration,
                "a line of a .ignore or .gitignore file tells ty to pass over it",
            ))
        } else {
            Loaded::FromDisk
        })
    }
}
