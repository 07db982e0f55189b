//! Which files contain a name, and whose they are. A server must have searched each before its answer is whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use crate::base::deadline::Outcome;
use crate::languages::LANGUAGES;
use crate::pool::{Project, Route};
use crate::vfs::Pattern;

/// Every text file that may use a symbol of this name.
pub(crate) fn all(cx: &Context<'_>, name: &str) -> Outcome<Arc<[PathBuf]>> {
    if name.is_empty() || LANGUAGES.all().any(|language| language.is_used_implicitly(name)) {
        let survey = cx.host.router.survey(cx.files, cx.files.root());
        return Ok(survey.with_tools.values().flatten().cloned().collect());
    }
    cx.files.grep(&Pattern::Word(name.to_owned()), cx.deadline)
}

pub(crate) fn in_project(cx: &Context<'_>, project: &Project, name: &str) -> Outcome<Vec<PathBuf>> {
    let is_own = |file: &&PathBuf| navigating_project(cx, file).is_some_and(|its| its == *project);
    Ok(all(cx, name)?.iter().filter(is_own).cloned().collect())
}

/// Groups files by the project that navigates in them, less what the caller excludes.
pub(crate) fn by_project(cx: &Context<'_>, files: &[PathBuf]) -> Vec<(Project, Vec<PathBuf>)> {
    let mut projects = BTreeMap::<Project, Vec<PathBuf>>::new();
    for file in files.iter().filter(|file| !cx.excludes(file)) {
        if let Some(project) = navigating_project(cx, file) {
            projects.entry(project).or_default().push(file.clone());
        }
    }
    projects.into_iter().collect()
}

pub(crate) fn navigating_project(cx: &Context<'_>, file: &Path) -> Option<Project> {
    match cx.host.router.route(cx.files, file) {
        Route::Tools(tools) => tools.navigator.clone(),
        _ => None,
    }
}
