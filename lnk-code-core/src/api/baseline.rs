//! Which problems are new, and how many are fixed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use super::fingerprint::{Fingerprint, pair_off};
use super::origin::Origin;
use super::results::Severity;
use super::stored_session::StoredSession;
use crate::base::sync::lock;

/// What one caller has been told so far, so that the next answer can say what changed.
///
/// Each file is compared with the last answer that checked it before the latest change on disk, so asking again gives
/// the same marks. A file that no answer has checked is compared with the tree as it was when the baseline began, at its
/// first request of any kind. Use one baseline for each agent and workspace. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Baseline(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    since: Option<SystemTime>,
    session: Option<StoredSession>,
    origin: OnceLock<Arc<Origin>>,
    files: Mutex<BTreeMap<PathBuf, History>>,
}

#[derive(Debug, Default)]
struct History {
    revision: u64,
    now: Vec<Fingerprint>,
    before: Option<Vec<Fingerprint>>,
}

/// One file of an answer.
pub(crate) struct FileResult<'a> {
    pub(crate) path: &'a Path,
    pub(crate) problems: Vec<Fingerprint>,
    /// The least severe problems that were all looked for. `None` if the file was not checked to the end.
    pub(crate) checked_down_to: Option<Severity>,
    pub(crate) created: u64,
}

pub(crate) struct Comparison {
    /// For each file and each of its problems, whether it is new.
    pub(crate) new: Vec<Vec<bool>>,
    pub(crate) fixed: Option<usize>,
}

impl Baseline {
    /// It begins at its first request. [`Workspace::begin`](crate::Workspace::begin) is one that does nothing else.
    pub fn new() -> Baseline {
        Baseline::default()
    }

    /// Takes the place of a baseline that began at this time and was lost, as with the process that held it.
    ///
    /// Its first answer has no marks. But a file that was written since then counts as changed, so it is checked
    /// where an untouched one would be left out.
    pub fn since(began: SystemTime) -> Baseline {
        Baseline(Arc::new(Shared { since: Some(began.max(SystemTime::UNIX_EPOCH)), ..Shared::default() }))
    }

    /// One whose start outlives this process. It is the first request that any process made in this session.
    pub fn stored(session: StoredSession) -> Baseline {
        Baseline(Arc::new(Shared { session: Some(session), ..Shared::default() }))
    }

    pub(crate) fn session(&self) -> Option<&StoredSession> {
        self.0.session.as_ref()
    }

    /// Begins with the origin that `make` gives, unless it has begun.
    pub(crate) fn begin_with(&self, make: impl FnOnce() -> Origin) {
        self.0.origin.get_or_init(|| Arc::new(make()));
    }

    /// Begins at this revision, unless it has begun.
    pub(crate) fn origin(&self, revision: u64) -> &Arc<Origin> {
        let since = self.0.since;
        self.0.origin.get_or_init(|| Arc::new(Origin::new(revision, since)))
    }

    /// One that began with this origin.
    pub(crate) fn of(origin: Origin) -> Baseline {
        Baseline(Arc::new(Shared { origin: Arc::new(origin).into(), ..Shared::default() }))
    }

    /// Whether an answer has checked this file.
    pub(crate) fn knows(&self, file: &Path) -> bool {
        lock(&self.0.files).contains_key(file)
    }

    /// Which of a file's problems an answer would mark as new. Nothing is remembered.
    pub(crate) fn peek(&self, revision: u64, file: &Path, problems: &[Fingerprint]) -> Option<Vec<bool>> {
        let files = lock(&self.0.files);
        let history = files.get(file)?;
        let before = if revision > history.revision { &history.now } else { history.before.as_ref()? };
        let mut is_new = vec![true; problems.len()];
        pair_off(before.clone(), problems, &mut is_new);
        Some(is_new)
    }

    /// Takes what the origin's tree had for an answer that was given then, for each file that it does not know.
    pub(crate) fn learn_origin(&self) {
        let Some(origin) = self.0.origin.get() else { return };
        let mut files = lock(&self.0.files);
        for (path, problems) in &lock(&origin.problems).files {
            let first = || History { revision: origin.revision, now: problems.clone(), before: None };
            files.entry(path.clone()).or_insert_with(first);
        }
    }

    /// The files under `scope` that had problems, so that the caller can see which of them are gone.
    pub(crate) fn files_with_problems(&self, scope: &Path) -> Vec<PathBuf> {
        let files = lock(&self.0.files);
        let within = files.range(scope.to_owned()..).take_while(|(path, _)| path.starts_with(scope));
        within.filter(|(_, history)| history.has_problems()).map(|(path, _)| path.clone()).collect()
    }

