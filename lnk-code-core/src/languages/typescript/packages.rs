//! Packages: their manifests, the workspace that they are members of, and where Node finds them.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde_json::Value;

use crate::base::path::file_name;
use crate::lsp::json::{items, string};
use crate::vfs::Snapshot;

pub(super) const MANIFEST: &str = "package.json";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";
/// What Yarn's Plug'n'Play has in place of `node_modules`.
const PNP_LOADER: &str = ".pnp.cjs";

const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    (PNPM_WORKSPACE, "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

#[derive(Debug)]
pub(super) struct Package {
    pub(super) folder: PathBuf,
    pub(super) manifest: Value,
}

impl Package {
    pub(super) fn read(files: &Snapshot, folder: &Path) -> Option<Package> {
        let path = folder.join(MANIFEST);
        if folder.starts_with(files.root()) && !files.has_file(&path) {
            return None;
        }
        Some(Package { folder: folder.to_owned(), manifest: files.read_json(&path)? })
    }

    /// The names of what an install puts in place.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = &str> {
        let lists = ["dependencies", "devDependencies"].map(|key| self.manifest[key].as_object());
        lists.into_iter().flatten().flat_map(|list| list.keys().map(String::as_str))
    }

    pub(super) fn depends_on(&self, name: &str) -> bool {
        self.dependencies().any(|dependency| dependency == name)
    }

    pub(super) fn is_private(&self) -> bool {
        self.manifest["private"] == true
    }
}

/// The package that Node would find from a folder.
pub(super) fn installed(files: &Snapshot, folder: &Path, name: &str) -> Option<PathBuf> {
    files.ancestors_in_reach(folder).map(|above| above.join("node_modules").join(name)).find(|path| path.is_dir())
}

pub(super) fn pnp_loader(files: &Snapshot, folder: &Path) -> Option<PathBuf> {
    files.ancestors_in_reach(folder).map(|above| above.join(PNP_LOADER)).find(|path| files.exists(path))
}

/// The patterns of a workspace's members. `None` if the folder is not the top of one.
fn member_patterns(files: &Snapshot, folder: &Path) -> Option<Vec<String>> {
    let pnpm = folder.join(PNPM_WORKSPACE);
    if files.exists(&pnpm) {
        return Some(pnpm_patterns(&files.read_configuration(&pnpm).unwrap_or_default()));
    }
    let package = Package::read(files, folder)?;
    let workspaces = package.manifest.get("workspaces")?;
    Some(items(workspaces.get("packages").unwrap_or(workspaces)).iter().map(|it| string(it).to_owned()).collect())
}

/// The items under `packages:`, as a block or between brackets.
fn pnpm_patterns(yaml: &str) -> Vec<String> {
    let mut lines = yaml.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().and_then(|line| line.strip_prefix("packages:"));
    let block = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let entries = first.into_iter().chain(block).flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
    let patterns = entries.map(|entry| entry.trim_matches([' ', '\t', '-', '[', ']', '\'', '"']));
    patterns.filter(|pattern| !pattern.is_empty()).map(str::to_owned).collect()
}

pub(super) fn matches(pattern: &str, relative: &Path) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    GlobBuilder::new(pattern).literal_separator(true).build().is_ok_and(|it| it.compile_matcher().is_match(relative))
}

fn is_member(patterns: &[String], relative: &Path) -> bool {
    patterns.iter().any(|pattern| matches(pattern, relative))
        && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(|pattern| matches(pattern, relative))
}

/// Whether the workspace at `top` installs what the files of `folder` need. A package that is no member, and has
/// dependencies of its own, is a project apart.
pub(super) fn is_in_workspace(files: &Snapshot, top: &Path, folder: &Path) -> bool {
    let Some(patterns) = member_patterns(files, top) else { return false };
    let mut between = folder.ancestors().take_while(|above| *above != top).filter_map(|it| Package::read(files, it));
    let own = between.find(|package| package.dependencies().next().is_some());
    own.is_none_or(|own| own.folder.strip_prefix(top).is_ok_and(|relative| is_member(&patterns, relative)))
}

/// The folders of a workspace's members. Empty if `top` is not the top of one.
pub(super) fn members(files: &Snapshot, top: &Path) -> Vec<PathBuf> {
    let Some(patterns) = member_patterns(files, top) else { return Vec::new() };
    let manifests = files.files(top, |path, info| !info.is_ignored && file_name(path) == MANIFEST);
    let folders = manifests.iter().filter_map(|manifest| manifest.parent());
    folders.filter(|it| it.strip_prefix(top).is_ok_and(|it| is_member(&patterns, it))).map(Path::to_owned).collect()
}

/// The package manager of the package in a folder, and the folder in which that installs.
pub(super) fn manager<'a>(files: &'a Snapshot, folder: &'a Path) -> (&'static str, &'a Path) {
    let top = files.ancestors_in_reach(folder).find(|above| is_in_workspace(files, above, folder)).unwrap_or(folder);
    let package = Package::read(files, top);
    let declared = package.as_ref().and_then(|package| string(&package.manifest["packageManager"]).split('@').next());
    let by_name = LOCK_FILES.iter().find(|(_, name)| Some(*name) == declared);
    let found = by_name.or_else(|| LOCK_FILES.iter().find(|(lock, _)| top.join(lock).exists()));
    (found.map_or("npm", |(_, name)| name), top)
}

/// The line, for the workspace root, that installs the dependencies of the package in a folder.
pub(super) fn install_command(files: &Snapshot, folder: &Path) -> String {
    let (manager, top) = manager(files, folder);
    files.command_in(top, &format!("{manager} install"))
}

/// The line that adds packages to the development dependencies of the package in a folder.
pub(super) fn add_command(files: &Snapshot, folder: &Path, names: &str) -> String {
    let (manager, top) = manager(files, folder);
    let is_pnpm_top = manager == "pnpm" && top == folder && member_patterns(files, top).is_some();
    files.command_in(folder, &format!("{manager} add {} {names}", if is_pnpm_top { "-Dw" } else { "-D" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pnpm_lists_its_members_as_a_block_or_in_brackets() {
        let block = "# top\r\npackages:\r\n  # apps\r\n  - 'apps/*' # all\r\n- \"!**/old\"\r\ncatalog:\r\n  - x\r\n";
        assert_eq!(pnpm_patterns(block), ["apps/*", "!**/old"]);
        assert_eq!(pnpm_patterns("packages: [apps/*, '!**/old']\n"), ["apps/*", "!**/old"]);
        let members = ["apps/web", "apps/old", "apps/web/demo"].map(|it| is_member(&pnpm_patterns(block), it.as_ref()));
        assert_eq!(members, [true, false, false]);
    }
}
