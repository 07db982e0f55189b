//! The [`Navigator`] trait. Each default is the plain protocol; an adapter overrides one where its server misbehaves.

use std::path::{Path, PathBuf};

use super::{FilePosition, Lookup, SymbolRef, subtypes};
use crate::base::deadline::Outcome;
use crate::base::error::Error;
use crate::base::gap::Gap;
use crate::lsp::proto::{QuickFix, Span, SymbolInfo, WorkspaceEdit};
use crate::lsp::{Client, Connection, Feature, Problem, method};

/// Whether searches of the whole project look into some file.
#[derive(Clone, Debug)]
pub(crate) enum Loaded {
    /// Yes: the server reads it from disk, as one of the project's.
    FromDisk,
    /// Yes: the server was sent its text, and keeps what it learned.
    Indexed,
    /// Only for as long as this document is open.
    WhileOpen(PathBuf),
    No(Gap),
}

/// These run on callers' threads, at any time. None may hold a lock while it waits for the server.
pub(crate) trait Navigator: Send + Sync {
    // The server's state.

    /// False if only its silence says that it has finished.
    fn has_completion_signal(&self) -> bool {
        true
    }

    fn supports(&self, client: &Client, feature: Feature) -> bool {
        client.offers(feature.capability())
    }

    /// Returns once navigation gives whole answers, or with what is wrong with the project.
    fn ready(&self, _server: Connection<'_>) -> Outcome<Option<Gap>> {
        Ok(None)
    }

    /// What it cannot see although the project has loaded. It casts doubt on what was not found, not on what was.
    fn blind_spot(&self, _server: Connection<'_>) -> Outcome<Option<Gap>> {
        Ok(None)
    }

    /// Fails if the replies given since the state's tick was `tick` cannot be trusted after all.
    fn validate_since(&self, server: Connection<'_>, _tick: u64) -> Outcome<()> {
        server.read_state(|_| ())
    }

    // Files.

    /// Whether it answers about a file that is not open. The protocol does not require that.
    fn reads_closed_files(&self) -> bool {
        false
    }

    /// Brings a file into searches of the whole project, if it can be.
    fn load(&self, _server: Connection<'_>, _file: &Path) -> Outcome<Loaded> {
        Ok(Loaded::FromDisk)
    }

    /// Whether what it says of this file may rest on an older text, until the file is loaded again.
    fn is_outdated(&self, _file: &Path) -> bool {
        false
    }

    /// Where a file really is, if the server knows it by a path that holds only in its sandbox.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    // Requests.

    /// Whether this refusal only means that no name is at the position, where other servers find nothing.
    fn means_no_symbol(&self, _refusal: &Error) -> bool {
        false
    }

    fn definition(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        lookup.locations(method::DEFINITION, &symbol.path, symbol.offset)
    }

    fn references(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        lookup.locations(method::REFERENCES, &symbol.path, symbol.offset)
    }

    fn implementations(&self, lookup: &Lookup<'_>, symbol: &SymbolRef) -> Outcome<Vec<FilePosition>> {
        if matches!(lookup.loaded(&symbol.path)?, Loaded::FromDisk) {
            lookup.locations(method::IMPLEMENTATION, &symbol.path, symbol.offset)
        } else {
            subtypes::all(lookup, symbol, subtypes::Reply::AllLoaded)
        }
    }

    /// `uses` are the symbol's references.
    fn rename(
        &self,
        lookup: &Lookup<'_>,
        symbol: &SymbolRef,
        new_name: &str,
        _uses: &[FilePosition],
    ) -> Outcome<WorkspaceEdit> {
        lookup.with_document(&symbol.path, || lookup.server.rename(&symbol.path, symbol.offset, new_name))
    }

    fn quick_fixes(
        &self,
        lookup: &Lookup<'_>,
        file: &Path,
        span: Span,
        problems: &[&Problem],
    ) -> Outcome<Vec<QuickFix>> {
        lookup.server.quick_fixes(file, span, problems)
    }

    /// Symbols of every kind whose names are like this one.
    fn search_symbols(&self, server: Connection<'_>, name: &str) -> Outcome<Vec<SymbolInfo>> {
        server.workspace_symbols(name)
    }
}
