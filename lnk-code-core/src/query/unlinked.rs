//! A file that imports a built or installed copy of the project's own code is searched, yet the server links none of
//! its uses to the source. This finds such files, so that they are a gap.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::coverage::Unsearched;
use super::mentions::Needle;
use super::names;
use super::sites::Site;
use super::target::Spot;
use super::visit::Visit;
use crate::call::Outcome;
use crate::dialect::Cover;
use crate::language::{file_name, known_language};
use crate::sync::lock;
use crate::text::occurrences;

/// How many of a file's mentions are looked up.
const PROBES: usize = 8;

impl Visit<'_> {
    /// For a question whose own results do not say which files the server links to the target.
    pub(super) fn cover_linked_uses(&self, spot: &Spot) -> Outcome<()> {
        if known_language(&spot.path) != Some("go") && self.offers("referencesProvider") {
            self.references(spot).map(drop)
        } else {
            self.cover_uses(spot)
        }
    }

    /// `found` are all the references that the server knows.
    pub(super) fn report_unlinked(&self, spot: &Spot, found: &[Site]) -> Outcome<()> {
        if spot.name.is_empty() || found.is_empty() {
            return Ok(());
        }
        let with_results: HashSet<&Path> = found.iter().map(|site| &*site.path).collect();
        let mentions = self.inquiry.mentions(self.project, &Needle::Name(spot.name.clone()))?;
        let (linked, mut silent): (Vec<_>, Vec<_>) = mentions.iter().partition(|file| with_results.contains(&***file));
        silent.retain(|file| !matches!(self.cover_of(file), Ok(Cover::No(_))));
        let (unlinked, why) = match known_language(&spot.path).filter(|_| !silent.is_empty()) {
            Some("typescript") => (
                self.in_typescript(&spot.name, found, &linked, &silent)?,
                "its import leads to built declarations, or nowhere: add a project reference or `paths` to the source",
            ),
            Some("python") => (
                self.in_python(&linked, &silent)?,
                "its import leads to an installed copy, or nowhere: install the project with `pip install -e`",
            ),
            _ => return Ok(()),
        };
        if !unlinked.is_empty() && !self.is_local(spot)? {
            self.report(&spot.name, Unsearched::from([(why, unlinked)]));
        }
        Ok(())
    }

    /// The `silent` files that import one of the `linked` files' packages, and get something else.
    fn in_python(&self, linked: &[&PathBuf], silent: &[&PathBuf]) -> Outcome<Vec<PathBuf>> {
        let tree = lock(&self.inquiry.workspace.tree);
        let is_package = |folder: &&Path| tree.has_file(&folder.join("__init__.py"));
        let top = |file: &&PathBuf| Some(file.ancestors().skip(1).take_while(is_package).last()?.to_owned());
        let packages: HashSet<PathBuf> = linked.iter().filter_map(top).collect();
        drop(tree);
        // Files of one folder resolve an import alike.
        let mut verdicts = HashMap::new();
        let mut unlinked = Vec::new();
        for (package, &file) in packages.iter().flat_map(|package| silent.iter().map(move |file| (package, file))) {
            let Some(source) = self.inquiry.source(file).ok().filter(|_| !file.starts_with(package)) else { continue };
            let is_imported = |&at: &usize| {
                matches!(source.text()[..at].rsplit('\n').next().map(str::trim_start), Some("import " | "from "))
            };
            let Some(at) = occurrences(source.text(), file_name(package)).find(is_imported) else { continue };
            let is_astray = match verdicts.entry((package, file.parent())) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => {
                    let is_ours = |site: &Site| lock(&self.inquiry.workspace.tree).entry(&site.path).is_some();
                    *unknown.insert(!self.definitions(file, at)?.iter().any(is_ours))
                }
            };
            if is_astray && !unlinked.contains(file) {
                unlinked.push(file.clone());
            }
        }
        Ok(unlinked)
    }

    fn in_typescript(
        &self,
        name: &str,
        found: &[Site],
        linked: &[&PathBuf],
        silent: &[&PathBuf],
    ) -> Outcome<Vec<PathBuf>> {
        let package_of = |file: &Path| {
            Outcome::Ok(match self.cover_of(file)? {
                Cover::WhileOpen(anchor) => Some(anchor),
                Cover::Yes | Cover::No(_) => None,
            })
        };
        let linked = linked.iter().map(|file| package_of(file)).collect::<Outcome<HashSet<_>>>()?;
        let mut unlinked = Vec::new();
        for &file in silent {
            let package = package_of(file)?;
            if package.is_some() && self.is_unlinked(file, name, found, !linked.contains(&package))? {
                unlinked.push(file.clone());
            }
        }
        Ok(unlinked)
    }

    /// `is_apart` says that no file of its package has a reference.
    fn is_unlinked(&self, file: &Path, name: &str, found: &[Site], is_apart: bool) -> Outcome<bool> {
        let Ok(source) = self.inquiry.source(file) else { return Ok(false) };
        let text = source.text();
        let imports_a_package = text.lines().any(imports_a_package);
        if !imports_a_package && !is_apart {
            return Ok(false);
        }
        for offset in occurrences(text, name).filter(|&offset| !names::is_prose(file, text, offset)).take(PROBES) {
            let sites = self.definitions(file, offset)?;
            let is_built = |site: &Site| {
                site.offset.is_some()
                    && site.path != file
                    && file_name(&site.path).contains(".d.")
                    && !site.path.iter().any(|part| part == "node_modules")
            };
            // A declaration map leads from the built file to the source, but not back.
            let is_the_target =
                |site: &Site| found.iter().any(|one| (&one.path, one.position) == (&site.path, site.position));
            let is_unresolved =
                |site: &Site| site.path == file && site.offset.is_some_and(|offset| is_in_import(&text[..offset]));
            let is_untyped_member = sites.is_empty() && imports_a_package && text[..offset].ends_with('.');
            if sites.iter().any(|site| is_built(site) || is_the_target(site) || (is_apart && is_unresolved(site)))
                || (is_apart && is_untyped_member)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the line names a module by something other than a relative path.
fn imports_a_package(line: &str) -> bool {
    let names_one = |lead| {
        line.split(lead).skip(1).any(|rest| rest.strip_prefix(['"', '\'']).is_some_and(|path| !path.starts_with('.')))
    };
    !line.trim_start().starts_with(['*', '/']) && ["from ", "require(", "import("].into_iter().any(names_one)
}

/// Whether the text ends among the names of an import, which may take several lines.
fn is_in_import(before: &str) -> bool {
    occurrences(before, "import").last().is_some_and(|start| !before[start..].contains(['"', '\'', ';', '(']))
}
