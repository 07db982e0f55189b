//! Reduces a tool's answer to what can be checked: files, lines, and whether it claimed to be complete.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::McpClient;
use crate::text::one_line;

/// A line of a file.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub struct Place {
    /// The file, relative to the project's root.
    pub path: String,
    /// The line, counted from 1.
    pub line: u32,
}

impl Place {
    /// A line of the file at `path`, counted from 1.
    pub fn new(path: impl Into<String>, line: u32) -> Place {
        Place { path: path.into(), line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", one_line(&self.path, 200), self.line)
    }
}

/// The places that a tool named in one answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Each line once, however many items are on it.
    pub places: BTreeSet<Place>,
    /// False if the tool said that something was not checked.
    pub complete: bool,
    /// True if the tool said that its server proved the answer.
    pub confirmed: bool,
    /// The text that a model would read.
    pub text: String,
}

impl Findings {
    /// The answer of a tool that has no way to say that it is incomplete.
    pub fn claimed(places: impl IntoIterator<Item = Place>, text: String) -> Findings {
        Findings { places: places.into_iter().collect(), complete: true, confirmed: false, text }
    }
}

/// Link Code's own tools.
impl McpClient {
    /// Asks Link Code for the errors in one file, or with `None` in the whole project. Reads every page.
    pub fn errors(&self, file: Option<&str>) -> Result<Findings> {
        let mut arguments = json!({"severity": "error"});
        if let Some(file) = file {
            arguments["file_path"] = file.into();
        }
        self.all_pages("diagnostics", arguments, "diagnostics")
    }

    /// Calls a Link Code tool whose data lists places under `key`.
    pub fn all_pages(&self, tool: &str, mut arguments: Value, key: &str) -> Result<Findings> {
        let mut findings = Findings { complete: true, confirmed: true, ..Findings::default() };
        let mut seen = 0;
        loop {
            let page = self.call(tool, arguments.clone())?;
            ensure!(!page.is_error, "{tool} failed: {}", one_line(&page.text, 1000));
            let places = Vec::<Place>::deserialize(&page.data[key])
                .with_context(|| format!("the answer of {tool} has no list of {key}"))?;
            seen += places.len() as u64;
            let is_last = places.is_empty() || page.data["total"].as_u64().is_none_or(|total| seen >= total);
            findings.places.extend(places);
            findings.complete &= page.data["complete"] == true;
            findings.confirmed &= page.data["confirmed"] == true;
            findings.text += &page.text;
            if is_last {
                return Ok(findings);
            }
            arguments["offset"] = seen.into();
        }
    }
}
