//! How to tell that a server has finished. One module for each known server, and the quiet rule for the rest.
//!
//! A message that merely arrives after a change proves nothing: only a reply, a count or a cycle that we started ties
//! it to the change. No code outside this folder mentions a server by name.

mod check;
mod clangd;
mod gopls;
mod jdtls;
mod pyright;
mod quiet;
mod rust_analyzer;
mod ty;
mod typescript;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value, json};

pub(crate) use self::check::{Check, Checked, Report};
use crate::answer::Gap;
use crate::call::Outcome;
use crate::files::{Change, ChangeKind, Folder, Tree};
use crate::language::file_name;
use crate::lsp::{method, uri};
use crate::position::Breaks;
use crate::server::{Handshake, Identity, Link, Pending, Server};
use crate::spec::ServerSpec;

const KNOWN: &[Known] = &[
    rust_analyzer::KNOWN,
    gopls::KNOWN,
    pyright::KNOWN,
    ty::KNOWN,
    typescript::language_server::KNOWN,
    typescript::native::KNOWN,
    clangd::KNOWN,
    jdtls::KNOWN,
];

/// A server that has a dialect, and its quirks.
pub(crate) struct Known {
    /// The names of its program.
    programs: &'static [&'static str],
    /// What it calls itself in its `initialize` reply, if anything.
    own_name: &'static str,
    /// Whether this release offers what the dialect needs.
    fits: fn(&Identity) -> bool,
    pub(crate) create: fn(&Start<'_>) -> (Box<dyn Dialect>, Handshake),
    pub(crate) arguments: &'static [&'static str],
    pub(crate) breaks: Breaks,
    /// Whether a byte order mark takes a column in a file that it read from disk.
    pub(crate) counts_bom: bool,
    /// Whether it answers only about open documents.
    pub(crate) needs_open: bool,
    /// Whether it knows of a definition only once the file that holds it has been covered.
    pub(crate) indexes_on_open: bool,
    /// Whether a search for uses may read a file as a part of a target that does not hold it.
    pub(crate) misreads_files: bool,
    /// Whether any of the quick fixes that it offers is an edit.
    pub(crate) has_fixes: bool,
    /// The most results that it gives for a symbol search.
    pub(crate) symbol_cap: usize,
}

impl Known {
    /// The best guess before the server has said who it is. The program may follow a launcher such as `npx`.
    pub(crate) fn by_command(spec: &ServerSpec) -> &'static Known {
        let is_run = |known: &&Known| spec.command.iter().any(|word| known.runs_as(Path::new(word)));
        KNOWN.iter().filter(|_| !spec.quiet).find(is_run).unwrap_or(&quiet::KNOWN)
    }

    pub(crate) fn by_identity(spec: &ServerSpec, identity: &Identity) -> &'static Known {
        let named =
            KNOWN.iter().find(|known| !spec.quiet && !known.own_name.is_empty() && known.own_name == identity.name());
        let guessed = Some(Known::by_command(spec)).filter(|known| known.own_name.is_empty());
        named.or(guessed).filter(|known| (known.fits)(identity)).unwrap_or(&quiet::KNOWN)
    }

    pub(crate) fn is(&self, other: &Known) -> bool {
        self.programs == other.programs
    }

    pub(crate) fn is_quiet_rule(&self) -> bool {
        self.is(&quiet::KNOWN)
    }

    /// `clangd-19` and `tsc.js` count.
    fn runs_as(&self, word: &Path) -> bool {
        let is_suffix = |rest: &str| {
            rest.is_empty() || rest.starts_with('.') || rest.trim_start_matches('-').starts_with(char::is_numeric)
        };
        self.programs.iter().any(|program| file_name(word).strip_prefix(program).is_some_and(is_suffix))
    }
}

/// What a dialect may look at before its server starts.
pub(crate) struct Start<'a> {
    pub(crate) spec: &'a ServerSpec,
    pub(crate) root: &'a Path,
    pub(crate) folder: &'a Folder,
    pub(crate) tree: &'a Mutex<Tree>,
    /// The initialization options that the sandbox needs.
    pub(crate) options: &'a Value,
}

/// What a change on disk means for a running server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reaction {
    Ignore,
    Tell,
    /// The server would take it in late, or never, and would not say when.
    Restart,
}

/// Whether searches of the whole project look into some file.
#[derive(Clone, Debug)]
pub(crate) enum Cover {
    Yes,
    /// Only for as long as this document is open.
    WhileOpen(PathBuf),
    /// No, for the reason in this phrase.
    No(&'static str),
}

/// `sync` and `check` run one at a time, on the server's own thread. The others run on callers' threads, at any time.
pub(crate) trait Dialect: Send + Sync {
    fn reaction(&self, server: &Server, change: &Change) -> Reaction;

