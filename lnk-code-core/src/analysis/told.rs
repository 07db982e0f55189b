//! What an agent has been told in one session, and so what is news to it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::api::fingerprint::Fingerprint;
use crate::api::{Diagnostic, Occasion};
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::base::text::fingerprint;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Told {
    last_check: Option<Check>,
    errors: Vec<ToldError>,
    /// The causes of the gaps.
    gaps: BTreeSet<u64>,
    /// How often the agent was sent back since its last edit.
    stops_without_edit: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Check {
    /// The digest of the edits that it saw.
    edits: u64,
    is_finished: bool,
    is_complete: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct ToldError {
    file: u64,
    kind: u64,
    line: u64,
    neighbours: [u64; 2],
    /// How often it has sent the agent back.
    stops: usize,
    /// One that was fixed keeps its count for a while, or an agent that swaps two errors could never stop.
    is_fixed: bool,
}

/// Whether a check could bring news.
#[derive(Debug, PartialEq)]
pub(crate) enum Need {
    None,
    /// An earlier check of the same files ran out of time, and may have ended by now.
    LateResult,
    Check,
}

impl Told {
    /// `edits` is the digest of all that has changed in the session, if that is known.
    pub(crate) fn need(&self, occasion: Occasion, edits: Option<u64>) -> Need {
        let Some(last) = self.last_check.filter(|last| Some(last.edits) == edits) else { return Need::Check };
        let may_send_back = self.errors.iter().any(|told| !told.is_fixed && told.stops < limits::STOPS_PER_ERROR);
        match occasion {
            Occasion::AfterEdit if last.is_finished => Need::None,
            Occasion::AfterEdit => Need::LateResult,
            Occasion::BeforeStop if last.is_complete && !may_send_back => Need::None,
            Occasion::BeforeStop => Need::Check,
        }
    }

    /// The files are as they were at the start, so every error is fixed.
    pub(crate) fn all_undone(&mut self) {
        self.last_check = None;
        self.errors.iter_mut().for_each(|told| told.is_fixed = true);
    }

    /// Takes a check's new errors and its gaps, keeps only those that are to be told now, and remembers them.
    pub(crate) fn sift(
        &mut self,
        occasion: Occasion,
        edits: Option<u64>,
        errors: &mut Vec<Diagnostic>,
        gaps: &mut Vec<Gap>,
    ) {
        if self.last_check.is_none_or(|last| Some(last.edits) != edits) {
            self.stops_without_edit = 0;
        }
        let is_finished = !gaps.iter().any(|gap| gap.kind() == GapKind::Retry);
        self.last_check = edits.map(|edits| Check { edits, is_finished, is_complete: gaps.is_empty() });
        self.sift_errors(occasion, errors, gaps);
        self.sift_gaps(occasion, gaps, is_finished);
        if occasion == Occasion::BeforeStop && !errors.is_empty() {
            // A checker whose words differ at each run must not hold the agent for ever.
            self.stops_without_edit += 1;
            if self.stops_without_edit > limits::STOPS_PER_ERROR {
                errors.clear();
            }
        }
    }

    fn sift_errors(&mut self, occasion: Occasion, errors: &mut Vec<Diagnostic>, gaps: &[Gap]) {
        let mut present: Vec<ToldError> = errors.iter().map(ToldError::of).collect();
        let (earlier, mut absent) = match_with_told(std::mem::take(&mut self.errors), &present);

        let mut is_news = Vec::new();
        for (error, earlier) in present.iter_mut().zip(earlier) {
            error.stops = earlier.map_or(0, |it| it.stops);
            is_news.push(match occasion {
                Occasion::AfterEdit => earlier.is_none_or(|it| it.is_fixed),
                Occasion::BeforeStop => error.stops < limits::STOPS_PER_ERROR,
            });
            error.stops += usize::from(occasion == Occasion::BeforeStop);
        }
        let mut is_news = is_news.into_iter();
        errors.retain(|_| is_news.next().unwrap_or(true));

        // An error that was not looked for is not fixed.
        let was_cut_short = gaps.iter().any(|gap| matches!(gap.kind(), GapKind::Retry | GapKind::Blocked));
        let unchecked: HashSet<u64> = gaps.iter().flat_map(Gap::files).map(fingerprint).collect();
        for error in &mut absent {
            error.is_fixed |= !was_cut_short && !unchecked.contains(&error.file);
        }
        let is_clean_stop = occasion == Occasion::BeforeStop && present.is_empty();
        absent.retain(|error| !error.is_fixed || (error.stops > 0 && !is_clean_stop));
        self.errors = [present, absent].concat();
    }

    fn sift_gaps(&mut self, occasion: Occasion, gaps: &mut Vec<Gap>, is_finished: bool) {
        let cause = |gap: &Gap| match gap.kind() {
            // After an edit this promises a later result, so it is said again if the last chance is missed too.
            GapKind::Retry => fingerprint((GapKind::Retry, occasion)),
            _ => gap.cause(),
        };
        let present: BTreeSet<u64> = gaps.iter().map(cause).collect();
        gaps.retain(|gap| !self.gaps.contains(&cause(gap)));
        if is_finished {
            // One that was closed is news again if it comes back.
            self.gaps.clear();
        }
        self.gaps.extend(present);
    }
}

impl ToldError {
    fn of(error: &Diagnostic) -> ToldError {
        let Fingerprint { kind, line, neighbours, .. } = Fingerprint::of(error);
        ToldError { file: fingerprint(&error.path), kind, line, neighbours, stops: 0, is_fixed: false }
    }
}

/// For each present error the earlier one that it is, and the earlier ones that are left over.
fn match_with_told(mut earlier: Vec<ToldError>, present: &[ToldError]) -> (Vec<Option<ToldError>>, Vec<ToldError>) {
    let mut pairs = vec![None; present.len()];
    // It is unchanged, or it moved to another file, or its line was edited.
    let keys: [fn(&ToldError) -> _; 4] = [
        |it| (it.kind, Some(it.file), it.line),
        |it| (it.kind, None, it.line),
        |it| (it.kind, Some(it.file), it.neighbours[0]),
        |it| (it.kind, Some(it.file), it.neighbours[1]),
    ];
    for key in keys {
        let mut unpaired: BTreeMap<_, Vec<ToldError>> = BTreeMap::new();
        for error in earlier {
            unpaired.entry(key(&error)).or_default().push(error);
        }
        for (error, pair) in present.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            *pair = unpaired.get_mut(&key(error)).and_then(Vec::pop);
        }
        earlier = unpaired.into_values().flatten().collect();
    }
    (pairs, earlier)
}

#[cfg(test)]
mod tests {
    use super::Occasion::{AfterEdit, BeforeStop};
    use super::*;
    use crate::api::Severity;
    use crate::base::line_index::Position;

    /// An error is written `file:message:line text`, and a gap `!kind`. `edits` stands for the state of the files.
    fn tell(told: &mut Told, occasion: Occasion, edits: u64, found: &str) -> String {
        let (mut errors, mut gaps) = (Vec::new(), Vec::new());
        for word in found.split_whitespace() {
            match word.split(':').collect::<Vec<_>>()[..] {
                ["!retry"] => gaps.push(Gap::new(GapKind::Retry, word)),
                [path, message, text] => errors.push(error(path, message, text)),
                _ => gaps.push(Gap::new(GapKind::Install, word)),
            }
        }
        told.sift(occasion, Some(edits), &mut errors, &mut gaps);
        let errors = errors.into_iter().map(|it| format!("{}:{}:{}", it.path.display(), it.message, it.text.unwrap()));
        errors.chain(gaps.iter().map(Gap::to_string)).collect::<Vec<_>>().join(" ")
    }

    fn error(path: &str, message: &str, text: &str) -> Diagnostic {
        let position = Position::new(1, 1).unwrap();
        Diagnostic {
            neighbours: [0; 2],
            path: path.into(),
            position,
            end: position,
            severity: Severity::Error,
            message: message.to_owned(),
            source: None,
            code: None,
            text: Some(text.to_owned()),
            new: true,
        }
    }

    #[test]
    fn an_error_is_told_once_wherever_it_moves_and_again_if_it_comes_back() {
        let told = &mut Told::default();
        assert_eq!(tell(told, AfterEdit, 1, "a:E:x"), "a:E:x");
        assert_eq!(tell(told, AfterEdit, 2, "a:E:added a:E:x"), "a:E:added");
        assert_eq!(tell(told, AfterEdit, 3, "a:E:edited b:E:x"), "");
        assert_eq!(tell(told, AfterEdit, 4, ""), "");
        assert_eq!(tell(told, AfterEdit, 5, "a:E:x"), "a:E:x");
        assert_eq!([5, 6].map(|edits| told.need(AfterEdit, Some(edits))), [Need::None, Need::Check]);
    }

    #[test]
    fn a_check_that_ran_out_of_time_fixes_nothing_and_its_rest_is_told_later() {
        let told = &mut Told::default();
        assert_eq!(tell(told, AfterEdit, 1, "a:E:x"), "a:E:x");
        assert_eq!(tell(told, AfterEdit, 2, "!retry"), "!retry");
        assert_eq!(told.need(AfterEdit, Some(2)), Need::LateResult);
        assert_eq!(tell(told, AfterEdit, 2, "!retry"), "");
        assert_eq!(tell(told, AfterEdit, 2, "a:E:x b:F:y"), "b:F:y");
    }

    #[test]
    fn the_same_errors_send_the_agent_back_twice_even_if_it_swaps_them() {
        let told = &mut Told::default();
        for (edits, found) in (1..).zip(["a:E:x", "a:F:y", "a:E:x", "a:F:y"]) {
            assert_eq!(tell(told, BeforeStop, edits, found), found);
        }
        assert_eq!(tell(told, BeforeStop, 5, "a:E:x"), "");
        assert_eq!(tell(told, BeforeStop, 6, "a:E:x a:G:z"), "a:G:z");
        assert_eq!(tell(told, BeforeStop, 7, ""), "");
        assert_eq!(tell(told, BeforeStop, 8, "a:E:x"), "a:E:x");
    }

    #[test]
    fn neither_a_gap_nor_a_checker_that_varies_its_words_holds_the_agent() {
        let told = &mut Told::default();
        assert_eq!(tell(told, AfterEdit, 1, "!install !retry"), "!install !retry");
        assert_eq!([(); 2].map(|()| tell(told, BeforeStop, 1, "!install !retry")), ["!retry", ""]);
        let stops = ["a:E:x", "a:F:x", "a:G:x"].map(|found| tell(told, BeforeStop, 2, found));
        assert_eq!(stops, ["a:E:x", "a:F:x", ""]);
    }
}
