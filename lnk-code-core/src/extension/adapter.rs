//! What is particular to one language server: its options, its completion signal and its faults.
//!
//! A message that merely arrives after a change proves nothing. Only a reply, a version or a cycle that we started ties
//! it to the change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::project_file::{ProjectFile, ProjectSettings};
use super::toolchain::{Launcher, Runner, ToolSearch};
use super::{Check, Job, Language, Navigator, Reaction, Start};
use crate::api::ServerSpec;
use crate::base::deadline::{Deadline, Outcome};
use crate::base::path::file_name;
use crate::lsp::{Client, Connection, Encoding, Initialization, ServerInfo};
use crate::vfs::{Change, ReadSet, Snapshot, WalkRules};

/// How to recognise a server and start it.
pub(crate) struct AdapterKind {
    /// The names of its program.
    pub(crate) programs: &'static [&'static str],
    /// What it calls itself in its `initialize` reply, if anything.
    pub(crate) server_name: Option<&'static str>,
    /// Whether this release offers what the adapter needs.
    pub(crate) fits: fn(&ServerInfo) -> bool,
    /// Arguments that are added to its command.
    pub(crate) arguments: &'static [&'static str],
    /// How it counts in a file that it read from disk.
    pub(crate) encoding: Encoding,
    pub(crate) create: CreateAdapter,
}

type CreateAdapter = fn(&AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)>;

impl AdapterKind {
    /// A version or an extension may follow the name, as in `server-19` and `server.js`.
    pub(super) fn runs_as(&self, word: &Path) -> bool {
        let is_suffix = |rest: &str| {
            rest.is_empty() || rest.starts_with('.') || rest.trim_start_matches('-').starts_with(char::is_numeric)
        };
        self.programs.iter().any(|program| file_name(word).strip_prefix(program).is_some_and(is_suffix))
    }
}

/// What an adapter may look at before its server or its command starts.
pub(crate) struct AdapterStart<'a> {
    pub(crate) spec: &'a ServerSpec,
    pub(crate) language: &'static dyn Language,
    pub(crate) root: &'a Path,
    /// Whatever is read through this counts as configuration: a change to it starts the tool again.
    pub(crate) files: &'a Snapshot,
    pub(crate) deadline: &'a Deadline,
    /// Runs other programs in the tool's sandbox, now or later.
    pub(crate) runner: &'a Arc<Runner>,
    pub(crate) read_set: &'a Arc<ReadSet>,
    /// The user's variables and folders, as they were when the tool's program was found.
    pub(crate) search: ToolSearch<'a>,
    /// What `.lnk-code.toml` says of this language.
    pub(crate) project: ProjectSettings,
}

impl<'a> AdapterStart<'a> {
    pub(super) fn new(
        launcher: &Launcher,
        spec: &'a ServerSpec,
        runner: &'a Arc<Runner>,
        start: &Start<'a>,
    ) -> AdapterStart<'a> {
        let Job { files, deadline } = start.job;
        let language = launcher.languages.of_spec(spec);
        let project = ProjectFile::settings_of(files, launcher.languages, language.name());
        let search = ToolSearch::new(launcher, spec, start.root, files);
        AdapterStart {
            spec,
            language,
            root: start.root,
            files,
            deadline,
            runner,
            read_set: start.read_set,
            search,
            project,
        }
    }

    /// The initialization options that the sandbox needs.
    pub(crate) fn options(&self) -> Value {
        self.runner.resources().map_or(json!({}), |resources| resources.options.clone())
    }
}

/// The methods mean what those of [`Checker`](super::Checker) do.
pub(crate) trait Adapter: Navigator {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction;

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        server.notify_changes(changes);
        Ok(())
    }

    fn reload(&self, _server: Connection<'_>) -> Outcome<()> {
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()>;

    /// See [`Checker::ignored_sources`](super::Checker::ignored_sources).
    fn ignored_sources(&self, _files: &Snapshot) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether an open document stands in for its file in the checks of all other files too.
    fn checks_unsaved_text(&self) -> bool {
        false
    }

    /// Text that holds the server's version. Some give it only in their first log line.
    fn version_text(&self, client: &Client, info: &ServerInfo) -> String {
        format!("{} {}", info.version(), client.first_notice())
    }
}

/// Whether this is one of the server's own kind of source files.
pub(crate) fn is_source(client: &Client, change: &Change) -> bool {
    !change.is_package && client.spec.serves(&change.path)
}

/// Whether a file or a package is where this project would look for it: under its root, or in a folder above.
pub(crate) fn concerns(client: &Client, change: &Change) -> bool {
    if change.path.starts_with(&client.root) {
        return true;
    }
    let rules: &WalkRules = client.read_set().rules();
    let holds_packages = |folder: &&Path| rules.is_environment(folder) || rules.lists_packages(folder);
    let outermost = change.path.ancestors().filter(|_| change.is_package).filter(holds_packages).last();
    outermost.unwrap_or(&change.path).parent().is_some_and(|owner| client.root.starts_with(owner))
}

/// Whether this is a configuration file of this project, by its name.
pub(crate) fn is_configuration(client: &Client, change: &Change, names: &[&str]) -> bool {
    names.contains(&file_name(&change.path)) && concerns(client, change)
}
