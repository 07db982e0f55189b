//! Which files a run of `cargo check` really reached. Cargo says nothing of what it skipped.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::IN_NO_CRATE;
use super::cargo_run::Ending;
use super::conditional::is_conditional;
use super::crates::{Crate, dependents, read_crates};
use crate::answer::Gap;
use crate::call::Outcome;
use crate::dialect::check::{Check, Checked, WINDOW};
use crate::findings::Severity;
use crate::lsp::types::{Problem, document, string};
use crate::server::Link;
use crate::text::inline;

const STOPPED_EARLY: &str =
    "rustc may have stopped at an error of syntax or names elsewhere in the crate: mend that first";
const SWITCHED_OFF: &str = "a `cfg` leaves it out of this build: set its features in the settings, or exclude it";
const LINTS_WAIT: &str = "Other files of this crate have errors, and rustc runs most lints only once they are mended.";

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
    pub(super) fn ask(link: Link<'_>, files: &[PathBuf]) -> Outcome<Reach> {
        let mut reach = Reach(HashMap::new());
        reach.add(link, files)?;
        Ok(reach)
    }

    fn add(&mut self, link: Link<'_>, files: &[PathBuf]) -> Outcome<()> {
        let ask = |file: &Path| link.send("rust-analyzer/analyzerStatus", json!({"textDocument": document(file)}));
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
    pub(super) fn judge(mut self, link: Link<'_>, check: &Check<'_>, ending: &Ending) -> Outcome<bool> {
        let (status, stderr) = match ending {
            Ending::Exited { status, stderr } => (Some(*status), stderr.as_str()),
            Ending::Unknown | Ending::NeverBegan => (None, ""),
        };
        // The files with errors, and whether one of them is early.
        let broken: HashMap<PathBuf, bool> = link.look(|state| {
            let with_errors =
                state.published.iter().filter(|(_, published)| published.problems.errors().next().is_some());
            with_errors.map(|(path, published)| (path.clone(), published.problems.errors().any(is_early))).collect()
        })?;
        self.add(link, &broken.keys().filter(|file| !self.0.contains_key(*file)).cloned().collect::<Vec<_>>())?;
        let failed: HashMap<u32, &Crate> =
            broken.keys().flat_map(|file| self.crates_of(file)).map(|c| (c.id, c)).collect();
        let early = broken.iter().filter(|(_, is_early)| **is_early);
        let stopped_early: HashSet<u32> = early.flat_map(|(file, _)| self.crates_of(file)).map(|c| c.id).collect();
        // An error in a library's tests holds nothing else up.
        let blocks_others = |c: &&Crate| status.is_none() || stderr.contains(&format!("compile `{}` (lib)", c.package));
        let blocked = dependents(link, failed.values().copied().filter(blocks_others))?;

        let mut unchecked = HashMap::new();
        for file in check.files {
            let problems = link.look(|state| state.problems(file))?;
            if problems.items.is_empty() && self.set_aside(check, file, &mut unchecked) {
                continue;
            }
            let ids = || self.crates_of(file).iter().map(|c| &c.id);
            let (has_stopped, has_failed) =
                (ids().any(|id| stopped_early.contains(id)), ids().any(|id| failed.contains_key(id)));
            let down_to = (!has_stopped).then_some(if has_failed { Severity::Error } else { Severity::Hint });
            check.record(file, Checked { problems, down_to, counts_bom: false });
            if let Some(cause) = ids().find_map(|id| blocked.get(id)).map(|cause| inline(cause)) {
                check.skip(
                    file,
                    format!("cargo stopped at the errors in `{cause}`, on which this depends: mend those first"),
                );
            } else if has_stopped && !broken.contains_key(file) {
                check.skip(file, STOPPED_EARLY);
            } else if has_failed && check.is_one_file && !broken.contains_key(file) {
                check.note(LINTS_WAIT);
            }
        }

        let mut not_compiled = stderr.split("could not compile `").skip(1).filter_map(|rest| rest.split('`').next());
        let is_accounted_for = status == Some(101)
            && stderr.contains("could not compile `")
            && not_compiled.all(|package| failed.values().any(|c| c.package == package))
            && !stderr.contains("process didn't exit successfully");
        if failed.values().any(|c| c.name.starts_with("build_script_")) && status.is_none() {
            check.fail(Gap::new("a build script has errors, so its package was not checked: mend those first"));
        }
        Ok(status.is_some_and(|status| status != 0) && (!is_accounted_for || stderr.contains("(build script)")))
    }

    fn crates_of(&self, file: &Path) -> &[Crate] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    /// Records a file that is in no target that cargo checks. Returns whether this is one.
    fn set_aside(&self, check: &Check<'_>, file: &Path, unchecked: &mut HashMap<u32, Option<String>>) -> bool {
        let folder = &check.server.folder;
        let why = |c: &Crate| unchecked.entry(c.id).or_insert_with(|| c.why_unchecked(folder)).clone();
        let Some(reasons) = self.crates_of(file).iter().map(why).collect::<Option<Vec<_>>>() else { return false };
        let is_linked = |file: &Path| self.0.get(file).is_none_or(|crates| !crates.is_empty());
        match reasons.first() {
            Some(why) => check.switched_off(file, why),
            None if is_conditional(folder, file, &is_linked) => check.switched_off(file, SWITCHED_OFF),
            None => check.skip(file, format!("{IN_NO_CRATE}: declare it, or exclude it")),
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
