//! An answer, and how far it can be trusted.

use crate::base::gap::Gap;

/// What a request found, and how complete that is. The findings come only together with the completeness.
#[derive(Clone, Debug)]
#[must_use]
pub struct Answer<T> {
    pub(crate) found: T,
    pub(crate) completeness: Completeness,
    pub(crate) notes: Vec<String>,
}

/// How far an answer can be trusted. These three are all that there will ever be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Completeness {
    /// Each server's own signal proved that it had finished.
    Confirmed,
    /// No gap is known, but a server went quiet without saying that it had finished.
    Assumed,
    /// Something was not checked. There is at least one gap.
    Incomplete(Vec<Gap>),
}

impl Completeness {
    pub(crate) fn new(gaps: Vec<Gap>, assumed: bool) -> Completeness {
        match (gaps.is_empty(), assumed) {
            (true, false) => Completeness::Confirmed,
            (true, true) => Completeness::Assumed,
            (false, _) => Completeness::Incomplete(gaps),
        }
    }

    /// Whether no gap is known. A complete list may still be longer than one page.
    pub fn is_complete(&self) -> bool {
        self.gaps().is_empty()
    }

    /// Whether it is complete, and the servers proved it.
    pub fn is_confirmed(&self) -> bool {
        *self == Completeness::Confirmed
    }

    /// What was not checked.
    pub fn gaps(&self) -> &[Gap] {
        match self {
            Completeness::Incomplete(gaps) => gaps,
            Completeness::Confirmed | Completeness::Assumed => &[],
        }
    }
}

impl<T> Answer<T> {
    /// How far this can be trusted.
    pub fn completeness(&self) -> &Completeness {
        &self.completeness
    }

    /// The findings if they are complete, or else the gaps.
    pub fn complete(&self) -> Result<&T, &[Gap]> {
        if self.completeness.is_complete() { Ok(&self.found) } else { Err(self.completeness.gaps()) }
    }

    /// The findings, complete or not, and which of the two.
    pub fn parts(&self) -> (&Completeness, &T) {
        (&self.completeness, &self.found)
    }

    /// Like [`parts`](Self::parts), by value.
    pub fn into_parts(self) -> (Completeness, T) {
        (self.completeness, self.found)
    }

    /// Sentences that the reader should see although they are no gaps, such as which files were left out on purpose.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
