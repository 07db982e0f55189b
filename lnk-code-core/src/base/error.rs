//! The one error type.

use std::fmt;

/// The result of every fallible function of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong, for programs. The message says the rest, for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument makes no sense, such as a line past the end of its file.
    InvalidArgument,
    /// A server's spec or a configuration file is wrong.
    Configuration,
    /// The file is missing, too large, not regular or not UTF-8.
    File,
    /// A path, or an edit that a server proposed, leads outside the workspace root.
    OutsideFolder,
    /// The language has no usable server.
    NoServer,
    /// No sandbox works on this machine, or none was given.
    Sandbox,
    /// The server did not start, or refused the request.
    Server,
    /// The server does not offer this feature.
    Unsupported,
    /// No symbol has this name.
    SymbolNotFound,
    /// Several symbols have this name.
    AmbiguousSymbol,
    /// The call was cancelled.
    Cancelled,
}

/// Why there is no answer, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    detail: Option<String>,
    fix: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), detail: None, fix: None }
    }

    /// Attaches text that a server or the project wrote.
    pub(crate) fn quoting(mut self, detail: impl AsRef<str>) -> Error {
        self.detail = Some(detail.as_ref().trim().to_owned()).filter(|detail| !detail.is_empty());
        self
    }

    /// Records the command that the message gives as the way out.
    pub(crate) fn with_fix(mut self, command: impl Into<String>) -> Error {
        self.fix = Some(command.into());
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause and the way out, in this crate's own words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Untrusted text that goes with the message: a server's stderr, or names and lines from the project.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// A command that removes the cause, such as the one that installs a missing server.
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{}\n{detail}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
