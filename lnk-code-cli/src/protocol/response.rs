//! A tool's answer, with all that any renderer needs. These types are our own because the core's cannot be deserialized.
//!
//! Serializing a `Response` loses nothing. The JSON that users read is a part of it, which `json.rs` picks. The
//! fields of a type that is marked "public JSON" are keys of that JSON: add to them, but never rename one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use lnk_code_core::Severity;
use serde::{Deserialize, Serialize};

use super::severity;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Response {
    pub(crate) findings: Findings,
    pub(crate) completeness: Completeness,
    pub(crate) notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Findings {
    Diagnostics(Diagnostics),
    Places {
        page: Page<Place>,
        /// What the places are, as in "No references found".
        noun: String,
    },
    Symbols(Page<Symbol>),
    /// Markdown. Empty if the server has nothing to say.
    Hover(String),
    Diff {
        /// A unified diff. Empty if nothing would change.
        diff: String,
        /// Whether it was checked, and adds no error.
        verified: bool,
    },
    Fixes(Page<Fix>),
}

impl Findings {
    /// The page's offset and the length of the whole list, if this is a list.
    pub(crate) fn offset_and_total(&self) -> Option<(usize, usize)> {
        match self {
            Findings::Diagnostics(Diagnostics { page, .. }) => Some((page.offset, page.total)),
            Findings::Places { page, .. } => Some((page.offset, page.total)),
            Findings::Symbols(page) => Some((page.offset, page.total)),
            Findings::Fixes(page) => Some((page.offset, page.total)),
            Findings::Hover(_) | Findings::Diff { .. } => None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Completeness {
    /// Each server signalled that it had finished.
    Confirmed,
    /// No gap is known, but a server went idle without such a signal.
    Assumed,
    Incomplete(Vec<Gap>),
}

impl Completeness {
    pub(crate) fn gaps(&self) -> &[Gap] {
        match self {
            Completeness::Incomplete(gaps) => gaps,
            Completeness::Confirmed | Completeness::Assumed => &[],
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        !matches!(self, Completeness::Incomplete(_))
    }
}

/// Something that was not checked.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Gap {
    /// What it takes to close it, such as `retry`.
    pub(crate) kind: String,
    /// One line, in our own words.
    pub(crate) message: String,
    /// Untrusted text that gives the cause, such as a build tool's output.
    pub(crate) detail: Option<String>,
    /// The first of the files that it touches.
    pub(crate) files: Vec<String>,
    /// A command or a line of configuration.
    pub(crate) fix: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Page<T> {
    pub(crate) items: Vec<T>,
    pub(crate) offset: usize,
    pub(crate) total: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Diagnostics {
    pub(crate) page: Page<DiagnosticItem>,
    /// How many of the whole list are errors.
    pub(crate) errors: usize,
    /// How many of the whole list are new.
    pub(crate) new: usize,
    /// How many are gone, if there was a baseline to compare with.
    pub(crate) fixed: Option<usize>,
    /// How many were left out because the revision of `since` had them.
    pub(crate) existing: Option<usize>,
    pub(crate) checked: Vec<Checked>,
    pub(crate) files_by_language: BTreeMap<String, usize>,
    pub(crate) scope: Scope,
    /// The lowest severity that was asked for.
    #[serde(with = "severity")]
    pub(crate) min_severity: Severity,
}

/// What was asked about.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    Workspace,
    Folder(String),
    File(String),
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub(crate) tool: String,
    pub(crate) root: String,
    pub(crate) files: usize,
}

/// A diagnostic, with what a renderer needs beyond the public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct DiagnosticItem {
    pub(crate) diagnostic: Diagnostic,
    /// Just past the last character of its range.
    pub(crate) end: Position,
    /// The line on which it starts, with its indentation.
    pub(crate) source_line: Option<String>,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    #[serde(flatten)]
    pub(crate) location: Location,
    #[serde(with = "severity")]
    pub(crate) severity: Severity,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) code: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) new: bool,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    #[serde(flatten)]
    pub(crate) location: Location,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) within: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) depth: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) context: Vec<ContextLine>,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ContextLine {
    pub(crate) line: u32,
    pub(crate) text: String,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Symbol {
    #[serde(flatten)]
    pub(crate) location: Location,
    pub(crate) name: String,
    pub(crate) kind: Cow<'static, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) within: Option<String>,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Fix {
    pub(crate) title: String,
    pub(crate) diff: String,
}

/// Public JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Location {
    /// Relative to the workspace root, or absolute if it is outside.
    pub(crate) path: String,
    #[serde(flatten)]
    pub(crate) position: Position,
}

/// Public JSON. Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// What a call is waiting for. Any number of these may come before its response.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) message: String,
    pub(crate) elapsed: Duration,
}
