//! Picks the server that fits a project and this machine. It only looks, and runs nothing.

use std::path::{Path, PathBuf};
use std::slice;

use super::{Launcher, Variables};
use crate::api::ServerSpec;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::programs;
use crate::base::text::inline;
use crate::extension::project_file::ProjectFile;
use crate::extension::{Language, Registry, ServerEntry};
use crate::vfs::Snapshot;

/// Where installers put programs. MCP clients often pass on a `PATH` that has none of these.
const USUAL_FOLDERS: [&str; 14] = [
    "$HOME/.local/bin",
    "$NPM_CONFIG_PREFIX/bin",
    "$HOME/.npm-global/bin",
    "$HOME/.nvm/versions/node/v*/bin",
    "$XDG_DATA_HOME/fnm/aliases/default/bin",
    "$XDG_DATA_HOME/pnpm",
    "$HOME/.bun/bin",
    "$XDG_DATA_HOME/nvim/mason/bin",
    "$HOME/.nix-profile/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
];

/// Where to look for one language's programs, for one project.
pub(crate) struct ToolSearch<'a> {
    pub(crate) language: &'static dyn Language,
    pub(crate) variables: Variables,
    /// The machine's folders, in order.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) root: &'a Path,
    pub(crate) files: &'a Snapshot,
    languages: &'static Registry,
    is_programs_path: bool,
}

impl<'a> ToolSearch<'a> {
    /// A host's programs path is the whole list. Without one, the usual folders follow `PATH`.
    pub(crate) fn new(launcher: &Launcher, spec: &ServerSpec, root: &'a Path, files: &'a Snapshot) -> ToolSearch<'a> {
        let language = launcher.languages.of_spec(spec);
        let toolchain = &language.entry().toolchain;
        let given = launcher.variables.iter().chain(&spec.variables);
        let variables = Variables::new(toolchain, &launcher.environment, given);
        if let Some(file) = variables.file(toolchain) {
            // This counts as a read, so that a change to it starts the tool again.
            files.exists(&file);
        }
        let is_programs_path = launcher.programs_path.is_some();
        let mut folders = programs::folders(launcher.programs_path.as_deref().or(launcher.environment.get("PATH")));
        if !is_programs_path {
            let usual = toolchain.folders.iter().map(String::as_str).chain(USUAL_FOLDERS);
            let managers = launcher.languages.version_managers.iter();
            let shims = managers.flat_map(|manager| manager.shim_folders(&launcher.environment));
            for folder in usual.flat_map(|template| variables.paths(template)).chain(shims) {
                if folder.is_dir() && !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
        ToolSearch { language, variables, folders, root, files, languages: launcher.languages, is_programs_path }
    }

    /// The spec with its program's full path. The project's own programs are found only if `is_confined`.
    pub(crate) fn choose(&self, spec: &ServerSpec, is_confined: bool) -> Result<ServerSpec> {
        if !spec.is_discovered && spec.checker.is_none() {
            return Ok(with_program(spec, &self.program(spec)?, &spec.command));
        }
        let own = if is_confined { self.language.project_program_folders(self) } else { Vec::new() };
        let mut machine = self.folders.clone();
        if !self.is_programs_path {
            machine.extend(self.language.spare_program_folders(self));
        }
        if let Some(name) = &spec.checker {
            return self.choose_checker(spec, name, &[own, machine].concat());
        }
        let mut asked_for = self.wanted_servers();
        if asked_for.is_empty() {
            asked_for.extend(self.servers().iter().filter(|server| self.language.prefers_server(self, server)));
        }
        let others: Vec<&ServerEntry> = self.servers().iter().collect();
        for (servers, folders) in [(&asked_for, &own), (&asked_for, &machine), (&others, &own), (&others, &machine)] {
            for server in servers {
                if let Some(program) = self.find(server, folders) {
                    return Ok(with_program(spec, &program, &server.command));
                }
            }
        }
        Err(self.unmet_choice(spec, None).unwrap_or_else(|| self.none_found(spec)))
    }

    /// Why the server that was `found` gives no diagnostics: it only stands in for the one that the project uses.
    pub(crate) fn unmet_choice(&self, spec: &ServerSpec, found: Option<&ServerSpec>) -> Option<Error> {
        let wanted = *self.wanted_servers().first().filter(|_| spec.is_discovered && spec.checker.is_none())?;
        let is_met = found.is_some_and(|found| Path::new(found.program()).ends_with(wanted.program()));
        (!is_met).then(|| self.not_installed(wanted.name(), wanted.install.as_deref().unwrap_or_default()))
    }

    fn choose_checker(&self, spec: &ServerSpec, name: &str, folders: &[PathBuf]) -> Result<ServerSpec> {
        let mut candidates =
            folders.iter().flat_map(|folder| programs::find(spec.program(), slice::from_ref(folder), self.root));
        if let Some(program) = candidates.find(|path| self.is_fit(path)) {
            return Ok(with_program(spec, &program, &spec.command));
        }
        let Some(entry) = self.language.entry().checkers.iter().find(|checker| checker.name == name) else {
            let program = inline(spec.program());
            let message = format!("{program} was not found: install it, or correct the command of the checker {name}");
            return Err(Error::new(ErrorKind::NoServer, message));
        };
        Err(self.not_installed(name, &entry.install))
    }

    fn not_installed(&self, name: &str, usual_install: &str) -> Error {
        self.language.awaited_install(self, name).unwrap_or_else(|| {
            let install = self.language.install_command(self, self.usable(usual_install));
            let message = format!("the project uses {name}, which is not installed. Run `{}`", inline(&install));
            Error::new(ErrorKind::NoServer, message).with_fix(install)
        })
    }

    /// The full path of the spec's program.
    pub(crate) fn program(&self, spec: &ServerSpec) -> Result<PathBuf> {
        let name = Path::new(spec.program());
        if let Some(program) = programs::find(name, &self.folders, self.root) {
            return Ok(program);
        }
        let why = if name.components().count() > 1 { "is not an executable file" } else { self.not_found() };
        let installs = self.language.entry().server(name).and_then(|server| server.install.as_deref());
        Err(match installs.map(|installs| self.usable(installs)) {
            Some(install) => {
                no_server(spec, &format!("{} {why}. Install it with `{install}`", name.display())).with_fix(install)
            }
            None => {
                no_server(spec, &format!("{} {why}. Install it, or correct the language's command", name.display()))
            }
        })
    }

    /// The table's `project_folders`, in the project's root and each folder above it.
    pub(crate) fn table_project_folders(&self) -> Vec<PathBuf> {
        let names = &self.language.entry().toolchain.project_folders;
        self.files.ancestors_in_reach(self.root).flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
    }

    fn servers(&self) -> &'static [ServerEntry] {
        &self.language.entry().servers
    }

