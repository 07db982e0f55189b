//! What else must be readable for a script to start.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::programs;

/// A wrapper is a few lines.
const MAX_BYTES: u64 = 8 << 10;
const SHELLS: [&str; 3] = ["sh", "bash", "dash"];

/// A script's interpreter and, if that is a shell, the files on its `exec` lines. Nothing for any other program.
pub(super) fn hands_over_to(script: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut start = Vec::new();
    let _ = File::open(script).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut start));
    let text = String::from_utf8_lossy(start.strip_prefix(b"#!").unwrap_or_default());
    let find = |name: &str| programs::find(name, folders, Path::new("/"));

    let mut first_line = text.lines().next().unwrap_or_default().split_whitespace();
    let name = first_line.find(|word| !word.ends_with("/env") && !word.starts_with('-') && !word.contains('='));
    let mut found = Vec::from_iter(name.and_then(find));
    if !found.iter().any(|interpreter| SHELLS.iter().any(|shell| interpreter.ends_with(shell))) {
        return found;
    }
    // This is how package managers' wrappers name their own folder.
    let folder = script.parent().and_then(Path::to_str).unwrap_or_default();
    for words in text.lines().filter_map(|line| shlex::split(line.trim_start().strip_prefix("exec ")?)) {
        found.extend(words.first().and_then(|program| find(program)));
        let paths = words.iter().map(|word| PathBuf::from(word.replace("$basedir", folder)));
        found.extend(paths.filter(|path| path.is_absolute() && path.is_file()));
    }
    found
}
