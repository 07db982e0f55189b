//! Every tool that a pool may start: each language's server, and the checkers that a project can ask for.

use std::path::Path;
use std::sync::Arc;

use crate::api::ServerSpec;
use crate::base::path::extension;
use crate::extension::toolchain::Launcher;
use crate::extension::user_checker::UserChecker;
use crate::extension::{CheckerEntry, CommandTool, Language, Registry, ServerTool, Tool};

pub(crate) struct Toolbox {
    servers: Vec<Server>,
    checkers: Vec<Checker>,
    user_checkers: Vec<(UserChecker, Arc<dyn Tool>)>,
    pub(super) is_under_host: bool,
}

pub(super) struct Server {
    pub(super) spec: ServerSpec,
    pub(super) tool: Arc<dyn Tool>,
}

pub(super) struct Checker {
    pub(super) language: &'static dyn Language,
    pub(super) entry: &'static CheckerEntry,
    pub(super) tool: Arc<dyn Tool>,
}

impl Toolbox {
    pub(crate) fn new(launcher: &Arc<Launcher>, mut specs: Vec<ServerSpec>, has_checkers: bool) -> Toolbox {
        if has_checkers {
            add_guest_languages(launcher.languages, &mut specs);
        }
        let mut checkers = Vec::new();
        for language in launcher.languages.all().filter(|_| has_checkers) {
            let server = specs.iter().find(|spec| spec.language == language.name());
            if server.is_none_or(|spec| !spec.is_turned_off()) {
                let entries = language.entry().checkers.iter();
                let entries = entries.filter(|entry| !server.is_some_and(|it| language.server_runs_checker(it, entry)));
                checkers.extend(entries.filter_map(|entry| Checker::new(launcher, language, entry, server)));
            }
        }
        let mut servers = Vec::new();
        for spec in specs {
            servers
                .push(Server { tool: Arc::new(ServerTool { spec: spec.clone(), launcher: launcher.clone() }), spec });
        }
        Toolbox { servers, checkers, user_checkers: Vec::new(), is_under_host: launcher.is_under_host() }
    }

    pub(crate) fn with_user_checkers(mut self, launcher: &Arc<Launcher>, checkers: Vec<UserChecker>) -> Toolbox {
        for checker in checkers {
            let tool = Arc::new(checker.tool(launcher));
            self.user_checkers.push((checker, tool));
        }
        self
    }

    pub(super) fn user_checkers_of(&self, file: &Path) -> impl Iterator<Item = &(UserChecker, Arc<dyn Tool>)> {
        self.user_checkers.iter().filter(|(checker, _)| checker.takes(file))
    }

    pub(crate) fn tool_count(&self) -> usize {
        self.servers.len() + self.checkers.len() + self.user_checkers.len()
    }

    pub(crate) fn specs(&self) -> impl Iterator<Item = &ServerSpec> {
        self.servers.iter().map(|server| &server.spec)
    }

    /// An exact match comes first, since `.C` and `.c` may be two languages. Else the case does not count.
    pub(super) fn server_of(&self, file: &Path) -> Option<&Server> {
        let extension = extension(file);
        let exact = self.servers.iter().find(|server| server.spec.extensions.iter().any(|known| known == extension));
        exact.or_else(|| self.servers.iter().find(|server| server.spec.serves(file)))
    }

    /// Those that would take this file of this language, if its project used them.
    pub(super) fn checkers_of<'a>(
        &'a self,
        file: &'a Path,
        language: &'a dyn Language,
    ) -> impl Iterator<Item = &'a Checker> {
        self.checkers.iter().filter(move |checker| match &checker.entry.files[..] {
            [] => checker.language.name() == language.name(),
            extensions => extensions.iter().any(|known| known == extension(file)),
        })
    }
}

/// Gives the files of each language that is `served_by` another to that one's built-in server.
fn add_guest_languages(languages: &Registry, specs: &mut [ServerSpec]) {
    for guest in languages.all().map(Language::entry) {
        let Some(host) = guest.served_by.as_ref().and_then(|name| languages.named(name)) else { continue };
        let is_taken = |spec: &ServerSpec| spec.extensions.iter().any(|extension| guest.files.contains(extension));
        if specs.iter().any(is_taken) {
            continue;
        }
        let is_built_in = |spec: &&mut ServerSpec| {
            spec.language == host.name() && !spec.quiet && host.entry().server(Path::new(spec.program())).is_some()
        };
        if let Some(spec) = specs.iter_mut().find(is_built_in) {
            spec.extensions.extend(guest.files.iter().cloned());
        }
    }
}

impl Checker {
    /// It gets the variables and the settings that the user gave its language's server.
    fn new(
        launcher: &Arc<Launcher>,
        language: &'static dyn Language,
        entry: &'static CheckerEntry,
        server: Option<&ServerSpec>,
    ) -> Option<Checker> {
        let spec = ServerSpec {
            command: entry.command.clone(),
            extensions: if entry.files.is_empty() { language.entry().files.clone() } else { entry.files.clone() },
            checker: Some(entry.name.clone()),
            variables: server.map(|spec| spec.variables.clone()).unwrap_or_default(),
            settings: server.map_or_else(|| language.entry().settings.clone().into(), |spec| spec.settings.clone()),
            ..ServerSpec::new(language.name())
        };
        let launcher = launcher.clone();
        let tool: Arc<dyn Tool> = if entry.is_server {
            Arc::new(ServerTool { spec, launcher })
        } else {
            Arc::new(CommandTool {
                name: entry.name.clone(),
                spec,
                create: Box::new(language.command(&entry.name)?),
                launcher,
            })
        };
        Some(Checker { language, entry, tool })
    }
}