    fn wanted_servers(&self) -> Vec<&'static ServerEntry> {
        let settings = ProjectFile::settings_of(self.files, self.languages, self.language.name());
        self.language.wanted_servers(self.files, settings.checkers(), self.root)
    }

    /// The first program in `folders` that can be this server.
    fn find(&self, server: &ServerEntry, folders: &[PathBuf]) -> Option<PathBuf> {
        let mut candidates = folders.iter().map(|folder| folder.join(server.program()));
        candidates.find(|path| self.is_fit(path))
    }

    fn is_fit(&self, program: &Path) -> bool {
        programs::is_program(program) && self.language.unfit_program(self, program).is_none()
    }

    fn none_found(&self, spec: &ServerSpec) -> Error {
        let found = programs::find(spec.program(), &self.folders, self.root);
        let why = found.and_then(|program| self.language.unfit_program(self, &program)).unwrap_or(self.not_found());
        let usual: Vec<&str> =
            self.servers().iter().flat_map(|server| &server.install).map(|it| self.usable(it)).collect();
        let mut installs: Vec<String> = usual.iter().map(|usual| self.language.install_command(self, usual)).collect();
        // A line that uses the project's own package manager comes first.
        installs.sort_by_key(|install| usual.contains(&install.as_str()));
        let quoted: Vec<String> = installs.iter().map(|install| format!("`{}`", inline(install))).collect();
        let error = no_server(spec, &format!("{} {why}. Install one with {}", spec.program(), quoted.join(" or ")));
        match installs.first() {
            Some(install) => error.with_fix(install),
            None => error,
        }
    }

    /// Of the table's ways to install a tool, the first whose package manager is here, or else the first.
    fn usable<'i>(&self, installs: &'i str) -> &'i str {
        let is_here = |manager: &str| programs::find(manager, &self.folders, self.root).is_some();
        let mut ways = installs.split(" || ");
        ways.clone().find(|way| way.split(' ').next().is_some_and(is_here)).or(ways.next()).unwrap_or(installs)
    }

    fn not_found(&self) -> &'static str {
        if self.is_programs_path { "is not on the programs path" } else { "is not on PATH or in the usual folders" }
    }
}

fn with_program(spec: &ServerSpec, program: &Path, command: &[String]) -> ServerSpec {
    let program = program.to_str().unwrap_or(spec.program());
    let words = [program].into_iter().chain(command.iter().skip(1).map(String::as_str));
    ServerSpec { command: words.map(str::to_owned).collect(), ..spec.clone() }
}

fn no_server(spec: &ServerSpec, why: &str) -> Error {
    Error::new(ErrorKind::NoServer, format!("no language server for {}: {why}", spec.language))
}
