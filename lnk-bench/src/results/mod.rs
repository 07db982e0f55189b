//! What a run measured, as `results.json` stores it.
//!
//! Every later release must open these files. So add only fields that have a default, never change what one means,
//! and keep names (of groups, metrics, subjects and units) as strings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lnk_testkit::Tally;
use serde::{Deserialize, Serialize};

use crate::system::home;
use crate::system::machine::Machine;

pub(crate) const FORMAT: u64 = 1;
pub(crate) const FILE: &str = "results.json";
/// How many wrong or incomplete answers a cell describes.
const EXAMPLES: usize = 3;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Results {
    pub(crate) format: u64,
    /// The name of the run's folder.
    pub(crate) run: String,
    pub(crate) command: String,
    pub(crate) started: String,
    pub(crate) seconds: u64,
    pub(crate) note: Option<String>,
    pub(crate) machine: Machine,
    pub(crate) versions: BTreeMap<String, String>,
    /// Whether the machine's file cache was emptied before each cold start.
    pub(crate) caches_dropped: bool,
    pub(crate) interrupted: bool,
    pub(crate) cells: Vec<Cell>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) hosts: Vec<Host>,
    /// Whether real harnesses, if any ran, had a network namespace that held only loopback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) harnesses_sealed: Option<bool>,
    /// The file beside this one that holds every prompt that a harness sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prompt_log: Option<String>,
}

/// A host that an install or a run asked the bench's proxy for.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Host {
    pub(crate) by: String,
    pub(crate) host: String,
    pub(crate) outcome: String,
    pub(crate) times: usize,
}

impl Host {
    pub(crate) const REACHED: &str = "reached";
    pub(crate) const UNREACHABLE: &str = "unreachable";
    pub(crate) const REFUSED: &str = "refused";
    /// The mock model answered. Stored results have these words, so they stay.
    pub(crate) const PLAYED: &str = "played by the stand-in";
}

/// One metric of one subject in one case.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Cell {
    pub(crate) group: String,
    pub(crate) metric: String,
    pub(crate) case: String,
    pub(crate) subject: String,
    pub(crate) unit: String,
    /// A time is here only if its answer was right.
    pub(crate) samples: Vec<f64>,
    pub(crate) wrong: usize,
    /// Answers that admitted a gap, and refusals.
    pub(crate) incomplete: usize,
    /// Why nothing was measured, or why measuring stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<String>,
    /// Whether the problem is that the subject failed, and not that something was missing.
    pub(crate) failed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) examples: Vec<String>,
}

/// Something that a group measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Metric {
    pub(crate) group: &'static str,
    pub(crate) name: &'static str,
    pub(crate) unit: &'static str,
}

impl Metric {
    pub(crate) const fn new(group: &'static str, name: &'static str, unit: &'static str) -> Metric {
        Metric { group, name, unit }
    }

    pub(crate) fn covers(self, cell: &Cell) -> bool {
        cell.group == self.group && cell.metric == self.name
    }
}

impl Results {
    /// Opens a run by its name, its folder or its file.
    pub(crate) fn open(run: &Path) -> Result<Results> {
        let path = if run.exists() { run.to_owned() } else { home::results()?.join(run) };
        let file = if path.is_dir() { path.join(FILE) } else { path };
        let shown = file.display();
        let text = fs::read_to_string(&file)
            .with_context(|| format!("cannot read {shown}: name a run in the results folder, or a {FILE}"))?;
        let not_results = || format!("{shown} does not hold the results of a run");
        let json: serde_json::Value = serde_json::from_str(&text).with_context(not_results)?;
        let format = json["format"].as_u64().with_context(not_results)?;
        ensure!(format <= FORMAT, "{shown} has format {format}, and this lnk-bench reads up to {FORMAT}: upgrade it");
        serde_json::from_value(json).with_context(not_results)
    }

    /// The folder of the newest stored run.
    pub(crate) fn latest() -> Result<PathBuf> {
        let folder = home::results()?;
        let runs = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let latest = runs.filter(|run| run.join(FILE).exists()).max();
        latest.with_context(|| format!("{} holds no run: make one with `lnk-bench single`", folder.display()))
    }

    /// Whether the cell's subject gave no wrong answer, and never failed, in that group and case. A tool that calls
    /// everything clean is quick to say so of a clean file, and that time must not stand alone.
    pub(crate) fn can_trust(&self, cell: &Cell) -> bool {
        let is_alike =
            |other: &&Cell| (&other.group, &other.case, &other.subject) == (&cell.group, &cell.case, &cell.subject);
        self.cells.iter().filter(is_alike).all(|other| other.wrong == 0 && !other.failed)
    }

