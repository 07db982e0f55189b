//! Which configuration pyright takes, and which files that has it check.
//!
//! pyright 1.1.414 cannot be asked. It reports on any file that it has met, even an excluded one that was only imported
//! or opened, so its replies would depend on earlier questions.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde_json::Value;

use super::setup::is_module;
use crate::base::path::{extension, normalize};
use crate::lsp::json::{items, string};
use crate::vfs::Snapshot;

const DEFAULT_EXCLUDE: [&str; 3] = ["**/node_modules", "**/__pycache__", "**/.*"];
/// Ends a circle of `extends`.
const LONGEST_CHAIN: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavor {
    Pyright,
    Basedpyright,
}

pub(super) struct Configuration {
    /// The folder that pyright takes for the project's.
    pub(super) top: PathBuf,
    /// The base that the chain ends at, if that could not be read.
    pub(super) unread_base: Option<PathBuf>,
    flavor: Flavor,
    /// The project's configuration and those that it extends, each with its folder.
    chain: Vec<(PathBuf, Value)>,
    /// `None` for the whole project.
    include: Option<GlobSet>,
    exclude: GlobSet,
    /// Files that are analyzed, but have their problems dropped.
    ignore: GlobSet,
}

impl Configuration {
    /// Every file of the chain is read through `files`, so a change to any starts the server again.
    ///
    /// Its command looks for a configuration in the folders above too, and its server does not.
    pub(super) fn read(files: &Snapshot, root: &Path, flavor: Flavor, settings: &Value) -> Configuration {
        let mut all =
            files.ancestors_in_reach(root).map(|folder| Configuration::in_folder(files, folder, flavor, &Value::Null));
        let takes_us_in = |it: &Configuration| {
            it.top == root || !files.files(root, |file, _| is_module(file) && it.lists(file)).is_empty()
        };
        let nearest = all.find(|it| !it.chain[0].1.is_null()).filter(takes_us_in);
        nearest.unwrap_or_else(|| Configuration::in_folder(files, root, flavor, &settings["python"]["analysis"]))
    }

    /// `settings` stand in where the folder has no configuration.
    fn in_folder(files: &Snapshot, top: &Path, flavor: Flavor, settings: &Value) -> Configuration {
        let own = top.join("pyrightconfig.json");
        let mut file = if files.exists(&own) { own } else { top.join("pyproject.toml") };
        let (mut chain, mut unread_base) = (Vec::new(), None);
        while let Some((folder, configuration)) = file.parent().map(Path::to_owned).zip(read(files, &file, flavor)) {
            unread_base = configuration["extends"].as_str().map(|base| normalize(&folder.join(base)));
            chain.push((folder, configuration));
            match &unread_base {
                Some(base) if chain.len() < LONGEST_CHAIN => file = base.clone(),
                _ => break,
            }
        }
        if chain.is_empty() {
            chain.push((top.to_owned(), settings.clone()));
        }
        let list = |key: &str| {
            let (folder, patterns) = chain.iter().find_map(|(folder, it)| Some((folder, it[key].as_array()?)))?;
            (!patterns.is_empty()).then(|| globs(folder, patterns.iter().map(string)))
        };
        let (include, ignore) = (list("include"), list("ignore").unwrap_or_default());
        let exclude = list("exclude").unwrap_or_else(|| globs(top, DEFAULT_EXCLUDE.into_iter()));
        Configuration { top: top.to_owned(), unread_base, flavor, chain, include, exclude, ignore }
    }

    /// Whether pyright finds this file by itself.
    pub(super) fn lists(&self, file: &Path) -> bool {
        self.include.as_ref().is_none_or(|include| include.is_match(file)) && !self.exclude.is_match(file)
    }

    pub(super) fn ignores(&self, file: &Path) -> bool {
        self.ignore.is_match(file)
    }

    /// Where it is told to look for imports.
    pub(super) fn import_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.top.clone()];
        for (folder, configuration) in &self.chain {
            let tables = items(&configuration["executionEnvironments"]).iter().chain([configuration]);
            let paths = tables.flat_map(|table| items(&table["extraPaths"])).chain([&configuration["stubPath"]]);
            folders.extend(paths.filter_map(Value::as_str).map(|path| normalize(&folder.join(path))));
        }
        folders
    }

    /// Where basedpyright keeps the errors that the project has accepted.
    pub(super) fn baseline(&self) -> PathBuf {
        normalize(&self.top.join(self.value("baselineFile").as_str().unwrap_or(".basedpyright/baseline.json")))
    }

    pub(super) fn fails_on_warnings(&self) -> bool {
        let by_mode = matches!(self.value("typeCheckingMode").as_str(), None | Some("recommended" | "all"));
        self.flavor == Flavor::Basedpyright && self.value("failOnWarnings").as_bool().unwrap_or(by_mode)
    }

    fn value(&self, key: &str) -> &Value {
        self.chain.iter().find_map(|(_, configuration)| configuration.get(key)).unwrap_or(&Value::Null)
    }
}

fn read(files: &Snapshot, file: &Path, flavor: Flavor) -> Option<Value> {
    if !files.exists(file) {
        return None;
    }
    if extension(file) != "toml" {
        return files.read_json(file);
    }
    let tools = files.read_toml(file)?.remove("tool")?;
    let own = tools.get("basedpyright").filter(|_| flavor == Flavor::Basedpyright);
    serde_json::to_value(own.or(tools.get("pyright"))?).ok()
}

/// A pattern matches a path and all below it. Only `*`, `**` and `?` are special.
fn globs<'a>(folder: &Path, patterns: impl Iterator<Item = &'a str>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let path = normalize(&folder.join(pattern.replace('\\', "/")));
        let escaped = globset::escape(&path.to_string_lossy()).replace("[*]", "*").replace("[?]", "?");
        for glob in [format!("{escaped}/**"), escaped] {
            if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
                set.add(glob);
            }
        }
    }
    set.build().unwrap_or_default()
}
