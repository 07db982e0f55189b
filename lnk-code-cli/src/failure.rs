//! Why a command or a call has no answer.

use lnk_code_core::ErrorKind;

#[derive(Debug)]
pub(crate) struct Failure {
    /// The cause and the way out, in our own words.
    pub(crate) message: String,
    /// What a server or the project wrote.
    pub(crate) detail: Option<String>,
    pub(crate) kind: Option<ErrorKind>,
}

impl Failure {
    pub(crate) fn new(message: impl Into<String>) -> Failure {
        Failure { message: message.into(), detail: None, kind: None }
    }
}

impl From<lnk_code_core::Error> for Failure {
    fn from(error: lnk_code_core::Error) -> Failure {
        let (message, detail) = (error.message().to_owned(), error.detail().map(str::to_owned));
        Failure { message, detail, kind: Some(error.kind()) }
    }
}
