//! Finds the files whose import of the project's own package leads to an installed copy, or nowhere.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::base::text::{line_before, occurrences, tail};
use crate::extension::{Imports, Lookup, UseSearch};

pub(super) struct InstalledCopies;

impl Imports for InstalledCopies {
    fn unlinked_files(&self, lookup: &Lookup<'_>, search: &UseSearch<'_>) -> Outcome<Vec<PathBuf>> {
        let files = lookup.files;
        let is_package = |folder: &&Path| files.has_file(&folder.join("__init__.py"));
        let packages: BTreeSet<&Path> =
            search.linked.iter().filter_map(|file| file.ancestors().skip(1).take_while(is_package).last()).collect();
        let mut unlinked = BTreeSet::new();
        for package in packages {
            // Files of one folder resolve an import alike.
            let mut is_linked_from = HashMap::new();
            for &file in search.silent.iter().filter(|file| !file.starts_with(package)) {
                let Ok(source) = files.read(file) else { continue };
                let is_imported =
                    |&at: &usize| matches!(line_before(source.text(), at).trim_start(), "import " | "from ");
                let Some(at) = occurrences(source.text(), file_name(package)).find(is_imported) else { continue };
                let is_linked = match is_linked_from.get(&file.parent()) {
                    Some(&known) => known,
                    None => lookup.definitions(file, at)?.iter().any(|place| files.info(&place.path).is_some()),
                };
                is_linked_from.insert(file.parent(), is_linked);
                if !is_linked {
                    unlinked.insert(file.to_owned());
                }
            }
        }
        Ok(unlinked.into_iter().collect())
    }

    fn is_in_import(&self, text: &str, offset: usize) -> bool {
        // A list in parentheses goes on over lines that hold only names.
        let mut lines = tail(&text[..offset], 4000).rsplit('\n').map(str::trim);
        let own = lines.next().filter(|line| !line.is_empty());
        let first = own.or_else(|| lines.find(|line| !line.ends_with(',') || line.starts_with("from ")));
        first.is_some_and(|line| matches!(line.split(' ').next(), Some("from" | "import")))
            && (own.is_some() || first.is_some_and(|line| line.contains('(') && !line.contains(')')))
    }

    fn cause(&self) -> Gap {
        let reason = "its import leads to an installed copy, or nowhere: install the project with `pip install -e`";
        Gap::new(GapKind::Install, reason)
    }
}
