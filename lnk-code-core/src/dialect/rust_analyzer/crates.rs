//! Which files a run of `cargo check` really reached. Cargo says nothing of what it skipped.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::IN_NO_CRATE;
use super::cargo_run::Ending;
use super::conditional::is_conditional;
use crate::call::{Outcome, Stop};
use crate::dialect::check::{Check, Checked, WINDOW};
use crate::files::Folder;
use crate::findings::Severity;
use crate::lsp::types::{Problem, document, string};
use crate::server::Link;
use crate::text::inline;

/// Errors of names, types and borrows, after which rustc still checks the crate's other items. After a syntax error or
/// an unresolved import it does not, and any code that is not listed here is taken for one of those.
#[rustfmt::skip]
const LATE_ERRORS: &[u16] = &[
    4, 5, 23, 26, 27, 34, 38, 40, 45, 46, 49, 50, 53, 54, 57, 61, 62, 63, 67, 69, 70, 106, 107, 117, 119, 133, 164, 185,
    186, 195, 204, 268, 271, 276, 277, 282, 283, 284, 308, 309, 310, 317, 368, 369, 373, 381, 382, 384, 392, 405, 407, 412,
    422, 423, 424, 425, 434, 435, 451, 499, 500, 501, 502, 503, 505, 506, 507, 508, 509, 515, 521, 527, 529, 531, 532, 533,
    559, 560, 574, 592, 594, 596, 597, 599, 600, 603, 604, 605, 606, 608, 609, 610, 614, 615, 616, 618, 620, 621, 624, 631,
    700, 713, 716, 728, 782, 790,
];

/// A crate as the server describes it.
#[derive(Debug, Default, PartialEq)]
struct Crate {
    id: u32,
    name: String,
    package: String,
    manifest: PathBuf,
    features: Vec<String>,
    /// Whether it depends on a crate of its own name, as a binary does on its package's library.
    has_namesake: bool,
}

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
        let broken: HashMap<PathBuf, bool> = link.look(|state| {
            let with_errors =
                state.published.iter().filter(|(_, published)| published.problems.errors().next().is_some());
            with_errors.map(|(path, published)| (path.clone(), published.problems.errors().any(is_early))).collect()
        })?;
        self.add(link, &broken.keys().filter(|file| !self.0.contains_key(*file)).cloned().collect::<Vec<_>>())?;
        let crates_of = |file: &PathBuf| self.0.get(file).into_iter().flatten();
        let failed: Vec<&Crate> = broken.keys().flat_map(crates_of).collect();
        let stopped_early: HashSet<u32> = broken
            .iter()
            .filter(|(_, is_early)| **is_early)
            .flat_map(|(file, _)| crates_of(file))
            .map(|c| c.id)
            .collect();
        // An error in a library's tests holds nothing else up.
        let blocks_others = |c: &&Crate| status.is_none() || stderr.contains(&format!("compile `{}` (lib)", c.package));
        let blocked = dependents(link, failed.iter().copied().filter(blocks_others))?;

        let mut manifests = HashMap::new();
        for file in check.files {
            let problems = link.look(|state| state.problems(file))?;
            let is_in = |ids: &HashSet<u32>| crates_of(file).any(|c| ids.contains(&c.id));
            let has_failed = crates_of(file).any(|c| failed.iter().any(|failed| failed.id == c.id));
            let mut missing_features =
                |c: &Crate| manifests.entry(c.id).or_insert_with(|| missing_features(&link.server.folder, c)).clone();
            if problems.items.is_empty() {
                let is_linked = |file: &Path| self.0.get(file).is_none_or(|crates| !crates.is_empty());
                let missing: Option<Vec<String>> = crates_of(file).map(&mut missing_features).collect();
                match missing.as_deref() {
                    None => {}
                    Some([feature, ..]) => {
                        let feature = inline(feature);
                        check.switched_off(
                            file,
                            format!(
                                "cargo skips a target that needs the feature `{feature}`: enable it in the settings"
                            ),
                        );
                        continue;
                    }
                    Some([]) if is_conditional(&link.server.folder, file, &is_linked) => {
                        check.switched_off(
                            file,
                            "a `cfg` leaves it out of this build: set its features in the settings, or exclude it",
                        );
                        continue;
                    }
                    Some([]) => {
                        check.skip(file, format!("{IN_NO_CRATE}: declare it, or exclude it"));
                        continue;
                    }
                }
            }
            let why_skipped = match crates_of(file).find_map(|c| blocked.get(&c.id)) {
                Some(cause) => {
                    let cause = inline(cause);
                    Some(format!("cargo stopped at the errors in `{cause}`, on which this depends: mend those first"))
                }
                None => (is_in(&stopped_early) && !broken.contains_key(file)).then(|| {
                    "rustc stopped at a syntax or import error elsewhere in the crate: mend that first".to_owned()
                }),
            };
            // rustc runs most lints only on a crate that has no errors.
            let down_to = if is_in(&stopped_early) {
                None
            } else {
                Some(if has_failed { Severity::Error } else { Severity::Hint })
            };
            check.record(file, Checked { problems, down_to, counts_bom: false });
            why_skipped.into_iter().for_each(|why| check.skip(file, why));
        }

        let mut not_compiled = stderr.split("could not compile `").skip(1).filter_map(|rest| rest.split('`').next());
        let is_accounted_for = status == Some(101)
            && stderr.contains("could not compile `")
            && not_compiled.all(|package| failed.iter().any(|c| c.package == package))
            && !stderr.contains("process didn't exit successfully");
        if failed.iter().any(|c| c.name.starts_with("build_script_")) && status.is_none() {
            check.fail(crate::Gap::new("a build script has errors, so its package was not checked: mend those first"));
        }
        Ok(status.is_some_and(|status| status != 0) && (!is_accounted_for || stderr.contains("(build script)")))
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

