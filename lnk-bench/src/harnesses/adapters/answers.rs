//! Parses the text of Link Code's answers as a model gets it, and records what Link Code sent, to compare the two.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lnk_testkit::{Findings, Place, one_line};
use serde_json::Value;

use super::{Tool, text_of_blocks};

/// The errors in the text of an answer of `diagnostics`. A model sees nothing else of it.
pub(crate) fn errors(text: &str) -> Result<Findings> {
    let begins = |words: &str| text.lines().any(|line| line.starts_with(words));
    let place = |line: &str| {
        let mut parts = line.split_once(": error: ")?.0.rsplitn(3, ':').skip(1);
        let line = parts.next()?.parse().ok()?;
        Some(Place::new(parts.next()?, line))
    };
    let places: std::collections::BTreeSet<_> =
        text.lines().filter(|line| !line.starts_with(' ')).filter_map(place).collect();
    let complete = !begins("Incomplete:");
    let is_clean = ["No errors found", "No errors in", "No problems found", "No problems in"].into_iter().any(begins);
    ensure!(!places.is_empty() || is_clean || !complete, "the model got no diagnostics, but: {}", one_line(text, 500));
    let mut findings = Findings::claimed(places, text.into());
    findings.complete = complete;
    findings.confirmed = complete && !begins("Not confirmed:");
    Ok(findings)
}

impl Tool {
    /// The same server, with all that it sends copied to `file`.
    pub(crate) fn tapped(self, file: &Path) -> Result<Tool> {
        let tap = ["agents".into(), "tap".into(), file.to_string_lossy().into(), "--".into(), self.command];
        let command = std::env::current_exe()?.to_string_lossy().into();
        Ok(Tool { command, args: tap.into_iter().chain(self.args).collect(), env: self.env })
    }
}

/// The body of the process that [`Tool::tapped`] names.
pub(crate) fn tap(file: &Path, command: &[String]) -> Result<()> {
    let (program, arguments) = command.split_first().context("name a command after --")?;
    let mut copy = File::options().create(true).append(true).open(file)?;
    let mut server = Command::new(program).args(arguments).stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(server.stdout.take().context("the server has no standard output")?).lines() {
        let line = line? + "\n";
        // The copy comes first, so it is there by the time that the harness has the line.
        copy.write_all(line.as_bytes())?;
        std::io::stdout().write_all(line.as_bytes())?;
    }
    Ok(server.wait().map(drop)?)
}

/// The text of each tool result in a tap's file.
pub(crate) fn sent(file: &Path) -> Result<Vec<String>> {
    let lines = fs::read_to_string(file).context("the harness never started the tool")?;
    let messages = lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter_map(|message| text_of_blocks(&message["result"])).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_that_says_so_is_clean() {
        assert!(errors("No errors found in a.go.").is_ok_and(|found| found.complete && found.places.is_empty()));
        assert!(errors("Incomplete: gopls crashed").is_ok_and(|found| !found.complete));
        assert!(errors("Error: no such tool").is_err() && errors("").is_err());
    }

    #[test]
    fn a_messages_later_lines_name_no_place() {
        let found =
            errors("m1/m1.go:7:2: error: a: error: b\n  m2/m2.go:1:1: error: quoted\n1 problem: 1 error.").unwrap();
        assert_eq!(found.places, [Place::new("m1/m1.go", 7)].into());
    }
}
