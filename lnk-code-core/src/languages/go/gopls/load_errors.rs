//! Whether the project has loaded. gopls checks what it can, and mentions the rest in passing.

use std::path::PathBuf;

use super::super::manifest::Modules;
use super::{analyzers, is_manifest};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::lsp::{Connection, Problems};

/// Words of the go command's, what is then missing, and the command that gets it.
const MISSING: &[(&str, &str, &str)] = &[
    ("requires go >= ", "the version of Go", "go mod download"),
    ("inconsistent vendoring", "a vendored module", "go mod vendor"),
    ("go.sum entry", "a checksum", "go mod tidy"),
    ("GOPROXY=off", "a module", "go mod download"),
];

/// When `go list` fails, gopls keeps a piece of "work" running that says why, marks the imports, or only logs it.
pub(super) fn load_error(server: Connection<'_>, modules: &Modules) -> Outcome<Option<Gap>> {
    let (failure, published) = server.read_state(|state| {
        let work =
            state.progress.values().find(|work| !work.has_ended && work.title.contains("Error loading workspace"));
        let said = |is_shown: bool, words: &str| {
            let mut errors = state.notices.iter().filter(|notice| notice.is_error && notice.is_shown == is_shown);
            errors.rfind(|notice| notice.text.contains(words))
        };
        let notice = said(true, "Error loading workspace").or_else(|| said(false, "go/packages.Load #"));
        let published: Vec<_> = state.published.values().map(|it| it.problems.clone()).collect();
        (work.map(|work| work.message.clone()).or(notice.map(|notice| notice.text.clone())), published)
    })?;
    let errors = published.iter().flat_map(|problems| problems.errors());
    let errors = errors.filter(|error| error.source.as_deref() != Some("go mod tidy")).map(|error| &error.message);
    let said: Vec<&String> = failure.iter().chain(errors).collect();
    let mut missing = MISSING.iter().find(|(words, ..)| said.iter().any(|message| message.contains(words)));
    if missing.is_none() && said.iter().any(|message| is_unfetched(modules, message)) {
        missing = MISSING.last();
    }
    if failure.is_some() || missing.is_some() {
        server.client.state().note_load_failure();
    }
    let root = server.files.name(&server.client.root);
    // What is missing also makes the load fail, and then it is the cause.
    if let Some((_, what, command)) = missing {
        let gap = Gap::new(GapKind::Install, format!("{what} that the Go project in {root} needs is missing"));
        return Ok(Some(
            gap.quoting(failure.unwrap_or_default()).run(server.files.command_in(&server.client.root, command)),
        ));
    }
    let reason = format!("the Go project in {root} did not load: fix what go says, and ask again");
    Ok(failure.map(|cause| Gap::new(GapKind::Configuration, reason).quoting(cause)))
}

/// gopls may say that no module provides a package when go.mod requires one that does, but it was never downloaded.
fn is_unfetched(modules: &Modules, message: &str) -> bool {
    let unprovided = message.split_once("no required module provides package \"").and_then(|it| it.1.split('"').next());
    unprovided.is_some_and(|package| modules.requires(package) && modules.folder_of(package).is_none())
}

/// The problems of the project's `go.mod` and the like.
pub(super) fn manifests(server: Connection<'_>) -> Outcome<Vec<(PathBuf, Problems)>> {
    let mut manifests: Vec<(PathBuf, Problems)> = server.read_state(|state| {
        let own = state.published.iter().filter(|(path, _)| is_manifest(path) && path.starts_with(&server.client.root));
        own.map(|(path, published)| (path.clone(), Problems::clone(&published.problems))).collect()
    })?;
    for problem in manifests.iter_mut().flat_map(|(_, problems)| &mut problems.items) {
        analyzers::set_severity(problem, false);
    }
    Ok(manifests)
}

pub(super) fn has_loaded(server: Connection<'_>, modules: &Modules) -> Outcome<bool> {
    Ok(load_error(server, modules)?.is_none() && !manifests(server)?.iter().any(|(_, problems)| problems.has_errors()))
}