/// Every crate that depends on a failed one, however far, with the name of that one's package.
fn dependents<'a>(link: Link<'_>, failed: impl Iterator<Item = &'a Crate>) -> Result<HashMap<u32, &'a str>, Stop> {
    let mut frontier: Vec<(u32, &str)> = failed.map(|c| (c.id, c.package.as_str())).collect();
    let mut blocked = HashMap::new();
    if frontier.is_empty() {
        return Ok(blocked);
    }
    let graph = link.request("rust-analyzer/viewCrateGraph", json!({"full": true}))?;
    let node = |name: &str| name.trim().strip_prefix('_')?.split('[').next()?.parse::<u32>().ok();
    let mut users = HashMap::<u32, Vec<u32>>::new();
    for (user, used) in string(&graph).lines().filter_map(|line| line.split_once(" -> ")) {
        node(used).into_iter().for_each(|used| users.entry(used).or_default().extend(node(user)));
    }
    if !frontier.iter().all(|(id, _)| string(&graph).contains(&format!("_{id}["))) {
        return Err(
            link.condemn("describes its crates in a way that this release cannot read (set its dialect to quiet)")
        );
    }
    while let Some((id, cause)) = frontier.pop() {
        for user in users.remove(&id).unwrap_or_default() {
            blocked.entry(user).or_insert(cause);
            frontier.push((user, cause));
        }
    }
    Ok(blocked)
}

/// The first of a target's `required-features` that is off. The server loads such a target, and cargo does not.
fn missing_features(folder: &Folder, target: &Crate) -> Option<String> {
    let manifest = folder.read_toml(&target.manifest)?;
    let is_named = |name: &str| name.replace('-', "_") == target.name;
    let library = manifest.get("lib");
    let has_library = library.is_some() || target.manifest.with_file_name("src/lib.rs").exists();
    if has_library
        && !target.has_namesake
        && is_named(library.and_then(|lib| lib.get("name")?.as_str()).unwrap_or(&target.package))
    {
        return None;
    }
    let mut targets =
        ["bin", "example", "test", "bench"].into_iter().filter_map(|kind| manifest.get(kind)?.as_array()).flatten();
    let declared = targets.find(|declared| declared.get("name").and_then(toml::Value::as_str).is_some_and(is_named))?;
    let mut required = declared.get("required-features")?.as_array()?.iter().filter_map(toml::Value::as_str);
    required.find(|feature| !target.features.iter().any(|enabled| enabled == feature)).map(str::to_owned)
}

fn read_crates(status: &str) -> Vec<Crate> {
    let listing = status.split("\nConfiguration:").next().unwrap_or_default();
    let read = |text: &str| {
        let (name, rest) = text.split_once('(')?;
        let id = u32::from_str_radix(rest.split_once("Id(")?.1.split(')').next()?, 16).ok()?;
        let line =
            |label: &str| text.lines().find_map(|line| line.trim_start().strip_prefix(label)).unwrap_or_default();
        let variable = |name: &str| line("Env:").split_once(&format!("\"{name}\": \""))?.1.split("\", \"").next();
        let features = line("Enabled cfgs:").split('"').filter_map(|cfg| cfg.strip_prefix("feature="));
        Some(Crate {
            id,
            name: name.to_owned(),
            package: variable("CARGO_PKG_NAME").unwrap_or(name).to_owned(),
            manifest: Path::new(variable("CARGO_MANIFEST_DIR").unwrap_or_default()).join("Cargo.toml"),
            features: features.map(str::to_owned).collect(),
            has_namesake: line("Dependencies:").contains(&format!(" {name}=")),
        })
    };
    listing.split("\nCrate: ").skip(1).filter_map(read).collect()
}
