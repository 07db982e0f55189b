//! Which problems are new, and how many are fixed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::findings::Severity;
use crate::sync::lock;

/// What one caller has been told so far, so that the next answer can say what changed.
///
/// Each file is compared with the last answer that checked it before the latest change on disk, so asking again gives
/// the same marks. Use one baseline for each agent and workspace. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Baseline(Arc<Mutex<Memory>>);

#[derive(Debug, Default)]
struct Memory {
    /// When the first answer was given. A file created later is known to have had no problems.
    began: Option<u64>,
    files: BTreeMap<PathBuf, History>,
}

#[derive(Debug, Default)]
struct History {
    epoch: u64,
    now: Vec<Mark>,
    before: Option<Vec<Mark>>,
}

/// What identifies a problem when its position does not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub(crate) severity: Severity,
    /// Its code and message.
    pub(crate) kind: u64,
    /// The text of its line, which tells two copies apart.
    pub(crate) line: u64,
}

/// One file of an answer.
pub(crate) struct Sighting<'a> {
    pub(crate) path: &'a Path,
    pub(crate) marks: Vec<Mark>,
    /// The least severe problems that were all looked for. `None` if the file was not checked to the end.
    pub(crate) checked_down_to: Option<Severity>,
    pub(crate) created: u64,
}

pub(crate) struct Verdict {
    /// For each sighting and each of its marks, whether it is new.
    pub(crate) new: Vec<Vec<bool>>,
    pub(crate) fixed: Option<usize>,
}

impl Baseline {
    /// Knows nothing yet: the first answer has no marks.
    pub fn new() -> Baseline {
        Baseline::default()
    }

    /// The files under `scope` that had problems, so that the caller can see which of them are gone.
    pub(crate) fn troubled(&self, scope: &Path) -> Vec<PathBuf> {
        let memory = lock(&self.0);
        let within = memory.files.range(scope.to_owned()..).take_while(|(path, _)| path.starts_with(scope));
        let had_problems =
            |history: &History| history.now.iter().chain(history.before.iter().flatten()).next().is_some();
        within.filter(|(_, history)| had_problems(history)).map(|(path, _)| path.clone()).collect()
    }

