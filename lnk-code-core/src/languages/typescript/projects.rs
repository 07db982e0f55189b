//! What the two TypeScript servers share: each loads a project only while one of its files is open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::compiler::{Compiler, Program};
use super::inputs::Inputs;
use super::layout::{Layout, Place};
use super::{components, packages, tsconfig};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::toolchain::Runner;
use crate::extension::{AdapterStart, Loaded, Reaction, concerns, is_source};
use crate::lsp::{Client, Connection, Pending, Problem};
use crate::vfs::{Change, ChangeKind, Snapshot};

/// How many run at once. Each may take gigabytes.
const MAX_COMPILERS: usize = 3;

/// The requests that each of the two servers has a form of.
pub(super) trait Server: Sync {
    fn projects(&self) -> &Projects;

    /// The configuration under which it would check the file just now.
    fn find_config(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>>;

    fn ask_problems<'a>(&self, server: Connection<'a>, file: &Path, config: Option<&Path>) -> Vec<Pending<'a>>;

    fn read_problems(&self, server: Connection<'_>, replies: Vec<Pending<'_>>) -> Outcome<Vec<Problem>>;

    /// The files of a project that is loaded, and the errors of its configuration.
    fn inspect(&self, server: Connection<'_>, config: &Path, anchor: &Path) -> Outcome<Inspection>;

    fn config_of(&self, server: Connection<'_>, file: &Path) -> Outcome<Option<PathBuf>> {
        if let Some(config) = lock(&self.projects().configs).get(file) {
            return Ok(Some(config.clone()));
        }
        // That a file has none is not kept: any edit may import it into one.
        let config = self.find_config(server, file)?;
        lock(&self.projects().configs).extend(config.clone().map(|config| (file.to_owned(), config)));
        Ok(config)
    }

    fn load_project(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        let Some(config) = self.config_of(server, file)? else { return Ok(Loaded::WhileOpen(file.to_owned())) };
        let projects = self.projects();
        let is_new = !lock(&projects.anchors).contains_key(&config);
        let anchor = projects.anchor(&config, file);
        if is_new {
            let _open = server.open(&anchor)?;
            projects.inputs.add_configuration(server.files, &config);
            projects.inputs.add_sources(server.files, &self.inspect(server, &config, &anchor)?.files);
        }
        Ok(Loaded::WhileOpen(anchor))
    }
}

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) files: Arc<Vec<PathBuf>>,
    pub(super) problems: Vec<(PathBuf, Problem)>,
    /// What could not be found out, as a sentence.
    pub(super) note: Option<String>,
}

/// Both take in a new configuration or package in the background, and report its errors late or never.
pub(super) fn reaction(client: &Client, change: &Change) -> Reaction {
    let is_configuration = tsconfig::has_such_a_name(&change.path) || file_name(&change.path) == packages::MANIFEST;
    let is_package = change.is_package && change.path.iter().any(|name| name == "node_modules");
    if (is_package || is_configuration) && concerns(client, change) {
        Reaction::Restart
    } else if is_source(client, change)
        || matches!(extension(&change.path), "json" | "mts" | "cts")
        || components::is_component(&change.path)
    {
        Reaction::Sync
    } else {
        Reaction::Ignore
    }
}

/// What is known of the projects under one root.
pub(super) struct Projects {
    pub(super) runner: Arc<Runner>,
    pub(super) layout: Layout,
    pub(super) inputs: Inputs,
    /// The tsconfigs that `.lnk-code.toml` chooses.
    pub(super) chosen: Vec<PathBuf>,
    /// The server's own TypeScript as a command.
    pub(super) compiler: Option<Compiler>,
    /// The real folder of that package, if a package of the project that has another should be checked by that.
    served: Option<PathBuf>,
    /// Each file's tsconfig.
    configs: Mutex<HashMap<PathBuf, PathBuf>>,
    /// For each tsconfig, the file that is kept open so that its project stays loaded.
    anchors: Mutex<HashMap<PathBuf, PathBuf>>,
    /// What the command made of a tsconfig, until a file that it may depend on changes.
    compiled: Mutex<HashMap<PathBuf, Arc<Program>>>,
    /// The files that a tsconfig includes, until a file comes or goes.
    included: Mutex<HashMap<PathBuf, Arc<Program>>>,
}

