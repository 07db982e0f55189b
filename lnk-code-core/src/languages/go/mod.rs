//! Go.

mod build_errors;
mod gopls;
mod manifest;
mod methods;
mod moves;
mod outside;
mod sources;
mod summary;
mod tags;
mod toolchain;

use std::path::Path;

use self::manifest::Manifest;
use crate::base::deadline::Outcome;
use crate::base::error::Result;
use crate::extension::moves::{Move, MovePlan};
use crate::extension::roots::Nearest;
use crate::extension::toolchain::Launch;
use crate::extension::{AdapterKind, Language, LanguageEntry, Lookup, SymbolRef, names};
use crate::vfs::Snapshot;

pub(super) struct Go(pub(super) LanguageEntry);

impl Language for Go {
    fn entry(&self) -> &LanguageEntry {
        &self.0
    }

    fn adapters(&self) -> &'static [AdapterKind] {
        &[gopls::KIND]
    }

    fn project_root<'a>(&self, files: &Snapshot, nearest: &Nearest<'a>) -> &'a Path {
        match nearest.ancestors.iter().find(|folder| files.has_file(&folder.join("go.work"))) {
            Some(workspace)
                if Manifest::read(files, workspace, "go.work").used_modules().any(|it| it == nearest.folder) =>
            {
                workspace
            }
            _ => nearest.folder,
        }
    }

    fn prepare_launch(&self, launch: &mut Launch<'_>) -> Result<()> {
        toolchain::prepare(launch)
    }

    fn renamed_together(&self, lookup: &Lookup<'_>, symbol: &SymbolRef, new_name: &str) -> Outcome<Vec<SymbolRef>> {
        methods::renamed_together(lookup, symbol, new_name)
    }

    fn plan_move(&self, lookup: &Lookup<'_>, moved: &Move) -> Outcome<MovePlan> {
        moves::plan(self, lookup, moved)
    }

    fn module_path(&self, files: &Snapshot, file: &Path) -> Vec<String> {
        let module = |folder| Some((folder, word_after(files, "module ", &Path::join(folder, "go.mod"))?));
        let (top, module) = files.ancestors(file).skip(1).find_map(module).unwrap_or((files.root(), String::new()));
        let mut path = [names::split(&module), self.modules_of(file.strip_prefix(top).unwrap_or(file))].concat();
        path.extend(word_after(files, "package ", file).filter(|package| path.last() != Some(package)));
        path
    }
}

/// The word after the first line that starts with the keyword.
fn word_after(files: &Snapshot, keyword: &str, file: &Path) -> Option<String> {
    let text = files.read_text(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(keyword))?;
    rest.split_whitespace().next().map(str::to_owned)
}
