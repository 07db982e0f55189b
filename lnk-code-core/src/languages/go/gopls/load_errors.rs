//! Whether the project has loaded. gopls checks what it can, and mentions the rest in passing.

use std::path::Path;

use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::lsp::Connection;
use crate::vfs::Snapshot;

/// When `go list` fails, gopls keeps a piece of "work" running that says why, marks the imports, or only logs it.
pub(super) fn load_error(server: Connection<'_>) -> Outcome<Option<Gap>> {
    let (failure, errors) = server.read_state(|state| {
        let work =
            state.progress.values().find(|work| !work.has_ended && work.title.contains("Error loading workspace"));
        let said = |is_shown: bool, words: &str| {
            let mut errors = state.notices.iter().filter(|notice| notice.is_error && notice.is_shown == is_shown);
            errors.rfind(|notice| notice.text.contains(words))
        };
        let notice = said(true, "Error loading workspace").or_else(|| said(false, "go/packages.Load #"));
        let broken = state.published.iter().filter(|(_, published)| published.problems.has_errors());
        let errors: Vec<_> = broken.map(|(file, published)| (file.clone(), published.problems.clone())).collect();
        (work.map(|work| work.message.clone()).or(notice.map(|notice| notice.text.clone())), errors)
    })?;
    let lacks_module = errors
        .iter()
        .any(|(file, problems)| problems.errors().any(|error| is_unfetched(server.files, file, &error.message)));
    if failure.is_some() || lacks_module {
        server.client.state().note_load_failure();
    }
    let root = server.files.name(&server.client.root);
    // Modules that were never fetched also make the load fail, and then they are the cause.
    if lacks_module || failure.as_ref().is_some_and(|cause| cause.contains("GOPROXY=off")) {
        let gap = Gap::new(GapKind::Install, format!("a module that the Go project in {root} needs is missing"));
        return Ok(Some(
            gap.quoting(failure.unwrap_or_default())
                .run(server.files.command_in(&server.client.root, "go mod download")),
        ));
    }
    let reason = format!("the Go project in {root} did not load: fix what go says, and ask again");
    Ok(failure.map(|cause| Gap::new(GapKind::Configuration, reason).quoting(cause)))
}

/// gopls may say that no module provides a package when go.mod requires one that does, but it was never downloaded.
fn is_unfetched(files: &Snapshot, file: &Path, message: &str) -> bool {
    let is_required = |package: &str| {
        let manifest = file.ancestors().find_map(|folder| files.read_text(&folder.join("go.mod")).ok());
        let is_requirement = |words: &[&str]| Path::new(package).starts_with(words[0]) && words[1].starts_with('v');
        manifest
            .unwrap_or_default()
            .lines()
            .any(|line| Vec::from_iter(line.split_whitespace()).windows(2).any(is_requirement))
    };
    let unprovided =
        message.split_once("no required module provides package \"").and_then(|(_, rest)| rest.split('"').next());
    message.contains("GOPROXY=off") || message.contains("go.sum entry") || unprovided.is_some_and(is_required)
}
