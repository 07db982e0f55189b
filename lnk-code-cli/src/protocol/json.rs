//! The public JSON of a response, which `--json` prints and an MCP result carries. Its keys are released.

use serde_json::{Value, json};

use super::{Completeness, Findings, Gap, Response};

impl Response {
    /// A list is cut to `max_items`, so that the JSON can hold the same page as a text that had to be cut.
    /// A key with nothing to say is left out.
    pub(crate) fn to_public_json(&self, max_items: usize) -> Value {
        let mut json = match &self.findings {
            Findings::Diagnostics(diagnostics) => {
                let items = first(&diagnostics.page.items, max_items);
                let mut json = json!({"diagnostics": items.iter().map(|item| &item.diagnostic).collect::<Vec<_>>()});
                json["checked"] = json!(diagnostics.checked);
                if let Some(fixed) = diagnostics.fixed {
                    json["fixed"] = json!(fixed);
                }
                if let Some(existing) = diagnostics.existing {
                    json["existing"] = json!(existing);
                }
                json
            }
            Findings::Places { page, .. } => json!({"places": first(&page.items, max_items)}),
            Findings::Symbols(page) => json!({"symbols": first(&page.items, max_items)}),
            Findings::Hover(text) => json!({"text": text}),
            Findings::Diff { diff, verified } => json!({"diff": diff, "verified": verified}),
            Findings::Fixes(page) => json!({"fixes": first(&page.items, max_items)}),
        };
        if let Some((_, total)) = self.findings.offset_and_total() {
            json["total"] = json!(total);
        }
        json["complete"] = json!(self.completeness.is_complete());
        json["confirmed"] = json!(matches!(self.completeness, Completeness::Confirmed));
        json["gaps"] = self.completeness.gaps().iter().map(gap_text).collect();
        json["gap_details"] = self.completeness.gaps().iter().map(gap_details).collect();
        if !self.notes.is_empty() {
            json["notes"] = json!(self.notes);
        }
        json
    }
}

fn first<T>(items: &[T], count: usize) -> &[T] {
    items.get(..count).unwrap_or(items)
}

fn gap_details(gap: &Gap) -> Value {
    let mut json = json!({"kind": gap.kind, "message": gap.message});
    if !gap.files.is_empty() {
        json["files"] = json!(gap.files);
    }
    if let Some(fix) = &gap.fix {
        json["fix"] = json!(fix);
    }
    json
}

fn gap_text(gap: &Gap) -> String {
    match &gap.detail {
        Some(detail) => format!("{}\n{detail}", gap.message),
        None => gap.message.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that `wire` survives deserializing and serializing, and gives its public JSON with one item.
    fn public_json(wire: Value) -> Value {
        let response: Response = serde_json::from_str(&wire.to_string()).unwrap();
        assert_eq!(json!(response), wire);
        response.to_public_json(1)
    }

    #[test]
    fn what_only_renderers_need_is_serialized_but_not_public() {
        let diagnostic = json!({"path": "a.rs", "line": 1, "column": 5, "severity": "error", "message": "no `x`"});
        let item = json!({"diagnostic": diagnostic, "end": {"line": 1, "column": 6}, "source_line": "1 + x"});
        let wire = json!({
            "findings": {"diagnostics": {
                "page": {"items": [item, item], "offset": 0, "total": 2},
                "errors": 2, "new": 0, "fixed": null, "existing": null, "scope": {"file": "a.rs"}, "min_severity": "warning",
                "checked": [{"tool": "cargo", "root": ".", "files": 1}], "files_by_language": {"Rust": 1},
            }},
            "completeness": {"incomplete": [{
                "kind": "tool", "message": "b.rs was not checked", "detail": "out of memory", "files": ["b.rs"], "fix": null,
            }]},
            "notes": [],
        });
        let gaps = ["b.rs was not checked\nout of memory"];
        assert_eq!(
            public_json(wire),
            json!({
                "diagnostics": [diagnostic], "total": 2, "complete": false, "confirmed": false, "gaps": gaps,
                "gap_details": [{"kind": "tool", "message": "b.rs was not checked", "files": ["b.rs"]}],
                "checked": [{"tool": "cargo", "root": ".", "files": 1}],
            })
        );
    }

    #[test]
    fn a_key_with_nothing_to_say_is_left_out() {
        let place = json!({"path": "/usr/include/stdio.h", "line": 3, "column": 1});
        let wire = json!({
            "findings": {"places": {"page": {"items": [place], "offset": 0, "total": 1}, "noun": "definition"}},
            "completeness": "confirmed",
            "notes": [],
        });
        assert_eq!(
            public_json(wire),
            json!({"places": [place], "total": 1, "complete": true, "confirmed": true, "gaps": [], "gap_details": []})
        );
    }
}
