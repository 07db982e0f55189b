//! Puts each of the compiler's findings in a file that the caller asked about.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::super::compile::{Compilation, Finding, Paths, Place};
use crate::api::{ServerSpec, Severity};
use crate::base::limits;
use crate::base::line_index::Utf16Position;
use crate::base::text::clip;
use crate::extension::Check;
use crate::lsp::proto::Span;
use crate::lsp::{Problem, Problems};
use crate::vfs::Snapshot;

pub(super) struct Report<'a> {
    files: &'a Snapshot,
    spec: &'a ServerSpec,
    /// The files that were asked about, by their real paths.
    pub(super) requested: HashMap<PathBuf, &'a Path>,
    /// A folder that is sure to be within the question. `None` if that is about one file.
    folder: Option<&'a Path>,
    problems: HashMap<PathBuf, Vec<Problem>>,
    /// Every file that includes a header tells of its problems again.
    seen: BTreeSet<(PathBuf, Span, String)>,
}

impl<'a> Report<'a> {
    pub(super) fn new(files: &'a Snapshot, spec: &'a ServerSpec, check: &Check<'a>, paths: &Paths) -> Report<'a> {
        let mut requested = HashMap::new();
        for file in check.files() {
            // A file that a link leads to has its problems shown once, under its own name.
            let is_link = files.info(file).is_none_or(|info| !info.is_file);
            let real = if is_link { paths.real(file) } else { file.clone() };
            if !is_link || !requested.contains_key(&real) {
                requested.insert(real, file.as_path());
            }
        }
        let holds_all = |folder: &&Path| check.files().iter().all(|file| file.starts_with(folder));
        let first = check.files().first().filter(|_| !check.is_named());
        let folder = first.and_then(|file| file.ancestors().skip(1).find(holds_all));
        Report { files, spec, requested, folder, problems: HashMap::new(), seen: BTreeSet::new() }
    }

    /// `unit` is the file that was compiled.
    pub(super) fn add(&mut self, unit: &Path, compilation: &Compilation) {
        let start = Utf16Position::new(0, 0);
        let top = Place { path: unit.to_owned(), span: Span { start, end: start } };
        for finding in &compilation.findings {
            let (place, message) = if self.can_show(&finding.place.path) {
                (&finding.place, self.own_message(finding))
            } else {
                // An error elsewhere still fails this file. It is shown at the nearest line that led to it.
                let mut causes = finding.uses.iter().chain(&finding.includers).chain([&top]);
                match causes.find(|cause| self.requested.contains_key(&cause.path)) {
                    Some(cause) if finding.severity == Severity::Error => (cause, self.moved_message(finding)),
                    _ => continue,
                }
            };
            if self.seen.insert((place.path.clone(), place.span, message.clone())) {
                self.problems.entry(place.path.clone()).or_default().push(Problem {
                    span: place.span,
                    severity: finding.severity,
                    message: clip(&message, limits::MESSAGE_CHARS),
                    source: Some(clip(&finding.source, limits::LINE_CHARS)),
                    code: finding.code.as_ref().map(|code| clip(code, limits::LINE_CHARS)).into(),
                    data: None,
                });
            }
        }
    }

    pub(super) fn problems(&self, file: &Path) -> Problems {
        self.problems.get(file).into_iter().flatten().cloned().collect()
    }

    pub(super) fn has_errors(&self, file: &Path) -> bool {
        self.problems.get(file).is_some_and(|problems| problems.iter().any(Problem::is_error))
    }

    pub(super) fn files_with_problems(&self) -> impl Iterator<Item = &Path> {
        self.problems.keys().map(PathBuf::as_path)
    }

    /// Nobody asks about a generated header or a table of data, yet its problems belong in a folder's answer.
    fn can_show(&self, file: &Path) -> bool {
        let is_never_asked_about = || self.files.info(file).is_some_and(|it| it.is_ignored || !self.spec.serves(file));
        self.requested.contains_key(file)
            || (self.folder.is_some_and(|it| file.starts_with(it)) && is_never_asked_about())
    }

    fn own_message(&self, finding: &Finding) -> String {
        match finding.uses.last().filter(|place| place.path.starts_with(self.files.root())) {
            Some(place) => format!("{}\nrequired from {}", finding.message, self.name(place)),
            None => finding.message.clone(),
        }
    }

    /// A message quotes the code that it is about, and a project may include any file. So one about a file outside
    /// the workspace is given only if that is a template or a macro that the project uses.
    fn moved_message(&self, finding: &Finding) -> String {
        let is_inside = |place: &Place| place.path.starts_with(self.files.root());
        if is_inside(&finding.place) || finding.uses.iter().any(is_inside) {
            format!("{}\nin {}", finding.message, self.name(&finding.place))
        } else {
            format!("{} has an error, and lies outside the workspace root", self.files.name(&finding.place.path))
        }
    }

    fn name(&self, place: &Place) -> String {
        format!("{}:{}", self.files.name(&place.path), place.span.start.line().saturating_add(1))
    }
}
