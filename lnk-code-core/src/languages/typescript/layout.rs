//! Which tsconfigs and packages lie around a file, and which of those tsconfigs the project's own commands use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::packages::Package;
use super::scripts::{self, Arguments};
use super::tsconfig;
use crate::base::path::file_name;
use crate::base::sync::lock;
use crate::extension::roots;
use crate::vfs::{Input, ReadSet, Snapshot};

const COMPILERS: [&str; 3] = ["tsc", "vue-tsc", "tsgo"];

/// A configuration in a folder of one of these names is input to a test or a generator, and may be broken on purpose.
const DATA_FOLDERS: [&str; 5] = ["fixtures", "__fixtures__", "fixture", "testdata", "templates"];

/// What surrounds the files of one folder.
#[derive(Debug, Default)]
pub(super) struct Place {
    /// The nearest first.
    pub(super) packages: Vec<Arc<Package>>,
    /// Every configuration here and above, the nearest first.
    pub(super) configs: Vec<PathBuf>,
    /// Those that the commands of the packages name, wherever they lie.
    named: Vec<(PathBuf, Arc<Package>)>,
}

/// It holds until a configuration or a manifest changes, which starts the server again.
pub(super) struct Layout {
    read_set: Arc<ReadSet>,
    places: Mutex<HashMap<PathBuf, Arc<Place>>>,
}

impl Layout {
    pub(super) fn new(read_set: Arc<ReadSet>) -> Layout {
        Layout { read_set, places: Mutex::default() }
    }

    pub(super) fn around(&self, files: &Snapshot, file: &Path) -> Arc<Place> {
        self.place(files, tsconfig::folder(file))
    }

    fn place(&self, files: &Snapshot, folder: &Path) -> Arc<Place> {
        if let Some(place) = lock(&self.places).get(folder) {
            return place.clone();
        }
        let reach = files.reach();
        let parent = folder.parent().filter(|parent| parent.starts_with(reach.path()));
        let above = parent.map(|parent| self.place(files, parent)).unwrap_or_default();
        let children = files.children_in_reach(folder);
        let mut place = Place::default();
        place.configs.extend(children.iter().filter(|child| tsconfig::has_such_a_name(child)).cloned());
        place.configs.sort_by_key(|config| (!is_default(config), config.clone()));
        let read = files.fork();
        if let Some(package) = Package::read(&read, folder).map(Arc::new) {
            let named = named_configs(&read, &package, &children);
            place.named.extend(named.into_iter().map(|config| (config, package.clone())));
            place.packages.push(package);
        }
        for path in read.paths_read() {
            self.read_set.add(&path, Input::Configuration, files);
        }
        place.packages.extend(above.packages.iter().cloned());
        place.configs.extend(above.configs.iter().cloned());
        place.named.extend(above.named.iter().cloned());
        let place = Arc::new(place);
        lock(&self.places).insert(folder.to_owned(), place.clone());
        place
    }
}

impl Place {
    /// The configuration at which a server's search begins.
    pub(super) fn nearest(&self) -> Option<&PathBuf> {
        self.configs.iter().find(|config| is_default(config))
    }

    /// The named configurations that may include this file.
    pub(super) fn named_for<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let is_near = move |(config, package): &&(PathBuf, Arc<Package>)| {
            let is_own = self.packages.first().is_some_and(|own| Arc::ptr_eq(own, package));
            let has_nearer = self.nearest().is_some_and(|it| !package.folder.starts_with(tsconfig::folder(it)));
            file.starts_with(tsconfig::folder(config)) || (is_own && !has_nearer && !is_default(config))
        };
        self.named.iter().filter(is_near).map(|(config, _)| config)
    }

    /// Whether this configuration is of the file's own package, and includes the file.
    pub(super) fn is_in_own_build(&self, files: &Snapshot, config: &Path, file: &Path) -> bool {
        self.packages.first().is_some_and(|own| config.starts_with(&own.folder))
            && tsconfig::selects(files, config, file)
    }

    /// Whether no command uses the nearest configuration, and it is that of a fixture, an example or the like.
    pub(super) fn is_beside_the_build(&self, root: &Path) -> bool {
        let Some(nearest) = self.nearest().map(|config| tsconfig::folder(config)) else { return false };
        let Ok(relative) = nearest.strip_prefix(root) else { return false };
        let is_data = relative.iter().any(|name| DATA_FOLDERS.iter().any(|data| name == *data));
        let is_side_package = self.packages.first().is_some_and(|package| {
            package.is_private() && package.folder.strip_prefix(root).is_ok_and(roots::is_in_side_folder)
        });
        (is_data || is_side_package) && !self.named.iter().any(|(config, _)| config.starts_with(nearest))
    }
}

pub(super) fn is_default(config: &Path) -> bool {
    tsconfig::DEFAULT_NAMES.contains(&file_name(config))
}

/// The configurations that a package's scripts give to the compiler, and that Vitest checks types by.
fn named_configs(files: &Snapshot, package: &Package, children: &[PathBuf]) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for arguments in scripts::runs(package, &COMPILERS) {
        named.extend(compiled_by(files, &package.folder, &arguments));
    }
    for vitest in children.iter().filter(|child| file_name(child).starts_with("vitest.config.")) {
        let text = files.read_configuration(vitest).unwrap_or_default();
        let after = text.split_once("typecheck:").and_then(|(_, rest)| rest.split_once("tsconfig:"));
        let written =
            after.and_then(|(_, rest)| rest.trim_start().strip_prefix(['"', '\''])?.split(['"', '\'']).next());
        named.extend(written.map(|written| tsconfig::at(&package.folder, written)));
    }
    named.retain(|config| files.exists(config));
    for config in named.iter_mut().filter(|config| !is_default(config)) {
        if let Some(base) = tsconfig::checks_like(files, config).filter(|base| is_default(base)) {
            *config = base;
        }
    }
    named
}

fn compiled_by(files: &Snapshot, folder: &Path, arguments: &Arguments) -> Vec<PathBuf> {
    let at = |written: &&str| tsconfig::at(folder, written);
    if arguments.has(&["-b", "--build"]) {
        let operands = arguments.operands(&[]);
        let tops: Vec<PathBuf> = if operands.is_empty() { vec![at(&".")] } else { operands.iter().map(at).collect() };
        return tops.iter().flat_map(|top| tsconfig::with_references(files, top)).collect();
    }
    match &arguments.values(&["-p", "--project"])[..] {
        [] => vec![at(&".")],
        written => written.iter().map(at).collect(),
    }
}
