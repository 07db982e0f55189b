//! Finds the language of a file or a program, and the adapter of a server.

use std::collections::HashMap;
use std::path::Path;

use super::table::Toolchain;
use super::toolchain::VersionManager;
use super::{AdapterKind, Language, LanguageEntry, TableOnly, fallback, names};
use crate::api::ServerSpec;
use crate::base::path::{extension, file_name, name_matches};
use crate::lsp::ServerInfo;
use crate::vfs::Snapshot;

/// Enough for a `#!` line, and to see that a file is binary.
const SNIFFED_BYTES: u64 = 1024;

pub(crate) struct Registry {
    languages: Vec<Box<dyn Language>>,
    by_extension: HashMap<String, usize>,
    /// Stands in for a language that the table lacks.
    unknown: TableOnly,
    pub(crate) version_managers: Vec<VersionManager>,
}

impl Registry {
    pub(crate) fn new(languages: Vec<Box<dyn Language>>, version_managers: Vec<VersionManager>) -> Registry {
        let mut by_extension = HashMap::new();
        for (index, language) in languages.iter().enumerate() {
            by_extension.extend(language.entry().files.iter().map(|extension| (extension.clone(), index)));
        }
        Registry { languages, by_extension, unknown: TableOnly(LanguageEntry::default()), version_managers }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &dyn Language> {
        self.languages.iter().map(Box::as_ref)
    }

    /// Everything that reads the user's variables.
    pub(crate) fn toolchains(&self) -> impl Iterator<Item = &Toolchain> {
        let of_managers = self.version_managers.iter().map(|manager| &manager.toolchain);
        self.all().map(|language| &language.entry().toolchain).chain(of_managers)
    }

    pub(crate) fn named(&self, name: &str) -> Option<&dyn Language> {
        self.all().find(|language| language.name() == name)
    }

    /// By the file's name alone. The entry may be one of those that are not source.
    pub(crate) fn find(&self, file: &Path) -> Option<&dyn Language> {
        let extension = extension(file);
        let index = self.by_extension.get(extension).or_else(|| self.by_extension.get(&extension.to_ascii_lowercase()));
        if let Some(&index) = index {
            return Some(self.languages[index].as_ref());
        }
        let name = file_name(file);
        self.all().find(|language| language.entry().names.iter().any(|pattern| name_matches(pattern, name)))
    }

    /// Like [`find`](Self::find), but a file whose name says nothing is known by its first bytes, if they do.
    pub(crate) fn identify(&self, files: &Snapshot, file: &Path) -> Option<&dyn Language> {
        if let Some(language) = self.find(file) {
            return Some(language);
        }
        let start = files.read_start(file, SNIFFED_BYTES);
        if start.is_empty() || start.contains(&0) {
            return self.all().find(|language| language.entry().not_source);
        }
        let line =
            String::from_utf8_lossy(start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?).into_owned();
        let runs = |pattern: &String| line.split(['/', ' ', '\r']).any(|word| name_matches(pattern, word));
        self.all().find(|language| language.entry().interpreters.iter().any(runs))
    }

    /// The language whose syntax applies to a file. One that the table lacks has only the defaults.
    pub(crate) fn of(&self, file: &Path) -> &dyn Language {
        self.find(file).unwrap_or(&self.unknown)
    }

    /// The language whose toolchain a spec gets: the one that has its program among its servers, else its namesake.
    pub(crate) fn of_spec(&self, spec: &ServerSpec) -> &dyn Language {
        let by_program = self.all().find(|language| language.entry().server(Path::new(spec.program())).is_some());
        by_program.or_else(|| self.named(&spec.language)).unwrap_or(&self.unknown)
    }

    pub(crate) fn module_path(&self, files: &Snapshot, file: &Path) -> Vec<String> {
        self.of(file).module_path(files, file)
    }

    /// Splits a name that a caller sent, which may be of any language.
    pub(crate) fn split_name(&self, qualified: &str) -> Vec<String> {
        self.all().find_map(|language| language.special_name(qualified)).unwrap_or_else(|| names::split(qualified))
    }

    /// The best guess before the server has said who it is. The program may follow a launcher.
    pub(crate) fn adapter_by_command(&self, spec: &ServerSpec) -> &'static AdapterKind {
        let is_run = |kind: &&AdapterKind| spec.command.iter().any(|word| kind.runs_as(Path::new(word)));
        self.adapters(spec).find(is_run).unwrap_or(&fallback::KIND)
    }

    pub(crate) fn adapter_by_info(&self, spec: &ServerSpec, info: &ServerInfo) -> &'static AdapterKind {
        let named = self.adapters(spec).find(|kind| kind.server_name == Some(info.name()));
        let guessed = Some(self.adapter_by_command(spec)).filter(|kind| kind.server_name.is_none());
        named.or(guessed).filter(|kind| (kind.fits)(info)).unwrap_or(&fallback::KIND)
    }

    fn adapters(&self, spec: &ServerSpec) -> impl Iterator<Item = &'static AdapterKind> {
        self.all().flat_map(Language::adapters).filter(|_| !spec.quiet)
    }
}
