//! TypeScript 7 (`tsc --lsp`). `textDocument/diagnostic` blocks until it is answered for the files as they are.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::compiler::Compiler;
use super::projects::{self, Inspection, Projects, Server};
use super::{check, components, inputs, toolchain, tsconfig};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::extension::toolchain::Invocation;
use crate::extension::{Adapter, AdapterKind, AdapterStart, Check, Loaded, Navigator, Reaction};
use crate::lsp::json::string;
use crate::lsp::proto::document;
use crate::lsp::{Client, Connection, Encoding, Initialization, Pending, Problem, Problems};
use crate::vfs::{Change, Snapshot};

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["tsc", "tsgo"],
    server_name: Some("typescript"),
    arguments: &[],
    encoding: Encoding::PROTOCOL,
    fits: |info| info.offers("/diagnosticProvider"),
    create: |start| {
        // Else it runs npm to fetch types, and gives as warnings some errors that fail the command.
        let settings = json!({"disableAutomaticTypeAcquisition": true, "reportStyleChecksAsWarnings": false});
        let settings = json!({"typescript": settings});
        Ok((Box::new(Tsc::new(start)), Initialization { settings, ..Initialization::default() }))
    },
};

/// Version 7.0 has another name.
pub(super) const KIND_7_0: AdapterKind = AdapterKind { server_name: Some("typescript-go"), ..KIND };

struct Tsc {
    projects: Projects,
    /// The server does not say which files a project has, so the command is asked.
    listings: Mutex<HashMap<PathBuf, Arc<Vec<PathBuf>>>>,
    /// The modules that changed files import, and that those listings account for.
    known_modules: Mutex<HashSet<PathBuf>>,
}

impl Tsc {
    fn new(start: &AdapterStart<'_>) -> Tsc {
        let leading = start.spec.command.iter().skip(1).take_while(|word| !word.starts_with("--"));
        let compiler = Compiler::new(Invocation::new(&start.runner.program).arguments(leading));
        let served = toolchain::typescript_of(&start.runner.program).filter(|_| start.spec.is_discovered);
        let projects = Projects::new(start, Some(compiler), served);
        Tsc { projects, listings: Mutex::default(), known_modules: Mutex::default() }
    }

    /// Whether a change may bring in a file that the index does not follow, or that git ignores.
    fn may_add_inputs(&self, files: &Snapshot, change: &Change) -> bool {
        let Ok(source) = files.read_latest(&change.path) else { return false };
        let is_followed =
            |path: &Path| inputs::is_indexed(files, path) && files.info(path).is_none_or(|info| !info.is_ignored);
        let mut is_new = !is_followed(&change.path);
        for module in inputs::module_names(source.text()) {
            let mut key = PathBuf::from(module);
            if module.starts_with('.') {
                key = normalize(&tsconfig::folder(&change.path).join(module));
                if is_followed(tsconfig::folder(&key)) && !key.is_symlink() && !module.ends_with(".json") {
                    continue;
                }
            }
            is_new |= lock(&self.known_modules).insert(key);
        }
        is_new
    }
}

impl Adapter for Tsc {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        projects::reaction(client, change)
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        self.projects.sync(server, changes);
        for change in changes {
            if self.may_add_inputs(server.files, change) {
                lock(&self.listings).clear();
            }
        }
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        check::check(self, server, check)
    }

    fn checks_unsaved_text(&self) -> bool {
        true
    }
}

impl Navigator for Tsc {
    fn reads_closed_files(&self) -> bool {
        true
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        if components::is_component(file) {
            return Ok(Loaded::No(Gap::new(
                GapKind::Unsupported,
                "TypeScript 7's server reads no components: read it",
            )));
        }
        self.load_project(server, file)
    }
}

impl Server for Tsc {
    fn projects(&self) -> &Projects {
        &self.projects
    }

    fn find_config(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        let info = server.request("custom/projectInfo", json!({"textDocument": document(file)}))?;
        Ok(Some(string(&info["configFilePath"])).filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    fn ask_problems<'a>(&self, server: Connection<'a>, file: &Path, _config: Option<&Path>) -> Vec<Pending<'a>> {
        vec![server.pull_diagnostics(file)]
    }

    fn read_problems(&self, _server: Connection<'_>, replies: Vec<Pending<'_>>) -> Outcome<Vec<Problem>> {
        let no_report = || Interrupt::Refused(Error::new(ErrorKind::Server, "the server sent no report"));
        let mut problems = Vec::new();
        for reply in replies {
            problems.extend(Problems::read_report(&reply.wait()?).ok_or_else(no_report)?.items);
        }
        Ok(problems)
    }

    fn inspect(&self, server: Connection<'_>, config: &Path, _anchor: &Path) -> Outcome<Inspection> {
        let mut inspection = Inspection::default();
        let known = lock(&self.listings).get(config).cloned();
        if let Some(files) = known {
            inspection.files = files;
        } else if let Some(compiler) = &self.projects.compiler {
            match compiler.list(&self.projects.runner, server.deadline, config)? {
                Ok(program) => {
                    inspection.files = Arc::new(program.files);
                    lock(&self.listings).insert(config.to_owned(), inspection.files.clone());
                }
                Err(_) => {
                    let note = "tsc could not be run as a command, so an edit inside an installed package is not seen.";
                    inspection.note = Some(note.to_owned());
                }
            }
        }
        // A tsconfig's problems are only pushed, even when there are none, a moment after one of its files is opened.
        let pushed = server.wait_until(|state| state.published.get(config).map(|it| it.problems.clone()))?;
        inspection.problems = pushed.items.iter().map(|problem| (config.to_owned(), problem.clone())).collect();
        Ok(inspection)
    }
}
