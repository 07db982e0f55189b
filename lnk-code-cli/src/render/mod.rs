//! Turns a `Response` or a `Failure` into text: for a model (`model`), or for stdout in one of the `Format`s.

mod ci;
pub(crate) mod command_line;
mod fence;
pub(crate) mod hook;
mod lines;
pub(crate) mod model;
mod progress;
mod snippet;
pub(crate) mod terminal;
mod text_limit;

use std::path::Path;
use std::str::FromStr;

pub(crate) use self::progress::Spinner;
pub(crate) use self::text_limit::TextLimit;
use crate::base::{Failure, output};
use crate::protocol::Response;

/// How a terminal command prints its answer.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Text,
    Json,
    Sarif,
    Github,
    Gitlab,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        match name {
            "text" => Ok(Format::Text),
            "json" => Ok(Format::Json),
            "sarif" => Ok(Format::Sarif),
            "github" => Ok(Format::Github),
            "gitlab" => Ok(Format::Gitlab),
            _ => Err("use text, json, sarif, github or gitlab".to_owned()),
        }
    }
}

/// `root` is the workspace root.
pub(crate) fn print(response: &Response, format: Format, root: &Path) -> Result<(), Failure> {
    match format {
        Format::Text => terminal::print(response),
        Format::Json => output::print(&format!("{}\n", response.to_public_json(usize::MAX))),
        Format::Sarif => ci::sarif::print(&ci::Report::new(response, root)?),
        Format::Github => ci::github::print(&ci::Report::new(response, root)?),
        Format::Gitlab => ci::gitlab::print(&ci::Report::new(response, root)?),
    }
}

/// A CI job's log is read for commands, so no text of the project's may reach it as it is.
pub(crate) fn failure_for(failure: Failure, format: Format) -> Failure {
    match format {
        Format::Text | Format::Json => failure,
        Format::Sarif | Format::Github | Format::Gitlab => ci::defuse_failure(failure),
    }
}
