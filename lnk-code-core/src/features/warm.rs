//! Starts the tools that the first question will most likely need.

use std::cmp::Reverse;

use crate::analysis::{Context, check, plan};
use crate::base::deadline::Outcome;
use crate::base::limits;
use crate::extension::CheckRequest;

pub(crate) fn warm(cx: &Context<'_>) -> Outcome<()> {
    let mut checks = plan::for_folder(cx, cx.files.root()).checks;
    // Nobody has asked yet, so a repository of a hundred projects must not start a hundred servers.
    checks.retain(|check| !check.is_side_project);
    checks.sort_by_key(|check| Reverse(check.request.files.len()));
    checks.truncate(limits::SERVERS_PER_CALL);
    for check in &mut checks {
        check.request = CheckRequest::default();
    }
    check::run_all(cx, checks);
    Ok(())
}
