//! One check: which files are compiled for it, and what that proves of each file that was asked about.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::build::{Build, is_cpp_file, is_header};
use super::super::compile::{Compilation, Paths};
use super::report::Report;
use super::{Checker, Unit};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::base::sync::lock;
use crate::base::text::inline;
use crate::extension::{Check, FileReport, Job, Omission, Status};
use crate::lsp::{Encoding, Problems};

struct Run<'a> {
    checker: &'a Checker,
    job: Job<'a>,
    check: &'a Check<'a>,
    paths: &'a Paths,
    report: Report<'a>,
    /// The files that a compiler has read to their end.
    read: HashSet<Arc<Path>>,
    /// The files that were not compiled to their end, each with what that means for its headers.
    stopped: Vec<(PathBuf, Gap)>,
    /// The files that are anything but wholly checked.
    exceptions: Vec<(PathBuf, Status)>,
    stood_in_for: BTreeSet<String>,
}

pub(super) fn check(checker: &Checker, job: Job<'_>, check: &Check<'_>) -> Outcome<()> {
    let paths = &Paths::default();
    let report = Report::new(job.files, &checker.spec, check, paths);
    let (mut units, mut others) = (Vec::new(), Vec::new());
    for file in check.files() {
        let file = if report.requested.contains_key(file) { file.clone() } else { paths.real(file) };
        match checker.build.commands(&file) {
            commands if commands.is_empty() => others.push(file),
            commands => units.push((file, commands)),
        }
    }
    units.extend(checker.includers(job.files, &others, |unit| report.requested.contains_key(unit)));

    let (read, stopped, exceptions, stood_in_for) = Default::default();
    let mut run = Run { checker, job, check, paths, report, read, stopped, exceptions, stood_in_for };
    run.compile(&units)?;
    run.check_the_rest(&others)?;
    run.finish();
    Ok(())
}

impl Run<'_> {
    fn compile(&mut self, units: &[Unit]) -> Outcome<()> {
        self.checker.compile_all((self.job, self.check, self.paths), units, |file, compiled| self.take(file, compiled))
    }

    fn take(&mut self, file: &Path, compiled: Result<Arc<Compilation>, Gap>) {
        let doubt = self.checker.build.doubt(file);
        let compiled = compiled.and_then(|compilation| match &doubt {
            Some(doubt) if compilation.missing_header().is_some() => Err(doubt.clone()),
            _ => Ok(compilation),
        });
        let compilation = match compiled {
            Ok(compilation) => compilation,
            Err(gap) => {
                self.exceptions.push((file.to_owned(), Status::NotChecked(gap.clone())));
                return self.stopped.push((file.to_owned(), gap));
            }
        };
        self.report.add(file, &compilation);
        self.stood_in_for.extend(compilation.stood_in_for.clone());
        if let Some(doubt) = doubt.filter(|_| compilation.has_errors()) {
            self.exceptions.push((file.to_owned(), Status::NotChecked(doubt)));
        } else if compilation.is_cut_short {
            let reason = "the compiler stopped at an error in a file that includes it: fix that first";
            self.stopped.push((file.to_owned(), Gap::new(GapKind::Blocked, reason)));
            self.exceptions.push((file.to_owned(), Status::CheckedToFirstError));
        } else if self.report.requested.contains_key(file) {
            // For a caller whose deadline passes before the rest is done.
            self.record(file, Status::Checked(Severity::Hint));
        }
        if !compilation.is_cut_short {
            let root = self.job.files.root();
            self.read.extend(compilation.inputs.iter().filter(|input| input.starts_with(root)).cloned());
        }
    }

    /// Deals with those of the files that the build neither compiles nor includes.
    fn check_the_rest(&mut self, files: &[PathBuf]) -> Outcome<()> {
        let build = &self.checker.build;
        let is_cpp = self.check.files().iter().any(|file| is_cpp_file(file));
        let (mut alone, mut blocked) = (Vec::new(), Vec::new());
        for file in files.iter().filter(|file| !self.read.contains(file.as_path())) {
            let unit = (file.clone(), vec![build.guess(file, is_cpp)]);
            if self.report.has_errors(file) {
                self.exceptions.push((file.clone(), Status::CheckedToFirstError));
            } else if let Some(cause) = self.stopped_includer(file) {
                if cause.kind() == GapKind::Blocked {
                    blocked.push(unit);
                }
                self.exceptions.push((file.clone(), Status::NotChecked(cause)));
            } else if let Some(doubt) = build.doubt(file).filter(|_| !self.is_wanted(file)) {
                let omission = if is_header(file) { Omission::Stray } else { Omission::OtherBuild };
                self.exceptions.push((file.clone(), Status::LeftOut(omission, doubt)));
            } else {
                alone.push(unit);
            }
        }
        // Most headers compile on their own, and then an error in their includer need not leave them unchecked.
        self.checker.compile_all((self.job, self.check, self.paths), &blocked, |file, compiled| {
            if compiled.is_ok_and(|compilation| !compilation.has_errors()) {
                self.exceptions.retain(|(other, _)| other != file);
                self.read.insert(file.into());
            }
        })?;
        self.compile(&alone)
    }

    /// Whether a file outside the build is to be checked all the same.
    fn is_wanted(&self, file: &Path) -> bool {
        let is_edited = self.check.edits().files().iter().any(|edited| edited == file);
        self.check.is_named() || is_edited || !matches!(self.checker.build, Build::Listed(_))
    }

    /// Why a file that may include this one was not compiled to its end.
    fn stopped_includer(&self, file: &Path) -> Option<Gap> {
        if self.stopped.is_empty() {
            return None;
        }
        let mut includes = lock(&self.checker.includes);
        includes.learn(&self.stopped.iter().map(|(unit, _)| unit.clone()).collect::<Vec<_>>(), self.job.files);
        let reached = includes.includers([file].into_iter());
        let causes = self.stopped.iter().filter(|(unit, _)| reached.contains(file_name(unit)));
        causes.min_by_key(|(unit, _)| unit).map(|(_, cause)| cause.clone())
    }

    fn finish(self) {
        let is_requested = |file: &Path| self.report.requested.contains_key(file);
        let fragments =
            self.read.iter().map(|file| &**file).filter(|it| is_header(it) && !self.checker.spec.serves(it));
        let requested = self.read.iter().map(|file| &**file).filter(|file| is_requested(file));
        for file in requested.chain(fragments).chain(self.report.files_with_problems()) {
            self.record(file, Status::Checked(Severity::Hint));
        }
        for (file, status) in self.exceptions.iter().filter(|(file, _)| is_requested(file)) {
            self.record(file, status.clone());
        }
        for link in self.check.files().iter().filter(|file| !is_requested(file)) {
            if self.report.requested.get(&self.paths.real(link)).is_some_and(|shown| shown != link) {
                self.check.checked(link, Problems::default());
            }
        }
        for compiler in &self.stood_in_for {
            self.check.note(format!("{} cannot run here, so clangd checked in its place.", inline(compiler)));
        }
        if matches!(self.checker.build, Build::None) {
            self.check.note("There is no compile_commands.json or compile_flags.txt, so no flags were given.");
        }
    }

    fn record(&self, file: &Path, status: Status) {
        let shown = self.report.requested.get(file).copied().unwrap_or(file);
        let problems = Arc::new(self.report.problems(file));
        self.check.record(shown, FileReport { status, problems, encoding: Encoding::PROTOCOL });
    }
}
