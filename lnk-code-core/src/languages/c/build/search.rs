//! Finds a project's databases, under whatever folder its build is in.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::database::Database;
use crate::base::gap::Gap;
use crate::base::path::{file_name, normalize};
use crate::extension::AdapterStart;

pub(crate) const DATABASE: &str = "compile_commands.json";

/// Those that were chosen. Or else the best that was found, and any that builds another part of the project.
pub(super) fn databases(start: &AdapterStart<'_>) -> Result<Vec<Database>, Gap> {
    let chosen = chosen(start);
    if !chosen.is_empty() {
        // So that its coming is seen.
        chosen.iter().for_each(|path| _ = start.files.exists(path));
        return chosen.iter().map(|path| Database::read(start, path)).collect();
    }
    let (mut found, mut first_fault) = (Vec::new(), None);
    for path in candidates(start) {
        let is_at_root = path.parent() == Some(start.root);
        match Database::read(start, &path) {
            Ok(database) => found.push((is_at_root, database)),
            Err(fault) if is_at_root => return Err(fault),
            Err(fault) => first_fault = first_fault.or(Some(fault)),
        }
    }
    // One in the root was put there on purpose. Of several builds, the fullest checks most, and the newest is in use.
    found.sort_by_cached_key(|(is_at_root, database)| {
        let covered = database.units.keys().filter(|unit| start.files.info(unit).is_some_and(|it| !it.is_ignored));
        Reverse((*is_at_root, covered.count(), database.path.metadata().and_then(|file| file.modified()).ok()))
    });
    let mut taken: Vec<Database> = Vec::new();
    for (_, database) in found {
        let is_taken = |unit: &PathBuf| taken.iter().any(|other| other.units.contains_key(unit));
        let adds_files = database.units.keys().any(|unit| start.files.has_file(unit));
        if taken.is_empty() || (adds_files && !database.units.keys().any(is_taken)) {
            taken.push(database);
        }
    }
    match first_fault {
        Some(fault) if taken.is_empty() => Err(fault),
        _ => Ok(taken),
    }
}

/// The folder that the user's own command for clangd names, if it does.
pub(crate) fn folder_in_command(command: &[String]) -> Option<&str> {
    let at = command.iter().position(|word| word.trim_start_matches('-').starts_with("compile-commands-dir"))?;
    command[at].split_once('=').map(|(_, folder)| folder).or_else(|| command.get(at + 1).map(String::as_str))
}

fn chosen(start: &AdapterStart<'_>) -> Vec<PathBuf> {
    let mut paths = match folder_in_command(&start.spec.command) {
        Some(folder) => vec![normalize(&start.root.join(folder))],
        None => start.project.paths("database"),
    };
    for path in paths.iter_mut().filter(|path| !file_name(path).ends_with(".json")) {
        path.push(DATABASE);
    }
    paths
}

fn candidates(start: &AdapterStart<'_>) -> Vec<PathBuf> {
    let files = start.files;
    let mut paths = files.files(start.root, |path, _| path.ends_with(DATABASE));
    // The index leaves out a folder that is marked as a cache, as Meson's are.
    let mut folders = files.children(start.root);
    let holds_builds = |folder: &&PathBuf| ["build", "out"].iter().any(|word| file_name(folder).contains(word));
    folders.extend(folders.iter().filter(holds_builds).flat_map(|it| files.children(it)).collect::<Vec<_>>());
    folders.retain(|folder| !files.has_folder(folder) && folder.is_dir());
    paths.extend(folders.iter().map(|folder| folder.join(DATABASE)));
    paths.retain(|path| files.exists(path));
    if paths.is_empty() {
        let above = files.ancestors_in_reach(start.root).skip(1);
        let mut usual = above.flat_map(|folder: &Path| [folder.join(DATABASE), folder.join("build").join(DATABASE)]);
        paths.extend(usual.find(|path| files.exists(path)));
    }
    paths
}
