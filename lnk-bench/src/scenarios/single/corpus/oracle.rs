//! The truth about a project, from its own commands, and how an answer differs from it.

use std::collections::BTreeSet;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lnk_testkit::{Place, one_line, output_tail};

use super::catalog::Check;
use super::checkout::Checkout;
use crate::system::interrupt;

/// How many places of each kind a mismatch lists.
const LISTED: usize = 5;

/// What the commands that failed said. A healthy project's is empty.
#[derive(Clone, Default)]
pub(super) struct Truth {
    problems: Vec<Problem>,
    /// The end of the output of a command that failed and named no place in the project.
    pub(super) unplaced: Option<String>,
    /// What the commands that have no cache took.
    uncached_time: Duration,
}

#[derive(Clone)]
struct Problem {
    place: Place,
    message: String,
    /// Its line of source, by which it is known after it has moved.
    text: String,
    by_file: bool,
}

impl Truth {
    pub(super) fn ask(checkout: &Checkout) -> Result<Truth> {
        let mut truth = Truth::default();
        for check in &checkout.checks {
            let start = Instant::now();
            let output = run(checkout, &check.run)?;
            if check.warm.is_none() {
                truth.uncached_time += start.elapsed();
            }
            if output.status.success() {
                continue;
            }
            let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
            let problems = problems(checkout, check, &text);
            if problems.is_empty() {
                truth.unplaced = Some(output_tail(&text));
            }
            truth.problems.extend(problems);
        }
        Ok(truth)
    }

    /// Also gives the time that the commands take with empty caches. It leaves the caches warm.
    pub(super) fn ask_cold(checkout: &Checkout) -> Result<(Truth, Duration)> {
        for script in checkout.checks.iter().filter_map(|check| check.forget.as_ref()) {
            checkout.shell.run(script)?;
        }
        let start = Instant::now();
        let (truth, time) = (Truth::ask(checkout)?, start.elapsed());
        warm_up(checkout)?;
        Ok((truth, time))
    }

    /// Also gives the time that the commands take with their caches.
    pub(super) fn ask_warm(checkout: &Checkout) -> Result<(Truth, Duration)> {
        let cached_time = warm_up(checkout)?;
        let truth = Truth::ask(checkout)?;
        let time = cached_time + truth.uncached_time;
        Ok((truth, time))
    }

    pub(super) fn count(&self) -> usize {
        self.problems.len()
    }

    /// Only the problems that `earlier` did not have, in whatever file or line.
    pub(super) fn since(&self, earlier: &Truth) -> Truth {
        let mut truth = self.clone();
        for old in &earlier.problems {
            let is_alike = |new: &Problem| new.message == old.message && new.text == old.text;
            let in_place = truth.problems.iter().position(|new| is_alike(new) && new.place == old.place);
            if let Some(index) = in_place.or_else(|| truth.problems.iter().position(is_alike)) {
                truth.problems.remove(index);
            }
        }
        truth
    }

    /// The places of the problems on lines that have this name. Others only follow from those.
    pub(super) fn places_naming(&self, name: &str) -> BTreeSet<&Place> {
        let has_name = |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        self.problems.iter().filter(|problem| has_name(&problem.text)).map(|problem| &problem.place).collect()
    }

    /// Whether there are more errors than `earlier`. After a rename, the old ones have new words.
    pub(super) fn is_worse_than(&self, earlier: &Truth) -> bool {
        self.unplaced.is_some() || self.count() > earlier.count()
    }

