//! Checks files in the server, one project at a time.

use std::path::{Path, PathBuf};

use super::check::{Groups, Run};
use crate::base::deadline::{Interrupt, Outcome, unless_refused};
use crate::base::path::extension;
use crate::extension::WINDOW;
use crate::lsp::{Connection, OpenDocument, Pending, Problem, Problems};

/// tsserver takes a larger JavaScript file for empty, unless it is open.
const LARGEST_CLOSED_FILE: u64 = 4 << 20;

/// Checks each file under the configuration that the server finds for it, and gives those for which it finds none.
pub(super) fn check(run: &mut Run<'_>, mut files: Vec<PathBuf>) -> Outcome<Vec<PathBuf>> {
    let mut without_config = Vec::new();
    for is_first_pass in [true, false] {
        let mut groups = Groups::default();
        for file in std::mem::take(&mut files) {
            run.check.yield_if_superseded()?;
            match run.check.or_not_checked(&file, run.tool.config_of(run.server, &file))? {
                Some(Some(config)) if run.projects.chosen.is_empty() || run.projects.chosen.contains(&config) => {
                    groups.add(&config, &file);
                }
                Some(_) => without_config.push(file),
                None => {}
            }
        }
        for (config, members) in groups.0 {
            files.extend(check_project(run, &config, members, is_first_pass)?);
        }
    }
    Ok(without_config)
}

/// Gives the files that turn out to have left the project, if `may_have_left`.
fn check_project(
    run: &mut Run<'_>,
    config: &Path,
    mut members: Vec<PathBuf>,
    may_have_left: bool,
) -> Outcome<Vec<PathBuf>> {
    let (tool, server) = (run.tool, run.server);
    run.projects.inputs.add_configuration(server.files, config);
    let mut anchors = members.iter().map(|file| server.open(&run.projects.anchor(config, file)));
    let anchor = anchors.find_map(Result::ok);
    let anchor = anchor.as_ref().map_or(&members[0], |open| &open.path);
    let (inspection, left) = std::thread::scope(|scope| {
        let inspection = scope.spawn(|| unless_refused(tool.inspect(server, config, anchor)));
        let left = check_files(run, config, &members, may_have_left);
        (inspection.join().unwrap_or(Err(Interrupt::Stale)), left)
    });
    let left = left?;
    let Some(inspection) = inspection? else {
        run.projects.forget(anchor, Some(config));
        return if may_have_left { Ok(members) } else { Err(server.kill("lost a project that it had loaded")) };
    };
    run.projects.inputs.add_sources(server.files, &inspection.files);
    members.retain(|file| !left.contains(file));
    if !run.check.is_named() {
        let unlisted = inspection.files.iter().filter(|file| is_unlisted(server, file) && file.is_file());
        let unlisted: Vec<PathBuf> = unlisted.filter(|file| !members.contains(file)).cloned().collect();
        for file in unlisted {
            let replies = tool.ask_problems(server, &file, Some(config));
            if let Some(problems) = unless_refused(tool.read_problems(server, replies))?.filter(|it| !it.is_empty()) {
                run.findings.add(&file, problems);
                members.push(file);
            }
        }
    }
    run.findings.settle(config, &members, &inspection.problems);
    if let Some(note) = inspection.note {
        run.check.note(note);
    }
    Ok(left)
}

fn check_files(run: &mut Run<'_>, config: &Path, files: &[PathBuf], may_have_left: bool) -> Outcome<Vec<PathBuf>> {
    let (tool, server, check) = (run.tool, run.server, run.check);
    let mut left = Vec::new();
    let start = |file: &Path| {
        let is_large = extension(file).contains("js") && file.metadata().is_ok_and(|it| it.len() > LARGEST_CLOSED_FILE);
        let open = (check.is_named() || is_large).then(|| server.open(file)).transpose()?;
        Ok((tool.ask_problems(server, file, Some(config)), open))
    };
    check.pipeline(files, WINDOW, start, |file, (replies, _open)| {
        let outcome = tool.read_problems(server, replies);
        let is_refused = matches!(outcome, Err(Interrupt::Refused(_)));
        let has_problems = outcome.as_ref().is_ok_and(|problems| !problems.is_empty());
        if may_have_left && (is_refused || (has_problems && tool.find_config(server, file)?.as_deref() != Some(config)))
        {
            run.projects.forget(file, Some(config));
            left.push(file.to_owned());
        } else {
            run.findings.add(file, outcome?);
        }
        Ok(())
    })?;
    Ok(left)
}

/// The problems of files that are in no project, by the server's default options.
pub(super) fn check_with_defaults(run: &Run<'_>, files: &[PathBuf]) -> Outcome<Vec<(PathBuf, Vec<Problem>)>> {
    let (tool, server) = (run.tool, run.server);
    let mut all = Vec::new();
    let start = |file: &Path| {
        let open = server.open(file)?;
        Ok((tool.ask_problems(server, file, None), open))
    };
    run.check.pipeline(files, WINDOW, start, |file, (replies, _open): (Vec<Pending<'_>>, OpenDocument<'_>)| {
        let problems = tool.read_problems(server, replies)?;
        if problems.is_empty() {
            // At once, so that it counts if the deadline passes.
            run.check.checked(file, Problems::default());
        }
        all.push((file.to_owned(), problems));
        Ok(())
    })?;
    Ok(all)
}

/// Whether this file of a program is one that no answer about a folder would ask for: generated, linked, or JSON.
pub(super) fn is_unlisted(server: Connection<'_>, file: &Path) -> bool {
    let Ok(relative) = file.strip_prefix(server.files.root()) else { return false };
    !relative.iter().any(|name| name == "node_modules")
        && (extension(file) == "json" || server.files.info(file).is_none_or(|info| info.is_ignored))
}
