//! Which files a run of `cargo check` really reached. Cargo says nothing of what it skipped.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::super::cargo::ENCODING;
use super::super::cfg::{Cfg, Switches};
use super::super::errors::{self, is_early, is_of_other_build};
use super::super::inactive_regions::{self, Regions};
use super::super::modules::{self, Modules};
use super::cargo_run::CargoExit;
use super::crates::{Crate, dependents, read_crates};
use crate::api::Severity;
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::path::file_name;
use crate::extension::{Check, FileReport, Omission, Status, WINDOW};
use crate::lsp::json::string;
use crate::lsp::proto::document;
use crate::lsp::{Connection, Problems};
use crate::vfs::Snapshot;

/// The crates of each file.
pub(super) struct Reach {
    crates: HashMap<PathBuf, Vec<Crate>>,
    /// For the files that are in none, why.
    left_out: HashMap<PathBuf, Status>,
}

impl Reach {
    pub(super) fn ask(server: Connection<'_>, files: &[PathBuf]) -> Outcome<Reach> {
        let mut reach = Reach { crates: HashMap::new(), left_out: HashMap::new() };
        reach.add(server, files)?;
        let unlinked: Vec<&PathBuf> = files.iter().filter(|file| reach.crates_of(file).is_empty()).collect();
        if !unlinked.is_empty() {
            let modules = Modules::under(server.files, &server.client.root);
            reach.add(server, &modules.declarers())?;
            for file in unlinked {
                reach.follow_declarations(server.files, &modules, file);
            }
        }
        Ok(reach)
    }

    /// The server links neither a file that `include!` brings in, nor a module that is off.
    fn follow_declarations(&mut self, files: &Snapshot, modules: &Modules, file: &Path) {
        let Some(chain) = modules.chain(file, |file| !self.crates_of(file).is_empty()) else {
            self.left_out.insert(file.to_owned(), modules::undeclared(files, file));
            return;
        };
        let crates = self.crates_of(&chain.top);
        if !chain.has_modules && crates.iter().any(|it| chain.condition.holds_with_or_without_tests(&it.options)) {
            self.crates.insert(file.to_owned(), crates.to_vec());
        } else {
            let cause = inactive_regions::file_gap(switches(files, &chain.condition, crates));
            self.left_out.insert(file.to_owned(), Status::LeftOut(Omission::OtherBuild, cause));
        }
    }

