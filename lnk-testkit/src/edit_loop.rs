//! Seeded random edits on disk, each followed at once by a question whose answer is known.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::findings::{Findings, Place};
use crate::project::{Change, Project, Saving};
use crate::text::one_line;

/// A run of edits. The same seed on the same project makes the same edits and asks the same questions.
///
/// An edit breaks a file, fixes one or all, moves lines, changes a signature that others use, creates a file or
/// deletes one. Some steps make several edits at once, and some save by renaming over the file.
#[derive(Clone, Copy, Debug)]
pub struct EditLoop {
    seed: u64,
    edits: usize,
    edits_configuration: bool,
}

/// A question about the errors on disk now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The file asked about, or `None` for the whole project.
    pub file: Option<&'a str>,
    /// Every source file. Only the bare client may look.
    pub sources: &'a [String],
    /// What changed since the last question. Only the bare client may rely on it.
    pub changes: &'a [Change],
}

/// How a run went. Its `Display` is a report fit for a failed assertion.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// The time of each right answer.
    pub right: Vec<Duration>,
    /// Answers that claimed to be complete and differ from the truth.
    pub wrong: Vec<Mismatch>,
    /// Answers that said they were incomplete, whatever they held.
    pub incomplete: Vec<Mismatch>,
    /// How many complete answers were not confirmed.
    pub unconfirmed: usize,
}

/// An answer that was not right. Its `Display` names the seed, the step, the edit and both sets of errors.
#[derive(Clone, Debug)]
pub struct Mismatch {
    step: String,
    expected: BTreeSet<Place>,
    answer: Findings,
}

impl<'a> Question<'a> {
    /// A question about `file`, or with `None` about the whole project.
    pub fn new(file: Option<&'a str>, sources: &'a [String], changes: &'a [Change]) -> Question<'a> {
        Question { file, sources, changes }
    }
}

impl EditLoop {
    /// A run of `edits` steps.
    pub fn new(seed: u64, edits: usize) -> EditLoop {
        EditLoop { seed, edits, edits_configuration: false }
    }

    /// Also edits the project's configuration files, in ways that add or remove errors in unchanged source files.
    #[must_use]
    pub fn with_configuration_edits(self) -> EditLoop {
        EditLoop { edits_configuration: true, ..self }
    }

    /// Edits `project` and calls `ask` after each step: three times in four about the whole project.
    ///
    /// The first question follows the first edit, so a cold start is checked too. An error from `ask` ends the run.
    pub fn run(self, project: &mut Project, mut ask: impl FnMut(Question) -> Result<Findings>) -> Result<Tally> {
        let mut stepper = Stepper::new(self.seed);
        stepper.edits_configuration = self.edits_configuration;
        for _ in 0..self.edits {
            stepper.step(project, &mut ask)?;
        }
        Ok(stepper.tally)
    }
}

/// The loop, one step at a time, so that subjects can take turns.
pub struct Stepper {
    seed: u64,
    rng: Rng,
    steps: usize,
    /// See [`EditLoop::with_configuration_edits`]. It is false at first.
    pub edits_configuration: bool,
    /// The answers so far.
    pub tally: Tally,
}

impl Stepper {
    /// A loop that has made no edit yet.
    pub fn new(seed: u64) -> Stepper {
        Stepper { seed, rng: Rng::with_seed(seed), steps: 0, edits_configuration: false, tally: Tally::default() }
    }

