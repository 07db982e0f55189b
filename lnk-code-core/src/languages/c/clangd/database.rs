//! The build's flags. clangd guesses them when it cannot read its database, and says so only in its log.

use std::path::Path;

use serde::de::IgnoredAny;

use crate::base::gap::{Gap, GapKind};
use crate::extension::AdapterStart;

pub(super) const DATABASES: [&str; 2] = ["compile_commands.json", "compile_flags.txt"];

#[derive(Default)]
pub(super) struct Database {
    pub(super) is_found: bool,
    pub(super) has_forced_includes: bool,
    pub(super) fault: Option<Gap>,
}

impl Database {
    /// Looks where clangd does: in the root and the folders above it, and in the `build` of each.
    pub(super) fn find(start: &AdapterStart<'_>) -> Database {
        let folders = start.files.ancestors(start.root);
        let names = [DATABASES[0], "build/compile_commands.json", DATABASES[1], ".clangd"];
        let is_named = start.spec.command.iter().any(|word| word.contains("-compile-commands-dir"));
        let mut database = Database { is_found: is_named, has_forced_includes: is_named, fault: None };
        for path in
            folders.flat_map(|folder| names.map(|name| folder.join(name))).filter(|path| start.files.exists(path))
        {
            database.is_found = true;
            let Ok(text) = start.files.resolve(&path).and_then(|path| start.files.read_text(&path)) else {
                database.has_forced_includes = true;
                continue;
            };
            database.has_forced_includes |= forces_includes(&text);
            database.fault = database.fault.or_else(|| fault(start, &path, &text));
        }
        database
    }
}

fn forces_includes(text: &str) -> bool {
    let mut words = text.split(|c: char| c.is_whitespace() || matches!(c, '"' | '[' | ','));
    words.any(|word| {
        ["-include", "--include", "-imacros", "/FI", "@", "CompilationDatabase"]
            .iter()
            .any(|flag| word.starts_with(flag))
    })
}

fn fault(start: &AdapterStart<'_>, path: &Path, text: &str) -> Option<Gap> {
    let text = Some(text.trim_start_matches('\u{feff}')).filter(|_| path.ends_with(DATABASES[0]))?;
    let error = serde_json::from_str::<Vec<IgnoredAny>>(text).err()?;
    let message =
        format!("{} is not valid, so clangd guessed each file's flags: make it again", start.files.name(path));
    Some(Gap::new(GapKind::Configuration, message).quoting(error.to_string()))
}
