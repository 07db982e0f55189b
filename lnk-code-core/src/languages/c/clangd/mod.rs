//! clangd. It knows only what was opened, so each file is opened afresh, and the diagnostics that it publishes for that
//! version are the completion signal. After a mere `didChange`, they have the new version but may rest on an old header.

mod cache;
mod database;
mod headers;
mod includes;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::cache::{FileResult, ResultCache};
use self::database::{DATABASES, Database};
use crate::api::Severity;
use crate::base::deadline::{Outcome, unless_refused};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::{
    Adapter, AdapterKind, AdapterStart, Check, FilePosition, FileReport, Loaded, Lookup, Navigator, Reaction, Status,
    SymbolRef, is_configuration, subtypes,
};
use crate::lsp::json::{items, string};
use crate::lsp::proto::{Span, document};
use crate::lsp::{Client, Connection, Encoding, Initialization, OpenDocument, Problems, method, uri};
use crate::vfs::Change;

const HEADERS: &[&str] = &["h", "hh", "hpp", "hxx", "inc", "inl", "def", "ipp", "tcc"];

const LACKS_INCLUDES: &str =
    "it does not compile on its own, so clangd cannot check its functions' bodies: add the includes that it needs";

pub(super) const KIND: AdapterKind = AdapterKind {
    programs: &["clangd"],
    server_name: Some("clangd"),
    fits: |info| info.offers("/documentLinkProvider"),
    create,
    // That index goes stale with no sign, and is written into the project. Files are indexed as they are opened.
    arguments: &["--background-index=false", "--limit-references=0", "--rename-file-limit=0", "--log=error"],
    encoding: Encoding { counts_bom: true, ..Encoding::PROTOCOL },
};

#[derive(Default)]
struct Clangd {
    database: Database,
    results: Mutex<ResultCache>,
    /// The files that are in its index as they now are. They stay in it when they are closed.
    indexed: Mutex<HashSet<PathBuf>>,
    /// Documents that were built on a header that may have changed since.
    outdated: Mutex<HashSet<PathBuf>>,
}

fn create(start: &AdapterStart<'_>) -> Outcome<(Box<dyn Adapter>, Initialization)> {
    let adapter = Clangd { database: Database::find(start), ..Clangd::default() };
    lock(&adapter.results).has_forced_includes = adapter.database.has_forced_includes;
    let capabilities = json!({"textDocument": {"references": {"container": true}}});
    Ok((Box::new(adapter), Initialization { capabilities, ..Initialization::default() }))
}

impl Adapter for Clangd {
    fn reaction(&self, client: &Client, change: &Change) -> Reaction {
        let is_database = change.path.starts_with(&client.root) && DATABASES.contains(&file_name(&change.path));
        // It looks at its configuration again only every few seconds.
        if is_database || is_configuration(client, change, &[DATABASES[0], DATABASES[1], ".clangd", ".clang-tidy"]) {
            Reaction::Restart
        } else {
            // Any file can be included.
            Reaction::Sync
        }
    }

