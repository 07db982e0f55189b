//! pyright. A pull blocks until the file is checked, provided that pyright knows the file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use serde_json::json;

use super::check::WINDOW;
use super::{
    Check, Cover, Dialect, Known, Reaction, Start, is_configuration, is_python_package, is_source, pull, quiet, tell,
};
use crate::answer::Gap;
use crate::call::Outcome;
use crate::files::{Change, ChangeKind, venv};
use crate::lsp::method;
use crate::lsp::types::{document, items};
use crate::server::{Handshake, Link, Server};
use crate::sync::lock;

pub(super) const KNOWN: Known = Known {
    programs: &["pyright-langserver"],
    create,
    counts_bom: true,
    needs_open: false,
    has_fixes: false,
    symbol_cap: usize::MAX,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Pyright {
    /// What it said of its configuration, once it has listed the project's files.
    complaints: OnceLock<Vec<String>>,
    /// Files created since then. It lists them again a moment later, and does not say for which change.
    created: Mutex<HashSet<PathBuf>>,
}

fn create(start: &Start<'_>) -> (Box<dyn Dialect>, Handshake) {
    // In the default mode, a file that is not open has an empty report.
    let mut settings = json!({"python": {"analysis": {"diagnosticMode": "workspace", "logLevel": "Information"}}});
    // Its command line looks for imports in `src`, and so does the server until it is given any analysis setting.
    if start.spec.settings["python"]["analysis"]["autoSearchPaths"].is_null() {
        settings["python"]["analysis"]["autoSearchPaths"] = true.into();
    }
    if start.spec.settings["python"]["pythonPath"].is_null()
        && let Some(environment) = venv::find(start.root, start.folder.root())
    {
        settings["python"]["pythonPath"] = environment.join("bin/python").to_string_lossy().into();
    }
    // Only this turns off its pushes, which would check every file again in the background.
    let capabilities = json!({"textDocument": {"diagnostic": {"dynamicRegistration": true}}});
    (Box::<Pyright>::default(), Handshake { settings, capabilities, ..Handshake::default() })
}

impl Dialect for Pyright {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        let is_inside = change.path.starts_with(&server.root);
        let is_library = || server.state().watched.keys().any(|folder| change.path.starts_with(folder));
        // It takes in a new configuration, or a change to a library, a second or more later.
        if is_python_package(server, change)
            || is_configuration(server, change, &["pyproject.toml", "pyrightconfig.json"])
        {
            Reaction::Restart
        } else if !is_source(server, change) {
            Reaction::Ignore
        } else if is_inside {
            Reaction::Tell
        } else if is_library() {
            Reaction::Restart
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        // Events that come before it has listed the files are dropped.
        self.ready(link)?;
        tell(link, changes);
        for change in changes {
            match change.kind {
                ChangeKind::Created => drop(lock(&self.created).insert(change.path.clone())),
                ChangeKind::Deleted => drop(lock(&self.created).remove(&change.path)),
                ChangeKind::Changed => {}
            }
            // It heeds events only for the folders that its configuration includes, and documents anywhere.
            let _ = link.open(&change.path);
        }
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let gaps = self.ready(link)?;
        let start = |file: &Path| {
            let must_open = check.is_one_file || lock(&self.created).contains(file);
            let open = must_open.then(|| link.open(file)).transpose()?;
            Ok((pull(link, file), open))
        };
        check.each_file(WINDOW, start, |file, (pending, open)| {
            let report = pending.wait()?;
            // This is how it says that it does not know the file.
            if report["kind"] == "unchanged" && open.is_none() {
                check.leave_out(file);
            } else {
                check.pulled(file, &report);
            }
            Ok(())
        })?;
        gaps.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    fn ready(&self, link: Link<'_>) -> Outcome<Vec<Gap>> {
        let complaints = match self.complaints.get() {
            Some(complaints) => complaints,
            None => {
                let complaints = link.wait_until(|state| {
                    let has_listed = |text: &str| {
                        text.starts_with("No source files found")
                            || (text.starts_with("Found ") && text.contains(" source file"))
                    };
                    let errors = state.notices.iter().filter(|notice| notice.is_error && notice.text.contains("pars"));
                    state
                        .notices
                        .iter()
                        .any(|notice| has_listed(&notice.text))
                        .then(|| errors.map(|notice| notice.text.clone()).collect())
                })?;
                self.complaints.get_or_init(|| complaints)
            }
        };
        let gap =
            |complaint| Gap::new("pyright could not read the project's configuration: mend it").quoting(complaint);
        Ok(complaints.iter().take(1).map(gap).collect())
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        let is_listed = !lock(&self.created).contains(file)
            && !link.server.is_open(file)
            && !items(&link.request(method::OUTLINE, json!({"textDocument": document(file)}))?).is_empty();
        Ok(if is_listed { Cover::Yes } else { Cover::WhileOpen(file.to_owned()) })
    }
}
