//! Decides which tools check which files of a scope, and accounts for the files that no tool will see.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Context, changes};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::gap::{Gap, GapKind};
use crate::base::path::extension;
use crate::base::text::inline;
use crate::extension::{CheckRequest, Language, Ledger, Omission, Status};
use crate::languages::LANGUAGES;
use crate::pool::{Membership, Project, Route, Survey, Tools};

pub(crate) struct Plan {
    /// The most recently changed first.
    pub(crate) checks: Vec<PlannedCheck>,
    /// The files in scope that no check has.
    pub(crate) rest: Ledger,
}

pub(crate) struct PlannedCheck {
    pub(crate) project: Project,
    pub(crate) request: CheckRequest,
    /// Whether missing tools or dependencies leave its files out, where they would otherwise be a gap.
    pub(crate) is_side_project: bool,
}

pub(crate) fn for_file(cx: &Context<'_>, file: &Path) -> Result<Plan> {
    let files = vec![file.to_owned()];
    let request = CheckRequest { edits: changes::edits(cx, &files), files, is_named: true };
    let check =
        |project: &Project| PlannedCheck { project: project.clone(), request: request.clone(), is_side_project: false };
    Ok(Plan { checks: tools_of(cx, file)?.checkers.iter().map(check).collect(), rest: Ledger::default() })
}

pub(crate) fn for_folder(cx: &Context<'_>, folder: &Path) -> Plan {
    let survey = match &cx.options.chosen {
        Some(chosen) => cx.host.router.survey_of(cx.files, chosen),
        None => cx.host.router.survey(cx.files, folder),
    };
    let mut rest = Ledger::default();
    let first = first_membership(cx, &survey);

    let mut planned: BTreeMap<&Project, (Vec<PathBuf>, Membership)> = BTreeMap::new();
    for (tools, files) in &survey.with_tools {
        let membership = tools.membership;
        for file in files {
            if cx.excludes(file) {
                rest.leave_out(file, Omission::Excluded);
            } else if membership == Membership::Stray && first < Membership::Stray && !changes::is_changed(cx, file) {
                rest.leave_out(file, Omission::Stray);
            } else {
                for project in &tools.checkers {
                    let (files, best) = planned.entry(project).or_insert((Vec::new(), membership));
                    files.push(file.clone());
                    *best = membership.min(*best);
                }
            }
        }
    }
    for (file, language, membership) in &survey.without_tool {
        let cause = no_tool(cx, *language, file).or_exclude();
        match membership {
            _ if cx.excludes(file) => rest.leave_out(file, Omission::Excluded),
            Membership::Stray => rest.set(file, Status::LeftOut(Omission::Stray, cause)),
            Membership::Side if first == Membership::Main => {
                rest.set(file, Status::LeftOut(Omission::SideProject, cause))
            }
            Membership::Side | Membership::Main => rest.set(file, Status::NotChecked(cause)),
        }
    }
    for file in &survey.unknown {
        rest.leave_out(file, if cx.excludes(file) { Omission::Excluded } else { Omission::UnknownKind });
    }
    report_unreadable_folders(cx, folder);

    let mut checks = Vec::new();
    for (project, (mut files, membership)) in planned {
        files.sort_by_cached_key(|file| Reverse(cx.files.info(file).map(|info| (info.changed, info.mtime))));
        let request = CheckRequest { edits: changes::edits(cx, &files), files, is_named: false };
        checks.push(PlannedCheck { project: project.clone(), request, is_side_project: membership > first });
    }
    checks.sort_by_key(|check| Reverse(cx.files.info(&check.request.files[0]).map(|info| info.changed)));
    Plan { checks, rest }
}

/// Whatever stands first in the scope is what the caller is asking about: an example, or a folder of scripts.
fn first_membership(cx: &Context<'_>, survey: &Survey) -> Membership {
    let with_tool = survey.with_tools.iter().filter(|(_, files)| !files.iter().all(|file| cx.excludes(file)));
    let without_tool = survey.without_tool.iter().filter(|(file, ..)| !cx.excludes(file));
    let memberships = with_tool.map(|(tools, _)| tools.membership).chain(without_tool.map(|(.., it)| *it));
    memberships.min().unwrap_or(Membership::Main)
}

/// A folder that cannot be listed may hold anything.
pub(crate) fn report_unreadable_folders(cx: &Context<'_>, scope: &Path) {
    for folder in cx.files.unreadable_folders().iter().filter(|folder| folder.starts_with(scope)) {
        if !cx.excludes(&folder.join("_")) && cx.files.info(folder).is_some_and(|info| !info.is_ignored) {
            let reason = format!("the folder {} cannot be listed: allow that, or exclude it", cx.files.name(folder));
            cx.gap(Gap::new(GapKind::File, reason).with_files(vec![cx.files.relative(folder).to_owned()]));
        }
    }
}

/// The tools of a file that the caller named. It is an error if there is none.
pub(crate) fn tools_of(cx: &Context<'_>, file: &Path) -> Result<Arc<Tools>> {
    let why = match cx.host.router.route(cx.files, file) {
        Route::Tools(tools) => return Ok(tools),
        Route::NoTool(language, _) => no_tool(cx, language, file).message().to_owned(),
        Route::NotSource if LANGUAGES.find(file).is_some() => {
            format!("{} is not source code, so there is no language server for it", cx.files.name(file))
        }
        Route::NotSource | Route::UnknownKind => {
            format!("no language server for {}: configure one", kind_by_extension(file))
        }
    };
    let served: Vec<String> =
        cx.host.router.specs().flat_map(|spec| &spec.extensions).map(|it| format!(".{it}")).collect();
    Err(Error::new(ErrorKind::NoServer, format!("{why}. Ask about one of these: {}", served.join(" "))))
}

/// Why no tool takes a source file.
pub(crate) fn no_tool(cx: &Context<'_>, language: &dyn Language, file: &Path) -> Gap {
    let name = language.name();
    if extension(file).is_empty() {
        Gap::new(GapKind::Unsupported, format!("no language server takes a {name} script with no extension"))
    } else if cx.host.router.specs().any(|spec| spec.language() == name) {
        let reason =
            format!("the server for {name} is not set up for {}: add them to its `files`", kind_by_extension(file));
        Gap::new(GapKind::Configuration, reason)
    } else {
        Gap::new(GapKind::Configuration, format!("no language server for {name}: configure one"))
    }
}

fn kind_by_extension(file: &Path) -> String {
    match extension(file) {
        "" => "files with no extension".to_owned(),
        extension => format!(".{} files", inline(extension)),
    }
}
