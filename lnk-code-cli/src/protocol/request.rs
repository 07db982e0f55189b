//! A call of one tool, whether it came from MCP or from the command line.

use lnk_code_core::Severity;
use serde::{Deserialize, Serialize};

use super::severity;

/// A variant has its tool's name, and its fields have the names of the tool's parameters: see `tools.rs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Diagnostics {
        file_path: Option<String>,
        #[serde(with = "severity", default = "Request::default_severity")]
        severity: Severity,
        since: Option<String>,
        offset: Option<u32>,
    },
    Definition {
        #[serde(flatten)]
        target: Target,
        context: Option<u32>,
        offset: Option<u32>,
    },
    References {
        #[serde(flatten)]
        target: Target,
        context: Option<u32>,
        offset: Option<u32>,
    },
    Implementations {
        #[serde(flatten)]
        target: Target,
        context: Option<u32>,
        offset: Option<u32>,
    },
    Callers {
        #[serde(flatten)]
        target: Target,
        depth: Option<u32>,
        context: Option<u32>,
        offset: Option<u32>,
    },
    Symbols {
        query: Option<String>,
        file_path: Option<String>,
        depth: Option<u32>,
        offset: Option<u32>,
    },
    Hover {
        #[serde(flatten)]
        target: Target,
    },
    Rename {
        #[serde(flatten)]
        target: Target,
        new_name: String,
    },
    Move {
        file_path: String,
        new_path: String,
    },
    Fixes {
        file_path: String,
        line: u32,
        offset: Option<u32>,
    },
    /// What a hook asks. It is no tool.
    News {
        is_stopping: bool,
    },
}

impl Request {
    pub(crate) fn default_severity() -> Severity {
        Severity::Warning
    }
}

/// The symbol that a request is about: a name, perhaps with a file and a line, or else a full position.
/// The service refuses any other combination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) symbol: Option<String>,
    pub(crate) file_path: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) character: Option<u32>,
}
