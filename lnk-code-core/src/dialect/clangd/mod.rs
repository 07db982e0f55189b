//! clangd. It knows only what was opened, so each file is opened afresh and the publish for that version is its proof.
//!
//! After a mere change, the first publish has the new version but may rest on an old header.

mod database;
mod headers;
mod includes;
mod verdicts;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::database::{DATABASES, Database};
use self::verdicts::{Verdict, Verdicts};
use super::{Check, Checked, Cover, Dialect, Known, Reaction, Start, is_configuration, quiet};
use crate::answer::Gap;
use crate::call::{Outcome, unless_refused};
use crate::files::Change;
use crate::findings::Severity;
use crate::language::{extension, file_name};
use crate::lsp::types::{Problems, Span, document, items, string};
use crate::lsp::uri;
use crate::server::{Handshake, Hold, Link, Server};
use crate::sync::lock;

const HEADERS: &[&str] = &["h", "hh", "hpp", "hxx", "inc", "inl", "def", "ipp", "tcc"];

const LACKS_INCLUDES: &str =
    "it does not compile on its own, so clangd cannot check its functions' bodies: add the includes that it needs";

pub(super) const KNOWN: Known = Known {
    programs: &["clangd"],
    own_name: "clangd",
    create,
    // That index goes stale with no sign, and is written into the project. Files are indexed as they are opened.
    arguments: &["--background-index=false", "--limit-references=0", "--rename-file-limit=0", "--log=error"],
    counts_bom: true,
    indexes_on_open: true,
    ..quiet::KNOWN
};

#[derive(Default)]
struct Clangd {
    database: Database,
    verdicts: Mutex<Verdicts>,
    /// The files that are in its index as they now are. They stay in it when they are closed.
    indexed: Mutex<HashSet<PathBuf>>,
    /// Documents that were built on a header that may have changed since.
    outdated: Mutex<HashSet<PathBuf>>,
}

fn create(start: &Start<'_>) -> (Box<dyn Dialect>, Handshake) {
    let dialect = Clangd { database: Database::find(start), ..Clangd::default() };
    lock(&dialect.verdicts).has_forced_includes = dialect.database.has_forced_includes;
    let capabilities = json!({"textDocument": {"references": {"container": true}}});
    (Box::new(dialect), Handshake { capabilities, ..Handshake::default() })
}

impl Dialect for Clangd {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction {
        let is_database = change.path.starts_with(&server.root) && DATABASES.contains(&file_name(&change.path));
        // It looks at its configuration again only every few seconds.
        if is_database || is_configuration(server, change, &[DATABASES[0], DATABASES[1], ".clangd", ".clang-tidy"]) {
            Reaction::Restart
        } else {
            // Any file can be included.
            Reaction::Tell
        }
    }

    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        let mut verdicts = lock(&self.verdicts);
        verdicts.take_in(changes);
        for change in changes {
            let is_header = is_header(&change.path) || verdicts.includes.is_included(&change.path);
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
        let mut verdicts = self.verdicts(link, check)?;
        let vouched: Vec<PathBuf> = headers::vouched_for(&verdicts).into_iter().cloned().collect();
        for header in vouched {
            let errors = verdicts.get(&header).into_iter().flat_map(|verdict| verdict.problems.errors());
            let lines: Vec<u32> = errors.map(|error| error.span.start.line()).collect();
            let Some(Ok(text)) = (!lines.is_empty()).then(|| link.server.folder.read_text(&header)) else { continue };
            // Its includers found no fault outside the bodies, so an error there shows that it needs them.
            let bodies = headers::bodies(&text);
            if lines.iter().any(|line| !bodies.iter().any(|body| body.contains(line))) {
                check.checked(&header, Problems::default());
                verdicts.remove(&header);
                if !bodies.is_empty() {
                    check.skip(&header, LACKS_INCLUDES);
                }
            }
        }
        if verdicts.iter().any(|(file, verdict)| is_header(file) && verdict.problems.errors().next().is_some()) {
            check
                .note("clangd checks a header on its own, so one that does not include all it needs has false errors.");
        }
        if !self.database.is_found {
            check.note("There is no compile_commands.json or compile_flags.txt, so clangd guessed the build's flags.");
        }
        let configurations = link.look(|state| {
            let published = state.published.iter().filter(|(path, _)| path.ends_with(".clangd"));
            published.map(|(path, published)| (path.clone(), published.problems.clone())).collect::<Vec<_>>()
        })?;
        configurations.into_iter().for_each(|(path, problems)| check.configuration(&path, problems));
        self.ready(link)?.into_iter().for_each(|gap| check.fail(gap));
        Ok(())
    }

    fn ready(&self, _: Link<'_>) -> Outcome<Vec<Gap>> {
        Ok(self.database.fault.iter().cloned().collect())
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
    /// Records each file. One that was asked about by name is always checked afresh.
    fn verdicts(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<HashMap<PathBuf, Verdict>> {
        let mut kept = lock(&self.verdicts);
        let mut verdicts = HashMap::new();
        if !check.is_one_file {
            kept.look_outside();
            kept.includes.learn(check.files, check.tree, &link.server.folder);
            verdicts.extend(check.files.iter().filter_map(|file| Some((file.clone(), kept.get(file)?.clone()))));
        }
        verdicts.iter().for_each(|(file, verdict)| record(check, file, verdict));
        let files: Vec<PathBuf> = check.files.iter().filter(|file| !verdicts.contains_key(*file)).cloned().collect();
        let window = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8) * 2);
        let start = |file: &Path| {
            Ok((link.reopen(file)?, link.send("textDocument/documentLink", json!({"textDocument": document(file)}))))
        };
        Check { files: &files, ..*check }.each_file(window, start, |file, (open, links)| {
            let problems = self.built(link, &open)?;
            // The links fail if another call opens the file afresh meanwhile.
            let links = unless_refused(links.wait())?;
            let read =
                |link: &Value| Some((uri::to_path(string(&link["target"]))?, Span::read(&link["range"]).start.line()));
            let verdict = Verdict { problems, includes: links.iter().flat_map(items).filter_map(read).collect() };
            record(check, file, &verdict);
            if !check.is_one_file && links.is_some() {
                kept.keep(file, verdict.clone(), |header| lock(check.tree).has_file(header));
            }
            verdicts.insert(file.to_owned(), verdict);
            drop(open);
            // Each open file holds its parsed headers in memory.
            if files.len() > window {
                link.release(file);
            }
            Ok(())
        })?;
        Ok(verdicts)
    }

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

fn record(check: &Check<'_>, file: &Path, verdict: &Verdict) {
    // clangd is given the text without a byte order mark.
    check
        .record(file, Checked { problems: verdict.problems.clone(), down_to: Some(Severity::Hint), counts_bom: false });
    if verdict.problems.errors().any(|error| error.code().as_deref() == Some("fatal_too_many_errors")) {
        check.skip(file, "clangd stopped at its limit of errors for a file: mend those first");
    }
}

fn is_header(file: &Path) -> bool {
    HEADERS.iter().any(|known| known.eq_ignore_ascii_case(extension(file)))
}