impl Projects {
    pub(super) fn new(start: &AdapterStart<'_>, compiler: Option<Compiler>, served: Option<PathBuf>) -> Projects {
        let chosen = start.project.paths("tsconfigs");
        let chosen = chosen.iter().map(|path| tsconfig::at(path, ""));
        Projects {
            runner: start.runner.clone(),
            layout: Layout::new(start.read_set.clone()),
            inputs: Inputs::new(start.read_set.clone(), start.files),
            chosen: chosen.flat_map(|config| tsconfig::with_references(start.files, &config)).collect(),
            compiler,
            served,
            configs: Mutex::default(),
            anchors: Mutex::default(),
            compiled: Mutex::default(),
            included: Mutex::default(),
        }
    }

    /// The anchor of `config`, which becomes `file` if there is none yet.
    pub(super) fn anchor(&self, config: &Path, file: &Path) -> PathBuf {
        lock(&self.anchors).entry(config.to_owned()).or_insert_with(|| file.to_owned()).clone()
    }

    /// Whether a JavaScript file that is in no project has gone. A server does not watch one that an import only finds.
    pub(super) fn has_lost_untyped_module(&self, change: &Change) -> bool {
        change.kind == ChangeKind::Deleted
            && !change.is_ignored
            && matches!(extension(&change.path), "js" | "jsx" | "mjs" | "cjs")
            && !lock(&self.configs).contains_key(&change.path)
    }

    /// A file may be in a project only by way of an import, and leave it with that.
    pub(super) fn forget(&self, file: &Path, config: Option<&Path>) {
        lock(&self.configs).remove(file);
        lock(&self.anchors).retain(|known, anchor| anchor != file && Some(&**known) != config);
    }

    /// The compiler of a place that the server cannot stand in for.
    pub(super) fn own_compiler(&self, files: &Snapshot, place: &Place) -> Option<Result<Compiler, Gap>> {
        Compiler::of_place(files, &self.runner, place, self.served.as_deref())
    }

    pub(super) fn compiler_of(&self, files: &Snapshot, config: &Path) -> Result<Compiler, Gap> {
        let missing = || {
            let reason = format!("no `tsc` was found to check {} with", files.name(config));
            Gap::new(GapKind::Install, reason).run("npm install --save-dev typescript")
        };
        let own = self.own_compiler(files, &self.layout.around(files, config));
        own.unwrap_or_else(|| self.compiler.clone().ok_or_else(missing))
    }

    /// What the command makes of a configuration.
    pub(super) fn program(&self, server: Connection<'_>, config: &Path) -> Outcome<Result<Arc<Program>, Gap>> {
        if let Some(known) = lock(&self.compiled).get(config) {
            return Ok(Ok(known.clone()));
        }
        self.inputs.add_configuration(server.files, config);
        let outcome = match self.compiler_of(server.files, config) {
            Ok(compiler) => compiler.check(&self.runner, server.deadline, config)?.map(Arc::new),
            Err(cause) => Err(cause),
        };
        if let Ok(program) = &outcome {
            self.inputs.add_sources(server.files, &program.files);
            lock(&self.compiled).insert(config.to_owned(), program.clone());
        }
        Ok(outcome)
    }

    /// Runs the commands side by side, so that [`program`](Self::program) has their results. A failure is not kept.
    pub(super) fn compile_ahead(&self, server: Connection<'_>, mut configs: Vec<&Path>) {
        configs.retain(|config| !lock(&self.compiled).contains_key(*config));
        if configs.len() < 2 {
            return;
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let queue = Mutex::new(configs.iter());
        std::thread::scope(|scope| {
            for _ in 0..configs.len().min(cores).min(MAX_COMPILERS) {
                scope.spawn(|| {
                    while let Some(config) = { lock(&queue).next() } {
                        if self.program(server, config).is_err() {
                            break;
                        }
                    }
                });
            }
        });
    }

    /// The files that a configuration includes, and its errors.
    pub(super) fn read_config(
        &self,
        server: Connection<'_>,
        compiler: &Compiler,
        config: &Path,
    ) -> Outcome<Result<Arc<Program>, Gap>> {
        if let Some(known) = lock(&self.included).get(config) {
            return Ok(Ok(known.clone()));
        }
        self.inputs.add_configuration(server.files, config);
        let read = compiler.read(&self.runner, server.deadline, config)?.map(Arc::new);
        lock(&self.included).extend(read.iter().map(|program| (config.to_owned(), program.clone())));
        Ok(read)
    }

    pub(super) fn sync(&self, server: Connection<'_>, changes: &[Change]) {
        server.notify_changes(changes);
        lock(&self.compiled).retain(|_, program| !changes.iter().any(|change| program.may_depend_on(change)));
        for change in changes.iter().filter(|change| change.kind != ChangeKind::Changed) {
            self.forget(&change.path, None);
            if change.kind == ChangeKind::Created {
                lock(&self.included).clear();
            }
        }
    }
}
