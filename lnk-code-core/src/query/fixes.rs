//! What would the server do about the problems on this line?

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::edits::patch;
use super::inquiry::Inquiry;
use super::misread::Rereader;
use super::survey::Finding;
use super::target::Spot;
use super::visit::Visit;
use crate::answer::Gap;
use crate::call::{Outcome, Stop, unless_refused};
use crate::findings::{Fix, Page};
use crate::limits;
use crate::lsp::method;
use crate::lsp::types::{Span, document, items, string};
use crate::text::{clip, word_at};

pub(crate) fn ask(inquiry: &Inquiry<'_>, file: &Path, line: u32) -> Outcome<Page<Fix>> {
    let (file, project) = inquiry.file(file)?;
    let range = inquiry.source(&file)?.lines.line_range(line).map_err(|error| inquiry.in_file(&file, &error))?;
    let findings: Vec<Finding> = inquiry.check_file(&project, &file)?;
    inquiry.visit(&project, &file, |visit| {
        visit.require("codeActionProvider", "quick fixes")?;
        let view = visit.view(&file)?;
        let mut by_span = BTreeMap::<Span, Vec<Value>>::new();
        for problem in
            findings.iter().filter(|finding| finding.path == file).flat_map(|finding| &finding.checked.problems.items)
        {
            let extent = view.range(problem.span);
            if extent.start <= range.end && extent.end >= range.start {
                by_span.entry(problem.span).or_default().push(problem.write());
            }
        }
        if by_span.is_empty() {
            inquiry.note(format!("No problem is reported on line {line}."));
        }
        let mut fixes: Vec<Fix> = Vec::new();
        for (span, diagnostics) in by_span.into_iter().take(limits::PAGE_ITEMS) {
            let context = json!({"diagnostics": diagnostics, "only": ["quickfix"], "triggerKind": 1});
            let params = json!({"textDocument": document(&file), "range": span.write(), "context": context});
            let mut actions = items(&visit.link.request(method::CODE_ACTION, params)?).to_vec();
            actions.sort_by_key(|action| action["isPreferred"] != true);
            let text = view.source.text();
            let name =
                word_at(text, view.range(span).start).map(|word| visit.spot(&file, word.start, &text[word], None));
            for action in &actions {
                let fix = read_fix(visit, action, name.as_ref())?;
                fixes.extend(fix.filter(|fix| !fixes.iter().any(|known| known.patch == fix.patch)));
            }
        }
        Ok(inquiry.options.page(fixes))
    })
}

/// `None` for an action that is no edit, such as a command for the server to run. The problem starts at `name`.
fn read_fix(visit: &Visit<'_>, action: &Value, name: Option<&Spot>) -> Outcome<Option<Fix>> {
    if !action["disabled"].is_null() || !action["kind"].as_str().is_none_or(|kind| kind.starts_with("quickfix")) {
        return Ok(None);
    }
    let must_resolve = action["edit"].is_null() && visit.offers("codeActionProvider/resolveProvider");
    let resolved = if must_resolve {
        unless_refused(visit.link.request(method::RESOLVE_CODE_ACTION, action.clone()))?
    } else {
        None
    };
    let title = clip(string(&action["title"]), limits::LINE_CHARS);
    let mut edit = resolved.as_ref().unwrap_or(action)["edit"].clone();
    let renamed = name.filter(|_| title.starts_with("Rename to "));
    if let Some(rereader) = renamed.and_then(|name| Rereader::new(visit, name)) {
        rereader.rename(&mut edit, &[])?;
    }
    match patch(visit, &edit) {
        Ok(patch) => Ok((!patch.diff.is_empty()).then_some(Fix { title, patch })),
        Err(Stop::Failed(error)) => {
            visit.inquiry.gap(Gap::new(format!("a fix is not shown: {}", error.message())).quoting(title));
            Ok(None)
        }
        Err(stop) => Err(stop),
    }
}
