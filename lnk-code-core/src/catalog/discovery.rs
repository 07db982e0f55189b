//! Picks the server that fits a project and this machine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Language, Server, Variables, programs, rustup, typescript};
use crate::error::{Error, ErrorKind, Result};
use crate::files::{Folder, venv};
use crate::spec::ServerSpec;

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

/// What a program must be, besides having a server's name.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Need {
    /// Not a rustup proxy for a component that is missing.
    RustupComponent,
    /// Able to find a TypeScript that has tsserver.
    Tsserver,
    /// The `tsc` of TypeScript 7 or later.
    #[serde(rename = "typescript-7")]
    Typescript7,
}

/// Where to look for one language's programs, for one project.
pub(crate) struct Search<'a> {
    pub(crate) language: &'static Language,
    pub(crate) variables: Variables,
    /// The machine's folders, in order.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) root: &'a Path,
    pub(crate) files: &'a Folder,
    is_programs_path: bool,
}

impl<'a> Search<'a> {
    /// A host's `programs_path` is the whole list. Without one, the usual folders follow `PATH`.
    pub(crate) fn new(
        spec: &ServerSpec,
        root: &'a Path,
        files: &'a Folder,
        programs_path: Option<&OsStr>,
        variables: &[(String, String)],
    ) -> Search<'a> {
        let language = Language::of(Path::new(spec.program()), &spec.language);
        let variables = Variables::new(&language.toolchain, variables.iter().chain(&spec.variables));
        let mut folders = programs::folders(programs_path);
        if programs_path.is_none() {
            let usual = language.toolchain.folders.iter().map(String::as_str).chain(USUAL_FOLDERS);
            for folder in usual.flat_map(|template| variables.paths(template)) {
                if folder.is_dir() && !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
        Search { language, variables, folders, root, files, is_programs_path: programs_path.is_some() }
    }

    /// The spec with its program's full path. The project's own programs are found only if `is_confined`.
    pub(crate) fn choose(&self, spec: &ServerSpec, is_confined: bool) -> Result<ServerSpec> {
        if !spec.is_discovered {
            let program = self.program(spec)?;
            let program = program.to_str().unwrap_or(spec.program());
            return Ok(spec
                .clone()
                .command([program].into_iter().chain(spec.command.iter().skip(1).map(String::as_str))));
        }
        let own = if is_confined { self.project_folders() } else { Vec::new() };
        let (marked, unmarked): (Vec<_>, Vec<_>) =
            self.language.servers.iter().partition(|server| self.asks_for(server));
        let mut groups =
            [&marked, &unmarked].into_iter().flat_map(|servers| [(servers, &own), (servers, &self.folders)]);
        let found = groups.find_map(|(servers, folders)| servers.iter().find_map(|server| self.find(server, folders)));
        found.map(|command| spec.clone().command(command)).ok_or_else(|| self.none_found(spec))
    }

    /// The full path of the spec's program.
    pub(crate) fn program(&self, spec: &ServerSpec) -> Result<PathBuf> {
        let name = Path::new(spec.program());
        programs::find(name, &self.folders, self.root).ok_or_else(|| {
            let why = if name.components().count() > 1 { "is not an executable file".into() } else { self.not_found() };
            let remedy = match self.language.server(name).and_then(|server| server.install.as_ref()) {
                Some(install) => format!("Install it with `{install}`"),
                None => "Install it, or correct the language's command".into(),
            };
            no_server(spec, &format!("{} {why}. {remedy}", name.display()))
        })
    }

    fn project_folders(&self) -> Vec<PathBuf> {
        let ancestors = self.root.ancestors().take_while(|folder| folder.starts_with(self.files.root()));
        let packages = ancestors.map(|folder| folder.join("node_modules/.bin"));
        self.environment().map(|venv| venv.join("bin")).into_iter().chain(packages).collect()
    }

    /// The project's virtual environment, if this language uses one.
    pub(crate) fn environment(&self) -> Option<PathBuf> {
        self.uses("python3").then(|| venv::find(self.root, self.files.root()))?
    }

    /// Whether the language's servers run this program.
    pub(crate) fn uses(&self, program: &str) -> bool {
        self.language.toolchain.programs.iter().any(|name| name == program)
    }

    fn asks_for(&self, server: &Server) -> bool {
        let is_marked = server.marks.iter().any(|mark| {
            let (file, text) = mark.split_once(':').unwrap_or((mark, ""));
            self.files.read_text(&self.root.join(file)).is_ok_and(|content| content.contains(text))
        });
        is_marked || (server.needs == Some(Need::Tsserver) && typescript::project_has_tsserver(self.root, self.files))
    }

    /// The server's command, with the first program in `folders` that can be it.
    fn find(&self, server: &Server, folders: &[PathBuf]) -> Option<Vec<String>> {
        let has_spares =
            server.needs == Some(Need::RustupComponent) && !self.is_programs_path && folders == self.folders;
        let spares = if has_spares { rustup::folders(&self.variables) } else { Vec::new() };
        let candidates = folders.iter().chain(&spares).map(|folder| folder.join(server.program()));
        let program = candidates.filter(|path| programs::is_program(path)).find(|path| match server.needs {
            None => true,
            Some(Need::RustupComponent) => rustup::can_run(path, &self.variables, self.root, self.files),
            Some(Need::Tsserver) => typescript::finds_tsserver(path, self.root, self.files),
            Some(Need::Typescript7) => typescript::is_native(path),
        })?;
        Some(program.to_str().map(str::to_owned).into_iter().chain(server.command.iter().skip(1).cloned()).collect())
    }

    fn none_found(&self, spec: &ServerSpec) -> Error {
        let first = self.language.servers.first();
        let why = match (programs::find(spec.program(), &self.folders, self.root), first.and_then(|first| first.needs))
        {
            (Some(_), Some(Need::RustupComponent)) => "is only rustup's proxy, without the component".into(),
            (Some(_), Some(Need::Tsserver)) => "finds no TypeScript that it can drive".into(),
            _ => self.not_found(),
        };
        let installs = self.language.servers.iter().flat_map(|server| &server.install);
        let installs: Vec<String> = installs.map(|install| format!("`{install}`")).collect();
        no_server(spec, &format!("{} {why}. Install one with {}", spec.program(), installs.join(" or ")))
    }

    fn not_found(&self) -> String {
        format!(
            "is not on {}",
            if self.is_programs_path { "the programs path" } else { "PATH or in the usual folders" }
        )
    }
}

fn no_server(spec: &ServerSpec, why: &str) -> Error {
    Error::new(ErrorKind::NoServer, format!("no language server for {}: {why}", spec.language))
}
