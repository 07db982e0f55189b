//! Finds the root of the project that a folder is in: the nearest root file, then the workspace that owns that.

use std::path::{Path, PathBuf};

use super::Tree;
use crate::lsp::uri::normalize;

/// Files that decide roots by what they say, besides being there.
pub(super) const WORKSPACE_FILES: &[&str] = &["Cargo.toml", "go.work", "package.json", ".git"];

/// Root files that a project repeats in its subfolders, so that the outermost is the root.
const REPEATED: &[&str] = &["CMakeLists.txt", "pom.xml", "build.gradle", "build.gradle.kts"];

pub(super) fn root_of(tree: &Tree, root_files: &[String], directory: &Path) -> PathBuf {
    let above = chain(tree, directory);
    let holds = |folder: &Path, name: &str| tree.has_file(&folder.join(name));
    let marker = |folder: &Path| root_files.iter().map(String::as_str).find(|name| holds(folder, name));
    let Some((start, name)) = above.iter().enumerate().find_map(|(index, folder)| Some((index, marker(folder)?)))
    else {
        return worktree_of(tree, directory);
    };
    let (nearest, above) = (above[start], &above[start..]);
    let root = match name {
        "Cargo.toml" => cargo_workspace(tree, above),
        "go.mod" => above
            .iter()
            .copied()
            .find(|folder| holds(folder, "go.work"))
            .filter(|work| go_work_uses(tree, work, nearest)),
        "tsconfig.json" | "jsconfig.json" | "package.json" => {
            let package = || above.iter().copied().find(|folder| holds(folder, "package.json"));
            let outermost = || above.iter().copied().rfind(|folder| marker(folder).is_some());
            above.iter().copied().find(|folder| is_monorepo(tree, folder)).or_else(package).or_else(outermost)
        }
        _ if REPEATED.contains(&name) => above.iter().copied().rfind(|folder| marker(folder).is_some()),
        _ => None,
    };
    root.unwrap_or(nearest).to_owned()
}

/// The git worktree that `directory` is in, or else the files folder.
pub(crate) fn worktree_of(tree: &Tree, directory: &Path) -> PathBuf {
    chain(tree, directory).last().map_or(tree.folder().root(), |top| top).to_owned()
}

/// `directory` and the folders above it, up to the files folder or a git worktree, which is a project of its own.
fn chain<'a>(tree: &Tree, directory: &'a Path) -> Vec<&'a Path> {
    let mut folders = Vec::new();
    for folder in directory.ancestors().take_while(|folder| folder.starts_with(tree.folder().root())) {
        folders.push(folder);
        let link = folder.join(".git");
        if tree.has_file(&link) && tree.folder().read_text(&link).is_ok_and(|text| is_worktree_link(&text)) {
            break;
        }
    }
    folders
}

/// A submodule has such a file too, but may be part of the outer build.
fn is_worktree_link(text: &str) -> bool {
    Path::new(text.trim()).parent().is_some_and(|parent| parent.ends_with("worktrees"))
}

fn cargo_workspace<'a>(tree: &Tree, above: &[&'a Path]) -> Option<&'a Path> {
    let package = above.first()?;
    above.iter().copied().filter(|folder| tree.has_file(&folder.join("Cargo.toml"))).find(|folder| {
        let manifest = folder.join("Cargo.toml");
        let Some(table) = tree.folder().read_toml(&manifest) else {
            // A workspace with a typo in its manifest still owns its members.
            return tree.folder().read_text(&manifest).is_ok_and(|text| text.contains("[workspace"));
        };
        table.get("workspace").is_some_and(|workspace| {
            let lists = |key| {
                let paths = workspace.get(key).and_then(toml::Value::as_array).into_iter().flatten();
                paths.filter_map(toml::Value::as_str).any(|path| package.starts_with(normalize(&folder.join(path))))
            };
            !lists("exclude") || lists("members")
        })
    })
}

fn go_work_uses(tree: &Tree, work: &Path, module: &Path) -> bool {
    let text = tree.folder().read_text(&work.join("go.work")).unwrap_or_default();
    let directives = text.lines().filter_map(|line| line.split("//").next()).filter(|line| !line.contains("=>"));
    let mut paths = directives.map(|line| line.trim().trim_start_matches("use ").trim_matches(['(', ')', '"', ' ']));
    paths.any(|path| !path.is_empty() && normalize(&work.join(path)) == module)
}

fn is_monorepo(tree: &Tree, folder: &Path) -> bool {
    let manifest = folder.join("package.json");
    let lists_workspaces = || {
        let text = tree.folder().read_text(&manifest).unwrap_or_default();
        let json = serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}'));
        json.is_ok_and(|json| json.get("workspaces").is_some())
    };
    tree.has_file(&folder.join("pnpm-workspace.yaml")) || (tree.has_file(&manifest) && lists_workspaces())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Folder;

    #[track_caller]
    fn check(root_files: &str, files: &[(&str, &str)], roots: &[(&str, &str)]) {
        let outer = tempfile::tempdir().unwrap();
        let mut tree = Tree::new(Folder::open(outer.path()).unwrap());
        let top = tree.folder().root().to_owned();
        for (path, text) in files {
            std::fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
            std::fs::write(top.join(path), text).unwrap();
        }
        tree.refresh();
        let root_files: Vec<String> = root_files.split(' ').map(str::to_owned).collect();
        for (directory, expected) in roots {
            assert_eq!(
                tree.folder().name(&root_of(&tree, &root_files, &top.join(directory))),
                *expected,
                "{directory}"
            );
        }
    }

    #[test]
    fn a_cargo_workspace_is_one_root_but_for_what_it_excludes() {
        let files = [
            ("Cargo.toml", "\u{feff}[workspace]\r\nmembers = ['crates/*']\r\nexclude = ['./demo']"),
            ("crates/a/Cargo.toml", "[package]"),
            ("demo/Cargo.toml", "[package]"),
            ("fuzz/Cargo.toml", "[workspace]"),
        ];
        check("Cargo.toml", &files, &[("crates/a/src", "."), ("demo/src", "demo"), ("fuzz", "fuzz")]);
    }

    #[test]
    fn a_go_work_owns_only_the_modules_that_it_uses() {
        let files = [("go.work", "go 1.22\nuse (\n\t./a // one\n)\n"), ("a/go.mod", ""), ("b/go.mod", "")];
        check("go.mod", &files, &[("a/x", "."), ("b", "b")]);
    }

    #[test]
    fn a_monorepo_or_a_package_is_one_root_for_all_its_tsconfigs() {
        let files = [
            ("mono/package.json", r#"{"workspaces": ["a"]}"#),
            ("mono/a/package.json", "{}"),
            ("lone/package.json", "{}"),
            ("lone/test/tsconfig.json", "{}"),
        ];
        check("tsconfig.json package.json", &files, &[("mono/a/src", "mono"), ("lone/test", "lone"), ("other", ".")]);
    }

    #[test]
    fn a_worktree_is_its_own_project_and_a_submodule_is_not() {
        let files = [
            ("CMakeLists.txt", ""),
            ("tree/.git", "gitdir: /repo/.git/worktrees/tree\n"),
            ("module/.git", "gitdir: ../.git/modules/module\n"),
            ("module/CMakeLists.txt", ""),
        ];
        check("CMakeLists.txt", &files, &[("tree/src", "tree"), ("module", ".")]);
    }
}
