//! Whether the project has loaded. gopls checks what it can, and mentions the rest in passing.

use std::path::Path;

use crate::answer::Gap;
use crate::call::Outcome;
use crate::server::{Link, Server};

/// When `go list` fails, gopls keeps a piece of "work" running that says why, marks the imports, or only logs it.
pub(super) fn trouble(link: Link<'_>) -> Outcome<Vec<Gap>> {
    let (failure, errors) = link.look(|state| {
        let work = state.works.values().find(|work| !work.has_ended && work.title.contains("Error loading workspace"));
        let said = |is_shown: bool, words: &str| {
            let mut errors = state.notices.iter().filter(|notice| notice.is_error && notice.is_shown == is_shown);
            errors.rfind(|notice| notice.text.contains(words))
        };
        let notice = said(true, "Error loading workspace").or_else(|| said(false, "go/packages.Load #"));
        let broken = state.published.iter().filter(|(_, published)| published.problems.errors().next().is_some());
        let errors: Vec<_> = broken.map(|(file, published)| (file.clone(), published.problems.clone())).collect();
        (work.map(|work| work.message.clone()).or(notice.map(|notice| notice.text.clone())), errors)
    })?;
    let lacks_module = errors
        .iter()
        .any(|(file, problems)| problems.errors().any(|error| is_unfetched(link.server, file, &error.message)));
    if failure.is_some() || lacks_module {
        link.server.state().note_load_failure();
    }
    let root = link.server.folder.name(&link.server.root);
    let gap = match failure {
        Some(cause) => Some(
            Gap::new(format!("the Go project in {root} did not load: mend what go says, and ask again")).quoting(cause),
        ),
        None => lacks_module.then(|| {
            Gap::new(format!(
                "a module that {root} needs is missing, so its uses were not checked: run `go mod download`"
            ))
        }),
    };
    Ok(gap.into_iter().collect())
}

/// gopls may say that no module provides a package when go.mod requires one that does, but it was never downloaded.
fn is_unfetched(server: &Server, file: &Path, message: &str) -> bool {
    let is_required = |package: &str| {
        let manifest = file.ancestors().find_map(|folder| server.folder.read_text(&folder.join("go.mod")).ok());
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
