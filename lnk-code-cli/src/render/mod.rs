//! Turns a `Response` or a `Failure` into text: for a model (`model`), or for stdout in one of the `Format`s.

pub(crate) mod command_line;
mod fence;
pub(crate) mod hook;
mod lines;
pub(crate) mod model;
mod progress;
mod snippet;
pub(crate) mod terminal;
mod text_limit;

pub(crate) use self::progress::Spinner;
pub(crate) use self::text_limit::TextLimit;
use crate::base::{Failure, output};
use crate::protocol::Response;

/// How a terminal command prints its answer.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) fn print(response: &Response, format: Format) -> Result<(), Failure> {
    match format {
        Format::Text => terminal::print(response),
        Format::Json => output::print(&format!("{}\n", response.to_public_json(usize::MAX))),
    }
}
