//! clangd. It knows only what was opened, so each file is opened afresh and the publish for that version is its proof.
//!
//! After a mere change, the first publish has the new version but may rest on an old header.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{Check, Cover, Dialect, Known, Reaction, is_configuration, is_source, quiet};
use crate::call::Outcome;
use crate::files::Change;
use crate::language::extension;
use crate::lsp::types::Problems;
use crate::server::{Handshake, Hold, Link, Server};
use crate::sync::lock;

pub(super) const KNOWN: Known = Known {
    programs: &["clangd"],
    own_name: "clangd",
    create: |_| {
        let capabilities = json!({"textDocument": {"references": {"container": true}}});
        (Box::<Clangd>::default(), Handshake { capabilities, ..Handshake::default() })
    },
    // That index goes stale with no sign, and is written into the project. Files are indexed as they are opened.
    arguments: &["--background-index=false", "--limit-references=0", "--rename-file-limit=0", "--log=error"],
    counts_bom: true,
    indexes_on_open: true,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Clangd {
    /// The files that are in its index as they now are. They stay in it when they are closed.
    indexed: Mutex<HashSet<PathBuf>>,
    /// Documents that were built on a header that may have changed since.
    outdated: Mutex<HashSet<PathBuf>>,
}

impl Dialect for Clangd {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        let is_database = change.path.starts_with(&server.root) && change.path.ends_with("compile_commands.json");
        // It looks at its configuration again only every few seconds.
        if is_database
            || is_configuration(
                server,
                change,
                &["compile_commands.json", "compile_flags.txt", ".clangd", ".clang-tidy"],
            )
        {
            Reaction::Restart
        } else if is_source(server, change)
            || matches!(extension(&change.path), "inc" | "inl" | "def" | "ipp" | "tcc" | "hxx")
        {
            Reaction::Tell
        } else {
            Reaction::Ignore
        }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        for change in changes {
            let is_header = !matches!(extension(&change.path), "c" | "cc" | "cpp" | "cxx");
            let mut indexed = lock(&self.indexed);
            let was_indexed = indexed.remove(&change.path) || lock(&self.outdated).contains(&change.path);
            if is_header {
                lock(&self.outdated).extend(indexed.drain());
            }
            if was_indexed {
                lock(&self.outdated).insert(change.path.clone());
            }
            drop(indexed);
            link.release(&change.path);
            link.refresh(&change.path);
        }
        Ok(())
    }

    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()> {
        let window = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8) * 2);
        check.each_file(
            window,
            |file| Ok(link.reopen(file)?),
            |file, open| {
                check.checked(file, self.built(link, &open)?);
                drop(open);
                // Each open file holds its parsed headers in memory.
                if !check.is_one_file && check.files.len() > window {
                    link.release(file);
                }
                Ok(())
            },
        )
    }

    fn cover(&self, link: Link<'_>, file: &Path) -> Outcome<Cover> {
        if !lock(&self.indexed).contains(file) {
            match link.reopen(file) {
                Ok(open) => drop(self.built(link, &open)?),
                Err(_) => return Ok(Cover::No("it cannot be read as UTF-8")),
            }
        }
        Ok(Cover::Yes)
    }

    fn doubts(&self, file: &Path) -> bool {
        !lock(&self.indexed).contains(file) && lock(&self.outdated).contains(file)
    }
}

impl Clangd {
    /// Another call may open the file afresh meanwhile. Its later version proves as much.
    fn built(&self, link: Link<'_>, open: &Hold<'_>) -> Outcome<Arc<Problems>> {
        let problems = link.wait_until(|state| {
            let published =
                state.published.get(&open.path).filter(|published| published.version >= Some(open.sent.version))?;
            Some(published.problems.clone())
        })?;
        lock(&self.indexed).insert(open.path.clone());
        lock(&self.outdated).remove(&open.path);
        Ok(problems)
    }
}
