//! Which servers does this folder need, and do they work?

use super::inquiry::run;
use super::survey::{Round, check_projects};
use crate::answer::Answer;
use crate::error::Result;
use crate::findings::ServerStatus;
use crate::limits;
use crate::question::Options;
use crate::text::clip;
use crate::workspace::Workspace;

pub(crate) fn answer(workspace: &Workspace, options: &Options) -> Result<Answer<Vec<ServerStatus>>> {
    run(workspace, options, "servers", |inquiry| {
        let mut requests = inquiry.requests(inquiry.folder.root());
        for (_, request) in &mut requests {
            request.files.truncate(1);
            request.is_one_file = true;
        }
        Ok(check_projects(workspace, inquiry.call, requests)
            .into_iter()
            .map(|round| status(workspace, round))
            .collect::<Result<_>>()?)
    })
}

fn status(workspace: &Workspace, round: Round) -> Result<ServerStatus> {
    let Round { project, report, server, outcome, .. } = round;
    let failure = outcome.err().map(crate::call::Stop::into_partial_gap).transpose()?;
    let server = server.filter(|server| server.has_started);
    let version = server.as_ref().and_then(|server| server.version.as_ref());
    Ok(ServerStatus {
        language: workspace.pool.specs()[project.language].language.clone(),
        root: workspace.folder.relative(&project.root).to_owned(),
        command: server.as_ref().map(|server| server.command.clone()).unwrap_or_default(),
        version: version.map(|version| clip(version, limits::LINE_CHARS)),
        proved: server.is_some_and(|server| !server.known.is_quiet_rule()),
        problems: failure.into_iter().chain(report.gaps).collect(),
    })
}
