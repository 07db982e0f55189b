//! Tells a file that a `cfg` leaves out of this build from one that its crate has forgotten. The compiler reads neither.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::cfg::Cfg;
use super::syntax::{Link, LinkKind, Syntax};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, normalize};
use crate::base::text::contains;
use crate::extension::{Omission, Status};
use crate::vfs::Snapshot;

/// For each file, the files that declare it.
pub(super) struct Modules(HashMap<PathBuf, Vec<(PathBuf, Link)>>);

/// The declarations that lead to a file.
pub(super) struct Chain {
    pub(super) top: PathBuf,
    /// What they ask for, as far as can be seen: a macro around one may ask for more.
    pub(super) condition: Cfg,
    pub(super) has_modules: bool,
}

impl Modules {
    pub(super) fn under(files: &Snapshot, folder: &Path) -> Modules {
        let mut declarers = HashMap::<PathBuf, Vec<_>>::new();
        for file in files.files(folder, |path, _| extension(path) == "rs") {
            let Ok(source) = files.read_latest(&file) else { continue };
            if !may_have_links(source.text()) {
                continue;
            }
            for link in Syntax::of(source.text()).links {
                if let Some(declared) = resolve(files, &file, &link) {
                    declarers.entry(declared).or_default().push((file.clone(), link));
                }
            }
        }
        Modules(declarers)
    }

    pub(super) fn declarers(&self) -> Vec<PathBuf> {
        let declarers: HashSet<&PathBuf> = self.0.values().flatten().map(|(declarer, _)| declarer).collect();
        declarers.into_iter().cloned().collect()
    }

    /// The file whose `mod` finds this one by its name.
    pub(super) fn declarer_by_name(&self, file: &Path) -> Option<&Path> {
        let (declarer, _) = self.0.get(file)?.iter().find(|(_, link)| link.kind == LinkKind::ModuleByName)?;
        Some(declarer)
    }

    /// The way to a file from one that `is_top`, which may be the file itself.
    pub(super) fn chain(&self, file: &Path, is_top: impl Fn(&Path) -> bool) -> Option<Chain> {
        let mut seen = HashSet::new();
        let mut chains = vec![Chain { top: file.to_owned(), condition: Cfg::ALWAYS, has_modules: false }];
        while let Some(chain) = chains.pop() {
            if is_top(&chain.top) {
                return Some(chain);
            }
            for (declarer, link) in self.0.get(&chain.top).into_iter().flatten() {
                if seen.insert(declarer) {
                    chains.push(Chain {
                        top: declarer.clone(),
                        condition: chain.condition.and(link.condition.clone()),
                        has_modules: chain.has_modules || link.kind != LinkKind::Include,
                    });
                }
            }
        }
        None
    }
}

/// The status of a file that nothing declares. Beside a crate's sources that is a mistake. Elsewhere it is usual, as
/// for the cases of a test that runs the compiler.
pub(super) fn undeclared(files: &Snapshot, file: &Path) -> Status {
    let cause = Gap::new(GapKind::Configuration, "no `mod` of any crate names it: declare it").or_exclude();
    let package = files.ancestors(file).find(|folder| files.has_file(&folder.join("Cargo.toml")));
    if package.is_some_and(|package| file.starts_with(package.join("src"))) {
        Status::NotChecked(cause)
    } else {
        Status::LeftOut(Omission::Stray, cause)
    }
}

/// Most files have none, and need not be split into tokens.
fn may_have_links(text: &str) -> bool {
    let is_declaration = |(at, _)| text[at..].chars().find(|c| matches!(c, ';' | '{')) == Some(';');
    text.match_indices("mod ").any(is_declaration) || contains(text, "include!")
}

fn resolve(files: &Snapshot, declarer: &Path, link: &Link) -> Option<PathBuf> {
    let (beside, below) = (declarer.parent()?.join(&link.path), declarer.with_extension("").join(&link.path));
    let candidates = match link.kind {
        LinkKind::Include => vec![beside],
        LinkKind::ModuleByPath => vec![beside, below],
        LinkKind::ModuleByName => {
            [below, beside].iter().flat_map(|module| [module.with_extension("rs"), module.join("mod.rs")]).collect()
        }
    };
    candidates.iter().map(|path| normalize(path)).find(|path| files.has_file(path))
}
