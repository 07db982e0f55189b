//! Which tools a workspace needs, why, and whether they work. It runs the checks that `diagnostics` would.

use std::collections::BTreeSet;

use crate::analysis::plan::{self, Plan, PlannedCheck};
use crate::analysis::{Context, check, completeness};
use crate::api::ServerStatus;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::gap::Gap;
use crate::base::limits;
use crate::base::text::clip;
use crate::extension::CheckRequest;
use crate::pool::{CheckResult, Membership};

pub(crate) fn servers(cx: &Context<'_>) -> Outcome<Vec<ServerStatus>> {
    let Plan { checks, rest } = plan::for_folder(cx, cx.files.root());
    let navigators = other_navigators(cx, &checks);
    let results = check::run_all(cx, checks);
    let mut servers = results.iter().map(|(check, result)| status(cx, check, result)).collect::<Outcome<Vec<_>>>()?;
    completeness::account_for(cx, cx.files.root(), results, rest)?;

    // What `diagnostics` would not count against a tool, as in a side project, is no problem here either.
    let withdrawn = cx.withdraw_gaps(|gap| servers.iter().any(|server| server.problems.contains(gap)));
    for server in &mut servers {
        server.problems.retain(|problem| withdrawn.contains(problem));
    }
    for (check, result) in check::run_all(cx, navigators) {
        servers.push(status(cx, &check, &result)?);
    }
    Ok(servers)
}

/// The servers that give no diagnostics. They are only started.
fn other_navigators(cx: &Context<'_>, checks: &[PlannedCheck]) -> Vec<PlannedCheck> {
    let mut projects = BTreeSet::new();
    for (tools, files) in &cx.host.router.survey(cx.files, cx.files.root()).with_tools {
        if tools.membership == Membership::Main && !files.iter().all(|file| cx.excludes(file)) {
            projects.extend(tools.navigator.clone());
        }
    }
    projects.retain(|project| checks.iter().all(|check| check.project != *project));
    let start = |project| PlannedCheck { project, request: CheckRequest::default(), is_side_project: false };
    projects.into_iter().map(start).collect()
}

fn status(cx: &Context<'_>, check: &PlannedCheck, result: &CheckResult) -> Outcome<ServerStatus> {
    let CheckResult { ledger, tool, outcome } = result;
    let (project, files) = (&check.project, &check.request.files);
    let interruption = outcome.clone().err().map(Interrupt::into_partial_gap).transpose()?;
    let failure: Option<Gap> = ledger.failures().first().filter(|_| !files.is_empty()).cloned();
    let reason = match files.first() {
        Some(file) => cx.host.router.reason_for(cx.files, project, file),
        None => "navigation needs it, while other tools give the diagnostics".to_owned(),
    };
    Ok(ServerStatus {
        language: project.tool.language().to_owned(),
        name: project.tool.id().to_owned(),
        root: cx.files.relative(&project.root).to_owned(),
        reason,
        command: tool.command.clone(),
        version: tool.version.as_ref().map(|version| clip(version, limits::LINE_CHARS)),
        proved: tool.has_completion_signal,
        problems: interruption.into_iter().chain(failure).collect(),
    })
}
