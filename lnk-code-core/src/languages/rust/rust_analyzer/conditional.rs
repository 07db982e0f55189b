//! Tells a file that a `cfg` leaves out of this build from one that its crate has forgotten. The server links neither.

use std::path::{Path, PathBuf};

use crate::base::path::file_name;
use crate::vfs::Snapshot;

/// Whether a chain of declarations leads to `file` from one that `is_linked`.
pub(super) fn is_conditional(files: &Snapshot, file: &Path, is_linked: &impl Fn(&Path) -> bool) -> bool {
    let module =
        if file.ends_with("mod.rs") { file.parent().unwrap_or(file).to_owned() } else { file.with_extension("") };
    let Some(directory) = module.parent() else { return false };
    let declarers = directory.ancestors().take(2).flat_map(|above| {
        ["lib.rs", "main.rs", "mod.rs"].map(|name| above.join(name)).into_iter().chain([above.with_extension("rs")])
    });
    let declarers: Vec<PathBuf> = declarers.filter(|declarer| declarer != file).collect();
    declarers.iter().any(|declarer| {
        let Ok(text) = files.read_text(declarer) else { return false };
        let is_parent = declarer.parent() == Some(directory) || declarer.with_extension("") == directory;
        let by_path = declarer.parent().and_then(|from| file.strip_prefix(from).ok());
        let is_named = (is_parent && declares(&text, file_name(&module)))
            || by_path.is_some_and(|path| has_line(&text, |line| line.contains(&format!("path = {path:?}"))));
        // Each step leads up, or to a `mod.rs`, which leads up.
        let may_go_on = !matches!(file_name(declarer), "lib.rs" | "main.rs");
        is_named
            && if is_linked(declarer) {
                text.contains("cfg")
            } else {
                may_go_on && is_conditional(files, declarer, is_linked)
            }
    })
}

fn declares(text: &str, name: &str) -> bool {
    let (plain, raw) = (format!("mod {name};"), format!("mod r#{name};"));
    has_line(text, |line| line.contains(&plain) || line.contains(&raw))
}

fn has_line(text: &str, matches: impl Fn(&str) -> bool) -> bool {
    text.lines().filter_map(|line| line.split("//").next()).any(matches)
}
