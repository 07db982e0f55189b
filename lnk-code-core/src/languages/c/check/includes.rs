//! Which files may include which, read from their text. It goes by file names and ignores conditions, so it can only
//! err towards too many.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::path::file_name;
use crate::vfs::Snapshot;

/// Stands for an include that a macro names, which may be any file.
const ANY: &str = "*";

/// For each name that the project's files have or include, the names that files of that name include.
#[derive(Default)]
pub(super) struct Includes(HashMap<String, HashSet<String>>);

impl Includes {
    /// Reads these files, and all in the tree that they may lead to, unless they are known.
    pub(super) fn learn(&mut self, sources: &[PathBuf], files: &Snapshot) {
        let mut wanted: HashSet<String> = sources.iter().map(|file| file_name(file).to_owned()).collect();
        loop {
            wanted.extend(self.0.values().flatten().filter(|name| !self.0.contains_key(*name)).cloned());
            wanted.retain(|name| !self.0.contains_key(name));
            if wanted.is_empty() {
                return;
            }
            let bearers = files.files(files.root(), |path, _| wanted.contains(file_name(path)));
            self.0.extend(wanted.drain().map(|name| (name, HashSet::new())));
            for path in bearers {
                let text = files.read_bytes(&path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                let names = text.map_or_else(|_| vec![ANY.to_owned()], |text| included(&text));
                self.0.entry(file_name(&path).to_owned()).or_default().extend(names);
            }
        }
    }

    pub(super) fn is_included(&self, file: &Path) -> bool {
        self.0.values().any(|names| names.contains(file_name(file)))
    }

    pub(super) fn forget<'a>(&mut self, changed: impl Iterator<Item = &'a Path>) {
        for file in changed {
            self.0.remove(file_name(file));
        }
    }

    /// The names of these files, and of all that may include them.
    pub(super) fn includers<'a>(&self, files: impl Iterator<Item = &'a Path>) -> HashSet<String> {
        let mut reached: HashSet<String> = files.map(file_name).chain([ANY]).map(str::to_owned).collect();
        loop {
            let includers =
                self.0.iter().filter(|(name, names)| !reached.contains(*name) && !names.is_disjoint(&reached));
            let includers: Vec<String> = includers.map(|(name, _)| name.clone()).collect();
            if includers.is_empty() {
                return reached;
            }
            reached.extend(includers);
        }
    }
}

fn included(text: &str) -> Vec<String> {
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    let directives =
        text.split(['\n', '\r']).filter_map(|line| line.split_once('#')).map(|(_, rest)| rest.trim_start());
    let mut names = Vec::new();
    for directive in directives {
        let keyword =
            ["include_next", "include", "import", "embed"].iter().find_map(|word| directive.strip_prefix(word));
        let tests = directive.split("__has_include").skip(1).filter_map(|rest| Some(rest.split_once('(')?.1));
        for operand in keyword.into_iter().chain(tests) {
            let path = operand.trim_start().strip_prefix(['"', '<']).and_then(|rest| rest.split(['"', '>']).next());
            names.push(path.map_or(ANY, |path| path.rsplit(['/', '\\']).next().unwrap_or(path)).to_owned());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_name_a_file_is_read() {
        let text = "\u{feff}#include \"a/b.h\"\r\n  # include <c.h> // d\n#if __has_include(<e.h>)\n#inc\\\nlude F\n";
        assert_eq!(included(text), ["b.h", "c.h", "e.h", ANY]);
    }

    #[test]
    fn a_header_reaches_every_includer_and_no_other_file() {
        let graph = [("a.c", "a.h"), ("a.h", "deep.h"), ("b.c", "b.h"), ("computed.c", ANY)];
        let includes = Includes(graph.map(|(name, included)| (name.into(), [included.into()].into())).into());
        let mut reached = Vec::from_iter(includes.includers([Path::new("/src/deep.h")].into_iter()));
        reached.sort();
        assert_eq!(reached, [ANY, "a.c", "a.h", "computed.c", "deep.h"]);
    }
}
