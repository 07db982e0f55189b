//! The error type: why a command or a call has no answer.

use lnk_code_core::ErrorKind;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    /// The cause and what to do, in our own words.
    pub(crate) message: String,
    /// Untrusted text that a server or the project wrote.
    pub(crate) detail: Option<String>,
    pub(crate) detail_kind: DetailKind,
}

/// What a failure's detail quotes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum DetailKind {
    /// What a program printed.
    Output,
    /// Names and lines from the project's files.
    Source,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Failure {
        Failure { message: message.into(), detail: None, detail_kind: DetailKind::Output }
    }
}

impl From<lnk_code_core::Error> for Failure {
    fn from(error: lnk_code_core::Error) -> Failure {
        let detail_kind = match error.kind() {
            ErrorKind::AmbiguousSymbol | ErrorKind::SymbolNotFound => DetailKind::Source,
            _ => DetailKind::Output,
        };
        Failure { message: error.message().to_owned(), detail: error.detail().map(str::to_owned), detail_kind }
    }
}
