//! A command as a [`Tool`] and a [`Checker`]. Its exit is its completion signal, and it runs again only when one of its
//! inputs has changed.

use std::panic::RefUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::toolchain::{Launcher, Runner};
use super::{AdapterStart, Check, CheckRequest, Checker, Fault, Job, Ledger, Need, Reaction, Start, Tool, ToolInfo};
use crate::api::ServerSpec;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::Result;
use crate::base::gap::{Gap, GapKind};
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::sandbox::Usage;
use crate::vfs::{Change, Snapshot};

/// What is particular to one command: its arguments, its output and its inputs. It runs the command with the
/// [`Runner`] that it was given at its start.
pub(crate) trait CommandAdapter: Send + Sync {
    /// Any change may matter, unless the adapter knows better. A change to its read set always does.
    fn reaction(&self, _change: &Change) -> Reaction {
        Reaction::Sync
    }

    fn sync(&self, _job: Job<'_>, _changes: &[Change]) {}

    /// See [`Checker::ignored_sources`](super::Checker::ignored_sources).
    fn ignored_sources(&self, _files: &Snapshot) -> Vec<PathBuf> {
        Vec::new()
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()>;
}

pub(crate) type CreateCommand = fn(&AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>>;

/// The same, for an adapter that has settings of its own.
type Create = dyn Fn(&AdapterStart<'_>) -> Outcome<Box<dyn CommandAdapter>> + Send + Sync + RefUnwindSafe;

pub(crate) struct CommandTool {
    pub(crate) name: String,
    pub(crate) spec: ServerSpec,
    pub(crate) create: Box<Create>,
    pub(crate) launcher: Arc<Launcher>,
}

struct CommandChecker {
    name: String,
    adapter: Box<dyn CommandAdapter>,
    runner: Arc<Runner>,
    /// The last check, for as long as no input has changed.
    last: Mutex<Option<(CheckRequest, Ledger)>>,
    /// `Some` once it is stopped, with its fault if it has one.
    exit: Mutex<Option<Option<Fault>>>,
}

impl Tool for CommandTool {
    fn id(&self) -> &str {
        &self.name
    }

    fn language(&self) -> &str {
        &self.spec.language
    }

    fn program_name(&self) -> &str {
        &self.name
    }

    fn check_enabled(&self) -> Result<()> {
        Ok(())
    }

    fn start(&self, start: &Start<'_>) -> Outcome<Arc<dyn Checker>> {
        let spec = self.launcher.choose(&self.spec, start.root, start.job.files)?;
        let runner = Arc::new(self.launcher.prepare(&spec, start.root, start.job.files)?);
        let adapter = (self.create)(&AdapterStart::new(&self.launcher, &spec, &runner, start))?;
        let name = inline(&self.name);
        let checker =
            Arc::new(CommandChecker { name, adapter, runner, last: Mutex::default(), exit: Mutex::default() });
        (start.on_spawn)(checker.clone())?;
        Ok(checker)
    }
}

impl Checker for CommandChecker {
    fn info(&self) -> ToolInfo {
        let command = vec![self.runner.program.to_string_lossy().into_owned()];
        ToolInfo { name: self.name.clone(), command, version: None, has_completion_signal: true }
    }

    fn reaction(&self, change: &Change) -> Reaction {
        self.adapter.reaction(change)
    }

    fn need(&self, _asked_at: Instant) -> Need {
        if lock(&self.exit).is_some() || self.runner.is_stale() { Need::Restart } else { Need::Nothing }
    }

    fn sync(&self, job: Job<'_>, changes: &[Change]) -> Outcome<()> {
        *lock(&self.last) = None;
        self.adapter.sync(job, changes);
        Ok(())
    }

    fn reload(&self, _job: Job<'_>) -> Outcome<()> {
        Ok(())
    }

    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        self.adapter.ignored_sources(files)
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some((_, ledger)) = lock(&self.last).as_ref().filter(|(request, _)| request == check.request) {
            *lock(check.ledger) = ledger.clone();
            return Ok(());
        }
        let outcome = self.adapter.check(job, check);
        if let Some(fault) = self.fault() {
            return Err(Interrupt::Crashed(Gap::new(GapKind::Retry, format!("{}: ask again", fault.what))));
        }
        outcome?;
        let ledger = lock(check.ledger).clone();
        // The cause of a failure may be removed where we do not look, as by a fetch.
        // And where the workspace is only a part of its repository, a command may read the rest, which is not followed.
        if !ledger.may_change_by_itself() && job.files.reach().path() == job.files.root() {
            *lock(&self.last) = Some((check.request.clone(), ledger));
        }
        Ok(())
    }

    fn activity(&self) -> String {
        format!("{} was still running", self.name)
    }

    fn silent_since(&self) -> Option<Instant> {
        self.runner.running_since()
    }

    fn usage(&self) -> Option<Usage> {
        self.runner.usage()
    }

    fn stop(&self, fault: Option<&str>) {
        let fault = fault.map(|what| Fault {
            what: format!("{} {what}", self.name),
            stderr: String::new(),
            at: Instant::now(),
        });
        lock(&self.exit).get_or_insert(fault);
        self.runner.stop();
    }

    fn fault(&self) -> Option<Fault> {
        lock(&self.exit).clone().flatten()
    }
}
