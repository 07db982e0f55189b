//! Which files pyright's configuration has it check.
//!
//! pyright 1.1.414 cannot be asked. It reports on any file that it has met, even an excluded one that was only imported
//! or opened, so its replies would depend on earlier questions.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde_json::Value;

use crate::base::path::{extension, normalize};
use crate::lsp::json::string;
use crate::vfs::Snapshot;

const DEFAULT_EXCLUDE: [&str; 3] = ["**/node_modules", "**/__pycache__", "**/.*"];
/// Ends a circle of `extends`.
const LONGEST_CHAIN: usize = 32;

pub(super) struct FileSet {
    /// `None` for the whole project.
    include: Option<GlobSet>,
    exclude: GlobSet,
    /// Files that are analyzed, but have their problems dropped.
    ignore: GlobSet,
}

impl FileSet {
    /// Every file of the chain is read through `files`, so a change to any starts the server again.
    pub(super) fn read(files: &Snapshot, root: &Path, settings: &Value) -> FileSet {
        let mut chain = configuration_chain(files, root);
        if chain.is_empty() {
            chain.push((root.to_owned(), settings["python"]["analysis"].clone()));
        }
        let list = |key: &str| {
            let (folder, patterns) = chain.iter().find_map(|(folder, it)| Some((folder, it[key].as_array()?)))?;
            (!patterns.is_empty()).then(|| globs(folder, patterns.iter().map(string)))
        };
        FileSet {
            include: list("include"),
            exclude: list("exclude").unwrap_or_else(|| globs(root, DEFAULT_EXCLUDE.into_iter())),
            ignore: list("ignore").unwrap_or_default(),
        }
    }

    /// Whether pyright finds this file by itself.
    pub(super) fn lists(&self, file: &Path) -> bool {
        self.include.as_ref().is_none_or(|include| include.is_match(file)) && !self.exclude.is_match(file)
    }

    pub(super) fn ignores(&self, file: &Path) -> bool {
        self.ignore.is_match(file)
    }
}

/// The project's configuration and those that it extends, each with its folder.
fn configuration_chain(files: &Snapshot, root: &Path) -> Vec<(PathBuf, Value)> {
    let own = root.join("pyrightconfig.json");
    let mut file = if files.exists(&own) { own } else { root.join("pyproject.toml") };
    let mut chain = Vec::new();
    while let Some((folder, configuration)) = file.parent().map(Path::to_owned).zip(read(files, &file)) {
        let base = configuration["extends"].as_str().map(|base| normalize(&folder.join(base)));
        chain.push((folder, configuration));
        match base {
            Some(base) if chain.len() < LONGEST_CHAIN => file = base,
            _ => break,
        }
    }
    chain
}

fn read(files: &Snapshot, file: &Path) -> Option<Value> {
    if !files.exists(file) {
        return None;
    }
    if extension(file) == "toml" {
        return serde_json::to_value(files.read_toml(file)?.get("tool")?.get("pyright")?).ok();
    }
    files.read_json(file)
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