    /// Makes the next edit, asks one question, and counts the answer.
    pub fn step(&mut self, project: &mut Project, ask: impl FnOnce(Question) -> Result<Findings>) -> Result<()> {
        let Stepper { seed, rng, steps, edits_configuration, tally } = self;
        *steps += 1;
        let edits = project.random_edits(rng, *edits_configuration);
        let saving = if rng.u8(..4) == 0 { Saving::ByRename } else { Saving::InPlace };
        let changes = project.edit(&edits, saving)?;
        let sources = project.sources();
        let file = rng.choice(&sources).filter(|_| rng.u8(..4) == 0).map(String::as_str);
        let step = || {
            let files: Vec<_> = changes.iter().map(|change| format!("{:?} {}", change.kind, change.path)).collect();
            let (files, scope) = (one_line(&files.join(", "), 300), file.unwrap_or("the whole project"));
            format!("seed {seed}, step {steps}: {edits:?} saved {saving:?} ({files}), then asked about {scope}")
        };
        let start = Instant::now();
        let answer = ask(Question { file, sources: &sources, changes: &changes }).with_context(step)?;
        tally.judge(start.elapsed(), project.errors(file), answer, step);
        Ok(())
    }
}

impl Tally {
    /// Counts one answer. `step` describes what led to it.
    pub fn judge(
        &mut self,
        time: Duration,
        expected: BTreeSet<Place>,
        answer: Findings,
        step: impl FnOnce() -> String,
    ) {
        self.unconfirmed += usize::from(answer.complete && !answer.confirmed);
        if !answer.complete {
            self.incomplete.push(Mismatch { step: step(), expected, answer });
        } else if answer.places == expected {
            self.right.push(time);
        } else {
            self.wrong.push(Mismatch { step: step(), expected, answer });
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (right, wrong, incomplete) = (self.right.len(), self.wrong.len(), self.incomplete.len());
        write!(f, "{right} right, {wrong} wrong, {incomplete} incomplete, {} not confirmed", self.unconfirmed)?;
        for mismatch in self.wrong.iter().take(5) {
            write!(f, "\nwrong: {mismatch}")?;
        }
        for mismatch in self.incomplete.iter().take(3) {
            write!(f, "\nincomplete: {mismatch}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |places: &BTreeSet<Place>| places.iter().map(Place::to_string).collect::<Vec<_>>().join(", ");
        writeln!(f, "{}", self.step)?;
        writeln!(f, "  expected: [{}]", list(&self.expected))?;
        writeln!(f, "  answered: [{}]", list(&self.answer.places))?;
        write!(f, "  text: {}", one_line(&self.answer.text, 1000))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::{Edit, Language};

    fn run(language: Language, seed: u64, ask: impl FnMut(Question) -> Result<Findings>) -> Tally {
        let folder = tempfile::tempdir().unwrap();
        let mut project = Project::generate(folder.path(), language, 6).unwrap();
        EditLoop::new(seed, 200).run(&mut project, ask).unwrap()
    }

    fn always_clean(_: Question) -> Result<Findings> {
        Ok(Findings::claimed([], "No problems found.".into()))
    }

    #[test]
    fn a_tool_that_always_says_clean_is_often_wrong_and_often_right() {
        let tally = run(Language::Python, 7, always_clean);
        assert!(tally.wrong.len() > 40 && tally.right.len() > 40, "{tally}");
        let report = tally.wrong[0].to_string();
        assert!(report.starts_with("seed 7, step ") && report.contains("expected: [m"), "{report}");
    }

    #[test]
    fn an_answer_that_admits_a_gap_is_neither_right_nor_wrong() {
        let tally = run(Language::Go, 1, |_| Ok(Findings::default()));
        assert_eq!((tally.right.len(), tally.wrong.len(), tally.incomplete.len()), (0, 0, 200));
    }

    #[test]
    fn a_seed_repeats_its_run_and_makes_every_kind_of_edit() {
        let steps = |seed| format!("{:?}", run(Language::Rust, seed, |_| Ok(Findings::default())).incomplete);
        let first = steps(3);
        assert_eq!(first, steps(3));
        for kind in ["Break(", "BreakBorrow", "Fix(", "FixAll", "ChangeSignature", "Created", "Deleted", "ByRename"] {
            assert!(first.contains(kind), "no step has {kind}");
        }
    }

    #[test]
    fn an_edit_of_configuration_files_alone_changes_the_errors() {
        for server in crate::Server::ALL {
            let folder = tempfile::tempdir().unwrap();
            let mut project = Project::generate(folder.path(), server.language(), 6).unwrap();
            project.edit(&[Edit::AddLaxCode(2)], Saving::InPlace).unwrap();
            for errors in [1, 0] {
                let changes = project.edit(&[Edit::ToggleStrict], Saving::InPlace).unwrap();
                assert!(!changes.is_empty() && changes.iter().all(|change| !server.language().is_source(&change.path)));
                assert_eq!(project.errors(None).len(), errors);
            }
        }
    }

    #[test]
    fn configuration_is_edited_only_on_request() {
        for (edits, is_edited) in
            [(EditLoop::new(1, 40), false), (EditLoop::new(1, 40).with_configuration_edits(), true)]
        {
            let folder = tempfile::tempdir().unwrap();
            let mut project = Project::generate(folder.path(), Language::Go, 6).unwrap();
            let tally = edits.run(&mut project, |_| Ok(Findings::default())).unwrap();
            assert_eq!(format!("{tally:?}").contains("[ToggleStrict]"), is_edited);
        }
    }

    #[test]
    fn every_step_changes_the_disk() {
        run(Language::C, 5, |question| {
            assert!(!question.changes.is_empty());
            always_clean(question)
        });
    }
}
