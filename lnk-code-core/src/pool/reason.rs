//! Says why a file is given to a tool, for people.

use std::path::Path;

use super::{Project, Toolbox};
use crate::base::text::inline;
use crate::extension::project_file::ProjectFile;
use crate::extension::{Registry, marks};
use crate::vfs::Snapshot;

const CHOSEN: &str = ".lnk-code.toml chooses it";
const CONFIGURED: &str = "your configuration names it";

pub(super) fn of(toolbox: &Toolbox, languages: &Registry, files: &Snapshot, project: &Project, file: &Path) -> String {
    let id = project.tool.id();
    let settings = ProjectFile::settings_of(files, languages, project.tool.language());
    let is_chosen = |name: &str| settings.checkers().iter().any(|chosen| chosen == name);
    let nearest = |sign_in: &dyn Fn(&Path) -> Option<String>| {
        let mut folders = files.ancestors_in_reach(file.parent().unwrap_or(file));
        folders.find_map(|folder| Some(describe_sign(files, folder, &sign_in(folder)?)))
    };

    let language = languages.identify(files, file).unwrap_or(languages.of(file));
    if let Some(checker) = toolbox.checkers_of(file, language).find(|it| it.tool.id() == id) {
        let sign = nearest(&|folder| checker.language.sign_of_checker(files, checker.entry, folder));
        return sign.filter(|_| !is_chosen(id)).unwrap_or_else(|| CHOSEN.to_owned());
    }
    if !toolbox.specs().any(|spec| spec.language == id && spec.is_discovered) {
        return CONFIGURED.to_owned();
    }
    let servers = languages.named(id).map_or(&[][..], |language| &language.entry().servers);
    if servers.iter().any(|server| is_chosen(server.name())) {
        return CHOSEN.to_owned();
    }
    let sign =
        nearest(&|folder| servers.iter().find_map(|it| marks::find(files, folder, &it.marks)).map(str::to_owned));
    sign.unwrap_or_else(|| "it is the language's server".to_owned())
}

/// A sign is written as a mark is.
fn describe_sign(files: &Snapshot, folder: &Path, sign: &str) -> String {
    match sign.split_once(':') {
        Some((file, text)) => {
            // The mark of a table is open at its end, so that the tables within it match.
            format!("{} has `{}`", files.name(&folder.join(file)), inline(text.trim_matches(['[', ']', '.'])))
        }
        None => format!("the project has {}", files.name(&folder.join(sign))),
    }
}
