//! Runs a plan's checks side by side, and gives each tool's ledger.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use super::plan::PlannedCheck;
use super::{AnalysisHost, Context};
use crate::base::deadline::Deadline;
use crate::base::limits;
use crate::base::sync::lock;
use crate::pool::CheckResult;

/// In the order of the projects. Each tool has threads of its own, so that a slow one never holds up another.
pub(crate) fn run_all(cx: &Context<'_>, mut checks: Vec<PlannedCheck>) -> Vec<(PlannedCheck, CheckResult)> {
    let (host, deadline) = (cx.host, cx.deadline);
    if checks.len() == 1 {
        return checks.into_iter().map(|check| run(host, deadline, check)).collect();
    }
    // Running tools go first. Otherwise, with more projects than places, each would be evicted just before its turn.
    checks.sort_by_cached_key(|check| !host.pool.is_running(&host.vfs, &check.project));
    let mut queues = BTreeMap::<String, Mutex<VecDeque<PlannedCheck>>>::new();
    for check in checks {
        lock(queues.entry(check.project.tool.id().to_owned()).or_default()).push_back(check);
    }
    let threads_per_tool = (limits::SERVERS_PER_CALL.min(host.pool.capacity()) / queues.len().max(1)).max(1);
    let results = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for queue in queues.values() {
            let threads = threads_per_tool.min(lock(queue).len());
            for _ in 0..threads {
                scope.spawn(|| {
                    while let Some(check) = { lock(queue).pop_front() } {
                        let result = run(host, deadline, check);
                        lock(&results).push(result);
                    }
                });
            }
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by(|(a, _), (b, _)| a.project.cmp(&b.project));
    results
}

fn run(host: &AnalysisHost, deadline: &Deadline, check: PlannedCheck) -> (PlannedCheck, CheckResult) {
    let in_time = deadline.check("other projects were being checked");
    let result = match in_time.and_then(|()| host.pool.lease(&host.vfs, &check.project, deadline)) {
        Ok(lease) => lease.check(check.request.clone(), deadline),
        Err(interrupt) => CheckResult::not_run(interrupt),
    };
    (check, result)
}
