//! A language server as a [`Tool`] and a [`Checker`]: the protocol's client together with the server's adapter.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::lookup::Caches;
use super::toolchain::{Invocation, Launcher, Runner};
use super::{
    Adapter, AdapterKind, AdapterStart, Check, Checker, Fault, FileReport, Job, Ledger, Navigation, Need, Reaction,
    Start, Status, Tool, ToolInfo,
};
use crate::api::ServerSpec;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::Gap;
use crate::base::path::extension;
use crate::base::text::inline;
use crate::lsp::json::merge;
use crate::lsp::{Client, ClientOptions, Connection, Encoding, Exit, Initialization};
use crate::sandbox::{Streams, Usage};
use crate::vfs::{Change, Snapshot};

pub(crate) struct ServerTool {
    pub(crate) spec: ServerSpec,
    pub(crate) launcher: Arc<Launcher>,
}

struct LanguageServer {
    client: Client,
    adapter: Box<dyn Adapter>,
    caches: Caches,
    /// Set if it only stands in, for navigation, for the server that the project uses.
    unmet_choice: Option<Gap>,
    /// The state's tick when the last check began.
    check_began: AtomicU64,
    /// After the client, so that the process is gone before its cache is given up.
    runner: Arc<Runner>,
}

impl Tool for ServerTool {
    fn id(&self) -> &str {
        self.spec.checker.as_ref().unwrap_or(&self.spec.language)
    }

    fn language(&self) -> &str {
        &self.spec.language
    }

    fn program_name(&self) -> &str {
        self.spec.program_name()
    }

    fn check_enabled(&self) -> Result<()> {
        let why = match &self.spec.unavailable {
            Some(why) => {
                format!("{} is unavailable: {}", inline(self.program_name()), why.replace(char::is_control, " "))
            }
            None if self.spec.command.is_empty() => "it is turned off. Give it a command to turn it on".to_owned(),
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::NoServer, format!("no language server for {}: {why}", self.spec.language)))
    }

    fn start(&self, start: &Start<'_>) -> Outcome<Arc<dyn Checker>> {
        let languages = self.launcher.languages;
        let spec = self.launcher.choose(&self.spec, start.root, start.job.files)?;
        let guessed = languages.adapter_by_command(&spec);
        let server = self.launch(&spec, guessed, start)?;
        let actual = server.client.info().map_or(guessed, |info| languages.adapter_by_info(&spec, info));
        if actual.programs == guessed.programs {
            return Ok(server);
        }
        // It was started with another adapter's options.
        server.stop(None);
        drop(server);
        Ok(self.launch(&spec, actual, start)?)
    }
}

impl ServerTool {
    fn launch(&self, spec: &ServerSpec, kind: &AdapterKind, start: &Start<'_>) -> Outcome<Arc<LanguageServer>> {
        let files = start.job.files;
        let runner = Arc::new(self.launcher.prepare(spec, start.root, files)?);
        let adapter_start = AdapterStart::new(&self.launcher, spec, &runner, start);
        let (adapter, own) = (kind.create)(&adapter_start)?;
        let invocation = Invocation::new(&runner.program)
            .arguments(runner.resources().iter().flat_map(|resources| &resources.arguments))
            .arguments(spec.command.iter().skip(1))
            .arguments(kind.arguments)
            .arguments(&own.arguments);
        let process = runner.spawn(&invocation, Streams::Piped)?;
        let mut options = adapter_start.options();
        merge(&mut options, &own.options);
        let mut settings = spec.settings.clone();
        merge(&mut settings, &own.settings);

        let (languages, name) = (self.launcher.languages, spec.language.clone());
        let language_id = Box::new(move |file: &Path| {
            let entry = languages.of(file).entry();
            let by_extension = entry.language_ids.get(&extension(file).to_ascii_lowercase());
            by_extension.or(entry.language_ids.get("*")).unwrap_or(&name).clone()
        });
        let client_options =
            ClientOptions { settings, encoding: kind.encoding, read_set: start.read_set.clone(), language_id };
        let client = Client::attach(process, spec.clone(), start.root.clone(), client_options)?;
        let unmet_choice = adapter_start.search.unmet_choice(&self.spec, Some(spec)).as_ref().map(Gap::from_error);
        let (caches, check_began) = Default::default();
        let server = Arc::new(LanguageServer { client, adapter, caches, unmet_choice, check_began, runner });
        (start.on_spawn)(server.clone())?;
        server.initialize(start.job, &Initialization { options, ..own })?;
        Ok(server)
    }
}

impl LanguageServer {
    fn connection<'a>(&'a self, job: Job<'a>) -> Connection<'a> {
        Connection { client: &self.client, files: job.files, deadline: job.deadline }
    }