    /// Returns once the server is sure to heed these changes in whatever it is asked next.
    fn sync(&self, link: Link<'_>, changes: &[Change]) -> Outcome<()> {
        tell(link, changes);
        Ok(())
    }

    /// Loads a project again that failed to load. The cause may have been mended outside the tree, by a fetch.
    fn reload(&self, _: Link<'_>) -> Outcome<()> {
        Ok(())
    }

    /// Records the problems of each file, or why it was not checked.
    fn check(&self, link: Link<'_>, check: &Check<'_>) -> Outcome<()>;

    /// Returns once navigation gives whole answers, or with what is wrong with the project.
    fn ready(&self, _: Link<'_>) -> Outcome<Vec<Gap>> {
        Ok(Vec::new())
    }

    /// What it cannot see although the project has loaded. It casts doubt on what was not found, not on what was.
    fn blind_spot(&self, _: Link<'_>) -> Outcome<Option<Gap>> {
        Ok(None)
    }

    /// Brings a file into searches of the whole project, if it can be.
    fn cover(&self, _: Link<'_>, _: &Path) -> Outcome<Cover> {
        Ok(Cover::Yes)
    }

    /// Whether what the server says of this file may rest on an older text, until it is covered again.
    fn doubts(&self, _: &Path) -> bool {
        false
    }

    /// Fails if the answers given since the state's tick was `since` cannot be trusted after all.
    fn vouch(&self, link: Link<'_>, _since: u64) -> Outcome<()> {
        link.look(|_| ())
    }

    /// Where a file really is, if the server knows it by a path that holds only in its sandbox.
    fn real_path(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    /// The query that finds every kind of symbol with this name.
    fn symbol_query(&self, name: &str) -> String {
        name.to_owned()
    }
}

/// Updates the documents that are open, and reports every change as a watched event.
fn tell(link: Link<'_>, changes: &[Change]) {
    changes.iter().for_each(|change| link.refresh(&change.path));
    let event = |change: &Change| {
        let kind = match change.kind {
            ChangeKind::Created => lsp_types::FileChangeType::CREATED,
            ChangeKind::Changed => lsp_types::FileChangeType::CHANGED,
            ChangeKind::Deleted => lsp_types::FileChangeType::DELETED,
        };
        json!({"uri": uri::from_path(&change.path), "type": kind})
    };
    link.notify(method::WATCHED, json!({"changes": changes.iter().map(event).collect::<Value>()}));
}

fn pull<'a>(link: Link<'a>, file: &Path) -> Pending<'a> {
    link.send(method::PULL, json!({"textDocument": crate::lsp::types::document(file)}))
}

/// Whether this is one of the server's own kind of source files.
fn is_source(server: &Server, change: &Change) -> bool {
    !change.is_package && server.spec.serves(&change.path)
}

/// Whether a file or a package is where this project would look for it: under its root, or in a folder above.
fn concerns(server: &Server, change: &Change) -> bool {
    let is_listing =
        |folder: &&Path| change.is_package && (folder.ends_with("node_modules") || folder.join("pyvenv.cfg").exists());
    let owner = change.path.ancestors().find(is_listing).unwrap_or(&change.path).parent();
    change.path.starts_with(&server.root) || owner.is_some_and(|owner| server.root.starts_with(owner))
}

/// Whether this is a configuration file of this project, by its name.
fn is_configuration(server: &Server, change: &Change, names: &[&str]) -> bool {
    names.contains(&file_name(&change.path)) && concerns(server, change)
}

/// Whether this is a Python package, or a whole environment, that this project would see.
fn is_python_package(server: &Server, change: &Change) -> bool {
    change.is_package && !change.path.iter().any(|name| name == "node_modules") && concerns(server, change)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialect_is_guessed_from_any_word_of_the_command() {
        let guess =
            |command: &str| Known::by_command(&ServerSpec::new("x").command(command.split(' '))).programs.first();
        assert_eq!(guess("/usr/bin/clangd-19"), Some(&"clangd"));
        assert_eq!(guess("npx pyright-langserver --stdio"), Some(&"pyright-langserver"));
        assert_eq!(guess("typos-lsp"), None);
        assert!(Known::by_command(&ServerSpec::new("go").command(["gopls"]).quiet_rule()).is_quiet_rule());
    }
}
