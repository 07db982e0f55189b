//! What requests find. Paths are relative to the workspace root; a place outside it has its full path and no text.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::base::error::{Error, ErrorKind};
use crate::base::gap::Gap;
use crate::base::line_index::Position;
use crate::base::text::inline;

/// One page of a list that has a stable order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page<T> {
    /// The items from [`offset`](Self::offset) on.
    pub items: Vec<T>,
    /// How many items come before this page.
    pub offset: usize,
    /// How many items the whole list has.
    pub total: usize,
}

impl<T> Default for Page<T> {
    fn default() -> Page<T> {
        Page { items: Vec::new(), offset: 0, total: 0 }
    }
}

impl<T> Page<T> {
    pub(crate) fn try_map<U, E>(self, convert: impl FnMut(T) -> Result<U, E>) -> Result<Page<U>, E> {
        let items = self.items.into_iter().map(convert).collect::<Result<_, E>>()?;
        Ok(Page { items, offset: self.offset, total: self.total })
    }
}

/// How bad a problem is. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The code is wrong.
    Error,
    /// The code is suspect.
    Warning,
    /// Something worth knowing.
    Information,
    /// A suggestion, such as an unused name.
    Hint,
}

impl Severity {
    /// `error`, `warning`, `information` or `hint`.
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Information => "information",
            Severity::Hint => "hint",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Severity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Severity, Error> {
        let all = [Severity::Error, Severity::Warning, Severity::Information, Severity::Hint];
        all.into_iter().find(|severity| severity.as_str() == name).ok_or_else(|| {
            let message = format!("`{}` is not a severity: use error, warning, information or hint", inline(name));
            Error::new(ErrorKind::InvalidArgument, message)
        })
    }
}

/// One problem in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file.
    pub path: PathBuf,
    /// Where it starts.
    pub position: Position,
    /// Just past where it ends.
    pub end: Position,
    /// How bad it is.
    pub severity: Severity,
    /// The server's words, which may take several lines.
    pub message: String,
    /// The checker that found it, such as the compiler.
    pub source: Option<String>,
    /// The checker's name for this kind of problem, such as `E0502`.
    pub code: Option<String>,
    /// The source line, with its indentation.
    pub text: Option<String>,
    /// Whether the [`Baseline`](crate::Baseline), or the earlier tree, is known not to have had this problem.
    pub new: bool,
    /// Hashes of the nearest lines above and below that are not blank. They find it again once its own line is edited.
    pub(crate) neighbours: [u64; 2],
}

/// The problems in a scope: new ones first, then by severity, path and position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The page that was asked for.
    pub page: Page<Diagnostic>,
    /// How many problems of the whole list are errors.
    pub errors: usize,
    /// How many problems of the whole list are new.
    pub new: usize,
    /// How many problems are gone, if the baseline had something to compare with.
    pub fixed: Option<usize>,
    /// How many problems were left out because the tree of [`Options::since`](crate::Options::since) had them.
    pub existing: Option<usize>,
    /// What the answer covers.
    pub checked: Vec<Checked>,
    /// How many files that is, for each language by its name as people write it. Several tools may share a file.
    pub files_by_language: BTreeMap<String, usize>,
}

/// The files that one tool checked in one project.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checked {
    /// The tool's program.
    pub tool: String,
    /// The project's root.
    pub root: PathBuf,
    /// How many files.
    pub files: usize,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// Where in it.
    pub position: Position,
    /// The source line, trimmed.
    pub text: Option<String>,
    /// The qualified name of the symbol that this is within. For a call site, that is the caller.
    pub within: Option<String>,
    /// For a call site, how many calls away from the target it is, from 1.
    pub depth: Option<usize>,
    /// The lines around it and its own, each with its number, if [`Options::context`](crate::Options::context) asked.
    pub context: Vec<(u32, String)>,
}

/// A declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The file.
    pub path: PathBuf,
    /// Where its name is.
    pub position: Position,
    /// Its name, unqualified.
    pub name: String,
    /// What it is, such as `function` or `struct`.
    pub kind: &'static str,
    /// The qualified name of the symbol that it is declared in.
    pub within: Option<String>,
}

/// What a server says about a symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    /// The signature and the docs, in Markdown. Empty if the server has nothing to say.
    pub text: String,
}

/// A change that was proposed and not made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patch {
    /// A unified diff that `git apply` takes in the workspace root.
    pub diff: String,
    /// The files that it touches.
    pub files: Vec<PathBuf>,
    /// Whether it was checked, and adds no error. A quick fix is not checked.
    pub verified: bool,
}

/// A quick fix that a server offers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// The server's words for it.
    pub title: String,
    /// What it would change.
    pub patch: Patch,
}

/// One project's server or checker, as [`Workspace::servers`](crate::Workspace::servers) found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerStatus {
    /// The language.
    pub language: String,
    /// A checker's name, or for a language's server that of the language.
    pub name: String,
    /// The project's root.
    pub root: PathBuf,
    /// Why it runs here, as a clause for people.
    pub reason: String,
    /// The command that was run, without the sandbox. Empty if the server did not start.
    pub command: Vec<String>,
    /// The version that the server gave, if any.
    pub version: Option<String>,
    /// Whether its answers are confirmed by its own signal, not assumed from its silence.
    pub proved: bool,
    /// Why it did not start, or what kept it from checking its files. Empty if it works.
    pub problems: Vec<Gap>,
}
