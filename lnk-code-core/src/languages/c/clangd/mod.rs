//! clangd, which navigates. It knows only what was opened, and has finished with a file when it publishes diagnostics
//! for that version. After a mere `didChange` those may rest on an old header, so each file is opened afresh.
//!
//! It checks less than a compiler does, so diagnostics come from [`Checker`].

mod indirect_names;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::build::{Build, DATABASE, FLAG_FILE, folder_in_command};
use super::check::Checker;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::base::sync::lock;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, FilePosition, Job, Loaded, Lookup, Navigator, Reaction, SymbolRef,
    concerns, subtypes,
};
use crate::lsp::proto::{QuickFix, Span};
use crate::lsp::{Client, Connection, Encoding, Initialization, OpenDocument, Problem, Problems, method};
use crate::vfs::{Change, Snapshot};

const CONFIGURATION: [&str; 4] = [DATABASE, FLAG_FILE, ".clangd", ".clang-tidy"];

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["clangd"],
    server_name: Some("clangd"),
    fits: |info| info.offers("/documentLinkProvider"),
    create,
    // That index goes stale with no sign, and is written into the project. Files are indexed as they are opened.
    arguments: &["--background-index=false", "--limit-references=0", "--rename-file-limit=0", "--log=error"],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
};

struct Clangd {
    checker: Checker,
    /// The files that are in its index as they now are. They stay in it when they are closed.
    indexed: Mutex<HashSet<PathBuf>>,
    /// Documents that were built on a header that may have changed since.
    outdated: Mutex<HashSet<PathBuf>>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let checker = Checker::new(start);
    let mut arguments = Vec::new();
    if let (Build::Listed(listed), None) = (&checker.build, folder_in_command(&start.spec.command)) {
        // clangd looks in few places, and refuses a whole database for one key that it does not know.
        let mut folder = listed.folder.clone();
        if let Some(cache) = start.runner.cache() {
            folder = cache.folder("database")?;
            cache.write(&format!("database/{DATABASE}"), Some(listed.to_json().to_string().as_bytes()))?;
        }
        arguments.push(format!("--compile-commands-dir={}", folder.display()));
    }
    let adapter = Clangd { checker, indexed: Mutex::default(), outdated: Mutex::default() };
    let capabilities = json!({"textDocument": {"references": {"container": true}}});
    Ok((Box::new(adapter), Initialization { capabilities, arguments, ..Initialization::default() }))
}

impl Adapter for Clangd {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        // It looks at its configuration again only every few seconds.
        let is_configuration = CONFIGURATION.contains(&file_name(&change.path)) && concerns(client, change);
        if is_configuration || self.checker.build.is_replaced_by(change) {
            Reaction::Restart
        } else {
            // Any file can be included.
            Reaction::Sync
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        for change in changes {
            let is_header = self.checker.may_be_included(&change.path);
            let mut indexed = lock(&self.indexed);
            let was_indexed = indexed.remove(&change.path) || lock(&self.outdated).contains(&change.path);
            if is_header {
                lock(&self.outdated).extend(indexed.drain());
            }
            if was_indexed {
                lock(&self.outdated).insert(change.path.clone());
            }
            drop(indexed);
            server.close(&change.path);
            server.refresh(&change.path);
        }
        self.checker.sync(server.files, changes);
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        self.checker.check(Job { files: server.files, deadline: server.deadline }, check)
    }

    /// Those beside the project's own. A build folder has whole dependencies, which would take long to compile.
    fn ignored_sources(&self, files: &Snapshot) -> Vec<PathBuf> {
        let Build::Listed(listed) = &self.checker.build else { return Vec::new() };
        let is_ignored = |path: &Path| files.info(path).map(|info| info.is_ignored);
        let is_beside =
            |unit: &&PathBuf| is_ignored(unit) == Some(true) && unit.parent().and_then(is_ignored) == Some(false);
        listed.units.keys().filter(is_beside).cloned().collect()
    }
}

impl Navigator for Clangd {
    fn ready(&self, _: Connection<'_>) -> Outcome<Option<Gap>> {
        Ok(match &self.checker.build {
            Build::Unreadable(fault) => Some(fault.clone()),
            _ => None,
        })
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
        // clangd 19 takes a backslash for a slash, and so would never publish for this path.
        if file.to_string_lossy().contains('\\') {
            return Ok(Loaded::No(Gap::new(GapKind::File, "clangd cannot open a path with a backslash: rename it")));
        }
        if !lock(&self.indexed).contains(file) {
            self.built(server, &server.reopen(file)?)?;
        }
        Ok(Loaded::Indexed)
    }

    fn is_outdated(&self, file: &Path) -> bool {
        !lock(&self.indexed).contains(file) && lock(&self.outdated).contains(file)
    }

    /// It knows of a definition only once the file that holds it has been opened.
    fn definition(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        lookup.load_mentions(&symbol.name)?;
        lookup.locations(method::DEFINITION, &symbol.path, symbol.offset)
    }

    fn references(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        indirect_names::load(lookup, symbol)?;
        lookup.locations(method::REFERENCES, &symbol.path, symbol.offset)
    }

    fn implementations(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        subtypes::all(lookup, symbol, subtypes::Reply::DirectSubtypes)
    }

    /// It has fixes only for its own diagnostics, so those on the line stand for the compiler's.
    fn quick_fixes(&self, lookup: &Lookup<'_>, file: &Path, span: Span, _: &[&Problem]) -> Outcome<Vec<QuickFix>> {
        let mut fixes = Vec::new();
        if let Loaded::Indexed = self.load(lookup.server, file)? {
            let open = lookup.server.reopen(file)?;
            let lines = span.start.line()..=span.end.line();
            for own in self.built(lookup.server, &open)?.items.iter().filter(|it| lines.contains(&it.span.start.line()))
            {
                fixes.extend(lookup.server.quick_fixes(file, own.span, &[own])?);
            }
        }
        Ok(fixes)
    }
}

impl Clangd {
    /// Another call may open the file afresh meanwhile. Its later version proves as much.
    fn built(&self, server: Connection<'_>, open: &OpenDocument<'_>) -> Outcome<Arc<Problems>> {
        let problems = server.wait_until(|state| {
            let published =
                state.published.get(&open.path).filter(|published| published.version >= Some(open.sent.version))?;
            Some(published.problems.clone())
        })?;
        lock(&self.indexed).insert(open.path.clone());
        lock(&self.outdated).remove(&open.path);
        Ok(problems)
    }
}
