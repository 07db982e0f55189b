//! Puts what a program is made of in the read set, so that a change is seen where the index does not look.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{environment, packages, tsconfig};
use crate::base::path::normalize;
use crate::base::sync::lock;
use crate::lsp::Problem;
use crate::vfs::{Input, ReadSet, Snapshot};

pub(super) struct Inputs {
    read_set: Arc<ReadSet>,
    /// The files as they were before the server read any. It may have loaded a program long before it lists it.
    at_start: Snapshot,
    configs: Mutex<HashSet<PathBuf>>,
}

impl Inputs {
    pub(super) fn new(read_set: Arc<ReadSet>, files: &Snapshot) -> Inputs {
        Inputs { read_set, at_start: files.fork(), configs: Mutex::default() }
    }

    /// Adds a configuration, its bases, and the folders from which it takes in files that we would not see come.
    pub(super) fn add_configuration(&self, files: &Snapshot, config: &Path) {
        if !lock(&self.configs).insert(config.to_owned()) {
            return;
        }
        let files = &files.fork();
        for config in tsconfig::with_bases(files, config) {
            self.add(&config, Input::Configuration);
            for path in tsconfig::included_paths(files, &config).iter().filter(|path| !is_indexed(files, path)) {
                self.add(path, if path.is_file() { Input::Source } else { Input::Configuration });
            }
        }
    }

    pub(super) fn add_sources(&self, files: &Snapshot, sources: &[PathBuf]) {
        for source in sources.iter().filter(|it| self.read_set.get(it).is_none() && !is_indexed(files, it)) {
            // Neither server watches the files of a package. A generator may put another package beside it.
            if let Some(packages) = source.ancestors().find(|folder| folder.ends_with("node_modules")) {
                self.add(source, Input::Configuration);
                self.add(packages, Input::Configuration);
                continue;
            }
            self.add(source, Input::Source);
            let folder = tsconfig::folder(source);
            if !is_indexed(files, folder) {
                self.add(folder, Input::Configuration);
            }
        }
    }

    /// Adds the places in which a module that was not found may yet appear.
    pub(super) fn add_missing(&self, files: &Snapshot, file: &Path, problem: &Problem) {
        let Some(module) = problem.message.split('\'').nth(1).filter(|_| environment::is_unresolved(problem)) else {
            return;
        };
        let (from, name) = (tsconfig::folder(file), tsconfig::package_name(module));
        let sought = match packages::installed(files, from, name) {
            _ if matches!(name, "." | "..") => normalize(&from.join(module)),
            Some(package) => normalize(&package.join(module[name.len()..].trim_start_matches('/'))),
            None => {
                for above in files.ancestors_in_reach(from) {
                    self.add(&normalize(&above.join("node_modules").join(name)), Input::Configuration);
                }
                return;
            }
        };
        let nearest = sought.ancestors().find(|folder| folder.is_dir()).unwrap_or(from);
        if !is_indexed(files, nearest) {
            self.add(nearest, Input::Configuration);
        }
    }

    fn add(&self, path: &Path, input: Input) {
        self.read_set.add(path, input, &self.at_start);
    }
}

/// Whether the index reports changes to it, or its coming.
pub(super) fn is_indexed(files: &Snapshot, path: &Path) -> bool {
    files.has_folder(path) || files.info(path).is_some_and(|info| info.is_file && !path.is_symlink())
}

/// The names by which a text imports modules and refers to types. It errs toward too many.
pub(super) fn module_names(text: &str) -> impl Iterator<Item = &str> {
    let leads = ["from", "import", "require", "path=", "types="];
    let after_leads = leads.into_iter().flat_map(|lead| text.split(lead).skip(1));
    after_leads
        .filter_map(|rest| rest.trim_start_matches([' ', '(']).strip_prefix(['"', '\''])?.split(['"', '\'']).next())
}
