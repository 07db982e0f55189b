//! Text for a person: results on stdout, and notes, gaps and errors on stderr.

use super::{lines, snippet};
use crate::base::{Failure, escape, output};
use crate::protocol::{Completeness, Findings, Response};

pub(super) fn print(response: &Response) -> Result<(), Failure> {
    if let Findings::Diagnostics(diagnostics) = &response.findings {
        let items = &diagnostics.page.items;
        let snippets: String = items.iter().map(snippet::render).collect();
        output::print_styled(&(snippets + &lines::summary(response, items.len())))?;
    } else {
        let items = lines::items(&response.findings);
        output::print(&items.concat())?;
        output::eprint(&lines::summary(response, items.len()));
    }
    for note in &response.notes {
        output::eprint(&lines::note(note));
    }
    if let Completeness::Assumed = response.completeness {
        output::eprint(lines::NOT_CONFIRMED);
    }
    for gap in response.completeness.gaps() {
        output::eprint(&(lines::gap(gap) + &quote(gap.detail.as_deref())));
    }
    Ok(())
}

pub(crate) fn print_failure(failure: &Failure) {
    output::eprint(&format!("error: {}\n{}", escape::text(&failure.message), quote(failure.detail.as_deref())));
}

fn quote(detail: Option<&str>) -> String {
    match detail {
        Some(detail) => format!("  {}\n", escape::indented(detail)),
        None => String::new(),
    }
}