    /// Judges an answer given at `epoch`, and remembers it. Only problems as bad as `least` count as fixed.
    pub(crate) fn judge(&self, epoch: u64, seen: &[Sighting<'_>], deleted: &[PathBuf], least: Severity) -> Verdict {
        let mut memory = lock(&self.0);
        let began = *memory.began.get_or_insert(epoch);
        let mut compared = false;

        // What deleted files had may turn up again in created ones: that is a rename.
        let mut homeless = Vec::new();
        for path in deleted {
            let history = memory.files.entry(path.clone()).or_default();
            history.move_on(epoch);
            history.now.clear();
            homeless.extend(history.before.iter().flatten());
            compared = true;
        }

        let mut fixed = 0;
        let mut new = Vec::new();
        for sighting in seen {
            let mut is_new = vec![true; sighting.marks.len()];
            let stored = memory.files.remove(sighting.path);
            let was_known = stored.is_some();
            let mut history = stored.unwrap_or_else(|| History {
                epoch,
                now: Vec::new(),
                before: (sighting.created > began).then(Vec::new),
            });
            history.move_on(epoch);
            let was_looked_for = |mark: &Mark| sighting.checked_down_to.is_some_and(|least| mark.severity <= least);
            let mut unproved = Vec::new();
            if let Some(before) = &history.before {
                compared = true;
                let gone = pair_off(before.clone(), &sighting.marks, &mut is_new);
                if before.is_empty() && sighting.created > began && is_new.contains(&true) {
                    homeless = pair_off(homeless, &sighting.marks, &mut is_new);
                }
                fixed += gone.iter().filter(|mark| was_looked_for(mark) && mark.severity <= least).count();
                unproved.extend(gone.into_iter().filter(|mark| !was_looked_for(mark)));
            } else {
                is_new.fill(false);
            }
            if sighting.checked_down_to.is_some() && history.epoch == epoch {
                history.now = [&sighting.marks[..], &unproved].concat();
            }
            if was_known || sighting.checked_down_to.is_some() {
                memory.files.insert(sighting.path.to_owned(), history);
            }
            new.push(is_new);
        }
        fixed += homeless.iter().filter(|mark| mark.severity <= least).count();
        Verdict { new, fixed: compared.then_some(fixed) }
    }

    /// Drops what is remembered of files that no longer exist and had no problems.
    pub(crate) fn prune(&self, scope: &Path, exists: impl Fn(&Path) -> bool) {
        lock(&self.0).files.retain(|path, history| {
            let had_problems =
                !history.now.is_empty() || history.before.as_ref().is_some_and(|marks| !marks.is_empty());
            had_problems || !path.starts_with(scope) || exists(path)
        });
    }
}

impl History {
    fn move_on(&mut self, epoch: u64) {
        if epoch > self.epoch {
            self.epoch = epoch;
            self.before = Some(self.now.clone());
        }
    }
}

/// Pairs old marks with present ones, clearing `is_new` for each that finds its match. Returns the old ones left over.
/// Copies on a line with the same text are paired first, so that the added copy is the one that shows as new.
fn pair_off(mut old: Vec<Mark>, present: &[Mark], is_new: &mut [bool]) -> Vec<Mark> {
    for by_line in [true, false] {
        let key = |mark: &Mark| (mark.kind, by_line.then_some(mark.line));
        let mut unpaired: HashMap<_, Vec<Mark>> = HashMap::new();
        for mark in old {
            unpaired.entry(key(&mark)).or_default().push(mark);
        }
        for (mark, is_new) in present.iter().zip(is_new.iter_mut()).filter(|(_, is_new)| **is_new) {
            *is_new = unpaired.get_mut(&key(mark)).and_then(Vec::pop).is_none();
        }
        old = unpaired.into_values().flatten().collect();
    }
    old
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fingerprint;

    /// A problem is written `kind@line text`; an upper-case kind is an error.
    fn file<'a>(path: &'a str, problems: &[&str]) -> Sighting<'a> {
        let mark = |problem: &&str| {
            let (kind, line) = problem.split_once('@').unwrap();
            let severity = if kind.starts_with(char::is_uppercase) { Severity::Error } else { Severity::Warning };
            Mark { severity, kind: fingerprint(kind), line: fingerprint(line) }
        };
        let marks = problems.iter().map(mark).collect();
        Sighting { path: Path::new(path), marks, checked_down_to: Some(Severity::Hint), created: 0 }
    }

    fn ask(baseline: &Baseline, epoch: u64, file: Sighting<'_>) -> (Vec<bool>, Option<usize>) {
        let mut verdict = baseline.judge(epoch, &[file], &[], Severity::Warning);
        (verdict.new.remove(0), verdict.fixed)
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
            assert_eq!(ask(&baseline, 2, Sighting { checked_down_to, ..file("a", &["E@2"]) }), (vec![true], Some(0)));
            assert_eq!(ask(&baseline, 3, file("a", &["w@1"])).0, [false]);
        }
    }

    #[test]
    fn a_renamed_file_keeps_its_old_problems_and_a_created_one_has_only_new_ones() {
        let baseline = Baseline::new();
        ask(&baseline, 1, file("a", &["w@1", "v@2"]));
        for _ in 0..2 {
            let renamed = Sighting { created: 2, ..file("b", &["w@1", "E@3"]) };
            let verdict = baseline.judge(2, &[renamed], &baseline.troubled(Path::new("a")), Severity::Warning);
            assert_eq!((verdict.new, verdict.fixed), (vec![vec![false, true]], Some(1)));
        }
    }
}
