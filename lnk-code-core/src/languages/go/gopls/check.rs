//! One check by gopls: which files are in the build, and what it says of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use serde_json::json;

use super::super::{build_errors, tags};
use super::load_errors::{has_loaded, load_error, manifests};
use super::packages::{self, Package, has_package};
use super::{DIAGNOSE, Gopls, analyzers, not_loaded};
use crate::base::deadline::{Interrupt, Outcome};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::path::{extension, file_name};
use crate::base::sync::lock;
use crate::extension::{Adapter, Check, Job, Omission};
use crate::lsp::{Connection, Problem, Problems, method, uri};

pub(super) struct Run<'a> {
    pub(super) gopls: &'a Gopls,
    pub(super) server: Connection<'a>,
    pub(super) check: &'a Check<'a>,
}

impl Run<'_> {
    pub(super) fn check(&self) -> Outcome<()> {
        let Run { gopls, server, check } = *self;
        let (mut built, mut wanted) = self.sort_files()?;
        let mut found = self.diagnose(&built)?;
        if !gopls.is_freshly_loaded.load(Ordering::SeqCst) && self.has_doubtful_imports(&found)? {
            gopls.reload(server)?;
            (built, wanted) = self.sort_files()?;
            found = self.diagnose(&built)?;
        }
        let failure = load_error(server, &gopls.sources.modules)?;
        if let Some(cause) = &failure {
            check.fail(cause.clone());
            // The errors follow from what is missing, and are not the code's.
            if matches!(cause.kind(), GapKind::Install | GapKind::Sandbox) {
                return Ok(());
            }
        }
        for (file, problems) in found {
            self.record(&file, problems);
        }
        for (manifest, problems) in manifests(server)? {
            check.configuration(server.files, &manifest, problems.into());
        }
        if failure.is_none() { self.check_other_builds(&wanted) } else { Ok(()) }
    }

    /// The files in the build, and those outside it that were named or edited. It records why any is left out.
    fn sort_files(&self) -> Outcome<(Vec<PathBuf>, Vec<PathBuf>)> {
        let Run { gopls, server, check } = *self;
        let (mut built, mut wanted) = (Vec::new(), Vec::new());
        for file in check.files() {
            check.yield_if_superseded()?;
            let refuse = |reason| check.not_checked(file, Gap::new(GapKind::Configuration, reason).or_exclude());
            let is_passed_over = gopls.sources.modules.passes_over(file);
            if is_passed_over && !check.is_named() && !self.is_imported(file) {
                check.left_out_by_configuration(file, "go");
            } else if extension(file) != "go" {
                refuse("the go command reads only .go files: rename it");
            } else if !is_passed_over && packages::is_in_unfit_folder(&server.client.root, file) {
                refuse("a package's folders may have only ASCII letters, digits and `-._~+`: rename it");
            } else if gopls.is_built(server, file)? {
                built.push(file.clone());
            } else {
                check.left_out(file, Omission::OtherBuild, gopls.in_no_package(server, file));
                if check.is_named() || !check.edits().lines(server.files, file).is_empty() {
                    wanted.push(file.clone());
                }
            }
        }
        Ok((built, wanted))
    }

    /// Whether a file that `./...` passes over is compiled all the same.
    fn is_imported(&self, file: &Path) -> bool {
        let name = file_name(file);
        let is_source = !name.starts_with(['.', '_']) && !name.ends_with("_test.go");
        is_source && file.parent().is_some_and(|folder| self.gopls.sources.graph(self.server.files).is_built(folder))
    }

    fn diagnose(&self, built: &[PathBuf]) -> Outcome<HashMap<PathBuf, Problems>> {
        let Run { gopls, server, check } = *self;
        // A pull checks one package, but says nothing of the module.
        let is_pull_enough = check.is_named()
            && packages::is_recent(server)
            && gopls.is_known_to_load.load(Ordering::SeqCst)
            && has_loaded(server, &gopls.sources.modules)?;
        let (mut found, mut unlisted) = (HashMap::new(), HashSet::new());
        if !is_pull_enough {
            unlisted = self.unlisted(built)?;
            found = self.diagnose_project(built)?;
            let has_loaded = !built.is_empty() && has_loaded(server, &gopls.sources.modules)?;
            gopls.is_known_to_load.store(has_loaded, Ordering::SeqCst);
        }
        // The command covers only those packages of `./...` that have loaded.
        let is_uncovered = |file: &PathBuf| gopls.sources.modules.passes_over(file) || unlisted.contains(file);
        for file in built.iter().filter(|file| is_pull_enough || is_uncovered(file)) {
            found.remove(file);
            if unlisted.contains(file) && !packages::is_loaded(server, file)? {
                check.not_checked(file, not_loaded());
            } else if let Some(problems) = self.pull(file)? {
                found.insert(file.clone(), problems);
            }
        }
        Ok(found)
    }

    /// Checks the whole project. The packages that need analyzing take turns to have a file open.
    fn diagnose_project(&self, built: &[PathBuf]) -> Outcome<HashMap<PathBuf, Problems>> {
        let Run { gopls, server, check } = *self;
        let mut outdated = BTreeMap::<(Option<&Path>, String), Vec<&PathBuf>>::new();
        for file in built.iter().filter(|file| !lock(&gopls.findings).has(file)) {
            let package = gopls.sources.summary(server.files, file).head.package.clone();
            outdated.entry((file.parent(), package)).or_default().push(file);
        }
        let outdated: Vec<Vec<&PathBuf>> = outdated.into_values().collect();
        let mut turns: Vec<&[Vec<&PathBuf>]> = outdated.chunks(limits::OPEN_DOCUMENTS / 2).collect();
        if turns.is_empty() {
            turns.push(&[]);
        }
        // One file for each package is enough to name every view that gopls has.
        let mut folders = HashSet::new();
        let uris: Vec<_> =
            built.iter().filter(|file| folders.insert(file.parent())).map(|it| uri::from_path(it)).collect();
        for packages in turns {
            check.yield_if_superseded()?;
            let firsts =
                packages.iter().map(|files| *files.iter().find(|it| server.client.is_open(it)).unwrap_or(&files[0]));
            let open: Vec<_> = firsts.filter_map(|file| server.open(file).ok()).collect();
            if !open.is_empty() {
                let earlier =
                    std::mem::replace(&mut *lock(&gopls.opened), open.iter().map(|it| it.path.clone()).collect());
                for file in earlier {
                    server.close(&file);
                }
            }
            // Given no token for its progress, it first waits for us to accept one.
            let command = json!({"command": DIAGNOSE, "arguments": [{"Files": uris}], "workDoneToken": DIAGNOSE});
            server.request(method::EXECUTE, command)?;
            for file in packages.iter().flatten() {
                let published = server.read_state(|state| state.problems(file))?;
                lock(&gopls.findings).keep(file, &published);
            }
        }
        let published = server.read_state(|state| built.iter().map(|file| state.problems(file)).collect::<Vec<_>>())?;
        let findings = lock(&gopls.findings);
        Ok(built.iter().zip(published).map(|(file, now)| (file.clone(), findings.complete(file, &now))).collect())
    }

    /// `None` if it has recorded why there is no report.
    fn pull(&self, file: &Path) -> Outcome<Option<Problems>> {
        let report = self.server.pull_diagnostics(file).wait();
        if matches!(report, Err(Interrupt::Refused(_))) && !packages::is_loaded(self.server, file)? {
            self.check.not_checked(file, not_loaded());
            return Ok(None);
        }
        Ok(self.check.or_not_checked(file, report)?.as_ref().and_then(Problems::read_report))
    }

    /// The files that the command may pass over in silence. The log tells of a failed load too, but may lag.
    fn unlisted<'f>(&self, files: &'f [PathBuf]) -> Outcome<HashSet<&'f PathBuf>> {
        let server = self.server;
        if files.iter().all(|file| lock(&self.gopls.listed).contains(file)) {
            return Ok(HashSet::new());
        }
        if !packages::is_recent(server) {
            let lacks_package = |file: &'f PathBuf| has_package(server, file).map(|has| (!has).then_some(file));
            return files.iter().filter_map(|file| lacks_package(file).transpose()).collect();
        }
        let listed = packages::listed(server)?;
        let package = |file: &Path| Package::of(file, &self.gopls.sources.summary(server.files, file).head.package);
        let (listed, unlisted): (HashSet<_>, _) = files.iter().partition(|file| listed.contains(&package(file)));
        *lock(&self.gopls.listed) = listed.into_iter().cloned().collect();
        Ok(unlisted)
    }

    /// Whether gopls refuses an import of a package that exists. It keeps such an error when the cause has gone, as
    /// after a cycle is broken, so only one from a fresh load can be believed.
    fn has_doubtful_imports(&self, found: &HashMap<PathBuf, Problems>) -> Outcome<bool> {
        let Run { gopls, server, .. } = *self;
        let published =
            server.read_state(|state| state.published.values().map(|it| it.problems.clone()).collect::<Vec<_>>())?;
        let is_doubtful = |error: &Problem| {
            let import = error.message.strip_prefix("could not import ").and_then(|rest| rest.split(' ').next());
            let folder = import.and_then(|import| gopls.sources.modules.folder_of(import));
            error.message.starts_with("import cycle")
                || folder.is_some_and(|it| gopls.sources.graph(server.files).has_package(&it))
        };
        Ok(published.iter().map(AsRef::as_ref).chain(found.values()).flat_map(Problems::errors).any(is_doubtful))
    }

    fn record(&self, file: &Path, mut problems: Problems) {
        let Run { gopls, server, check } = *self;
        let is_vetted = !gopls.sources.modules.passes_over(file);
        let has_syntax_error = problems.errors().any(|error| error.source.as_deref() == Some("syntax"));
        for (range, message) in build_errors::find(server.files, &gopls.sources, file) {
            if let Ok(map) = server.positions(file)
                && !has_syntax_error
            {
                let error = build_errors::problem(&map, range, message);
                // The type checker does refuse a generic function with no body.
                if !problems.errors().any(|other| other.span.start == error.span.start) {
                    problems.items.push(error);
                }
            }
        }
        for problem in &mut problems.items {
            analyzers::set_severity(problem, is_vetted);
        }
        check.checked(file, problems);
    }

    /// For as long as it is open, gopls finds a build for a script or a file of another system. It never adds a tag.
    fn check_other_builds(&self, files: &[PathBuf]) -> Outcome<()> {
        let Run { gopls, server, check } = *self;
        let mut tagged = BTreeMap::<(Option<&Path>, BTreeSet<String>), Vec<PathBuf>>::new();
        for file in files {
            check.yield_if_superseded()?;
            let Some(open) = check.or_not_checked(file, server.open(file))? else { continue };
            let outcome = self.check_open_file(file);
            drop(open);
            server.close(file);
            let mut tags = tags::wanted_by(&gopls.sources.summary(server.files, file));
            if !outcome? && !tags.is_empty() && !gopls.runner.is_under_host() {
                tags.extend(gopls.tags.iter().cloned());
                tagged.entry((file.parent(), tags)).or_default().push(file.clone());
            }
        }
        for ((_, tags), files) in tagged {
            tags::vet(Job { files: server.files, deadline: server.deadline }, &gopls.runner, check, &files, &tags)?;
        }
        Ok(())
    }

    /// Returns whether gopls has a package for it.
    fn check_open_file(&self, file: &Path) -> Outcome<bool> {
        let has_package = has_package(self.server, file)?;
        if has_package && let Some(problems) = self.pull(file)? {
            self.record(file, problems);
        }
        Ok(has_package)
    }
}