    fn add(&mut self, server: Connection<'_>, files: &[PathBuf]) -> Outcome<()> {
        let ask = |file: &Path| server.send("rust-analyzer/analyzerStatus", json!({"textDocument": document(file)}));
        let files: Vec<&PathBuf> = files.iter().filter(|file| !self.crates.contains_key(*file)).collect();
        for batch in files.chunks(WINDOW) {
            for (file, pending) in batch.iter().map(|&file| (file, ask(file))).collect::<Vec<_>>() {
                let mut status = pending.wait()?;
                // This one request says in its text that a change overtook it.
                while string(&status).contains("Analysis retrieval was cancelled") {
                    status = ask(file).wait()?;
                }
                self.crates.insert(file.clone(), read_crates(string(&status)));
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
        let has_plain_failure = failures(stderr).any(|(_, target)| !is_optional(target));
        // The files whose errors only say that a test or the like cannot be built here.
        let mut unfit = Vec::new();
        // The files with errors, and whether one of them is early.
        let mut broken = HashMap::<PathBuf, bool>::new();
        server.read_state(|state| {
            for (path, published) in state.published.iter().filter(|(_, it)| it.problems.has_errors()) {
                if status.is_some() && !has_plain_failure && published.problems.errors().all(is_of_other_build) {
                    unfit.push(path.clone());
                } else {
                    broken.insert(path.clone(), published.problems.errors().any(is_early));
                }
            }
        })?;
        self.add(server, &broken.keys().chain(&unfit).cloned().collect::<Vec<_>>())?;
        let failed: HashMap<u32, &Crate> =
            broken.keys().flat_map(|file| self.crates_of(file)).map(|c| (c.id, c)).collect();
        let early = broken.iter().filter(|(_, is_early)| **is_early);
        let stopped_early: HashSet<u32> = early.flat_map(|(file, _)| self.crates_of(file)).map(|c| c.id).collect();
        // An error in a library's tests holds nothing else up.
        let blocks_others = |c: &&Crate| status.is_none() || stderr.contains(&format!("compile `{}` (lib)", c.package));
        let blocked = dependents(server, failed.values().copied().filter(blocks_others))?;

        let mut unchecked = HashMap::new();
        for file in check.files() {
            let mut problems = server.read_state(|state| state.problems(file))?;
            if unfit.contains(file) {
                problems = Arc::new(problems.items.iter().filter(|it| !it.is_error()).cloned().collect::<Problems>());
                if !file.ancestors().any(|folder| file_name(folder) == "src") {
                    check.left_out(file, Omission::OtherBuild, errors::cannot_be_built());
                    continue;
                }
            }
            if problems.items.is_empty()
                && let Some(status) = self.why_left_out(server.files, file, &mut unchecked)
            {
                check.record(file, FileReport { status, ..FileReport::default() });
                continue;
            }
            let ids = || self.crates_of(file).iter().map(|c| &c.id);
            let (has_stopped, has_failed) =
                (ids().any(|id| stopped_early.contains(id)), ids().any(|id| failed.contains_key(id)));
            let status = match ids().find_map(|id| blocked.get(id)) {
                Some(cause) => Status::NotChecked(errors::blocked_by(cause)),
                None if has_stopped && broken.contains_key(file) => Status::CheckedToFirstError,
                None if has_stopped => Status::NotChecked(errors::stopped_early()),
                None => match self.inactive_edits(server.files, check, file) {
                    Some(cause) => Status::NotChecked(cause),
                    None => Status::Checked(if has_failed { Severity::Error } else { Severity::Hint }),
                },
            };
            check.record(file, FileReport { status, problems, encoding: ENCODING });
            if has_failed && !has_stopped && check.is_named() && !broken.contains_key(file) {
                check.note(errors::LINTS_WAIT);
            }
        }

        let with_errors = || failed.values().copied().chain(unfit.iter().flat_map(|file| self.crates_of(file)));
        let is_accounted_for = status == Some(101)
            && stderr.contains("could not compile `")
            && failures(stderr).all(|(package, _)| with_errors().any(|c| c.package == package))
            && !stderr.contains("process didn't exit successfully");
        if failed.values().any(|c| c.name.starts_with("build_script_")) && status.is_none() {
            check.fail(Gap::new(GapKind::Blocked, "a build script has errors: fix those first"));
        }
        Ok(status.is_some_and(|status| status != 0) && (!is_accounted_for || stderr.contains("(build script)")))
    }

    fn crates_of(&self, file: &Path) -> &[Crate] {
        self.crates.get(file).map_or(&[], Vec::as_slice)
    }

    /// The status of a file that is in no target that cargo checks.
    fn why_left_out(
        &self,
        files: &Snapshot,
        file: &Path,
        unchecked: &mut HashMap<u32, Option<String>>,
    ) -> Option<Status> {
        if let Some(status) = self.left_out.get(file) {
            return Some(status.clone());
        }
        let why = |c: &Crate| unchecked.entry(c.id).or_insert_with(|| c.why_unchecked(files)).clone();
        let reasons = self.crates_of(file).iter().map(why).collect::<Option<Vec<_>>>()?;
        Some(Status::LeftOut(Omission::OtherBuild, Gap::new(GapKind::Configuration, reasons.first()?)))
    }

    /// The gap for edits of code that is off. A note tells of other such code.
    fn inactive_edits(&self, files: &Snapshot, check: &Check<'_>, file: &Path) -> Option<Gap> {
        let crates = self.crates_of(file);
        let mut regions = Regions::of(files, check, file);
        regions.remove_active(|condition| crates.iter().any(|it| condition.holds_with_or_without_tests(&it.options)));
        regions.note_others(files, check, file);
        let all = Cfg::All(regions.edited.iter().map(|region| region.condition.clone()).collect());
        (!regions.edited.is_empty()).then(|| inactive_regions::edit_gap(&regions.edited, switches(files, &all, crates)))
    }
}

/// The features that would make the condition hold in the first of the crates.
fn switches(files: &Snapshot, condition: &Cfg, crates: &[Crate]) -> Option<Switches> {
    let first = crates.first()?;
    let manifest = files.read_toml(&first.manifest)?;
    let lists = |table: &str, name: &str| manifest.get(table).is_some_and(|table| table.get(name).is_some());
    condition.switches(&first.options, |name| lists("features", name) || lists("dependencies", name))
}

/// Each package that cargo could not compile, and the target, such as `lib test`.
fn failures(stderr: &str) -> impl Iterator<Item = (&str, &str)> {
    let reports = stderr.split("could not compile `").skip(1).filter_map(|report| report.split_once('`'));
    reports.map(|(package, rest)| (package, rest.split(')').next().unwrap_or(rest).trim_start_matches([' ', '('])))
}

fn is_optional(target: &str) -> bool {
    target.ends_with(" test") || ["test ", "bench ", "example "].iter().any(|kind| target.starts_with(kind))
}
