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
    let Round { project, report, session, outcome, .. } = round;
    let failure = outcome.err().map(crate::call::Stop::into_partial_gap).transpose()?;
    let session = session.filter(|session| session.server.identity().is_some());
    let version = session.as_ref().and_then(|session| session.server.version());
    Ok(ServerStatus {
        language: workspace.pool.specs()[project.language].language.clone(),
        root: workspace.folder.relative(&project.root).to_owned(),
        command: session.as_ref().map(|session| session.server.spec.command.clone()).unwrap_or_default(),
        version: version.map(|version| clip(&version, limits::LINE_CHARS)),
        proved: session.is_some_and(|session| !session.known.is_quiet_rule()),
        problems: failure.into_iter().chain(report.gaps).collect(),
    })
}
