//! The public handle on a pool of servers, and how one is set up.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::analysis::AnalysisHost;
use crate::api::ServerSpec;
use crate::api::spec::check_variable_name;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::sync::lock;
use crate::extension::toolchain::Launcher;
use crate::extension::user_checker::UserChecker;
use crate::languages::{LANGUAGES, WALK_RULES};
use crate::pool::{Pool, PoolOptions, Router, RunningServer, Toolbox};
use crate::sandbox::Sandbox;
use crate::vfs::Vfs;
use crate::workspace::Workspace;

/// Starts language servers as they are needed, and stops them all when its last clone and workspace are dropped.
#[derive(Clone)]
pub struct ServerPool(Arc<Shared>);

struct Shared {
    pool: Arc<Pool>,
    launcher: Arc<Launcher>,
    toolbox: Arc<Toolbox>,
    /// Workspaces on one folder share its files, and so its servers.
    roots: Mutex<HashMap<PathBuf, Weak<Vfs>>>,
}

impl ServerPool {
    /// Begins with the built-in sandbox and the built-in languages.
    pub fn builder() -> ServerPoolBuilder {
        ServerPoolBuilder::default()
    }

    /// A folder to ask about. Nothing is read or started until the first request.
    pub fn workspace(&self, folder: impl AsRef<Path>) -> Result<Workspace> {
        let root = self.0.launcher.open_root(folder.as_ref())?;
        let mut roots = lock(&self.0.roots);
        roots.retain(|_, vfs| vfs.strong_count() > 0);
        let vfs = roots.get(root.path()).and_then(Weak::upgrade).unwrap_or_else(|| Vfs::new(root, &WALK_RULES));
        roots.insert(vfs.root().path().to_owned(), Arc::downgrade(&vfs));
        let router = Router::new(&LANGUAGES, self.0.toolbox.clone());
        Ok(Workspace::new(AnalysisHost::new(self.0.pool.clone(), vfs, router, self.0.launcher.environment.clone())))
    }
}

impl ServerPool {
    /// The servers that run or are starting, in no order.
    pub fn running_servers(&self) -> Vec<RunningServer> {
        self.0.pool.running()
    }

    /// Stops the idle server that was used least recently, and says whether there was one. A later call starts it again.
    pub fn retire_least_recently_used(&self) -> bool {
        self.0.pool.retire_least_recently_used()
    }

    /// How many bytes its servers may take together. `None` if a [count](ServerPoolBuilder::max_servers) limits them.
    pub fn memory_budget(&self) -> Option<u64> {
        self.0.pool.memory_budget()
    }
}

impl Workspace {
    /// Opens a folder with the built-in languages, in the built-in sandbox. [`ServerPool::builder`] offers the rest.
    pub fn open(folder: impl AsRef<Path>) -> Result<Workspace> {
        Sandbox::check_folder(&folder)?;
        ServerPool::builder().build()?.workspace(folder)
    }
}

impl fmt::Debug for ServerPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let specs: Vec<&ServerSpec> = self.0.toolbox.specs().collect();
        f.debug_struct("ServerPool").field("specs", &specs).finish_non_exhaustive()
    }
}

/// Sets up a [`ServerPool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerPoolBuilder {
    launcher: Launcher,
    /// `None` stands for the built-in languages.
    specs: Option<Vec<ServerSpec>>,
    has_checkers: bool,
    pub(crate) user_checkers: Vec<UserChecker>,
    options: PoolOptions,
}

impl Default for ServerPoolBuilder {
    fn default() -> ServerPoolBuilder {
        ServerPoolBuilder {
            launcher: Launcher::new(&LANGUAGES, Sandbox::built_in()),
            specs: None,
            has_checkers: true,
            user_checkers: Vec::new(),
            options: PoolOptions::default(),
        }
    }
}

impl ServerPoolBuilder {
    /// What confines the servers.
    pub fn sandbox(mut self, sandbox: Sandbox) -> ServerPoolBuilder {
        self.launcher.sandbox = sandbox;
        self
    }

    /// Adds a language, or replaces the one of the same name. It takes its extensions over from any other.
    pub fn server(mut self, spec: ServerSpec) -> ServerPoolBuilder {
        let specs = self.specs.get_or_insert_with(ServerSpec::built_in);
        specs.retain(|other| other.language != spec.language);
        for other in specs.iter_mut() {
            other.extensions.retain(|extension| !spec.extensions.contains(extension));
        }
        specs.push(spec);
        self
    }

    /// Serves these languages and no others, with no [checkers](Self::checkers).
    pub fn servers(mut self, specs: impl IntoIterator<Item = ServerSpec>) -> ServerPoolBuilder {
        self.specs = Some(specs.into_iter().collect());
        self.checkers(false)
    }

    /// Whether to run the built-in checkers and linters that each project's own files ask for, beside its server.
    pub fn checkers(mut self, are_wanted: bool) -> ServerPoolBuilder {
        self.has_checkers = are_wanted;
        self
    }

    /// Where the servers' programs are looked for, written like `PATH`.
    pub fn programs_path(mut self, path: impl Into<OsString>) -> ServerPoolBuilder {
        self.launcher.programs_path = Some(path.into());
        self
    }

    /// Sets an environment variable for the servers, inside the sandbox.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> ServerPoolBuilder {
        self.launcher.variables.push((name.into(), value.into()));
        self
    }

    /// The variables by which programs, toolchains and caches are found, in place of this process's own.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> ServerPoolBuilder {
        self.launcher.environment =
            Environment::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// How many servers may run at once, whatever memory they take. The least recently used makes way.
    /// Without this, the [memory budget](Self::memory_budget) decides.
    pub fn max_servers(mut self, count: usize) -> ServerPoolBuilder {
        self.options.max_servers = Some(count.max(1));
        self
    }

    /// How many bytes all servers together may take before idle ones make way for a new one: by default, half of the
    /// machine's memory.
    pub fn memory_budget(mut self, bytes: u64) -> ServerPoolBuilder {
        self.options.memory_budget = Some(bytes);
        self
    }

    /// The deadline that most calls have. A hung server then costs one such call, and no more.
    ///
    /// A server is hung once it has owed an answer, said nothing and used no processor for half that time, or for 20 s.
    /// It is never replaced while a call that came before then still waits.
    pub fn usual_deadline(mut self, deadline: Duration) -> ServerPoolBuilder {
        self.options.hang_timeout = (deadline / 2).clamp(limits::SHORTEST_HANG, limits::HANG);
        self
    }

    /// How long an unused server is kept: 10 minutes by default.
    pub fn idle_timeout(mut self, idle: Duration) -> ServerPoolBuilder {
        self.options.idle_timeout = idle.clamp(Duration::from_millis(1), limits::LONGEST_DEADLINE);
        self
    }

    /// Checks the set-up. No server starts until a request needs it.
    pub fn build(self) -> Result<ServerPool> {
        let specs = self.specs.unwrap_or_else(ServerSpec::built_in);
        ServerSpec::validate_all(&specs)?;
        for (name, _) in &self.launcher.variables {
            check_variable_name(name).map_err(|why| Error::new(ErrorKind::Configuration, why))?;
        }
        let launcher = Arc::new(self.launcher);
        let toolbox = Toolbox::new(&launcher, specs, self.has_checkers);
        let toolbox = Arc::new(toolbox.with_user_checkers(&launcher, self.user_checkers));
        let pool = Arc::new(Pool::new(self.options, toolbox.tool_count()));
        Ok(ServerPool(Arc::new(Shared { pool, launcher, toolbox, roots: Mutex::default() })))
    }
}
