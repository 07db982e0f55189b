//! ty. A pull blocks until it is answered for the files as they are, and one pull covers the whole project.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::json;

use super::{
    Check, Cover, Dialect, Known, Reaction, Start, is_configuration, is_python_package, is_source, pull, quiet, tell,
};
use crate::answer::Gap;
use crate::call::Outcome;
use crate::files::{Change, ChangeKind, venv};
use crate::language::{extension, file_name};
use crate::lsp::types::{Problems, items, string};
use crate::lsp::{method, uri};
use crate::server::{Handshake, Link, Server};
use crate::sync::lock;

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

pub(super) const KNOWN: Known = Known {
    programs: &["ty"],
    own_name: "ty",
    fits: |identity| identity.offers("/diagnosticProvider"),
    create,
    counts_bom: true,
    needs_open: false,
    symbol_cap: usize::MAX,
    ..quiet::KNOWN
};

/// It gives an empty report for a file that its configuration leaves out, so we have to know which those are.
struct Ty {
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
    /// What its walk passes over although git does not.
    unwalked: Vec<Gitignore>,
}

fn create(start: &Start<'_>) -> (Box<dyn Dialect>, Handshake) {
    let read = |name| start.folder.read_toml(&start.root.join(name));
    let configuration = read("ty.toml")
        .or_else(|| read("pyproject.toml")?.get("tool")?.get("ty")?.as_table().cloned())
        .unwrap_or_default();
    let patterns = |key| {
        let listed = configuration.get("src")?.get(key)?.as_array()?.iter().filter_map(toml::Value::as_str);
        Some(listed.map(anchored).collect::<Vec<_>>())
    };
    let matcher = |patterns: Vec<String>| {
        let mut builder = GitignoreBuilder::new(start.root);
        patterns.iter().try_for_each(|pattern| builder.add_line(None, pattern).map(drop)).ok()?;
        builder.build().ok()
    };
    let excluded = LEFT_OUT.iter().map(|&pattern| pattern.to_owned()).chain(patterns("exclude").unwrap_or_default());
    let (include, exclude) = (patterns("include").and_then(matcher), matcher(excluded.collect()));
    let dialect = Ty { include, exclude, unwalked: unwalked(start) };

    let mut settings = json!({"ty": {"diagnosticMode": "workspace"}});
    let names_python = configuration.get("environment").is_some_and(|environment| environment.get("python").is_some());
    if let Some(environment) = venv::find(start.root, start.folder.root()).filter(|_| !names_python) {
        settings["ty"]["configuration"] = json!({"environment": {"python": environment.to_string_lossy()}});
    }
    (Box::new(dialect), Handshake { settings, ..Handshake::default() })
}

/// It heeds `.ignore` files, and in a `.gitignore` takes `{a,b}` for a choice.
fn unwalked(start: &Start<'_>) -> Vec<Gitignore> {
    let tree = lock(start.tree);
    let files = tree.under(start.folder.root()).map(|(file, _)| file);
    let rules = |file: &Path| {
        let text = start.folder.read_text(file).ok()?;
        let mut builder = GitignoreBuilder::new(file.parent()?);
        for line in text.lines().filter(|line| file_name(file) == ".ignore" || line.contains('{')) {
            // It passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        builder.build().ok().filter(|rules| !rules.is_empty())
    };
    files.filter(|file| matches!(file_name(file), ".ignore" | ".gitignore")).filter_map(rules).collect()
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

    fn leaves_out(&self, server: &Server, file: &Path) -> bool {
        let matches = |patterns: &Gitignore| patterns.matched_path_or_any_parents(file, false).is_ignore();
        !file.starts_with(&server.root)
            || self.include.as_ref().is_some_and(|include| !matches(include))
            || self.exclude.as_ref().is_some_and(matches)
    }
}

impl Dialect for Ty {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        // It goes by the mtime, so it would miss an edit that kept it.
        let is_source = is_source(server, change);
        if is_python_package(server, change)
            || is_configuration(server, change, CONFIGURATION)
            || (is_source && change.kept_mtime())
        {
            Reaction::Restart
        } else if is_source {
            Reaction::Tell
        } else {
            Reaction::Ignore
        }
    }

    /// It remembers whether a folder exists until it is told of that folder itself.
    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        let mut folders = BTreeMap::new();
        for change in changes.iter().filter(|change| change.kind != ChangeKind::Changed) {
            let above = change.path.ancestors().skip(1).take_while(|folder| !link.server.root.starts_with(folder));
            for folder in above.filter(|folder| change.kind == ChangeKind::Created || !folder.exists()) {
                folders.entry(folder).or_insert_with(|| change.clone()).path = folder.to_owned();
            }
        }
        tell(link, &folders.into_values().chain(changes.iter().cloned()).collect::<Vec<_>>());
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let (files, odd): (Vec<_>, Vec<_>) =
            check.files.iter().partition(|file| matches!(extension(file), "py" | "pyi"));
        odd.into_iter().for_each(|file| check.skip(file, "ty reads only .py and .pyi files: rename it, or exclude it"));
        let (left_out, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| self.leaves_out(link.server, file));
        left_out.into_iter().for_each(|file| check.leave_out(file));
        // It passes over what is ignored, unless that is open.
        let (singly, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| check.is_one_file || check.has_ignored || self.is_unwalked(file));
        for file in singly {
            check.go_on()?;
            if let Some(_open) = check.or_skip(file, link.open(file))? {
                check.pulled(file, &pull(link, file).wait()?);
            }
        }
        if !files.is_empty() {
            // It holds the request open while there is no news. A result that it never gave is news.
            let unknown = json!({"uri": uri::from_path(&link.server.root.join(".no-such-file.py")), "value": "0"});
            let reply = link.request(method::PULL_WORKSPACE, json!({"previousResultIds": [unknown]}))?;
            if !reply["items"].is_array() {
                return Err(link.condemn("sent no report on the project"));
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
        for manifest in CONFIGURATION.iter().map(|name| link.server.root.join(name)) {
            check.configuration(&manifest, link.look(|state| state.problems(&manifest))?);
        }
        self.ready(link)?.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        link.look(|state| {
            let errors = state.notices.iter().filter(|notice| notice.is_error && notice.is_shown).take(1);
            let gap = Gap::new("ty could not load the project as it is configured: mend the cause");
            errors.map(|error| gap.clone().quoting(format!("{}\n{}", error.text, link.server.stderr()))).collect()
        })
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        Ok(if self.leaves_out(link.server, file) {
            Cover::No("the project's configuration tells ty to leave it out")
        } else if self.is_unwalked(file) {
            Cover::No("a line of a .ignore or .gitignore file tells ty to pass over it")
        } else {
            Cover::Yes
        })
    }
}
