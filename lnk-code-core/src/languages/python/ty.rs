//! ty. A pull blocks until it is answered for the files as they are, and `workspace/diagnostic` covers the project.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::json;

use super::ty_config::Configuration;
use super::{is_python_package, overrides, unresolved};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, FilePosition, Job, Loaded, Lookup, Navigator, Reaction, SymbolRef,
    is_configuration, is_source,
};
use crate::lsp::json::{items, string};
use crate::lsp::{Client, Connection, Encoding, Feature, Initialization, Problems, method, uri};
use crate::vfs::{Change, ChangeKind};

const CONFIGURATION: &[&str] = &["ty.toml", "pyproject.toml", ".gitignore", ".ignore"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["ty"],
    server_name: Some("ty"),
    fits: |info| info.offers("/diagnosticProvider"),
    arguments: &[],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
    create,
};

struct Ty {
    configuration: Configuration,
    /// What its walk passes over although git does not.
    unwalked: Vec<Gitignore>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let configuration = Configuration::read(start);
    let mut settings = json!({"ty": {"diagnosticMode": "workspace"}});
    if let Some(python) = &configuration.python {
        settings["ty"]["configuration"] = json!({"environment": {"python": python.to_string_lossy()}});
    }
    let adapter = Ty { configuration, unwalked: unwalked(start) };
    Ok((Box::new(adapter), Initialization { settings, ..Initialization::default() }))
}

/// It heeds `.ignore` files and the rules above the workspace root, and in a `.gitignore` takes `{a,b}` for a choice.
fn unwalked(start: &AdapterStart<'_>) -> Vec<Gitignore> {
    const NAMES: [&str; 2] = [".ignore", ".gitignore"];
    let top = start.files.root();
    let mut files = start.files.files(top, |file, _| NAMES.contains(&file_name(file)));
    files.extend(start.files.ancestors_in_reach(top).skip(1).flat_map(|above| NAMES.map(|name| above.join(name))));
    let rules = |file: &PathBuf| {
        let text = start.files.fork().read_configuration(file).ok()?;
        let mut builder = GitignoreBuilder::new(file.parent()?);
        for line in
            text.lines().filter(|line| file_name(file) == ".ignore" || !file.starts_with(top) || line.contains('{'))
        {
            // It passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        builder.build().ok().filter(|rules| !rules.is_empty())
    };
    files.iter().filter_map(rules).collect()
}

impl Ty {
    fn is_unwalked(&self, file: &Path) -> bool {
        let mut above = self.unwalked.iter().filter(|rules| file.starts_with(rules.path()));
        above.any(|rules| rules.matched_path_or_any_parents(file, false).is_ignore())
    }
}

impl Adapter for Ty {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        // It goes by the mtime, so it would miss an edit that kept it.
        let is_source = is_source(client, change);
        if is_python_package(client, change)
            || self.configuration.setup.is_outdated_by(change)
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
        for file in check.files().iter().filter(|file| !self.configuration.own_command.leaves_out(check, file)) {
            if !matches!(extension(file), "py" | "pyi") {
                let cause = Gap::new(GapKind::Configuration, "ty reads only .py and .pyi files: rename it");
                check.not_checked(file, cause.or_exclude());
            } else if self.configuration.leaves_out(server.files, file) {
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
        let job = Job { files: server.files, deadline: server.deadline };
        self.configuration.raise_warnings(job, check)?;
        for manifest in CONFIGURATION.iter().map(|name| server.client.root.join(name)) {
            check.configuration(server.files, &manifest, server.read_state(|state| state.problems(&manifest))?);
        }
        if let Some(failure) = self.ready(server)? {
            check.fail(failure);
        }
        unresolved::explain(&self.configuration.setup, job, check)
    }

    fn checks_unsaved_text(&self) -> bool {
        true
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

    /// Its own leave out attributes, and the classes that conform to a protocol. Older releases have none.
    fn implementations(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        let mut found = overrides::implementations(lookup, symbol)?;
        if lookup.server.client.offers(Feature::Implementations.capability()) {
            found.extend(lookup.locations(method::IMPLEMENTATION, &symbol.path, symbol.offset)?);
        }
        Ok(found)
    }

    fn supports(&self, client: &Client, feature: Feature) -> bool {
        feature == Feature::Implementations || client.offers(feature.capability())
    }

    fn reads_closed_files(&self) -> bool {
        true
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        Ok(if self.configuration.leaves_out(server.files, file) {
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
