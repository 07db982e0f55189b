//! Which servers a workspace needs, and whether they work.

use crate::analysis::plan::{self, Plan};
use crate::analysis::{Context, check, completeness};
use crate::api::ServerStatus;
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::limits;
use crate::base::text::clip;
use crate::pool::CheckResult;

pub(crate) fn servers(cx: &Context<'_>) -> Outcome<Vec<ServerStatus>> {
    let Plan { mut checks, rest } = plan::for_folder(cx, cx.files.root());
    completeness::report_unplanned(cx, rest, checks.is_empty());
    for check in &mut checks {
        check.request.files.truncate(1);
        check.request.is_named = true;
    }
    let mut servers = Vec::new();
    for (check, CheckResult { ledger, tool, outcome }) in check::run_all(cx, checks) {
        let interruption = outcome.err().map(Interrupt::into_partial_gap).transpose()?;
        servers.push(ServerStatus {
            language: check.project.tool.language().to_owned(),
            root: cx.files.relative(&check.project.root).to_owned(),
            command: tool.command,
            version: tool.version.map(|version| clip(&version, limits::LINE_CHARS)),
            proved: tool.has_completion_signal,
            problems: interruption.into_iter().chain(ledger.failures().first().cloned()).collect(),
        });
    }
    Ok(servers)
}
