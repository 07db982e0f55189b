//! Which files a run of `cargo check` really reached. Cargo says nothing of what it skipped.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::cargo_run::CargoExit;
use super::conditional::is_conditional;
use super::crates::{Crate, dependents, read_crates};
use super::{KIND, in_no_crate};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::text::inline;
use crate::extension::{Check, FileReport, Omission, Status, WINDOW};
use crate::lsp::json::string;
use crate::lsp::proto::document;
use crate::lsp::{Connection, Encoding, Problem};
use crate::vfs::Snapshot;

const STOPPED_EARLY: &str =
    "rustc may have stopped at an error of syntax or names elsewhere in the crate: fix that first";
const SWITCHED_OFF: &str = "a `cfg` leaves it out of this build: set its features in the settings, or exclude it";
const LINTS_WAIT: &str = "Other files of this crate have errors, and rustc runs most lints only once they are fixed.";

/// Errors of names, types and borrows, after which rustc still checks the crate's other items. After a syntax error or
/// an unknown trait it does not, and any code that is not listed here is taken for one of those.
#[rustfmt::skip]
const LATE_ERRORS: &[u16] = &[
    4, 5, 23, 26, 27, 34, 38, 40, 45, 46, 49, 50, 53, 54, 57, 61, 62, 63, 67, 69, 70, 106, 107, 117, 119, 133, 164, 185,
    186, 195, 204, 268, 271, 276, 277, 282, 283, 284, 308, 309, 310, 317, 368, 369, 373, 381, 382, 384, 392, 407, 412,
    422, 423, 424, 425, 434, 435, 451, 499, 500, 501, 502, 503, 505, 506, 507, 508, 509, 515, 521, 527, 529, 531, 532, 533,
    559, 560, 574, 592, 594, 596, 597, 599, 600, 603, 604, 605, 606, 608, 609, 610, 614, 615, 616, 618, 620, 621, 624, 631,
    700, 713, 716, 728, 782, 790,
];

/// The crates of each file.
pub(super) struct Reach(HashMap<PathBuf, Vec<Crate>>);

impl Reach {
    pub(super) fn ask(server: Connection<'_>, files: &[PathBuf]) -> Outcome<Reach> {
        let mut reach = Reach(HashMap::new());
        reach.add(server, files)?;
        Ok(reach)
    }

    fn add(&mut self, server: Connection<'_>, files: &[PathBuf]) -> Outcome<()> {
        let ask = |file: &Path| server.send("rust-analyzer/analyzerStatus", json!({"textDocument": document(file)}));
        for batch in files.chunks(WINDOW) {
            for (file, pending) in batch.iter().map(|file| (file, ask(file))).collect::<Vec<_>>() {
                let mut status = pending.wait()?;
                // This one request says in its text that a change overtook it.
                while string(&status).contains("Analysis retrieval was cancelled") {
                    status = ask(file).wait()?;
                }
                self.0.insert(file.clone(), read_crates(string(&status)));
            }
        }
        Ok(())
    }

