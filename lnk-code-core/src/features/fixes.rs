//! The server's quick fixes for the problems on one line.

use std::collections::BTreeMap;
use std::path::Path;

use crate::analysis::navigation::{self, in_file, named_file, with_lookup};
use crate::analysis::{Context, completeness, edit};
use crate::api::{Fix, Page};
use crate::base::deadline::Outcome;
use crate::base::gap::{Gap, GapKind};
use crate::base::limits;
use crate::lsp::proto::Span;
use crate::lsp::{Feature, Problem};

pub(crate) fn fixes(cx: &Context<'_>, file: &Path, line: u32) -> Outcome<Page<Fix>> {
    let (file, project) = named_file(cx, file)?;
    let range = cx.files.read(&file)?.lines.line_range(line).map_err(|error| in_file(cx, &file, &error))?;
    let reports = completeness::check_scope(cx, &file)?.files.remove(&file).unwrap_or_default();
    with_lookup(cx, &project, &file, |lookup| {
        navigation::require(lookup, Feature::QuickFixes)?;
        let map = lookup.server.positions(&file)?;
        let mut by_span = BTreeMap::<Span, Vec<&Problem>>::new();
        for problem in reports.iter().flat_map(|report| &report.problems.items) {
            let extent = map.range(problem.span);
            if extent.start <= range.end && extent.end >= range.start {
                by_span.entry(problem.span).or_default().push(problem);
            }
        }
        if by_span.is_empty() {
            cx.note(format!("No problem is reported on line {line}."));
        }
        let mut fixes: Vec<Fix> = Vec::new();
        for (span, problems) in by_span.into_iter().take(limits::PAGE_ITEMS) {
            for fix in lookup.navigator.quick_fixes(lookup, &file, span, &problems)? {
                match edit::patch(lookup, &fix.edit) {
                    Ok(patch) if patch.diff.is_empty() || fixes.iter().any(|known| known.patch == patch) => {}
                    Ok(patch) => fixes.push(Fix { title: fix.title, patch }),
                    Err(error) => {
                        let reason = format!("a fix is not shown: {}", error.message());
                        cx.gap(Gap::new(GapKind::Tool, reason).quoting(fix.title));
                    }
                }
            }
        }
        Ok(cx.options.page(fixes))
    })
}