    /// Compares an answer with the earlier ones, and remembers it. Only problems as bad as `least` count as fixed.
    pub(crate) fn compare(
        &self,
        revision: u64,
        results: &[FileResult<'_>],
        deleted: &[PathBuf],
        least: Severity,
    ) -> Comparison {
        let began = self.origin(revision).revision;
        let mut files = lock(&self.0.files);
        let mut has_compared = !deleted.is_empty();

        // What deleted files had may turn up again in created ones: that is a rename.
        let mut of_deleted = Vec::new();
        for path in deleted {
            let history = files.entry(path.clone()).or_default();
            history.advance(revision);
            history.now.clear();
            of_deleted.extend(history.before.iter().flatten());
        }

        let mut fixed = 0;
        let mut new = Vec::new();
        for result in results {
            let is_created = result.created > began;
            let stored = files.remove(result.path);
            let was_known = stored.is_some();
            let mut history =
                stored.unwrap_or_else(|| History { revision, now: Vec::new(), before: is_created.then(Vec::new) });
            history.advance(revision);

            let mut is_new = vec![history.before.is_some(); result.problems.len()];
            let mut not_looked_for = Vec::new();
            if let Some(before) = &history.before {
                has_compared = true;
                for gone in pair_off(before.clone(), &result.problems, &mut is_new) {
                    if result.checked_down_to.is_none_or(|down_to| gone.severity > down_to) {
                        not_looked_for.push(gone);
                    } else if gone.severity <= least {
                        fixed += 1;
                    }
                }
                if before.is_empty() && is_created && is_new.contains(&true) {
                    of_deleted = pair_off(of_deleted, &result.problems, &mut is_new);
                }
            }
            if result.checked_down_to.is_some() && history.revision == revision {
                history.now = [&result.problems[..], &not_looked_for].concat();
            }
            if was_known || result.checked_down_to.is_some() {
                files.insert(result.path.to_owned(), history);
            }
            new.push(is_new);
        }
        fixed += of_deleted.iter().filter(|problem| problem.severity <= least).count();
        Comparison { new, fixed: has_compared.then_some(fixed) }
    }

    /// Drops what is remembered of files that no longer exist and had no problems.
    pub(crate) fn prune(&self, scope: &Path, exists: impl Fn(&Path) -> bool) {
        lock(&self.0.files).retain(|path, history| history.has_problems() || !path.starts_with(scope) || exists(path));
    }
}

impl History {
    fn has_problems(&self) -> bool {
        !self.now.is_empty() || self.before.as_ref().is_some_and(|before| !before.is_empty())
    }

    fn advance(&mut self, revision: u64) {
        if revision > self.revision {
            self.revision = revision;
            self.before = Some(self.now.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text::fingerprint;

    /// A problem is written `kind@line text`; an upper-case kind is an error.
    fn file<'a>(path: &'a str, problems: &[&str]) -> FileResult<'a> {
        let mark = |problem: &&str| {
            let (kind, line) = problem.split_once('@').unwrap();
            let severity = if kind.starts_with(char::is_uppercase) { Severity::Error } else { Severity::Warning };
            Fingerprint { severity, kind: fingerprint(kind), line: fingerprint(line), neighbours: [0; 2] }
        };
        let marks = problems.iter().map(mark).collect();
        FileResult { path: Path::new(path), problems: marks, checked_down_to: Some(Severity::Hint), created: 0 }
    }

    fn ask(baseline: &Baseline, revision: u64, file: FileResult<'_>) -> (Vec<bool>, Option<usize>) {
        let mut comparison = baseline.compare(revision, &[file], &[], Severity::Warning);
        (comparison.new.remove(0), comparison.fixed)
    }

    #[test]
    fn the_added_copy_is_the_new_one_and_asking_again_gives_the_same_marks() {
        let baseline = Baseline::new();
        assert_eq!(ask(&baseline, 1, file("a", &["w@old", "E@x"])), (vec![false, false], None));
        for _ in 0..2 {
            assert_eq!(ask(&baseline, 2, file("a", &["w@added", "w@old"])), (vec![true, false], Some(1)));
        }
        assert_eq!(ask(&baseline, 3, file("a", &["w@added", "w@edited"])), (vec![false, false], Some(0)));
    }

    #[test]
    fn what_was_not_looked_for_is_neither_fixed_nor_new_when_it_is_back() {
        for checked_down_to in [None, Some(Severity::Error)] {
            let baseline = Baseline::new();
            ask(&baseline, 1, file("a", &["w@1"]));
            assert_eq!(ask(&baseline, 2, FileResult { checked_down_to, ..file("a", &["E@2"]) }), (vec![true], Some(0)));
            assert_eq!(ask(&baseline, 3, file("a", &["w@1"])).0, [false]);
        }
    }

    #[test]
    fn a_renamed_file_keeps_its_old_problems_and_a_created_one_has_only_new_ones() {
        let baseline = Baseline::new();
        ask(&baseline, 1, file("a", &["w@1", "v@2"]));
        for _ in 0..2 {
            let renamed = FileResult { created: 2, ..file("b", &["w@1", "E@3"]) };
            let comparison =
                baseline.compare(2, &[renamed], &baseline.files_with_problems(Path::new("a")), Severity::Warning);
            assert_eq!((comparison.new, comparison.fixed), (vec![vec![false, true]], Some(1)));
        }
    }
}