    /// Records each file. Returns whether cargo failed in a way that no published error accounts for.
    pub(super) fn record(mut self, server: Connection<'_>, check: &Check<'_>, exit: &CargoExit) -> Outcome<bool> {
        let (status, stderr) = match exit {
            CargoExit::Exited { status, stderr } => (Some(*status), stderr.as_str()),
            CargoExit::Unknown | CargoExit::NeverBegan => (None, ""),
        };
        // The files with errors, and whether one of them is early.
        let broken: HashMap<PathBuf, bool> = server.read_state(|state| {
            let with_errors = state.published.iter().filter(|(_, published)| published.problems.has_errors());
            with_errors.map(|(path, published)| (path.clone(), published.problems.errors().any(is_early))).collect()
        })?;
        self.add(server, &broken.keys().filter(|file| !self.0.contains_key(*file)).cloned().collect::<Vec<_>>())?;
        let failed: HashMap<u32, &Crate> =
            broken.keys().flat_map(|file| self.crates_of(file)).map(|c| (c.id, c)).collect();
        let early = broken.iter().filter(|(_, is_early)| **is_early);
        let stopped_early: HashSet<u32> = early.flat_map(|(file, _)| self.crates_of(file)).map(|c| c.id).collect();
        // An error in a library's tests holds nothing else up.
        let blocks_others = |c: &&Crate| status.is_none() || stderr.contains(&format!("compile `{}` (lib)", c.package));
        let blocked = dependents(server, failed.values().copied().filter(blocks_others))?;

        let mut unchecked = HashMap::new();
        for file in check.files() {
            let problems = server.read_state(|state| state.problems(file))?;
            if problems.items.is_empty() && self.leave_out(server.files, check, file, &mut unchecked) {
                continue;
            }
            let ids = || self.crates_of(file).iter().map(|c| &c.id);
            let (has_stopped, has_failed) =
                (ids().any(|id| stopped_early.contains(id)), ids().any(|id| failed.contains_key(id)));
            let status = match ids().find_map(|id| blocked.get(id)) {
                Some(cause) => {
                    let cause = inline(cause);
                    let reason =
                        format!("cargo stopped at the errors in `{cause}`, on which this depends: fix those first");
                    Status::NotChecked(Gap::new(GapKind::Blocked, reason))
                }
                None if has_stopped && broken.contains_key(file) => Status::CheckedToFirstError,
                None if has_stopped => Status::NotChecked(Gap::new(GapKind::Blocked, STOPPED_EARLY)),
                None => Status::Checked(if has_failed { Severity::Error } else { Severity::Hint }),
            };
            // rustc drops a byte order mark.
            check.record(
                file,
                FileReport { status, problems, encoding: Encoding { counts_bom: false, ..KIND.encoding } },
            );
            if has_failed && !has_stopped && check.is_named() && !broken.contains_key(file) {
                check.note(LINTS_WAIT);
            }
        }

        let mut not_compiled = stderr.split("could not compile `").skip(1).filter_map(|rest| rest.split('`').next());
        let is_accounted_for = status == Some(101)
            && stderr.contains("could not compile `")
            && not_compiled.all(|package| failed.values().any(|c| c.package == package))
            && !stderr.contains("process didn't exit successfully");
        if failed.values().any(|c| c.name.starts_with("build_script_")) && status.is_none() {
            check.fail(Gap::new(GapKind::Blocked, "a build script has errors: fix those first"));
        }
        Ok(status.is_some_and(|status| status != 0) && (!is_accounted_for || stderr.contains("(build script)")))
    }

    fn crates_of(&self, file: &Path) -> &[Crate] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    /// Records a file that is in no target that cargo checks. Returns whether this is one.
    fn leave_out(
        &self,
        files: &Snapshot,
        check: &Check<'_>,
        file: &Path,
        unchecked: &mut HashMap<u32, Option<String>>,
    ) -> bool {
        let why = |c: &Crate| unchecked.entry(c.id).or_insert_with(|| c.why_unchecked(files)).clone();
        let Some(reasons) = self.crates_of(file).iter().map(why).collect::<Option<Vec<_>>>() else { return false };
        let is_linked = |file: &Path| self.0.get(file).is_none_or(|crates| !crates.is_empty());
        let of_other_build =
            |why: &str| check.left_out(file, Omission::OtherBuild, Gap::new(GapKind::Configuration, why));
        match reasons.first() {
            Some(why) => of_other_build(why),
            None if is_conditional(files, file, &is_linked) => of_other_build(SWITCHED_OFF),
            None => check.not_checked(file, in_no_crate().or_exclude()),
        }
        true
    }
}

fn is_early(error: &Problem) -> bool {
    let code = error.code().unwrap_or_default();
    let is_lint = code.starts_with(|c: char| c.is_ascii_lowercase());
    !is_lint
        && !code
            .strip_prefix('E')
            .and_then(|number| number.parse().ok())
            .is_some_and(|number| LATE_ERRORS.contains(&number))
}
