//! Finds a Python project's virtual environment.

use std::fs;
use std::path::{Path, PathBuf};

/// How many subfolders of one folder are looked at, so that a huge folder costs little.
const MAX_SUBFOLDERS: usize = 256;

/// The environment in `root`, else in an ancestor up to `files`, else one or two levels below `root`.
pub(super) fn find(root: &Path, files: &Path) -> Option<PathBuf> {
    let mut at_or_above = root.ancestors().take_while(|folder| folder.starts_with(files));
    at_or_above.find_map(directly_in).or_else(|| subfolders(root).iter().find_map(|folder| directly_in(folder)))
}

fn directly_in(folder: &Path) -> Option<PathBuf> {
    let is_environment = |path: &PathBuf| path.join("pyvenv.cfg").is_file();
    let mut usual = [".venv", "venv"].into_iter().map(|name| folder.join(name));
    usual.find(is_environment).or_else(|| subfolders(folder).into_iter().find(is_environment))
}

/// Sorted, so that the choice does not depend on the file system. Links are not followed.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut paths: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
    paths.sort();
    paths.truncate(MAX_SUBFOLDERS);
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(environments: &[&str], expected: Option<&str>) {
        let outside = tempfile::tempdir().unwrap();
        let files = outside.path().join("files");
        fs::create_dir_all(files.join("root")).unwrap();
        for environment in environments {
            fs::create_dir_all(files.join(environment)).unwrap();
            fs::write(files.join(environment).join("pyvenv.cfg"), "").unwrap();
        }
        assert_eq!(find(&files.join("root"), &files), expected.map(|path| files.join(path)));
    }

    #[test]
    fn the_nearest_and_most_usual_environment_wins() {
        check(&["root/a", "root/venv", "root/.venv", ".venv"], Some("root/.venv"));
        check(&["root/a", "root/venv"], Some("root/venv"));
        check(&["root/env", ".venv"], Some("root/env"));
        check(&["root/backend/.venv", ".venv"], Some(".venv"));
        check(&["root/backend/.venv"], Some("root/backend/.venv"));
    }

    #[test]
    fn the_search_stays_near_and_inside_the_workspace_root() {
        check(&["../.venv", "root/a/b/.venv"], None);
    }
}