    fn sync(&self, server: Connection<'_>, changes: &[Change]) -> Outcome<()> {
        let mut results = lock(&self.results);
        results.apply(changes);
        for change in changes {
            let is_header = is_header(&change.path) || results.includes.is_included(&change.path);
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
        Ok(())
    }

    fn check(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<()> {
        let mut results = self.results(server, check)?;
        let sound_headers: Vec<PathBuf> = headers::included_without_error(&results).into_iter().cloned().collect();
        for header in sound_headers {
            let errors = results.get(&header).into_iter().flat_map(|result| result.problems.errors());
            let lines: Vec<u32> = errors.map(|error| error.span.start.line()).collect();
            let Some(Ok(text)) = (!lines.is_empty()).then(|| server.files.read_text(&header)) else { continue };
            // Its includers found no fault outside the bodies, so an error there shows that it needs them.
            let bodies = headers::bodies(&text);
            if lines.iter().any(|line| !bodies.iter().any(|body| body.contains(line))) {
                check.checked(&header, Problems::default());
                results.remove(&header);
                if !bodies.is_empty() {
                    check.not_checked(&header, Gap::new(GapKind::Unsupported, LACKS_INCLUDES));
                }
            }
        }
        if results.iter().any(|(file, result)| is_header(file) && result.problems.has_errors()) {
            check
                .note("clangd checks a header on its own, so one that does not include all it needs has false errors.");
        }
        if !self.database.is_found {
            check.note("There is no compile_commands.json or compile_flags.txt, so clangd guessed the build's flags.");
        }
        let configurations = server.read_state(|state| {
            let published = state.published.iter().filter(|(path, _)| path.ends_with(".clangd"));
            published.map(|(path, published)| (path.clone(), published.problems.clone())).collect::<Vec<_>>()
        })?;
        for (path, problems) in configurations {
            check.configuration(server.files, &path, problems);
        }
        if let Some(failure) = self.ready(server)? {
            check.fail(failure);
        }
        Ok(())
    }
}

impl Navigator for Clangd {
    fn ready(&self, _: Connection<'_>) -> Outcome<Option<Gap>> {
        Ok(self.database.fault.clone())
    }

    fn load(&self, server: Connection<'_>, file: &Path) -> Outcome<Loaded> {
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

    fn implementations(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        subtypes::all(lookup, symbol, subtypes::Reply::DirectSubtypes)
    }
}

impl Clangd {
    /// Records each file. One that was asked about by name is always checked afresh.
    fn results(&self, server: Connection<'_>, check: &Check<'_>) -> Outcome<HashMap<PathBuf, FileResult>> {
        let mut kept = lock(&self.results);
        let mut results = HashMap::new();
        if !check.is_named() {
            kept.look_outside();
            kept.includes.learn(check.files(), server.files);
            results.extend(check.files().iter().filter_map(|file| Some((file.clone(), kept.get(file)?.clone()))));
        }
        for (file, result) in &results {
            record(check, file, result);
        }
        let files: Vec<PathBuf> = check.files().iter().filter(|file| !results.contains_key(*file)).cloned().collect();
        let window = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8) * 2);
        let start = |file: &Path| {
            Ok((
                server.reopen(file)?,
                server.send("textDocument/documentLink", json!({"textDocument": document(file)})),
            ))
        };
        check.pipeline(&files, window, start, |file, (open, links)| {
            let problems = self.built(server, &open)?;
            // The links fail if another call opens the file afresh meanwhile.
            let links = unless_refused(links.wait())?;
            let read =
                |link: &Value| Some((uri::to_path(string(&link["target"]))?, Span::read(&link["range"]).start.line()));
            let result = FileResult { problems, includes: links.iter().flat_map(items).filter_map(read).collect() };
            record(check, file, &result);
            if !check.is_named() && links.is_some() {
                kept.keep(file, result.clone(), |header| server.files.has_file(header));
            }
            results.insert(file.to_owned(), result);
            drop(open);
            // Each open file holds its parsed headers in memory.
            if files.len() > window {
                server.close(file);
            }
            Ok(())
        })?;
        Ok(results)
    }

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

fn record(check: &Check<'_>, file: &Path, result: &FileResult) {
    let mut status = Status::Checked(Severity::Hint);
    if result.problems.errors().any(|error| error.code().as_deref() == Some("fatal_too_many_errors")) {
        let reason = "clangd stopped at its limit of errors for a file: fix those first";
        status = Status::NotChecked(Gap::new(GapKind::Blocked, reason));
    }
    // It was sent the text, which has no byte order mark.
    check.record(file, FileReport { status, problems: result.problems.clone(), encoding: Encoding::PROTOCOL });
}

fn is_header(file: &Path) -> bool {
    HEADERS.iter().any(|known| known.eq_ignore_ascii_case(extension(file)))
}