    /// Its own sources become open documents. It must not depend on any other file that is unsaved.
    fn check_unsaved_text(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let reads_the_disk = || {
            let message = format!("{} would read the edited files from the disk", self.client.name);
            Err(Error::new(ErrorKind::Unsupported, message).into())
        };
        if !self.adapter.checks_unsaved_text() {
            return reads_the_disk();
        }
        // Some drop a document that comes while they load. A failure to load is the check's to report.
        self.adapter.ready(server)?;
        let (own, others): (Vec<_>, Vec<_>) = server.files.unsaved_files().partition(|it| self.client.spec.serves(it));
        for file in own {
            server.keep_open(file)?;
        }
        self.adapter.check(server, check)?;
        let matters = |file: &PathBuf| {
            self.client.read_set().get(file).is_some() || self.reaction(&Change::unsaved(file)) != Reaction::Ignore
        };
        if others.into_iter().any(matters) { reads_the_disk() } else { Ok(()) }
    }

    fn initialize(&self, job: Job<'_>, initialization: &Initialization) -> Outcome<()> {
        let (what, detail) = match self.connection(job).initialize(initialization) {
            Ok(_) => return Ok(()),
            Err(Interrupt::Refused(error)) => {
                self.stop(Some("refused to initialize"));
                ("gave an error".to_owned(), error.detail().unwrap_or_default().to_owned())
            }
            Err(interrupt) => self.client.fault().ok_or(interrupt)?,
        };
        let (name, language) = (&self.client.name, &self.client.spec.language);
        let message = format!("{name} {what} as it started, so there is no language server for {language}");
        Err(Error::new(ErrorKind::Server, message).quoting(detail).into())
    }
}

impl Checker for LanguageServer {
    fn info(&self) -> ToolInfo {
        let name = self.client.name.clone();
        let Some(info) = self.client.info() else { return ToolInfo { name, ..ToolInfo::default() } };
        let is_version = |word: &&str| {
            word.trim_start_matches('v').split('.').take(2).filter(|part| part.parse::<u32>().is_ok()).count() == 2
        };
        let version =
            self.adapter.version_text(&self.client, info).split_whitespace().find(is_version).map(str::to_owned);
        let command = self.client.spec.command.clone();
        ToolInfo { name, command, version, has_completion_signal: self.adapter.has_completion_signal() }
    }

    fn reaction(&self, change: &Change) -> Reaction {
        self.adapter.reaction(&self.client, change)
    }

    fn need(&self, asked_at: Instant) -> Need {
        let rules = self.client.read_set().rules();
        let state = self.client.state();
        let is_outdated = state.exit.is_some() || state.changed_folders().any(|folder| rules.lists_packages(folder));
        let has_failed = state.load_failed.is_some_and(|failed| failed < asked_at);
        drop(state);
        if is_outdated || self.runner.is_stale() {
            Need::Restart
        } else if has_failed {
            Need::Reload
        } else {
            Need::Nothing
        }
    }

    fn sync(&self, job: Job<'_>, changes: &[Change]) -> Outcome<()> {
        self.adapter.sync(self.connection(job), changes)?;
        self.caches.invalidate();
        Ok(())
    }

    fn reload(&self, job: Job<'_>) -> Outcome<()> {
        self.client.state().forget_load_failure();
        self.adapter.reload(self.connection(job))?;
        self.caches.invalidate();
        Ok(())
    }

    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        self.adapter.ignored_sources(files)
    }

    fn check(&self, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
        if let Some(cause) = &self.unmet_choice {
            check.fail(cause.clone());
            return Ok(());
        }
        self.check_began.store(self.client.state().tick, Ordering::SeqCst);
        if !self.adapter.has_completion_signal() {
            check.assume_finished();
        }
        let check = Check { encoding: &|file| self.client.encoding(file), ..*check };
        if job.files.has_unsaved_files() {
            return self.check_unsaved_text(self.connection(job), &check);
        }
        self.adapter.check(self.connection(job), &check)
    }

    fn add_partial_results(&self, files: &[PathBuf], ledger: &mut Ledger) {
        let began = self.check_began.load(Ordering::SeqCst);
        for file in files.iter().filter(|file| ledger.status(file).is_none()).collect::<Vec<_>>() {
            let encoding = Encoding { counts_bom: false, ..self.client.encoding(file) };
            if let Some(published) = self.client.state().published.get(file).filter(|it| it.tick > began && !it.is_late)
            {
                ledger.record(
                    file,
                    FileReport { status: Status::Pending, problems: published.problems.clone(), encoding },
                );
            }
        }
    }

    fn navigation(&self) -> Option<Navigation<'_>> {
        Some(Navigation { client: &self.client, navigator: self.adapter.as_ref(), caches: &self.caches })
    }

    fn activity(&self) -> String {
        self.client.activity()
    }

    fn silent_since(&self) -> Option<Instant> {
        self.client.info()?;
        self.runner.running_since().or_else(|| self.client.silent_since())
    }

    fn usage(&self) -> Option<Usage> {
        Some(self.client.usage()? + self.runner.usage()?)
    }

    fn stop(&self, fault: Option<&str>) {
        self.client.stop(fault.map_or(Exit::ShutDown, |fault| Exit::Killed(fault.to_owned())));
        self.runner.stop();
    }

    fn fault(&self) -> Option<Fault> {
        let (what, stderr) = self.client.fault()?;
        let at = self.client.state().ended_at.unwrap_or_else(Instant::now);
        Some(Fault { what: format!("{} {what}", self.client.name), stderr, at })
    }
}