    /// How the errors that were `found` differ from the truth, if they do.
    ///
    /// `planted` is a file that was given a mistake. That is an error even where the commands' build leaves it out.
    pub(super) fn mismatch(&self, found: &BTreeSet<Place>, planted: Option<&str>) -> Option<String> {
        let is_found = |problem: &&Problem| {
            found.contains(&problem.place)
                || problem.by_file && found.iter().any(|place| place.path == problem.place.path)
        };
        let missing = self.problems.iter().filter(|problem| !is_found(problem));
        let mut missing: Vec<String> =
            missing.map(|problem| format!("{} ({})", problem.place, one_line(&problem.message, 120))).collect();
        if found.is_empty() {
            missing.extend(self.unplaced.clone());
        }

        // A command that has stopped early cannot say that anything else is sound.
        let may_be_partial = self.unplaced.is_some() || self.problems.iter().any(|problem| problem.by_file);
        let is_expected = |place: &&Place| {
            may_be_partial
                || planted == Some(&place.path)
                || self.problems.iter().any(|problem| problem.place == **place)
        };
        let added: Vec<String> = found.iter().filter(|place| !is_expected(place)).map(Place::to_string).collect();

        let lists = [("missing", missing), ("added", added)].into_iter().filter(|(_, places)| !places.is_empty());
        let lists = lists.map(|(kind, places)| {
            format!("{} {kind}: {}", places.len(), places[..places.len().min(LISTED)].join(", "))
        });
        Some(lists.collect::<Vec<_>>().join("; ")).filter(|mismatch| !mismatch.is_empty())
    }
}

/// Runs the commands that have a cache, and gives their time.
pub(super) fn warm_up(checkout: &Checkout) -> Result<Duration> {
    let start = Instant::now();
    for script in checkout.checks.iter().filter_map(|check| check.warm.as_ref()) {
        run(checkout, script)?;
    }
    Ok(start.elapsed())
}

fn run(checkout: &Checkout, script: &str) -> Result<Output> {
    let output = checkout.shell.script(script).stdin(Stdio::null()).output().context("cannot start bash")?;
    // A command that was killed looks like one that found errors.
    interrupt::check()?;
    Ok(output)
}

fn problems(checkout: &Checkout, check: &Check, output: &str) -> Vec<Problem> {
    let problem = |error: regex_lite::Captures| {
        let path = checkout.shell.relative(error.name("path")?.as_str())?;
        let line: u32 = error.name("line")?.as_str().parse().ok()?;
        let source = checkout.read(&path);
        let text = source.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim().to_owned();
        let message = error.name("message")?.as_str().to_owned();
        Some(Problem { place: Place::new(path, line), message, text, by_file: check.by_file })
    };
    check.error.captures_iter(output).filter_map(problem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn truth(places: &[(&str, u32)], by_file: bool) -> Truth {
        let problem = |&(path, line): &(&str, u32)| Problem {
            place: Place::new(path, line),
            message: "bad".into(),
            text: "x".into(),
            by_file,
        };
        Truth { problems: places.iter().map(problem).collect(), ..Truth::default() }
    }

    fn mismatch(truth: &Truth, found: &[(&str, u32)]) -> Option<String> {
        truth.mismatch(&found.iter().map(|&(path, line)| Place::new(path, line)).collect(), Some("planted"))
    }

    #[test]
    fn an_exact_command_is_compared_by_line() {
        let truth = truth(&[("a", 1)], false);
        assert_eq!(mismatch(&truth, &[("a", 1), ("planted", 9)]), None);
        assert_eq!(mismatch(&truth, &[("a", 2)]).unwrap(), "1 missing: a:1 (bad); 1 added: a:2");
    }

    #[test]
    fn a_command_that_stops_early_needs_an_error_in_each_file_that_it_names() {
        assert_eq!(mismatch(&truth(&[("a", 1)], true), &[("a", 2), ("b", 1)]), None);
        assert_eq!(mismatch(&truth(&[("a", 1)], true), &[("b", 1)]).unwrap(), "1 missing: a:1 (bad)");
        assert_eq!(mismatch(&truth(&[], true), &[("b", 1)]).unwrap(), "1 added: b:1");
    }

    #[test]
    fn a_failure_with_no_place_is_never_clean() {
        let truth = Truth { unplaced: Some("no such file".into()), ..Truth::default() };
        assert_eq!(mismatch(&truth, &[]).unwrap(), "1 missing: no such file");
        assert_eq!(mismatch(&truth, &[("a", 1)]), None);
    }

    #[test]
    fn a_problem_that_moved_is_not_new_but_a_second_like_it_is() {
        let earlier = truth(&[("a", 5)], false);
        assert_eq!(truth(&[("b", 7)], false).since(&earlier).count(), 0);
        assert_eq!(mismatch(&truth(&[("a", 1), ("a", 5)], false).since(&earlier), &[("a", 1)]), None);
    }
}
