//! Gathers what several configurations say of the files of one check, and writes it in the ledger.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::projects::Projects;
use super::{components, environment, tsconfig};
use crate::base::gap::{Gap, GapKind};
use crate::extension::{Check, FileReport, Omission, Status};
use crate::lsp::{Problem, Problems};
use crate::vfs::Snapshot;

pub(super) struct Findings<'a> {
    check: &'a Check<'a>,
    files: &'a Snapshot,
    projects: &'a Projects,
    problems: HashMap<PathBuf, Vec<Problem>>,
    /// The files that one of their configurations could not check.
    blocked: HashMap<PathBuf, Gap>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(check: &'a Check<'a>, files: &'a Snapshot, projects: &'a Projects) -> Findings<'a> {
        Findings { check, files, projects, problems: HashMap::new(), blocked: HashMap::new() }
    }

    pub(super) fn has(&self, file: &Path) -> bool {
        self.problems.contains_key(file) || self.blocked.contains_key(file)
    }

    pub(super) fn add(&mut self, file: &Path, mut problems: Vec<Problem>) {
        problems.retain(|problem| !components::is_about_unread_component(file, problem));
        for problem in &problems {
            self.projects.inputs.add_missing(self.files, file, problem);
        }
        let all = self.problems.entry(file.to_owned()).or_default();
        let earlier = all.len();
        for problem in problems {
            if !all[..earlier].iter().any(|it| it.span.start == problem.span.start && it.code == problem.code) {
                all.push(problem);
            }
        }
        if !self.blocked.contains_key(file) {
            self.check.checked(file, all.iter().cloned().collect::<Problems>());
        }
    }

    /// What was found in these files follows from the cause, and is not shown.
    pub(super) fn block(&mut self, files: &[PathBuf], cause: &Gap) {
        for file in files {
            let cause = self.blocked.entry(file.clone()).or_insert_with(|| cause.clone()).clone();
            let status = if cause.kind() == GapKind::Install && self.only_tests_others(file) {
                Status::LeftOut(Omission::SideProject, cause)
            } else {
                Status::NotChecked(cause)
            };
            self.check.record(file, FileReport { status, ..FileReport::default() });
        }
    }

    /// Ends the check of `members` under a configuration, which has `problems` of its own.
    pub(super) fn settle(&mut self, config: &Path, members: &[PathBuf], problems: &[(PathBuf, Problem)]) {
        let found = members.iter().filter_map(|file| self.problems.get(file)).flatten();
        let all: Vec<&Problem> = problems.iter().map(|(_, problem)| problem).chain(found).collect();
        let place = self.projects.layout.around(self.files, config);
        let fault = environment::fault(self.files, &self.projects.runner, &place, &all);
        if let Some(cause) = fault.or_else(|| self.hidden_base(config, problems)) {
            return self.block(members, &cause);
        }
        let errors: Vec<&(PathBuf, Problem)> = problems.iter().filter(|(_, problem)| problem.is_error()).collect();
        let Some((first, _)) = errors.first() else { return };
        let name = self.files.name(first);
        let reason = format!("{name} has errors, so the project may not be set up as it is meant: fix them first");
        let messages: Vec<&str> = errors.iter().map(|(_, problem)| &*problem.message).collect();
        self.block(members, &Gap::new(GapKind::Configuration, reason).quoting(messages.join("\n")));
        for (file, problem) in errors.into_iter().filter(|_| !self.check.is_named()) {
            self.add(file, vec![problem.clone()]);
        }
    }

    /// Says so if nothing is installed at all, by which a side project is known.
    pub(super) fn finish(self) {
        let causes: Vec<&Gap> = self.blocked.values().filter(|cause| cause.kind() == GapKind::Install).collect();
        let checked: HashSet<&PathBuf> =
            self.problems.keys().filter(|file| !self.blocked.contains_key(*file)).collect();
        if let Some(&cause) = causes.first().filter(|_| checked.is_empty()) {
            self.check.fail(cause.clone());
        }
    }

    fn hidden_base(&self, config: &Path, problems: &[(PathBuf, Problem)]) -> Option<Gap> {
        problems.first()?;
        let bases = tsconfig::with_bases(self.files, config);
        bases.iter().find_map(|base| self.projects.runner.hidden(base, "a base configuration"))
    }

    /// Whether the file is in a private member of a workspace that has tests, and nothing to build or run.
    fn only_tests_others(&self, file: &Path) -> bool {
        let place = self.projects.layout.around(self.files, file);
        let [own, _, ..] = &place.packages[..] else { return false };
        let scripts = own.manifest["scripts"].as_object().filter(|scripts| !scripts.is_empty());
        own.is_private() && scripts.is_some_and(|scripts| scripts.keys().all(|name| name.starts_with("test")))
    }
}
