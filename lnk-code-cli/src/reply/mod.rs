//! An answer of any tool, and its two forms: text for a model, and data for a program.

pub(crate) mod cap;
pub(crate) mod data;
mod fence;
pub(crate) mod lines;
pub(crate) mod text;

use lnk_code_core::{Answer, Completeness, Diagnostics, Fix, Hover, Page, Patch, Place, Severity, Symbol};

pub(crate) struct Reply {
    pub(crate) found: Found,
    pub(crate) completeness: Completeness,
    pub(crate) notes: Vec<String>,
}

pub(crate) enum Found {
    Diagnostics { problems: Diagnostics, scope: Option<String>, least: Option<Severity> },
    Places { page: Page<Place>, sought: &'static str },
    Symbols(Page<Symbol>),
    Hover(Hover),
    Patch(Patch),
    Fixes(Page<Fix>),
}

/// Where a page lies in its list.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) offset: usize,
    pub(crate) total: usize,
}

impl Reply {
    pub(crate) fn new<T>(answer: Answer<T>, found: impl FnOnce(T) -> Found) -> Reply {
        let notes = answer.notes().to_vec();
        let (completeness, findings) = answer.into_parts();
        Reply { found: found(findings), completeness, notes }
    }

    pub(crate) fn places(answer: Answer<Page<Place>>, sought: &'static str) -> Reply {
        Reply::new(answer, |page| Found::Places { page, sought })
    }
}

impl Found {
    /// `None` if this is no list.
    pub(crate) fn extent(&self) -> Option<Extent> {
        fn of<T>(page: &Page<T>) -> Option<Extent> {
            Some(Extent { offset: page.offset, total: page.total })
        }
        match self {
            Found::Diagnostics { problems, .. } => of(&problems.page),
            Found::Places { page, .. } => of(page),
            Found::Symbols(page) => of(page),
            Found::Fixes(page) => of(page),
            Found::Hover(_) | Found::Patch(_) => None,
        }
    }
}