    pub(crate) fn add_hosts(&mut self, hosts: impl IntoIterator<Item = Host>) {
        for new in hosts {
            match self
                .hosts
                .iter_mut()
                .find(|old| (&old.by, &old.host, &old.outcome) == (&new.by, &new.host, &new.outcome))
            {
                Some(old) => old.times += new.times,
                None => self.hosts.push(new),
            }
        }
    }

    pub(crate) fn cell(&mut self, metric: Metric, case: &str, subject: &str) -> &mut Cell {
        let found =
            self.cells.iter().position(|cell| metric.covers(cell) && cell.case == case && cell.subject == subject);
        let index = found.unwrap_or_else(|| {
            let [group, metric, case, subject, unit] =
                [metric.group, metric.name, case, subject, metric.unit].map(Into::into);
            self.cells.push(Cell { group, metric, case, subject, unit, ..Cell::default() });
            self.cells.len() - 1
        });
        &mut self.cells[index]
    }
}

impl Cell {
    pub(crate) fn add(&mut self, sample: f64) {
        self.samples.push((sample * 1000.0).round() / 1000.0);
    }

    pub(crate) fn add_time(&mut self, time: Duration) {
        self.add(time.as_secs_f64() * 1000.0);
    }

    pub(crate) fn add_wrong(&mut self, example: impl ToString) {
        self.wrong += 1;
        if self.wrong <= EXAMPLES {
            self.examples.push(format!("wrong: {}", example.to_string()));
        }
    }

    pub(crate) fn add_incomplete(&mut self, example: impl ToString) {
        self.incomplete += 1;
        if self.incomplete <= EXAMPLES {
            self.examples.push(format!("incomplete: {}", example.to_string()));
        }
    }

    pub(crate) fn add_tally(&mut self, tally: &Tally) {
        for &time in &tally.right {
            self.add_time(time);
        }
        for mismatch in &tally.wrong {
            self.add_wrong(mismatch);
        }
        for mismatch in &tally.incomplete {
            self.add_incomplete(mismatch);
        }
    }

    /// Adds the answers that another cell counted.
    pub(crate) fn absorb(&mut self, other: Cell) {
        self.samples.extend(other.samples);
        self.wrong += other.wrong;
        self.incomplete += other.incomplete;
        self.examples.extend(other.examples);
    }

    /// Something that this cell needs is missing.
    pub(crate) fn skip(&mut self, why: &anyhow::Error) {
        self.problem = Some(format!("{why:#}"));
    }

    /// The subject crashed, hung or refused.
    pub(crate) fn fail(&mut self, why: &anyhow::Error) {
        if crate::system::interrupt::happened() {
            // It did not fail: we killed it.
            self.problem.get_or_insert("the run was interrupted".into());
            return;
        }
        self.skip(why);
        self.failed = true;
    }

    pub(crate) fn has_answers(&self) -> bool {
        !self.samples.is_empty() || self.wrong > 0 || self.incomplete > 0
    }

    pub(crate) fn median(&self) -> Option<f64> {
        let sorted = self.sorted();
        Some(f64::midpoint(*sorted.get(sorted.len().checked_sub(1)? / 2)?, *sorted.get(sorted.len() / 2)?))
    }

    /// By nearest rank, so with fewer than 20 samples it is the greatest.
    pub(crate) fn p95(&self) -> Option<f64> {
        let sorted = self.sorted();
        sorted.get((sorted.len() * 95).div_ceil(100).checked_sub(1)?).copied()
    }

    fn sorted(&self) -> Vec<f64> {
        let mut sorted = self.samples.clone();
        sorted.sort_by(f64::total_cmp);
        sorted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statistics(samples: impl IntoIterator<Item = u32>) -> (Option<f64>, Option<f64>) {
        let cell = Cell { samples: samples.into_iter().map(f64::from).collect(), ..Cell::default() };
        (cell.median(), cell.p95())
    }

    #[test]
    fn median_and_p95() {
        assert_eq!(statistics([]), (None, None));
        assert_eq!(statistics([7]), (Some(7.0), Some(7.0)));
        assert_eq!(statistics([9, 1, 2]), (Some(2.0), Some(9.0)));
        assert_eq!(statistics((1..=100).rev()), (Some(50.5), Some(95.0)));
    }
}
