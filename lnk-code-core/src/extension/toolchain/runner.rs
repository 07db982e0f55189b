//! Starts programs for one tool in one project. All get the same sandbox, variables and cache.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::{Invocation, Output, Resources};
use crate::base::deadline::{Deadline, Interrupt, Outcome};
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::programs;
use crate::base::sync::lock;
use crate::base::text::inline_path;
use crate::sandbox::{BackendChoice, Cache, Policy, Process, Streams, Usage};

/// The one way to hand variables through a host's sandbox, which clears the environment.
pub(super) const ENV: &str = "/usr/bin/env";

pub(crate) struct Runner {
    /// The tool's own program.
    pub(crate) program: PathBuf,
    pub(super) root: PathBuf,
    /// Where other programs are looked for.
    pub(super) folders: Vec<PathBuf>,
    pub(super) confinement: Confinement,
    pub(super) commands: Mutex<Commands>,
    /// Then the disk does not hold the text that is to be checked.
    pub(super) has_unsaved_files: bool,
}

pub(super) enum Confinement {
    BuiltIn {
        backend: BackendChoice,
        policy: Box<Policy>,
        resources: Resources,
    },
    /// The prefix is a host's sandbox. Without one, nothing confines the programs.
    Outside {
        prefix: Vec<OsString>,
        context: OutsideContext,
    },
}

pub(super) struct OutsideContext {
    pub(super) environment: Environment,
    pub(super) search_path: Option<OsString>,
    pub(super) variables: Vec<(OsString, OsString)>,
    pub(super) workspace_root: PathBuf,
    /// Made when it is first asked for.
    pub(super) cache: OnceLock<Option<Cache>>,
}

/// The commands that [`Runner::run`] is waiting for.
#[derive(Default)]
pub(super) struct Commands {
    running: Vec<(Arc<Process>, Instant)>,
    is_stopped: bool,
}

impl Runner {
    /// A program on the tool's `PATH`. To be sure that the sandbox shows it, list it in the table's `programs`.
    pub(crate) fn find(&self, name: &str) -> Option<PathBuf> {
        programs::find(name, &self.folders, &self.root)
    }

    /// Runs a command to its end. Any exit status is an `Ok`: a host's sandbox that forbids the program gives one too.
    pub(crate) fn run(&self, invocation: &Invocation, deadline: &Deadline) -> Outcome<Output> {
        if self.has_unsaved_files && invocation.is_check {
            return Err(
                Error::new(ErrorKind::Unsupported, "a command would read the edited files from the disk").into()
            );
        }
        let mut process = self.spawn(invocation, Streams::Piped)?;
        let pipes = process.take_pipes().ok_or(Interrupt::Stale)?;
        let process = Arc::new(process);
        let mut commands = lock(&self.commands);
        if commands.is_stopped {
            return Err(Interrupt::Stale);
        }
        commands.running.push((process.clone(), Instant::now()));
        drop(commands);
        let output = invocation.collect(&process, pipes, deadline);
        let mut commands = lock(&self.commands);
        commands.running.retain(|(other, _)| !Arc::ptr_eq(other, &process));
        if commands.is_stopped { Err(Interrupt::Stale) } else { output }
    }

    pub(crate) fn spawn(&self, invocation: &Invocation, streams: Streams) -> Result<Process> {
        let folder = self.folder_of(invocation);
        let (prefix, context) = match &self.confinement {
            Confinement::Outside { prefix, context } => (prefix, context),
            Confinement::BuiltIn { backend, policy, .. } => {
                let mut policy = Policy::clone(policy);
                policy.root = folder.to_owned();
                policy.environment.retain(|name, _| !invocation.dropped_variables.contains(name));
                policy.environment.extend(invocation.variables.iter().cloned());
                return backend.start(&policy, &invocation.words, streams);
            }
        };
        let variables = context.variables.iter().chain(&invocation.variables).cloned();
        let mut words = prefix.clone();
        if !prefix.is_empty() {
            words.push("--".into());
            let assignments: Vec<OsString> =
                variables.clone().map(|(name, value)| [name, "=".into(), value].into_iter().collect()).collect();
            if !assignments.is_empty() {
                words.push(ENV.into());
                words.extend(assignments);
            }
        }
        words.extend(invocation.words.iter().cloned());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(folder).env_clear().envs(context.environment.iter());
        if prefix.is_empty() {
            command.envs(variables);
        }
        command.envs(context.search_path.iter().map(|path| ("PATH", path)));
        Process::start(command, streams, || Ok(()))
    }

    /// The folder that a command runs in.
    pub(crate) fn folder_of<'a>(&'a self, invocation: &'a Invocation) -> &'a Path {
        invocation.folder.as_ref().unwrap_or(&self.root)
    }

    /// Whether a host's sandbox decides what the programs may run, read and write. We cannot see its rules.
    pub(crate) fn is_under_host(&self) -> bool {
        matches!(&self.confinement, Confinement::Outside { prefix, .. } if !prefix.is_empty())
    }

    /// Where the programs may write, and we may too. `None` under a host's sandbox.
    pub(crate) fn cache(&self) -> Option<&Cache> {
        match &self.confinement {
            Confinement::BuiltIn { resources, .. } => Some(&resources.cache),
            Confinement::Outside { .. } if self.is_under_host() => None,
            Confinement::Outside { context, .. } => {
                let open =
                    || Cache::open(&self.root, &context.workspace_root, &self.program, &context.environment).ok();
                context.cache.get_or_init(open).as_ref()
            }
        }
    }

    /// The gap for a path that exists and that the built-in sandbox hides, if it does. `what` is a phrase for it.
    pub(crate) fn hidden(&self, path: &Path, what: &str) -> Option<Gap> {
        let Confinement::BuiltIn { policy, .. } = &self.confinement else { return None };
        let hidden = policy.first_hidden(path).filter(|_| path.exists())?;
        let reason = format!("the sandbox hides {what}, {}", inline_path(&hidden));
        let quoted = shlex::try_quote(hidden.to_str()?).ok()?;
        Some(Gap::new(GapKind::Sandbox, reason).run(format!("lnk-link-code allow {quoted}")))
    }

    /// `None` outside the built-in sandbox.
    pub(crate) fn resources(&self) -> Option<&Resources> {
        match &self.confinement {
            Confinement::BuiltIn { resources, .. } => Some(resources),
            Confinement::Outside { .. } => None,
        }
    }

    /// Whether the tool must start again for its sandbox to show the disk as it is.
    pub(crate) fn is_stale(&self) -> bool {
        self.resources().is_some_and(Resources::is_stale)
    }

    /// When the oldest command that still runs began.
    pub(crate) fn running_since(&self) -> Option<Instant> {
        lock(&self.commands).running.first().map(|(_, began)| *began)
    }

    /// What the running commands use. `None` where that cannot be told.
    pub(crate) fn usage(&self) -> Option<Usage> {
        let running = lock(&self.commands).running.clone();
        running.iter().try_fold(Usage::default(), |sum, (process, _)| Some(sum + process.usage()?))
    }

    /// Ends the running commands, and refuses any more.
    pub(crate) fn stop(&self) {
        let mut commands = lock(&self.commands);
        commands.is_stopped = true;
        let running = commands.running.clone();
        drop(commands);
        for (process, _) in running {
            process.kill();
        }
    }
}
